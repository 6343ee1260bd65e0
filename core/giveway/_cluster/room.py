"""Who may use the room on each node, now and once its victims are gone.

The cluster knows only what is free. A round also knows that victims will leave, and that some room is
held for claimants. For each node it keeps one number, the *surplus*: its victims less its holds. Then

    room later = free + surplus
    room now   = the lesser of free and room later

The invariant is that no room is counted twice. A pick is accepted only if its places fit in the room later,
and a start only if it fits in the room now. An app's own holds are added back when it asks for itself.
Holds use the victims' room first, so idle room stays open to others unless a hold needs that too.

For example, a node has 8 GPUs, of which 2 are free. A victim of 4 is picked to make room for a request of 5.
The surplus is 4 - 5 = -1, so the room later is 1, and so is the room now. A newcomer may start on one GPU,
and the claimant will still fit.

A *confined* claim is for apps that a limit keeps from using idle room. While it is served, only the room
that its own victims free is counted.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager

import attrs

from giveway._cluster.cluster import ClusterView
from giveway._cluster.fit import Fit
from giveway._cluster.ledger import Ledger
from giveway._model.entities import Container, Node, Request, lineage
from giveway._model.resource import NOTHING, Resource
from giveway._model.start import Place
from giveway._model.state import Hold

Change = Callable[[str, str | None, Resource], Resource]
"""Gives what to add to the room that an app, or any app, has on a node."""


@attrs.define(eq=False)
class Booking:
    """A hold as it is counted in this round. It shrinks as starts use it.

    A *loose* one belongs to no pick with victims, so it ends with the round. One for a move `keeps` an
    amount of the room that is free now, since the container's replacement cannot wait for others' victims.
    """

    hold: Hold
    claimants: Sequence[str]
    is_loose: bool = False
    keeps: Resource = NOTHING

    def is_for(self, app: str) -> bool:
        """Say whether an app may use the held room. Nobody may if it awaits a replacement."""
        hold = self.hold
        return app in self.claimants if hold.app is None else app == hold.app and hold.request is not None


class Room:
    """The victims and holds of one round, added up by node."""

    def __init__(self, ledger: Ledger, fit: Fit) -> None:
        self.bookings: defaultdict[str, list[Booking]] = defaultdict(list)  # by node, oldest first
        self.holders: dict[str, None] = {}  # the apps for which anything has been held in this round
        self.promised: Counter[tuple[str, str | None]] = Counter()  # containers, by app and request
        self.promised_in: dict[str, Resource] = {}  # by partition
        self._ledger = ledger
        self._fit = fit
        self._change: Change | None = None
        self._surplus: dict[str, Resource] = {}
        self._surplus_before_confinement: dict[str, Resource] | None = None
        self._latest_claimants: Sequence[str] = ()
        # The nodes on which a size fits, by size and partition. Each is worked out on demand.
        self._fitting_now: dict[tuple[Resource, str], dict[str, Node]] = {}
        self._fitting_later: dict[tuple[Resource, str], tuple[int, list[str]]] = {}  # after so many victims
        self._victims_nodes: list[str] = []
        self._destinations: set[str] = set()
        self._promised_to: dict[tuple[str, str], Resource] = {}  # by queue and partition
        self._not_added_up: list[
            tuple[str, str, Resource]
        ] = []  # an app, a partition and what it is promised

    def book(
        self, victims: Iterable[Container] = (), holds: Iterable[Hold] = (), claimants: Sequence[str] = ()
    ) -> list[Booking]:
        """Count victims as leaving, and holds as in use. A hold without an app is for any of `claimants`."""
        self._count_victims(victims, +1)
        bookings = []
        for hold in holds:
            booking = Booking(hold, claimants)
            bookings.append(booking)
            self.bookings[hold.node].append(booking)
            self._count_hold(hold, +1)
            if hold.app is not None:
                self.holders[hold.app] = None
            elif claimants is not self._latest_claimants:
                self.holders.update(dict.fromkeys(claimants))
                self._latest_claimants = claimants
        return bookings

    def book_moves(self, holds: Iterable[Hold], victims: Sequence[Container]) -> list[Booking]:
        """Book the destinations of moves. Each keeps as much free room as its pick's victims do not free."""
        bookings, freed = self.book(holds=holds), defaultdict[str, Resource](Resource)
        for victim in victims:
            freed[victim.node] += victim.size
        for booking in bookings:
            node, size = booking.hold.node, booking.hold.size
            booking.keeps, freed[node] = size.beyond(freed[node]), freed[node].beyond(size)
            self._destinations.add(node)
        return bookings

    def cancel(self, victims: Iterable[Container], bookings: Iterable[Booking]) -> None:
        """Undo `book`."""
        self._count_victims(victims, -1)
        for booking in bookings:
            self.bookings[booking.hold.node].remove(booking)
            self._count_hold(booking.hold, -1)
        self._fitting_now.clear()
        self._fitting_later.clear()

    def adjust(self, changes: Mapping[str, Resource]) -> None:
        """Add amounts to the surplus of some nodes, when victims are spared and holds move."""
        for node, change in changes.items():
            self._surplus[node] = self._surplus.get(node, NOTHING) + change
        self._fitting_now.clear()

    def use(self, place: Place) -> None:
        """Shrink the holds that a start uses: first those for its request, then those for any claimant."""
        count = place.count
        for booking in self.bookings.get(place.node, ()):
            hold = booking.hold
            if count and (hold.app, hold.request) == (place.app, place.request.id):
                used = min(count, hold.count)
                self._replace(booking, attrs.evolve(hold, count=hold.count - used))
                count -= used
        rest = place.request.size * count
        for booking in self.bookings.get(place.node, ()):
            if rest and booking.hold.app is None and booking.is_for(place.app):
                part = booking.hold.size & rest
                self._replace(booking, attrs.evolve(booking.hold, size=booking.hold.size - part))
                rest -= part

    @contextmanager
    def confined(self) -> Iterator[None]:
        """Within the block, count only the room that is freed in it."""
        self._surplus_before_confinement = dict(self._surplus)
        yield
        self._surplus_before_confinement = None

    def later(self, node: str) -> Resource:
        """Return what will be free on a node once its victims are gone, less what is held."""
        free, surplus = self._ledger.free[node], self._surplus.get(node, NOTHING)
        room = free if surplus is NOTHING else free + surplus
        if self._surplus_before_confinement is None:
            return room
        return room & (surplus - self._surplus_before_confinement.get(node, NOTHING))

    def now(self, node: str, app: str | None = None) -> Resource:
        """Return what is free on a node now, less what is held for others than `app`."""
        free = self._ledger.free[node]
        if node not in self._surplus and self._change is None:
            return free
        room = free + self._surplus.get(node, NOTHING)
        if app is not None:
            room += self.held_for(app, node)
        if self._change is not None:
            room += self._change(node, app, room)
        if node in self._destinations:
            others = (each for each in self.bookings[node] if each.hold.count and not each.is_for(app or ""))
            free -= Resource.sum(each.keeps for each in others)
        return free & room

    def change_now_by(self, change: Change | None) -> None:
        """Have a function change the room that is free now, or with None, stop that."""
        self._change = change
        self._fitting_now.clear()

    def held_for(self, app: str, node: str) -> Resource:
        """Return what is held on a node for an app, whether or not it is free yet."""
        holds = (booking.hold for booking in self.bookings.get(node, ()) if booking.is_for(app))
        return Resource.sum(hold.size * hold.count for hold in holds)

    def promised_to(self, queue: str, partition: str) -> Resource:
        """Return what is held for the requests of the apps in and below a queue."""
        for app, where, amount in self._not_added_up:
            for name in lineage(self._ledger.apps[app].queue):
                self._promised_to[name, where] = self._promised_to.get((name, where), NOTHING) + amount
        self._not_added_up.clear()
        return self._promised_to.get((queue, partition), NOTHING)

    def overfull_node(self, places: Sequence[Place], victims: Sequence[Container]) -> str | None:
        """Return a node on which the places would not fit once these victims are gone too, or None."""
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
        size, key = request.size, (request.size, request.partition)
        if key not in self._fitting_now:
            self._fitting_now[key] = dict(sorted(self._nodes_with_free(*key).items()))
        nodes, places, full = self._fitting_now[key], [], []
        for node in nodes.values():
            if not count:
                break
            fitting = size.times_in(self.now(node.id), count)
            if not fitting:
                full.append(node.id)
            elif self._fit.refusal(app, request, node) is None:
                places.append(Place(app, request, node.id, fitting))
                count -= fitting
        for name in full:
            del nodes[name]
        return places

    def nodes_fitting_later(self, size: Resource, partition: str) -> list[str]:
        """List the nodes of a partition on which a size fits once all that is taken has gone."""
        ledger, key = self._ledger, (size, partition)
        seen, known = self._fitting_later.get(key) or (0, [*self._nodes_with_free(size, partition)])
        fitting = [
            node
            for node in dict.fromkeys([*known, *self._victims_nodes[seen:]])
            if size.fits(ledger.free[node] + self._surplus.get(node, NOTHING))
            and ledger.nodes[node].partition == partition
        ]
        self._fitting_later[key] = len(self._victims_nodes), fitting
        if self._surplus_before_confinement is None:
            return fitting.copy()
        return [node for node in fitting if size.fits(self.later(node))]

    def _nodes_with_free(self, size: Resource, partition: str) -> dict[str, Node]:
        groups = ClusterView(self._ledger).nodes_with_room(size, partition)
        return {node.id: node for _, nodes in groups for node in nodes}

    def _replace(self, booking: Booking, hold: Hold) -> None:
        self._count_hold(booking.hold, -1)
        booking.hold = hold
        self._count_hold(hold, +1)

    def _count_victims(self, victims: Iterable[Container], sign: int) -> None:
        for victim in victims:
            if not victim.reserved:
                self._victims_nodes.append(victim.node)
                before = self._surplus.get(victim.node, NOTHING)
                self._surplus[victim.node] = before + victim.size if sign > 0 else before - victim.size

    def _count_hold(self, hold: Hold, sign: int) -> None:
        amount = hold.size * (hold.count * sign)
        self._surplus[hold.node] = self._surplus.get(hold.node, NOTHING) - amount
        if hold.app is not None:
            partition = self._ledger.nodes[hold.node].partition
            self.promised[hold.app, hold.request] += hold.count * sign
            if self._fit.domains:
                self._fit.domains.note_hold(hold.app, hold.node, hold.count * sign)
            self.promised_in[partition] = self.promised_in.get(partition, NOTHING) + amount
            if hold.app in self._ledger.apps:  # a saved warning may be for an app that has ended
                self._not_added_up.append((hold.app, partition, amount))


def hold_for(place: Place) -> Hold:
    """Return the hold that keeps a place for its app."""
    return Hold(place.node, place.request.size, place.count, place.app, place.request.id)
