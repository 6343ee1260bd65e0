"""The containers that are already on their way out."""

import functools
import operator
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Sequence

from giveway._cluster.ledger import Ledger
from giveway._model.entities import App, Container, lineage, running
from giveway._model.reason import Reason
from giveway._model.resource import Resource
from giveway._model.usage import UNUSED, Usage, with_container

Grouping = Callable[[App], Hashable]
"""A way to add containers up: by app, by user, or by the queues of one depth."""

_BY_APP: Grouping = operator.attrgetter("id")
_BY_USER: Grouping = operator.attrgetter("queue", "user")


class TakenSet:
    """Containers in the order in which they were taken. A trial's set lies on top of the round's."""

    __slots__ = ("_groups", "_totals", "below", "ids", "ledger", "own")

    def __init__(self, ledger: Ledger, below: "TakenSet | None" = None) -> None:
        self.ledger = ledger
        self.below = below
        self.own: list[Container] = []  # those of this layer
        self.ids: set[str] = set()
        # A rule asks for few kinds of total, so each is brought up to date only on demand. Each entry begins
        # with how many containers it has seen in this layer. Totals also note how many there were below.
        self._totals: dict[Grouping, tuple[int, int, dict[tuple[Hashable, str], Usage]]] = {}
        self._groups: dict[Grouping, tuple[int, defaultdict[Hashable, list[Container]]]] = {}

    def __contains__(self, container: Container) -> bool:
        layer: TakenSet | None = self
        while layer is not None:
            if container.id in layer.ids:
                return True
            layer = layer.below
        return False

    def __iter__(self) -> Iterator[Container]:
        if self.below is not None:
            yield from self.below
        yield from self.own

    def add(self, container: Container) -> None:
        """Add a container to this layer, unless it is there already."""
        if container.id not in self.ids:
            self.ids.add(container.id)
            self.own.append(container)

    def copy(self) -> "TakenSet":
        """Return a copy of this layer, on top of the same set."""
        copy = TakenSet(self.ledger, self.below)
        if self.own:
            copy.own, copy.ids = self.own.copy(), self.ids.copy()
            for grouping, (seen, seen_below, totals) in self._totals.items():
                copy._totals[grouping] = seen, seen_below, totals.copy()
        return copy

    def total(self, grouping: Grouping, account: tuple[Hashable, str]) -> Usage:
        """Return the totals of one group in one partition, in all layers."""
        below, own = self.below, self.own
        if not own:
            return UNUSED if below is None else below.total(grouping, account)
        count_below = 0 if below is None else len(below.own)
        seen, seen_below, totals = self._totals.get(grouping) or (0, count_below, {})
        if seen_below != count_below:
            seen, totals = 0, {}
        if seen < len(own):
            apps, nodes = self.ledger.apps, self.ledger.nodes
            for container in own[seen:]:
                key = grouping(apps[container.app]), nodes[container.node].partition
                so_far = totals.get(key) or (UNUSED if below is None else below.total(grouping, key))
                totals[key] = with_container(so_far, container)
            self._totals[grouping] = len(own), count_below, totals
        return totals.get(account) or (UNUSED if below is None else below.total(grouping, account))

    def used_in(self, queue: str, partition: str) -> Resource:
        """Return what the running containers hold that are taken from a queue, in all layers."""
        return self.total(_by_depth_of(queue), (queue, partition)).used

    def members(self, grouping: Grouping, group: str) -> list[Container]:
        """Return the containers of one group, in all layers."""
        seen, members = self._groups.get(grouping) or (0, defaultdict(list))
        for container in self.own[seen:]:
            members[grouping(self.ledger.apps[container.app])].append(container)
        self._groups[grouping] = len(self.own), members
        below = [] if self.below is None else self.below.members(grouping, group)
        return below + members.get(group, [])

    def dying_with(self, victims: Sequence[Container]) -> Sequence[Container]:
        """Return victims, and then all that is not yet taken of any app whose master is among them."""
        ending = {victim.app for victim in victims if victim.master and not victim.reserved}
        if not ending:
            return victims
        listed = {victim.id for victim in victims}
        others = [
            container
            for app in ending
            for container in running(self.ledger.containers_by_app.get(app, {}).values())
            if container.id not in listed and container not in self
        ]
        return [*victims, *sorted(others, key=lambda container: (container.app, container.id))]


class Taken:
    """The containers that are dying, and those picked so far in this round, in that order.

    It has the same totals as a cluster. `container in taken` says whether one is among them.
    """

    __slots__ = ("_set",)

    def __init__(self, taken: TakenSet) -> None:
        self._set = taken

    def __contains__(self, container: Container) -> bool:
        layer: TakenSet | None = self._set
        while layer is not None:  # as in `TakenSet`, which saves a call in every rule
            if container.id in layer.ids:
                return True
            layer = layer.below
        return False

    def __iter__(self) -> Iterator[Container]:
        return iter(self._set)

    def __len__(self) -> int:
        count = 0
        layer: TakenSet | None = self._set
        while layer is not None:
            count += len(layer.own)
            layer = layer.below
        return count

    def queue_usage(self, queue: str, partition: str = "") -> Usage:
        """Return the totals of a queue at any level, with all that is below it."""
        return self._set.total(_by_depth_of(queue), (queue, partition))

    def user_usage(self, queue: str, user: str, partition: str = "") -> Usage:
        """Return the totals of one user in one leaf."""
        return self._set.total(_BY_USER, ((queue, user), partition))

    def app_usage(self, app: str, partition: str = "") -> Usage:
        """Return the totals of one app."""
        return self._set.total(_BY_APP, (app, partition))

    def of_app(self, app: str) -> list[Container]:
        """Return the taken containers of one app."""
        return self._set.members(_BY_APP, app)

    def in_queue(self, queue: str) -> list[Container]:
        """Return the taken containers in and below one queue."""
        return self._set.members(_by_depth_of(queue), queue)

    def dying_with(self, victims: Sequence[Container]) -> Sequence[Container]:
        """Return victims, and then all that is not yet taken of any app whose master is among them."""
        return self._set.dying_with(victims)


Rule = Callable[[Container, Taken], Reason | None]
"""Says why a container may not go, given what is already taken, or None if it may.

It must be pure. If it rejects a container, it must still reject it after more victims have been chosen.
"""


@functools.lru_cache(maxsize=16384)
def _by_depth_of(queue: str) -> Grouping:
    return _by_depth(queue.count(".") + 1)


@functools.cache
def _by_depth(depth: int) -> Grouping:
    """Return the grouping of apps by their ancestor at one depth. The root is at depth 1."""

    def ancestor(app: App) -> str | None:
        queues = lineage(app.queue)
        return queues[-depth] if depth <= len(queues) else None

    return ancestor
