"""Who may start next, and in which order. These are the limits that the claims count with."""

from collections.abc import Callable, Container, Iterator, Mapping, Sequence

from giveway import App, Resource
from giveway.plugin import Want
from giveway_capacity._context import Context
from giveway_capacity._demand.leaf import Demand, is_within, total_of

Rooms = tuple[Mapping[str, int], Mapping[str, int] | None]


class Line:
    """The apps that may still start something in one partition. An app that is passed over leaves it."""

    def __init__(
        self,
        context: Context,
        partition: str,
        has_room_for: Callable[[Resource], bool],
        no_room_for: Container[Resource],
        *,
        within_guarantee: bool,
        borrowing: bool = False,
        ignore_limits: bool = False,
    ) -> None:
        self._context = context
        self._cluster = context.cluster
        self._partition = partition
        self._asked_for = "" if borrowing else partition
        self._within_guarantee = within_guarantee
        self._ignore_limits = ignore_limits
        self._no_room_for = no_room_for
        self._passed: set[str] = set()
        sizes_in = context.cluster.sizes_asked_in
        self._leaves = {
            leaf for leaf in context.cluster.asking_by_leaf if any(map(has_room_for, sizes_in(leaf)))
        }
        self._has_room_for = has_room_for
        self._ranks: dict[str, tuple[object, ...]] = {}

    def leaves(self) -> Iterator[str]:
        """Yield the least served leaf, again and again, until each has been left."""
        while self._leaves:
            yield (
                min(self._leaves, key=self._rank_from_the_top) if len(self._leaves) > 1 else min(self._leaves)
            )

    def candidates(self, leaf: str) -> Iterator[Sequence[Want]]:
        """Yield what a leaf could start, in order. If the caller takes none of it, the leaf is left."""
        rooms = self._rooms(leaf)
        due, holders, passed = rooms[1], self._context.round.holders, self._passed
        sizes = self._cluster.sizes_asked_in(leaf)
        if viable := {
            size for size in sizes if self._has_room_for(size) and (due is None or is_within(size, due))
        }:
            demand = Demand(self._context, leaf)
            for app in demand.apps:
                if len(app.requests) == 1:
                    size = app.requests[0].size
                    if size not in viable or (size in self._no_room_for and app.id not in holders):
                        continue
                if app.id not in passed:
                    yield from self._candidates_of(app, demand, rooms)
                    if not demand.users:  # a user's limit can rise as others start
                        passed.add(app.id)
        self._leaves.remove(leaf)

    def _candidates_of(self, app: App, demand: Demand, rooms: Rooms) -> Iterator[Sequence[Want]]:
        for bundle in self._context.round.bundles(app):
            request = bundle[0].request
            if request.partition == self._asked_for and self._allows(demand, app, total_of(bundle), rooms):
                yield bundle
            if request.master:
                break

    def note_change(self, leaf: str) -> None:
        if leaf not in self._cluster.asking_by_leaf:
            self._leaves.remove(leaf)
        for queue in self._context.queues.lineage(leaf):
            self._ranks.pop(queue, None)

    def _rooms(self, leaf: str) -> Rooms:
        """Return what is left below the limits, and if that matters, below the guarantee."""
        context, partition = self._context, self._partition
        unlimited = self._ignore_limits or context.may_only_borrow(leaf, partition)
        headroom = {} if unlimited else context.round.headroom(leaf, partition)
        if not self._within_guarantee:
            return headroom, None
        used = self._cluster.queue_usage(leaf, partition).used
        guarantee = context.queues.quota(leaf, partition).guarantee
        return headroom, {name: amount - used[name] for name, amount in guarantee.items()}

    def _allows(
        self,
        demand: Demand,
        app: App,
        size: Resource,
        rooms: Rooms,
    ) -> bool:
        headroom, due = rooms
        if due is not None and not is_within(size, due):
            return False
        if any(amount > headroom.get(name, amount) for name, amount in size.items()):
            return False
        return self._asked_for != self._partition or demand.user_may_add(app.user, self._partition, size)

    def _rank_from_the_top(self, leaf: str) -> list[tuple[object, ...]]:
        return [self._rank(queue) for queue in reversed(self._context.queues.lineage(leaf)[:-1])]

    def _rank(self, queue: str) -> tuple[object, ...]:
        if queue not in self._ranks:
            context, usage = self._context, self._cluster.queue_usage(queue, self._partition)
            guarantee = context.guarantee(queue, self._partition)
            used = usage.held.only(guarantee or context.round.dimensions)
            served = context.in_partition(self._partition).ratio(
                used, guarantee or context.totals[self._partition]
            )
            self._ranks[queue] = not guarantee, served >= 1, -context.options(queue).priority, served, queue
        return self._ranks[queue]
