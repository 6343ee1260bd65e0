"""The rule of the guarantee pass and of the balance pass, which binds every selector."""

from collections.abc import Mapping
from typing import NamedTuple

from giveway import Container, Reason, Resource, Setting
from giveway.plugin import Taken
from giveway_capacity._arithmetic.exact import NOTHING
from giveway_capacity._context import Context
from giveway_capacity._demand.master_limits import spared_masters
from giveway_capacity._preemption.round_budget import Budget
from giveway_capacity._settings import named
from giveway_capacity._shares.imbalance import Outlook

Targets = dict[str, dict[str, Resource]]  # by leaf and partition


class _Floor(NamedTuple):
    """A leaf may lose while it has lost less than its `excess` in any dimension."""

    excess: Resource
    refusal: Reason


class Limits:
    """The floor, the masters that are spared, and the budget."""

    def __init__(
        self, context: Context, outlooks: Mapping[str, Outlook], amounts: Targets, budget: Budget
    ) -> None:
        self._context = context
        self._outlooks = outlooks
        self._budget = budget
        self._floors: dict[tuple[str, str], _Floor] = {}
        # Hadoop's targets can reach below the floor, and the rule must not be tighter than they are.
        self._entitled = {
            (leaf, partition): amount + context.round.taken.queue_usage(leaf, partition).held
            for leaf, by_partition in amounts.items()
            for partition, amount in by_partition.items()
            if context.settings.hadoop_rounding
        }

    def __call__(self, container: Container, taken: Taken) -> Reason | None:
        cluster = self._context.cluster
        leaf, partition = where = cluster.app_of(container).queue, cluster.partition_of(container)
        lost, floor = taken.queue_usage(leaf, partition).held, self._floors.get(where) or self._floor(*where)
        if floor.excess.fits(lost) and not container.size.helps(self._entitled.get(where, NOTHING) - lost):
            return floor.refusal
        if container.master and not container.reserved:
            is_borrower = partition and container.partition == ""
            if not is_borrower and (refusal := self._master(leaf, taken)):
                return refusal
        return self._budget.refusal(container, taken)

    def _floor(self, name: str, partition: str) -> _Floor:
        outlook = self._outlooks[partition]
        leaf, held = outlook.partition.leaves[name], self._context.cluster.queue_usage(name, partition).held
        due = outlook.due(leaf)
        excess = held.beyond(due).only(leaf.named) if name in outlook.targets else NOTHING
        template = "{queue} is down to the {floor} that it is due"
        setting = Setting("guarantee", queue=name, partition=partition)
        floor = self._floors[name, partition] = _Floor(
            excess, Reason("floor", template, {"queue": name, "floor": due}, (setting,))
        )
        return floor

    def _master(self, leaf: str, taken: Taken) -> Reason | None:
        context = self._context
        if (spared := spared_masters(context, leaf)) is None:
            return None
        masters = Resource.sum(
            context.cluster.queue_usage(leaf, partition).masters - taken.queue_usage(leaf, partition).masters
            for partition in context.totals
        )
        if context.in_cluster.greater(context.shared(masters), spared):
            return None
        template, facts = "the masters of {queue} may keep {spared}", {"queue": leaf, "spared": spared}
        return Reason("master-spared", template, facts, (named("master_limit", leaf, worth_trying=0.0),))
