"""Opens a round: compares the saved preemptions with the cluster as it is now.

The host may have done anything since the last round, so nothing saved is trusted. The invariant is that after
this step, each container counted as taken is really on its way out, and each hold is still wanted and can
still be used. A saved preemption goes one of three ways:

- Its victims are only warned. It waits among the unrenewed warnings, and counts for nothing until a claim
  needs it again (see `renewal`).
- Its victims are due, but have not all exited. They count as taken, so nobody else is picked for the same
  claimant. If one outlasts `patience`, it stops counting and cannot be picked again.
- Its victims are gone. Only its holds remain, until they are used, are filled by others, or expire.

For example, `etl` asks for 2 containers, and c7 and c8 were killed for it. Now c7 has exited, c8 is stopping,
and `etl` has started one container in c7's room. The mark of c7 is dropped, the hold shrinks to one
container, and c8 counts as taken. So `etl` is not owed a third victim.
"""

from collections.abc import Collection

import attrs

from giveway._base.frozen import EMPTY
from giveway._model.entities import Container
from giveway._model.state import MOVE, ClaimKey, Hold, SavedState
from giveway._round.state import RoundState
from giveway._steps.holds import HoldShrinker
from giveway._steps.lifecycle import is_kill_dropped, overdue_at, without_exited
from giveway._steps.moves import has_its_destinations, remember_moved, split_off_departed
from giveway._steps.preemption import Preemption
from giveway._steps.preemptions import Preemptions


def restore(saved: SavedState, preemptions: Preemptions) -> None:
    """Add what is left of the saved preemptions to those of this round."""
    state = preemptions.state
    stopping = state.ledger.stopping
    if saved.moved:
        remember_moved(state, saved.moved)
    if not stopping and not saved.claims:
        return
    preemptions.take(
        [stopping[name] for name in sorted(stopping) if _is_awaited(stopping[name], preemptions)]
    )

    under_way = _set_warnings_aside(saved, preemptions)
    shrinker = HoldShrinker(state, saved.residents)
    is_asked = {claim.key: _is_still_asked(claim.key, state) for claim in saved.claims}
    finished = []
    for preemption, had_holds in sorted(under_way, key=lambda pair: _order_of_use(pair[0])):
        claim = preemption.claim
        if preemption.has_places or is_asked.get(claim):
            preemption.holds = shrinker.still_needed(preemption.holds, claim.claimants)
        else:
            preemption.holds = ()
        if not preemption.marks:
            finished.append(preemption)
        elif had_holds:
            _restore_kill(preemption, preemptions, is_wanted=bool(preemption.holds))
        elif preemption.claimant is None:
            _restore_kill(preemption, preemptions, is_wanted=is_asked[claim])
        else:
            _restore_kill(preemption, preemptions, is_wanted=preemption.claimant in state.ledger.asking)
    # These come last, as their holds may count on the surplus of victims that are still dying.
    for preemption in finished:
        unexpired = preemption.holds
        if _awaits_an_exit(preemption, state):
            unexpired = tuple(attrs.evolve(hold, expires=None) for hold in unexpired)
        unexpired = _drop_expired_holds(unexpired, state.now, preemptions.timing.hold)
        preemption.holds = _drop_filled_holds(unexpired, state)
        if preemption.holds:
            preemptions.add(preemption, ())


def _order_of_use(preemption: Preemption) -> tuple[bool, bool]:
    """Sort room that is already free first, as it is used first. A move gets what requests are left."""
    return any(hold.app is not None and hold.request is None for hold in preemption.holds), bool(
        preemption.marks
    )


def _set_warnings_aside(saved: SavedState, preemptions: Preemptions) -> list[tuple[Preemption, bool]]:
    """Put the warnings among the unrenewed. Return the other preemptions, each with whether it held room."""
    ledger, under_way = preemptions.state.ledger, []
    for claim in saved.claims:
        for each in claim.preemptions:
            preemption = Preemption.from_saved(claim.key, each)
            preemption.marks = without_exited(each.marks, ledger.containers)
            if each.holds:
                preemption.holds = tuple([hold for hold in each.holds if hold.node in ledger.nodes])
            if each.moves:
                under_way += [
                    (move, True) for move in split_off_departed(preemptions.state, each, preemption)
                ]
            if _is_only_warned(preemption, ledger.stopping):
                if not preemption.moves or all(
                    hold.node in ledger.nodes for hold in preemption.moves.values()
                ):
                    preemptions.unrenewed.add(preemption)
            elif preemption.has_phase("killable"):
                preemption.holds = ()  # its room belongs to nobody yet
                under_way.append((preemption, False))
            else:
                under_way.append((preemption, bool(each.holds)))
    return under_way


def _is_only_warned(preemption: Preemption, stopping: Collection[str]) -> bool:
    for mark in preemption.marks:  # noqa: SIM110 - twice as fast as any()
        if mark.phase == "warned" and mark.container not in stopping:
            return True
    return False


def _is_still_asked(claim: ClaimKey, state: RoundState) -> bool:
    """Say whether any app of a claim still asks. A claim for nobody, such as that of a limit, always does."""
    return not claim.claimants or not state.ledger.asking.keys().isdisjoint(claim.claimants)


def _restore_kill(preemption: Preemption, preemptions: Preemptions, *, is_wanted: bool) -> None:
    """Keep a preemption whose victims are due, unless its kill is dropped."""
    state = preemptions.state
    running = preemptions.still_running(preemption)
    if preemption.moves and not has_its_destinations(state, preemption.moves, running):
        running = [victim for victim in running if victim.id not in preemption.moves]
        preemption.marks = tuple(mark for mark in preemption.marks if mark.container not in preemption.moves)
        preemption.holds, preemption.moves, is_wanted = (), EMPTY, False
    if not preemption.marks or is_kill_dropped(state, preemption.marks, running, is_wanted=is_wanted):
        return
    victims = [state.ledger.containers[mark.container] for mark in preemption.marks]
    overdue = {victim.id for victim in victims if not _is_awaited(victim, preemptions)}
    if overdue:
        # Its room will not come, so the claimant is owed again, but not from the same victim.
        state.vetoes.not_evictable.update(overdue)
        preemption.holds = ()
        preemption.moves = {name: hold for name, hold in preemption.moves.items() if name not in overdue}
    preemptions.add(preemption, [victim for victim in running if victim.id not in overdue])


def _is_awaited(container: Container, preemptions: Preemptions) -> bool:
    """Say whether the engine still expects a container to exit, and wake the host when that ends."""
    state = preemptions.state
    deadline = overdue_at(state.marks.get(container.id), container, preemptions.timing)
    state.wakeups.add(deadline)
    return state.now < deadline


def _awaits_an_exit(preemption: Preemption, state: RoundState) -> bool:
    """Say whether held room cannot be used yet, as a container in it or one that moves has still to exit."""
    cluster = state.cluster
    for hold in preemption.holds if preemption.has_places and state.taken.own else ():
        awaited = (
            []
            if (hold.size * hold.count).fits(cluster.free(hold.node))
            else [*cluster.containers_on(hold.node)]
        )
        if preemption.claim.kind == MOVE and hold.app and hold.app in cluster.apps:
            awaited += cluster.containers_of(hold.app)
        if any(each in state.taken for each in awaited):
            return True
    return False


def _drop_expired_holds(holds: tuple[Hold, ...], now: float, seconds: float) -> tuple[Hold, ...]:
    """Return the holds that have not expired, each with its time of expiry.

    That time is set only once the last victim is gone, or a long grace period would outlast the hold.
    """
    latest, kept = now + seconds, []
    for hold in holds:
        expires = latest if hold.expires is None else min(hold.expires, latest)
        if now < expires:
            kept.append(attrs.evolve(hold, expires=expires))
    return tuple(kept)


def _drop_filled_holds(holds: tuple[Hold, ...], state: RoundState) -> tuple[Hold, ...]:
    """Return the holds that still fit on their node. The claimant of any other is owed again."""
    room = {hold.node: state.room.later(hold.node) for hold in holds}
    kept = []
    for hold in holds:
        count = hold.count if hold.app is None else hold.size.times_in(room[hold.node], hold.count)
        if count:
            room[hold.node] -= hold.size * count
            kept.append(attrs.evolve(hold, count=count))
    return tuple(kept)
