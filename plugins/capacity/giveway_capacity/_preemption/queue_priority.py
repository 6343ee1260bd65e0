"""The queue-priority pass: a reservation that has waited takes from queues that its own outranks."""

import functools
from collections import defaultdict
from collections.abc import Iterable, Iterator

from giveway import Container, Reason, Resource
from giveway.plugin import Claim, Pick, Round, Terms
from giveway_capacity._context import Context
from giveway_capacity._preemption.reservation_victims import Attempt, claim_for, free_on
from giveway_capacity._preemption.round_budget import Budget
from giveway_capacity._settings import named


class QueuePriority:
    """It takes even from a queue that is within its guarantee: that is what the priority is for."""

    def __init__(self, context: Context, budget: Budget) -> None:
        self._context = context
        self._cluster = context.cluster
        self._budget = budget
        self._won: defaultdict[tuple[str, str], Resource] = defaultdict(Resource)
        self._path = functools.cache(self._path_down_to)

    def claim(self, terms: Terms) -> Claim:
        round, ripe = self._context.round, []
        for reservation in self._cluster.reservations.values():
            ripe_at = reservation.started + self._context.settings.queue_priority_delay
            round.wake_at(ripe_at)
            if round.now >= ripe_at:
                ripe.append(reservation)
        in_order = self._highest_and_oldest_first(ripe)

        def select(round: Round, claim: Claim) -> Iterator[Pick]:
            for reservation in in_order:
                yield from self._serve(reservation)

        return claim_for(self._context, "capacity.queue-priority", terms, in_order, select)

    def _serve(self, reservation: Container) -> Iterator[Pick]:
        context, taken = self._context, self._context.round.taken
        leaf, partition = self._leaf(reservation), self._cluster.partition_of(reservation)
        holds = context.shared(self._cluster.queue_usage(leaf, partition).used) + self._won[leaf, partition]
        if not context.in_cluster.greater(context.guarantee(leaf, partition), holds):
            return

        running = [
            c
            for c in self._cluster.containers_on(reservation.node)
            if not (c.reserved or c.id in context.dying)
        ]
        picked = Resource.sum(c.size for c in running if c in taken)
        lack = context.shared(reservation.size - picked) - free_on(context, reservation.node)
        attempt, left = Attempt(context, reservation), self._budget.left(taken)
        for container in self._highest_and_oldest_first(running):
            if not lack.positive():
                break
            size = context.shared(container.size)
            if container.master or container in taken or self._compare(leaf, self._leaf(container)) <= 0:
                continue
            if (left is None or not context.in_cluster.greater(size, left)) and attempt.add(container):
                lack, left = lack - size, None if left is None else left - size
        if not lack.positive():
            self._won[leaf, partition] += context.shared(reservation.size)
            yield from attempt.picks(_why(reservation, leaf))

    def _highest_and_oldest_first(self, containers: Iterable[Container]) -> list[Container]:
        def compare(a: tuple[str, Container], b: tuple[str, Container]) -> int:
            return self._compare(b[0], a[0])

        oldest_first = [(self._leaf(c), c) for c in sorted(containers, key=lambda c: (c.started, c.id))]
        return [container for _, container in sorted(oldest_first, key=functools.cmp_to_key(compare))]

    def _compare(self, leaf: str, other: str) -> int:
        """Right below the nearest ancestor that two leaves have in common, the higher priority wins."""
        for ours, theirs in zip(self._path(leaf), self._path(other), strict=False):
            if ours != theirs:
                return ours[1] - theirs[1]
        return 0

    def _path_down_to(self, leaf: str) -> list[tuple[str, int]]:
        queues = reversed(self._context.queues.lineage(leaf)[:-1])
        return [(queue, self._context.options(queue).priority) for queue in queues]

    def _leaf(self, container: Container) -> str:
        return self._cluster.app_of(container).queue


def _why(reservation: Container, leaf: str) -> Reason:
    template = "{queue} has a higher priority, and its app {app!r} has reserved {size} on {node!r}"
    facts = {"queue": leaf, "app": reservation.app, "size": reservation.size, "node": reservation.node}
    return Reason(
        "outranked", template, facts, (named("queue_priority", worth_trying=False), named("priority", leaf))
    )
