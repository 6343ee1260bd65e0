"""The two searches that plugins share: for victims that make room, and for room that is free."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import groupby

from giveway._cluster import gangs
from giveway._model.entities import Node
from giveway._model.proposals import Want
from giveway._model.resource import NOTHING, Resource
from giveway._model.start import Place, Start
from giveway._round.state import RoundState
from giveway._round.trial import Trial


def make_room(
    state: RoundState, wants: Iterable[Want], find: Callable[[Trial, Want], Trial | None], together: int
) -> Iterator[tuple[Want, Trial]]:
    """Call `find` for each want in turn, and yield each trial that is ready. See `Round.make_room`."""
    for app, wants_of_app in groupby(wants, key=lambda want: want.app):
        missing = state.missing_places(state.ledger.apps[app])
        ordered = list(wants_of_app)
        if missing > 1:
            ordered = gangs.hardest_first(ordered)
        trial, gathered = state.trial(), 0
        for want in ordered:
            count = want.count
            while count > 0 and (found := find(trial, Want(app, want.request, count))):
                placed = max(1, sum([place.count for place in found.places[len(trial.places) :]]))
                trial, latest = found, want
                count -= placed
                missing -= placed
                gathered += placed
                if missing <= 0 and gathered >= together:
                    yield latest, trial
                    trial, gathered = state.trial(), 0
        if gathered and missing <= 0:
            yield latest, trial


def seat(state: RoundState, bundle: Sequence[Want], nodes: Iterable[Node]) -> Start | None:
    """Return a start of a whole bundle on the nodes in the order given, or None if they lack the room now."""
    places, filled = [], dict[str, Resource]()
    if len(bundle) > 1:
        nodes = list(nodes)  # each want goes through them
    for want in bundle:
        app, size, count = want.app, want.request.size, want.count
        for node in nodes:
            fitting = size.times_in(state.room.now(node.id, app) - filled.get(node.id, NOTHING), count)
            if fitting and state.fit.refusal_to_start(app, want.request, node) is None:
                places.append(Place(app, want.request, node.id, fitting))
                filled[node.id] = filled.get(node.id, NOTHING) + size * fitting
                count -= fitting
                if not count:
                    break
        if count:
            return None
    return Start(places)
