"""A cluster's objects as a state file."""

import time
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import closing
from typing import Any

import attrs

from giveway import App, Engine, Request, Snapshot
from giveway_kubernetes._client.access import Access, connect
from giveway_kubernetes._client.api import NODES, PODS
from giveway_kubernetes._mapping.cluster import Scene
from giveway_kubernetes._mapping.dimensions import offered_by, remarks_on_a_plan
from giveway_kubernetes._mapping.queues import Tenancy
from giveway_kubernetes._objects.nodes import Machine, read_node
from giveway_kubernetes._objects.pods import Pod, read_pod

# An empty list would mean any node, and no node can have this name.
_NO_NODE = "(none)"


@attrs.frozen
class Capture:
    """A cluster at one moment, and warnings of what was ignored in it or does not suit the policy."""

    snapshot: Snapshot
    warnings: tuple[str, ...]


def take_snapshot(access: Access, namespaces: Mapping[str, str], *, engine: Engine | None = None) -> Capture:
    """Read a live cluster, and change nothing in it.

    `namespaces` maps each namespace that counts to its queue. With an `engine`, a pod's label can choose
    among the leaves below that queue.
    """
    tenancy = Tenancy(namespaces, engine)
    with closing(connect(access)) as api:
        # Pods first, so that none is on a node that is too new to be listed.
        pods, _ = api.read_all(PODS, read_pod)
        machines, _ = api.read_all(NODES, read_node)
    return _capture(machines.values(), pods.values(), tenancy, engine, time.time())


def snapshot_of(
    nodes: Iterable[Mapping[str, Any]],
    pods: Iterable[Mapping[str, Any]],
    namespaces: Mapping[str, str],
    now: float,
    *,
    engine: Engine | None = None,
) -> Capture:
    """Do as `take_snapshot` does with objects that you have, as parsed from the API server's JSON."""
    return _capture(
        map(read_node, nodes), list(map(read_pod, pods)), Tenancy(namespaces, engine), engine, now
    )


def _capture(
    machines: Iterable[Machine], pods: Collection[Pod], tenancy: Tenancy, engine: Engine | None, now: float
) -> Capture:
    scene = Scene(machines, pods, tenancy, {}, now)
    for app in list(scene.cluster.asking.values()):
        scene.cluster.put(attrs.evolve(app, requests=[_confined(app, each, scene) for each in app.requests]))
    on_the_policy = remarks_on_a_plan(engine, offered_by(scene.machines.values())) if engine else ()
    return Capture(Snapshot(scene.cluster, now), (*_warnings(scene), *on_the_policy))


def _confined(app: App, request: Request, scene: Scene) -> Request:
    """A file has no test to call, so it lists the nodes that a request may use."""
    nodes = scene.cluster.nodes
    usable = sorted(name for name, node in nodes.items() if scene.fits(app, request, node) is None)
    return (
        request
        if len(usable) == len(nodes)
        else attrs.evolve(request, nodes=usable or [_NO_NODE], strict=True)
    )


def _warnings(scene: Scene) -> Iterator[str]:
    """An app's pods have one template, so one of them stands for all."""
    first: dict[tuple[str, str], str] = {}
    for name, remarks in sorted(scene.remarks.items()):
        for remark in remarks:
            first.setdefault((scene.pods[name].app, remark), name)
    return (f"pod {name}: {remark}" for (_, remark), name in first.items())
