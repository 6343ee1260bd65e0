"""Who may use the room on each node, now and once its victims are gone."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

from giveway._claims import Place
from giveway._cluster import ClusterView
from giveway._fit import Fit
from giveway._resource import NOTHING, Resource
from giveway._state import Hold
from giveway._values import Container, Node, Request


class Room:
    def __init__(self, cluster: ClusterView, fit: Fit) -> None:
        self._cluster = cluster
        self._fit = fit
        self._surplus: dict[str, Resource] = {}  # by node: its victims less its holds
        self._held_for_app: dict[tuple[str, str], Resource] = {}
        self._held_for_any: defaultdict[str, dict[Sequence[str], Resource]] = defaultdict(dict)
        self._roomy: dict[tuple[Resource, str], dict[str, Node]] = {}
        self.promised: Counter[tuple[str, str | None]] = Counter()  # containers, by app and request
        self.promised_in: dict[str, Resource] = {}  # by partition

    def book(
        self,
        victims: Iterable[Container] = (),
        holds: Iterable[Hold] = (),
        claimants: Sequence[str] = (),
        sign: int = 1,
    ) -> None:
        """Count victims as leaving and holds as spoken for; or with a sign of -1, no longer."""
        surplus = self._surplus
        for victim in victims:
            if not victim.reserved:
                surplus[victim.node] = surplus.get(victim.node, NOTHING) + victim.size * sign
        for hold in holds:
            node, amount = hold.node, hold.size * (hold.count * sign)
            surplus[node] = surplus.get(node, NOTHING) - amount
            if hold.app is None:
                self._held_for_any[node][claimants] = (
                    self._held_for_any[node].get(claimants, NOTHING) + amount
                )
            else:
                partition = self._cluster.nodes[node].partition
                self._held_for_app[node, hold.app] = (
                    self._held_for_app.get((node, hold.app), NOTHING) + amount
                )
                self.promised[hold.app, hold.request] += hold.count * sign
                self.promised_in[partition] = self.promised_in.get(partition, NOTHING) + amount
        if sign < 0:
            self._roomy.clear()

    def later(self, node: str) -> Resource:
        return self._cluster.free(node) + self._surplus.get(node, NOTHING)

    def now(self, node: str, app: str | None = None) -> Resource:
        free = self._cluster.free(node)
        if node not in self._surplus:
            return free
        return free & (free + self._surplus[node] + (NOTHING if app is None else self.held_for(app, node)))

    def held_for(self, app: str, node: str) -> Resource:
        shared = (size for claimants, size in self._held_for_any.get(node, {}).items() if app in claimants)
        return Resource.sum([self._held_for_app.get((node, app), NOTHING), *shared])

    def idle_places(self, app: str, request: Request, count: int) -> list[Place]:
        """Find room that is free and held for nobody, for up to `count` containers, by node id."""
        size, places, full = request.size, [], []
        roomy = self._nodes_with_room(size, request.partition)
        for node in roomy.values():
            if not count:
                break
            if not (fitting := size.times_in(self.now(node.id), count)):
                full.append(node.id)
            elif self._fit.refusal(app, request, node) is None:
                places.append(Place(app, request, node.id, fitting))
                count -= fitting
        for name in full:
            del roomy[name]
        return places

    def _nodes_with_room(self, size: Resource, partition: str) -> dict[str, Node]:
        if (size, partition) not in self._roomy:
            free = self._cluster.free
            found = {node.id: node for node in self._cluster.nodes_in(partition) if size.fits(free(node.id))}
            self._roomy[size, partition] = dict(sorted(found.items()))
        return self._roomy[size, partition]


def hold_for(place: Place) -> Hold:
    return Hold(place.node, place.request.size, place.count, place.app, place.request.id)
