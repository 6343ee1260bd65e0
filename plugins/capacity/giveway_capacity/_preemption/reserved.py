"""The reserved pass: make room for reservations on their own nodes, the cheapest first."""

from collections.abc import Iterator, Mapping, Sequence

from giveway import Container, Reason, Resource
from giveway.plugin import Claim, Pick, Round, Terms
from giveway_capacity._arithmetic.exact import NOTHING
from giveway_capacity._context import Context
from giveway_capacity._preemption.reservation_victims import Attempt, claim_for, free_on
from giveway_capacity._preemption.round_budget import Budget
from giveway_capacity._settings import named
from giveway_capacity._shares.imbalance import Outlook

Targets = dict[tuple[str, str], Resource]  # by leaf and partition


def reserved_claim(context: Context, terms: Terms, outlooks: Mapping[str, Outlook], budget: Budget) -> Claim:
    targets = {
        (leaf, partition): target
        for partition, outlook in outlooks.items()
        for leaf, target in outlook.targets.items()
        if context.in_cluster.any(target)
    }
    reservations = sorted(context.cluster.reservations.values(), key=lambda each: (each.node, each.id))

    def select(round: Round, claim: Claim) -> Iterator[Pick]:
        costs = {}
        for reservation in reservations:
            if cleared := _clear(context, reservation, targets, budget, deduct=False):
                freed = context.shared(Resource.sum(victim.size for victim in cleared[0].victims))
                costs[reservation.id] = context.part(freed, context.shared(reservation.size))
        for reservation in sorted(
            (each for each in reservations if each.id in costs), key=lambda each: costs[each.id]
        ):
            if cleared := _clear(context, reservation, targets, budget, deduct=True):
                attempt, lowered, counted_again = cleared
                targets.update(lowered)
                budget.charge(counted_again)
                yield from attempt.picks(_why(reservation))

    return claim_for(context, "capacity.reserved", terms, reservations if targets else [], select)


def _clear(
    context: Context, reservation: Container, targets: Targets, budget: Budget, *, deduct: bool
) -> tuple[Attempt, Targets, Resource] | None:
    """Choose victims until the reservation fits. A node that fails costs nothing of targets or budget."""
    size, free = context.shared(reservation.size), free_on(context, reservation.node)
    if size.fits(free):
        return None
    attempt, lowered, counted_again = Attempt(context, reservation), Targets(), NOTHING
    left = budget.left(context.round.taken)
    for container in _in_id_order(context, reservation.node):
        key = (context.cluster.app_of(container).queue, context.cluster.partition_of(container))
        held = context.shared(container.size)
        target = lowered.get(key, targets.get(key))
        if target is None or not held.fits(target) or not budget.affords(held, left):
            continue
        if container in context.round.taken:
            counted_again += held
        elif not attempt.add(container):
            continue
        free += held
        if deduct:
            lowered[key], left = target - held, None if left is None else left - held
        if size.fits(free):
            return attempt, lowered, counted_again
    return None


def _in_id_order(context: Context, node: str) -> Sequence[Container]:
    """Hadoop's ids count up, so this is the latest app's newest container first."""
    cluster = context.cluster
    workers = [
        c for c in cluster.containers_on(node) if not (c.reserved or c.master or c.id in context.dying)
    ]
    return sorted(workers, key=lambda c: (-cluster.app_of(c).submitted, c.app, -c.started, c.id))


def _why(reservation: Container) -> Reason:
    template = "its queue is above its share, and {app!r} has reserved {size} on {node!r}"
    facts = {"app": reservation.app, "size": reservation.size, "node": reservation.node}
    return Reason("for-reservation", template, facts, (named("reserved", worth_trying=False),))
