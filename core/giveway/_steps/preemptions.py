"""The preemptions of one round: those restored from the last round, and those accepted in this one."""

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from giveway._base.errors import PluginError
from giveway._base.frozen import EMPTY
from giveway._cluster.gangs import Deadlines
from giveway._cluster.room import Booking
from giveway._model.decision import Victim
from giveway._model.entities import Container
from giveway._model.proposals import Pick, Release
from giveway._model.reason import Reason
from giveway._model.resource import Resource
from giveway._model.state import MOVE, ClaimKey, Hold, SavedClaim, SavedPreemption
from giveway._round.moves import certain_room
from giveway._round.state import RoundState
from giveway._steps.lifecycle import Timing, warning_lapses_at
from giveway._steps.preemption import Preemption, Unrenewed
from giveway._victims.goal import sizes_by_node


class Preemptions:
    """Keeps the preemptions of a round, and with them what the round has taken and held."""

    def __init__(self, state: RoundState, timing: Timing) -> None:
        self.state = state
        self.timing = timing
        self.active: list[Preemption] = []
        self.unrenewed = Unrenewed()
        self.latest_on_node: dict[str, Preemption] = {}  # of the claims that have a `Sharing`
        self.gang_deadlines = Deadlines(state.ledger)
        self._released: dict[str, Victim] = {}
        self._last_due: dict[str, float] = {}  # by node, of the victims that are only warned

    def add(self, preemption: Preemption, leaving: Sequence[Container]) -> None:
        """Make a preemption active: hold its room, and count these of its victims as taken."""
        self.active.append(preemption)
        self.gang_deadlines.note(preemption.marks)
        for mark in preemption.marks:
            if mark.phase == "warned":
                node = self.state.ledger.containers[mark.container].node
                if mark.kill_at > self._last_due.get(node, -math.inf):
                    self._last_due[node] = mark.kill_at
        for container in leaving:
            self.state.taken.add(container)
        self._book(preemption, leaving)
        if preemption.claim.whole_apps and preemption.has_places:
            # Floors and guards count the rest of a master's app, but nothing is placed in its room yet.
            for container in self.state.taken.dying_with(leaving):
                self.state.taken.add(container)

    def due_of_room_counted_on(self, pick: Pick) -> float | None:
        """Return when the warned victims of other picks are due, if a pick's places need their room."""
        shared = [place for place in pick.places if place.node in self._last_due]
        times = []
        for node, need in sizes_by_node(shared).items():
            freed = Resource.sum(each.size for each in pick.victims if each.node == node)
            if not need.fits(freed) and not need.fits(freed + certain_room(self.state, node)):
                times.append(self._last_due[node])
        return max(times, default=None)

    def take(self, leaving: Sequence[Container]) -> None:
        """Count containers that no preemption names as taken, for this round only."""
        for container in leaving:
            self.state.taken.add(container)
        self.state.room.book(leaving)

    def release(self, plugin: str, release: Release) -> None:
        """Tell the host to cancel a reservation."""
        state, reservation = self.state, release.reservation
        if state.ledger.reservations.get(reservation.id) != reservation:
            raise PluginError(plugin, f"released {reservation.id!r}, which is not a reservation")
        self._released[reservation.id] = Victim(reservation, "kill", state.now, None, plugin, release.reason)

    def still_running(self, preemption: Preemption) -> list[Container]:
        """Return a preemption's victims, but for those that the host already reports as stopping."""
        containers = self.state.ledger.containers
        victims = (containers[mark.container] for mark in preemption.marks)
        return [victim for victim in victims if victim.stopping is None]

    @contextmanager
    def counting_unrenewed(self) -> Iterator[None]:
        """Within the block, count the victims and the holds of the earlier warnings."""
        room, victims, bookings = self.state.room, [], []
        for warning in self.unrenewed:
            if warning.holds:
                running = self.still_running(warning)
                bookings += self._book(warning, running)
                victims += running
        yield
        room.cancel(victims, bookings)

    def drop_unrenewed(self) -> None:
        """Drop the warnings that this round has not made again, but for those that lapse only later."""
        state = self.state
        for warning in self.unrenewed:
            if len(warning.marks) == 1 and warning.marks[0].container in state.taken.ids:
                continue  # it has been picked again
            lapses_at = warning_lapses_at(warning.claim.terms, warning.picked, state.now)
            if state.now >= lapses_at:
                continue
            running = (each for each in self.still_running(warning) if each.id not in warning.moves)
            victims = {each.id: each for each in running if each not in state.taken}
            if victims and not state.vetoes.refusal(list(victims.values()), state.taken):
                warning.marks = tuple(mark for mark in warning.marks if mark.container in victims)
                warning.holds, warning.moves = (), EMPTY
                self.active.append(warning)
                state.wakeups.add(lapses_at)
        self.unrenewed = Unrenewed()

    def keep_unrenewed(self) -> None:
        """Leave the earlier warnings as they are, as a round does that only places."""
        self.active += self.unrenewed
        self.unrenewed = Unrenewed()

    def victims(self) -> dict[str, Victim]:
        """Return the victims that the host has yet to stop, by id."""
        containers, victims = self.state.ledger.containers, self._released.copy()
        for each in self.active:
            for mark in each.marks:
                container = containers[mark.container]
                if container.stopping is None:
                    reason = each.other_reasons.get(mark.app, each.reason)
                    destination = each.moves[container.id].node if container.id in each.moves else None
                    if destination is not None:
                        reason = _as_move(reason, destination)
                    elif self.state.notes:
                        reason = self.state.with_notes(reason, container.app)
                    victims[container.id] = Victim(
                        container,
                        mark.phase,
                        mark.kill_at,
                        each.claimant,
                        each.plugin,
                        reason,
                        destination,
                    )
        return victims

    def holds(self) -> tuple[Hold, ...]:
        """Return all the room that is held."""
        return (
            tuple([hold for preemption in self.active for hold in preemption.all_holds])
            if self.active
            else ()
        )

    def next_wakeup(self) -> float | None:
        """Return when time alone could next change the answer."""
        state, containers = self.state, self.state.ledger.containers
        if not self.active and not state.wakeups.times:
            return None
        times = set(state.wakeups.times)
        for preemption in self.active:
            for mark in preemption.marks:
                if containers[mark.container].stopping is not None:
                    continue
                if mark.phase == "killable" and not self._was_killable(mark.container):
                    return state.now  # placement has yet to see it
                times.add(mark.kill_at if mark.killed is None else mark.killed + self.timing.patience)
            for hold in preemption.holds:
                if hold.expires is not None:
                    times.add(hold.expires)
        return min((time for time in times if state.now < time < math.inf), default=None)

    def to_saved(self) -> tuple[SavedClaim, ...]:
        """Return the active preemptions, grouped by their claims."""
        by_claim: dict[ClaimKey, list[SavedPreemption]] = {}
        for preemption in self.active:
            by_claim.setdefault(preemption.claim, []).append(preemption.to_saved())
        return tuple(SavedClaim(key, tuple(saved)) for key, saved in by_claim.items())

    def _book(self, preemption: Preemption, leaving: Sequence[Container]) -> list[Booking]:
        room = self.state.room
        if preemption.claim.kind == MOVE:
            return room.book_moves(preemption.holds, ())
        bookings = room.book(leaving, preemption.holds, preemption.claim.claimants)
        return (
            bookings + room.book_moves(preemption.moves.values(), leaving) if preemption.moves else bookings
        )

    def _was_killable(self, container: str) -> bool:
        mark = self.state.marks.get(container)
        return mark is not None and mark.phase == "killable"


def _as_move(reason: Reason, node: str) -> Reason:
    template = "it moves to {node}, where room is held for it; {why}"
    return Reason(reason.code, template, {"node": node, "why": reason}, reason.settings)
