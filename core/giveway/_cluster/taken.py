"""The containers that are already on their way out."""

import functools
import operator
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Sequence

from giveway._cluster.cluster import ClusterView
from giveway._model.entities import App, Container, lineage, running
from giveway._model.reason import Reason
from giveway._model.usage import UNUSED, Usage

Owner = Callable[[App], Hashable]
"""A way to add containers up: by app, by user, or by the queues of one depth."""

_APP: Owner = operator.attrgetter("id")
_USER: Owner = operator.attrgetter("queue", "user")


class Taken:
    """The containers that are dying, and those picked so far in this round, in that order.

    It has the same totals as a cluster. `container in taken` says whether one is among them.
    """

    __slots__ = ("_below", "_cluster", "_filed", "_ids", "_listed", "_tallies")

    def __init__(self, cluster: ClusterView, below: "Taken | None" = None) -> None:
        self._cluster = cluster
        self._below = below
        self._listed: list[Container] = []
        self._ids: set[str] = set()
        # A rule asks for few kinds of total, so each is brought up to date only on demand.
        # Each entry begins with how many of the containers it has seen. A tally includes those below too.
        self._tallies: dict[Owner, tuple[int, int, dict[tuple[Hashable, str], Usage]]] = {}
        self._filed: dict[Owner, tuple[int, defaultdict[Hashable, list[Container]]]] = {}

    def __contains__(self, container: Container) -> bool:
        layer: Taken | None = self
        while layer is not None:
            if container.id in layer._ids:
                return True
            layer = layer._below
        return False

    def __iter__(self) -> Iterator[Container]:
        yield from self._below or ()
        yield from self._listed

    def __len__(self) -> int:
        return len(self._listed) + len(self._below or ())

    def queue_usage(self, queue: str, partition: str = "") -> Usage:
        """Return the totals of a queue at any level, with all that is below it."""
        return self._total(_at_depth_of(queue), (queue, partition))

    def user_usage(self, queue: str, user: str, partition: str = "") -> Usage:
        """Return the totals of one user in one leaf."""
        return self._total(_USER, ((queue, user), partition))

    def app_usage(self, app: str, partition: str = "") -> Usage:
        """Return the totals of one app."""
        return self._total(_APP, (app, partition))

    def of_app(self, app: str) -> list[Container]:
        """Return those of one app."""
        return self._members(_APP, app)

    def in_queue(self, queue: str) -> list[Container]:
        """Return those in and below one queue."""
        return self._members(_at_depth_of(queue), queue)

    def dying_with(self, victims: Sequence[Container]) -> Sequence[Container]:
        """Return victims, and then all that is not yet taken of any app whose master is among them."""
        if not (doomed := {victim.app for victim in victims if victim.master and not victim.reserved}):
            return victims
        listed = {victim.id for victim in victims}
        others = [
            container
            for app in doomed
            for container in running(self._cluster.containers_of(app))
            if container.id not in listed and container not in self
        ]
        return [*victims, *sorted(others, key=lambda container: (container.app, container.id))]

    def _add(self, container: Container) -> None:
        if container.id not in self._ids:
            self._ids.add(container.id)
            self._listed.append(container)

    def _copy(self) -> "Taken":
        copy = Taken(self._cluster, self._below)
        if self._listed:
            copy._listed, copy._ids = self._listed.copy(), self._ids.copy()
            for owner_of, (seen, beneath, totals) in self._tallies.items():
                copy._tallies[owner_of] = seen, beneath, totals.copy()
        return copy

    def _total(self, owner_of: Owner, account: tuple[Hashable, str]) -> Usage:
        below, listed = self._below, self._listed
        if not listed:
            return UNUSED if below is None else below._total(owner_of, account)
        beneath = 0 if below is None else len(below._listed)
        seen, seen_beneath, totals = self._tallies.get(owner_of) or (0, beneath, {})
        if seen_beneath != beneath:
            seen, totals = 0, {}
        if seen < len(listed):
            ledger = self._cluster._ledger
            for container in listed[seen:]:
                its = owner_of(ledger.apps[container.app]), ledger.nodes[container.node].partition
                so_far = totals.get(its) or (UNUSED if below is None else below._total(owner_of, its))
                totals[its] = so_far._with(container)
            self._tallies[owner_of] = len(listed), beneath, totals
        return totals.get(account) or (UNUSED if below is None else below._total(owner_of, account))

    def _members(self, owner_of: Owner, owner: str) -> list[Container]:
        seen, members = self._filed.get(owner_of) or (0, defaultdict(list))
        for container in self._listed[seen:]:
            members[owner_of(self._cluster.app_of(container))].append(container)
        self._filed[owner_of] = len(self._listed), members
        below = [] if self._below is None else self._below._members(owner_of, owner)
        return below + members.get(owner, [])


@functools.lru_cache(maxsize=16384)
def _at_depth_of(queue: str) -> Owner:
    return _at_depth(queue.count(".") + 1)


@functools.cache
def _at_depth(depth: int) -> Owner:
    def ancestor(app: App) -> str | None:
        queues = lineage(app.queue)
        return queues[-depth] if depth <= len(queues) else None

    return ancestor


Rule = Callable[[Container, Taken], Reason | None]
"""Says why a container may not go, given what is already taken, or None if it may.

It must be pure, and what it refuses it must also refuse once more is taken.
"""
