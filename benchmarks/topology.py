"""Remake the figures of docs/topology.md from a copy of the Philly trace.

python benchmarks/topology.py philly-jobs.csv
"""

import argparse
import time
from collections import defaultdict
from pathlib import Path
from statistics import fmean

from giveway_simulator import Scenario, load_workload, replay

NODES, RACK_SIZE, GPUS = 80, 16, 8
SETTINGS = {"none": None, "prefer": {"prefer": "rack"}, "require": {"require": "rack"}}


def replay_trace(path: Path, names: list[str], entitlement: str, part: float) -> None:
    workload = load_workload(path, nodes=NODES, node={"gpu": GPUS}, queue_by="cluster")
    jobs = workload.jobs[: round(len(workload.jobs) * part)]
    print(
        "| Setting | Split | Lost | Kills | Futile | Gangs' wait | Others' wait | Delay | Finished | CPU s |"
    )
    print("|---|--:|--:|--:|--:|--:|--:|--:|--:|--:|")
    for name in names:
        plugins = {entitlement: {}, "leastloss": {}} | (
            {"topology": SETTINGS[name]} if SETTINGS[name] else {}
        )
        scenario = Scenario(
            name=name,
            policy={"plugins": plugins, "queues": workload.queues("work"), "grace": 30},
            nodes=NODES,
            node=workload.node,
            checkpoint=1800,
            restart=120,
            rack_size=RACK_SIZE,
        )
        started = time.process_time()
        run = replay(jobs, scenario)
        seconds = time.process_time() - started
        racks, first_start = defaultdict(list), dict[str, float]()
        for stay in run.stays:
            racks[stay.job, stay.start].append((int(stay.node[1:]) - 1) // RACK_SIZE)
            first_start.setdefault(stay.job, stay.start)
        gangs = [each for each in racks.values() if len(each) > 1]
        waits = defaultdict(list)  # in minutes, by whether the job is a gang
        for job in jobs:
            if job.id in first_start:
                waits[job.size["gpu"] > GPUS].append((first_start[job.id] - job.submitted) / 60)
        cells = [
            f"{sum(len(set(each)) > 1 for each in gangs):,} of {len(gangs):,}",
            f"{sum(kill.lost for kill in run.kills) / 3600:,.0f}",
            f"{sum(kill.containers for kill in run.kills):,}",
            f"{sum(kill.containers for kill in run.kills if kill.futile):,}",
            *(f"{fmean(waits[is_gang]):,.0f}" if waits[is_gang] else "-" for is_gang in (True, False)),
            f"{fmean(run.delays) / 60:,.0f}",
            f"{run.finished:,} of {run.jobs:,} | {seconds:.0f}",
        ]
        print(f"| {name} | {' | '.join(cells)} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("philly", type=Path)
    parser.add_argument("--settings", nargs="+", choices=SETTINGS, default=list(SETTINGS))
    parser.add_argument("--entitlement", choices=["capacity", "fair"], default="capacity")
    parser.add_argument("--part", type=float, default=1, help="replay only this first part of the jobs")
    options = parser.parse_args()
    replay_trace(options.philly, options.settings, options.entitlement, options.part)


if __name__ == "__main__":
    main()
