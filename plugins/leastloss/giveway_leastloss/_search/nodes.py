"""The search across nodes, best first, that both selectors share."""

import math
from collections.abc import Callable, Iterator

from giveway import Reason, Resource
from giveway.plugin import Claim, Round, Trial, Waiting, Want
from giveway_leastloss._search.heaps import Heaps
from giveway_leastloss._search.size_classes import SizeClass
from giveway_leastloss._search.strategy import Priorities, Strategy, VictimSet

# One pick serves up to this many containers of an app, since a later victim may make an earlier one needless.
_TOGETHER = 16

Alternative = Callable[[Trial, Want, float], tuple[str, VictimSet] | None]
"""Gives another way to make room for a want, and its node, if there is one that scores below a limit."""


class NodeSearch:
    """Serves the wants of one claim, each container on the node where its victims score best.

    Nodes wait in a heap by a lower bound on their score. They are tried in that order until no bound is below
    the best score found.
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
        self._heaps = Heaps(round, claim, strategy, priorities)
        self._most_freed: dict[str, Resource] = {}  # by node
        self._failed_nodes: set[str] = set()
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
        heaps, strategy, size = self._heaps, self._strategy, want.request.size
        sizes, containers_on = heaps.of(trial, want), self._round.cluster.containers_on
        best: tuple[str, VictimSet] | None = None
        best_score = math.inf
        lacks: dict[str, Resource] = {}  # of the nodes whose bound has been worked out for this container
        lasting: dict[str, float] = {}  # the bounds to leave in the heap, where it has others for now
        while not strategy.steps.is_used_up:
            heap, is_mixed = sizes.heap, len(sizes.sizes) > 1
            node = heap.best_below(best_score)
            if node is not None and node not in lacks:
                room = trial.room(node)
                if is_mixed:
                    lasting[node] = self._bound_for_all(trial, node, room, sizes)
                lacks[node] = size.beyond(room)
                heap.set_score(node, self._bound(trial, node, lacks[node]))
                continue
            if trial.reopen(best_score if node is None else heap.score_of(node)):
                lacks.pop(trial.reopened[-1], None)
                lasting.pop(trial.reopened[-1], None)
                heaps.reopen(heap, trial)
                continue
            if node is None:
                break
            if self._round.refusal(want.app, want.request, node) is not None:
                if not heaps.is_private(trial, want):  # the others may still have a use for the node
                    sizes = heaps.make_private(trial, want, sizes)
                    heap.set_scores(lasting)
                sizes.heap.set_score(node, math.inf)
                lasting.pop(node, None)
                continue
            heap.set_score(node, math.inf)
            victim_set = strategy.choose_victims(trial, node, lacks[node])
            if not is_mixed or sizes.fare_no_better(size, trial.room(node), containers_on(node)):
                lasting[node] = victim_set.score if victim_set else math.inf
            if victim_set:
                if best is None or victim_set.score < best_score:
                    best, best_score = (node, victim_set), victim_set.score
                if not lacks[node]:
                    break  # nothing is better than no victim
        if len(sizes.sizes) > 1:
            sizes.wasted += sum(bound < best_score for bound in lasting.values()) - bool(best)
        sizes.heap.set_scores(lasting)
        return best

    def _bound_for_all(self, trial: Trial, node: str, room: Resource, sizes: SizeClass) -> float:
        """Return a lower bound on a node's score for every size of a class."""
        missing = sizes.least.beyond(room)
        if missing and missing.keys() != sizes.most.beyond(room).keys():
            # Who may lose depends on the dimensions that are scarce, and those differ.
            return self._heaps.lowest_ranks.get(node, -math.inf)
        return self._bound(trial, node, missing)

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
            taken, here = self._round.taken, self._heaps.candidates.get(node, ())
            self._most_freed[node] = Resource.sum([each.size for each in here if each not in taken])
        return self._most_freed[node]
