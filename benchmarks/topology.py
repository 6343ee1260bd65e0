"""Remake the tables of docs/topology.md.

python benchmarks/topology.py rounds                     what the plugin adds to a round on 4,000 nodes
python benchmarks/topology.py replay philly-jobs.csv     what it does to the jobs of a trace
"""

import argparse
import gc
import json
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from statistics import fmean

import attrs
from scale.case import write_case
from scale.catalogue import CLUSTERS

from giveway import App, Cluster, Engine, Snapshot
from giveway_simulator import Scenario, load_workload, replay
from giveway_yarn import read_conf

NODES, RACK_SIZE, GPUS = 80, 16, 8
SETTINGS = {"none": None, "prefer": {"prefer": "rack"}, "require": {"require": "rack"}}
REQUIRED = {"topology": "rack"}


def variants(cluster: Cluster) -> Iterator[tuple[str, list[App]]]:
    """Yield the apps to put in a cluster for each row. Each row keeps those of the rows before it."""
    yield "no labels", []
    first = [apps[0] for _, apps in sorted(cluster.asking_by_leaf.items())]
    gangs = []
    for app in first:
        members = attrs.evolve(app.requests[0], count=8)
        gangs.append(App(f"gang-{app.id}", app.queue, [members], gang=8, submitted=-1, labels=REQUIRED))
    yield f"{len(gangs)} gangs of 8", gangs
    yield "every app", [attrs.evolve(app, labels=REQUIRED) for app in cluster.apps.values()]


def seconds_of(engine: Engine, snapshot: Snapshot, repeats: int) -> tuple[float, int]:
    """Return the least CPU time of a round, and its victims."""
    times = []
    for _ in range(repeats):
        gc.collect()
        started = time.process_time()
        decision = engine.decide(snapshot.cluster, snapshot.now)
        times.append(time.process_time() - started)
    return min(times), len(decision.victims)


def time_rounds(names: list[str], repeats: int) -> None:
    print("| Cluster | Require a rack | Without, s | With, s | Ratio | Victims without | With |")
    print("|---|---|--:|--:|--:|--:|--:|")
    for name in names:
        with tempfile.TemporaryDirectory() as folder:
            write_case(CLUSTERS[name](), Path(folder))
            queues = read_conf(Path(folder, "conf")).policy
            snapshot = Snapshot.from_plain(json.loads(Path(folder, "state.json").read_text()))
        plugins = {name.partition("-")[0]: {}, "leastloss": {}}
        plain = Engine.from_plain(queues | {"plugins": plugins})
        confining = Engine.from_plain(queues | {"plugins": plugins | {"topology": {}}})
        for row, apps in variants(snapshot.cluster):
            snapshot.cluster.put(*apps)
            (before, few), (after, many) = (
                seconds_of(each, snapshot, repeats) for each in (plain, confining)
            )
            figures = f"{before:.2f} | {after:.2f} | {after / before:.2f} | {few:,} | {many:,}"
            print(f"| {name} | {row} | {figures} |", flush=True)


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
            f"{fmean(waits[True]):,.0f} | {fmean(waits[False]):,.0f} | {fmean(run.delays) / 60:,.0f}",
            f"{run.finished:,} of {run.jobs:,} | {seconds:.0f}",
        ]
        print(f"| {name} | {' | '.join(cells)} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    commands = parser.add_subparsers(dest="command", required=True)
    rounds = commands.add_parser("rounds")
    large = [
        f"{entitlement}-large-{load}" for entitlement in ("capacity", "fair") for load in ("calm", "busy")
    ]
    rounds.add_argument("--clusters", nargs="+", choices=CLUSTERS, default=large, metavar="NAME")
    rounds.add_argument("--repeats", type=int, default=3)
    trace = commands.add_parser("replay")
    trace.add_argument("philly", type=Path)
    trace.add_argument("--settings", nargs="+", choices=SETTINGS, default=list(SETTINGS))
    trace.add_argument("--entitlement", choices=["capacity", "fair"], default="capacity")
    trace.add_argument("--part", type=float, default=1, help="replay only this first part of the jobs")
    options = parser.parse_args()
    if options.command == "rounds":
        time_rounds(options.clusters, options.repeats)
    else:
        replay_trace(options.philly, options.settings, options.entitlement, options.part)


if __name__ == "__main__":
    main()
