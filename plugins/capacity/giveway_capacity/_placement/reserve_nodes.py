"""Reserving a node for a request that is owed but fits nowhere, so that small ones cannot starve it."""

from collections.abc import Iterable, Iterator, Sequence

from giveway import Container, Node, Reason, Request, Resource, Start
from giveway.plugin import ClusterView, Pick, Place, Release, Round, Want
from giveway_capacity._choices import Choices
from giveway_capacity._placement.lazy_kills import kill_to_start
from giveway_capacity._quotas import Quotas
from giveway_capacity._settings import Settings

_MET = Reason("reservation-met", "its request has started on this node")
_VOID = Reason("reservation-void", "its request no longer needs this node, or cannot start on it")


def may_be_reserved(settings: Settings, quotas: Quotas, free: Resource) -> bool:
    """Say whether a node has the step of free room that any reservation needs."""
    return quotas.arithmetic.step.only(settings.reserve_from or ()).fits(free)


def reserve_node(
    round: Round, settings: Settings, quotas: Quotas, bundle: Sequence[Want], nodes: Iterable[Node]
) -> Start | None:
    """Reserve the node with the most room for a request that is large enough and within its guarantee."""
    cluster = round.cluster
    smallest = settings.reserve_from
    app = cluster.apps[bundle[0].app]
    request = bundle[0].request
    if smallest is None or app.gang > 1 or not quotas.shared(smallest).fits(request.size):
        return None
    if _count_reservations(cluster, app.id, request) + round.promised(app.id, request) >= request.count:
        return None
    usage = cluster.queue_usage(app.queue, request.partition)
    guarantee = quotas.guarantee(app.queue, request.partition)
    if not (usage.held + request.size).only(guarantee).fits(guarantee):
        return None
    rooms = {
        node.id: round.room(node.id, app.id).dominant_share(request.size)
        for node in nodes
        if not round.refusal(app.id, request, node.id)
    }
    best = max(rooms, key=rooms.__getitem__, default=None)
    if best is None or not quotas.arithmetic.step.only(request.size).fits(round.room(best, app.id)):
        return None
    return Start([Place(app.id, request, best)], reserve=True)


def settle_reservations(
    round: Round, nodes: Sequence[Node], choices: Choices
) -> Iterator[Start | Release | Pick]:
    """Turn each reservation on the offered nodes into a start if it fits, or release it if it is void.

    If killable containers are all that is in its way, they are killed.
    """
    cluster = round.cluster
    offered = {node.id for node in nodes}
    for reservation in sorted(cluster.reservations.values(), key=lambda each: (each.started, each.id)):
        if reservation.node not in offered:
            continue
        app = cluster.app_of(reservation)
        request = _request_of(round, reservation)
        if request is None or _count_reservations(cluster, app.id, request) > request.count:
            yield Release(reservation, _VOID)
        elif request.size.fits(round.room(reservation.node, app.id)):
            yield Release(reservation, _MET)
            yield Start([Place(app.id, request, reservation.node)])
        elif pick := kill_to_start(
            round, [Want(app.id, request, 1)], [cluster.nodes[reservation.node]], choices
        ):
            yield pick


def _request_of(round: Round, reservation: Container) -> Request | None:
    """Return the request that a reservation is for, if it could still start there."""
    app = round.cluster.app_of(reservation)
    headroom = round.headroom(app.queue, round.cluster.partition_of(reservation))
    if round.lacks(app) > 1 or any(reservation.size[name] > room for name, room in headroom.items()):
        return None
    alike = (request for request in app.requests if request.count and request.size == reservation.size)
    return next((request for request in alike if not round.refusal(app.id, request, reservation.node)), None)


def _count_reservations(cluster: ClusterView, app: str, request: Request) -> int:
    """Return how many reservations of a request's size an app has."""
    among = min(cluster.containers_of(app), cluster.reservations.values(), key=len)
    return sum(each.reserved and each.app == app and each.size == request.size for each in among)
