"""Finds free room for a bundle of containers."""

import functools
import operator
from collections.abc import Iterable, Sequence

from giveway._model.entities import Node
from giveway._model.proposals import Want
from giveway._model.resource import NOTHING, Resource
from giveway._model.start import Place, Start
from giveway._round.state import RoundState


def seat(state: RoundState, bundle: Sequence[Want], nodes: Iterable[Node]) -> Start | None:
    """Return a start of a whole bundle on the nodes in the order given, or None if they lack the room now.

    If its app is confined, the start is in the first of its domains that has room.
    """
    domains = state.fit.domains_of(bundle[0].app) if bundle else None
    if domains is None:
        return _fill(state, bundle, nodes)
    offered = {node.id: node for node in nodes}
    names, position = frozenset(offered), {name: at for at, name in enumerate(offered)}
    for domain in domains if offered else ():
        inside = sorted(domain.nodes & names, key=position.__getitem__)
        if inside and (start := _fill(state, bundle, [offered[name] for name in inside])):
            return start
    return None


def seat_anywhere(state: RoundState, bundle: Sequence[Want]) -> Start | None:
    """Return a start of a whole bundle on any nodes of its partition, or None."""
    smallest = functools.reduce(operator.and_, (want.request.size for want in bundle))
    groups = state.cluster.nodes_with_room(smallest, bundle[0].request.partition)
    return seat(
        state, bundle, sorted((node for _, nodes in groups for node in nodes), key=lambda node: node.id)
    )


def _fill(state: RoundState, bundle: Sequence[Want], nodes: Iterable[Node]) -> Start | None:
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
