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

    __slots__ = ("_below", "_cluster", "_containers", "_totals", "_unfiled", "_unsummed")

    def __init__(self, cluster: ClusterView, below: "Taken | None" = None) -> None:
        self._cluster = cluster
        self._below = below
        self._containers: dict[str, Container] = {}
        # Few totals are ever asked for, so containers are filed and summed only on demand.
        self._unfiled: list[Container] = []
        self._unsummed: defaultdict[Account, list[Container]] = defaultdict(list)
        self._totals: dict[Account, Usage] = {}

    def __contains__(self, container: Container) -> bool:
        return container.id in self._containers or (self._below is not None and container in self._below)

    def __iter__(self) -> Iterator[Container]:
        yield from self._below or ()
        yield from self._containers.values()

    def __len__(self) -> int:
        return len(self._containers) + len(self._below or ())

    def _copy(self) -> "Taken":
        copy = Taken(self._cluster, self._below)
        copy._containers = self._containers.copy()
        copy._unfiled = self._unfiled.copy()
        copy._totals = self._totals.copy()
        copy._unsummed.update((account, unsummed.copy()) for account, unsummed in self._unsummed.items())
        return copy

    def _add(self, container: Container) -> None:
        self._containers[container.id] = container
        self._unfiled.append(container)

    def _usage(self, account: Account) -> Usage:
        below = UNUSED if self._below is None else self._below._usage(account)
        if not self._containers:
            return below
        while self._unfiled:
            container = self._unfiled.pop()
            for each in accounts(self._cluster.app_of(container), self._cluster.partition_of(container)):
                self._unsummed[each].append(container)
        if account in self._unsummed:
            self._totals[account] = self._totals.get(account, UNUSED) + usage_of(self._unsummed.pop(account))
        return below + self._totals.get(account, UNUSED)
