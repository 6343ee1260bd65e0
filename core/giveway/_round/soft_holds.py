"""Room that plugins keep for an app with no kill, and held room that they lend until it is needed.

Both last for one round, and bind only starts. A claim sees neither, so the laws decide as they would without.
"""

import math
from collections.abc import Iterator, Mapping, Sequence, Set
from contextlib import contextmanager

from giveway._model.additions import Loan, SoftHold
from giveway._model.entities import App
from giveway._model.proposals import Want
from giveway._model.reason import Reason
from giveway._model.resource import NOTHING, Resource
from giveway._model.start import Start
from giveway._round.seat import seat_anywhere
from giveway._round.state import RoundState
from giveway._round.wants import bundles


class SoftHolds(Set[str]):
    """The soft holds and the loans of one round. As a set, it has the apps that might use any held room."""

    def __init__(self, state: RoundState) -> None:
        self.holds: dict[str, SoftHold] = {}  # by app, the first first
        self.loans: dict[str, Loan] = {}  # by the app that lends
        self._state = state
        self._on_node: dict[str, dict[str, Resource]] = {}  # by node and app
        self._lent_until: dict[Resource, float] = {}  # by size: the last end of a loan of idle room for it
        self._lowest_priority: dict[str, int] = {}  # of the holders in each leaf
        self._due_left: dict[tuple[str, str], Mapping[str, int]] = {}
        self._has_idle_room: dict[Resource, bool] = {}
        self._fits_elsewhere: dict[str, bool] = {}

    def add(self, hold: SoftHold) -> None:
        """Keep the room of a verified hold."""
        app = hold.places[0].app
        self.holds[app] = hold
        leaf, priority = self._state.ledger.apps[app].queue, self._state.ledger.apps[app].priority
        self._lowest_priority[leaf] = min(priority, self._lowest_priority.get(leaf, priority))
        for place in hold.places:
            sizes = self._on_node.setdefault(place.node, {})
            sizes[app] = sizes.get(app, NOTHING) + place.request.size * place.count

    def lend(self, loan: Loan) -> None:
        """Open an app's held room to those that end in time."""
        self.loans[loan.app] = loan

    @contextmanager
    def applied(self) -> Iterator[None]:
        """Within the block, count these in the room that is free now."""
        state = self._state
        state.may_use_held_room = self
        state.room.change_now_by(self.change)
        yield
        state.may_use_held_room = None
        state.room.change_now_by(None)

    def has_idle_room_for(self, size: Resource) -> bool:
        """Say whether a size is free on any node that has a soft hold."""
        if size not in self._has_idle_room:
            free = self._state.ledger.free
            self._has_idle_room[size] = any(size.fits(free[node]) for node in self._on_node)
        return self._has_idle_room[size]

    def total_on(self, node: str) -> Resource:
        """Return all that is kept on a node."""
        return Resource.sum(self._on_node.get(node, {}).values())

    def note_start(self, start: Start) -> None:
        """Note that something has started. If its app had a soft hold, that has served its purpose."""
        self._due_left.clear()
        self._lent_until.clear()
        self._has_idle_room.clear()
        self._fits_elsewhere.clear()
        self._state.room.change_now_by(self.change)  # which forgets the nodes that were full
        if hold := self.holds.pop(start.app, None):
            for place in hold.places:
                self._on_node[place.node].pop(start.app, None)

    def change(self, node: str, app: str | None, room: Resource) -> Resource:
        """Return what loans add to the `room` that an app has on a node, less what soft holds take."""
        state, kept = self._state, self._on_node.get(node)
        if app is None:
            return NOTHING - Resource.sum(kept.values()) if kept else NOTHING
        lent = NOTHING
        for booking in state.room.bookings.get(node, ()):
            hold = booking.hold
            if hold.app == app and hold.count and not booking.is_loose:
                kept = None  # its victims have died for it
            elif hold.app is not None and self._ends_in_time(app, hold.app):
                lent += hold.size * hold.count
        if not kept:
            return lent
        binding = {}
        for holder, size in kept.items():
            if holder == app:
                break
            if not self._ends_in_time(app, holder):
                binding[holder] = size
        if not binding:
            return lent
        left, apps = room + lent - Resource.sum(binding.values()), state.ledger.apps
        return lent - Resource.sum(
            size for holder, size in binding.items() if not self._goes_before(apps[app], apps[holder], left)
        )

    def loan_used_by(self, start: Start) -> Reason | None:
        """Return the reason of a loan without which a start would not fit, if there is one."""
        room = self._state.room
        for place in start.places:
            if not (place.request.size * place.count).fits(room.now(place.node)):
                booked = (booking.hold.app for booking in room.bookings.get(place.node, ()))
                for holder in (*self._on_node.get(place.node, ()), *booked):
                    if holder is not None and self._ends_in_time(start.app, holder):
                        return self.loans[holder].reason
        return None

    def in_the_way_of(self, start: Start) -> SoftHold | None:
        """Return the first hold of another app on the nodes of a start."""
        holders = {holder for place in start.places for holder in self._on_node.get(place.node, ())}
        return next((hold for app, hold in self.holds.items() if app in holders and app != start.app), None)

    def __contains__(self, name: object) -> bool:
        state = self._state
        if name in state.room.holders or name in self.holds:
            return True
        app = state.ledger.asking.get(name) if isinstance(name, str) else None
        if app is None:
            return False
        if app.duration is not None:
            for request in app.requests:
                if state.now + app.duration <= self._last_loan_end(request.size):
                    return True
        if app.priority > self._lowest_priority.get(app.queue, app.priority):
            return True
        return bool(self.holds) and self._might_be_due(app)

    def __iter__(self) -> Iterator[str]:
        state = self._state
        return (app for app in {**state.room.holders, **state.ledger.asking} if app in self)

    def __len__(self) -> int:
        return sum(1 for _ in self)

    def _last_loan_end(self, size: Resource) -> float:
        """Return the latest time until which room is lent on any node where a size is free."""
        if size not in self._lent_until:
            free, bookings, ends = self._state.ledger.free, self._state.room.bookings, [-math.inf]
            for node in (*self._on_node, *bookings) if self.loans else ():
                if size.fits(free[node]):
                    booked = (booking.hold.app for booking in bookings.get(node, ()))
                    holders = *self._on_node.get(node, ()), *booked
                    ends += (self.loans[holder].until for holder in holders if holder in self.loans)
            self._lent_until[size] = max(ends)
        return self._lent_until[size]

    def _ends_in_time(self, app: str, holder: str) -> bool:
        loan, duration = self.loans.get(holder), self._state.ledger.apps[app].duration
        if loan is None or duration is None or app == holder:
            return False
        return self._state.now + duration <= loan.until

    def _goes_before(self, app: App, holder: App, room: Resource) -> bool:
        """Say whether an app may start on a holder's room, beside which only `room` is left on the node.

        It must fit nowhere else, and be more important in the same leaf or be within the share of another.
        """
        is_neighbour = app.queue == holder.queue
        if (is_neighbour and app.priority <= holder.priority) or self._fits_elsewhere.get(app.id):
            return False
        if not is_neighbour and not self._might_be_due(app):
            return False
        bundle = next(bundles(self._state, app), None)
        if bundle is None or not (is_neighbour or self._is_due(app, bundle, room)):
            return False
        return not self._fits_without_held_room(app.id, bundle)

    def _might_be_due(self, app: App) -> bool:
        for request in app.requests:
            left = self._left_to(app.queue, request.partition)
            for name, amount in request.size.items():
                if amount <= left.get(name, 0):
                    return True
        return False

    def _is_due(self, app: App, bundle: Sequence[Want], room: Resource) -> bool:
        """Say whether a bundle is within its leaf's share in all that `room` lacks."""
        size = Resource.sum(want.request.size * want.count for want in bundle)
        left = self._left_to(app.queue, bundle[0].request.partition)
        named, lacking = [name for name in size if name in left], bundle[0].request.size.beyond(room)
        counted = [name for name in named if name in lacking] or named
        return bool(counted) and all(size[name] <= left[name] for name in counted)

    def _fits_without_held_room(self, app: str, bundle: Sequence[Want]) -> bool:
        if app not in self._fits_elsewhere:
            self._fits_elsewhere[app] = True  # so that the holds bind it while this is being tried
            self._fits_elsewhere[app] = seat_anywhere(self._state, bundle) is not None
        return self._fits_elsewhere[app]

    def _left_to(self, leaf: str, partition: str) -> Mapping[str, int]:
        """Return how much more a leaf is guaranteed, or has as its steady share if that is more."""
        if (leaf, partition) not in self._due_left:
            used = self._state.cluster.queue_usage(leaf, partition).used
            quota = self._state.queues.quota(leaf, partition)
            share = {**quota.guarantee, **Resource(quota.guarantee) | (quota.steady or NOTHING)}
            self._due_left[leaf, partition] = {name: amount - used[name] for name, amount in share.items()}
        return self._due_left[leaf, partition]
