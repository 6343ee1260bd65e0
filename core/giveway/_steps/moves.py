"""Keeps the room of a container that moves, from its kill until its replacement has started.

While the container runs, its destination is part of the preemption that picked it, and is held for nobody.
Once it is stopping or gone, that hold becomes a preemption of its own, which no longer depends on the
claimant. It is given to the first request of that size that the app then makes.
"""

from collections.abc import Mapping, Sequence

from giveway._model.entities import Container
from giveway._model.proposals import Terms
from giveway._model.reason import Reason
from giveway._model.start import Place
from giveway._model.state import MOVE, ClaimKey, Hold, SavedPreemption
from giveway._round.moves import replacement_of
from giveway._round.round import Claim
from giveway._round.state import RoundState
from giveway._steps.lifecycle import Timing
from giveway._steps.preemption import Preemption

_AWAITS_REPLACEMENT = Reason("room-is-held", "room is held for the replacement of a container that moved")


def allows_moves(claim: Claim, timing: Timing) -> bool:
    """Say whether a claim is for room on nodes that its queue is owed, and room can be held for a move."""
    is_within_leaf = claim.sharing is not None and claim.sharing.within_leaf
    return timing.hold > 0 and not (claim.terms.lazy or claim.confined or is_within_leaf)


def remember_moved(state: RoundState, saved: Mapping[str, Sequence[Hold]]) -> None:
    """Keep the record of what has moved for each claimant, for as long as that still asks."""
    state.moved = {app: tuple(holds) for app, holds in saved.items() if app in state.ledger.asking}


def split_off_departed(state: RoundState, saved: SavedPreemption, preemption: Preemption) -> list[Preemption]:
    """Take the moves whose containers have left out of a preemption, and return one for each."""
    ledger, staying, departed = state.ledger, {}, []
    for mark in saved.marks:
        hold, container = saved.moves.get(mark.container), ledger.containers.get(mark.container)
        if hold is None:
            continue
        if container and mark.is_of(container) and container.stopping is None:
            staying[mark.container] = hold
        elif hold.node in ledger.nodes and (mark.killed is not None or mark.app in ledger.apps):
            key = ClaimKey(MOVE, Terms(), (mark.app,))
            departed.append(
                Preemption(key, saved.plugin, _AWAITS_REPLACEMENT, saved.picked, (), (hold,), None)
            )
            if saved.claimant in ledger.asking:
                earlier = state.moved.get(saved.claimant, ())
                state.moved[saved.claimant] = (*(each for each in earlier if each.app in ledger.apps), hold)
    preemption.moves = staying
    return departed


def has_its_destinations(state: RoundState, moves: Mapping[str, Hold], victims: Sequence[Container]) -> bool:
    """Say whether the replacement of each container that moves could start, once some victims are gone."""
    ledger, places = state.ledger, []
    for name, hold in moves.items():
        container = ledger.containers[name]
        request = replacement_of(ledger, container)
        if hold.node not in ledger.nodes or state.fit.refusal(
            container.app, request, ledger.nodes[hold.node]
        ):
            return False
        places.append(Place(container.app, request, hold.node))
    return state.room.overfull_node(places, victims) is None
