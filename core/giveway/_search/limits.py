"""Finds the victims and the nodes for a request that a limit keeps from idle room.

Any container below the limit frees it, on whichever node. That makes every node a candidate, each with very
many victims. So only the first victims of each leaf are considered, and only a few nodes.
"""

from collections.abc import Callable, Sequence

from giveway._model.entities import Container, Request, lineage
from giveway._search.search import Candidate, Search
from giveway._victims.draft import Draft
from giveway._victims.goal import Goal, Missing

_SPARE_VICTIMS = 10  # of each leaf, beyond those that would be enough
_MOST_NODES = 24


def victims_below_limits(search: Search, base: Draft, goal: Goal, app: str) -> list[Container]:
    """Return some containers that could free the limits that leave too little for a goal, by rank."""
    missing, found = goal.missing(base)._replace(on_nodes={}), []
    for leaf in search.sources_by_leaf:
        if not missing.under_limits.keys().isdisjoint(lineage(leaf)):
            found += _first_in_leaf(
                search, base, goal, missing, [each for each in search.in_leaf(leaf) if each.app != app]
            )
    return sorted(found, key=search.rank)


def nodes_worth_trying(
    search: Search,
    base: Draft,
    request: Request,
    victims: Sequence[Candidate],
    could_serve: Callable[[str], bool],
) -> frozenset[str]:
    """Return at most one node on which the request fits already, and some on which room could be made."""
    if not victims:
        return frozenset()
    idle = sorted(base.room.nodes_fitting_later(request.size, request.partition))
    others = sorted(search.filter.candidates.nodes_in(request.partition))
    found, has_idle = set[str](), False
    for node in dict.fromkeys([*idle, *(each.container.node for each in victims), *others]):
        is_idle = request.size.fits(base.room_on(node))
        if not (is_idle and has_idle) and could_serve(node):  # one idle node is as good as another
            has_idle |= is_idle
            found.add(node)
            if len(found) == _MOST_NODES:
                break
    return frozenset(found)


def _first_in_leaf(
    search: Search, base: Draft, goal: Goal, missing: Missing, containers: Sequence[Container]
) -> list[Container]:
    """Return the first of a leaf's containers that no rule refuses: enough of them, and some to spare."""
    rule = goal.claimant.shares.sharing.rule if goal.claimant else None
    lack, found, spare = missing.at_least, [], 0
    for container in containers:
        if container in base.taken or container.id in search.vetoed or not goal.helps(container, missing):
            continue
        if base.emptied().add(container, rule):
            search.vetoed.add(container.id)
            continue
        found.append(container)
        spare += not lack
        lack = lack.beyond(container.size)
        if spare == _SPARE_VICTIMS:
            break
    return found
