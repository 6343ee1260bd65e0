"""Starting requests on free room: each start is verified, and then booked as if it ran."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from giveway._base.errors import PluginError
from giveway._cluster.cluster import run
from giveway._model.entities import App, Container, Node
from giveway._model.resource import NOTHING, Resource
from giveway._model.start import Place, Start
from giveway._round.round import Round
from giveway._round.victim_filter import Vetoes
from giveway._round.wants import how_many
from giveway._steps.holds import request_of


class Placer:
    def __init__(self, round: Round, vetoes: Vetoes, *, ends_the_round: bool) -> None:
        self._round = round
        self._vetoes = vetoes
        self._ends_the_round = ends_the_round
        self.starts: list[Start] = []
        self.is_done = False

    def accept(self, plugin: str, start: Start) -> None:
        if fault := self._fault(start):
            raise PluginError(plugin, f"made a start that it may not: {fault}")
        self.starts.append(start)
        if self._ends_the_round and self._leaves_nothing_to_do(start):
            self.is_done = True  # nobody will look at the cluster again, so it need not be forked
            return
        round = self._round
        new = run(round.cluster._fork(), start, round.now)
        self._vetoes.out_of_reach.update(container.id for container in new)
        for place in () if start.reserve else start.places:
            round._room.use(place)

    def _leaves_nothing_to_do(self, start: Start) -> bool:
        ledger = self._round.cluster._ledger
        if len(ledger.asking) > 1 or start.reserve or ledger.reservations or self._round._killable:
            return False
        asked = sum([request.count for request in ledger.apps[start.app].requests])
        return asked == sum([place.count for place in start.places])

    def release(self, reservation: Container) -> None:
        self._round.cluster._fork().remove_containers([reservation])

    def _fault(self, start: Start) -> str | None:
        round = self._round
        app = round.cluster.apps.get(start.app) if start.places else None
        if app is None or any(place.app != app.id for place in start.places):
            return "its places must be of one app of the cluster"
        counts: dict[str, int] = {}
        needs: dict[str, Resource] = {}
        for place in start.places:
            request, node = place.request, round.cluster.nodes.get(place.node)
            counts[request.id] = counts.get(request.id, 0) + place.count
            needs[place.node] = needs.get(place.node, NOTHING) + request.size * place.count
            asked = next((each for each in app.requests if each.id == request.id), None)
            if (
                asked is None
                or asked.size != request.size
                or not 0 < place.count <= counts[request.id] <= asked.count
            ):
                return f"{app.id!r} does not ask for {counts[request.id]} of request {request.id!r}"
            if node is None:
                return f"there is no node {place.node!r}"
            if refusal := round._fit.refusal_to_start(app.id, asked, node):
                return f"{app.id!r} cannot run on {node.id!r}: {refusal}"
        if start.reserve:
            return None
        if app.gang and sum(counts.values()) < round.lacks(app):
            return f"the gang {app.id!r} lacks {round.lacks(app)} members, and starts whole"
        if full := [node for node, need in needs.items() if not need.fits(round.room(node, app.id))]:
            return f"{full[0]!r} has no room for it"
        return None


def held_starts(round: Round, nodes: Sequence[Node]) -> Iterator[Start]:
    """Start the requests whose held room has come free. No order of an entitlement's goes before that."""
    bookings = round._room.bookings
    if not bookings:
        return
    by_app = defaultdict(list)
    for node in dict.fromkeys(node.id for node in nodes if node.id in bookings):
        for booking in bookings[node]:
            if booking.hold.app is not None:
                by_app[booking.hold.app].append(booking.hold)

    for name, holds in by_app.items():
        places: list[Place] = []
        for hold in holds:
            if (request := request_of(round.cluster, hold)) and not round.refusal(name, request, hold.node):
                place = Place(name, request, hold.node, hold.count)
                if count := _startable(round, place, places):
                    places.append(Place(name, request, hold.node, count))
        if places and sum(place.count for place in places) >= round.lacks(round.cluster.apps[name]):
            yield Start(places)


def _startable(round: Round, place: Place, beside: Sequence[Place]) -> int:
    """Count how much of a place can start now, together with others of its app."""
    request, here, anywhere = place.request, NOTHING, NOTHING
    unplaced = request.count
    for other in beside:
        size = other.request.size * other.count
        anywhere += size
        here += size if other.node == place.node else NOTHING
        unplaced -= other.count if other.request.id == request.id else 0
    headroom = round.headroom(round.cluster.apps[place.app].queue, request.partition)
    most = how_many(request.size, {name: room - anywhere[name] for name, room in headroom.items()}, unplaced)
    return request.size.times_in(round.room(place.node, place.app) - here, min(most, place.count))


def fallback_starts(round: Round, nodes: Sequence[Node]) -> Iterator[Start]:
    """Place for an entitlement that does not: by priority, submission and id, within the queues' limits."""
    by_partition = defaultdict(list)
    for node in nodes:
        by_partition[node.partition].append(node)

    def next_start(app: App) -> Start | None:
        for bundle in round.bundles(app):
            partition = bundle[0].request.partition
            size = Resource.sum(want.request.size * want.count for want in bundle)
            within_limits = how_many(size, round.headroom(app.queue, partition), 1)
            if within_limits and (start := round.seat(bundle, by_partition[partition])):
                return start
        return None

    for app in sorted(round.cluster.asking.values(), key=lambda app: (-app.priority, app.submitted, app.id)):
        while start := next_start(round.cluster.apps[app.id]):
            yield start
