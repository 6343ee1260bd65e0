"""Placement in one partition: each node is offered down the tree, in policy order."""

from collections.abc import Iterable, Iterator, Sequence

from giveway import App, Container, Node, Reason, Request, Resource, Start
from giveway.plugin import Memory, Place, Release, Want
from giveway_fair._delay import Delays
from giveway_fair._masters import master_fits, requested_master
from giveway_fair._order import apps_in_order, queues_in_order
from giveway_fair._reserving import may_reserve
from giveway_fair._shares import NOTHING, Shares
from giveway_fair._starvation import total_of

_MET = Reason("reservation-met", "its request has started on this node")
_VOID = Reason("reservation-void", "its request can no longer start on this node")


class Heartbeats:
    def __init__(self, shares: Shares, delays: Delays, memory: Memory, offered: Sequence[Node]) -> None:
        self._shares = shares
        self._round = shares.round
        self._cluster = shares.cluster
        self._delays = delays
        self._memory = memory
        self._offered = [node for node in offered if node.partition == shares.partition]
        self._asking = shares.asking()
        # An offer of a full node matters only to those who count offers, or reserve.
        self._every_offer_matters = delays.apply or bool(
            shares.settings.reservable_nodes or self._cluster.reservations
        )
        self._sizes = {size for leaf in self._asking for size in self._cluster.sizes_asked_in(leaf)}
        groups = (
            group for size in self._sizes for group in self._cluster.nodes_with_room(size, shares.partition)
        )
        self._roomy = {node.id for _, nodes in groups for node in nodes}
        self._gangs_without_room: set[str] = set()
        self._free = NOTHING

    def offer(self, node: Node) -> Iterator[Start | Release]:
        shares, settings = self._shares, self._shares.settings
        self._free = shares.total - shares.used("root")
        reservations = [each for each in self._cluster.containers_on(node.id) if each.reserved]
        for reservation in sorted(reservations, key=lambda each: (each.started, each.id)):
            app = self._cluster.app_of(reservation)
            if (request := self._reserved_request(app, reservation, node)) is None:
                yield Release(reservation, _VOID)
                continue
            if request.size.fits(self._round.room(node.id, app.id)) and (
                start := self._offer_to_request(app, request, node)
            ):
                yield Release(reservation, _MET)
                yield start
            return

        half, placed, count = shares.rounding.down(self._cluster.free(node.id), 0.5), NOTHING, 0
        while self._could_fit(self._sizes, node) and (start := self._offer_to_queue("root", node)):
            yield start
            placed, count = placed + start.places[0].request.size, count + 1
            if start.reserve or count == settings.containers_per_offer:
                return
            if settings.half_node_per_offer and not placed.fits(half):
                return

    def is_worth_offering(self, node: Node) -> bool:
        return self._every_offer_matters or node.id in self._roomy

    def _could_fit(self, sizes: Iterable[Resource], node: Node) -> bool:
        free = self._cluster.free(node.id)
        return self._every_offer_matters or any(size.fits(free) for size in sizes)

    def _offer_to_queue(self, queue: str, node: Node) -> Start | None:
        shares, used = self._shares, self._shares.used(queue)
        if any(used[name] > most for name, most in shares.quota(queue).limit.items()):
            return None
        if queue in self._asking:
            if not self._could_fit(self._cluster.sizes_asked_in(queue), node):
                return None
            asking = self._cluster.asking
            apps = apps_in_order(
                shares, queue, (asking[app.id] for app in self._asking[queue] if app.id in asking)
            )
            return next(filter(None, (self._offer_to_app(app, node) for app in apps)), None)
        children = [
            c
            for c in shares.queues.children(queue)
            if self._cluster.queue_usage(c.name, shares.partition).asked
        ]
        in_order = queues_in_order(shares, queue, children)
        return next(filter(None, (self._offer_to_queue(child.name, node) for child in in_order)), None)

    def _offer_to_app(self, app: App, node: Node) -> Start | None:
        is_plain = len(app.requests) == 1 and not self._every_offer_matters
        if is_plain and not app.requests[0].size.fits(self._cluster.free(node.id)):
            return None
        if app.id in self._gangs_without_room or not master_fits(
            self._shares, app.queue, requested_master(app), self._free
        ):
            return None
        for bundle in self._round.bundles(app):
            request = bundle[0].request
            if len(bundle) > 1 or bundle[0].count > 1:
                return self._seat_gang(app, bundle, node)
            if not self._is_possible(app, request, node):
                continue
            locality = self._cluster.locality(request, node.id)
            if self._delays.offer(app, request, locality):
                start = self._start_or_reserve(app, request, node, locality)
                if start or self._shares.settings.first_request_only:
                    return start
        return None

    def _offer_to_request(self, app: App, request: Request, node: Node) -> Start | None:
        locality = self._cluster.locality(request, node.id)
        return (
            self._start_or_reserve(app, request, node, locality)
            if self._delays.offer(app, request, locality)
            else None
        )

    def _start_or_reserve(self, app: App, request: Request, node: Node, locality: str) -> Start | None:
        places = [Place(app.id, request, node.id)]
        if request.size.fits(self._round.room(node.id, app.id)):
            self._delays.note_placed(app, request, locality)
            return Start(places)
        return (
            Start(places, reserve=True)
            if may_reserve(self._shares, self._memory, app, request, node, locality)
            else None
        )

    def _seat_gang(self, app: App, bundle: Sequence[Want], node: Node) -> Start | None:
        """A gang starts whole, so it may use every node of this call, and does not wait for locality."""
        nodes = [node, *(other for other in self._offered if other is not node)]
        start = self._round.seat(bundle, nodes) if self._is_within_limits(app, total_of(bundle)) else None
        if start is None:
            self._gangs_without_room.add(app.id)
        return start

    def _reserved_request(self, app: App, reservation: Container, node: Node) -> Request | None:
        alike = [request for request in app.requests if request.count and request.size == reservation.size]
        request = min(alike, key=lambda request: request.priority != reservation.priority, default=None)
        if request is None or self._round.lacks(app) > 1 or not self._is_possible(app, request, node):
            return None
        return request if master_fits(self._shares, app.queue, requested_master(app), self._free) else None

    def _is_possible(self, app: App, request: Request, node: Node) -> bool:
        return self._round.refusal(app.id, request, node.id) is None and self._is_within_limits(
            app, request.size
        )

    def _is_within_limits(self, app: App, size: Resource) -> bool:
        return all(
            size[name] <= room
            for name, room in self._round.headroom(app.queue, self._shares.partition).items()
        )
