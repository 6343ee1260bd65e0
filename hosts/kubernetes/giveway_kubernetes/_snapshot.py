"""A cluster's objects as a state file."""

import time
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import closing
from typing import Any

import attrs

from giveway import App, Engine, Request, Snapshot
from giveway_kubernetes._client.access import Access, connect
from giveway_kubernetes._client.api import NODES, PODS
from giveway_kubernetes._client.inventory import list_inventory
from giveway_kubernetes._client.workloads import read_workloads
from giveway_kubernetes._mapping.cluster import ClusterMapping
from giveway_kubernetes._mapping.dimensions import offered_by, remarks_on_default
from giveway_kubernetes._mapping.hardware import with_hardware
from giveway_kubernetes._mapping.kept_cluster import KeptCluster
from giveway_kubernetes._mapping.pools import check_label
from giveway_kubernetes._mapping.queues import NamespaceQueues
from giveway_kubernetes._mapping.remarks import remarks_on_policy
from giveway_kubernetes._mapping.workloads import Workloads
from giveway_kubernetes._objects.inventory import Inventory, read_inventory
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


def take_snapshot(
    access: Access,
    namespaces: Mapping[str, str],
    *,
    engine: Engine | None = None,
    partition_by: str | None = None,
) -> Capture:
    """Read a live cluster, and change nothing in it.

    `namespaces` maps each namespace that counts to its queue. With an `engine`, a pod's label can choose
    among the leaves below that queue. A node's partition is its value of the label `partition_by`.
    """
    check_label(partition_by)
    queues = NamespaceQueues(namespaces, engine)
    with closing(connect(access)) as api:
        # Pods first, so that none is on a node that is too new to be listed.
        pods, _ = api.read_all(PODS, read_pod)
        kube_nodes, _ = api.read_all(NODES, read_node)
        named = (pod.member.workload for pod in pods.values() if pod.namespace in namespaces)
        workloads, refusals = read_workloads(api, kinds_of(named))
        inventory, unseen = list_inventory(api)
    completed = with_hardware(kube_nodes.values(), pods.values(), inventory, partition_by)
    found = _capture(*completed, queues, engine, time.time(), Workloads(workloads))
    unread = [f"{error}; the sizes of gangs are taken from their pods" for error in refusals.values()]
    return attrs.evolve(found, warnings=(*found.warnings, *unread, *unseen))


def snapshot_of(
    nodes: Iterable[Mapping[str, Any]],
    pods: Iterable[Mapping[str, Any]],
    namespaces: Mapping[str, str],
    now: float,
    *,
    engine: Engine | None = None,
    partition_by: str | None = None,
    objects: Iterable[Mapping[str, Any]] | None = None,
) -> Capture:
    """Make a snapshot like `take_snapshot`'s, from objects already parsed from the API server's JSON.

    `objects` are the namespaces, and the objects of storage and of DRA, each with its `kind`. Without them,
    the pods' claims are not followed.
    """
    check_label(partition_by)
    inventory = Inventory() if objects is None else read_inventory(objects)
    return _capture(
        *with_hardware(list(map(read_node, nodes)), list(map(read_pod, pods)), inventory, partition_by),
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
    mapping = ClusterMapping(kube_nodes, pods, queues, {}, now, workloads, KeptCluster())
    for app in list(mapping.cluster.asking.values()):
        requests = [_with_usable_nodes(app, request, mapping) for request in _in_pools(app, mapping)]
        mapping.kept.amend(attrs.evolve(app, requests=requests))
    for pod, *_ in mapping.pending_pods.values():
        if pod.rules.doubt:
            mapping.remarks[pod.id].append(f"the controller would evict nobody for it, as {pod.rules.doubt}")
    warnings = list(_warnings(mapping))
    if engine is not None:
        warnings += remarks_on_policy(engine, mapping.kube_nodes.values(), queues, now)
        warnings += remarks_on_default(engine, offered_by(mapping.kube_nodes.values()))
    return Capture(Snapshot(mapping.cluster, now), tuple(warnings))


def _in_pools(app: App, mapping: ClusterMapping) -> Iterator[Request]:
    """Yield an app's requests, each in one of its pools that has room, as a file can name only one."""
    if len(mapping.pools.names) == 1:
        yield from app.requests
        return
    usable = [mapping.pools.of(mapping.pending_pods[app.id, request.id][0]) for request in app.requests]
    common = [pool for pool in usable[0] if all(pool in pools for pools in usable)] if app.gang > 1 else []
    for request, pools in zip(app.requests, usable, strict=True):
        sizes = [each.size for each in app.requests] if common else [request.size]
        choice = common or list(pools) or [request.partition]
        roomy = (pool for pool in choice if all(mapping.cluster.has_room_for(size, pool) for size in sizes))
        yield attrs.evolve(request, partition=next(roomy, choice[0]))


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
