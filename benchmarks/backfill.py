"""Remake the figures of docs/backfill.md from a copy of the Philly trace.

python benchmarks/backfill.py philly-jobs.csv --rows 0 1
"""

import argparse
import time
from collections.abc import Sequence
from pathlib import Path
from statistics import fmean
from typing import Any, Literal

from giveway_simulator import Job, Replay, Scenario, load_workload, replay

NODES, GPUS, RACK, LARGE = 80, 8, 16, 16
BUSY_DAYS = 24, 66
BASE: dict[str, Any] = {"capacity": {}, "leastloss": {}}
RACKS = {"topology": {"require": "rack"}}
ROWS: list[tuple[str, dict[str, Any], Literal["exact", "none"]]] = [
    ("nothing", {}, "exact"),
    ("`backfill`, exact durations", {"backfill": {}}, "exact"),
    ("`backfill`, no durations", {"backfill": {}}, "none"),
    ("`topology`", RACKS, "exact"),
    ("`topology`, `decay` and `backfill`", {**RACKS, "decay": {}, "backfill": {}}, "exact"),
]


def figures(jobs: Sequence[Job], run: Replay) -> str:
    starts: dict[str, float] = {}
    for stay in run.stays:
        starts[stay.job] = min(stay.start, starts.get(stay.job, stay.start))
    large = [job for job in jobs if job.size["gpu"] >= LARGE and job.id in starts]
    waits = [(starts[job.id] - job.submitted) / 3600 for job in large]
    of_large = f"{max(waits):.0f} | {fmean(waits):.1f}" if waits else "- | -"
    first, last = min(job.submitted for job in jobs), max(job.submitted for job in jobs)
    busy = in_use(run, *(first + day * 86_400 for day in BUSY_DAYS))
    return (
        f"{of_large} | {fmean(run.delays) / 3600:.1f} | "
        f"{in_use(run, first, last):.1%} | {busy:.1%} | "
        f"{len(run.kills):,} | {sum(kill.futile for kill in run.kills)}"
    )


def in_use(run: Replay, start: float, end: float) -> float:
    """Return the part of the GPUs that is in use between two times."""
    used = sum(stay.units * max(min(stay.end, end) - max(stay.start, start), 0) for stay in run.stays)
    return used / (NODES * GPUS * max(end - start, 1))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("philly", type=Path)
    parser.add_argument("--rows", type=int, nargs="+", help="only these rows, counted from 0")
    options = parser.parse_args()

    workload = load_workload(options.philly, nodes=NODES, node={"gpu": GPUS}, queue_by="cluster")
    print("| Added | Longest wait | Mean wait | Delay | In use | When busy | Kills | Futile | CPU s |")
    print("|---|--:|--:|--:|--:|--:|--:|--:|--:|")
    for at in options.rows or range(len(ROWS)):
        name, added, estimates = ROWS[at]
        scenario = Scenario(
            name=name,
            policy={"plugins": BASE | added, "queues": workload.queues("work"), "grace": 30},
            nodes=NODES,
            node=workload.node,
            checkpoint=1800,
            restart=120,
            rack_size=RACK,
            estimates=estimates,
        )
        started = time.process_time()
        run = replay(workload.jobs, scenario)
        print(f"| {name} | {figures(workload.jobs, run)} | {time.process_time() - started:.0f} |", flush=True)


if __name__ == "__main__":
    main()
