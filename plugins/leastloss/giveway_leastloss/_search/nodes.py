"""The search across nodes, best first, that both selectors share."""

import math
from collections.abc import Iterator, Sequence
from itertools import takewhile

from giveway import Container, Reason, Request, Resource
from giveway.plugin import Claim, Round, Trial, Waiting, Want
from giveway_leastloss._search.node_heap import NodeHeap
from giveway_leastloss._search.reprieve import reprieve
from giveway_leastloss._search.strategy import Strategy, VictimSet

# One pick serves up to this many containers of an app, since a later victim may make an earlier one needless.
_TOGETHER = 16


class NodeSearch:
    """Serves the wants of one claim, each container on the node where its victims score best.

    Nodes wait in a heap by a lower bound on their score. They are tried in that order until no bound is below
    the best score found. Wants of one size share a heap. A want gets a private copy when a node that fails
    for it might still serve the others.
    """

    def __init__(self, round: Round, claim: Claim, strategy: Strategy) -> None:
        self._round = round
        self._claim = claim
        self._strategy = strategy
        self._source_apps = {app for source in claim.sources for app in source.apps}
        self._by_size: dict[tuple[Resource, str], NodeHeap] = {}
        self._of_request: dict[tuple[str, str], NodeHeap] = {}
        self._changed_nodes: list[str] = []
        self._gave_up: set[str] = set()
        self._failed: dict[str, Want] = {}

    def trials(self) -> Iterator[tuple[Want, Trial]]:
        """Yield a trial for each pick, with no needless victim in it."""
        served = set()
        for want, trial in self._round.make_room(self._claim, self._find, together=_TOGETHER):
            served.add(want.app)
            needed = reprieve(self._round, trial, self._strategy.reprieve_rank)
            if needed is not trial:
                self._changed_nodes += _nodes_of(trial)
            yield want, needed
        self._failed = {app: want for app, want in self._failed.items() if app not in served}

    def failures(self, gave_up: Reason | None = None) -> Iterator[Waiting]:
        """Explain the wants that got nothing. Where a rule refused victims, the engine names that rule."""
        for app, want in self._failed.items():
            if app in self._gave_up and gave_up:
                yield Waiting(app, gave_up)
            elif not self._strategy.was_refused:
                template = "it is owed {size}, but on no node would that fit even if all who may lose did"
                if self._round.lacks(self._round.cluster.apps[app]) > 1:
                    template = "its gang is owed containers of {size}, but no room was found for all at once"
                yield Waiting(app, Reason("impossible", template, {"size": want.request.size}))

    def _find(self, trial: Trial, want: Want) -> Trial | None:
        """Return a branch of the trial that places at least one container of the want, or None."""
        if branch := self._in_idle_room(trial, want):
            return branch
        self._strategy.steps.refill()
        best = self._best_node(trial, want)
        if best is None:
            self._failed[want.app] = want
            if self._strategy.steps.ran_out:
                self._gave_up.add(want.app)
            return None
        node, branch = best[0], best[1].trial
        added = branch.victims[len(trial.victims) :]
        is_gang = self._round.lacks(self._round.cluster.apps[want.app]) > 1
        if not self._strategy.accepts(want, branch.victims if is_gang else added):
            return None
        branch.place(want, node)
        self._changed_nodes += {node, *[victim.node for victim in added]}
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
        heap, strategy = self._heap_for(want), self._strategy
        best: tuple[str, VictimSet] | None = None
        scores_found: dict[str, float] = {}
        best_score = math.inf
        while (node := heap.best_below(best_score)) is not None:
            if node in heap.rough:
                heap.rough.remove(node)
                heap.set_score(node, self._bound(trial, node, heap.candidates[node], want.request.size))
                continue
            is_excluded = self._round.refusal(want.app, want.request, node) is not None
            if is_excluded and not self._is_private(want):
                # The others who want this size may still have a use for the node.
                shared, heap = heap, self._make_private(want, heap)
                for name, score in scores_found.items():
                    shared.set_score(name, score)
            heap.set_score(node, math.inf)
            if not is_excluded:
                victim_set = strategy.choose_victims(trial, node, heap.candidates[node], want)
                if victim_set:
                    scores_found[node] = victim_set.score
                    if best is None or victim_set.score < best_score:
                        best, best_score = (node, victim_set), victim_set.score
            if strategy.steps.is_used_up:
                break
        for node, score in scores_found.items():
            heap.set_score(node, score)
        return best

    def _heap_for(self, want: Want) -> NodeHeap:
        """Return a want's heap, with the bounds reset of the nodes that have changed since."""
        request = want.request
        heap = self._of_request.get((want.app, request.id))
        if heap is None:
            heap = self._by_size.get((request.size, request.partition))
            if heap is None:
                heap = self._by_size[request.size, request.partition] = self._new_heap(request)
            # What fails for a gang's later member, or for an app that is itself a source, may not for others.
            if want.app in self._source_apps or self._round.cluster.apps[want.app].gang > 1:
                heap = self._make_private(want, heap)
        for node in self._changed_nodes[heap.changes_seen :]:
            if node in heap.candidates:
                heap.set_rough_score(node, -math.inf)
        heap.changes_seen = len(self._changed_nodes)
        return heap

    def _is_private(self, want: Want) -> bool:
        return (want.app, want.request.id) in self._of_request

    def _make_private(self, want: Want, shared: NodeHeap) -> NodeHeap:
        private = self._of_request[want.app, want.request.id] = shared.copy()
        return private

    def _new_heap(self, request: Request) -> NodeHeap:
        """Return a heap of the nodes that are large enough. Those with room coming are first."""
        round, size = self._round, request.size
        candidates, nodes = round.candidates(request), round.cluster.nodes
        with_room = takewhile(lambda node: size.fits(round.room_later(node)), candidates)
        scores = {
            node: self._strategy.rough_bound(node, containers)
            for node, containers in candidates.items()
            if size.fits(nodes[node].capacity)
        }
        return NodeHeap.from_rough_scores(candidates, scores | dict.fromkeys(with_room, -math.inf))

    def _bound(self, trial: Trial, node: str, candidates: Sequence[Container], size: Resource) -> float:
        missing = size.beyond(trial.room(node))
        return self._strategy.bound(trial.taken, node, candidates, missing) if missing else -math.inf


def _nodes_of(trial: Trial) -> set[str]:
    return {victim.node for victim in trial.victims} | {place.node for place in trial.places}
