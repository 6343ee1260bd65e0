"""From a decision's starts, holds and reasons to the pods that wait."""

import functools
from collections import defaultdict
from collections.abc import Iterator, Sequence

from giveway import Decision, Reason
from giveway_kubernetes._mapping.cluster import ClusterMapping
from giveway_kubernetes._objects.keys import PLACED_AT, parse_time
from giveway_kubernetes._objects.kinds import stateful_set
from giveway_kubernetes._objects.pods import Pod
from giveway_kubernetes._planning.actions import Admit, EmitEvent, Nominate

# A kube-scheduler that has restarted ignores a nomination until the pod next changes.
RENEW_SECONDS = 30


class PendingPods:
    """Assigns each request's pods first to the decision's starts, and then to its holds. The rest wait."""

    def __init__(self, decision: Decision, mapping: ClusterMapping) -> None:
        self._decision = decision
        self._mapping = mapping
        self.unassigned = {request: list(pods) for request, pods in mapping.pending_pods.items()}
        self._turned_down: list[tuple[Pod, str]] = []
        self.admissions = list(self._admissions())
        self._held = dict(self._held_nodes())

    def nominations(self, *, nominate: bool) -> Iterator[Nominate]:
        """Yield the changes that make the gated pods' nominated nodes match the decision's holds.

        No new nomination is made where the victims are only warned: that room would count twice, and shut
        other pods out.
        """
        phases = defaultdict(set)
        for victim in self._decision.victims:
            phases[victim.claimant, victim.container.node].add(victim.phase)
        admitted = {pod.id for admission in self.admissions for pod, _ in admission.places}
        for pod in self._mapping.unbound:
            if pod.is_gated and pod.id not in admitted and pod.id not in self._mapping.cluster.containers:
                node = self._held.get(pod.id) if nominate else None
                if node and node != pod.nominated and phases[pod.app, node] == {"warned"}:
                    node = None
                if node != pod.nominated or (node and self._needs_renewal(pod)):
                    yield Nominate(pod, node)

    def explanations(self) -> Iterator[EmitEvent]:
        """Yield an Event for each waiting pod that says why it waits."""
        reasons = {waiting.app: waiting.reason for waiting in self._decision.waiting}
        making_room = {hold.app for hold in self._decision.holds}
        for (app, _), pods in self.unassigned.items():
            if reason := reasons.get(app):
                topic, note = reason.code, self._note_on(reason, app, pods)
            elif app in making_room:
                topic, note = "in-line", "room is being made for other pods of the same workload first"
            else:  # a selector such as fifo does not say whom its victims are for
                topic, note = "unplaced", "room is being made, but for no pod in particular"
            yield from (EmitEvent(pod, "Waiting", topic, note) for pod in pods)
        for name, node in self._held.items():
            yield EmitEvent(
                self._mapping.pods[name], "Waiting", f"held:{node}", f"room is being made for it on {node}"
            )
        for pod, node in self._turned_down:
            note = (
                f"there is room for it on {node}, but kube-scheduler will not bind it, and its Event says why"
            )
            yield EmitEvent(pod, "Waiting", "turned-down", note)

    def _note_on(self, reason: Reason, app: str, pods: Sequence[Pod]) -> str:
        """Return a reason with what a tenant needs to act on it, as a tenant cannot run `giveway why`."""
        parts = [f"{reason} ({reason.code})"]
        if reason.code == "gang-incomplete" and pods:
            workload = self._mapping.workloads.of(pods[0])
            if why := stateful_set.why_pods_are_missing(pods[0].member.workload):
                parts.append(why)
            elif workload and 0 < workload.size < self._mapping.cluster.apps[app].gang:
                parts.append(f"{workload.reference.id} runs only {workload.size} at a time")
        if stranded := self._stranded.get(app):
            parts.append(f"no node can take its pod {stranded.name}")
        if reason.settings:
            parts.append(f"this is decided by {', '.join(dict.fromkeys(map(str, reason.settings[:3])))}")
        return "; ".join(parts)

    @functools.cached_property
    def _stranded(self) -> dict[str, Pod]:
        """By app, a pod that fits no node, if its pods are not alike. A reason speaks of only one kind."""
        apps, pools = self._mapping.cluster.apps, self._mapping.pools
        return {
            app: pods[0]
            for (app, _), pods in self.unassigned.items()
            if pods and len(apps[app].requests) > 1 and pools.has_none(pods[0])
        }

    def _admissions(self) -> Iterator[Admit]:
        for start in self._decision.starts:
            if start.reserve:
                continue
            assigned = [
                (pod, place.node)
                for place in start.places
                for pod in self._assign(place.app, place.request.id, place.node, place.count)
            ]
            places = [(pod, node) for pod, node in assigned if pod.is_gated]
            self._turned_down += [
                (pod, node) for pod, node in assigned if not pod.is_gated and pod.unschedulable
            ]
            if self._mapping.cluster.apps[start.app].gang > 1 and places:
                yield Admit(tuple(places))
            else:
                yield from (Admit((place,)) for place in places)

    def _held_nodes(self) -> Iterator[tuple[str, str]]:
        for hold in self._decision.holds:
            if hold.app is not None and hold.request is not None:
                for pod in self._assign(hold.app, hold.request, hold.node, hold.count):
                    yield pod.id, hold.node

    def _assign(self, app: str, request: str, node: str, count: int) -> list[Pod]:
        """Take up to `count` unassigned pods of a request, first those already nominated to this node."""
        pods = self.unassigned.get((app, request), [])
        pods.sort(key=lambda pod: (pod.nominated != node, pod.nominated is not None))
        assigned = pods[:count]
        del pods[:count]
        return assigned

    def _needs_renewal(self, pod: Pod) -> bool:
        return self._mapping.now >= (parse_time(pod.annotations.get(PLACED_AT)) or 0) + RENEW_SECONDS
