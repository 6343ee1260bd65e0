"""Remake the tables of docs/results.md from traces that you supply.

python benchmarks/traces.py --philly philly-jobs.csv --metacentrum metacentrum-2013.swf --keep runs.jsonl

All rows take about an hour of CPU time. With `--keep`, each replay is added to a file as it ends, and is not
made again.
"""

import argparse
import json
from concurrent.futures import ProcessPoolExecutor, as_completed
from pathlib import Path
from statistics import fmean
from typing import Any, NamedTuple

from giveway_simulator import Scenario, load_workload, replay

TRACES = {
    "philly": {"node": {"gpu": 8}, "queue_by": "cluster"},
    "metacentrum": {"node": {"cpu": 80}, "queue_by": "user"},
}
POLICIES = {
    "newest": {"capacity": {}, "newest": {}},
    "leastloss": {"capacity": {}, "leastloss": {}},
    "moves": {"capacity": {}, "leastloss": {"move_within": 10**9}},
    "backlog": {"capacity": {}, "leastloss": {"move_within": 10**9, "backlog_cost": 30}},
    "waiting": {"capacity": {}, "leastloss": {"checkpoint_wait": 300}},
    "fair": {"fair": {}},
    "fifo": {"capacity": {}, "fifo": {}},
}
JOBS = {
    "none": {"checkpoint": 0},
    "periodic": {"checkpoint": 1800},
    "saving": {"checkpoint": 0, "saving": 0.5, "save_time": 20},
    "elastic": {"checkpoint": 0, "elastic": 0.5},
}
FORMATS = {"lost": ",.0f", "kills": ",.0f", "futile": ",.0f", "wait": ".1f", "delay": ",.0f"}
FORMATS |= {"delay by work": ",.0f", "loss on moves": ".0%"}


class Row(NamedTuple):
    jobs: str
    trace: str
    nodes: int
    policy: str


ROWS = [
    Row(jobs, trace, nodes, policy)
    for jobs, clusters, policies in [
        ("none", [("philly", 80), ("metacentrum", 20)], ["newest", "leastloss", "moves"]),
        ("none", [("philly", 64)], ["newest", "moves", "backlog"]),
        ("periodic", [("philly", 80), ("metacentrum", 20)], ["newest", "leastloss", "waiting", "fair"]),
        ("periodic", [("metacentrum", 20)], ["fifo"]),
        ("saving", [("philly", 80), ("metacentrum", 20)], ["newest", "moves"]),
        ("elastic", [("metacentrum", 20)], ["newest", "moves"]),
    ]
    for trace, nodes in clusters
    for policy in policies
]


def figures_of(path: Path, row: Row, seed: int) -> dict[str, Any]:
    workload = load_workload(path, nodes=row.nodes, **TRACES[row.trace])
    policy = {"plugins": POLICIES[row.policy], "queues": workload.queues("work"), "grace": 30}
    cluster = {"nodes": row.nodes, "node": workload.node}
    run = replay(
        workload.jobs,
        Scenario(name=row.policy, policy=policy, restart=120, seed=seed, **cluster, **JOBS[row.jobs]),
    )
    ends, unit = {stay.job: stay.end for stay in run.stays}, next(iter(workload.node))
    done = [job for job in workload.jobs if job.id in ends]
    lost = sum(kill.lost for kill in run.kills)
    return {
        "row": row,
        "seed": seed,
        "lost": lost / 3600,
        "kills": sum(kill.containers for kill in run.kills),
        "futile": sum(kill.containers for kill in run.kills if kill.futile),
        "wait": fmean(run.waits),
        "delay": fmean(run.delays),
        "delay by work": fmean(
            [ends[job.id] - job.submitted - job.duration for job in done],
            [job.size[unit] * job.duration for job in done],
        ),
        "loss on moves": sum(kill.lost for kill in run.kills if kill.moved) / (lost or 1),
    }


def with_range(values: list[float], form: str) -> str:
    mean, least, most = (format(value, form) for value in (fmean(values), min(values), max(values)))
    return mean if least == most else f"{mean} ({least} to {most})"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for trace in TRACES:
        parser.add_argument(f"--{trace}", type=Path, metavar="FILE")
    parser.add_argument("--seeds", type=int, nargs="+", default=[0, 1, 2], help="0 is the trace as it is")
    parser.add_argument("--jobs", nargs="+", choices=JOBS, default=JOBS, help="how the jobs save their work")
    parser.add_argument("--policies", nargs="+", choices=POLICIES, default=POLICIES)
    parser.add_argument("--keep", type=Path, metavar="FILE")
    parser.add_argument("--workers", type=int)
    options = parser.parse_args()

    rows = [row for row in ROWS if row.jobs in options.jobs and row.policy in options.policies]
    rows = [row for row in rows if getattr(options, row.trace)]
    lines = options.keep.read_text().splitlines() if options.keep and options.keep.exists() else []
    runs = {(Row(*run["row"]), run["seed"]): run for run in map(json.loads, lines)}
    with ProcessPoolExecutor(options.workers) as pool:
        missing = [(row, seed) for seed in options.seeds for row in rows if (row, seed) not in runs]
        futures = [pool.submit(figures_of, getattr(options, row.trace), row, seed) for row, seed in missing]
        for future in as_completed(futures):
            run = future.result()
            runs[run["row"], run["seed"]] = run
            if options.keep:
                with options.keep.open("a") as kept:
                    print(json.dumps(run), file=kept)

    print("|", " | ".join([*Row._fields, *FORMATS]), "|")
    for row in rows:
        of_seeds = [runs[row, seed] for seed in options.seeds]
        cells = [with_range([run[name] for run in of_seeds], form) for name, form in FORMATS.items()]
        print("|", " | ".join([*map(str, row), *cells]), "|")


if __name__ == "__main__":
    main()
