"""Bounding a round. Each claimant costs a look at every node, so in a long queue they take turns."""

import itertools
import math
from collections import defaultdict
from collections.abc import Sequence

import attrs

from giveway import App, Cluster, Request, Resource
from giveway_slurm._mapping.shapes import NODE
from giveway_slurm._objects.view import View
from giveway_slurm._planning.record import Record

CLAIMANTS_TIMES_NODES = 20_000
LEAST_CLAIMANTS = 20
LEAST_NEWCOMERS = 4
# A claimant that the hourly cap refuses is the most costly of all, so few are tried as the cap comes near.
VICTIMS_OF_A_CLAIMANT = 8


def with_turns(cluster: Cluster, view: View, record: Record, per_hour: int, now: float) -> Cluster | None:
    """Return the cluster to show the engine in place of this one, or None if that need not differ.

    A queue's other jobs become one request that fits no node. `fair` counts that towards the queue's share.
    """
    most = max(CLAIMANTS_TIMES_NODES // max(len(cluster.nodes), 1), LEAST_CLAIMANTS)
    if len(cluster.asking) <= most:
        return None
    served = cluster.asking.keys() & record.claimants
    left = per_hour - len(record.evictions) - record.warned
    count = min(max(most - len(served), LEAST_NEWCOMERS), math.ceil(left / VICTIMS_OF_A_CLAIMANT))
    chosen = served | _newcomers(cluster, view, served, max(count, 0), record.turn)
    record.turn += 1

    apps, backlogs = [], defaultdict[str, list[Resource]](list)
    for name, app in cluster.apps.items():
        if name in chosen or view.jobs[name].is_running or name in record.kills:
            apps.append(app)
            continue
        backlogs[app.queue] += (each.size * each.count for each in app.requests)
        if view.jobs[name].restarts:  # the engine may have it back off
            apps.append(attrs.evolve(app, requests=()))
    for queue, sizes in backlogs.items():
        if sizes:
            request = Request(Resource.sum(sizes) + Resource({NODE: 2}))
            apps.append(App(f"backlog of {queue}", queue, [request], submitted=now))
    return Cluster(cluster.nodes.values(), apps, cluster.containers.values())


def _newcomers(cluster: Cluster, view: View, served: set[str], count: int, turn: int) -> set[str]:
    """Give half of the turns to the first job of each queue, so that none waits behind another's backlog."""
    lines = defaultdict[str, list[str]](list)
    for name in sorted(cluster.asking.keys() - served, key=lambda name: view.jobs[name].order):
        lines[cluster.apps[name].queue].append(name)
    firsts = [line[0] for line in lines.values()]
    rest = [name for rank in itertools.zip_longest(*lines.values()) for name in rank if name][len(firsts) :]
    chosen = _window(firsts, math.ceil(count / 2), turn)
    return chosen | _window(rest, count - len(chosen), turn)


def _window(names: Sequence[str], count: int, turn: int) -> set[str]:
    return {names[(turn * count + step) % len(names)] for step in range(min(count, len(names)))}
