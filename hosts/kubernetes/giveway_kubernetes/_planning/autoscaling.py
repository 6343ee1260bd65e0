"""Letting a node autoscaler see the pods that need a new node: `--autoscale-after`.

An autoscaler ignores gated pods, so such a pod is *exposed*: ungated, and left to kube-scheduler. It can
then start at any time, so from that moment it counts against the limits of its queues.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence

import attrs

from giveway import App, Decision, Reason, Request, Resource
from giveway.plugin import QueueTree
from giveway_kubernetes._mapping.cluster import ClusterMapping
from giveway_kubernetes._objects.pods import Pod
from giveway_kubernetes._planning.actions import Admit, EmitEvent, Expose

# An app that waits for one of these reasons lacks no node, or would get round the policy if it were ungated.
_NEEDS_NO_NODE = (
    *("room-is-free", "room-is-held", "held-for-large-job", "gang-incomplete"),
    *("user-limit", "master-limit", "app-limit"),
)
_PROMISED = Reason(
    "limit-promised", "what is left of its queue's limit is kept for pods that await a new node"
)


class Autoscaling:
    """Keeps one round's admissions and exposures within the limits. Call its methods in their order."""

    def __init__(self, mapping: ClusterMapping, queues: QueueTree, after: float) -> None:
        self._made_by = mapping.now - after
        self._mapping = mapping
        self._cluster = mapping.cluster
        self._queues = queues
        self._promised: defaultdict[tuple[str, str], Resource] = defaultdict(
            Resource
        )  # by queue and partition
        for app in self._cluster.asking.values():
            for request in app.requests:
                if not self._is_gated(app, request):
                    self._promise(app, request.partition, request.size * request.count)
        self._with_exposed = set(self._promised)

    def hold_back(self) -> list[EmitEvent]:
        """Withdraw the gated requests that exposed pods leave too little of a limit. Return the Events."""
        events = []
        for app in self._mapping.asking() if self._with_exposed else ():
            kept_out = [request for request in app.requests if self._is_kept_out(app, request)]
            for request in kept_out:
                pods = self._mapping.pending_pods.pop((app.id, request.id))
                events += [
                    EmitEvent(pod, "Waiting", _PROMISED.code, f"{_PROMISED} ({_PROMISED.code})")
                    for pod in pods
                ]
            if kept_out:
                self._mapping.kept.amend(
                    attrs.evolve(app, requests=[each for each in app.requests if each not in kept_out])
                )
        return events

    def within_limits(self, admissions: Iterable[Admit]) -> Iterator[Admit]:
        """Yield the admissions for which exposed pods leave room. `hold_back` could judge each only alone."""
        for admission in admissions:
            pod, node = admission.places[0]
            app, partition = self._cluster.apps[pod.app], self._cluster.nodes[node].partition
            size = Resource.sum(pod.size for pod, _ in admission.places)
            if self._is_left(app, partition, size, self._with_exposed):
                self._promise(app, partition, size)
                yield admission

    def exposures(
        self, decision: Decision, waiting: Mapping[tuple[str, str], Sequence[Pod]]
    ) -> Iterator[Expose]:
        """Yield the pods and gangs to expose, the most important first. `waiting` is by app and request."""
        for hold in decision.holds:
            if hold.app is not None:
                partition = self._cluster.nodes[hold.node].partition
                self._promise(self._cluster.apps[hold.app], partition, hold.size * hold.count)
        apps = [
            self._cluster.apps[row.app] for row in decision.waiting if row.reason.code not in _NEEDS_NO_NODE
        ]
        for app in sorted(apps, key=lambda app: (-app.priority, app.submitted, app.id)):
            if "topology" in app.labels:  # kube-scheduler would not keep it in one domain
                continue
            for partition, pods in self._units(app, waiting):
                size = Resource.sum(pod.size for pod in pods)
                if all(pod.created <= self._made_by for pod in pods) and self._is_left(app, partition, size):
                    self._promise(app, partition, size)
                    yield Expose(tuple(pods))

    def _units(
        self, app: App, waiting: Mapping[tuple[str, str], Sequence[Pod]]
    ) -> Iterator[tuple[str, Sequence[Pod]]]:
        """Yield the partition and the pods of all that a gang lacks, or else of each pod that has no room."""
        gated = [request for request in app.requests if self._is_gated(app, request)]
        if (missing := self._missing(app)) > 1:
            exposed = sum(request.count for request in app.requests if request not in gated)
            gated.sort(key=lambda request: not request.master)
            pods = [pod for request in gated for pod in waiting[app.id, request.id]]
            if 0 < missing - exposed <= len(pods):
                yield gated[0].partition, pods[: missing - exposed]
            return
        for request in gated:
            if not self._has_idle_room(app, request):  # which the policy keeps from it
                yield from ((request.partition, [pod]) for pod in waiting[app.id, request.id])

    def _has_idle_room(self, app: App, request: Request) -> bool:
        return any(
            node.schedulable
            and request.size.fits(self._cluster.free(node.id))
            and self._mapping.fits(app, request, node) is None
            for node in self._cluster.nodes.values()
        )

    def _is_kept_out(self, app: App, request: Request) -> bool:
        first = self._mapping.pending_pods[app.id, request.id][0]
        if not first.is_gated:
            return False
        size, pools = self._next_start(app, request), self._mapping.pools.of(first) or [request.partition]
        return not any(self._is_left(app, pool, size, self._with_exposed) for pool in pools)

    def _is_gated(self, app: App, request: Request) -> bool:
        return self._mapping.pending_pods[app.id, request.id][0].is_gated

    def _missing(self, app: App) -> int:
        return app.gang - sum(each.stopping is None for each in self._cluster.containers_of(app.id))

    def _next_start(self, app: App, request: Request) -> Resource:
        """Return the size of the least that would start with a pod of this request."""
        missing = self._missing(app)
        if missing >= sum(each.count for each in app.requests):
            return Resource.sum(each.size * each.count for each in app.requests if self._is_gated(app, each))
        return request.size * min(max(missing, 1), request.count)

    def _promise(self, app: App, partition: str, size: Resource) -> None:
        for queue in self._queues.lineage(app.queue):
            self._promised[queue, partition] += size

    def _is_left(
        self, app: App, partition: str, size: Resource, only: set[tuple[str, str]] | None = None
    ) -> bool:
        """Say whether a size is left of the limits of an app's queues, or of `only` some of them."""
        for queue in self._queues.lineage(app.queue):
            if only is None or (queue, partition) in only:
                total = (
                    self._cluster.queue_usage(queue, partition).used + self._promised[queue, partition] + size
                )
                if any(total[name] > most for name, most in self._limit(queue, partition, size)):
                    return False
        return True

    def _limit(self, queue: str, partition: str, size: Resource) -> Iterator[tuple[str, int]]:
        """Yield the limits that are written. Those in force also keep a queue within today's nodes."""
        written = self._queues[queue].allotment(partition).limit
        in_force = self._queues.quota(queue, partition).limit
        for name in size:
            amount = written.get(name) if isinstance(written, Mapping) else written
            if isinstance(amount, int):
                yield name, amount
            elif amount is not None and name in in_force:
                yield name, in_force[name]
            elif amount is not None and not self._cluster.partitions.get(partition, Resource())[name]:
                yield name, 0  # a percentage of nothing
