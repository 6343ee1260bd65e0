"""Spares the victims that a later pick for the same app has made needless: the last part of law 5.

One pick has no needless victim. But an app may get several, as from two passes, and the victim of a later one
may free more than that pick needs. The places of an earlier one then move into that surplus. Room that is
freed for other apps does not count, and a victim stays if another app's place depends on it.
"""

from collections import defaultdict
from collections.abc import Sequence

import attrs

from giveway._cluster import gangs
from giveway._model.entities import Container, lineage
from giveway._model.resource import NOTHING, Resource
from giveway._model.state import Hold
from giveway._round.state import RoundState
from giveway._steps.holds import request_of
from giveway._steps.preemption import Preemption
from giveway._steps.preemptions import Preemptions

Unit = Sequence[Container]
"""Victims of one app that can only be spared together."""


def spare_needless(preemptions: Preemptions, first: int) -> None:
    """Spare the needless victims of this round's preemptions, which are the active ones from `first` on."""
    by_app = defaultdict(list)
    for preemption in preemptions.active[first:]:
        if (
            preemption.claim.whole_apps
            and preemption.has_places
            and preemption.marks
            and not preemption.moves
        ):
            by_app[preemption.claimant, preemption.claim.terms].append(preemption)
    limits = _Limits(preemptions.state)
    for picks in by_app.values():
        if len(picks) > 1:
            _PicksOfApp(preemptions, picks, limits).spare()
    preemptions.active = [each for each in preemptions.active if each.marks or each.holds]


class _Limits:
    """Says whether the limits of their queues let victims stay, and counts those that do."""

    def __init__(self, state: RoundState) -> None:
        self._state = state
        self._spared: dict[tuple[str, str], Resource] = {}  # by queue and partition

    def allow(self, unit: Unit) -> bool:
        """Say whether all that is promised below each limit would fit beside some victims."""
        state, size = self._state, Resource.sum(victim.size for victim in unit)
        for key in self._accounts(unit):
            limit, promised = state.binding_limit(*key), state.room.promised_to(*key)
            if limit and promised:
                held = state.staying(*key) + self._spared.get(key, NOTHING) + promised + size
                if any(name in size and name in promised and held[name] > limit[name] for name in limit):
                    return False
        return True

    def note(self, unit: Unit) -> None:
        """Count victims as staying."""
        size = Resource.sum(victim.size for victim in unit)
        for key in self._accounts(unit):
            self._spared[key] = self._spared.get(key, NOTHING) + size

    def _accounts(self, unit: Unit) -> list[tuple[str, str]]:
        cluster = self._state.cluster
        return [(queue, cluster.partition_of(unit[0])) for queue in lineage(cluster.app_of(unit[0]).queue)]


class _PicksOfApp:
    """The picks of one round for one app, and the room that they leave over on each of their nodes."""

    def __init__(self, preemptions: Preemptions, picks: Sequence[Preemption], limits: _Limits) -> None:
        self._state = state = preemptions.state
        self._picks = picks
        self._limits = limits
        self._app = picks[0].holds[0].app or ""
        self._units = [
            (pick, unit) for pick in picks for unit in self._split(preemptions.still_running(pick))
        ]
        own: dict[str, Resource] = {}
        for _, unit in self._units:
            for victim in unit:
                own[victim.node] = own.get(victim.node, state.ledger.free[victim.node]) + victim.size
        holds = [hold for pick in picks for hold in pick.holds if hold.app == self._app]
        for hold in holds:
            own[hold.node] = own.get(hold.node, state.ledger.free[hold.node]) - hold.size * hold.count
        self._rooms = {node: (room & state.room.later(node)).positive() for node, room in own.items()}
        sizes = {hold.size for hold in holds}
        self._roomy = [node for node, room in self._rooms.items() if any(size.fits(room) for size in sizes)]

    def spare(self) -> None:
        """Spare what can be, the most important first."""
        if not self._roomy and not any(self._rooms.values()):
            return
        apps = self._state.ledger.apps
        leaves = {apps[unit[0].app].queue for _, unit in self._units}

        def importance(entry: tuple[Preemption, Unit]) -> tuple[int, int]:
            return apps[entry[1][0].app].priority, max(victim.priority for victim in entry[1])

        for pick, unit in sorted(self._units, key=importance, reverse=True):
            # What the claimant's own leaf gives up may be what lets it take from the others.
            may_move = len(leaves) == 1 or apps[unit[0].app].queue != apps[self._app].queue
            self._spare_if_needless(pick, unit, self._roomy if may_move else ())
        for pick in self._picks:
            if not pick.marks:
                self._hand_over_holds(pick)
        for pick in self._picks:
            if pick.marks and not pick.holds:
                self._hand_over_victims(pick)

    def _split(self, victims: Sequence[Container]) -> list[list[Container]]:
        with_master = {victim.app for victim in victims if victim.master}
        units = defaultdict(list)
        for victim in victims:
            is_tied = victim.app in with_master or gangs.is_gang(self._state.ledger.apps[victim.app])
            units[victim.app, "" if is_tied else victim.id].append(victim)
        return list(units.values())

    def _spare_if_needless(self, pick: Preemption, unit: Unit, targets: Sequence[str]) -> None:
        """Spare some victims if the holds that need their room fit on some other nodes."""
        rooms: dict[str, Resource] = {}  # of the nodes that change
        for victim in unit:
            rooms[victim.node] = rooms.get(victim.node, self._rooms[victim.node]) - victim.size
        if not targets and any(map(_is_overfull, rooms.values())):
            return
        holds = {each: self._moved(each.holds, rooms, targets) for each in self._picks}
        if any(map(_is_overfull, rooms.values())) or self._would_break_gang(unit):
            return
        if not self._limits.allow(unit):
            return
        self._limits.note(unit)
        self._state.room.adjust({node: room - self._rooms[node] for node, room in rooms.items()})
        self._rooms |= rooms
        spared = {victim.id for victim in unit}
        pick.marks = tuple(mark for mark in pick.marks if mark.container not in spared)
        for each, (kept, _) in holds.items():
            each.holds = kept
        for each, (_, moved) in holds.items():
            for hold in moved:
                self._owner_of(hold.node, each).holds += (hold,)

    def _moved(
        self, holds: Sequence[Hold], rooms: dict[str, Resource], targets: Sequence[str]
    ) -> tuple[tuple[Hold, ...], list[Hold]]:
        """Move holds off the overfull of some `rooms`, and return those that stay and those that move."""
        kept, moved = [], []
        for hold in holds:
            count = hold.count
            while count and hold.app == self._app and hold.size.helps(_lack(rooms.get(hold.node, NOTHING))):
                target = self._node_for(hold, rooms, targets)
                if target is None:
                    break
                count -= 1
                rooms[hold.node] += hold.size
                rooms[target] = rooms.get(target, self._rooms[target]) - hold.size
                moved.append(attrs.evolve(hold, node=target, count=1))
            if count:
                kept.append(hold if count == hold.count else attrs.evolve(hold, count=count))
        return tuple(kept), moved

    def _node_for(self, hold: Hold, rooms: dict[str, Resource], targets: Sequence[str]) -> str | None:
        """Return another node to which one container of a hold can move."""
        state, request = self._state, request_of(self._state.cluster, hold)
        for node in targets:
            has_room = hold.size.fits(rooms.get(node, self._rooms[node]))
            if request and has_room and not state.fit.refusal(self._app, request, state.ledger.nodes[node]):
                return node
        return None

    def _owner_of(self, node: str, default: Preemption) -> Preemption:
        """Return the last pick that has a victim on a node. A hold there is renewed with that one."""
        containers = self._state.ledger.containers
        for pick in reversed(self._picks):
            if any(containers[mark.container].node == node for mark in pick.marks):
                return pick
        return default

    def _would_break_gang(self, unit: Unit) -> bool:
        """Say whether other picks take the rest of these victims' gang, which would leave them too few."""
        state = self._state
        if not gangs.is_gang(state.ledger.apps[unit[0].app]):
            return False
        members = gangs.running_members(state.ledger, unit[0].app)
        return len(unit) < len(members) and all(member in state.taken for member in members)

    def _hand_over_holds(self, pick: Preemption) -> None:
        """Give the holds of a pick that has no victims left to those that have."""
        heir = next((each for each in reversed(self._picks) if each.marks), None)
        holds, pick.holds = pick.holds, ()
        for hold in holds if heir else ():
            self._owner_of(hold.node, heir or pick).holds += (hold,)

    def _hand_over_victims(self, pick: Preemption) -> None:
        """Give the victims of a pick whose holds have all moved to the last one that has holds."""
        heir = next(each for each in reversed(self._picks) if each.holds)
        reasons = {mark.app: pick.other_reasons.get(mark.app, pick.reason) for mark in pick.marks}
        heir.marks, heir.other_reasons = heir.marks + pick.marks, {**reasons, **heir.other_reasons}
        pick.marks = ()


def _lack(room: Resource) -> Resource:
    return (NOTHING - room).positive()


def _is_overfull(room: Resource) -> bool:
    return bool(_lack(room))
