"""Placement: the least served queue first, within its limits."""

import functools
import itertools
import operator
from collections.abc import Callable, Iterable, Iterator, Sequence

from giveway import Node, Start
from giveway.plugin import ClusterView, Pick, Release, Round, Want
from giveway_capacity._choices import Choices
from giveway_capacity._demand.leaf import total_of
from giveway_capacity._placement.free_room import FreeRoom, anything_fits, anything_fits_after, fullest_first
from giveway_capacity._placement.lazy_kills import back_under_limits, kill_to_start
from giveway_capacity._placement.reserve_nodes import reserve_node, settle_reservations
from giveway_capacity._placement.scheduling_order import SchedulingOrder
from giveway_capacity._quotas import Quotas
from giveway_capacity._settings import Settings

Answer = Start | Release | Pick


def place(
    round: Round, settings: Settings, quotas: Quotas, choices: Choices, nodes: Sequence[Node]
) -> Iterable[Answer]:
    """Return what to start, reserve, release or kill on the offered nodes.

    Most rounds of a long-lived host start one thing or nothing. That is returned as a list, which spares the
    engine a copy of the cluster.
    """
    cluster = round.cluster
    if round.killable or cluster.reservations or settings.reserve_from is not None:
        return _answers(round, settings, quotas, choices, nodes)
    if settings.best_fit and quotas.is_unrestricted and (bundle := _all_that_is_asked(round)):
        request = bundle[0].request
        start = round.seat(bundle, fullest_first(cluster, request.size, request.partition, nodes))
        return [start] if start else []
    if not anything_fits(cluster):
        return []
    answers = _answers(round, settings, quotas, choices, nodes)
    first = next(answers, None)
    if first is None:
        return []
    is_last = isinstance(first, Start) and not anything_fits_after(cluster, first)
    return [first] if is_last else itertools.chain([first], answers)


def _all_that_is_asked(round: Round) -> Sequence[Want] | None:
    """Return a bundle of one request, if nothing else is asked for. Then there is no order to work out."""
    asking = round.cluster.asking
    if len(asking) != 1:
        return None
    (app,) = asking.values()
    if len(app.requests) != 1:
        return None
    bundle = next(iter(round.bundles(app)), None)
    return bundle if bundle and bundle[0].count == app.requests[0].count else None


def _answers(
    round: Round, settings: Settings, quotas: Quotas, choices: Choices, nodes: Sequence[Node]
) -> Iterator[Answer]:
    """Yield each answer in turn. The engine applies it before it asks for the next."""
    cluster = round.cluster
    if round.killable:
        yield from back_under_limits(round, quotas)
    if cluster.reservations:
        yield from settle_reservations(round, nodes, choices)
    for offered in _batches(nodes, together=settings.best_fit):
        if not cluster.asking:
            return
        partitions = {node.partition for node in offered} if len(quotas.totals) > 1 else quotas.totals.keys()
        offers = [
            _Offer(round, settings, quotas, choices, partition, offered, nodes)
            for partition in sorted(partitions)
        ]
        for offer in offers:
            yield from offer.own_requests()
        if cluster.shared_partitions:
            for offer in offers:
                yield from offer.borrowers()


def _batches(nodes: Sequence[Node], *, together: bool) -> Iterable[Sequence[Node]]:
    """Return the nodes as one batch, or each as a batch of its own."""
    if together:
        return [nodes]
    return ([node] for node in nodes)


def _is_contested(cluster: ClusterView) -> bool:
    """Say whether there are several requests. The order of service cannot matter to a single one."""
    asking = cluster.asking
    return len(asking) > 1 or any(len(app.requests) > 1 for app in asking.values())


class _Offer:
    """Fills some nodes of one partition. A gang may also use the others that are offered in the same call."""

    def __init__(
        self,
        round: Round,
        settings: Settings,
        quotas: Quotas,
        choices: Choices,
        partition: str,
        nodes: Sequence[Node],
        all_nodes: Sequence[Node],
    ) -> None:
        self._round = round
        self._cluster = round.cluster
        self._settings = settings
        self._quotas = quotas
        self._choices = choices
        self._partition = partition
        self._nodes = nodes
        if len(quotas.totals) > 1:
            self._nodes = [node for node in nodes if node.partition == partition]
        self._all_nodes = all_nodes
        self._room = FreeRoom(round.cluster, partition)

    def own_requests(self) -> Iterator[Answer]:
        """Serve the requests that ask for this partition.

        By default, what is within a guarantee starts before what borrows, which would only be preempted for
        it.
        """
        used = self._cluster.queue_usage("root", self._partition).used
        if not self._round.killable and used == self._cluster.partitions[self._partition]:
            return
        if self._choices.places_guarantees_first and _is_contested(self._cluster):
            yield from self._serve(self._seat, within_guarantee=True)
        if self._round.killable:
            yield from self._serve(self._seat_or_kill, within_guarantee=True, ignore_limits=True)
        if self._round.killable and self._choices.follows_laws:
            # A leaf that has borrowed in one dimension may still be owed room in another.
            yield from self._serve(self._kill, within_guarantee=False, ignore_limits=True)
        yield from self._serve(self._seat, within_guarantee=False)
        if self._settings.reserve_from is not None:
            yield from self._serve(self._reserve, within_guarantee=True)

    def borrowers(self) -> Iterator[Answer]:
        """Serve requests for the default partition on the idle room of this one, if it is shared."""
        if self._partition and self._partition in self._cluster.shared_partitions:
            yield from self._serve(self._seat, within_guarantee=False, borrowing=True)

    def _serve(self, attempt: Callable[[Sequence[Want]], Answer | None], **terms: bool) -> Iterator[Answer]:
        """Try `attempt` on each bundle in scheduling order, and yield its answers.

        After each answer the order starts again from the least served leaf. `terms` go to `SchedulingOrder`.
        """
        if not self._cluster.asking:
            return
        # Only a start on free room is ruled out by the lack of it.
        room = self._room if attempt == self._seat else None
        order = SchedulingOrder(
            self._round, self._settings, self._quotas, self._choices, self._partition, room, **terms
        )
        for leaf in order.leaves():
            for bundle in order.candidates(leaf):
                if answer := attempt(bundle):
                    yield answer
                    self._room.forget_counts()
                    order.note_change(leaf)
                    break

    def _reserve(self, bundle: Sequence[Want]) -> Start | None:
        """Reserve one of the nodes that nobody has reserved yet."""
        nodes = list(self._unreserved(self._nodes))
        return reserve_node(self._round, self._settings, self._quotas, bundle, nodes)

    def _seat_or_kill(self, bundle: Sequence[Want]) -> Answer | None:
        """Start a bundle on free room, or else kill killable containers for it."""
        leaf = self._cluster.apps[bundle[0].app].queue
        headroom = self._round.headroom(leaf, self._partition)
        size = total_of(bundle)
        is_within_limits = all(size[name] <= room for name, room in headroom.items())
        if is_within_limits and (start := self._seat(bundle)):
            return start
        return self._kill(bundle)

    def _kill(self, bundle: Sequence[Want]) -> Answer | None:
        return kill_to_start(self._round, bundle, list(self._unreserved(self._nodes)), self._choices)

    def _seat(self, bundle: Sequence[Want]) -> Start | None:
        """Return a start for a bundle on free room, or None. A size that fits nowhere is remembered."""
        is_gang = len(bundle) > 1 or bundle[0].count > 1
        smallest = functools.reduce(operator.and_, (want.request.size for want in bundle))
        if self._settings.best_fit:
            nodes = fullest_first(self._cluster, smallest, self._partition, self._nodes)
        else:
            offered = self._all_nodes if is_gang else self._nodes
            nodes = (
                n
                for n in offered
                if n.partition == self._partition and smallest.fits(self._cluster.free(n.id))
            )
        first = next(nodes, None)
        if first is None:
            self._room.unusable.add(smallest)
            return None
        unreserved, again = itertools.tee(self._unreserved(itertools.chain([first], nodes)))
        start = self._round.seat(bundle, unreserved)
        if start is None and not any(smallest.fits(self._round.room(node.id)) for node in again):
            self._room.unusable.add(smallest)  # what is free is held
        return start

    def _unreserved(self, nodes: Iterable[Node]) -> Iterable[Node]:
        """Return those of some nodes that have no reservation."""
        reserved = {reservation.node for reservation in self._cluster.reservations.values()}
        return (node for node in nodes if node.id not in reserved) if reserved else nodes
