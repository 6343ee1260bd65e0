"""Which leaf and which app may start next, under the same limits that the claims count with."""

import math
from collections.abc import Iterator, Mapping, Sequence

from giveway import App, Resource
from giveway.plugin import Round, Want
from giveway_capacity._choices import Choices
from giveway_capacity._demand.leaf import Demand, is_within, total_of
from giveway_capacity._placement.free_room import FreeRoom
from giveway_capacity._quotas import Quotas
from giveway_capacity._settings import Settings

# What a leaf has left below its limits and, if that matters, below its guarantee.
Rooms = tuple[Mapping[str, int], Mapping[str, int] | None]


class SchedulingOrder:
    """Goes through the apps that may still start something in one partition.

    An app that is passed over is not tried again. With `room`, what cannot fit is ruled out early. With
    `within_guarantee`, only what keeps a leaf within its guarantee is tried. With `borrowing`, the requests
    are those for the default partition.
    """

    def __init__(
        self,
        round: Round,
        settings: Settings,
        quotas: Quotas,
        choices: Choices,
        partition: str,
        room: FreeRoom | None,
        *,
        within_guarantee: bool,
        borrowing: bool = False,
        ignore_limits: bool = False,
    ) -> None:
        self._round = round
        self._cluster = round.cluster
        self._queues = round.queues
        self._settings = settings
        self._quotas = quotas
        self._arithmetic = quotas.arithmetic
        self._choices = choices
        self._partition = partition
        self._asked_for = "" if borrowing else partition
        self._within_guarantee = within_guarantee
        self._ignore_limits = ignore_limits
        self._room = room
        self._passed: set[str] = set()
        self._sort_keys: dict[str, tuple[object, ...]] = {}
        self._leaves = {leaf for leaf in round.cluster.asking_by_leaf if self._viable(leaf)}

    def leaves(self) -> Iterator[str]:
        """Yield the least served leaf, again and again, until no leaf has a candidate."""
        while self._leaves:
            if len(self._leaves) == 1:
                yield min(self._leaves)  # saves working out its key
            else:
                yield min(self._leaves, key=self._path_sort_key)

    def candidates(self, leaf: str) -> Iterator[Sequence[Want]]:
        """Yield the bundles that a leaf could start, in order. If none is taken, drop the leaf."""
        if viable := self._viable(leaf):
            rooms, passed = self._rooms(leaf), self._passed
            holders, holding = self._round.holders, self._cluster.holding
            unusable = self._room.unusable if self._room else ()
            demand = Demand(self._round, self._settings, self._quotas, self._choices, leaf)
            for app in demand.apps:
                if len(app.requests) == 1:
                    size = app.requests[0].size
                    most = viable.get(size)
                    if not most or (app.gang > most and app.id not in holding):
                        continue
                    if unusable and size in unusable and app.id not in holders:
                        continue
                if app.id not in passed:
                    yield from self._candidates_of(app, demand, rooms)
                    if not demand.users:  # a user's limit can rise as others start
                        passed.add(app.id)
        self._leaves.remove(leaf)

    def _viable(self, leaf: str) -> dict[Resource, float]:
        """Return the sizes that a leaf asks for and could start, each with how many at most."""
        due = self._due(leaf)
        if due is not None and max(due.values(), default=0) <= 0:
            return {}
        viable: dict[Resource, float] = {}
        for size in self._cluster.sizes_asked_in(leaf):
            most = self._room.count(size) if self._room else math.inf
            if most and (due is None or is_within(size, due)):
                viable[size] = most
        return viable

    def _candidates_of(self, app: App, demand: Demand, rooms: Rooms) -> Iterator[Sequence[Want]]:
        """Yield the bundles that an app may start. Nothing starts before its master."""
        for bundle in self._round.bundles(app):
            request = bundle[0].request
            if request.partition == self._asked_for and self._allows(demand, app, total_of(bundle), rooms):
                yield bundle
            if request.master:
                break

    def note_change(self, leaf: str) -> None:
        """Forget the sort keys that a start in a leaf has changed, and drop the leaf if it asks no more."""
        if leaf not in self._cluster.asking_by_leaf:
            self._leaves.remove(leaf)
        for queue in self._queues.lineage(leaf):
            self._sort_keys.pop(queue, None)

    def _rooms(self, leaf: str) -> Rooms:
        """Return what is left below the limits, and if that matters, below the guarantee."""
        partition = self._partition
        unlimited = (
            self._ignore_limits or not self._quotas.limits or self._quotas.may_only_borrow(leaf, partition)
        )
        headroom = {} if unlimited else self._round.headroom(leaf, partition)
        return headroom, self._due(leaf)

    def _due(self, leaf: str) -> Mapping[str, int] | None:
        if not self._within_guarantee:
            return None
        used = self._cluster.queue_usage(leaf, self._partition).used
        guarantee = self._queues.quota(leaf, self._partition).guarantee
        return {name: amount - used[name] for name, amount in guarantee.items()}

    def _allows(self, demand: Demand, app: App, size: Resource, rooms: Rooms) -> bool:
        """Say whether a start is within the rooms of its leaf and, unless it borrows, its user's limit."""
        headroom, due = rooms
        if due is not None and not is_within(size, due):
            return False
        if any(amount > headroom.get(name, amount) for name, amount in size.items()):
            return False
        return self._asked_for != self._partition or demand.user_may_add(app.user, self._partition, size)

    def _path_sort_key(self, leaf: str) -> list[tuple[object, ...]]:
        """Return the sort keys of the queues down to a leaf, so that each level of the tree is compared."""
        return [self._sort_key(queue) for queue in reversed(self._queues.lineage(leaf)[:-1])]

    def _sort_key(self, queue: str) -> tuple[object, ...]:
        """Return a queue's key among its siblings.

        Queues with a guarantee come first, and among them those that are below it. Then come the higher
        priority and the less served. A plugin's factor for the queue scales what it has borrowed.
        """
        if queue not in self._sort_keys:
            usage = self._cluster.queue_usage(queue, self._partition)
            guarantee = self._quotas.guarantee(queue, self._partition)
            used = usage.held.only(guarantee or self._arithmetic.dimensions)
            served = self._quotas.in_partition(self._partition).ratio(
                used, guarantee or self._quotas.totals[self._partition]
            )
            priority = self._queues.options(self._settings, queue).priority
            factor = 1 if self._within_guarantee else self._round.weight_factors.get(queue, 1)
            borrowed = (served - 1 if guarantee and served >= 1 else served) / factor
            self._sort_keys[queue] = not guarantee, served >= 1, -priority, borrowed, -factor, queue
        return self._sort_keys[queue]
