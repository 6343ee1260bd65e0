"""Opening a round: holding what was saved against what is true now."""

import attrs

from giveway._model.entities import Container
from giveway._model.state import Cause, Hold, Order, State
from giveway._round.victim_filter import Vetoes
from giveway._steps.holds import HoldKeeper
from giveway._steps.lifecycle import overdue_at
from giveway._steps.preemptions import Docket


def carry_over(state: State, docket: Docket, vetoes: Vetoes) -> None:
    cluster = docket.round.cluster
    stopping = cluster._ledger.stopping
    if not stopping and not state._cases:
        return
    docket.take([stopping[name] for name in sorted(stopping) if _is_awaited(stopping[name], docket)])

    under_way = []
    for case in state._cases:
        for saved in case.orders:
            order = _without_the_gone(saved, docket)
            if any(mark.phase == "warned" and mark.container not in stopping for mark in order.marks):
                docket.warnings.append((case.cause, order))
            elif any(mark.phase == "killable" for mark in order.marks):
                under_way.append(
                    (case.cause, attrs.evolve(order, holds=()), False)
                )  # its room is nobody's yet
            else:
                under_way.append((case.cause, order, bool(saved.holds)))

    keeper = HoldKeeper(cluster, state._residents)
    still_asked = {
        case.cause: not case.cause.claimants or not cluster.asking.keys().isdisjoint(case.cause.claimants)
        for case in state._cases
    }
    freed = []
    # Room that is already free is used first, so those holds are the first to shrink.
    for cause, order, had_holds in sorted(under_way, key=lambda entry: bool(entry[1].marks)):
        holds = keeper.still_needed(order.holds, cause) if still_asked[cause] else ()
        if had_holds:
            wanted = bool(holds)
        else:
            wanted = still_asked[cause] if order.claimant is None else order.claimant in cluster.asking
        order = attrs.evolve(order, holds=holds)
        if order.marks:
            _await_victims(cause, order, wanted, docket, vetoes)
        else:
            freed.append((cause, order))
    for cause, order in freed:  # last, as their holds may count on the surplus of victims still dying
        if holds := _not_lost(_running_down(order.holds, docket), docket):
            docket.enter(cause, attrs.evolve(order, holds=holds), ())


def _without_the_gone(order: Order, docket: Docket) -> Order:
    cluster = docket.round.cluster
    marks = tuple(mark for mark in order.marks if mark.is_of(cluster.containers.get(mark.container)))
    holds = tuple(hold for hold in order.holds if hold.node in cluster.nodes)
    if len(marks) == len(order.marks) and len(holds) == len(order.holds):
        return order
    return attrs.evolve(order, marks=marks, holds=holds)


def _await_victims(cause: Cause, order: Order, wanted: bool, docket: Docket, vetoes: Vetoes) -> None:
    """A kill that the host has not confirmed stands only while it is wanted and allowed."""
    round = docket.round
    unconfirmed = docket.still_running(order)
    # Part of a gang may be dead already, so its kill is seen through for whomever it was.
    wanted = wanted or any(
        mark.killed is not None and round.cluster.apps[mark.app].gang > 1 for mark in order.marks
    )
    if unconfirmed and (not wanted or vetoes.refusal(unconfirmed, round.taken)):
        return
    victims = [round.cluster.containers[mark.container] for mark in order.marks]
    if overdue := {victim.id for victim in victims if not _is_awaited(victim, docket)}:
        # Its room will not come, so the claimant is owed again, but not from the same victim.
        vetoes.out_of_reach.update(overdue)
        order = attrs.evolve(order, holds=())
    docket.enter(cause, order, [victim for victim in unconfirmed if victim.id not in overdue])


def _is_awaited(container: Container, docket: Docket) -> bool:
    round = docket.round
    mark = round.marks.get(container.id)
    deadline = overdue_at(mark if mark and mark.is_of(container) else None, container, docket.timing)
    round.wake_at(deadline)
    return round.now < deadline


def _not_lost(holds: tuple[Hold, ...], docket: Docket) -> tuple[Hold, ...]:
    """A place that another container has filled is no longer promised, so its claimant is owed again."""
    room = {hold.node: docket.round.room_later(hold.node) for hold in holds}
    kept = []
    for hold in holds:
        if count := hold.count if hold.app is None else hold.size.times_in(room[hold.node], hold.count):
            room[hold.node] -= hold.size * count
            kept.append(attrs.evolve(hold, count=count))
    return tuple(kept)


def _running_down(holds: tuple[Hold, ...], docket: Docket) -> tuple[Hold, ...]:
    """A hold's clock starts when its last victim is gone, or a long grace period would outlast it."""
    now = docket.round.now
    latest = now + docket.timing.hold
    timed = [
        attrs.evolve(hold, expires=expires)
        for hold in holds
        if now < (expires := latest if hold.expires is None else min(hold.expires, latest))
    ]
    return tuple(timed)
