"""Turning an app's requests into what can be owed or started, within limits."""

import functools
import operator
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import groupby

from giveway._cluster.cluster import ClusterView
from giveway._cluster.fit import Fit
from giveway._model.entities import App, Request
from giveway._model.proposals import Want
from giveway._model.resource import Resource
from giveway._policy.tree import QueueTree


def in_order(requests: Sequence[Request]) -> Sequence[Request]:
    """Put the master's request first, then the others by falling priority, then as listed."""
    if len(requests) < 2:
        return requests
    return sorted(requests, key=lambda request: (not request.master, -request.priority))


def hardest_first(members: Iterable[Want]) -> list[Want]:
    """A gang's easy members must not take the only room that its strict or large ones could use."""
    wants = list(members)
    largest = functools.reduce(operator.or_, (want.request.size for want in wants))
    return sorted(
        wants,
        key=lambda want: (
            not want.request.strict,
            -want.request.size.dominant_share(largest),
            -len(want.request.size),
        ),
    )


def how_many(size: Resource, room: Mapping[str, int], most: int) -> int:
    """Count how many of a size fit in the dimensions that `room` names, up to `most`."""
    for name, amount in size.items():
        if name in room:
            most = min(most, room[name] // amount)
    return max(most, 0)


def wants_within(
    app: App, partition: str, due: Mapping[str, int], cap: Mapping[str, int], fit: Fit, lacking: int
) -> list[Want]:
    left = dict(cap)
    for name, amount in due.items():
        left[name] = min(amount, left.get(name, amount))
    wants = []
    for request in in_order(app.requests):
        size = request.size
        counts = not due.keys().isdisjoint(size) or (lacking > 1 and size)  # a gang needs those too
        if request.partition != partition or not request.count or not counts:
            continue
        count = how_many(size, left, request.count)
        if count and fit.obstacle(app.id, request) is None:
            wants.append(Want(app.id, request, count))
            left = {name: amount - size[name] * count for name, amount in left.items()}
        elif request.master:
            break
    if lacking > 1 and not any(name in due for want in wants for name in want.request.size):
        return []
    return wants if sum(want.count for want in wants) >= lacking else []


def bundles(app: App, lacking: int) -> Iterator[list[Want]]:
    requests = [request for request in in_order(app.requests) if request.count and request.size]
    if lacking > 1:
        members = []
        for request in requests:
            if lacking:
                members.append(Want(app.id, request, min(lacking, request.count)))
                lacking -= members[-1].count
        if not lacking:
            yield hardest_first(members)
    else:
        yield from ([Want(app.id, request, 1)] for request in requests)


def headroom(
    queues: QueueTree, queue: str, partition: str, used: Callable[[str], Resource]
) -> dict[str, int]:
    room: dict[str, int] = {}
    for name in queues.lineage(queue):
        if limit := queues.quota(name, partition).limit:
            held = used(name)
            for dimension, most in limit.items():
                room[dimension] = min(most - held[dimension], room.get(dimension, most))
    return room


def split_by_limit(
    wants: Iterable[Want], cluster: ClusterView, queues: QueueTree, staying: Callable[[str, str], Resource]
) -> dict[str | None, list[Want]]:
    rooms: dict[tuple[str, str], dict[str, int]] = {}
    groups: defaultdict[str | None, list[Want]] = defaultdict(list, {None: []})

    def room_in(queue: str, partition: str) -> dict[str, int]:
        if (queue, partition) not in rooms:
            limit, total = queues.quota(queue, partition).limit, cluster.partitions[partition]
            held = staying(queue, partition)
            # A limit of all that there is stops nobody from using idle room.
            rooms[queue, partition] = {
                name: most - held[name] for name, most in limit.items() if most < total[name]
            }
        return rooms[queue, partition]

    def divide(want: Want, leaf: str) -> Iterator[tuple[str | None, Want]]:
        size, count = want.request.size, want.count
        for queue in queues.lineage(leaf):
            room = room_in(queue, want.request.partition)
            if (fitting := how_many(size, room, count)) < count:
                yield queue, Want(want.app, want.request, count - fitting)
                count = fitting
            for name in room:
                room[name] -= size[name] * count
        if count:
            yield None, Want(want.app, want.request, count)

    for name, of_app in groupby(wants, key=lambda want: want.app):
        app, whole = cluster.apps[name], list(of_app)
        parts = [part for want in whole for part in divide(want, app.queue)]
        if app.gang > 1 and (stops := [queue for queue, _ in parts if queue]):
            groups[max(stops, key=len)] += whole  # its members are served together
        else:
            for queue, want in parts:
                groups[queue].append(want)
    return dict(groups)
