"""Room that plugins keep for an app with no kill, and held room that they lend until it is needed.

Both last for one round, and bind only starts. A claim sees neither, so the laws decide as they would without.
"""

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
        self._latest_end = -float("inf")
        self._due_left: dict[tuple[str, str], Mapping[str, int]] = {}
        self._fits_elsewhere: dict[str, bool] = {}

    def add(self, hold: SoftHold) -> None:
        """Keep the room of a verified hold."""
        app = hold.places[0].app
        self.holds[app] = hold
        for place in hold.places:
            sizes = self._on_node.setdefault(place.node, {})
            sizes[app] = sizes.get(app, NOTHING) + place.request.size * place.count

    def lend(self, loan: Loan) -> None:
        """Open an app's held room to those that end in time."""
        self.loans[loan.app] = loan
        self._latest_end = max(self._latest_end, loan.until)

    @contextmanager
    def applied(self) -> Iterator[None]:
        """Within the block, count these in the room that is free now."""
        state = self._state
        state.may_use_held_room = self
        state.room.change_now_by(self.change)
        yield
        state.may_use_held_room = None
        state.room.change_now_by(None)

    def total_on(self, node: str) -> Resource:
        """Return all that is kept on a node."""
        return Resource.sum(self._on_node.get(node, {}).values())

    def note_start(self, start: Start) -> None:
        """Note that something has started. If its app had a soft hold, that has served its purpose."""
        self._due_left.clear()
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
            if hold.app == app and hold.count:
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
        left = room + lent - Resource.sum(binding.values())
        if binding and self._needs_it_for_guarantee(state.ledger.apps[app], left):
            apps = state.ledger.apps
            binding = {each: size for each, size in binding.items() if apps[each].queue == apps[app].queue}
        return lent - Resource.sum(binding.values())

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
        if app.duration is not None and state.now + app.duration <= self._latest_end:
            return True
        for request in app.requests:
            left = self._left_to(app.queue, request.partition)
            if any(amount <= left.get(name, 0) for name, amount in request.size.items()):
                return bool(self.holds)
        return False

    def __iter__(self) -> Iterator[str]:
        state = self._state
        return (app for app in {**state.room.holders, **state.ledger.asking} if app in self)

    def __len__(self) -> int:
        return sum(1 for _ in self)

    def _ends_in_time(self, app: str, holder: str) -> bool:
        loan, duration = self.loans.get(holder), self._state.ledger.apps[app].duration
        if loan is None or duration is None or app == holder:
            return False
        return self._state.now + duration <= loan.until

    def _needs_it_for_guarantee(self, app: App, room: Resource) -> bool:
        """Say whether an app's next start fits nowhere else, and is guaranteed what `room` lacks."""
        bundle = next(bundles(self._state, app), None)
        if bundle is None or self._fits_elsewhere.get(app.id):
            return False
        size = Resource.sum(want.request.size * want.count for want in bundle)
        left = self._left_to(app.queue, bundle[0].request.partition)
        named, lacking = [name for name in size if name in left], bundle[0].request.size.beyond(room)
        counted = [name for name in named if name in lacking] or named
        if not counted or any(size[name] > left[name] for name in counted):
            return False
        return not self._fits_without_held_room(app.id, bundle)

    def _fits_without_held_room(self, app: str, bundle: Sequence[Want]) -> bool:
        if app not in self._fits_elsewhere:
            self._fits_elsewhere[app] = True  # so that the holds bind it while this is being tried
            self._fits_elsewhere[app] = seat_anywhere(self._state, bundle) is not None
        return self._fits_elsewhere[app]

    def _left_to(self, leaf: str, partition: str) -> Mapping[str, int]:
        """Return how much more a leaf is guaranteed."""
        if (leaf, partition) not in self._due_left:
            used = self._state.cluster.queue_usage(leaf, partition).used
            guarantee = self._state.queues.quota(leaf, partition).guarantee
            self._due_left[leaf, partition] = {
                name: amount - used[name] for name, amount in guarantee.items()
            }
        return self._due_left[leaf, partition]
