"""The less important go first: law 6.

Priorities compare within a *group*, which is a leaf or else the whole cluster. A container may not die if
ones of a lower priority in its group would do in its place. That can be so in two ways. They may make room
all by themselves on some node, and then the container is *outranked* everywhere. Or they may do so together
with a set's other victims, and then `swap` puts them in its place.
"""

import operator
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from typing import Literal

from giveway._cluster.gangs import is_gang, running_members, with_its_gang
from giveway._cluster.ledger import Ledger
from giveway._model.entities import App, Container, running
from giveway._model.resource import Resource
from giveway._victims.draft import Draft
from giveway._victims.goal import Goal
from giveway._victims.reprieve import Rank, reprieve
from giveway._victims.sets import StepLimit, allowed_sets, if_enough, in_any_order

Scope = Literal["queue", "cluster"]
Priority = tuple[int, int]  # the app's, and then the container's
Limit = tuple[str, Priority]  # a group, and a priority that its victims must be below

LARGE_SET = 8  # beyond so many victims, fewer swaps are tried
_STEPS = 200  # of the search for a replacement on one node, beyond one for each candidate


class Priorities:
    """The priorities of a claim's candidates, by group."""

    def __init__(self, ledger: Ledger, apps: Iterable[str], scope: Scope, rank: Rank) -> None:
        self._ledger = ledger
        self._rank = rank
        self._by_leaf = scope == "queue"
        self._apps: dict[str, set[str]] = {}  # by group
        for app in apps:
            self._apps.setdefault(self.group_of(app), set()).add(app)
        self._lowest: dict[str, Priority | None] = {}
        self._nodes: dict[str, list[tuple[Priority, str]]] = {}
        self._mixed: set[str] = set()  # the apps whose containers differ in priority

    def group_of(self, app: str) -> str:
        """Return the name of an app's group."""
        return self.group_of_leaf(self._ledger.apps[app].queue)

    def group_of_leaf(self, leaf: str) -> str:
        """Return the name of the group of a leaf's apps."""
        return leaf if self._by_leaf else ""

    def of(self, container: Container, draft: Draft) -> Priority:
        """Return a container's priority, or that of the most important one that would die with it."""
        priority = container.priority
        if container.app in self._mixed:
            dying = draft.taken.dying_with(with_its_gang(container, draft.taken))
            priority = max(each.priority for each in dying)
        return self._ledger.apps[container.app].priority, priority

    def may_have_lesser(self, container: Container) -> bool:
        """Say quickly whether a container's group may have containers of a lower priority."""
        app = self._ledger.apps[container.app]
        group = app.queue if self._by_leaf else ""
        lowest = self._lowest[group] if group in self._lowest else self._lowest_in(group)
        return lowest is not None and ((app.priority, container.priority) > lowest or app.id in self._mixed)

    def above_lowest(self, container: Container, draft: Draft) -> Priority | None:
        """Return a container's priority if its group has a lower one, and otherwise None."""
        lowest = self._lowest_in(self.group_of(container.app))
        if lowest is None:
            return None
        priority = self.of(container, draft)
        return priority if priority > lowest else None

    def nodes_by_lowest(self, group: str) -> Sequence[tuple[Priority, str]]:
        """Return the nodes on which a group has candidates, sorted, each with their lowest priority."""
        if group not in self._nodes:
            lowest: dict[str, Priority] = {}
            for app in self._apps[group]:
                for each in running(self._ledger.containers_by_app.get(app, {}).values()):
                    own = self._ledger.apps[app].priority, each.priority
                    lowest[each.node] = min(own, lowest.get(each.node, own))
            self._nodes[group] = sorted((own, node) for node, own in lowest.items())
        return self._nodes[group]

    def nodes_below(self, group: str, priority: Priority) -> Iterable[str]:
        """Yield the nodes on which a group has candidates of a lower priority."""
        for own, node in self.nodes_by_lowest(group):
            if own >= priority:
                return
            yield node

    def threshold(
        self, draft: Draft, node: str, group: str, size: Resource, least: Priority
    ) -> Priority | None:
        """Return the priority up to which a group's containers must go for a size to fit a node, or None.

        If it fits already, that is `least`.
        """
        lack = size.beyond(draft.room_on(node))
        if not lack:
            return least
        for priority, freed in sorted(self._left_on(draft, node, group), key=operator.itemgetter(0)):
            if not (lack := lack.beyond(freed)):
                return priority
        return None

    def room_below(self, draft: Draft, node: str, limit: Limit) -> Resource:
        """Return a node's room if all of a group's containers below a priority went."""
        group, priority = limit
        lower = [size for own, size in self._left_on(draft, node, group) if own < priority]
        return draft.room_on(node) + Resource.sum(lower)

    def replacement(
        self,
        base: Draft,
        goal: Goal,
        candidates: Sequence[Container],
        limit: Limit,
        kept: Sequence[Container] = (),
        steps: StepLimit | None = None,
    ) -> Draft | None:
        """Meet a goal with the victims to be `kept`, and with a group's candidates below a priority."""
        priority, kept_ids = limit[1], {each.id for each in kept}
        lower = [each for each in candidates if each.id not in kept_ids and self._is_below(each, base, limit)]
        if not lower:
            return None
        apps = self._ledger.apps
        for found in allowed_sets(base, goal, lower, steps or StepLimit(_STEPS + len(lower)), kept):
            draft = reprieve(base, goal, found, self._rank)
            before = (in_any_order(base, goal, kept) if kept else None) or base
            added = [
                (apps[each.app].priority, each.priority)
                for each in draft.taken.own
                if each not in before.taken
            ]
            if all(each < priority for each in added) and goal.is_owed(draft):
                return draft
        return None

    def swap(
        self, base: Draft, goal: Goal, draft: Draft, candidates: Callable[[], Sequence[Container]]
    ) -> Draft | None:
        """Return a draft in which less important containers take the place of one victim, or None."""
        named, failed = draft.named[len(base.named) :], set[Hashable]()
        bare = _without_places(base, draft)
        for unit, limit in self.important_victims(base, draft):
            kind = limit, unit[0].app, tuple((victim.node, victim.size) for victim in unit)
            if kind in failed:
                continue
            others = [each for each in named if each not in unit]
            better = None
            if self._may_replace(goal, bare, unit, limit, candidates()):
                better = self.replacement(base, goal, candidates(), limit, others)
            if better is None and goal.at_floor and len(named) <= LARGE_SET:
                # Other less important victims may have used up what their queue can lose.
                fewer = [each for each in others if not self._is_below(each, base, limit)]
                if len(fewer) < len(others):
                    better = self.replacement(base, goal, candidates(), limit, fewer)
            if better and not all(victim in better.taken for victim in unit):
                return better
            failed.add(kind)
        return None

    def _may_replace(
        self,
        goal: Goal,
        draft: Draft,
        unit: Sequence[Container],
        limit: Limit,
        candidates: Sequence[Container],
    ) -> bool:
        """Say quickly whether the less important candidates that are left could stand in for a victim."""
        (group, priority), apps = limit, self._ledger.apps
        lower = (
            each
            for each in candidates
            if (apps[each.app].priority, each.priority) < priority
            and self.group_of(each.app) == group
            and (each not in draft.taken or each in unit or each not in draft.named)
        )
        return if_enough(lower, goal.missing(draft, unit).at_least, self._ledger) is not None

    def important_victims(self, base: Draft, draft: Draft) -> Iterator[tuple[list[Container], Limit]]:
        """Yield those of a draft's victims beyond `base` whose group has less important containers.

        An app that dies whole is one victim, with the priority of its most important container.
        """
        by_app: dict[str, list[Container]] = {}
        for victim in draft.taken.own[len(base.taken.own) :]:
            by_app.setdefault(victim.app, []).append(victim)
        for name, victims in by_app.items():
            app, group = self._ledger.apps[name], self.group_of(name)
            lowest = self._lowest_in(group)
            if lowest is None:
                continue
            is_tied = (name in self._mixed or is_gang(app)) and self._dies_whole(app, draft)
            for unit in [victims] if is_tied else [[each] for each in victims if each in draft.named]:
                priority = app.priority, max(victim.priority for victim in unit)
                if priority > lowest:
                    yield unit, (group, priority)

    def would_do_instead(self, other: Draft, draft: Draft) -> bool:
        """Say whether all of the other's victims are less important than one of a draft's, in its group."""
        apps = self._ledger.apps
        return any(
            all(
                self.group_of(each.app) == group and (apps[each.app].priority, each.priority) < priority
                for each in other.taken.own
            )
            for _, (group, priority) in self.important_victims(draft.emptied(), draft)
        )

    def _left_on(self, draft: Draft, node: str, group: str) -> list[tuple[Priority, Resource]]:
        """Return the priority and the size of each of a group's candidates on a node that is not taken."""
        apps, members = self._ledger.apps, self._apps.get(group, ())
        return [
            ((apps[each.app].priority, each.priority), each.size)
            for each in draft.filter.candidates.on(node)
            if each.app in members and each not in draft.taken
        ]

    def _is_below(self, container: Container, draft: Draft, limit: Limit) -> bool:
        return self.group_of(container.app) == limit[0] and self.of(container, draft) < limit[1]

    def _dies_whole(self, app: App, draft: Draft) -> bool:
        members = running_members(self._ledger, app.id)
        has_end = is_gang(app) or any(member.master for member in members)
        return has_end and all(member in draft.taken for member in members)

    def _lowest_in(self, group: str) -> Priority | None:
        """Return a group's lowest priority, or None if all its candidates have the same."""
        if group not in self._lowest:
            found: set[Priority] = set()
            for app in self._apps.get(group, ()):
                own = {each.priority for each in self._ledger.containers_by_app.get(app, {}).values()}
                found.update((self._ledger.apps[app].priority, priority) for priority in own)
                if len(own) > 1:
                    self._mixed.add(app)
            self._lowest[group] = min(found) if len(found) > 1 else None
        return self._lowest[group]


def _without_places(base: Draft, draft: Draft) -> Draft:
    """Return a draft's victims on top of `base`, without any places that it has gained."""
    if draft.places == base.places:
        return draft
    bare = base.branch()
    bare.take(draft.taken.own[len(base.taken.own) :])
    bare.named = draft.named
    return bare
