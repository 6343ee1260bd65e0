"""The two passes that make room for reservations on their own nodes: `reserved` and `queue_priority`."""

import functools
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence, Set
from typing import NamedTuple

from giveway import Container, Reason, Resource
from giveway.plugin import Claim, ClusterView, Pick, Round, Source, Terms, Want
from giveway_capacity._arithmetic.exact import NOTHING
from giveway_capacity._preemption.round_budget import RoundBudget
from giveway_capacity._quotas import Quotas
from giveway_capacity._settings import Settings, setting_ref
from giveway_capacity._shares.imbalance import Imbalance

_TargetsByKey = dict[tuple[str, str], Resource]  # by leaf and partition


class ReservationVictims:
    """Victims for one reservation, of which either all are picked or none."""

    def __init__(self, round: Round, reservation: Container) -> None:
        self._trial = round.trial()
        self._claimant = reservation.app
        self._groups: list[Sequence[Container]] = []

    @property
    def containers(self) -> Sequence[Container]:
        return self._trial.victims

    def add(self, container: Container) -> bool:
        """Add a container if it may go, and say whether it is now a victim.

        It may have been added already, along with its gang.
        """
        before = self._trial.victims
        if self._trial.add(container) is None:
            self._groups.append(self._trial.victims[len(before) :])
            return True
        return container in before

    def picks(self, reason: Reason) -> Iterator[Pick]:
        """Return one pick for each victim or gang, so that each has its own timer."""
        return (Pick(group, reason, claimant=self._claimant) for group in self._groups)


class _Clearing(NamedTuple):
    """A way to make one reservation fit, and what it would cost."""

    victims: ReservationVictims
    targets_left: _TargetsByKey  # only those that it lowers
    counted_again: Resource  # victims of earlier picks, which are charged to the budget once more


class ReservedPass:
    """Takes from leaves above their share to make room for reservations, on the cheapest node first."""

    def __init__(
        self,
        round: Round,
        quotas: Quotas,
        dying: Set[str],
        imbalances: Mapping[str, Imbalance],
        budget: RoundBudget,
    ) -> None:
        self._round = round
        self._quotas = quotas
        self._dying = dying
        self._budget = budget
        self._targets = {
            (leaf, partition): target
            for partition, imbalance in imbalances.items()
            for leaf, target in imbalance.targets.items()
            if quotas.in_cluster.any(target)
        }
        self._reservations = sorted(
            round.cluster.reservations.values(), key=lambda each: (each.node, each.id)
        )

    def claim(self, terms: Terms) -> Claim:
        """Return the claim for all reservations. It is empty if no leaf has anything to lose."""
        reservations = self._reservations if self._targets else []
        return _claim_for(self._round.cluster, "capacity.reserved", terms, reservations, self._select)

    def _select(self, round: Round, claim: Claim) -> Iterator[Pick]:
        """Yield the victims for each reservation that can be made to fit."""
        for reservation in self._cheapest_first():
            if clearing := self._choose_victims(reservation, deduct=True):
                self._targets.update(clearing.targets_left)
                self._budget.charge(clearing.counted_again)
                yield from clearing.victims.picks(_reserved_reason(reservation))

    def _cheapest_first(self) -> list[Container]:
        """Return the reservations that could be made to fit, by how much must die for their size."""
        shared = self._quotas.shared
        costs = {}
        for reservation in self._reservations:
            if clearing := self._choose_victims(reservation, deduct=False):
                freed = shared(Resource.sum(victim.size for victim in clearing.victims.containers))
                costs[reservation.id] = self._quotas.arithmetic.largest_ratio(freed, shared(reservation.size))
        possible = [each for each in self._reservations if each.id in costs]
        return sorted(possible, key=lambda each: costs[each.id])

    def _choose_victims(self, reservation: Container, *, deduct: bool) -> _Clearing | None:
        """Choose victims until a reservation fits. Return None if it already fits, or cannot be made to.

        With `deduct`, each victim leaves less of its leaf's target and of the budget for the next.
        """
        cluster = self._round.cluster
        size = self._quotas.shared(reservation.size)
        free = _free_on(cluster, self._quotas, self._dying, reservation.node)
        if size.fits(free):
            return None
        victims = ReservationVictims(self._round, reservation)
        targets_left: _TargetsByKey = {}
        counted_again = NOTHING
        left = self._budget.left(self._round.taken)
        for container in _newest_workers_first(cluster, self._dying, reservation.node):
            key = (cluster.app_of(container).queue, cluster.partition_of(container))
            held = self._quotas.shared(container.size)
            target = targets_left.get(key, self._targets.get(key))
            if target is None or not held.fits(target) or not self._budget.affords(held, left):
                continue
            if container in self._round.taken:
                counted_again += held
            elif not victims.add(container):
                continue
            free += held
            if deduct:
                targets_left[key] = target - held
                if left is not None:
                    left -= held
            if size.fits(free):
                return _Clearing(victims, targets_left, counted_again)
        return None


def _newest_workers_first(cluster: ClusterView, dying: Set[str], node: str) -> Sequence[Container]:
    """Return a node's workers, with the latest app's newest one first, as Hadoop's falling ids are."""
    workers = [c for c in cluster.containers_on(node) if not (c.reserved or c.master or c.id in dying)]
    return sorted(workers, key=lambda c: (-cluster.app_of(c).submitted, c.app, -c.started, c.id))


def _reserved_reason(reservation: Container) -> Reason:
    template = "its queue is above its share, and {app!r} has reserved {size} on {node!r}"
    facts = {"app": reservation.app, "size": reservation.size, "node": reservation.node}
    return Reason("for-reservation", template, facts, (setting_ref("reserved", worth_trying=False),))


class QueuePriorityPass:
    """Takes from queues of a lower priority to make room for reservations that have waited.

    It takes even from a queue that is within its guarantee: that is what the priority is for.
    """

    def __init__(
        self, round: Round, settings: Settings, quotas: Quotas, dying: Set[str], budget: RoundBudget
    ) -> None:
        self._round = round
        self._cluster = round.cluster
        self._queues = round.queues
        self._settings = settings
        self._quotas = quotas
        self._dying = dying
        self._budget = budget
        self._gained: defaultdict[tuple[str, str], Resource] = defaultdict(Resource)
        self._path = functools.cache(self._path_down_to)

    def claim(self, terms: Terms) -> Claim:
        """Return the claim for the reservations that have waited, and ask for a round when others have."""
        overdue = []
        for reservation in self._cluster.reservations.values():
            due_at = reservation.started + self._settings.queue_priority_delay
            self._round.wake_at(due_at)
            if self._round.now >= due_at:
                overdue.append(reservation)
        in_order = self._highest_and_oldest_first(overdue)

        def select(round: Round, claim: Claim) -> Iterator[Pick]:
            for reservation in in_order:
                yield from self._serve(reservation)

        return _claim_for(self._cluster, "capacity.queue-priority", terms, in_order, select)

    def _serve(self, reservation: Container) -> Iterator[Pick]:
        """Yield the victims that make one reservation fit, if its leaf is below its guarantee."""
        taken = self._round.taken
        leaf = self._leaf(reservation)
        partition = self._cluster.partition_of(reservation)
        used = self._quotas.shared(self._cluster.queue_usage(leaf, partition).used)
        guarantee = self._quotas.guarantee(leaf, partition)
        if not self._quotas.in_cluster.greater(guarantee, used + self._gained[leaf, partition]):
            return

        running = [
            c
            for c in self._cluster.containers_on(reservation.node)
            if not (c.reserved or c.id in self._dying)
        ]
        picked = Resource.sum(c.size for c in running if c in taken)
        free = _free_on(self._cluster, self._quotas, self._dying, reservation.node)
        lack = self._quotas.shared(reservation.size - picked) - free
        victims = ReservationVictims(self._round, reservation)
        left = self._budget.left(taken)
        for container in self._highest_and_oldest_first(running):
            if not lack.positive():
                break
            size = self._quotas.shared(container.size)
            if container.master or container in taken or self._compare(leaf, self._leaf(container)) <= 0:
                continue
            if (left is None or not self._quotas.in_cluster.greater(size, left)) and victims.add(container):
                lack -= size
                if left is not None:
                    left -= size
        if not lack.positive():
            self._gained[leaf, partition] += self._quotas.shared(reservation.size)
            yield from victims.picks(_outranked_reason(reservation, leaf))

    def _highest_and_oldest_first(self, containers: Iterable[Container]) -> list[Container]:
        """Sort containers by the priority of their queues, and then by age."""

        def compare(a: tuple[str, Container], b: tuple[str, Container]) -> int:
            return self._compare(b[0], a[0])

        oldest_first = [(self._leaf(c), c) for c in sorted(containers, key=lambda c: (c.started, c.id))]
        return [container for _, container in sorted(oldest_first, key=functools.cmp_to_key(compare))]

    def _compare(self, leaf: str, other: str) -> int:
        """Return a positive number if `leaf` outranks `other`, and a negative one if it is outranked.

        The priorities that count are those right below the nearest ancestor that the two have in common.
        """
        for ours, theirs in zip(self._path(leaf), self._path(other), strict=False):
            if ours != theirs:
                return ours[1] - theirs[1]
        return 0

    def _path_down_to(self, leaf: str) -> list[tuple[str, int]]:
        """Return each queue from below the root down to a leaf, with its priority."""
        queues = reversed(self._queues.lineage(leaf)[:-1])
        return [(queue, self._queues.options(self._settings, queue).priority) for queue in queues]

    def _leaf(self, container: Container) -> str:
        return self._cluster.app_of(container).queue


def _outranked_reason(reservation: Container, leaf: str) -> Reason:
    template = "{queue} has a higher priority, and its app {app!r} has reserved {size} on {node!r}"
    facts = {"queue": leaf, "app": reservation.app, "size": reservation.size, "node": reservation.node}
    return Reason(
        "outranked",
        template,
        facts,
        (setting_ref("queue_priority", worth_trying=False), setting_ref("priority", leaf)),
    )


def _claim_for(
    cluster: ClusterView,
    kind: str,
    terms: Terms,
    reservations: Sequence[Container],
    select: Callable[[Round, Claim], Iterable[Pick]],
) -> Claim:
    """Return a claim for some reservations on the apps that run on their nodes.

    Its selector picks afresh in each round, so its source has no amount by which to renew warnings.
    """
    wants = []
    for reservation in reservations:
        for request in cluster.app_of(reservation).requests:
            if request.size == reservation.size:
                wants.append(Want(reservation.app, request, 1))
                break
    apps = sorted({c.app for reservation in reservations for c in cluster.containers_on(reservation.node)})
    return Claim(kind, wants, [Source(apps, {})] if apps else [], terms=terms, selector=select, pinned=True)


def _free_on(cluster: ClusterView, quotas: Quotas, dying: Set[str], node: str) -> Resource:
    """Return a node's free room, with that of the containers that were dying before this round."""
    sizes = (c.size for c in cluster.containers_on(node) if c.id in dying and not c.reserved)
    return quotas.shared(cluster.free(node) + Resource.sum(sizes))
