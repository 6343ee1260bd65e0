"""Sparing the victims that a pick turns out not to need."""

from collections import defaultdict
from collections.abc import Callable, Sequence

from giveway import Container, Resource
from giveway.plugin import Place, Round, Trial, Want


def without_the_needless(round: Round, trial: Trial, reluctance: Callable[[Container], float]) -> Trial:
    if len(trial.victims) < 2:
        return trial
    members = defaultdict(list)
    for victim in trial.victims:
        if round.cluster.app_of(victim).gang > 1:
            members[victim.app].append(victim)
    # A gang may be spared whole; or, if it only shrinks, member by member.
    groups = [*members.values(), *([victim] for victim in trial.victims)]
    seating = _Seating(round, trial)
    groups = [group for group in groups if seating.has_slack_for(group)]
    for group in sorted(groups, key=lambda group: -max(map(reluctance, group))):
        is_there = all(victim in trial.taken for victim in group)
        places = seating.without(group) if is_there else None
        if places and (again := _replayed(round, trial, group, places)):
            trial, seating = again, _Seating(round, again)
    return trial


class _Seating:
    """The containers that a trial places, and the room that its nodes would have without them."""

    def __init__(self, round: Round, trial: Trial) -> None:
        self._round = round
        self._rooms = {place.node: trial.room(place.node) for place in trial.places}
        self._wanted: dict[str, Want] = {}
        for place in trial.places:
            self._rooms[place.node] += place.request.size * place.count
            earlier = self._wanted.get(place.request.id)
            count = place.count + (earlier.count if earlier else 0)
            self._wanted[place.request.id] = Want(place.app, place.request, count)
        self._slack = [
            (want, sum([_seats(want, room) for room in self._rooms.values()]) - want.count)
            for want in self._wanted.values()
        ]

    def has_slack_for(self, spared: Sequence[Container]) -> bool:
        """Say quickly whether each request, by itself, would still have enough seats."""
        rooms = self._shrunk(spared)
        for want, slack in self._slack:
            for node, room in rooms.items():
                slack -= _seats(want, self._rooms[node]) - _seats(want, room)
            if slack < 0:
                return False
        return True

    def without(self, spared: Sequence[Container]) -> list[Place] | None:
        """Seat the same containers again on the same nodes, with less room. They may change nodes."""
        rooms, places = self._rooms | self._shrunk(spared), []
        for want in self._wanted.values():
            request, count = want.request, want.count
            for node, room in rooms.items():
                fitting = request.size.times_in(room, count)
                if fitting and not self._round.refusal(want.app, request, node):
                    places.append(Place(want.app, request, node, fitting))
                    rooms[node] -= request.size * fitting
                    count -= fitting
            if count:
                return None
        return places

    def _shrunk(self, spared: Sequence[Container]) -> dict[str, Resource]:
        rooms: dict[str, Resource] = {}
        for victim in spared:
            if victim.node in self._rooms:
                rooms[victim.node] = rooms.get(victim.node, self._rooms[victim.node]) - victim.size
        return rooms


def _seats(want: Want, room: Resource) -> int:
    return want.request.size.times_in(room, want.count)


def _replayed(
    round: Round, trial: Trial, spared: Sequence[Container], places: Sequence[Place]
) -> Trial | None:
    again = round.trial()
    for victim in trial.victims:
        if victim not in spared and victim not in again.taken and again.add(victim):
            return None
    if any(victim in again.taken for victim in spared):  # its gang took it along
        return None
    for place in places:
        again.place(Want(place.app, place.request, place.count), place.node)
    return again
