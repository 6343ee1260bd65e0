"""A request that is owed but fits nowhere keeps a node, so that small ones cannot starve it."""

from collections.abc import Iterator, Sequence

from giveway import Container, Node, Reason, Request, Start
from giveway.plugin import Pick, Place, Release, Want
from giveway_capacity._context import Context
from giveway_capacity._placement.lazy_kills import make_way

_MET = Reason("reservation-met", "its request has started on this node")
_VOID = Reason("reservation-void", "its request no longer needs this node, or cannot start on it")


def reserve(context: Context, bundle: Sequence[Want], nodes: Sequence[Node]) -> Start | None:
    """Reserve the node with the most room, if it has any."""
    cluster, round, smallest = context.cluster, context.round, context.settings.reserve_from
    app, request = cluster.apps[bundle[0].app], bundle[0].request
    if smallest is None or app.gang > 1 or not context.shared(smallest).fits(request.size):
        return None
    if _reserved_for(context, app.id, request) + round.promised(app.id, request) >= request.count:
        return None
    usage = cluster.queue_usage(app.queue, request.partition)
    guarantee = context.guarantee(app.queue, request.partition)
    if not (usage.held + request.size).only(guarantee).fits(guarantee):
        return None
    rooms = {
        node.id: round.room(node.id, app.id).dominant_share(request.size)
        for node in nodes
        if not round.refusal(app.id, request, node.id)
    }
    best = max(rooms, key=rooms.__getitem__, default=None)
    if best is None or not context.arithmetic.step.only(request.size).fits(round.room(best, app.id)):
        return None
    return Start([Place(app.id, request, best)], reserve=True)


def honour_reservations(context: Context, nodes: Sequence[Node]) -> Iterator[Start | Release | Pick]:
    cluster, round = context.cluster, context.round
    offered = {node.id for node in nodes} if cluster.reservations else set()
    for reservation in sorted(cluster.reservations.values(), key=lambda each: (each.started, each.id)):
        if reservation.node not in offered:
            continue
        app, request = cluster.app_of(reservation), _request_of(context, reservation)
        if request is None or _reserved_for(context, app.id, request) > request.count:
            yield Release(reservation, _VOID)
        elif request.size.fits(round.room(reservation.node, app.id)):
            yield Release(reservation, _MET)
            yield Start([Place(app.id, request, reservation.node)])
        elif pick := make_way(context, [Want(app.id, request, 1)], [cluster.nodes[reservation.node]]):
            yield pick


def _request_of(context: Context, reservation: Container) -> Request | None:
    """Return the request that a reservation is for, if it could still start there."""
    round, app = context.round, context.cluster.app_of(reservation)
    headroom = round.headroom(app.queue, context.cluster.partition_of(reservation))
    if round.lacks(app) > 1 or any(reservation.size[name] > room for name, room in headroom.items()):
        return None
    alike = (request for request in app.requests if request.count and request.size == reservation.size)
    return next((request for request in alike if not round.refusal(app.id, request, reservation.node)), None)


def _reserved_for(context: Context, app: str, request: Request) -> int:
    return sum(
        each.app == app and each.size == request.size for each in context.cluster.reservations.values()
    )
