"""One round of `backfill`: it reviews the standing holds, the oldest first, and then makes new ones.

A hold stays with its app until that starts. Its nodes change only for ones that are sooner, and nothing that
would stay too long starts on them. So the app starts once the jobs that ran there at first have ended.

For example, `big` needs a whole node, and has waited an hour. The jobs on n1 end at 13:00 and 14:05, and
those on n2 later. So n1 is held, and lent until 14:05. At 13:00 a job of half an hour may start there, but
not one of two hours. At 14:05 `big` starts.
"""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import chain

import attrs

from giveway import App, Resource
from giveway.plugin import Loan, Memory, Place, Round, SoftHold, Want
from giveway_backfill import _reasons
from giveway_backfill._admission import Admission
from giveway_backfill._choice import Choice
from giveway_backfill._line import Line
from giveway_backfill._records import HOLDS, PASSES, Held, Pass, load, save
from giveway_backfill._survey import Survey

_TO_START = 60  # the seconds that an app has to start, once all its room is free
_FIRST_PASS, _LONGEST_PASS = 600, 86_400  # the seconds for which an app is passed over; they double
_REVIEW = 600  # the seconds after which the nodes are compared again
_STALE = 86_400  # a hold that is so old no longer keeps the next app of its leaf from one
_MOST_SEARCHES = 8  # for new holds, in one round
_FULL_AT = "full-at"  # in the memory: when the next app found too few nodes beside those that are held


def has_room_coming(round: Round, app: App) -> bool:
    """Say whether victims make room for an app."""
    return any(round.promised(app.id, request) for request in app.requests)


@attrs.frozen
class _Room:
    """Some places, and when they will be free."""

    places: Sequence[Place]
    nodes: frozenset[str]
    free_at: float  # infinity if that is not known
    not_before: float


class Keeper:
    """Works out the holds of one round, and remembers them."""

    def __init__(self, round: Round, memory: Memory, after: float, at_once: int, give_up: float) -> None:
        self._round = round
        self._cluster = round.cluster
        self._now = round.now
        self._memory = memory
        self._after = after
        self._at_once = at_once
        self._give_up = give_up
        self._admission = Admission(round)
        self._survey = Survey(round)
        self._held = dict[str, Held](load(memory, HOLDS))
        self._rooms: dict[str, _Room] = {}
        self._passes = {
            app: Pass(min(at, round.now), seconds)
            for app, (at, seconds) in load(memory, PASSES).items()
            if app in round.cluster.asking
        }

    def holds_and_loans(self) -> Iterator[SoftHold | Loan]:
        """Yield each hold, and the loan of its room."""
        for name, held in list(self._held.items()):
            if not self._review(name, held):
                del self._held[name]
                self._memory.pop(_FULL_AT, None)
        if not 0 <= self._now - self._memory.get(_FULL_AT, math.inf) < _REVIEW:
            self._memory.pop(_FULL_AT, None)
            self._add_holds()
        save(self._memory, HOLDS, self._held)
        save(self._memory, PASSES, self._passes)
        for name, room in self._rooms.items():
            app = self._cluster.apps[name]
            yield SoftHold(room.places, _reasons.held(app, room.nodes, room.free_at, self._now, self._after))
            if room.not_before > self._now:
                yield Loan(name, room.not_before, _reasons.lent(name, room.not_before, self._now))

    # Standing holds

    def _review(self, name: str, held: Held) -> bool:
        """Bring a hold up to date, and say whether it stands."""
        app, now = self._cluster.asking.get(name), self._now
        if app is None or app.submitted > now - self._after or has_room_coming(self._round, app):
            return False
        bundle = next(iter(self._round.bundles(app)), None)
        if bundle is None or any(each.started > held.since for each in self._cluster.containers_of(name)):
            return False  # it has had its turn
        room, spoilt = self._room_as_saved(bundle, held), self._spoilt_nodes(held)
        if room is None or spoilt or not 0 <= now - held.chosen < _REVIEW or self._could_be_sooner(room):
            kept = {(request, node): count for request, node, count in held.places if node not in spoilt}
            stay = room is None or room.free_at == math.inf
            places = Choice(self._survey, bundle, self._nodes_of_others(name), kept, stay=stay).places()
            if places is None or not self._admission.is_possible(app.queue, bundle):
                return False
            room, held = self._room_of(places), held._replace(chosen=now)
        is_refused = held.whole_since is not None and room.free_at <= now >= held.whole_since + _TO_START
        is_endless = room.free_at == math.inf and now > held.since + self._give_up
        if is_refused or is_endless or not self._admission.is_within_limits(app.queue, bundle, room.nodes):
            self._pass_over(name)
            return False
        self._keep(name, held, room)
        return True

    def _room_as_saved(self, bundle: Sequence[Want], held: Held) -> _Room | None:
        """Return the room of a hold, or None if its app or its nodes have changed so that it will not do."""
        round, nodes, app = self._round, self._cluster.nodes, bundle[0].app
        requests = {want.request.id: want.request for want in bundle}
        lacking, places = {want.request.id: want.count for want in bundle}, []
        for request, node, count in held.places:
            if request not in requests or node not in nodes or round.refusal(app, requests[request], node):
                return None
            lacking[request] -= count
            places.append(Place(app, requests[request], node, count))
        sizes = _sizes_by_node(places)
        if any(lacking.values()) or not all(size.fits(nodes[node].capacity) for node, size in sizes.items()):
            return None
        domains = round.domains(app)
        if domains is not None and not any(domain.nodes.issuperset(sizes) for domain in domains):
            return None
        return self._room_of(places)

    def _spoilt_nodes(self, held: Held) -> set[str]:
        """Return the held nodes on which something has started to stay, as a guarantee allows."""
        spoilt = set()
        for _, node, _ in held.places:
            for each in self._cluster.containers_on(node):
                if each.started > held.chosen:
                    duration = self._cluster.app_of(each).duration
                    if duration is None or each.started + duration > held.lent_until:
                        spoilt.add(node)
        return spoilt

    def _could_be_sooner(self, room: _Room) -> bool:
        """Say whether a node that could join a hold has room now, while the hold still lacks some."""
        if room.free_at <= self._now:
            return False
        app, request = room.places[0].app, room.places[0].request
        groups = self._cluster.nodes_with_room(request.size, request.partition)
        free = {node.id for _, nodes in groups for node in nodes} - room.nodes
        if free:
            free -= self._nodes_of_others(app)
        if free and (domains := self._round.domains(app)) is not None:
            free &= set().union(*(domain.nodes for domain in domains if domain.nodes >= room.nodes))
        return any(
            request.size.fits(self._round.room(node)) and not self._round.refusal(app, request, node)
            for node in sorted(free)
        )

    # New holds

    def _add_holds(self) -> None:
        """Give a hold to the first app of each leaf that has none, while there are too few."""
        counts = Counter(room.places[0].request.partition for room in self._rooms.values())
        if all(counts[partition] >= self._at_once for partition in self._cluster.partitions):
            return
        searches = 0
        for apps in self._lines():
            for app in apps:
                bundle = next(iter(self._round.bundles(app)), None)
                if bundle is None or counts[bundle[0].request.partition] >= self._at_once:
                    continue
                if has_room_coming(self._round, app) or not self._admission.is_possible(app.queue, bundle):
                    continue
                searches += 1
                if searches > _MOST_SEARCHES or _FULL_AT in self._memory:
                    return
                if self._begin(app, bundle):
                    counts[bundle[0].request.partition] += 1
                    break
            if all(counts[partition] >= self._at_once for partition in self._cluster.partitions):
                return

    def _lines(self) -> list[Iterator[App]]:
        """Return the apps that wait for a hold in each leaf, the least served leaf first."""
        line, apps = Line(self._round, self._now - self._after, self._passes), self._cluster.apps
        served = {apps[name].queue for name, held in self._held.items() if self._now < held.since + _STALE}
        lines, partitions = dict[str, Iterator[App]](), {}
        for leaf in self._cluster.asking_by_leaf.keys() - served:
            waiting = (app for app in line.apps_of(leaf) if app.id not in self._held)
            if first := next(waiting, None):
                lines[leaf] = chain([first], waiting)
                partitions[leaf] = next(request.partition for request in first.requests if request.count)
        if len(lines) < 2:
            return list(lines.values())
        return [lines[leaf] for leaf in line.least_served_first(lines, partitions)]

    def _begin(self, app: App, bundle: Sequence[Want]) -> bool:
        """Make a hold for an app if that can help it, and say whether it did."""
        others = self._nodes_of_others(app.id)
        places = Choice(self._survey, bundle, others, {}, stay=False).places()
        if places and self._admission.is_within_limits(app.queue, bundle, {each.node for each in places}):
            self._keep(app.id, Held((), self._now, self._now, self._now, None), self._room_of(places))
            return True
        if not places and others and Choice(self._survey, bundle, set(), {}, stay=False).places():
            # Only the other holds are in its way. Later ones must not keep that up for ever.
            self._memory[_FULL_AT] = self._now
        else:
            self._pass_over(app.id)
        return False

    # Both

    def _keep(self, name: str, held: Held, room: _Room) -> None:
        now, whole_since = self._now, None
        if room.free_at <= now:
            whole_since = now if held.whole_since is None else min(held.whole_since, now)
            self._round.wake_at(whole_since + _TO_START)
        places = tuple((place.request.id, place.node, place.count) for place in room.places)
        lent_until = room.not_before if room.not_before > now else min(held.lent_until, now)
        self._held[name] = Held(places, min(held.since, now), held.chosen, lent_until, whole_since)
        self._rooms[name] = room

    def _pass_over(self, name: str) -> None:
        last = self._passes.get(name)
        self._passes[name] = Pass(self._now, min(2 * last.seconds, _LONGEST_PASS) if last else _FIRST_PASS)

    def _nodes_of_others(self, name: str) -> set[str]:
        return {node for app, held in self._held.items() if app != name for _, node, _ in held.places}

    def _room_of(self, places: Sequence[Place]) -> _Room:
        sizes = _sizes_by_node(places)
        forecasts = [(self._survey.forecast(node), size) for node, size in sizes.items()]
        free_at = not_before = max(forecast.free_at(size) for forecast, size in forecasts)
        if free_at == math.inf:
            not_before = max(forecast.not_free_before(size) for forecast, size in forecasts)
        return _Room(places, frozenset(sizes), free_at, not_before)


def _sizes_by_node(places: Sequence[Place]) -> dict[str, Resource]:
    sizes: dict[str, Resource] = {}
    for place in places:
        size = place.request.size * place.count
        sizes[place.node] = sizes[place.node] + size if place.node in sizes else size
    return sizes
