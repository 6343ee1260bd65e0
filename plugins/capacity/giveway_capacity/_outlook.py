"""Who is owed and who should lose, in one pass between queues."""

from collections.abc import Callable, Mapping, Sequence

import attrs

from giveway import Resource
from giveway.plugin import Want
from giveway_capacity._arithmetic import NOTHING
from giveway_capacity._branches import Branch, Partition
from giveway_capacity._context import Context
from giveway_capacity._demand import Demand, total_of
from giveway_capacity._ideal import Division, Sought
from giveway_capacity._targets import targets


@attrs.frozen
class Outlook:
    """One partition's figures, by leaf. A leaf is owed up to its `due`, and may lose while above it."""

    partition: Partition
    ideal: Mapping[str, Resource]
    due: Callable[[Branch], Resource]
    wants: Mapping[str, Sequence[Want]]
    targets: Mapping[str, Resource]


@attrs.frozen
class Forecaster:
    context: Context
    partition: Partition
    demands: Mapping[str, Demand]

    def to_guarantees(self, budget: Resource | None, earlier: Outlook | None) -> Outlook:
        """Look at what it takes to bring every leaf up to its guarantee."""
        wants = self._wants(_guarantee)
        sought = self._wanted(wants) if self.context.arithmetic.guarantee_first else _net_pending
        ideal = self._ideal(sought, earlier, balancing=False)
        return Outlook(self.partition, ideal, _guarantee, wants, self._targets(ideal, budget))

    def to_balance(self, budget: Resource | None, earlier: Outlook | None) -> Outlook:
        """Look at what it takes to bring every leaf up to its ideal share of all that there is."""
        ideal = aim = self._ideal(_net_pending, earlier, balancing=True)

        def due(leaf: Branch) -> Resource:
            return ideal[leaf.name] | leaf.guarantee

        wants = self._wants(due)
        if self.context.arithmetic.guarantee_first:
            aim = self._ideal(self._wanted(wants), None, balancing=True)
        return Outlook(self.partition, ideal, due, wants, self._targets(aim, budget))

    def _ideal(self, sought: Sought, earlier: Outlook | None, *, balancing: bool) -> Mapping[str, Resource]:
        start = dict(earlier.ideal) if earlier else {}
        return Division(self.context, sought, balancing, start).run(self.partition.root, self.partition.whole)

    def _targets(self, ideal: Mapping[str, Resource], budget: Resource | None) -> Mapping[str, Resource]:
        return targets(self.context, self.partition.root, ideal, budget, self.context.settings.damping)

    def _wants(self, due: Callable[[Branch], Resource]) -> dict[str, Sequence[Want]]:
        wants = {}
        for name, demand in self.demands.items():
            leaf = self.partition.leaves[name]
            share = due(leaf)
            if owed := demand.wants(leaf.partition, {each: share[each] for each in leaf.named}, leaf.used):
                wants[name] = owed
        return wants

    def _wanted(self, wants: Mapping[str, Sequence[Want]]) -> Sought:
        """Count only the requests that would be granted, so that nothing dies for the others."""
        totals: dict[str, Resource] = {}
        for name, owed in wants.items():
            amount = self.context.shared(total_of(owed))
            for queue in self.context.queues.lineage(name):
                totals[queue] = totals.get(queue, NOTHING) + amount
        return lambda branch: totals.get(branch.name, NOTHING)


def _guarantee(leaf: Branch) -> Resource:
    return leaf.guarantee


def _net_pending(branch: Branch) -> Resource:
    return branch.net_pending
