"""Placement: the least served queue first, within its limits."""

from collections.abc import Callable, Iterator, Sequence

from giveway import Node, Resource, Start
from giveway.plugin import Pick, Release, Want
from giveway_capacity._admission import Line
from giveway_capacity._context import Context
from giveway_capacity._demand import total_of
from giveway_capacity._lazy import back_under_limits, make_way
from giveway_capacity._reserving import honour_reservations, reserve

Answer = Start | Release | Pick


def place(context: Context, nodes: Sequence[Node]) -> Iterator[Answer]:
    yield from back_under_limits(context)
    yield from honour_reservations(context, nodes)
    if not context.cluster.asking:
        return
    for offered in [nodes] if context.settings.best_fit else [[node] for node in nodes]:
        for partition in sorted({node.partition for node in offered}):
            yield from _Offer(context, partition, offered, nodes).own_requests()
        for partition in sorted(
            {node.partition for node in offered} & context.cluster.shared_partitions - {""}
        ):
            yield from _Offer(context, partition, offered, nodes).borrowers()


class _Offer:
    """Some nodes of one partition. A gang may also use the others that are offered in the same call."""

    def __init__(
        self, context: Context, partition: str, nodes: Sequence[Node], all_nodes: Sequence[Node]
    ) -> None:
        self._context = context
        self._partition = partition
        self._nodes = [node for node in nodes if node.partition == partition]
        self._all_nodes = all_nodes
        self._too_large: set[Resource] = set()

    def own_requests(self) -> Iterator[Answer]:
        """What is within a guarantee starts before what borrows, which would only be preempted for it."""
        context, settings = self._context, self._context.settings
        if not settings.hadoop_rounding:
            yield from self._serve(self._seat, within_guarantee=True)
        if context.round.killable:
            yield from self._serve(self._seat_or_make_way, within_guarantee=True, ignore_limits=True)
        yield from self._serve(self._seat, within_guarantee=False)
        if settings.reserve_from is not None:
            yield from self._serve(
                lambda bundle: reserve(context, bundle, self._open(self._nodes)), within_guarantee=True
            )

    def borrowers(self) -> Iterator[Answer]:
        return self._serve(self._seat, within_guarantee=False, borrowing=True)

    def _serve(self, attempt: Callable[[Sequence[Want]], Answer | None], **terms: bool) -> Iterator[Answer]:
        if not self._context.cluster.asking:
            return
        line = Line(self._context, self._partition, **terms)
        for leaf in line.leaves():
            if answer := next(filter(None, map(attempt, line.candidates(leaf))), None):
                yield answer
                line.note_change(leaf)

    def _seat_or_make_way(self, bundle: Sequence[Want]) -> Answer | None:
        leaf = self._context.cluster.apps[bundle[0].app].queue
        headroom = self._context.round.headroom(leaf, self._partition)
        size = total_of(bundle)
        start = self._seat(bundle) if all(size[name] <= room for name, room in headroom.items()) else None
        return start or make_way(self._context, bundle, self._open(self._nodes))

    def _seat(self, bundle: Sequence[Want]) -> Start | None:
        context, free, size = self._context, self._context.cluster.free, bundle[0].request.size
        if len(bundle) > 1 or bundle[0].count > 1:
            nodes = [node for node in self._all_nodes if node.partition == self._partition and free(node.id)]
        elif size in self._too_large:
            return None
        elif not (nodes := [node for node in self._nodes if size.fits(free(node.id))]):
            self._too_large.add(size)
        if context.settings.best_fit and len(nodes) > 1:
            scale = context.cluster.partitions[self._partition].only(size)
            nodes.sort(key=lambda node: free(node.id).dominant_share(scale))
        return context.round.seat(bundle, self._open(nodes))

    def _open(self, nodes: Sequence[Node]) -> Sequence[Node]:
        reserved = {reservation.node for reservation in self._context.cluster.reservations.values()}
        return [node for node in nodes if node.id not in reserved] if reserved else nodes
