"""Starts requests on free room: verifies each start, and counts it as running for the rest of the round."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

import attrs

from giveway._base.errors import PluginError
from giveway._cluster import gangs
from giveway._cluster.cluster import record_start
from giveway._cluster.ledger import sort_key
from giveway._model.entities import App, Container, Node
from giveway._model.resource import NOTHING, Resource
from giveway._model.start import Place, Start
from giveway._model.state import Hold
from giveway._round.seat import seat
from giveway._round.soft_holds import SoftHolds
from giveway._round.state import RoundState
from giveway._round.wants import bundles, headroom, how_many
from giveway._steps.holds import request_of


class Placer:
    """Collects the starts of one round. `is_done` turns true when nothing more could start."""

    def __init__(self, state: RoundState, soft_holds: SoftHolds | None, *, ends_the_round: bool) -> None:
        self._soft_holds = soft_holds
        self._state = state
        self._ends_the_round = ends_the_round
        self.starts: list[Start] = []
        self.is_done = False

    def accept(self, plugin: str, start: Start, *, is_last: bool) -> None:
        """Record a plugin's start, or raise a `PluginError` if it breaks a rule."""
        if violation := self._violation(start):
            raise PluginError(plugin, f"made a start that it may not: {violation}")
        if self._soft_holds is not None and (reason := self._soft_holds.loan_used_by(start)):
            start = attrs.evolve(start, reason=reason)
        self.starts.append(start)
        if self._ends_the_round and (is_last or self._leaves_nothing_to_do(start)):
            self.is_done = True  # nobody will look at the cluster again, so it need not be copied
            return
        state = self._state
        state.ledger.detach()
        started = record_start(state.ledger, start, state.now)
        state.vetoes.not_evictable.update(container.id for container in started)
        if not start.reserve:
            for place in start.places:
                state.room.use(place)
        if state.fit.domains:
            state.fit.domains.note_start()
        if self._soft_holds is not None:
            self._soft_holds.note_start(start)

    def release(self, reservation: Container) -> None:
        """Count a reservation as cancelled."""
        self._state.ledger.detach()
        self._state.ledger.remove_containers([reservation])

    def _leaves_nothing_to_do(self, start: Start) -> bool:
        ledger = self._state.ledger
        if len(ledger.asking) > 1 or start.reserve or ledger.reservations or self._state.killable:
            return False
        asked = sum([request.count for request in ledger.apps[start.app].requests])
        return asked == sum([place.count for place in start.places])

    def _violation(self, start: Start) -> str | None:
        """Say which rule a start would break, or return None."""
        state = self._state
        app = state.ledger.apps.get(start.app) if start.places else None
        if app is None or any(place.app != app.id for place in start.places):
            return "its places must be of one app of the cluster"
        counts: dict[str, int] = {}
        needs: dict[str, Resource] = {}
        for place in start.places:
            request, node = place.request, state.ledger.nodes.get(place.node)
            count = counts[request.id] = counts.get(request.id, 0) + place.count
            needs[place.node] = needs.get(place.node, NOTHING) + request.size * place.count
            asked = next((each for each in app.requests if each.id == request.id), None)
            if asked is None or asked.size != request.size or not 0 < place.count <= count <= asked.count:
                return f"{app.id!r} does not ask for {count} of request {request.id!r}"
            if node is None:
                return f"there is no node {place.node!r}"
            if refusal := state.fit.refusal_to_start(app.id, asked, node):
                return f"{app.id!r} cannot run on {node.id!r}: {refusal}"
        if refusal := state.fit.refusal_together(app.id, needs):
            return f"{app.id!r} would not be within one of its domains: {refusal}"
        if start.reserve:
            return None
        missing = gangs.missing_members(state.ledger, app)
        if sum(counts.values()) < missing:
            return f"the gang {app.id!r} lacks {missing} members, and starts whole"
        if full := [node for node, need in needs.items() if not need.fits(state.room.now(node, app.id))]:
            return f"{full[0]!r} has no room for it"
        return None


def held_starts(state: RoundState, nodes: Sequence[Node]) -> Iterator[Start]:
    """Yield the starts of requests whose held room has come free. They go before any of the entitlement's."""
    if not state.room.bookings:
        return
    for app, holds in _holds_by_app(state, nodes).items():
        places = _startable(state, app, holds)
        missing = gangs.missing_members(state.ledger, state.ledger.apps[app]) if places else 0
        if places and sum(place.count for place in places) >= missing:
            yield Start(places)


def _holds_by_app(state: RoundState, nodes: Sequence[Node]) -> dict[str, list[Hold]]:
    bookings, by_app = state.room.bookings, defaultdict(list)
    for node in dict.fromkeys(node.id for node in nodes if node.id in bookings):
        for booking in bookings[node]:
            if booking.hold.app is not None:
                by_app[booking.hold.app].append(booking.hold)
    return by_app


def _startable(state: RoundState, app: str, holds: Sequence[Hold]) -> list[Place]:
    """Return as much of an app's holds as can start now, all together."""
    places, total, by_node, placed = [], NOTHING, dict[str, Resource](), Counter[str]()
    for hold in holds:
        request = request_of(state.cluster, hold)
        if request is None or state.fit.refusal(app, request, state.ledger.nodes[hold.node]):
            continue
        limits = headroom(state, state.ledger.apps[app].queue, request.partition)
        left = {name: room - total[name] for name, room in limits.items()}
        most = how_many(request.size, left, min(request.count - placed[request.id], hold.count))
        here = by_node.get(hold.node, NOTHING)
        if count := request.size.times_in(state.room.now(hold.node, app) - here, most):
            places.append(Place(app, request, hold.node, count))
            total += request.size * count
            by_node[hold.node] = here + request.size * count
            placed[request.id] += count
    return places


def default_starts(state: RoundState, nodes: Sequence[Node]) -> Iterator[Start]:
    """Place for an entitlement that does not: by priority, submission and id, within the queues' limits."""
    by_partition = defaultdict(list)
    for node in nodes:
        by_partition[node.partition].append(node)

    def next_start(app: App) -> Start | None:
        for bundle in bundles(state, app):
            partition = bundle[0].request.partition
            size = Resource.sum(want.request.size * want.count for want in bundle)
            is_within_limits = how_many(size, headroom(state, app.queue, partition), 1)
            if is_within_limits and (start := seat(state, bundle, by_partition[partition])):
                return start
        return None

    for app in sorted(state.ledger.asking.values(), key=sort_key):
        while start := next_start(state.ledger.apps[app.id]):
            yield start
