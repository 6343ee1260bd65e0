"""The orders of one round: those carried over from the last, and those made in it."""

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import attrs

from giveway._model.decision import Victim
from giveway._model.entities import Container
from giveway._model.state import Case, Cause, Hold, Order
from giveway._round.round import Round
from giveway._round.victim_filter import Vetoes
from giveway._steps.lifecycle import Timing


@attrs.define
class Docket:
    round: Round
    timing: Timing
    orders: list[tuple[Cause, Order]] = attrs.Factory(list)
    # Warnings of earlier rounds. They are not taken, and stand only if this round needs them again.
    warnings: list[tuple[Cause, Order]] = attrs.Factory(list)
    gangs_due: dict[str, float] = attrs.Factory(dict)  # the latest time for which a member is marked

    def enter(self, cause: Cause, order: Order, leaving: Sequence[Container]) -> None:
        self.orders.append((cause, order))
        for mark in order.marks:
            if mark.phase == "warned" and self.round.cluster._ledger.apps[mark.app].gang > 1:
                self.gangs_due[mark.app] = max(mark.kill_at, self.gangs_due.get(mark.app, mark.kill_at))
        self.take(leaving, order.holds, cause.claimants)

    def take(
        self, leaving: Sequence[Container], holds: Sequence[Hold] = (), claimants: Sequence[str] = ()
    ) -> None:
        for container in leaving:
            self.round.taken._add(container)
        self.round._room.book(leaving, holds, claimants)

    def still_running(self, order: Order) -> list[Container]:
        """Return an order's victims, but for those that the host already reports as stopping."""
        victims = (self.round.cluster.containers[mark.container] for mark in order.marks)
        return [victim for victim in victims if victim.stopping is None]

    @contextmanager
    def warnings_booked(self) -> Iterator[None]:
        """For a while, count the room that earlier warnings hold."""
        room, victims, bookings = self.round._room, [], []
        for cause, order in self.warnings:
            if order.holds:
                running = self.still_running(order)
                bookings += room.book(running, order.holds, cause.claimants)
                victims += running
        yield
        room.cancel(victims, bookings)

    def spare_the_rest(self, vetoes: Vetoes) -> None:
        """Drop the warnings that were not made again, but for those that lapse only later."""
        round = self.round
        for cause, order in self.warnings:
            lapses = min(order.picked, round.now) + cause.terms.lapse
            if cause.terms.firm or round.now >= lapses:
                continue
            victims = {victim.id: victim for victim in self.still_running(order) if victim not in round.taken}
            if victims and not vetoes.refusal(list(victims.values()), round.taken):
                marks = tuple(mark for mark in order.marks if mark.container in victims)
                self.orders.append((cause, attrs.evolve(order, marks=marks, holds=())))
                round.wake_at(lapses)
        self.warnings = []

    def victims(self) -> dict[str, Victim]:
        containers = self.round.cluster._ledger.containers
        return {
            container.id: Victim(
                container, mark.phase, mark.kill_at, order.claimant, order.plugin, order.reason
            )
            for _, order in self.orders
            for mark in order.marks
            if (container := containers[mark.container]).stopping is None
        }

    def holds(self) -> tuple[Hold, ...]:
        return tuple([hold for _, order in self.orders for hold in order.holds])

    def wake(self) -> float | None:
        """Return when time alone could next change the answer."""
        round, containers = self.round, self.round.cluster._ledger.containers
        times = set(round._alarms)
        for _, order in self.orders:
            for mark in order.marks:
                if containers[mark.container].stopping is not None:
                    continue
                if mark.phase == "killable" and not _was_killable(round, mark.container):
                    return round.now  # placement has yet to see it
                times.add(mark.kill_at if mark.killed is None else mark.killed + self.timing.patience)
            for hold in order.holds:
                if hold.expires is not None:
                    times.add(hold.expires)
        return min((time for time in times if round.now < time < math.inf), default=None)

    def cases(self) -> tuple[Case, ...]:
        by_cause: dict[Cause, list[Order]] = {}
        for cause, order in self.orders:
            by_cause.setdefault(cause, []).append(order)
        return tuple(Case(cause, tuple(orders)) for cause, orders in by_cause.items())


def _was_killable(round: Round, container: str) -> bool:
    return container in round.marks and round.marks[container].phase == "killable"
