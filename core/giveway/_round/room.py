"""Who may use the room on each node, now and once its victims are gone."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager

import attrs

from giveway._cluster.cluster import ClusterView
from giveway._cluster.fit import Fit
from giveway._model.entities import Container, Node, Request
from giveway._model.resource import NOTHING, Resource
from giveway._model.start import Place
from giveway._model.state import Hold


@attrs.define(eq=False)
class Booking:
    """What is left of a hold in this round."""

    hold: Hold
    claimants: Sequence[str]

    def is_for(self, app: str) -> bool:
        return app in self.claimants if self.hold.app is None else app == self.hold.app


class Room:
    def __init__(self, cluster: ClusterView, fit: Fit) -> None:
        self._cluster = cluster
        self._fit = fit
        self._surplus: dict[str, Resource] = {}  # by node: its victims less its holds
        self._surplus_before_confinement: dict[str, Resource] | None = None
        self._roomy: dict[tuple[Resource, str], dict[str, Node]] = {}
        self._relieved: list[str] = []  # the nodes on which room has come, in order
        self._roomy_later: dict[tuple[Resource, str], tuple[int, list[str]]] = {}  # as of so many of those
        self.bookings: defaultdict[str, list[Booking]] = defaultdict(list)  # by node, oldest first
        self.holders: dict[str, None] = {}  # the apps for which anything has been held in this round
        self._claimants_seen: Sequence[str] = ()
        self.promised: Counter[tuple[str, str | None]] = Counter()  # containers, by app and request
        self.promised_in: dict[str, Resource] = {}  # by partition

    def book(
        self, victims: Iterable[Container] = (), holds: Iterable[Hold] = (), claimants: Sequence[str] = ()
    ) -> list[Booking]:
        """Count victims as leaving, and holds as spoken for."""
        self._count_victims(victims, +1)
        bookings = []
        for hold in holds:
            bookings.append(booking := Booking(hold, claimants))
            self.bookings[hold.node].append(booking)
            self._count_hold(hold, +1)
            if hold.app is not None:
                self.holders[hold.app] = None
            elif claimants is not self._claimants_seen:
                self.holders.update(dict.fromkeys(claimants))
                self._claimants_seen = claimants
        return bookings

    def cancel(self, victims: Iterable[Container], bookings: Iterable[Booking]) -> None:
        self._count_victims(victims, -1)
        for booking in bookings:
            self.bookings[booking.hold.node].remove(booking)
            self._count_hold(booking.hold, -1)
        self._roomy.clear()
        self._roomy_later.clear()

    def use(self, place: Place) -> None:
        """Shrink the holds that a start takes up."""
        count = place.count
        for booking in self.bookings.get(place.node, ()):
            hold = booking.hold
            if count and (hold.app, hold.request) == (place.app, place.request.id):
                used = min(count, hold.count)
                self._change(booking, attrs.evolve(hold, count=hold.count - used))
                count -= used
        rest = place.request.size * count
        for booking in self.bookings.get(place.node, ()):
            if rest and booking.hold.app is None and booking.is_for(place.app):
                part = booking.hold.size & rest
                self._change(booking, attrs.evolve(booking.hold, size=booking.hold.size - part))
                rest -= part

    @contextmanager
    def confined(self) -> Iterator[None]:
        """Count only the room that is freed from now on."""
        self._surplus_before_confinement = dict(self._surplus)
        yield
        self._surplus_before_confinement = None

    def later(self, node: str) -> Resource:
        surplus = self._surplus.get(node, NOTHING)
        room, before = self._cluster._ledger.free[node] + surplus, self._surplus_before_confinement
        return room if before is None else room & (surplus - before.get(node, NOTHING))

    def now(self, node: str, app: str | None = None) -> Resource:
        free = self._cluster.free(node)
        if node not in self._surplus:
            return free
        return free & (free + self._surplus[node] + (NOTHING if app is None else self.held_for(app, node)))

    def held_for(self, app: str, node: str) -> Resource:
        holds = (booking.hold for booking in self.bookings.get(node, ()) if booking.is_for(app))
        return Resource.sum(hold.size * hold.count for hold in holds)

    def too_full(self, places: Sequence[Place], victims: Sequence[Container]) -> str | None:
        """Name a node on which the places would not fit once these victims are gone too."""
        needs: dict[str, Resource] = {}
        for place in places:
            needs[place.node] = needs.get(place.node, NOTHING) + place.request.size * place.count
        rooms = {node: self.later(node) for node in needs}
        for victim in victims:
            if victim.node in rooms and not victim.reserved:
                rooms[victim.node] += victim.size
        return next((node for node, need in needs.items() if not need.fits(rooms[node])), None)

    def idle_places(self, app: str, request: Request, count: int) -> list[Place]:
        """Find room that is free and held for nobody, for up to `count` containers, by node id."""
        if self._surplus_before_confinement is not None:
            return []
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

    def roomy_later(self, size: Resource, partition: str) -> list[str]:
        """List the nodes of a partition on which a size fits once all that is taken has gone."""
        cluster, key = self._cluster, (size, partition)
        seen, known = self._roomy_later.get(key) or (0, [*self._nodes_with_free(size, partition)])
        roomy = [
            node
            for node in dict.fromkeys([*known, *self._relieved[seen:]])
            if size.fits(cluster.free(node) + self._surplus.get(node, NOTHING))
            and cluster.nodes[node].partition == partition
        ]
        self._roomy_later[key] = len(self._relieved), roomy
        return [node for node in roomy if size.fits(self.later(node))]

    def _nodes_with_free(self, size: Resource, partition: str) -> dict[str, Node]:
        return {
            node.id: node for _, nodes in self._cluster.nodes_with_room(size, partition) for node in nodes
        }

    def _nodes_with_room(self, size: Resource, partition: str) -> dict[str, Node]:
        if (size, partition) not in self._roomy:
            self._roomy[size, partition] = dict(sorted(self._nodes_with_free(size, partition).items()))
        return self._roomy[size, partition]

    def _change(self, booking: Booking, hold: Hold) -> None:
        self._count_hold(booking.hold, -1)
        booking.hold = hold
        self._count_hold(hold, +1)

    def _count_victims(self, victims: Iterable[Container], sign: int) -> None:
        for victim in victims:
            if not victim.reserved:
                self._relieved.append(victim.node)
                before = self._surplus.get(victim.node, NOTHING)
                self._surplus[victim.node] = before + victim.size if sign > 0 else before - victim.size

    def _count_hold(self, hold: Hold, sign: int) -> None:
        amount = hold.size * (hold.count * sign)
        self._surplus[hold.node] = self._surplus.get(hold.node, NOTHING) - amount
        if hold.app is not None:
            partition = self._cluster._ledger.nodes[hold.node].partition
            self.promised[hold.app, hold.request] += hold.count * sign
            self.promised_in[partition] = self.promised_in.get(partition, NOTHING) + amount


def hold_for(place: Place) -> Hold:
    return Hold(place.node, place.request.size, place.count, place.app, place.request.id)
