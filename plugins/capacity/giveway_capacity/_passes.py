"""One round: the passes in their order, each seeing what the earlier ones took."""

import itertools
from collections.abc import Callable, Iterator

from giveway import Container, Resource, Setting
from giveway.plugin import Claim, Share, Terms, Waiting
from giveway_capacity._branches import read_partition
from giveway_capacity._budget import Budget
from giveway_capacity._context import Context
from giveway_capacity._demand import demands
from giveway_capacity._explain import explain
from giveway_capacity._outlook import Forecaster, Outlook
from giveway_capacity._reclaim import lowered_targets, reclaim
from giveway_capacity._settings import named

Look = Callable[[Forecaster, Resource | None, Outlook | None], Outlook]


class Passes:
    def __init__(self, context: Context) -> None:
        self._context = context
        self._demands = demands(context)
        self._forecasters = [
            Forecaster(context, read_partition(context, partition, self._demands), self._demands)
            for partition in context.totals
        ]
        fraction = context.settings.budget
        self._budget = None if fraction is None else Budget(context, fraction)
        self._dying = len(context.round.taken)
        self._outlooks: dict[str, Outlook] = {}

    def __iter__(self) -> Iterator[Claim | Share | Waiting]:
        settings = self._context.settings
        for claim in self._claims():
            if claim.sources and not settings.observe_only:
                yield claim
        for name, outlook in self._outlooks.items():
            yield from (Share(leaf, name, outlook.ideal[leaf]) for leaf in outlook.partition.leaves)
        yield from explain(self._context, self._demands, self._outlooks)

    def _claims(self) -> Iterator[Claim]:
        settings = self._context.settings
        yield self._reclaim("capacity.guarantee", Forecaster.to_guarantees, self._terms())
        if settings.balance:
            terms = self._terms(settings.balance_wait, named("balance_wait"))
            yield self._reclaim("capacity.balance", Forecaster.to_balance, terms)

    def _reclaim(self, kind: str, look: Look, terms: Terms) -> Claim:
        self._look(look)
        targets = lowered_targets(self._context, self._outlooks, self._picked())
        return reclaim(self._context, kind, terms, self._outlooks, targets, self._budget)

    def _look(self, look: Look) -> None:
        budget = self._budget.left(self._context.round.taken) if self._budget else None
        self._outlooks = {
            each.partition.name: look(each, budget, self._outlooks.get(each.partition.name))
            for each in self._forecasters
        }

    def _picked(self) -> list[Container]:
        return list(itertools.islice(self._context.round.taken, self._dying, None))

    def _terms(self, wait: float | None = None, setting: Setting | None = None) -> Terms:
        terms = Terms(firm=self._context.settings.firm)
        return (
            terms if wait is None or setting is None else Terms(firm=terms.firm, wait=wait, setting=setting)
        )
