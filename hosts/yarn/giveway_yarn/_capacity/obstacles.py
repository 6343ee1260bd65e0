"""Settings under which the Capacity Scheduler's preemption, or one pass of it, can never act."""

import math
from collections.abc import Iterator, Mapping
from typing import Any

import attrs

from giveway import Cluster, Engine, Node, Resource
from giveway.plugin import QueueTree
from giveway_yarn._capacity import keys
from giveway_yarn._capacity.tree import queue_key
from giveway_yarn._common.text import abbreviated
from giveway_yarn._conversion import Obstacle, giveway_obstacles
from giveway_yarn._files.keys import PREEMPTION as FAIR_SWITCH
from giveway_yarn._files.monitors import HADOOP_POLICY, POLICIES, preempting_policies, runs_giveway
from giveway_yarn._files.properties import Properties
from giveway_yarn._files.resource_types import RESOURCE_TYPES

INTERVAL = keys.PREEMPTION + "monitoring_interval"
PLENTY = 10**9

Policy = Mapping[str, Any]


def capacity_obstacles(policy: Policy, properties: Properties, cluster: Cluster | None) -> Iterator[Obstacle]:
    """Yield what keeps preemption from acting. Some checks need the cluster's nodes."""
    settings = policy["plugins"]["capacity"]
    if not properties.switch(keys.MONITOR):
        aside = f", and {FAIR_SWITCH} is only for the Fair Scheduler" if FAIR_SWITCH in properties else ""
        yield Obstacle(keys.MONITOR, f"preemption is off{aside}", "set it to true in yarn-site.xml")
        return
    if runs_giveway(properties):
        yield from giveway_obstacles(properties, is_fair=False)
    elif not preempting_policies(properties):
        yield Obstacle(POLICIES, "none of these policies preempts", f"add {HADOOP_POLICY}")
    if properties.switch(keys.OBSERVE_ONLY) and not runs_giveway(properties):
        yield Obstacle(keys.OBSERVE_ONLY, "victims are only logged", "set it to false")
    if not settings["budget"]:
        yield Obstacle(keys.BUDGET, "a round may take nothing", "set it above 0; the default is 0.1")
    if not settings["damping"]:
        yield Obstacle(
            keys.DAMPING, "no part of a queue's excess is taken", "set it above 0; the default is 0.2"
        )
    yield from _balance_obstacles(policy, properties)
    yield from _queue_obstacles(policy, properties, cluster)
    if cluster and cluster.nodes and settings["budget"]:
        yield from _amount_obstacles(policy, Resource.sum(cluster.partitions.values()))


def _balance_obstacles(policy: Policy, properties: Properties) -> Iterator[Obstacle]:
    """Yield an obstacle if Hadoop forgets a warning before the wait for balancing ends."""
    settings, kept = policy["plugins"]["capacity"], 2 * policy["grace"]
    if not settings["balance"]:
        return
    # A warning is dropped only at the end of a round, so that round can still kill.
    last_chance = kept + properties.integer(INTERVAL, 3000) / 1000
    if (wait := settings.get("balance_wait", 0)) > last_chance:
        yield Obstacle(
            keys.BALANCE_WAIT,
            f"balancing waits {wait:g} s to kill, but Hadoop forgets a warning after {kept:g} s",
            f"set it to at most {kept * 1000:.0f}, or {keys.GRACE} to at least {wait * 500:.0f}",
        )


def _amount_obstacles(policy: Policy, total: Resource) -> Iterator[Obstacle]:
    """Yield the obstacles that depend on the size of the cluster."""
    settings = policy["plugins"]["capacity"]
    for name in policy["dimensions"]:
        least = settings["step"].get(name, 1)
        if (budget := int(total[name] * settings["budget"])) < least <= total[name]:
            yield Obstacle(
                keys.BUDGET,
                f"of the cluster's {total[name]:,} {name} a round may take {budget:,}, "
                f"so no container with {name} is ever preempted",
                f"set it to at least {min(1, math.floor(100 * least / total[name] + 1) / 100):g}, "
                "and enough for the largest container",
            )
        if not total[name] and policy["plugins"]["fifo"]["conservative"]:
            yield Obstacle(
                keys.CONSERVATIVE,
                f"a queue must be over its share in every type, and the cluster has no {name}",
                f"set it to false, or take that type out of {RESOURCE_TYPES}",
            )


def _queue_obstacles(policy: Policy, properties: Properties, cluster: Cluster | None) -> Iterator[Obstacle]:
    """Yield an obstacle if no leaf is preemptable, or if the dead zone covers a leaf."""
    sized = cluster if cluster and cluster.nodes else _stand_in_cluster(policy, properties)
    tree = Engine.from_plain(policy).queues(sized or Cluster(), 0)
    open_to_new_leaves = any(path.endswith("*") for path in policy["queues"])
    leaves = [leaf for leaf in tree.leaves if tree[leaf].preemptable]
    if not leaves and not open_to_new_leaves:
        switches = (queue_key(path, keys.DISABLE_PREEMPTION) for path in tree.lineage(tree.leaves[0]))
        key = next(key for key in switches if properties.switch(key))
        yield Obstacle(key, "preemption is disabled in every leaf", "set it to false where apps may give way")
    elif sized:
        zone = _DeadZone(tree, sized, policy["dimensions"], policy["plugins"]["capacity"]["dead_zone"])
        yield from zone.obstacles(leaves)


def _stand_in_cluster(policy: Policy, properties: Properties) -> Cluster | None:
    """Return a large made-up cluster to check against, or None if capacities are absolute.

    Percentages and weights come out alike on every large cluster, but absolute amounts do not.
    """
    if any(key.endswith("capacity") and "[" in properties.unexpanded(key) for key in properties.below("")):
        return None
    labels = {""} | {label for table in policy["queues"].values() for label in table.get("partitions", ())}
    size = Resource(dict.fromkeys(policy["dimensions"], PLENTY))
    return Cluster(Node(f"node {label}", size, partition=label) for label in sorted(labels))


@attrs.frozen
class _DeadZone:
    """Finds the leaves that can fill the cluster without leaving the dead zone."""

    tree: QueueTree
    cluster: Cluster
    dimensions: list[str]
    width: float

    def obstacles(self, leaves: list[str]) -> Iterator[Obstacle]:
        rooms = {leaf: self._room_above_guarantee(leaf) for leaf in leaves}
        if covered := [leaf for leaf, room in rooms.items() if 0 < room <= self.width]:
            yield Obstacle(
                keys.DEAD_ZONE,
                f"{abbreviated(covered)} can fill the cluster within the dead zone of {self.width:g}, "
                "so nothing is taken back for other queues' guarantees",
                f"set it below {math.floor(1000 * min(map(rooms.__getitem__, covered))) / 1000 or 0.001:g}",
            )

    def _room_above_guarantee(self, leaf: str) -> float:
        """Return by what fraction of its guarantee a leaf could exceed it, by dominant share."""
        rooms = []
        for label, capacity in self.cluster.partitions.items():
            quota, total = self.tree.quota(leaf, label), capacity.only(self.dimensions)
            if share := Resource(quota.guarantee).dominant_share(total):
                rooms.append(round(1 / share - 1, 6))
            elif any(quota.limit.values()) or not quota.limit:
                return math.inf
        return max(rooms, default=0)
