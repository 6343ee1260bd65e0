"""The room that victims have to make for some places, and the dimensions that are scarce for those."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import NamedTuple

from giveway._cluster.gangs import is_gang, with_its_gang
from giveway._model.entities import Container, lineage
from giveway._model.reason import Reason
from giveway._model.resource import NOTHING, Resource
from giveway._model.start import Place
from giveway._model.usage import total_of
from giveway._victims.draft import Draft
from giveway._victims.sharing import Claimant

_OF_NO_USE = Reason("of-no-use", "it uses nothing that is scarce")


class Missing(NamedTuple):
    """What a goal still lacks: on each node, and under the limit of each queue."""

    on_nodes: Mapping[str, Resource]
    under_limits: Mapping[str, Resource]
    at_least: Resource  # what more victims must hold together; nothing once the goal is met


_NONE_MISSING = Missing({}, {}, NOTHING)


class Goal:
    """Places to add to a draft.

    A dimension is scarce on a node if its room, before the draft's victims go, is too little for all these
    places. It is also scarce if a limit leaves too little, and then only containers below that limit help.
    Without a claimant, the entitlement's rule alone decides, and limits are the entitlement's business.
    """

    def __init__(self, base: Draft, claimant: Claimant | None, places: Sequence[Place]) -> None:
        self.claimant = claimant
        self.places = places
        self.needs = sizes_by_node(places)
        self.limits: dict[str, Resource] = {}  # by queue: how far the places would take it past its limit
        self.was_vetoed = False  # whether a rule or a guard has refused any victim
        # The containers that were refused, by id, until the search has taken note of them.
        self.vetoed: dict[str, Container] = {}
        self.at_floor: dict[str, Container] = {}
        self._room = base.room
        self._apps = base.taken.ledger.apps
        self._earlier = base.placed
        self._scarce: dict[str, frozenset[str]] = {}
        self._later = {node: base.room.later(node) for node in self.needs}
        if claimant is None:
            return
        self._total = base.total + total_of([*self.needs.values()])
        for queue, left in claimant.limits_left.items():
            if excess := self._total.only(left).beyond(Resource(left)):
                self.limits[queue] = excess
        for node, need in self.needs.items():
            whole = need + base.placed.get(node, NOTHING)
            self._scarce[node] = frozenset(whole.beyond(self._later[node]).keys())

    def missing(self, draft: Draft, spared: Sequence[Container] = (), *, only: str | None = None) -> Missing:
        """Return what the places lack in a draft, if some of its victims were `spared`.

        With `only`, no other node is looked at.
        """
        on_nodes, under_limits, at_least = {}, {}, NOTHING
        for node in self.needs if only is None else self.needs.keys() & {only}:
            need, room = self.needs[node], self._later[node] + draft.gained.get(node, NOTHING)
            for victim in spared:
                if victim.node == node:
                    room -= victim.size
            if lack := need.beyond(room):
                on_nodes[node] = lack
                at_least += lack
        for queue, excess in self.limits.items():
            kept = Resource.sum(victim.size for victim in spared if self.is_below(victim, queue))
            if lack := excess.beyond(self._lost(draft, queue) - kept):
                under_limits[queue] = lack
                at_least |= lack
        return Missing(on_nodes, under_limits, at_least) if on_nodes or under_limits else _NONE_MISSING

    def helps(self, container: Container, missing: Missing) -> bool:
        """Say whether a container frees anything that is missing."""
        if container.size.helps(missing.on_nodes.get(container.node, NOTHING)):
            return True
        limits = missing.under_limits.items()
        return any(container.size.helps(lack) and self.is_below(container, queue) for queue, lack in limits)

    def is_below(self, container: Container, queue: str) -> bool:
        """Say whether a container counts towards a queue's limit in the claimant's partition."""
        claimant = self.claimant
        if claimant is None or claimant.shares.cluster.partition_of(container) != claimant.partition:
            return False
        return queue in lineage(self._apps[container.app].queue)

    def scarce_for(self, container: Container) -> frozenset[str]:
        """Return the scarce dimensions that a container could free."""
        scarce = self._scarce.get(container.node, frozenset())
        if not self.limits:
            return scarce
        limited = {name for excess in self.limits.values() for name in excess}
        above = [excess for queue, excess in self.limits.items() if not self.is_below(container, queue)]
        return (scarce | limited).difference(*above)

    def add(self, draft: Draft, container: Container) -> Reason | None:
        """Add a victim to a draft, or say why it may not go for these places."""
        claimant = self.claimant
        if claimant is None:
            refusal = draft.add(container, draft.filter.rule)
        else:
            if refusal := draft.filter.not_a_candidate(container, draft.taken):
                return refusal
            scarce = self.scarce_for(container)
            if container.reserved or scarce.isdisjoint(container.size):
                return _OF_NO_USE
            if refusal := claimant.refusal(
                self._apps[container.app].queue, container.size, scarce, draft.taken
            ):
                self.at_floor[container.id] = container
                if refusal.settings:
                    draft.filter.note_floor(refusal)
                return refusal
            refusal = draft.add(container, claimant.shares.sharing.rule, whole_apps=True)
        if refusal:
            self.was_vetoed = True
            self.vetoed[container.id] = container
        return refusal

    def dying_with(self, draft: Draft, container: Container) -> Sequence[Container]:
        """Return a container, and then all that `add` would take along with it."""
        victims = with_its_gang(container, draft.taken)
        return victims if self.claimant is None else draft.taken.dying_with(victims)

    def is_within_cap(self) -> bool:
        """Say whether the entitlement's own limits let the claimant have all the places."""
        claimant = self.claimant
        return claimant is None or self._total.only(claimant.cap).fits(Resource(claimant.cap))

    def is_owed(self, draft: Draft) -> bool:
        """Say whether the claimant may have these places and the earlier ones, with a draft's victims."""
        claimant = self.claimant
        if claimant is None:
            return True
        leaf, given_back = claimant.app.queue, NOTHING
        if claimant.within_leaf:
            if all(self._apps[victim.app].queue == leaf for victim in draft.named):
                return True
            if not is_gang(claimant.app) and any(
                claimant.due_left.keys().isdisjoint(each.request.size) for each in self.places
            ):
                return False
            given_back = self._lost(draft, leaf)
        if claimant.is_owed(self._total, (), given_back):
            return True  # it is within its due in every dimension, whichever are scarce
        return all(claimant.is_owed(self._total, scarce, given_back) for scarce in self._scarce_now())

    def _scarce_now(self) -> list[Collection[str]]:
        """Return the scarce dimensions of each node that has any, by the room that is free now."""
        limited = {name for excess in self.limits.values() for name in excess}
        earlier = self._earlier
        wholes = dict(earlier) | {
            node: need + earlier.get(node, NOTHING) for node, need in self.needs.items()
        }
        by_node = (limited.union(whole.beyond(self._room.now(node))) for node, whole in wholes.items())
        return [scarce for scarce in by_node if scarce]

    def _lost(self, draft: Draft, queue: str) -> Resource:
        """Return what a draft's own victims hold below a queue."""
        return NOTHING if self.claimant is None else draft.freed_in(queue, self.claimant.partition)


def sizes_by_node(places: Iterable[Place]) -> dict[str, Resource]:
    """Add up places by node."""
    sizes: dict[str, Resource] = {}
    for place in places:
        sizes[place.node] = sizes.get(place.node, NOTHING) + place.request.size * place.count
    return sizes
