"""From a decision's starts, holds and reasons to the pods that wait."""

from collections import defaultdict
from collections.abc import Iterator

from giveway import Decision
from giveway_kubernetes._mapping.cluster import Scene
from giveway_kubernetes._objects.keys import PLACED_AT, time_of
from giveway_kubernetes._objects.pods import Pod
from giveway_kubernetes._planning.actions import Admit, Hold, Tell

# A kube-scheduler that has restarted ignores a nomination until the pod next changes.
RENEW_SECONDS = 30


class Claimants:
    """Deals each request's pods out: first to starts, then to holds. The others wait."""

    def __init__(self, decision: Decision, scene: Scene) -> None:
        self._decision = decision
        self._scene = scene
        self._left = {request: list(pods) for request, pods in scene.askers.items()}
        self.admissions = list(self._admissions())
        self._held = dict(self._holders())

    def holds(self, *, nominate: bool) -> Iterator[Hold]:
        """Room is not held beside victims that are only warned: it would count twice, and shut others out."""
        phases = defaultdict(set)
        for victim in self._decision.victims:
            phases[victim.claimant, victim.container.node].add(victim.phase)
        admitted = {pod.id for admission in self.admissions for pod, _ in admission.places}
        admitted.update(self._scene.cluster.containers)
        for pod in self._scene.pods.values():
            if pod.is_gated and pod.id not in admitted:
                node = self._held.get(pod.id) if nominate else None
                if node and node != pod.nominated and phases[pod.app, node] == {"warned"}:
                    node = None
                if node != pod.nominated or (node and self._is_old(pod)):
                    yield Hold(pod, node)

    def explanations(self) -> Iterator[Tell]:
        reasons = {waiting.app: waiting.reason for waiting in self._decision.waiting}
        making_room = {hold.app for hold in self._decision.holds}
        for (app, _), pods in self._left.items():
            if reason := reasons.get(app):
                note = f"{reason} ({reason.code})"
                yield from (Tell(pod, "Waiting", reason.code, note) for pod in pods)
            elif app in making_room:
                note = "room is being made for other pods of the same owner first"
                yield from (Tell(pod, "Waiting", "in-line", note) for pod in pods)
            elif None in making_room:  # a selector such as fifo does not say whom its victims are for
                note = "room is being made, but for no pod in particular"
                yield from (Tell(pod, "Waiting", "unplaced", note) for pod in pods)
        for name, node in self._held.items():
            yield Tell(self._scene.pods[name], "Waiting", node, f"room is being made for it on {node}")

    def _admissions(self) -> Iterator[Admit]:
        for start in self._decision.starts:
            if start.reserve:
                continue
            places = [
                (pod, place.node)
                for place in start.places
                for pod in self._deal(place.app, place.request.id, place.node, place.count)
                if pod.is_gated
            ]
            if self._scene.cluster.apps[start.app].gang > 1 and places:
                yield Admit(tuple(places))
            else:
                yield from (Admit((place,)) for place in places)

    def _holders(self) -> Iterator[tuple[str, str]]:
        for hold in self._decision.holds:
            if hold.app is not None and hold.request is not None:
                yield from (
                    (pod.id, hold.node) for pod in self._deal(hold.app, hold.request, hold.node, hold.count)
                )

    def _deal(self, app: str, request: str, node: str, count: int) -> list[Pod]:
        """A pod stays with the node that is already held for it."""
        pods = self._left.get((app, request), [])
        pods.sort(key=lambda pod: (pod.nominated != node, pod.nominated is not None))
        dealt, pods[:] = pods[:count], pods[count:]
        return dealt

    def _is_old(self, pod: Pod) -> bool:
        return self._scene.now >= (time_of(pod.annotations.get(PLACED_AT)) or 0) + RENEW_SECONDS
