"""Narrows the nodes on which a claimant's next container is worth a search."""

from collections.abc import Iterable

from giveway._model.proposals import Want
from giveway._model.resource import Resource
from giveway._round.state import RoundState
from giveway._round.wants import how_many
from giveway._victims.draft import Draft
from giveway._victims.sharing import Claimant, dimensions_beyond


class Shortlists:
    """The shortlists of one claim. Wants of one size get the same set, so that selectors can key on it."""

    def __init__(self, state: RoundState) -> None:
        self._state = state
        self._known: dict[tuple[Resource, str], frozenset[str]] = {}

    def with_coming_room(self, nodes: Iterable[str], want: Want) -> frozenset[str]:
        """Return some nodes, and those on which a want needs no new victim."""
        key = want.request.size, want.request.partition
        if key not in self._known:
            self._known[key] = frozenset((*nodes, *self._state.room.nodes_fitting_later(*key)))
        return self._known[key]

    def where_owed(
        self, draft: Draft, claimant: Claimant, want: Want, granted: Resource, *, is_gang: bool
    ) -> frozenset[str] | None:
        """Return the nodes on which one more container could be owed, or None for all."""
        beyond = dimensions_beyond(granted, claimant.due_left)
        if beyond is None:
            return frozenset()
        if not beyond:
            return None
        if not is_gang and self._fits_idle_room(draft, claimant, want):
            return frozenset()  # it is not owed that room, but it can borrow it
        key = want.request.size.only(beyond), claimant.partition
        if key not in self._known:
            groups = self._state.cluster.nodes_with_room(*key)
            self._known[key] = frozenset(node.id for _, nodes in groups for node in nodes)
        return self._known[key]

    def _fits_idle_room(self, draft: Draft, claimant: Claimant, want: Want) -> bool:
        request, count = want.request, 1 + sum(place.count for place in draft.places)
        places = self._state.room.idle_places(want.app, request, count)
        if sum(place.count for place in places) < count:
            return False
        return all(how_many(request.size, left, count) == count for left in claimant.limits_left.values())
