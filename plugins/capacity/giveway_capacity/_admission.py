"""Who may start next, and in which order. These are the limits that the claims count with."""

from collections.abc import Iterator, Mapping, Sequence

from giveway import App, Resource
from giveway.plugin import Want
from giveway_capacity._context import Context
from giveway_capacity._demand import Demand, total_of


class Line:
    """The apps that may still start something in one partition. An app that is passed over leaves it."""

    def __init__(
        self,
        context: Context,
        partition: str,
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
        self._order = context.in_partition(partition)
        self._passed: set[str] = set()
        self._asking: dict[str, list[str]] = {}
        for app in context.cluster.asking.values():
            if any(request.count and request.partition == self._asked_for for request in app.requests):
                self._asking.setdefault(app.queue, []).append(app.id)
        self._demands: dict[str, Demand] = {}
        self._ranks: dict[str, tuple[object, ...]] = {}

    def leaves(self) -> Iterator[str]:
        """Yield the least served leaf, again and again, until each has been left."""
        while self._asking:
            yield (
                min(self._asking, key=self._rank_from_the_top)
                if len(self._asking) > 1
                else next(iter(self._asking))
            )

    def candidates(self, leaf: str) -> Iterator[Sequence[Want]]:
        """Yield what a leaf could start, in order. If the caller takes none of it, the leaf is left."""
        asking = self._cluster.asking
        if leaf not in self._demands:
            self._demands[leaf] = Demand(
                self._context, leaf, [asking[app] for app in self._asking[leaf] if app in asking]
            )
        demand, rooms = self._demands[leaf], self._rooms(leaf)
        for app in demand.apps:
            if app.id not in self._passed:
                for bundle in self._context.round.bundles(app):
                    if bundle[0].request.partition == self._asked_for and self._allows(
                        demand, app, total_of(bundle), rooms
                    ):
                        yield bundle
                    if bundle[0].request.master:
                        break
                if not demand.users:  # a user's limit can rise as others start
                    self._passed.add(app.id)
        del self._asking[leaf]

    def note_change(self, leaf: str) -> None:
        del self._demands[leaf]
        for queue in self._context.queues.lineage(leaf):
            self._ranks.pop(queue, None)

    def _rooms(self, leaf: str) -> tuple[Mapping[str, int], Mapping[str, int] | None]:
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
        rooms: tuple[Mapping[str, int], Mapping[str, int] | None],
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
            used = (usage.used + usage.reserved).only(guarantee or context.round.dimensions)
            served = self._order.ratio(used, guarantee or context.totals[self._partition])
            self._ranks[queue] = not guarantee, served >= 1, -context.options(queue).priority, served, queue
        return self._ranks[queue]


def is_within(size: Resource, due: Mapping[str, int]) -> bool:
    """A request is within a guarantee if it asks for a dimension that is named, and fits in all that are."""
    return any(name in due for name in size) and all(size[name] <= room for name, room in due.items())
