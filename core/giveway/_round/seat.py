"""Finds free room for a bundle of containers."""

from collections.abc import Iterable, Sequence

from giveway._model.entities import Node
from giveway._model.proposals import Want
from giveway._model.resource import NOTHING, Resource
from giveway._model.start import Place, Start
from giveway._round.state import RoundState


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
