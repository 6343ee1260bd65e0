"""Where a real ResourceManager may act otherwise than we do, on one cluster. See docs/differences.md."""

from collections.abc import Iterator, Sequence

import attrs

from giveway import App, Cluster, Engine, Request, Resource
from giveway.plugin import QueueTree
from giveway_yarn._capacity import _keys as keys
from giveway_yarn._check._reading import as_written, fair_option
from giveway_yarn._conf import Conf
from giveway_yarn._wording import some


def caveats(conf: Conf, cluster: Cluster) -> Sequence[str]:
    """Say which of Hadoop's defects that we mend, or features that we lack, may bear on this cluster.

    Raises:
        InputError: If the cluster does not suit the configuration.
    """
    if not cluster.asking or not cluster.containers:
        return []
    tree = Engine.from_plain(conf.policy).queues(cluster, 0)
    scheduler = _Fair if "fair" in conf.policy["plugins"] else _Capacity
    return list(scheduler(conf, cluster, tree).caveats())


@attrs.frozen
class _Capacity:
    conf: Conf
    cluster: Cluster
    tree: QueueTree

    def caveats(self) -> Iterator[str]:
        settings, grace = self.conf.policy["plugins"]["capacity"], self.conf.policy["grace"]
        by_priority = settings.get("queue_priority") and self.cluster.reservations
        if by_priority and as_written(self.conf).properties.switch(keys.MOVE_RESERVATION):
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
                f"With no guarantee for {some(names)}, Hadoop may hand out the same room twice and "
                "preempt too little (Capacity defect D2)."
            )
        if settings.get("reserved") and self.cluster.reservations:
            yield (
                "Hadoop spends its budget on reserved nodes that it fails to clear, so it may preempt less "
                "(Capacity defect D3)."
            )
        if names := list(filter(self._borrows_among_labels, self.tree.leaves)):
            yield (
                f"Containers of {some(names)} borrow a shared partition and run in another too, so Hadoop's "
                "round may fail and preempt nothing (Capacity defect D6)."
            )
        if by_priority and (names := self._protected_on_reserved_nodes()):
            yield (
                f"Hadoop's queue-priority pass may take containers of {some(names)} in spite of "
                f"{keys.DISABLE_PREEMPTION} (Capacity defect D7)."
            )

    def _busy_without_guarantee(self) -> Iterator[str]:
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
        cluster = self.cluster
        labels = {label for label in cluster.partitions if label and cluster.queue_usage(leaf, label).used}
        if len(labels) < 2 or not labels & cluster.shared_partitions or not self.tree[leaf].preemptable:
            return False
        containers = (each for app in cluster.apps_in(leaf) for each in cluster.containers_of(app.id))
        return any(each.partition == "" and cluster.partition_of(each) for each in containers)

    def _protected_on_reserved_nodes(self) -> list[str]:
        cluster = self.cluster
        nodes = {reservation.node for reservation in cluster.reservations.values()}
        containers = (each for node in nodes for each in cluster.containers_on(node))
        leaves = {cluster.app_of(each).queue for each in containers if not each.reserved and not each.master}
        return sorted(leaf for leaf in leaves if not self.tree[leaf].preemptable)


@attrs.frozen
class _Fair:
    conf: Conf
    cluster: Cluster
    tree: QueueTree

    def caveats(self) -> Iterator[str]:
        if not self.conf.policy["plugins"]["fair"]["preemption"] or not self._busy_enough():
            return
        leaves = [leaf for leaf in sorted(self.cluster.lines) if max(self._timeouts(leaf)) >= 0]
        apps = [app for leaf in leaves for app in self.cluster.lines[leaf]]
        asks = [(app, request) for app in apps for request in app.requests if request.count]
        short = list(filter(self._short_of_its_minimum, leaves))
        roomy = set(filter(self._has_room, {request.size for _, request in asks}))
        concerned = {
            "Hadoop miscounts what a minimum share owes {}, so it may preempt more or less "
            "(Fair defect D1).": short,
            "After a quiet spell Hadoop may preempt for {} at once, before the timeout (Fair defect D2).": [
                leaf for leaf in leaves if max(self._timeouts(leaf)) > 0
            ],
            "A node has room for {}, where Hadoop may kill in vain or count it twice (Fair defect D3).": [
                app.id for app, request in asks if request.size in roomy
            ],
            "Hadoop may kill for {}, though a maximum, maxAMShare or a strict place may bar the start "
            "(Fair defect D4).": [app.id for app, request in asks if self._may_not_start(app, request)],
            "Hadoop miscounts types other than memory and vcores, so it may kill too many for {} "
            "(Fair defects D6 and D7).": [
                app.id for app, request in asks if set(request.size) - {"memory", "vcores"}
            ],
            "Hadoop may kill containers of {} for that same app (Fair defect D8).": [
                app.id for leaf in short for app in self._holders_with_rivals(leaf)
            ],
            "For {}, Hadoop may search only the places named, and kill on each (Fair defect D9).": [
                app.id for app, request in asks if len(request.nodes + request.racks) > request.strict
            ],
        }
        for sentence, names in concerned.items():
            if names:
                yield sentence.format(some(list(dict.fromkeys(names))))

    def _busy_enough(self) -> bool:
        total = Resource.sum(self.cluster.partitions.values()).only(("memory", "vcores"))
        gate: float = self.conf.policy["plugins"]["fair"]["utilisation_gate"]
        return self._used("root").dominant_share(total) > gate

    def _timeouts(self, leaf: str) -> list[float]:
        return [
            fair_option(self.conf, self.tree.lineage(leaf), name) for name in ("fair_timeout", "min_timeout")
        ]

    def _used(self, queue: str) -> Resource:
        return Resource.sum(self.cluster.queue_usage(queue, label).used for label in self.cluster.partitions)

    def _short_of_its_minimum(self, leaf: str) -> bool:
        _, timeout = self._timeouts(leaf)
        return timeout >= 0 and not Resource(self.tree.quota(leaf).guarantee).fits(self._used(leaf))

    def _has_room(self, size: Resource) -> bool:
        return any(self.cluster.nodes_with_room(size, label) for label in self.cluster.partitions)

    def _may_not_start(self, app: App, request: Request) -> bool:
        if request.master or request.strict:
            return True
        return any(
            self._used(queue)[name] + request.size[name] > most
            for queue in self.tree.lineage(app.queue)
            if self.tree[queue].limit is not None
            for name, most in self.tree.quota(queue).limit.items()
        )

    def _holders_with_rivals(self, leaf: str) -> list[App]:
        """Only among others can an app be above its share while its leaf is short."""
        if len(self.cluster.apps_in(leaf)) < 2:
            return []
        return [app for app in self.cluster.lines[leaf] if self.cluster.containers_of(app.id)]
