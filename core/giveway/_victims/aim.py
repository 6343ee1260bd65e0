"""The search for the room of one more container of a request, on top of a draft."""

import functools
from collections.abc import Hashable, Iterable, Iterator
from typing import Any

from giveway._model.entities import Container, Request, lineage
from giveway._model.reason import Reason
from giveway._model.resource import Resource
from giveway._model.start import Place
from giveway._victims.draft import Draft
from giveway._victims.goal import Goal, Missing
from giveway._victims.limits import nodes_worth_trying, victims_below_limits
from giveway._victims.parked import Kind, Parked
from giveway._victims.priorities import Priority
from giveway._victims.reprieve import reprieve
from giveway._victims.search import Candidate, Search, Verdict
from giveway._victims.sets import Promising, StepLimit, allowed_sets, first_set, if_enough
from giveway._victims.sharing import Claimant

GAVE_UP = Reason("gave-up", "the search for victims gave up at its limit of steps")

_STEPS = 300  # on one node, beyond one for each candidate, unless the selector counts its own

Shortlist = frozenset[str] | None


class Aim:
    """Answers a selector's questions about one want. `base` is the draft that it extends."""

    def __init__(
        self,
        search: Search,
        base: Draft,
        claimant: Claimant | None,
        app: str,
        request: Request,
        shortlist: Shortlist = None,
    ) -> None:
        self.search = search
        self.base = base
        self.claimant = claimant
        self.app = app
        self.request = request
        self.shortlist = shortlist
        self._goals: dict[str, Goal] = {}
        self._verdicts: dict[frozenset[str], dict[Kind, Verdict]] = {}  # by the scarce dimensions
        self._outranked: dict[tuple[str, Priority], bool] = {}
        self._open: list[Parked] = []  # what was parked for a cause that does not hold for this want
        self._below_limits: list[Candidate] = []  # if a limit leaves too little

    def prepare(self) -> None:
        """Narrow the shortlist if a limit is in the way, and find the parked nodes that may serve now."""
        search, claimant = self.search, self.claimant
        if search.parked_for_want:
            search.reopened += sorted(search.parked_for_want)
            search.parked_for_want.clear()
        if claimant and claimant.limits_left:
            any_node = next(iter(search.ledger.nodes_by_partition[claimant.partition]))
            if self.look_below_limits(self.goal(self.base, any_node)):
                self.shortlist = nodes_worth_trying(
                    search, self.base, self.request, self._below_limits, self._could_serve
                )
                search.reopened += sorted(self.shortlist)
        if search.parked_by_priority:
            self._open += self._no_longer_outranked()
        if claimant:
            self._open += search.open_to(claimant, self.base.taken)
        for parked in self._open:
            parked.admit_new(search.rank)
        self._open = [parked for parked in self._open if parked.heap]

    def look_below_limits(self, goal: Goal) -> bool:
        """Say whether a limit leaves too little for a goal. If so, find candidates below it, on any node."""
        is_limited = bool(goal.limits and goal.missing(self.base).under_limits)
        found = victims_below_limits(self.search, self.base, goal, self.app) if is_limited else []
        self._below_limits = list(map(self.search.candidate, found))
        return is_limited

    def reopen(self, below: Any) -> bool:
        """Reopen the parked node of the lowest rank that may serve now, if it is below any given rank."""
        lowest = None
        for parked in self._open:
            if parked.heap and (lowest is None or parked.heap[0] < lowest.heap[0]):
                lowest = parked
        if lowest is None or (below is not None and not lowest.heap[0][0] < below):
            return False
        self.search.reopened.append(lowest.pop())
        return True

    def goal(self, draft: Draft, node: str, count: int = 1) -> Goal:
        """Return the goal of more containers on a node."""
        if draft.places is not self.base.places or count != 1:
            return Goal(draft, self.claimant, [Place(self.app, self.request, node, count)])
        if node not in self._goals:
            self._goals[node] = Goal(draft, self.claimant, [Place(self.app, self.request, node)])
        return self._goals[node]

    def room(self, draft: Draft, node: str) -> Resource:
        """Return a draft's room on a node, but no more than the claimant's limits leave."""
        room, claimant = draft.room_on(node), self.claimant
        if claimant is None or not claimant.limits_left:
            return room
        amounts, partition = dict(room), claimant.partition
        for queue, left in claimant.limits_left.items():
            freed = draft.taken.used_in(queue, partition) - claimant.shares.taken.used_in(queue, partition)
            for name, amount in left.items():
                amounts[name] = min(amounts.get(name, 0), amount + freed[name] - draft.total[name])
        return Resource(amounts)

    def owed_of(self, draft: Draft, node: str, count: int) -> int:
        """Return how many of `count` more containers the claimant is owed on a node."""
        if self.goal(draft, node, count).is_owed(draft):
            return count
        low, high = 0, count - 1
        while low < high:
            middle = (low + high + 1) // 2
            if self.goal(draft, node, middle).is_owed(draft):
                low = middle
            else:
                high = middle - 1
        return low

    def candidates(self, node: str) -> Iterator[Container]:
        """Yield the containers that are worth trying for room on a node, by rank."""
        if not self._below_limits:
            return self._candidates_on(node)
        goal = self.goal(self.base, node)
        allowed = self._allowed(goal, goal.missing(self.base), node, self.base)
        return (
            each.container for each in allowed if not (each.has_lesser and self._parks_outranked(each, node))
        )

    def of_any_priority(self, goal: Goal, nodes: Iterable[str], base: Draft) -> list[Container]:
        """Return the containers that could help a goal on some nodes, whatever their priority."""
        missing = goal.missing(base)
        found = {
            each.container.id: each.container
            for node in nodes
            for each in self._allowed(goal, missing, node, base)
        }
        return list(found.values())

    def victim_sets(
        self, draft: Draft, node: str, candidates: Iterable[Container], promising: Promising | None
    ) -> Iterator[Draft]:
        """Yield branches in which the container fits a node, and that break no law."""
        if promising is None and not self._below_limits and not isinstance(candidates, list):
            lack = self.request.size.beyond(draft.room_on(node))
            enough = if_enough(iter(candidates), lack, self.search.ledger)
            if enough is None:
                return
            candidates = enough
        goal = self.goal(draft, node)
        for found in self._allowed_sets(draft, goal, candidates, promising):
            improved = self.improved(draft, goal, found)
            if goal.vetoed or goal.at_floor:
                self._note_refusals(goal, node)
            if goal.is_owed(improved):
                yield improved
                continue
            self.search.parked_for_want.add(node)
            if self.claimant and not self.claimant.within_leaf:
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
                self.search.filter.count(GAVE_UP)

    def improved(self, base: Draft, goal: Goal, draft: Draft) -> Draft:
        """Return a draft for a goal with no needless victim, and none that a lesser could replace."""
        search = self.search
        if len(draft.named) > len(base.named) + 1:
            draft = reprieve(base, goal, draft, search.rank)
        if not any(map(search.priorities.may_have_lesser, draft.named[len(base.named) :])):
            return draft
        candidates = functools.cache(lambda: self.of_any_priority(goal, goal.needs, base))
        seen = {frozenset(draft.taken.ids)}
        while (better := search.priorities.swap(base, goal, draft, candidates)) and frozenset(
            better.taken.ids
        ) not in seen:
            seen.add(frozenset(better.taken.ids))
            draft = better
        return draft

    def _allowed(self, goal: Goal, missing: Missing, node: str, base: Draft) -> Iterator[Candidate]:
        """Yield the candidates that help a goal on a node and may go. Park the node for the others."""
        search, claimant = self.search, self.claimant
        candidates = search.on_node(node)
        if self._below_limits:
            elsewhere = [each for each in self._below_limits if each.container.node not in goal.needs]
            candidates = sorted(candidates + elsewhere, key=lambda each: search.rank(each.container))
        for candidate in candidates:
            container = candidate.container
            if container in base.taken or container.app == self.app or container.id in search.vetoed:
                continue
            if not goal.helps(container, missing):
                continue
            verdict: Verdict = True
            if claimant and base.named == self.base.named:
                verdict = search.verdict(claimant, candidate.kind, goal.scarce_for(container), base.taken)
            if verdict is True:
                yield candidate
            else:
                verdict.add(container, node)

    def _candidates_on(self, node: str) -> Iterator[Container]:
        """Do as `candidates` where no limit is in the way. This is the innermost loop of a round."""
        search, claimant, app, base = self.search, self.claimant, self.app, self.base
        lacking = scarce = self._scarce_on(node)
        if node in base.gained:
            lacking = frozenset(self.request.size.beyond(base.room_on(node)).keys())
        vetoed, taken, drafted = search.vetoed, search.taken_ids, base.taken.ids
        verdicts = self._verdicts.get(scarce)
        if verdicts is None:
            verdicts = self._verdicts[scarce] = search.verdicts(claimant, scarce) if claimant else {}
        for candidate in search.on_node(node):
            container, kind, has_lesser = candidate
            verdict = verdicts.get(kind)
            if verdict is None or verdict is True:
                name = container.id
                if name in taken or name in drafted or name in vetoed or container.app == app:
                    continue
                if lacking.isdisjoint(kind[1]):
                    continue
                verdict = verdict or claimant is None or search.verdict(claimant, kind, scarce, base.taken)
            if verdict is not True:
                if node not in verdict.nodes:
                    verdict.add(container, node)
            elif not (has_lesser and self._parks_outranked(candidate, node)):
                yield container

    def _scarce_on(self, node: str) -> frozenset[str]:
        """Return the dimensions in which a node has too little for the request and the draft's places."""
        size, base = self.request.size, self.base
        if node in base.placed:
            size += base.placed[node]
        return frozenset(size.beyond(base.room.later(node)).keys())

    def _parks_outranked(self, candidate: Candidate, node: str) -> bool:
        """Say whether less important containers would make room without a candidate. If so, park the node."""
        search, request, (container, kind, _) = self.search, self.request, candidate
        priority = search.priorities.above_lowest(container, self.base)
        group = search.priorities.group_of(container.app)
        if priority is None or not self._is_outranked((group, priority)):
            return False
        scarce = (
            self.goal(self.base, node).scarce_for(container) if self._below_limits else self._scarce_on(node)
        )
        outranked = search.parked_by_priority[request.size, request.partition]
        outranked.parked_for(((group, priority), kind, scarce)).add(container, node)
        return True

    def _note_refusals(self, goal: Goal, node: str) -> None:
        """Remember what a rule refuses for good, and park the node for what a floor has refused."""
        search, claimant = self.search, self.claimant
        while goal.vetoed:
            _, container = goal.vetoed.popitem()
            rule = claimant.shares.sharing.rule if claimant else search.filter.rule
            if self.base.emptied().add(container, rule) is not None:
                search.vetoed.add(container.id)
        while goal.at_floor:
            _, container = goal.at_floor.popitem()
            search.at_floor(search.candidate(container).kind, goal.scarce_for(container)).add(container, node)

    def _no_longer_outranked(self) -> Iterable[Parked]:
        """Return the nodes that were parked for priorities, and whose containers may go for this want."""
        search, claimant = self.search, self.claimant
        outranked = search.parked_by_priority.get((self.request.size, self.request.partition))
        if outranked is None:
            return ()
        context = self._question(""), search.findings.doubts
        for cause in outranked.to_test(context, search.findings.changed_groups):
            limit, kind, scarce = cause
            is_above_floor = (
                claimant is None or search.verdict(claimant, kind, scarce, self.base.taken) is True
            )
            outranked.set_open(cause, is_open=is_above_floor and not self._is_outranked(limit))
        return outranked.open.values()

    def _is_outranked(self, limit: tuple[str, Priority]) -> bool:
        """Say whether a group's containers below a priority make room by themselves, on any node."""
        if limit not in self._outranked:
            self._outranked[limit] = self._find_less_important(limit)
        return self._outranked[limit]

    def _find_less_important(self, limit: tuple[str, Priority]) -> bool:
        search, findings, (group, priority) = self.search, self.search.findings, limit
        question = priority, self._question(group)
        known = findings.node_found(question, group)
        if known is not None and self._can_use(known):
            return True
        nodes = search.priorities.nodes_below(group, priority)
        if self._below_limits:
            nodes = [*sorted(self.shortlist or ()), *nodes]
        has_failed = findings.failed_nodes(question)
        too_little = findings.nodes_with_too_little((limit, self.request.size))
        for node in nodes:
            if node in too_little and not self._below_limits:
                continue
            if has_failed(node) or not self._can_use(node):
                continue
            if not self._below_limits and not search.priorities.hold_enough(
                self.base, node, self.request.size, limit
            ):
                findings.note_too_little(too_little, node)
                continue
            goal = self.goal(self.base, node)
            if self._below_limits:
                candidates = self.of_any_priority(goal, [node], self.base)
            else:
                candidates = [
                    each.container for each in search.on_node(node) if each.container.app != self.app
                ]
            if found := search.priorities.replacement(self.base, goal, candidates, limit):
                victims = len(found.named) - len(self.base.named)
                # A leaf's floor lets one victim go for as long as it lets any go.
                findings.note_found(question, group, node, is_lasting=bool(group) and victims == 1)
                return True
            findings.note_failed(question, node)
        return False

    def _question(self, group: str) -> Hashable:
        """Return a key that is the same for all the wants for which a group's containers fare the same."""
        claimant, request = self.claimant, self.request
        if claimant is None:
            return (
                group,
                request.size,
                request.partition,
                self.app in self.search.filter.source_of and self.app,
            )
        if self._below_limits or claimant.within_leaf:
            return group, self
        if not group:
            return request.size, claimant.key, self.shortlist
        shared = next(queue for queue in lineage(group) if queue in claimant.lineage)
        return group, request.size, claimant.key[1:], shared, self.shortlist

    def _can_use(self, node: str) -> bool:
        if self.shortlist is not None and not self._below_limits and node not in self.shortlist:
            return False
        return self.search.fit.refusal(self.app, self.request, self.search.ledger.nodes[node]) is None

    def _could_serve(self, node: str) -> bool:
        """Say whether the request is owed on a node, and would fit it if all the candidates there went."""
        if (self.shortlist is not None and node not in self.shortlist) or not self._can_use(node):
            return False
        room = self.base.room_on(node)
        if self.request.size.fits(room):
            return True
        here = [each.container for each in self.search.on_node(node)]
        if not self.request.size.fits(room + Resource.sum(each.size for each in here)):
            return False
        apps = {
            each.app
            for each in self.of_any_priority(self.goal(self.base, node), [node], self.base)
            if each.node == node
        }
        return self.request.size.fits(room + Resource.sum(each.size for each in here if each.app in apps))
