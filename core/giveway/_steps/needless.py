"""Spares the victims that a later pick for the same app has made needless: the last part of law 5.

One pick has no needless victim. But an app may get several, as from two passes, and the victim of a later one
may free more than that pick needs. The places of an earlier one then move into that surplus.
"""

from collections import defaultdict
from collections.abc import Collection, Sequence

import attrs

from giveway._cluster import gangs
from giveway._model.entities import Container
from giveway._model.resource import Resource
from giveway._model.state import Hold
from giveway._round.state import RoundState
from giveway._steps.holds import is_limited, request_of
from giveway._steps.preemptions import Preemption, Preemptions


def spare_needless(preemptions: Preemptions, first: int) -> None:
    """Spare the needless victims of this round's preemptions, which are the active ones from `first` on."""
    state, by_app = preemptions.state, defaultdict(list)
    for preemption in preemptions.active[first:]:
        if preemption.claim.whole_apps and preemption.has_places and preemption.marks:
            by_app[preemption.claimant, preemption.claim.terms].append(preemption)
    for picks in by_app.values():
        if len(picks) < 2 or is_limited(state, [hold for pick in picks for hold in pick.holds]):
            continue
        owners = {hold.node: pick for pick in picks for hold in pick.holds}
        sizes = {hold.size for pick in picks for hold in pick.holds}
        roomy = [node for node in owners if any(size.fits(state.room.later(node)) for size in sizes)]
        for pick in picks:
            for unit in _units(state, preemptions.still_running(pick)):
                may_be_needless = roomy or _frees_only_surplus(state, unit, owners)
                if (
                    may_be_needless
                    and not _frees_a_limit(state, unit)
                    and not _is_part_of_dying_gang(state, unit)
                ):
                    _spare_if_needless(state, pick, unit, {node: owners[node] for node in roomy})
        for pick in picks:
            if not pick.marks:
                _hand_over_holds(pick, picks)
    preemptions.active = [each for each in preemptions.active if each.marks or each.holds]


def _frees_only_surplus(state: RoundState, unit: Sequence[Container], nodes: Collection[str]) -> bool:
    """Say quickly whether each of some victims, by itself, frees only room that nobody holds."""
    return all(victim.node not in nodes or victim.size.fits(state.room.later(victim.node)) for victim in unit)


def _frees_a_limit(state: RoundState, unit: Sequence[Container]) -> bool:
    """Say whether another app's hold may count on what some victims of one app free under a limit."""
    partition = state.cluster.partition_of(unit[0])
    for queue in state.queues.lineage(state.ledger.apps[unit[0].app].queue):
        limit = state.queues.quota(queue, partition).limit
        if limit and (promised := state.room.promised_to(queue, partition)):
            held = state.cluster.queue_usage(queue, partition).used + promised
            if any(
                held[name] > most and most < state.cluster.partitions[partition][name]
                for name, most in limit.items()
            ):
                return True
    return False


def _is_part_of_dying_gang(state: RoundState, unit: Sequence[Container]) -> bool:
    """Say whether other picks take the rest of these victims' gang, which would leave them too few."""
    if not gangs.is_gang(state.ledger.apps[unit[0].app]):
        return False
    members = gangs.running_members(state.ledger, unit[0].app)
    return len(unit) < len(members) and all(member in state.taken for member in members)


def _units(state: RoundState, victims: Sequence[Container]) -> list[list[Container]]:
    """Group victims that can only be spared together."""
    with_master = {victim.app for victim in victims if victim.master}
    units = defaultdict(list)
    for victim in victims:
        is_tied = victim.app in with_master or gangs.is_gang(state.ledger.apps[victim.app])
        units[victim.app, "" if is_tied else victim.id].append(victim)
    return list(units.values())


def _spare_if_needless(
    state: RoundState, pick: Preemption, unit: Sequence[Container], roomy: dict[str, Preemption]
) -> None:
    """Spare some victims if the holds that need their room fit on the `roomy` nodes of other picks."""
    rooms = {node: state.room.later(node) for node in (*roomy, *(victim.node for victim in unit))}
    before = dict(rooms)
    for victim in unit:
        rooms[victim.node] -= victim.size
    kept, moved = [], []
    for hold in pick.holds:
        count = hold.count
        while count and _is_overfull(rooms, before, hold.node):
            target = _node_for(state, hold, rooms, roomy)
            if target is None:
                return
            count -= 1
            rooms[hold.node] += hold.size
            rooms[target] -= hold.size
            moved.append(attrs.evolve(hold, node=target, count=1))
        if count:
            kept.append(attrs.evolve(hold, count=count))
    spared = {victim.id for victim in unit}
    marks = tuple(mark for mark in pick.marks if mark.container not in spared)
    if any(_is_overfull(rooms, before, node) for node in rooms) or (marks and not kept):
        return
    state.room.adjust({node: rooms[node] - before[node] for node in rooms})
    pick.marks, pick.holds = marks, tuple(kept)
    for hold in moved:
        roomy[hold.node].holds += (hold,)


def _is_overfull(rooms: dict[str, Resource], before: dict[str, Resource], node: str) -> bool:
    """Say whether a node has come to lack something."""
    return node in rooms and any(amount < min(0, before[node][name]) for name, amount in rooms[node].items())


def _node_for(
    state: RoundState, hold: Hold, rooms: dict[str, Resource], roomy: dict[str, Preemption]
) -> str | None:
    """Return another node to which one container of a hold can move."""
    request = request_of(state.cluster, hold)
    for node, owner in roomy.items():
        has_room = request and owner.marks and node != hold.node and hold.size.fits(rooms[node])
        if request and has_room and not state.fit.refusal(hold.app or "", request, state.ledger.nodes[node]):
            return node
    return None


def _hand_over_holds(pick: Preemption, picks: Sequence[Preemption]) -> None:
    """Give the holds of a pick that has no victims left to the last one that has."""
    heir = next((each for each in reversed(picks) if each.marks), None)
    if heir:
        heir.holds += pick.holds
    pick.holds = ()
