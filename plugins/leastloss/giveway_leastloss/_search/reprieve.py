"""The reprieve: sparing the victims that a pick turns out not to need."""

from collections import defaultdict
from collections.abc import Callable, Sequence

from giveway import Container, Resource
from giveway.plugin import Place, Round, Trial, Want


def reprieve(round: Round, trial: Trial, reprieve_rank: Callable[[Container], float]) -> Trial:
    """Return the trial without the victims that its places do not need.

    Victims are tried from the highest `reprieve_rank` down. If none can be spared, the same trial is
    returned.
    """
    if len(trial.victims) < 2:
        return trial
    members = defaultdict(list)
    for victim in trial.victims:
        if round.cluster.app_of(victim).gang > 1:
            members[victim.app].append(victim)
    # A gang may be spared whole; or, if it only shrinks, member by member.
    groups = [*members.values(), *([victim] for victim in trial.victims)]
    placement = _Placement(round, trial)
    groups = [group for group in groups if placement.has_slack_for(group)]
    for group in sorted(groups, key=lambda group: -max(map(reprieve_rank, group))):
        if not all(victim in trial.taken for victim in group):
            continue
        places = placement.places_without(group)
        if not places:
            continue
        again = _trial_without(round, trial, group, places)
        if again:
            trial, placement = again, _Placement(round, again)
    return trial


class _Placement:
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
            (want, sum([_count_fitting(want, room) for room in self._rooms.values()]) - want.count)
            for want in self._wanted.values()
        ]

    def has_slack_for(self, spared: Sequence[Container]) -> bool:
        """Say quickly whether each request, by itself, would still fit if these were spared."""
        rooms = self._rooms_without(spared)
        for want, slack in self._slack:
            for node, room in rooms.items():
                slack -= _count_fitting(want, self._rooms[node]) - _count_fitting(want, room)
            if slack < 0:
                return False
        return True

    def places_without(self, spared: Sequence[Container]) -> list[Place] | None:
        """Return new places for the same containers if these victims are spared, or None.

        Only the trial's nodes are used, but a container may move from one to another.
        """
        rooms, places = self._rooms | self._rooms_without(spared), []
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

    def _rooms_without(self, spared: Sequence[Container]) -> dict[str, Resource]:
        """Return the room on the nodes of these victims if they are spared."""
        rooms: dict[str, Resource] = {}
        for victim in spared:
            if victim.node in self._rooms:
                rooms[victim.node] = rooms.get(victim.node, self._rooms[victim.node]) - victim.size
        return rooms


def _count_fitting(want: Want, room: Resource) -> int:
    return want.request.size.times_in(room, want.count)


def _trial_without(
    round: Round, trial: Trial, spared: Sequence[Container], places: Sequence[Place]
) -> Trial | None:
    """Return a new trial with the other victims and these places, or None if the rules refuse it."""
    again = round.trial()
    for victim in trial.victims:
        if victim not in spared and victim not in again.taken and again.add(victim):
            return None
    if any(victim in again.taken for victim in spared):  # its gang took it along
        return None
    for place in places:
        again.place(Want(place.app, place.request, place.count), place.node)
    return again
