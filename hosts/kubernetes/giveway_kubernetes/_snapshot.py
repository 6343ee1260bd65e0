"""A cluster's objects as a state file."""

import time
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import closing
from typing import Any

import attrs

from giveway import App, Engine, Request, Snapshot
from giveway_kubernetes._client.access import Access, connect
from giveway_kubernetes._client.api import NODES, PODS
from giveway_kubernetes._client.workloads import read_workloads
from giveway_kubernetes._mapping.cluster import ClusterMapping
from giveway_kubernetes._mapping.dimensions import offered_by, remarks_on_default
from giveway_kubernetes._mapping.queues import NamespaceQueues
from giveway_kubernetes._mapping.remarks import remarks_on_policy
from giveway_kubernetes._mapping.workloads import Workloads
from giveway_kubernetes._objects.kinds import kinds_of
from giveway_kubernetes._objects.nodes import KubeNode, read_node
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
    queues = NamespaceQueues(namespaces, engine)
    with closing(connect(access)) as api:
        # Pods first, so that none is on a node that is too new to be listed.
        pods, _ = api.read_all(PODS, read_pod)
        kube_nodes, _ = api.read_all(NODES, read_node)
        named = (pod.member.workload for pod in pods.values() if pod.namespace in namespaces)
        workloads, refusals = read_workloads(api, kinds_of(named))
    found = _capture(kube_nodes.values(), pods.values(), queues, engine, time.time(), Workloads(workloads))
    unread = [f"{error}; the sizes of gangs are taken from their pods" for error in refusals.values()]
    return attrs.evolve(found, warnings=(*found.warnings, *unread))


def snapshot_of(
    nodes: Iterable[Mapping[str, Any]],
    pods: Iterable[Mapping[str, Any]],
    namespaces: Mapping[str, str],
    now: float,
    *,
    engine: Engine | None = None,
) -> Capture:
    """Make a snapshot like `take_snapshot`'s, from objects already parsed from the API server's JSON."""
    return _capture(
        map(read_node, nodes),
        list(map(read_pod, pods)),
        NamespaceQueues(namespaces, engine),
        engine,
        now,
        Workloads(),
    )


def _capture(
    kube_nodes: Iterable[KubeNode],
    pods: Collection[Pod],
    queues: NamespaceQueues,
    engine: Engine | None,
    now: float,
    workloads: Workloads,
) -> Capture:
    mapping = ClusterMapping(kube_nodes, pods, queues, {}, now, workloads)
    for app in list(mapping.cluster.asking.values()):
        requests = [_with_usable_nodes(app, request, mapping) for request in app.requests]
        mapping.cluster.put(attrs.evolve(app, requests=requests))
    warnings = list(_warnings(mapping))
    if engine is not None:
        warnings += remarks_on_policy(engine, mapping.kube_nodes.values(), queues, now)
        warnings += remarks_on_default(engine, offered_by(mapping.kube_nodes.values()))
    return Capture(Snapshot(mapping.cluster, now), tuple(warnings))


def _with_usable_nodes(app: App, request: Request, mapping: ClusterMapping) -> Request:
    """Return the request with a list of the nodes that it may use, as a file cannot hold `fits`."""
    nodes = mapping.cluster.nodes
    usable = sorted(name for name, node in nodes.items() if mapping.fits(app, request, node) is None)
    if len(usable) == len(nodes):
        return request
    return attrs.evolve(request, nodes=usable or [_NO_NODE], strict=True)


def _warnings(mapping: ClusterMapping) -> Iterator[str]:
    """Yield each remark once per app. Its pods have one template, so one of them stands for all."""
    first: dict[tuple[str, str], str] = {}
    for name, remarks in sorted(mapping.remarks.items()):
        for remark in remarks:
            first.setdefault((mapping.pods[name].app, remark), name)
    return (f"pod {name}: {remark}" for (_, remark), name in first.items())
