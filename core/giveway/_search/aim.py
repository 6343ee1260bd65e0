"""Answers a selector's questions about the room for one more container."""

import functools
from collections.abc import Iterable, Iterator
from typing import Any

from giveway._model.entities import Container
from giveway._model.reason import Reason
from giveway._search.outranking import Outranking
from giveway._search.parked import Kind, Parked
from giveway._search.priorities import LARGE_SET
from giveway._search.search import Verdict
from giveway._search.target import Target
from giveway._victims.draft import Draft
from giveway._victims.goal import Goal
from giveway._victims.reprieve import reprieve
from giveway._victims.sets import Promising, StepLimit, allowed_sets, first_set, if_enough

GAVE_UP = Reason("gave-up", "the search for victims gave up at its limit of steps")

_STEPS = 300  # on one node, beyond one for each candidate, unless the selector counts its own


class Aim:
    """Gives the candidates and the lawful sets of victims for a target."""

    def __init__(self, target: Target) -> None:
        self.target = target
        self._outranking = Outranking(target)
        self._verdicts: dict[frozenset[str], dict[Kind, Verdict]] = {}  # by the scarce dimensions
        self._open: list[Parked] = []  # what was parked for a cause that does not hold for this want

    def prepare(self) -> None:
        """Narrow the shortlist if a limit is in the way, and find the parked nodes that may serve now."""
        target, search = self.target, self.target.search
        if search.parked_for_want:
            search.reopened += sorted(search.parked_for_want)
            search.parked_for_want.clear()
        target.narrow_to_limits()
        if search.parked_by_priority:
            self._open += self._outranking.no_longer_outranked()
        if target.claimant:
            self._open += search.open_to(target.claimant, target.base.taken)
        for parked in self._open:
            parked.admit_new(search.rank)
        self._open = [parked for parked in self._open if parked.heap]

    def reopen(self, below: Any) -> bool:
        """Reopen the parked node of the lowest rank that may serve now, if it is below any given rank."""
        lowest = None
        for parked in self._open:
            if parked.heap and (lowest is None or parked.heap[0] < lowest.heap[0]):
                lowest = parked
        if lowest is None or (below is not None and not lowest.heap[0][0] < below):
            return False
        self.target.search.reopened.append(lowest.pop())
        return True

    def candidates(self, node: str) -> Iterator[Container]:
        """Yield the containers that are worth trying for room on a node, by rank."""
        target = self.target
        if not target.below_limits:
            return self._candidates_on(node)
        goal = target.goal(target.base, node)
        allowed = target.allowed(goal, goal.missing(target.base), node, target.base)
        return (
            each.container for each in allowed if not (each.has_lesser and self._outranking.parks(each, node))
        )

    def victim_sets(
        self, draft: Draft, node: str, candidates: Iterable[Container], promising: Promising | None
    ) -> Iterator[Draft]:
        """Yield branches in which the container fits a node, and that break no law."""
        target = self.target
        if promising is None and not target.below_limits and not isinstance(candidates, list):
            lack = target.request.size.beyond(draft.room_on(node))
            enough = if_enough(iter(candidates), lack, target.search.ledger)
            if enough is None:
                return
            candidates = enough
        goal = target.goal(draft, node)
        for found in self._allowed_sets(draft, goal, candidates, promising):
            improved = self.improved(draft, goal, found)
            if goal.vetoed or goal.at_floor:
                self._note_refusals(goal, node)
            if self._outranking.parks_set(draft, improved, node):
                continue
            if goal.is_owed(improved):
                yield improved
                if (
                    len(improved.named) > len(draft.named) + LARGE_SET
                    and not improved.taken.ids <= found.taken.ids
                ):
                    break  # each further set would need as many swaps, and would mostly come to the same
                continue
            target.search.parked_for_want.add(node)
            if target.claimant and not target.claimant.within_leaf:
                return  # other victims would not change that
        self._note_refusals(goal, node)

    def _allowed_sets(
        self, draft: Draft, goal: Goal, candidates: Iterable[Container], promising: Promising | None
    ) -> Iterator[Draft]:
        """Yield the sets that the rules allow. Most often the first will do, and that needs no search."""
        if promising:
            yield from allowed_sets(draft, goal, list(candidates), promising)
            return
        candidates, seen = iter(candidates), list[Container]()
        if first := first_set(draft, goal, candidates, seen):
            yield first
        seen += candidates
        if len(seen) > 1:
            steps = StepLimit(_STEPS + len(seen))
            yield from allowed_sets(draft, goal, seen, steps)
            if steps.left < 0:
                self.target.search.filter.count(GAVE_UP)

    def improved(self, base: Draft, goal: Goal, draft: Draft) -> Draft:
        """Return a draft for a goal with no needless victim, and none that a lesser could replace."""
        search = self.target.search
        if len(draft.named) > len(base.named) + 1:
            draft = reprieve(base, goal, draft, search.rank)
        if not any(map(search.priorities.may_have_lesser, draft.named[len(base.named) :])):
            return draft
        candidates = functools.cache(lambda: self.target.of_any_priority(goal, goal.needs, base))
        seen = {frozenset(draft.taken.ids)}
        while (better := search.priorities.swap(base, goal, draft, candidates)) and frozenset(
            better.taken.ids
        ) not in seen:
            seen.add(frozenset(better.taken.ids))
            draft = better
        return draft

    def _candidates_on(self, node: str) -> Iterator[Container]:
        """Do as `candidates` where no limit is in the way. This is the innermost loop of a round."""
        target = self.target
        search, claimant, app, base = target.search, target.claimant, target.app, target.base
        lacking = scarce = target.scarce_on(node)
        if node in base.gained:
            lacking = frozenset(target.request.size.beyond(base.room_on(node)).keys())
        vetoed, taken, drafted = search.vetoed, search.taken_ids, base.taken.ids
        verdicts = self._verdicts.get(scarce)
        if verdicts is None:
            verdicts = self._verdicts[scarce] = search.verdicts(claimant, scarce) if claimant else {}
        for candidate in search.on_node(node):
            kind = candidate.kind
            verdict = verdicts.get(kind)
            if verdict is None or verdict is True:
                name = candidate.container.id
                if name in taken or name in drafted or name in vetoed or candidate.container.app == app:
                    continue
                if lacking.isdisjoint(kind[1]):
                    continue
                verdict = verdict or claimant is None or search.verdict(claimant, kind, scarce, base.taken)
            if verdict is not True:
                if node not in verdict.nodes:
                    verdict.add(candidate.container, node)
            elif not (candidate.has_lesser and self._outranking.parks(candidate, node)):
                yield candidate.container

    def _note_refusals(self, goal: Goal, node: str) -> None:
        """Remember what a rule refuses for good, and park the node for what a floor has refused."""
        search, claimant = self.target.search, self.target.claimant
        while goal.vetoed:
            _, container = goal.vetoed.popitem()
            rule = claimant.shares.sharing.rule if claimant else search.filter.rule
            if self.target.base.emptied().add(container, rule) is not None:
                search.vetoed.add(container.id)
        # Floors only get tighter, unless the earlier victims of this pick are spared after all.
        for_good = None if self.target.base.named or self.target.below_limits else claimant
        while goal.at_floor:
            _, container = goal.at_floor.popitem()
            kind, scarce = search.candidate(container).kind, goal.scarce_for(container)
            search.at_floor(kind, scarce, for_good).add(container, node)
