"""Which wants share a heap of nodes."""

import functools
import math
from collections.abc import Sequence, Set
from itertools import takewhile

import attrs

from giveway import Container, Request, Resource
from giveway.plugin import Claim, Round, Trial, Want
from giveway_leastloss._search.node_heap import NodeHeap
from giveway_leastloss._search.size_classes import SizeClass, least_of, similar_sizes
from giveway_leastloss._search.strategy import Priorities, Strategy

_Shortlist = Set[str] | None

_FEW_CANDIDATES = 3


class Heaps:
    """The heaps of one claim.

    Wants of one class of sizes share a heap. A want gets a private copy when a node that fails for it might
    still serve the others.

    Attributes:
        candidates: The running containers of the claim's sources, by node.
        lowest_ranks: The lowest rank among those, by node.
    """

    def __init__(self, round: Round, claim: Claim, strategy: Strategy, priorities: Priorities) -> None:
        self.candidates: dict[str, Sequence[Container]] = {}
        self.lowest_ranks: dict[str, float] = {}
        self._round = round
        self._claim = claim
        self._strategy = strategy
        self._priorities = priorities
        self._shared: dict[tuple[Resource, str, _Shortlist], SizeClass] = {}
        self._owner = ""  # the app that is being served, and so the only one that has private heaps
        self._private: dict[tuple[str, _Shortlist], SizeClass] = {}  # by request

    def of(self, trial: Trial, want: Want) -> SizeClass:
        """Return a want's class, with the bounds reset of the nodes that have been reopened since."""
        if want.app != self._owner:
            self._owner, self._private = want.app, {}
        own = self._private.get((want.request.id, trial.shortlist))
        if own:
            self.reopen(own.heap, trial)
            return own
        shared = self._shared_by(trial, want.request)
        self.reopen(shared.heap, trial)
        # What fails for a gang's later member, or for an app that is itself a source, may not for others.
        is_later_member = trial.places and self._round.cluster.apps[want.app].gang > 1
        return (
            self.make_private(trial, want, shared) if is_later_member or want.app in self._sources else shared
        )

    def is_private(self, trial: Trial, want: Want) -> bool:
        """Say whether a want has a heap to itself."""
        return (want.request.id, trial.shortlist) in self._private

    def make_private(self, trial: Trial, want: Want, shared: SizeClass) -> SizeClass:
        """Give a want a copy of a shared heap."""
        own = SizeClass([want.request.size], shared.heap.copy())
        self._private[want.request.id, trial.shortlist] = own
        return own

    def reopen(self, heap: NodeHeap, trial: Trial) -> None:
        """Reset the bounds of the nodes that have been reopened since a heap was last used."""
        reopened = trial.reopened
        for node in reopened[heap.changes_seen :]:
            if node in heap.nodes:
                heap.set_score(node, -math.inf)
        heap.changes_seen = len(reopened)

    @functools.cached_property
    def _sources(self) -> Set[str]:
        return {app for source in self._claim.sources for app in source.apps}

    @functools.cached_property
    def _similar_sizes(self) -> dict[frozenset[str], list[Resource]]:
        return similar_sizes(self._round.cluster, self._claim, self._priorities)

    def _shared_by(self, trial: Trial, request: Request) -> SizeClass:
        size, partition, shortlist = key = request.size, request.partition, trial.shortlist
        made: Sequence[SizeClass] = ()
        if key not in self._shared:
            similar = self._similar_sizes.get(frozenset(size), ()) if shortlist is None else ()
            sizes = similar if size in similar else [size]
            made = [SizeClass(sizes, self._new_heap(trial, request, least_of(sizes)))]
        elif self._shared[key].is_too_loose:
            made = self._shared[key].halves()
        for each in made:
            self._shared.update(((size, partition, shortlist), each) for size in each.sizes)
        return self._shared[key]

    def _new_heap(self, trial: Trial, request: Request, size: Resource) -> NodeHeap:
        """Return a heap of the nodes that are large enough for a size. Those with room coming are first."""
        round, shortlist, lowest = self._round, trial.shortlist, self.lowest_ranks
        if shortlist is not None:
            return NodeHeap.of(dict.fromkeys(sorted(shortlist), -math.inf), len(trial.reopened))
        candidates = round.candidates(request if size == request.size else attrs.evolve(request, size=size))
        nodes, scores = round.cluster.nodes, {}
        for node in candidates:
            if size.fits(nodes[node].capacity):
                if node not in lowest:
                    here = self.candidates[node] = candidates[node]
                    lowest[node] = self._strategy.lowest_rank(here)
                scores[node] = lowest[node] if self._may_free_enough(node, size) else math.inf
        with_room = [*takewhile(lambda node: size.fits(round.room_later(node)), candidates)]
        with_room += [victim.node for victim in trial.victims if victim.node in scores]
        return NodeHeap.of(scores | dict.fromkeys(with_room, -math.inf), len(trial.reopened))

    def _may_free_enough(self, node: str, size: Resource) -> bool:
        """Rule a node out quickly whose few candidates, as within one leaf, hold too little."""
        here = self.candidates[node]
        if len(here) > _FEW_CANDIDATES:
            return True
        room = self._round.room_later(node)
        for container in here:
            room += container.size
        return size.fits(room)
