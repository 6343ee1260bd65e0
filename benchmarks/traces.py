"""Remake the tables of docs/results.md from traces that you supply.

python benchmarks/traces.py --philly philly-jobs.csv --metacentrum metacentrum-2013.swf
"""

import argparse
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from statistics import fmean

from giveway import InputError
from giveway_simulator import Scenario, load_workload, replay

TRACES = {
    "philly": {"node": {"gpu": 8}, "queue_by": "cluster"},
    "metacentrum": {"node": {"cpu": 80}, "queue_by": "user"},
}
POLICIES = {
    "capacity+newest": {"capacity": {}, "newest": {}},
    "capacity+leastloss": {"capacity": {}, "leastloss": {}},
    "the same, waiting 300 s": {"capacity": {}, "leastloss": {"checkpoint_wait": 300}},
    "capacity+fifo": {"capacity": {}, "fifo": {}},
    "fair": {"fair": {}},
}
PAIR = ["capacity+newest", "capacity+leastloss"]
RUNS = [  # trace, nodes, seconds between checkpoints, policies
    ("philly", 80, 1800, list(POLICIES)),
    ("metacentrum", 20, 1800, list(POLICIES)),
    ("philly", 64, 0, PAIR),
    ("metacentrum", 20, 0, PAIR),
]


def row(path: Path, trace: str, nodes: int, checkpoint: int, policy: str, seed: int) -> str:
    workload = load_workload(path, nodes=nodes, **TRACES[trace])
    scenario = Scenario(
        name=policy,
        policy={"plugins": POLICIES[policy], "queues": workload.queues("work"), "grace": 30},
        nodes=nodes,
        node=workload.node,
        checkpoint=checkpoint,
        restart=120,
        seed=seed,
    )
    head, started = f"| {trace} | {nodes} | {checkpoint or 'none'} | {policy} |", time.process_time()
    try:
        run = replay(workload.jobs, scenario)
    except InputError as error:
        return f"{head} {error} |"
    kills = sum(kill.containers for kill in run.kills)
    futile = sum(kill.containers for kill in run.kills if kill.futile)
    hours = sum(kill.lost for kill in run.kills) / 3600
    figures = f"{hours:,.0f} | {kills:,} | {futile:,} | {fmean(run.waits):,.1f} | {fmean(run.delays):,.0f}"
    return f"{head} {figures} | {time.process_time() - started:.0f} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for trace in TRACES:
        parser.add_argument(f"--{trace}", type=Path, metavar="FILE")
    parser.add_argument("--seed", type=int, default=0, help="0 replays the trace as it is")
    parser.add_argument("--rows", type=int, nargs="+", help="only these rows, counted from 0")
    parser.add_argument("--workers", type=int)
    options = parser.parse_args()

    print("| Trace | Nodes | Checkpoint | Policy | Lost | Kills | Futile | Wait | Delay | CPU s |")
    print("|---|--:|--:|---|--:|--:|--:|--:|--:|--:|")
    with ProcessPoolExecutor(options.workers) as pool:
        runs = [
            (path, trace, nodes, checkpoint, policy)
            for trace, nodes, checkpoint, policies in RUNS
            if (path := getattr(options, trace))
            for policy in policies
        ]
        rows = [pool.submit(row, *runs[at], options.seed) for at in options.rows or range(len(runs))]
        for each in rows:
            print(each.result(), flush=True)


if __name__ == "__main__":
    main()
