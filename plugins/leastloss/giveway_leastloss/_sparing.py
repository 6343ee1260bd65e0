"""Sparing the victims that a pick turns out not to need."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence

from giveway import Container, Request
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
    for group in sorted(groups, key=lambda group: -max(map(reluctance, group))):
        if all(victim in trial.taken for victim in group) and (
            places := _places_without(round, trial, group)
        ):
            trial = _replayed(round, trial, group, places) or trial
    return trial


def _places_without(round: Round, trial: Trial, spared: Sequence[Container]) -> list[Place]:
    """Seat the same containers again on the same nodes, with less room. A gang's members may change nodes."""
    rooms = {place.node: trial.room(place.node) for place in trial.places}
    wanted = Counter[tuple[str, Request]]()
    for place in trial.places:
        rooms[place.node] += place.request.size * place.count
        wanted[place.app, place.request] += place.count
    for victim in spared:
        if victim.node in rooms:
            rooms[victim.node] -= victim.size
    places = []
    for (app, request), count in wanted.items():
        for node, room in rooms.items():
            if (fitting := request.size.times_in(room, count)) and not round.fits(app, request, node):
                places.append(Place(app, request, node, fitting))
                rooms[node] -= request.size * fitting
                count -= fitting
        if count:
            return []
    return places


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
