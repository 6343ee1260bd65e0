"""Who is owed and who should lose, in one pass between queues."""

from collections.abc import Callable, Mapping, Sequence, Set

import attrs

from giveway import Resource
from giveway.plugin import Want
from giveway_capacity._arithmetic.exact import NOTHING
from giveway_capacity._context import Context
from giveway_capacity._demand.leaf import Demand, total_of
from giveway_capacity._shares.ideal import Division, Sought
from giveway_capacity._shares.targets import targets
from giveway_capacity._shares.tree import Branch, Partition


@attrs.frozen
class Outlook:
    """One partition's figures, by leaf. A leaf is owed up to its `due`, and may lose while above it."""

    partition: Partition
    ideal: Mapping[str, Resource]
    due: Callable[[Branch], Resource]
    wants: Mapping[str, Sequence[Want]]
    targets: Mapping[str, Resource]
    under_served: Set[str]  # in this pass or an earlier one


@attrs.frozen
class Forecaster:
    context: Context
    partition: Partition
    demands: Mapping[str, Demand]

    def to_guarantees(self, budget: Resource | None, earlier: Outlook | None) -> Outlook:
        """Look at what it takes to bring every leaf up to its guarantee."""
        return self._up_to_guarantees(_net_pending, self.context.settings.damping, budget, earlier)

    def to_reservations(self, budget: Resource | None, earlier: Outlook | None) -> Outlook:
        """The same at full pace, and with what is reserved counted as still waiting."""
        return self._up_to_guarantees(_pending, 1, budget, earlier)

    def to_balance(self, budget: Resource | None, earlier: Outlook | None) -> Outlook:
        """Look at what it takes to bring every leaf up to its ideal share of all that there is."""
        division = aim = self._divide(_net_pending, earlier, balancing=True)

        def due(leaf: Branch) -> Resource:
            return division.ideal[leaf.name] | leaf.guarantee

        wants = self._wants(due)
        if self.context.arithmetic.guarantee_first:
            aim = self._divide(self._wanted(wants), None, balancing=True)
        losses = targets(self.context, self.partition.root, aim.ideal, budget, self.context.settings.damping)
        return self._outlook(division, due, wants, losses)

    def _up_to_guarantees(
        self, pending: Sought, damping: float, budget: Resource | None, earlier: Outlook | None
    ) -> Outlook:
        wants = self._wants(_guarantee)
        sought = self._wanted(wants) if self.context.arithmetic.guarantee_first else pending
        division = self._divide(sought, earlier, balancing=False)
        losses = targets(self.context, self.partition.root, division.ideal, budget, damping)
        return self._outlook(division, _guarantee, wants, losses)

    def _outlook(
        self,
        division: Division,
        due: Callable[[Branch], Resource],
        wants: dict[str, Sequence[Want]],
        losses: Mapping[str, Resource],
    ) -> Outlook:
        # Hadoop also preempts for a leaf that is owed less than its next container.
        for name, demand in () if self.context.arithmetic.guarantee_first else self.demands.items():
            leaf = self.partition.leaves[name]
            is_owed = name not in wants and self.context.in_cluster.greater(division.ideal[name], leaf.used)
            if is_owed and (part := demand.first_in_part(leaf.partition)):
                wants[name] = part
        return Outlook(self.partition, division.ideal, due, wants, losses, division.needy)

    def _divide(self, sought: Sought, earlier: Outlook | None, *, balancing: bool) -> Division:
        ideal, needy = (dict(earlier.ideal), set(earlier.under_served)) if earlier else ({}, set())
        return Division(self.context, sought, balancing, ideal, needy).run(
            self.partition.root, self.partition.whole
        )

    def _wants(self, due: Callable[[Branch], Resource]) -> dict[str, Sequence[Want]]:
        wants = {}
        for name, demand in self.demands.items():
            leaf = self.partition.leaves[name]
            share, running = due(leaf), leaf.used - self._reserved(name)  # a reserved request is still asked
            if owed := demand.wants(leaf.partition, {each: share[each] for each in leaf.named}, running):
                wants[name] = owed
        return wants

    def _reserved(self, leaf: str) -> Resource:
        return self.context.shared(self.context.cluster.queue_usage(leaf, self.partition.name).reserved)

    def _wanted(self, wants: Mapping[str, Sequence[Want]]) -> Sought:
        """Count only the requests that would be granted, so that nothing dies for the others."""
        totals: dict[str, Resource] = {}
        for name, owed in wants.items():
            amount = (self.context.shared(total_of(owed)) - self._reserved(name)).positive()
            for queue in self.context.queues.lineage(name):
                totals[queue] = totals.get(queue, NOTHING) + amount
        return lambda branch: totals.get(branch.name, NOTHING)


def _guarantee(leaf: Branch) -> Resource:
    return leaf.guarantee


def _net_pending(branch: Branch) -> Resource:
    return branch.net_pending


def _pending(branch: Branch) -> Resource:
    return branch.pending
