"""Remake the figures of docs/decay.md from a trace that you supply.

python benchmarks/decay.py philly-jobs.csv
"""

import argparse
import math
import time
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from statistics import fmean

from giveway_simulator import Job, Replay, Scenario, load_workload, replay

NODES = 80
POLICIES = {
    "fair": {"fair": {}, "leastloss": {}},
    "fair+decay": {"fair": {}, "leastloss": {}, "decay": {}},
    "capacity": {"capacity": {}, "leastloss": {}},
    "capacity+decay": {"capacity": {}, "leastloss": {}, "decay": {}},
}


def light_queues(jobs: Sequence[Job]) -> set[str]:
    """Return the queues that submit less work than the average queue."""
    work = Counter[str]()
    for job in jobs:
        work[job.queue] += round(job.size["gpu"] * job.duration)
    return {queue for queue, own in work.items() if own < fmean(work.values())}


def figures(jobs: Sequence[Job], run: Replay) -> str:
    """Return the hours lost, the kills, and the mean delays in minutes of all, light and heavy queues."""
    ends, light = {stay.job: stay.end for stay in run.stays if stay.outcome == "done"}, light_queues(jobs)
    delays = [(job.queue, ends[job.id] - job.submitted - job.duration) for job in jobs if job.id in ends]
    minutes = [
        fmean([delay for queue, delay in delays if (queue in light) in kinds] or [math.nan]) / 60
        for kinds in ((True, False), (True,), (False,))
    ]
    hours = sum(kill.lost for kill in run.kills) / 3600
    counts = hours, len(run.kills), sum(kill.futile for kill in run.kills), *minutes
    return " | ".join(f"{count:,.0f}" for count in counts)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("philly", type=Path)
    parser.add_argument("--policies", nargs="+", choices=POLICIES, default=list(POLICIES))
    parser.add_argument("--part", type=float, default=1, help="replay only this first fraction of the jobs")
    options = parser.parse_args()

    workload = load_workload(options.philly, nodes=NODES, node={"gpu": 8}, queue_by="cluster")
    jobs = sorted(workload.jobs, key=lambda job: job.submitted)[: int(len(workload.jobs) * options.part)]
    print("| Policy | Lost | Kills | Futile | Delay | Light queues | Heavy queues | CPU s |")
    print("|---|--:|--:|--:|--:|--:|--:|--:|")
    for name in options.policies:
        guaranteed = workload.queues("work")
        queues = {leaf: {} for leaf in guaranteed} if "fair" in POLICIES[name] else guaranteed
        policy = {"plugins": POLICIES[name], "queues": queues, "grace": 30}
        scenario = Scenario(
            name=name, policy=policy, nodes=NODES, node=workload.node, checkpoint=1800, restart=120
        )
        started = time.process_time()
        run = replay(jobs, scenario)
        print(f"| {name} | {figures(jobs, run)} | {time.process_time() - started:.0f} |", flush=True)


if __name__ == "__main__":
    main()
