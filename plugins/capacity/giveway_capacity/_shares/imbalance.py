"""Which leaves are owed room and how much the others should lose, in one pass between queues."""

from collections.abc import Callable, Mapping, Sequence, Set

import attrs

from giveway import Resource
from giveway.plugin import Round, Want
from giveway_capacity._arithmetic.exact import NOTHING
from giveway_capacity._choices import Choices
from giveway_capacity._demand.leaf import Demand, total_of
from giveway_capacity._quotas import Quotas
from giveway_capacity._settings import Settings
from giveway_capacity._shares.ideal import IdealShares, PendingOf
from giveway_capacity._shares.tree import Partition, QueueNode


@attrs.frozen
class Imbalance:
    """What one pass finds in one partition, by leaf.

    A leaf is owed up to its `due`, and may lose while it is above that. `wants` are the requests that it is
    owed, and `targets` say how much it should lose in this round.
    """

    partition: Partition
    ideal: Mapping[str, Resource]
    due: Callable[[QueueNode], Resource]
    wants: Mapping[str, Sequence[Want]]
    targets: Mapping[str, Resource]
    under_served: Set[str]  # in this pass or an earlier one
    dimensions: Sequence[str] | None = (
        None  # those in which every queue is due something; None if by its guarantee
    )


@attrs.frozen
class ImbalanceCalculator:
    """Works out the `Imbalance` of one partition, with one method for each goal that a pass can have."""

    round: Round
    settings: Settings
    quotas: Quotas
    choices: Choices
    partition: Partition
    demands: Mapping[str, Demand]

    def to_guarantees(self, budget_left: Resource | None, earlier: Imbalance | None) -> Imbalance:
        """Return what it takes to bring every leaf up to its guarantee."""
        return self._up_to_guarantees(_net_pending, self.settings.damping, budget_left, earlier)

    def to_reservations(self, budget_left: Resource | None, earlier: Imbalance | None) -> Imbalance:
        """Return the same without damping, and with reserved requests counted as still waiting."""
        return self._up_to_guarantees(_pending, 1, budget_left, earlier)

    def to_balance(self, budget_left: Resource | None, earlier: Imbalance | None) -> Imbalance:
        """Return what it takes to bring every leaf up to its ideal share of all that there is."""
        shares = granted = self._divide(_net_pending, earlier, balancing=True)

        def due(queue: QueueNode) -> Resource:
            return ideal_of(queue) | queue.guarantee

        def ideal_of(queue: QueueNode) -> Resource:
            # Limits below a parent may leave some of its share undivided, and that shields nobody.
            return Resource.sum(map(ideal_of, queue.children)) if queue.children else shares.ideal[queue.name]

        wants = self._wants(due)
        if not self.choices.counts_all_demand:
            granted = self._divide(self._grantable(wants), None, balancing=True)
        targets = self._targets(granted.ideal, budget_left, self.settings.damping)
        return attrs.evolve(self._imbalance(shares, due, wants, targets), dimensions=self.round.dimensions)

    def _up_to_guarantees(
        self, pending: PendingOf, damping: float, budget_left: Resource | None, earlier: Imbalance | None
    ) -> Imbalance:
        wants = self._wants(_guarantee)
        pending_of = pending if self.choices.counts_all_demand else self._grantable(wants)
        shares = self._divide(pending_of, earlier, balancing=False)
        targets = self._targets(shares.ideal, budget_left, damping)
        return self._imbalance(shares, _guarantee, wants, targets)

    def _imbalance(
        self,
        shares: IdealShares,
        due: Callable[[QueueNode], Resource],
        wants: dict[str, Sequence[Want]],
        targets: Mapping[str, Resource],
    ) -> Imbalance:
        if self.choices.counts_all_demand:
            self._add_partial_wants(wants, shares.ideal)
        return Imbalance(self.partition, shares.ideal, due, wants, targets, shares.under_served)

    def _add_partial_wants(self, wants: dict[str, Sequence[Want]], ideal: Mapping[str, Resource]) -> None:
        """Add a want for each leaf that is below its ideal share by less than its next container."""
        for name, demand in self.demands.items():
            leaf = self.partition.leaves[name]
            is_owed = name not in wants and self.quotas.in_cluster.greater(ideal[name], leaf.used)
            if is_owed and (part := demand.first_partial_want(leaf.partition)):
                wants[name] = part

    def _divide(self, pending_of: PendingOf, earlier: Imbalance | None, *, balancing: bool) -> IdealShares:
        """Return the ideal shares of the partition, starting from those of any earlier pass."""
        factors = self.round.weight_factors if balancing else {}
        shares = IdealShares(self.quotas, self.choices, pending_of, balancing, factors)
        if earlier:
            shares.ideal.update(earlier.ideal)
            shares.under_served.update(earlier.under_served)
        shares.calculate(self.partition.root, self.partition.whole)
        return shares

    def _targets(
        self, ideal: Mapping[str, Resource], budget_left: Resource | None, damping: float
    ) -> dict[str, Resource]:
        """Return how much each leaf that may lose should lose in this round, which can be nothing."""
        arithmetic = self.quotas.arithmetic
        targets = {}
        for parent in self.partition.root.parents():
            losers = [leaf for leaf in parent.children if not leaf.children and self._may_lose(leaf)]
            if not losers:
                continue
            comparator = arithmetic.comparator(ideal[parent.name])
            need = Resource.sum(comparator.excess(child.used, ideal[child.name]) for child in parent.children)
            scale: float = 1
            if budget_left is not None and comparator.greater(need, budget_left):
                scale = comparator.ratio(budget_left, need)
            for leaf in losers:
                floor = comparator.max(
                    comparator.min(leaf.used + leaf.pending, leaf.guarantee), ideal[leaf.name]
                )
                target = arithmetic.per_round(comparator.excess(leaf.used, floor), min(scale, 1))
                if self.quotas.in_cluster.any(target):
                    target = arithmetic.times_up(target, damping)
                targets[leaf.name] = target
        return targets

    def _may_lose(self, leaf: QueueNode) -> bool:
        return may_lose(self.round, self.quotas, leaf.name, leaf.partition, leaf.used)

    def _wants(self, due: Callable[[QueueNode], Resource]) -> dict[str, Sequence[Want]]:
        """Return, by leaf, the requests that would leave it within what it is due."""
        wants = {}
        for name, demand in self.demands.items():
            leaf = self.partition.leaves[name]
            share = due(leaf)
            running = leaf.used - self._reserved_amount(name)  # a reserved request is still asked
            if owed := demand.wants(leaf.partition, {each: share[each] for each in leaf.guaranteed}, running):
                wants[name] = owed
        return wants

    def _reserved_amount(self, leaf: str) -> Resource:
        return self.quotas.shared(self.round.cluster.queue_usage(leaf, self.partition.name).reserved)

    def _grantable(self, wants: Mapping[str, Sequence[Want]]) -> PendingOf:
        """Return a measure of what is pending that counts only `wants`, so nothing dies for the rest."""
        totals: dict[str, Resource] = {}
        for name, owed in wants.items():
            amount = (self.quotas.shared(total_of(owed)) - self._reserved_amount(name)).positive()
            for queue in self.round.queues.lineage(name):
                totals[queue] = totals.get(queue, NOTHING) + amount
        return lambda node: totals.get(node.name, NOTHING)


def may_lose(round: Round, quotas: Quotas, leaf: str, partition: str, used: Resource) -> bool:
    """Say whether a leaf is preemptable and above its dead zone, which lies around its guarantee."""
    if not used or not round.queues[leaf].preemptable:
        return False
    guaranteed = used.only(round.queues.quota(leaf, partition).guarantee)
    return quotas.in_cluster.greater(guaranteed, quotas.tolerated(leaf, partition))


def _guarantee(leaf: QueueNode) -> Resource:
    return leaf.guarantee


def _net_pending(queue: QueueNode) -> Resource:
    return queue.net_pending


def _pending(queue: QueueNode) -> Resource:
    return queue.pending
