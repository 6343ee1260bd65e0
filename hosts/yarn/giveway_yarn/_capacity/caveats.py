"""Where the Capacity Scheduler may act differently from giveway on a cluster. See docs/differences.md."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import Any

import attrs

from giveway import Cluster, Resource
from giveway.plugin import QueueTree
from giveway_yarn._capacity import keys
from giveway_yarn._common.text import abbreviated
from giveway_yarn._files.properties import Properties


@attrs.frozen
class CapacityCaveats:
    """Finds the known differences that could matter on one cluster."""

    policy: Mapping[str, Any]
    properties: Properties
    cluster: Cluster
    tree: QueueTree

    def sentences(self) -> Iterator[str]:
        settings, grace = self.policy["plugins"]["capacity"], self.policy["grace"]
        by_priority = settings.get("queue_priority") and self.cluster.reservations
        if by_priority and self.properties.switch(keys.MOVE_RESERVATION):
            yield (
                "Hadoop may move a reservation to another node and preempt there, which giveway does not "
                f"model ({keys.MOVE_RESERVATION})."
            )
        if settings["observe_only"] or not any(self.tree[leaf].preemptable for leaf in self.tree.leaves):
            return
        if settings["balance"] and (wait := settings.get("balance_wait", grace)) > 2 * grace:
            yield (
                f"Hadoop forgets a warning after {2 * grace:g} s but waits {wait:g} s to kill for balance, "
                "so those victims may never be killed (Capacity defect D1)."
            )
        if names := sorted(set(self._busy_without_guarantee())):
            yield (
                f"With no guarantee for {abbreviated(names)}, Hadoop may hand out the same room twice and "
                "preempt too little (Capacity defect D2)."
            )
        if settings.get("reserved") and self.cluster.reservations:
            yield (
                "Hadoop spends its budget on reserved nodes that it fails to clear, so it may preempt less "
                "(Capacity defect D3)."
            )
        if names := list(filter(self._borrows_among_labels, self.tree.leaves)):
            yield (
                f"Containers of {abbreviated(names)} borrow a shared partition and run in another too, "
                "so Hadoop's round may fail and preempt nothing (Capacity defect D6)."
            )
        if by_priority and (names := self._protected_on_reserved_nodes()):
            yield (
                f"Hadoop's queue-priority pass may take containers of {abbreviated(names)} in spite of "
                f"{keys.DISABLE_PREEMPTION} (Capacity defect D7)."
            )
        if settings.get("intra_queue") and (names := list(filter(self._has_tied_users, self.tree.leaves))):
            yield (
                f"Users of {abbreviated(names)} hold equal memory but unequal vcores, so Hadoop may preempt "
                "from the wrong one (Capacity defect D8)."
            )

    def _busy_without_guarantee(self) -> Iterator[str]:
        """Yield the busy queues that have no guarantee while a busy sibling has one."""
        parents = {parent for leaf in self.tree.leaves for parent in self.tree.lineage(leaf)[1:]}
        for partition in self.cluster.partitions:
            for parent in parents:
                usage = {
                    q.name: self.cluster.queue_usage(q.name, partition) for q in self.tree.children(parent)
                }
                busy = [name for name, totals in usage.items() if totals.used or totals.asked]
                without = [
                    name for name in busy if not any(self.tree.quota(name, partition).guarantee.values())
                ]
                if len(without) < len(busy):
                    yield from without

    def _borrows_among_labels(self, leaf: str) -> bool:
        """Say whether a preemptable leaf borrows a shared partition and uses another too."""
        cluster = self.cluster
        labels = {label for label in cluster.partitions if label and cluster.queue_usage(leaf, label).used}
        if len(labels) < 2 or not labels & cluster.shared_partitions or not self.tree[leaf].preemptable:
            return False
        containers = (each for app in cluster.apps_in(leaf) for each in cluster.containers_of(app.id))
        return any(each.partition == "" and cluster.partition_of(each) for each in containers)

    def _has_tied_users(self, leaf: str) -> bool:
        """Say whether a leaf in fair order has users who differ only in what is not shared."""
        options = self.policy["queues"].get(leaf, {}).get("capacity", {})
        if options.get("order") != "fair" or self.policy.get("dimensions") != ["memory"]:
            return False
        held = defaultdict[str, Resource](Resource)
        for app in self.cluster.apps_in(leaf):
            for container in self.cluster.containers_of(app.id):
                held[app.user] += container.size
        return len(set(held.values())) > len({amounts["memory"] for amounts in held.values()})

    def _protected_on_reserved_nodes(self) -> list[str]:
        """Return the unpreemptable leaves that have workers on a reserved node."""
        cluster = self.cluster
        nodes = {reservation.node for reservation in cluster.reservations.values()}
        containers = (each for node in nodes for each in cluster.containers_on(node))
        leaves = {cluster.app_of(each).queue for each in containers if not each.reserved and not each.master}
        return sorted(leaf for leaf in leaves if not self.tree[leaf].preemptable)
