"""The search across nodes, best first, that both selectors share."""

import math
from collections.abc import Iterator, Sequence
from itertools import takewhile

from giveway import Container, Reason, Request, Resource
from giveway.plugin import Claim, Round, Trial, Waiting, Want
from giveway_leastloss._frontier import Frontier
from giveway_leastloss._sparing import without_the_needless
from giveway_leastloss._strategy import Clearing, Strategy

# So many containers of one app are weighed together, as a later victim's surplus can spare an earlier one.
_TOGETHER = 16


class NodeSearch:
    def __init__(self, round: Round, claim: Claim, strategy: Strategy) -> None:
        self._round = round
        self._claim = claim
        self._strategy = strategy
        self._losers = {app for source in claim.sources for app in source.apps}
        self._by_size: dict[tuple[Resource, str], Frontier] = {}
        self._of_request: dict[tuple[str, str], Frontier] = {}
        self._touched: list[str] = []
        self._gave_up: set[str] = set()
        self._failed: dict[str, Want] = {}

    def trials(self) -> Iterator[tuple[Want, Trial]]:
        """Yield a trial for each pick, with no needless victim in it."""
        served = set()
        for want, trial in self._round.make_room(self._claim, self._find, together=_TOGETHER):
            served.add(want.app)
            needed = without_the_needless(self._round, trial, self._strategy.reluctance)
            if needed is not trial:
                self._touched += _nodes_of(trial)
            yield want, needed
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
        if branch := self._in_idle_room(trial, want):
            return branch
        self._strategy.steps.refill()
        best = self._best_clearing(trial, want)
        if best is None:
            self._failed[want.app] = want
            self._gave_up.update([want.app] if self._strategy.steps.ran_out else [])
            return None
        node, branch = best[0], best[1].trial
        added = branch.victims[len(trial.victims) :]
        is_gang = self._round.lacks(self._round.cluster.apps[want.app]) > 1
        if not self._strategy.accepts(want, branch.victims if is_gang else added):
            return None
        branch.place(want, node)
        self._touched += {node, *[victim.node for victim in added]}
        return branch

    def _in_idle_room(self, trial: Trial, want: Want) -> Trial | None:
        """Idle room does not yet show what this trial has placed in it, so look for that much more."""
        if not self._round.cluster.has_room_for(want.request.size, want.request.partition):
            return None
        branch, count, before = trial.branch(), want.count, sum([place.count for place in trial.places])
        for place in self._round.idle_places(Want(want.app, want.request, count + before)):
            count -= branch.place(Want(want.app, want.request, min(count, place.count)), place.node)
        return branch if count < want.count else None

    def _best_clearing(self, trial: Trial, want: Want) -> tuple[str, Clearing] | None:
        frontier, strategy = self._frontier(want), self._strategy
        best: tuple[str, Clearing] | None = None
        rated: dict[str, float] = {}
        while (node := frontier.best_below(math.inf if best is None else best[1].score)) is not None:
            if node in frontier.rough:
                frontier.rough.remove(node)
                frontier.rate(node, self._bound(trial, node, frontier.candidates[node], want.request.size))
                continue
            is_closed = self._round.refusal(want.app, want.request, node) is not None
            if is_closed and not self._is_private(want):
                # The others who want this size may still have a use for the node.
                shared, frontier = frontier, self._make_private(want, frontier)
                for name, score in rated.items():
                    shared.rate(name, score)
            frontier.rate(node, math.inf)
            if not is_closed and (clearing := strategy.clear(trial, node, frontier.candidates[node], want)):
                rated[node] = clearing.score
                best = (node, clearing) if best is None or clearing.score < best[1].score else best
            if strategy.steps.are_spent:
                break
        for node, score in rated.items():
            frontier.rate(node, score)
        return best

    def _frontier(self, want: Want) -> Frontier:
        request = want.request
        if (frontier := self._of_request.get((want.app, request.id))) is None:
            if (frontier := self._by_size.get((request.size, request.partition))) is None:
                frontier = self._by_size[request.size, request.partition] = self._survey(request)
            # What fails for a gang's later member, or for an app that is itself a source, may not for others.
            if want.app in self._losers or self._round.cluster.apps[want.app].gang > 1:
                frontier = self._make_private(want, frontier)
        for node in self._touched[frontier.touches_seen :]:
            if node in frontier.candidates:
                frontier.rate_roughly(node, -math.inf)
        frontier.touches_seen = len(self._touched)
        return frontier

    def _is_private(self, want: Want) -> bool:
        return (want.app, want.request.id) in self._of_request

    def _make_private(self, want: Want, shared: Frontier) -> Frontier:
        private = self._of_request[want.app, want.request.id] = shared.copy()
        return private

    def _survey(self, request: Request) -> Frontier:
        round, size = self._round, request.size
        candidates, nodes = round.candidates(request), round.cluster.nodes
        roomy = takewhile(lambda node: size.fits(round.room_later(node)), candidates)
        scores = {
            node: self._strategy.rough_bound(node, containers)
            for node, containers in candidates.items()
            if size.fits(nodes[node].capacity)
        }
        return Frontier.rated_roughly(candidates, scores | dict.fromkeys(roomy, -math.inf))

    def _bound(self, trial: Trial, node: str, candidates: Sequence[Container], size: Resource) -> float:
        lack = size.beyond(trial.room(node))
        return self._strategy.bound(trial.taken, node, candidates, lack) if lack else -math.inf


def _nodes_of(trial: Trial) -> set[str]:
    return {victim.node for victim in trial.victims} | {place.node for place in trial.places}
