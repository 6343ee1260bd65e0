"""The search across nodes, best first, that both selectors share."""

import heapq
import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple, Protocol

import attrs

from giveway import Container, Reason, Resource
from giveway.plugin import Claim, Round, Trial, Waiting, Want
from giveway_leastloss._sparing import without_the_needless

# So many containers of one app are weighed together, as a later victim's surplus can spare an earlier one.
_TOGETHER = 16


class Clearing(NamedTuple):
    """A way to make room on one node. A lower score is better."""

    score: float
    trial: Trial


@attrs.define
class Steps:
    """How much searching one container may cost, and one node."""

    per_container: float = math.inf
    per_node: float = math.inf
    left: float = math.inf
    ran_out: bool = False  # at any time in this claim: a node that was given up is not tried again

    @property
    def are_spent(self) -> bool:
        return self.left <= 0

    def refill(self) -> None:
        self.left = self.per_container


class Strategy(Protocol):
    steps: Steps
    met_refusal: bool

    def bound(self, candidates: Sequence[Container], node: str, lack: Resource) -> float:
        """Return a score that no clearing of a node can beat."""

    def clear(
        self, trial: Trial, candidates: Sequence[Container], node: str, size: Resource
    ) -> Clearing | None:
        """Return the best branch of the trial in which `size` fits the node."""

    def accepts(self, want: Want, victims: Sequence[Container]) -> bool:
        """Have the last word on the best victims."""

    def reluctance(self, container: Container) -> float:
        """Of two victims that are not both needed, the one with more of this is spared."""


@attrs.define
class _Frontier:
    """Nodes by the best score that they may still have. A pick lowers it only on nodes that it touches."""

    heap: list[tuple[float, str]]
    touches_seen: int

    def copy(self) -> "_Frontier":
        return _Frontier(self.heap.copy(), self.touches_seen)


class NodeSearch:
    def __init__(self, round: Round, claim: Claim, strategy: Strategy) -> None:
        self._round = round
        self._claim = claim
        self._strategy = strategy
        self._losers = {app for source in claim.sources for app in source.apps}
        self._candidates: dict[str, Sequence[Container]] = {}
        self._by_size: dict[tuple[Resource, str], _Frontier] = {}
        self._of_request: dict[tuple[str, str], _Frontier] = {}
        self._touched: list[str] = []
        self._gave_up: set[str] = set()
        self._failed: dict[str, Want] = {}

    def trials(self) -> Iterator[tuple[Want, Trial]]:
        """Yield a trial for each pick, with no needless victim in it."""
        served = set()
        for want, trial in self._round.make_room(self._claim, self._find, together=_TOGETHER):
            served.add(want.app)
            yield want, without_the_needless(self._round, trial, self._strategy.reluctance)
        self._failed = {app: want for app, want in self._failed.items() if app not in served}

    def failures(self, gave_up: Reason | None = None) -> Iterator[Waiting]:
        """Explain the wants that got nothing. Where a rule refused victims, the engine names that rule."""
        for app, want in self._failed.items():
            if app in self._gave_up and gave_up:
                yield Waiting(app, gave_up)
            elif not self._strategy.met_refusal:
                template = "it is owed {size}, but on no node would that fit even if all who may lose did"
                if self._round.lacks(self._round.cluster.apps[app]) > 1:
                    template = "its gang is owed containers of {size}, but no room was found for all at once"
                yield Waiting(app, Reason("impossible", template, {"size": want.request.size}))

    def _find(self, trial: Trial, want: Want) -> Trial | None:
        branch = trial.branch()
        if self._place_in_idle_room(branch, want):
            return branch
        self._strategy.steps.refill()
        best = self._best_clearing(trial, want)
        if best is None:
            self._failed[want.app] = want
            self._gave_up.update([want.app] if self._strategy.steps.ran_out else [])
            return None
        node, clearing = best
        is_gang = self._round.lacks(self._round.cluster.apps[want.app]) > 1
        if not self._strategy.accepts(want, clearing.trial.victims[0 if is_gang else len(trial.victims) :]):
            return None
        clearing.trial.place(want, node)
        self._touched += dict.fromkeys(
            [node, *(c.node for c in clearing.trial.victims[len(trial.victims) :])]
        )
        return clearing.trial

    def _place_in_idle_room(self, trial: Trial, want: Want) -> bool:
        """Idle room does not yet show what this trial has placed in it, so look for that much more."""
        count, before = want.count, sum(place.count for place in trial.places)
        for place in self._round.idle_places(Want(want.app, want.request, count + before)):
            count -= trial.place(Want(want.app, want.request, min(count, place.count)), place.node)
        return count < want.count

    def _best_clearing(self, trial: Trial, want: Want) -> tuple[str, Clearing] | None:
        frontier, size = self._frontier(want), want.request.size
        best: tuple[str, Clearing] | None = None
        rated: dict[str, float] = {}
        seen = set()
        while frontier.heap and (best is None or frontier.heap[0][0] < best[1].score):
            if self._round.fits(want.app, want.request, frontier.heap[0][1]) and not self._is_private(want):
                # The others who want this size may still have a use for the node.
                frontier = self._make_private(want, frontier, rated)
            _, node = heapq.heappop(frontier.heap)
            if node in seen or self._round.fits(want.app, want.request, node):
                continue
            seen.add(node)
            candidates = [c for c in self._candidates_on(node) if c.app != want.app and c not in trial.taken]
            if clearing := self._strategy.clear(trial, candidates, node, size):
                rated[node] = clearing.score
                best = (node, clearing) if best is None or clearing.score < best[1].score else best
            if self._strategy.steps.are_spent:
                break
        for node, score in rated.items():
            heapq.heappush(frontier.heap, (score, node))
        return best

    def _frontier(self, want: Want) -> _Frontier:
        request = want.request
        if self._is_private(want):
            frontier = self._of_request[want.app, request.id]
        else:
            if (request.size, request.partition) not in self._by_size:
                self._by_size[request.size, request.partition] = self._survey(request.size, request.partition)
            frontier = self._by_size[request.size, request.partition]
            # What fails for a gang's later member, or for an app that is itself a source, may not for others.
            if want.app in self._losers or self._round.cluster.apps[want.app].gang > 1:
                frontier = self._make_private(want, frontier, {})
        for node in self._touched[frontier.touches_seen :]:
            heapq.heappush(frontier.heap, (-math.inf, node))
        frontier.touches_seen = len(self._touched)
        return frontier

    def _is_private(self, want: Want) -> bool:
        return (want.app, want.request.id) in self._of_request

    def _make_private(self, want: Want, shared: _Frontier, rated: dict[str, float]) -> _Frontier:
        private = self._of_request[want.app, want.request.id] = shared.copy()
        for node, score in rated.items():
            heapq.heappush(shared.heap, (score, node))
        return private

    def _survey(self, size: Resource, partition: str) -> _Frontier:
        heap = []
        for node in self._round.cluster.nodes_in(partition):
            if size.fits(node.capacity):
                lack = (size - self._round.room_later(node.id)).positive().only(size)
                if not lack:
                    heap.append((-math.inf, node.id))
                elif candidates := self._candidates_on(node.id):
                    heap.append((self._strategy.bound(candidates, node.id, lack), node.id))
        heapq.heapify(heap)
        return _Frontier(heap, 0)

    def _candidates_on(self, node: str) -> Sequence[Container]:
        if node not in self._candidates:
            losers = self._losers
            containers = self._round.cluster.containers_on(node)
            self._candidates[node] = [
                c for c in containers if c.app in losers and not c.reserved and c.stopping is None
            ]
        return self._candidates[node]
