"""The containers that are already on their way out."""

from collections import defaultdict
from collections.abc import Iterator

from giveway._cluster import ClusterView
from giveway._usage import UNUSED, Account, Totals, Usage, accounts, usage_of
from giveway._values import Container


class Taken(Totals):
    """The containers that are dying, and those picked so far in this round, in that order.

    It has the same totals as a cluster. `container in taken` says whether one is among them.
    """

    __slots__ = ("_below", "_cluster", "_containers", "_filed", "_totals", "_unfiled")

    def __init__(self, cluster: ClusterView, below: "Taken | None" = None) -> None:
        self._cluster = cluster
        self._below = below
        self._containers: dict[str, Container] = {}
        # Few totals are ever asked for, so containers are filed and summed only on demand.
        self._unfiled: list[Container] = []
        self._filed: defaultdict[Account, list[Container]] = defaultdict(list)
        self._totals: dict[Account, tuple[int, Usage]] = {}  # of so many of the account's containers

    def __contains__(self, container: Container) -> bool:
        return container.id in self._containers or (self._below is not None and container in self._below)

    def __iter__(self) -> Iterator[Container]:
        yield from self._below or ()
        yield from self._containers.values()

    def __len__(self) -> int:
        return len(self._containers) + len(self._below or ())

    def of_app(self, app: str) -> list[Container]:
        """Return those of one app."""
        return [c for partition in self._cluster.partitions for c in self._members(("app", app, partition))]

    def in_queue(self, queue: str) -> list[Container]:
        """Return those in and below one queue."""
        return [
            c for partition in self._cluster.partitions for c in self._members(("queue", queue, partition))
        ]

    def _add(self, container: Container) -> None:
        self._containers[container.id] = container
        self._unfiled.append(container)

    def _copy(self) -> "Taken":
        copy = Taken(self._cluster, self._below)
        if self._containers:
            copy._containers = self._containers.copy()
            copy._unfiled = self._unfiled.copy()
            copy._totals = self._totals.copy()
            copy._filed.update((account, members.copy()) for account, members in self._filed.items())
        return copy

    def _members(self, account: Account) -> list[Container]:
        self._file()
        return [
            *(() if self._below is None else self._below._members(account)),
            *self._filed.get(account, ()),
        ]

    def _usage(self, account: Account) -> Usage:
        below = UNUSED if self._below is None else self._below._usage(account)
        if not self._containers:
            return below
        self._file()
        members, (summed, total) = self._filed.get(account, ()), self._totals.get(account, (0, UNUSED))
        if summed < len(members):
            total += usage_of(members[summed:])
            self._totals[account] = len(members), total
        return below + total

    def _file(self) -> None:
        for container in self._unfiled:
            for account in accounts(self._cluster.app_of(container), self._cluster.partition_of(container)):
                self._filed[account].append(container)
        self._unfiled.clear()
