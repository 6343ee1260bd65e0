"""One round: the passes in their order, each seeing what the earlier ones took."""

from collections.abc import Callable, Iterator

import attrs

from giveway import Resource
from giveway.plugin import Claim, Share, Terms, Waiting
from giveway_capacity._context import Context
from giveway_capacity._demand.leaf import demands
from giveway_capacity._explain.waiting import explain
from giveway_capacity._preemption.intra_queue import intra_queue_claims
from giveway_capacity._preemption.queue_priority import QueuePriority
from giveway_capacity._preemption.reclaim import reclaim
from giveway_capacity._preemption.reserved import reserved_claim
from giveway_capacity._preemption.round_budget import Budget
from giveway_capacity._settings import named
from giveway_capacity._shares.imbalance import Forecaster, Outlook
from giveway_capacity._shares.tree import read_partition

Look = Callable[[Forecaster, Resource | None, Outlook | None], Outlook]


class Passes:
    def __init__(self, context: Context) -> None:
        self._context = context
        self._demands = demands(context)
        self._forecasters = [
            Forecaster(context, read_partition(context, partition, self._demands), self._demands)
            for partition in context.totals
        ]
        self._budget = Budget(context)
        self._outlooks: dict[str, Outlook] = {}

    def __iter__(self) -> Iterator[Claim | Share | Waiting]:
        for claim in self._claims():
            if (claim.sources or claim.wants) and not self._context.settings.observe_only:
                yield claim
        if not self._context.round.explains:
            return
        for name, outlook in self._outlooks.items():
            yield from (Share(leaf, name, outlook.ideal[leaf]) for leaf in outlook.partition.leaves)
        yield from explain(self._context, self._demands, self._outlooks)

    def _claims(self) -> Iterator[Claim]:
        context, settings, budget = self._context, self._context.settings, self._budget
        terms = Terms(firm=settings.firm, lazy=settings.lazy)

        if settings.queue_priority:
            yield QueuePriority(context, budget).claim(terms)
        if settings.reserved:
            yield reserved_claim(context, terms, self._look(Forecaster.to_reservations), budget)

        look = Forecaster.to_reservations if settings.reservation_aware else Forecaster.to_guarantees
        targets = yield from reclaim(context, "capacity.guarantee", terms, self._look(look), budget)

        if settings.balance:
            patient = attrs.evolve(terms, wait=settings.balance_wait, setting=named("balance_wait"))
            its_terms = terms if settings.balance_wait is None else patient
            outlooks = self._look(Forecaster.to_balance)
            targets = yield from reclaim(context, "capacity.balance", its_terms, outlooks, budget)

        yield from intra_queue_claims(context, terms, self._demands, self._outlooks, targets, budget)

    def _look(self, look: Look) -> dict[str, Outlook]:
        left = self._budget.left(self._context.round.taken)
        self._outlooks = {
            each.partition.name: look(each, left, self._outlooks.get(each.partition.name))
            for each in self._forecasters
        }
        return self._outlooks
