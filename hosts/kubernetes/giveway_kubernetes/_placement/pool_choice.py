"""The pool in which each request asks. A gang that is not whole yet asks in one pool with all its members."""

import functools
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

import attrs

from giveway import Request, Resource
from giveway.plugin import QueueTree
from giveway_kubernetes._placement.board import Board


@attrs.frozen
class Asker:
    """Requests of an app that ask in the same pool. The `largest` decides which, and `needed` must start."""

    app: str
    requests: tuple[Request, ...] = attrs.field(eq=False)
    largest: Request = attrs.field(eq=lambda request: request.id)
    needed: int = attrs.field(eq=False)
    pools: Sequence[str] = attrs.field(eq=False)

    @property
    def home(self) -> str:
        """The pool in which it waits. That stays the same from round to round, so that room can be held."""
        return self.pools[0]


class PoolChoice:
    """Ranks the pools of the waiting pods, and puts their requests into one."""

    def __init__(self, board: Board) -> None:
        self._board = board
        self._usable = board.mapping.pools

    def askers(self) -> Iterator[Asker]:
        for app in self._board.apps:
            requests, missing = self._board.requests_of(app), self._board.missing(app)
            if missing > 1 and requests:
                yield self._asker(app, requests, missing)
                continue
            if len(self._usable.names) > 1:  # the engine puts a master first only within its own pool
                requests = [request for request in requests if request.master] or requests
            yield from (self._asker(app, [request], 1) for request in requests)

    def assign(self, asker: Asker, pool: str) -> None:
        """Let an asker ask in a pool. Members of a gang that cannot run there become its riders."""
        board, app, missing = self._board, asker.app, asker.needed
        riders = Counter[str]()
        for request in asker.requests:
            count = min(request.count, missing)
            missing -= count
            if self._runs_only_elsewhere(app, request, pool):
                board.pools.pop((app, request.id), None)
                riders[request.id] = count
            else:
                board.pools[app, request.id] = pool
        board.riders.pop(app, None)
        if +riders:
            board.riders[app] = +riders

    def with_idle_room(self, asker: Asker) -> list[str]:
        """Return the pools in which an asker may be able to start now. It borrows only where it must."""
        if len(asker.pools) == 1:
            return [asker.home]
        board, request = self._board, asker.largest
        count, queue = min(request.count, asker.needed), board.apps[asker.app].queue
        size, liking = request.size * count, self._usable.of(board.pod_of((asker.app, request.id)))

        def rank(pool: str) -> tuple[bool, bool, tuple[int, int], bool]:
            is_guaranteed = _is_within(
                size + self._used(queue, pool), self._queues.quota(queue, pool).guarantee
            )
            return (
                not self._is_held_in(asker, pool),
                self._has_riders(asker, pool),
                liking.get(pool, (0, 0)),
                not is_guaranteed,
            )

        def has_room(pool: str) -> bool:
            groups = board.cluster.nodes_with_room(request.size, pool)
            places = sum(request.size.times_in(free, count) * len(nodes) for free, nodes in groups)
            return places >= count and self.is_within_limits(queue, pool, size)

        return sorted(filter(has_room, asker.pools), key=rank)

    def is_within_limits(self, queue: str, pool: str, size: Resource) -> bool:
        return all(
            _is_within((size + self._used(name, pool)).only(size), self._queues.quota(name, pool).limit)
            for name in self._queues.lineage(queue)
        )

    @functools.cached_property
    def _queues(self) -> QueueTree:
        return self._board.engine.queues(self._board.cluster, self._board.mapping.now, self._board.state)

    @functools.cached_property
    def _capacity(self) -> Resource:
        return Resource.sum(self._board.cluster.partitions.values()).only(self._board.engine.dimensions or ())

    def _used(self, queue: str, pool: str) -> Resource:
        return self._board.cluster.queue_usage(queue, pool).used

    def _asker(self, app: str, requests: Sequence[Request], needed: int) -> Asker:
        if len(self._usable.names) == 1:
            return Asker(app, tuple(requests), requests[0], needed, self._usable.names)
        largest = max(requests, key=lambda each: each.size.dominant_share(self._capacity) * each.count)
        pod = self._board.pod_of((app, largest.id))
        asker = Asker(
            app, tuple(requests), largest, needed, [*self._usable.of(pod)] or [self._usable.home_of(pod)]
        )
        queue = self._board.apps[app].queue

        def rank(pool: str) -> tuple[bool, bool, bool]:
            has_share = _is_within(largest.size, self._queues.quota(queue, pool).guarantee)
            return not self._is_held_in(asker, pool), self._has_riders(asker, pool), not has_share

        return attrs.evolve(asker, pools=sorted(asker.pools, key=rank))

    def _is_held_in(self, asker: Asker, pool: str) -> bool:
        nodes = (self._board.held.get((asker.app, request.id)) for request in asker.requests)
        return any(node and self._board.cluster.nodes[node].partition == pool for node in nodes)

    def _has_riders(self, asker: Asker, pool: str) -> bool:
        return any(self._runs_only_elsewhere(asker.app, request, pool) for request in asker.requests)

    def _runs_only_elsewhere(self, app: str, request: Request, pool: str) -> bool:
        if len(self._usable.names) == 1:
            return False
        pools = self._usable.of(self._board.pod_of((app, request.id)))
        return bool(pools) and pool not in pools


def _is_within(size: Resource, bounds: Mapping[str, int]) -> bool:
    return all(size[name] <= most for name, most in bounds.items())
