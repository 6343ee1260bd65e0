"""Time what `decay`, `backfill` and `topology` add to a round on 4,000 nodes.

python benchmarks/additions.py decay backfill     under Hadoop's configuration of each cluster
python benchmarks/additions.py topology           with `leastloss`, under the entitlement's own defaults
"""

import argparse
import gc
import json
import tempfile
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import attrs
from scale.case import write_case
from scale.catalogue import CLUSTERS

from giveway import App, Cluster, Engine, Snapshot, State
from giveway_yarn import read_conf

ADDED: dict[str, dict[str, Any]] = {"decay": {}, "backfill": {"after": 0}, "topology": {}}
LARGE = [f"{entitlement}-large-{load}" for entitlement in ("capacity", "fair") for load in ("calm", "busy")]
REQUIRED = {"topology": "rack"}


def load(name: str) -> tuple[dict[str, Any], Snapshot]:
    """Return a cluster's policy and its snapshot."""
    with tempfile.TemporaryDirectory() as folder:
        write_case(CLUSTERS[name](), Path(folder))
        policy = dict(read_conf(Path(folder, "conf")).policy)
        return policy, Snapshot.from_plain(json.loads(Path(folder, "state.json").read_text()))


def timed(
    engine: Engine, cluster: Cluster, now: float, state: State | None, repeats: int
) -> tuple[float, State]:
    """Return the least CPU time of a round, and its state."""
    times = []
    for _ in range(repeats):
        gc.collect()
        started = time.process_time()
        decision = engine.decide(cluster, now, state)
        times.append(time.process_time() - started)
    return min(times), decision.state


def first_and_next(policy: dict[str, Any], snapshot: Snapshot, repeats: int) -> list[float]:
    """Return the times of a first round, and of the one after it."""
    engine, cluster, now = Engine.from_plain(policy), snapshot.cluster, snapshot.now
    engine.queues(cluster, now)
    first, state = timed(engine, cluster, now, None, repeats)
    state = engine.place(cluster, now, state, nodes=[]).state  # only a round that places keeps its holds
    return [first, timed(engine, cluster, now + 1, state, repeats)[0]]


def variants(cluster: Cluster) -> Iterator[tuple[str, list[App]]]:
    """Yield the apps to put in a cluster for each row. Each row keeps those of the rows before it."""
    first = [apps[0] for _, apps in sorted(cluster.asking_by_leaf.items())]
    gangs = []
    for app in first:
        members = attrs.evolve(app.requests[0], count=8)
        gangs.append(App(f"gang-{app.id}", app.queue, [members], gang=8, submitted=-1, labels=REQUIRED))
    yield f"{len(gangs)} gangs of 8", gangs
    yield "every app", [attrs.evolve(app, labels=REQUIRED) for app in cluster.apps.values()]


def compared(before: float, after: float) -> str:
    return f"{before * 1000:,.0f} → {after * 1000:,.0f} ms ({after / before:.1f} times)"


def rows(name: str, plugins: Sequence[str], repeats: int) -> Iterator[list[str]]:
    """Yield the cells of each row of one cluster."""
    policy, snapshot = load(name)
    if others := [plugin for plugin in plugins if plugin != "topology"]:
        without = first_and_next(policy, snapshot, repeats)
        for plugin in others:
            listed = policy | {"plugins": policy["plugins"] | {plugin: ADDED[plugin]}}
            yield [plugin, *map(compared, without, first_and_next(listed, snapshot, repeats))]
    if "topology" in plugins and name.endswith("busy"):
        base: dict[str, Any] = {name.partition("-")[0]: {}, "leastloss": {}}
        engines = [Engine.from_plain(policy | {"plugins": each}) for each in (base, base | {"topology": {}})]
        for row, apps in variants(snapshot.cluster):
            snapshot.cluster.put(*apps)
            times = [timed(engine, snapshot.cluster, snapshot.now, None, repeats)[0] for engine in engines]
            yield [f"topology, {row}", compared(*times), ""]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("plugins", nargs="+", choices=ADDED)
    parser.add_argument("--clusters", nargs="+", choices=CLUSTERS, default=LARGE, metavar="NAME")
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()
    print("| Cluster | Plugin | First round | Next round |\n|---|---|--:|--:|")
    for name in options.clusters:
        for cells in rows(name, options.plugins, options.repeats):
            print(f"| {name} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
