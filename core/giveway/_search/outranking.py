"""Finds the candidates that less important containers could stand in for, on any node: half of law 6."""

import bisect
from collections.abc import Hashable, Iterable, Sequence
from itertools import chain

from giveway._model.entities import lineage
from giveway._search.parked import Parked
from giveway._search.priorities import Priority
from giveway._search.search import Candidate
from giveway._search.target import Target
from giveway._victims.draft import Draft


class Outranking:
    """Says which candidates are outranked for one target, and which no longer are."""

    def __init__(self, target: Target) -> None:
        self.target = target
        # By group. Whatever is above an outranked priority is outranked too.
        self._lowest_outranked: dict[str, Priority] = {}
        self._not_outranked: set[tuple[str, Priority]] = set()

    def parks(self, candidate: Candidate, node: str) -> bool:
        """Say whether less important containers would make room without a candidate. If so, park the node."""
        priorities, container = self.target.search.priorities, candidate.container
        priority = priorities.above_lowest(container, self.target.base)
        group = priorities.group_of(container.app)
        return priority is not None and self._parks(candidate, node, (group, priority))

    def parks_set(self, base: Draft, draft: Draft, node: str) -> bool:
        """Do as `parks` for the gangs of a set of victims. One that dies whole may rank above its members."""
        search = self.target.search
        if len(draft.taken.own) - len(base.taken.own) == len(draft.named) - len(base.named):
            return False
        units = search.priorities.important_victims(base, draft)
        return any(self._parks(search.candidate(unit[0]), node, limit) for unit, limit in units if unit[1:])

    def _parks(self, candidate: Candidate, node: str, limit: tuple[str, Priority]) -> bool:
        target = self.target
        search, request, container = target.search, target.request, candidate.container
        if not self._is_outranked(limit):
            return False
        scarce = (
            target.goal(target.base, node).scarce_for(container)
            if target.below_limits
            else target.scarce_on(node)
        )
        outranked = search.parked_by_priority[request.size, request.partition]
        outranked.parked_for(limit, (candidate.kind, scarce)).add(container, node)
        return True

    def no_longer_outranked(self) -> Iterable[Parked]:
        """Return the nodes that were parked for priorities, and whose containers may go for this want."""
        target = self.target
        search, claimant = target.search, target.claimant
        outranked = search.parked_by_priority.get((target.request.size, target.request.partition))
        if outranked is None:
            return ()
        context = self._question(""), search.findings.doubts
        for group, floor, priorities in outranked.to_test(context, search.findings.changed_groups):
            count = 0
            if claimant is None or search.verdict(claimant, *floor, target.base.taken) is True:
                count = self._count_not_outranked(group, priorities)
            outranked.open_lowest(group, floor, count)
        return chain.from_iterable(outranked.open.values())

    def _count_not_outranked(self, group: str, priorities: Sequence[Priority]) -> int:
        """Count how many of some rising priorities are not outranked. That is mostly a few of the lowest."""

        def is_outranked(priority: Priority) -> bool:
            return self._is_outranked((group, priority))

        low, high = 0, 0
        while high < len(priorities) and not is_outranked(priorities[high]):
            low, high = high + 1, 2 * high + 1
        count = bisect.bisect(priorities, False, low, min(high, len(priorities)), key=is_outranked)
        self._not_outranked.update((group, priority) for priority in priorities[:count])
        return count

    def _is_outranked(self, limit: tuple[str, Priority]) -> bool:
        """Say whether a group's containers below a priority make room by themselves, on any node."""
        group, priority = limit
        lowest = self._lowest_outranked.get(group)
        if lowest is not None and lowest <= priority:
            return True
        if limit in self._not_outranked or not self._find_less_important(limit):
            self._not_outranked.add(limit)
            return False
        self._lowest_outranked[group] = priority
        return True

    def _find_less_important(self, limit: tuple[str, Priority]) -> bool:
        """Look for a node on which they do, passing over those where that is known to fail."""
        target = self.target
        search, findings, (group, priority) = target.search, target.search.findings, limit
        question = priority, self._question(group)
        known = findings.node_found(question, group)
        if known is not None and target.can_use(known):
            return True
        has_failed = findings.failed_nodes(question)
        nodes: Iterable[str]
        if target.below_limits:
            nodes = chain(sorted(target.shortlist or ()), search.priorities.nodes_below(*limit))
        else:
            nodes = search.thresholds(group, target.request.size).nodes_below(priority, target.base)
        for node in nodes:
            if has_failed(node) or not target.can_use(node):
                continue
            goal = target.goal(target.base, node)
            if target.below_limits:
                candidates = target.of_any_priority(goal, [node], target.base)
            else:
                candidates = [
                    each.container for each in search.on_node(node) if each.container.app != target.app
                ]
            if found := search.priorities.replacement(target.base, goal, candidates, limit):
                victims = len(found.named) - len(target.base.named)
                # A leaf's floor lets one victim go for as long as it lets any go.
                findings.note_found(question, group, node, is_lasting=bool(group) and victims == 1)
                return True
            findings.note_failed(question, node)
        return False

    def _question(self, group: str) -> Hashable:
        """Return a key that is the same for all the wants for which a group's containers fare the same."""
        target = self.target
        claimant, request = target.claimant, target.request
        if claimant is None:
            return (
                group,
                request.size,
                request.partition,
                target.app in target.search.filter.source_of and target.app,
            )
        if target.below_limits or claimant.within_leaf:
            return group, self
        if not group:
            return request.size, claimant.key, target.shortlist
        shared = next(queue for queue in lineage(group) if queue in claimant.lineage)
        return group, request.size, claimant.key[1:], shared, target.shortlist
