"""Turns an app's requests into what can be owed or started, within the limits of its queues."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import groupby

from giveway._cluster import gangs
from giveway._model.entities import ROOT, App, Request, lineage
from giveway._model.proposals import Want
from giveway._model.resource import NOTHING, Resource
from giveway._round.state import RoundState
from giveway._victims.sharing import dimensions_beyond


def by_importance(requests: Sequence[Request]) -> Sequence[Request]:
    """Put the master's request first, then the others by falling priority, then as listed."""
    if len(requests) < 2:
        return requests
    return sorted(requests, key=lambda request: (not request.master, -request.priority))


def how_many(size: Resource, room: Mapping[str, int], most: int) -> int:
    """Count how many of a size fit in the dimensions that `room` names, up to `most`."""
    for name, amount in size.items():
        if name in room:
            most = min(most, room[name] // amount)
    return max(most, 0)


def wants_within(
    state: RoundState, app: App, partition: str, due: Mapping[str, int], cap: Mapping[str, int]
) -> list[Want]:
    """Return as much of an app's requests as is within `due` and `cap`. See `Round.wants`."""
    missing = gangs.missing_members(state.ledger, app)
    left = dict(cap)
    for name, amount in due.items():
        left[name] = min(amount, left.get(name, amount))
    wants = []
    for request in by_importance(app.requests):
        size = request.size
        counts = not due.keys().isdisjoint(size) or (
            missing > 1 and size
        )  # a gang needs its other members too
        if request.partition != partition or not request.count or not counts:
            continue
        count = how_many(size, left, request.count)
        if count and state.fit.obstacle(app.id, request) is None:
            wants.append(Want(app.id, request, count))
            left = {name: amount - size[name] * count for name, amount in left.items()}
        elif request.master:
            break
    return gangs.all_or_nothing(wants, missing, due) if missing else wants


def possible_wants(state: RoundState, app: App, partition: str, due_left: Mapping[str, int]) -> list[Want]:
    """Return an app's requests that could be owed on some node. See `Round.possible_wants`."""
    missing = gangs.missing_members(state.ledger, app)
    wants = []
    for request in by_importance(app.requests):
        if request.partition != partition or not request.count or not request.size:
            continue
        could_be_owed = missing > 1 or _could_be_owed(state, request.size, request.size, partition, due_left)
        if could_be_owed and state.fit.obstacle(app.id, request) is None:
            wants.append(Want(app.id, request, request.count))
        elif request.master:
            break
    if missing <= 1:
        return wants
    if sum(want.count for want in wants) < missing:
        return []
    smallest = gangs.smallest_bundle(wants, 1)
    return (
        wants
        if _could_be_owed(state, gangs.smallest_bundle(wants, missing), smallest, partition, due_left)
        else []
    )


def _could_be_owed(
    state: RoundState, total: Resource, size: Resource, partition: str, due_left: Mapping[str, int]
) -> bool:
    """Say whether some node has enough idle room for a container, wherever a total exceeds what is due."""
    beyond = dimensions_beyond(total, due_left)
    if beyond is None:
        return False
    return not beyond or state.cluster.has_room_for(size.only(beyond), partition)


def bundles(state: RoundState, app: App) -> Iterator[list[Want]]:
    """Yield what an app could start next: all that its gang lacks, or else single containers."""
    requests = [request for request in by_importance(app.requests) if request.count and request.size]
    missing = gangs.missing_members(state.ledger, app)
    if missing <= 1:
        for request in requests:
            yield [Want(app.id, request, 1)]
    elif bundle := gangs.whole_bundle(app, requests, missing):
        yield bundle


def headroom(state: RoundState, queue: str, partition: str) -> dict[str, int]:
    """Return how much more a queue and all its ancestors may use, in the dimensions that have a limit."""
    room: dict[str, int] = {}
    for name in lineage(queue):
        if limit := state.queues.quota(name, partition).limit:
            used = state.cluster.queue_usage(name, partition).used
            used += state.held_under_limits.get((name, partition), NOTHING)
            for dimension, most in limit.items():
                room[dimension] = min(most - used[dimension], room.get(dimension, most))
    return room


def passes_limit(state: RoundState, app: str, partition: str, size: Resource) -> bool:
    """Say whether a start would take one of an app's queues past a limit that is less than the partition."""
    if app not in state.ledger.apps:
        return False
    for queue in lineage(state.ledger.apps[app].queue):
        used = state.cluster.queue_usage(queue, partition).used
        for name, most in state.binding_limit(queue, partition).items():
            if name in size and used[name] + size[name] > most:
                return True
    return False


def shortfall(state: RoundState, wants: Iterable[Want], partition: str, *, confined: bool) -> Resource:
    """Return what some wants lack in a partition, counting all that is idle or taken there."""
    wanted = Resource.sum(w.request.size * w.count for w in wants if w.request.partition == partition)
    if confined:
        picked = state.taken.own[state.claim.taken_before if state.claim else 0 :]
        room = Resource.sum(c.size for c in picked if state.cluster.partition_of(c) == partition)
    else:
        in_use = state.staying(ROOT, partition) + state.room.promised_in.get(partition, NOTHING)
        room = (state.ledger.capacity.get(partition, NOTHING) - in_use).positive()
    return (wanted - room).positive().only(state.dimensions)


def split_by_limit(state: RoundState, wants: Iterable[Want]) -> dict[str | None, list[Want]]:
    """Group wants by the queue whose limit they would pass. Those that pass none are under None."""
    limits = _Limits(state)
    groups: defaultdict[str | None, list[Want]] = defaultdict(list, {None: []})
    for name, of_app in groupby(wants, key=lambda want: want.app):
        app, whole = state.ledger.apps[name], list(of_app)
        parts = [part for want in whole for part in limits.charge(want, app.queue)]
        if common := gangs.common_limit(app, (queue for queue, _ in parts)):
            groups[common] += whole
        else:
            for queue, want in parts:
                groups[queue].append(want)
    return dict(groups)


class _Limits:
    """What is left under each queue's limit, as wants are counted against it one after another."""

    def __init__(self, state: RoundState) -> None:
        self._state = state
        self._left: dict[tuple[str, str], dict[str, int]] = {}

    def charge(self, want: Want, leaf: str) -> Iterator[tuple[str | None, Want]]:
        """Count a want against its leaf and ancestors. Yield its parts, each with the queue that stops it."""
        size, count = want.request.size, want.count
        for queue in lineage(leaf):
            left = self._left_in(queue, want.request.partition)
            fitting = how_many(size, left, count)
            if fitting < count:
                yield queue, Want(want.app, want.request, count - fitting)
                count = fitting
            for name in left:
                left[name] -= size[name] * count
        if count:
            yield None, Want(want.app, want.request, count)

    def _left_in(self, queue: str, partition: str) -> dict[str, int]:
        if (queue, partition) not in self._left:
            limit, staying = (
                self._state.binding_limit(queue, partition),
                self._state.staying(queue, partition),
            )
            self._left[queue, partition] = {name: most - staying[name] for name, most in limit.items()}
        return self._left[queue, partition]
