"""The search across nodes, best first, that both selectors share."""

import math
from collections.abc import Callable, Iterator, Sequence, Set
from itertools import takewhile

from giveway import Container, Reason, Request, Resource
from giveway.plugin import Claim, Round, Trial, Waiting, Want
from giveway_leastloss._search.node_heap import NodeHeap
from giveway_leastloss._search.strategy import Priorities, Strategy, VictimSet

# One pick serves up to this many containers of an app, since a later victim may make an earlier one needless.
_TOGETHER = 16

_Shortlist = Set[str] | None

Alternative = Callable[[Trial, Want, float], tuple[str, VictimSet] | None]
"""Gives another way to make room for a want, and its node, if there is one that scores below a limit."""


class NodeSearch:
    """Serves the wants of one claim, each container on the node where its victims score best.

    Nodes wait in a heap by a lower bound on their score. They are tried in that order until no bound is below
    the best score found. Wants of one size share a heap. A want gets a private copy when a node that fails
    for it might still serve the others.
    """

    def __init__(
        self,
        round: Round,
        claim: Claim,
        strategy: Strategy,
        priorities: Priorities,
        alternative: Alternative | None = None,
    ) -> None:
        self._alternative = alternative
        self._round = round
        self._claim = claim
        self._apps = round.cluster.apps
        self._strategy = strategy
        self._priorities = priorities
        self._source_apps = {app for source in claim.sources for app in source.apps}
        # These three are by node.
        self._lowest_ranks: dict[str, float] = {}
        self._candidates: dict[str, Sequence[Container]] = {}
        self._most_freed: dict[str, Resource] = {}
        self._failed_nodes: set[str] = set()
        self._by_size: dict[tuple[Resource, str, _Shortlist], NodeHeap] = {}
        self._of_request: dict[tuple[str, str, _Shortlist], NodeHeap] = {}
        self._gave_up: set[str] = set()
        self._failed: dict[str, Want] = {}

    def trials(self) -> Iterator[tuple[Want, Trial]]:
        """Yield a trial for each pick."""
        round, strategy, served = self._round, self._strategy, set()
        for want, trial in round.make_room(
            self._claim,
            self._find,
            together=_TOGETHER,
            rank=strategy.rank,
            priorities=self._priorities,
            cost=strategy.cost,
        ):
            # The engine may have found room for a whole gang where `_find` did not.
            if not self._is_gang(want) or want.app in served or strategy.accepts(want, trial.victims):
                served.add(want.app)
                yield want, trial
        self._failed = {app: want for app, want in self._failed.items() if app not in served}

    def failures(self, gave_up: Reason | None = None) -> Iterator[Waiting]:
        """Explain the wants that got nothing. Where victims were refused, the engine says why."""
        was_refused = bool(self._failed) and self._round.trial().was_refused
        for app, want in self._failed.items():
            if app in self._gave_up and gave_up:
                yield Waiting(app, gave_up)
            elif not was_refused:
                template = "it is owed {size}, but on no node would that fit even if all who may lose did"
                if self._is_gang(want):
                    template = "its gang is owed containers of {size}, but no room was found for all at once"
                yield Waiting(app, Reason("impossible", template, {"size": want.request.size}))

    def _is_gang(self, want: Want) -> bool:
        app = self._apps[want.app]
        return app.gang > 1 and self._round.lacks(app) > 1

    def _find(self, trial: Trial, want: Want) -> Trial | None:
        """Return a branch of the trial that places at least one container of the want, or None."""
        if branch := self._in_idle_room(trial, want):
            return branch
        self._strategy.steps.refill()
        best = self._best_node(trial, want)
        if self._alternative:
            best = self._alternative(trial, want, best[1].score if best else math.inf) or best
        if best is None:
            self._failed[want.app] = want
            if self._strategy.steps.ran_out:
                self._gave_up.add(want.app)
            return None
        node, branch = best[0], best[1].trial
        added = branch.victims[len(trial.victims) :]
        if not self._strategy.accepts(want, branch.victims if self._is_gang(want) else added):
            return None
        branch.place(want, node)
        return branch

    def _in_idle_room(self, trial: Trial, want: Want) -> Trial | None:
        """Return a branch that places some of the want with no new victim, or None.

        The round's idle room does not yet show what this trial has placed, so this looks for that much more.
        """
        if not self._round.cluster.has_room_for(want.request.size, want.request.partition):
            return None
        branch, count, before = trial.branch(), want.count, sum([place.count for place in trial.places])
        for place in self._round.idle_places(Want(want.app, want.request, count + before)):
            count -= branch.place(Want(want.app, want.request, min(count, place.count)), place.node)
        return branch if count < want.count else None

    def _best_node(self, trial: Trial, want: Want) -> tuple[str, VictimSet] | None:
        """Return the node whose victims score best, with those victims, or None."""
        heap, strategy, size = self._heap_for(trial, want), self._strategy, want.request.size
        best: tuple[str, VictimSet] | None = None
        scores_found: dict[str, float] = {}
        best_score = math.inf
        lacks: dict[str, Resource] = {}  # of the nodes whose bound has been worked out for this container
        while True:
            node = heap.best_below(best_score)
            if node is not None and node not in lacks:
                lacks[node] = missing = size.beyond(trial.room(node))
                heap.set_score(node, self._bound(trial, node, missing))
                continue
            if trial.reopen(best_score if node is None else heap.score_of(node)):
                lacks.pop(trial.reopened[-1], None)
                self._reopen(heap, trial)
                continue
            if node is None:
                break
            is_excluded = self._round.refusal(want.app, want.request, node) is not None
            if is_excluded and (want.app, want.request.id, trial.shortlist) not in self._of_request:
                # The others who want this size may still have a use for the node.
                shared, heap = heap, self._make_private(trial, want, heap)
                for name, score in scores_found.items():
                    shared.set_score(name, score)
            heap.set_score(node, math.inf)
            if not is_excluded and (victim_set := strategy.choose_victims(trial, node, lacks[node])):
                scores_found[node] = victim_set.score
                if best is None or victim_set.score < best_score:
                    best, best_score = (node, victim_set), victim_set.score
            if strategy.steps.is_used_up:
                break
        for node, score in scores_found.items():
            heap.set_score(node, score)
        return best

    def _bound(self, trial: Trial, node: str, missing: Resource) -> float:
        """Return a lower bound on a node's score, which is infinite if room cannot be made there."""
        if not missing:
            return -math.inf
        # A node that has failed is often reopened many times, and in vain if all its candidates are too few.
        has_failed = node in self._failed_nodes and trial.shortlist is None
        if has_failed and not missing.fits(self._most_freed_on(node)):
            return math.inf
        bound = self._strategy.bound(trial, node, missing)
        if bound == math.inf:
            self._failed_nodes.add(node)
        return bound

    def _most_freed_on(self, node: str) -> Resource:
        """Return an amount that the candidates on a node cannot free more than, whoever asks."""
        if node not in self._most_freed:
            taken, here = self._round.taken, self._candidates.get(node, ())
            self._most_freed[node] = Resource.sum([each.size for each in here if each not in taken])
        return self._most_freed[node]

    def _heap_for(self, trial: Trial, want: Want) -> NodeHeap:
        """Return a want's heap, with the bounds reset of the nodes that have been reopened since."""
        request, shortlist = want.request, trial.shortlist
        heap = self._of_request.get((want.app, request.id, shortlist))
        if heap is None:
            key = request.size, request.partition, shortlist
            heap = self._by_size.get(key)
            if heap is None:
                heap = self._by_size[key] = self._new_heap(trial, request)
            # What fails for a gang's later member, or for an app that is itself a source, may not for others.
            if want.app in self._source_apps or self._apps[want.app].gang > 1:
                self._reopen(heap, trial)
                heap = self._make_private(trial, want, heap)
        self._reopen(heap, trial)
        return heap

    def _reopen(self, heap: NodeHeap, trial: Trial) -> None:
        reopened = trial.reopened
        for node in reopened[heap.changes_seen :]:
            if node in heap.nodes:
                heap.set_score(node, -math.inf)
        heap.changes_seen = len(reopened)

    def _make_private(self, trial: Trial, want: Want, shared: NodeHeap) -> NodeHeap:
        private = self._of_request[want.app, want.request.id, trial.shortlist] = shared.copy()
        return private

    def _new_heap(self, trial: Trial, request: Request) -> NodeHeap:
        """Return a heap of the nodes that are large enough. Those with room coming are first."""
        round, size, shortlist = self._round, request.size, trial.shortlist
        if shortlist is not None:
            return NodeHeap.of(dict.fromkeys(sorted(shortlist), -math.inf), len(trial.reopened))
        candidates, nodes, lowest = round.candidates(request), round.cluster.nodes, self._lowest_ranks
        scores = {}
        for node in candidates:
            if size.fits(nodes[node].capacity):
                if node not in lowest:
                    here = self._candidates[node] = candidates[node]
                    lowest[node] = self._strategy.lowest_rank(here)
                scores[node] = lowest[node]
        with_room = [*takewhile(lambda node: size.fits(round.room_later(node)), candidates)]
        with_room += [victim.node for victim in trial.victims if victim.node in scores]
        return NodeHeap.of(scores | dict.fromkeys(with_room, -math.inf), len(trial.reopened))
