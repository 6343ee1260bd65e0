"""Placement in one partition: each node is offered down the tree, in policy order."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain

from giveway import App, Container, Node, Reason, Request, Resource, Start
from giveway.plugin import Memory, Place, Release, Round, Want
from giveway_fair._placement.delay import DelayScheduler
from giveway_fair._placement.reservations import may_reserve
from giveway_fair._placement.serving_order import ServingOrder
from giveway_fair._settings import Settings
from giveway_fair._shares.admission import master_fits, requested_master
from giveway_fair._shares.partition import NOTHING, Shares
from giveway_fair._starvation.findings import total_size

_MET = Reason("reservation-met", "its request has started on this node")
_VOID = Reason("reservation-void", "its request can no longer start on this node")


def any_offer_matters(round: Round, settings: Settings, delays: DelayScheduler) -> bool:
    """Say quickly whether an offer of any node could have an effect."""
    cluster = round.cluster
    sizes = cluster.sizes_asked_in("root")
    fits = any(cluster.has_room_for(size, partition) for partition in cluster.partitions for size in sizes)
    return fits or _every_offer_matters(round, settings, delays)


def _every_offer_matters(round: Round, settings: Settings, delays: DelayScheduler) -> bool:
    """Say whether even a full node's offer matters, as it does to those who count offers, or reserve."""
    return delays.is_enabled or bool(settings.reservable_nodes or round.cluster.reservations)


def _smallest(sizes: Iterable[Resource]) -> list[Resource]:
    """Return the sizes in which no other fits. Wherever any size fits, one of these does."""
    smallest: list[Resource] = []
    for size in sorted(sizes, key=lambda size: sum(size.values())):
        if not any(each.fits(size) for each in smallest):
            smallest.append(size)
    return smallest


class NodeOffers:
    """Offers the nodes of one partition to its queues and apps, as YARN does on a node's heartbeat."""

    def __init__(
        self, shares: Shares, delays: DelayScheduler, memory: Memory, offered: Sequence[Node]
    ) -> None:
        self._shares = shares
        self._round = shares.round
        self._cluster = shares.cluster
        self._delays = delays
        self._memory = memory
        self._offered = [node for node in offered if node.partition == shares.partition]
        self._asking = shares.asking()
        self._every_offer_matters = _every_offer_matters(shares.round, shares.settings, delays)
        self._order = ServingOrder(shares, self._asking)
        self._sizes = _smallest(
            {size for leaf in self._asking for size in self._cluster.sizes_asked_in(leaf)}
        )
        groups = (
            group for size in self._sizes for group in self._cluster.nodes_with_room(size, shares.partition)
        )
        self._nodes_with_room = {node.id for _, nodes in groups for node in nodes}
        self._gangs_without_room: set[str] = set()
        self._free = NOTHING

    def offer(self, node: Node) -> Iterator[Start | Release]:
        """Yield what starts on a node, and the reservations that end there.

        A reservation that is still valid has the node to itself.
        """
        shares, settings = self._shares, self._shares.settings
        self._free = shares.total - shares.used("root")
        reservations = [each for each in self._cluster.containers_on(node.id) if each.reserved]
        for reservation in sorted(reservations, key=lambda each: (each.started, each.id)):
            app = self._cluster.app_of(reservation)
            request = self._reserved_request(app, reservation, node)
            if request is None:
                yield Release(reservation, _VOID)
                continue
            if request.size.fits(self._round.room(node.id, app.id)):
                start = self._offer_to_request(app, request, node)
                if start:
                    yield Release(reservation, _MET)
                    yield start
                    self._order.note_start(app.id)
            return

        half = shares.rounding.down(self._cluster.free(node.id), 0.5)
        placed, count = NOTHING, 0
        while self._could_fit(self._sizes, node):
            start = self._offer_to_queue("root", node)
            if not start:
                return
            yield start
            self._order.note_start(start.app)
            placed, count = placed + start.places[0].request.size, count + 1
            if start.reserve or count == settings.containers_per_offer:
                return
            if settings.half_node_per_offer and not placed.fits(half):
                return

    def is_worth_offering(self, node: Node) -> bool:
        """Say whether an offer of this node could have any effect."""
        return self._every_offer_matters or node.id in self._nodes_with_room

    def _could_fit(self, sizes: Iterable[Resource], node: Node) -> bool:
        free = self._cluster.free(node.id)
        return self._every_offer_matters or any(size.fits(free) for size in sizes)

    def _offer_to_queue(self, queue: str, node: Node) -> Start | None:
        """Return the start of the first app in or below a queue that takes the node."""
        shares, used = self._shares, self._shares.used(queue)
        if any(used[name] > most for name, most in shares.quota(queue).limit.items()):
            return None
        if queue in self._asking:
            if not self._could_fit(self._cluster.sizes_asked_in(queue), node):
                return None
            apps, in_order = self._cluster.apps, self._order.apps(queue)
            return next(filter(None, (self._offer_to_app(apps[app], node) for app in in_order)), None)
        children = self._order.children(queue)
        return next(filter(None, (self._offer_to_queue(child, node) for child in children)), None)

    def _offer_to_app(self, app: App, node: Node) -> Start | None:
        """Return the start or the reservation of an app's first request that takes the node."""
        has_one_size = len(app.requests) == 1 and not self._every_offer_matters
        if has_one_size and not app.requests[0].size.fits(self._cluster.free(node.id)):
            return None
        if app.id in self._gangs_without_room or not master_fits(
            self._shares, app.queue, requested_master(app), self._free
        ):
            return None
        for bundle in self._round.bundles(app):
            request = bundle[0].request
            if len(bundle) > 1 or bundle[0].count > 1:
                return self._start_gang(app, bundle, node)
            if not self._is_possible(app, request, node):
                continue
            if elsewhere := self._start_in_better_domain(bundle, node):
                return elsewhere
            locality = self._cluster.locality(request, node.id)
            if self._delays.offer(app, request, locality):
                start = self._start_or_reserve(app, request, node, locality)
                if start or self._shares.settings.first_request_only:
                    return start
        return None

    def _start_in_better_domain(self, bundle: Sequence[Want], node: Node) -> Start | None:
        """Return a start on another node, if that is in a better one of the app's domains."""
        if len(self._round.domains(bundle[0].app) or ()) < 2:
            return None
        start = self._round.seat(bundle, [node, *(other for other in self._offered if other is not node)])
        return start if start and start.places[0].node != node.id else None

    def _offer_to_request(self, app: App, request: Request, node: Node) -> Start | None:
        locality = self._cluster.locality(request, node.id)
        if not self._delays.offer(app, request, locality):
            return None
        return self._start_or_reserve(app, request, node, locality)

    def _start_or_reserve(self, app: App, request: Request, node: Node, locality: str) -> Start | None:
        places = [Place(app.id, request, node.id)]
        if request.size.fits(self._round.room(node.id, app.id)):
            self._delays.note_placed(app, request, locality)
            return Start(places)
        if may_reserve(self._shares, self._memory, app, request, node, locality):
            return Start(places, reserve=True)
        return None

    def _start_gang(self, app: App, bundle: Sequence[Want], node: Node) -> Start | None:
        """Return a start for all the members that a gang lacks, or None.

        A gang starts whole, so it may use every offered node, and does not wait for locality.
        """
        nodes = chain([node], (other for other in self._offered if other is not node))
        start = self._round.seat(bundle, nodes) if self._is_within_limits(app, total_size(bundle)) else None
        if start is None:
            self._gangs_without_room.add(app.id)
        return start

    def _reserved_request(self, app: App, reservation: Container, node: Node) -> Request | None:
        """Return the request that a reservation is for, or None if it cannot start there."""
        alike = [request for request in app.requests if request.count and request.size == reservation.size]
        request = min(alike, key=lambda request: request.priority != reservation.priority, default=None)
        if request is None or self._round.lacks(app) > 1 or not self._is_possible(app, request, node):
            return None
        return request if master_fits(self._shares, app.queue, requested_master(app), self._free) else None

    def _is_possible(self, app: App, request: Request, node: Node) -> bool:
        """Say whether a request may run on a node and is within its queues' limits."""
        return self._round.refusal(app.id, request, node.id) is None and self._is_within_limits(
            app, request.size
        )

    def _is_within_limits(self, app: App, size: Resource) -> bool:
        return all(
            size[name] <= room
            for name, room in self._round.headroom(app.queue, self._shares.partition).items()
        )
