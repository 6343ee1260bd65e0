"""The search for the room of one more container of a request, on top of a draft."""

import functools
from collections.abc import Hashable, Iterable, Iterator, Sequence
from typing import Any

from giveway._model.entities import Container, Request, lineage
from giveway._model.reason import Reason
from giveway._model.resource import Resource
from giveway._model.start import Place
from giveway._victims.draft import Draft
from giveway._victims.goal import Goal
from giveway._victims.limits import nodes_worth_trying, victims_below_limits
from giveway._victims.priorities import Priority
from giveway._victims.reprieve import reprieve
from giveway._victims.search import Candidate, Search
from giveway._victims.sets import Promising, StepLimit, allowed_sets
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
        self._outranked: dict[tuple[str, Priority], bool] = {}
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
            context, changed = self._question(""), search.findings.take_changed_groups()
            if context != search.latest_context:
                changed = None
            search.latest_context = context
            for limit in list(search.parked_by_priority):
                if (changed is None or limit[0] in changed) and not self._is_outranked(limit):
                    search.no_longer_outranked.append(search.parked_by_priority.pop(limit))

    def look_below_limits(self, goal: Goal) -> bool:
        """Say whether a limit leaves too little for a goal. If so, find candidates below it, on any node."""
        is_limited = bool(goal.limits and goal.missing(self.base).under_limits)
        found = victims_below_limits(self.search, self.base, goal, self.app) if is_limited else []
        self._below_limits = list(map(self.search.candidate, found))
        return is_limited

    def reopen(self, below: Any) -> bool:
        """Reopen the parked node with the lowest rank that may serve now, if that is below a rank or None is given."""
        search = self.search
        search.no_longer_outranked = [parked for parked in search.no_longer_outranked if parked.heap]
        lowest = None
        by_floor = search.open_to(self.claimant, self.base.taken) if self.claimant else ()
        for parked in (*search.no_longer_outranked, *by_floor):
            if parked.heap and (lowest is None or parked.heap[0] < lowest.heap[0]):
                lowest = parked
        if lowest is None or (below is not None and not lowest.heap[0][0] < below):
            return False
        search.reopened.append(lowest.pop())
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
        search, base = self.search, self.base
        if self._below_limits or node in base.gained:
            allowed = self._allowed(self.goal(base, node), node, base)
        else:
            allowed = self._allowed_on_untouched(node)
        for container, _, has_lesser in allowed:
            if has_lesser and (
                priority := search.priorities.above_lowest(container, base, self.goal(base, node))
            ):
                limit = search.priorities.group_of(container.app), priority
                if self._is_outranked(limit):
                    search.parked_by_priority[limit].add(container, node, search.rank)
                    continue
            yield container

    def of_any_priority(self, goal: Goal, nodes: Iterable[str], base: Draft) -> list[Container]:
        """Return the containers that could help a goal on some nodes, whatever their priority."""
        found = {
            each.container.id: each.container for node in nodes for each in self._allowed(goal, node, base)
        }
        return list(found.values())

    def victim_sets(
        self, draft: Draft, node: str, candidates: Sequence[Container], promising: Promising | None
    ) -> Iterator[Draft]:
        """Yield branches in which the container fits a node, and that break no law."""
        goal, steps = self.goal(draft, node), StepLimit(_STEPS + len(candidates))
        for found in allowed_sets(draft, goal, candidates, promising or steps):
            improved = self.improved(draft, goal, found)
            self._note_refusals(goal, node)
            if goal.is_owed(improved):
                yield improved
                continue
            self.search.parked_for_want.add(node)
            if self.claimant and not self.claimant.within_leaf:
                return  # other victims would not change that
        if steps.left < 0:
            self.search.filter.count(GAVE_UP)
        self._note_refusals(goal, node)

    def improved(self, base: Draft, goal: Goal, draft: Draft) -> Draft:
        """Return a draft that meets a goal with no needless victim, and with none that a lesser could replace."""
        search = self.search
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

    def _allowed(self, goal: Goal, node: str, base: Draft) -> Iterator[Candidate]:
        """Yield the candidates that help a goal on a node and that floors let go. Park the node for the others."""
        search, claimant, missing = self.search, self.claimant, goal.missing(base)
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
            scarce = goal.scarce_for(container)
            if (
                claimant is None
                or base.named != self.base.named
                or search.may_go(claimant, candidate.kind, scarce, base.taken)
            ):
                yield candidate
            else:
                search.park_by_floor(container, node, candidate.kind, scarce)

    def _allowed_on_untouched(self, node: str) -> Iterator[Candidate]:
        """Do as `_allowed` for a node on which the draft has nothing. This is the innermost loop of a round."""
        search, claimant, app = self.search, self.claimant, self.app
        lack = self.request.size.beyond(self.base.room.later(node))
        scarce, vetoed, taken = frozenset(lack.keys()), search.vetoed, search.taken_ids
        verdicts = search.verdicts(claimant, scarce) if claimant else {}
        for candidate in search.on_node(node):
            container, kind, _ = candidate
            if (
                container.id in taken
                or container.id in vetoed
                or container.app == app
                or scarce.isdisjoint(kind[1])
            ):
                continue
            verdict = claimant is None or verdicts.get(kind)
            if verdict is None and claimant:
                verdict = search.may_go(claimant, kind, scarce, self.base.taken)
            if verdict:
                yield candidate
            else:
                search.park_by_floor(container, node, kind, scarce)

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
            search.park_by_floor(
                container, node, search.candidate(container).kind, goal.scarce_for(container)
            )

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
        for node in nodes:
            if has_failed(node) or not self._can_use(node):
                continue
            goal = self.goal(self.base, node)
            if self._below_limits:
                candidates = self.of_any_priority(goal, [node], self.base)
            else:
                candidates = [
                    each.container for each in search.on_node(node) if each.container.app != self.app
                ]
            if search.priorities.replacement(self.base, goal, candidates, limit):
                findings.note_found(question, group, node)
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
        shared = next(queue for queue in lineage(group or claimant.app.queue) if queue in claimant.lineage)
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
