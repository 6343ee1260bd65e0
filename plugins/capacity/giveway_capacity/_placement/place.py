"""Placement: the least served queue first, within its limits."""

import functools
import itertools
import operator
from collections.abc import Callable, Iterable, Iterator, Sequence

from giveway import Node, Resource, Start
from giveway.plugin import Pick, Release, Want
from giveway_capacity._context import Context
from giveway_capacity._demand.leaf import total_of
from giveway_capacity._placement.lazy_kills import back_under_limits, make_way
from giveway_capacity._placement.order import Line
from giveway_capacity._placement.reservations import honour_reservations, reserve

Answer = Start | Release | Pick

_id_of = operator.attrgetter("id")


def place(context: Context, nodes: Sequence[Node]) -> Iterator[Answer]:
    cluster = context.cluster
    if context.round.killable:
        yield from back_under_limits(context)
    if cluster.reservations:
        yield from honour_reservations(context, nodes)
    for offered in [nodes] if context.settings.best_fit else ([node] for node in nodes):
        if not cluster.asking:
            return
        partitions = (
            {node.partition for node in offered} if len(context.totals) > 1 else context.totals.keys()
        )
        offers = [_Offer(context, partition, offered, nodes) for partition in sorted(partitions)]
        for offer in offers:
            yield from offer.own_requests()
        for offer in offers if cluster.shared_partitions else ():
            yield from offer.borrowers()


def _is_contested(context: Context) -> bool:
    """The order of service cannot matter to a single request."""
    asking = context.cluster.asking
    return len(asking) > 1 or any(len(app.requests) > 1 for app in asking.values())


class _Offer:
    """Some nodes of one partition. A gang may also use the others that are offered in the same call."""

    def __init__(
        self, context: Context, partition: str, nodes: Sequence[Node], all_nodes: Sequence[Node]
    ) -> None:
        self._context = context
        self._partition = partition
        self._nodes = (
            nodes if len(context.totals) == 1 else [node for node in nodes if node.partition == partition]
        )
        self._all_nodes = all_nodes
        self._no_room_for: set[Resource] = set()

    def own_requests(self) -> Iterator[Answer]:
        """What is within a guarantee starts before what borrows, which would only be preempted for it."""
        context, settings = self._context, self._context.settings
        is_full = (
            context.cluster.queue_usage("root", self._partition).used
            == context.cluster.partitions[self._partition]
        )
        if is_full and not context.round.killable:
            return
        if not settings.hadoop_rounding and _is_contested(context):
            yield from self._serve(self._seat, within_guarantee=True)
        if context.round.killable:
            yield from self._serve(self._seat_or_make_way, within_guarantee=True, ignore_limits=True)
        yield from self._serve(self._seat, within_guarantee=False)
        if settings.reserve_from is not None:
            yield from self._serve(
                lambda bundle: reserve(context, bundle, list(self._open(self._nodes))), within_guarantee=True
            )

    def borrowers(self) -> Iterator[Answer]:
        if self._partition and self._partition in self._context.cluster.shared_partitions:
            yield from self._serve(self._seat, within_guarantee=False, borrowing=True)

    def _serve(self, attempt: Callable[[Sequence[Want]], Answer | None], **terms: bool) -> Iterator[Answer]:
        if not self._context.cluster.asking:
            return
        # Only a start on free room is ruled out by the lack of it.
        if attempt == self._seat:
            line = Line(self._context, self._partition, self._has_room_for, self._no_room_for, **terms)
        else:
            line = Line(self._context, self._partition, lambda size: True, (), **terms)
        for leaf in line.leaves():
            if answer := next(filter(None, map(attempt, line.candidates(leaf))), None):
                yield answer
                line.note_change(leaf)

    def _has_room_for(self, size: Resource) -> bool:
        return self._context.cluster.has_room_for(size, self._partition)

    def _seat_or_make_way(self, bundle: Sequence[Want]) -> Answer | None:
        leaf = self._context.cluster.apps[bundle[0].app].queue
        headroom = self._context.round.headroom(leaf, self._partition)
        size = total_of(bundle)
        start = self._seat(bundle) if all(size[name] <= room for name, room in headroom.items()) else None
        return start or make_way(self._context, bundle, list(self._open(self._nodes)))

    def _seat(self, bundle: Sequence[Want]) -> Start | None:
        context = self._context
        is_gang = len(bundle) > 1 or bundle[0].count > 1
        smallest = functools.reduce(operator.and_, (want.request.size for want in bundle))
        if context.settings.best_fit:
            nodes: Iterable[Node] = self._fullest_first(smallest)
        else:
            offered = self._all_nodes if is_gang else self._nodes
            nodes = (
                n
                for n in offered
                if n.partition == self._partition and smallest.fits(context.cluster.free(n.id))
            )
        if (first := next(nodes := iter(nodes), None)) is None:
            self._no_room_for.add(smallest)
            return None
        open_nodes, again = itertools.tee(self._open(itertools.chain([first], nodes)))
        start = context.round.seat(bundle, open_nodes)
        if start is None and not any(smallest.fits(context.round.room(node.id)) for node in again):
            self._no_room_for.add(smallest)  # what is free is held
        return start

    def _fullest_first(self, size: Resource) -> Iterator[Node]:
        cluster = self._context.cluster
        if not (groups := cluster.nodes_with_room(size, self._partition)):
            return
        scale = cluster.partitions[self._partition].only(size)
        groups.sort(key=lambda group: (group[0].dominant_share(scale), sorted(group[0].items())))
        offered = set(map(_id_of, self._nodes))
        for _, nodes in groups:
            yield from (node for node in sorted(nodes, key=_id_of) if node.id in offered)

    def _open(self, nodes: Iterable[Node]) -> Iterable[Node]:
        reserved = {reservation.node for reservation in self._context.cluster.reservations.values()}
        return (node for node in nodes if node.id not in reserved) if reserved else nodes
