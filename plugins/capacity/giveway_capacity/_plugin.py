"""The hooks."""

from collections.abc import Iterable, Iterator, Mapping, Sequence

import attrs

from giveway import Node, Reason, Resource
from giveway.plugin import Claim, QueueTree, Quota, Round, Share, Waiting, hookimpl
from giveway_capacity._arithmetic.hadoop import hadoop_arithmetic
from giveway_capacity._arithmetic.hadoop_vector_quotas import apportion
from giveway_capacity._context import Context
from giveway_capacity._placement.place import Answer, place
from giveway_capacity._preemption.fast_path import is_calm
from giveway_capacity._preemption.passes import Passes
from giveway_capacity._settings import Settings, named


@attrs.frozen(eq=False, kw_only=True)
class Capacity(Settings):
    """Gives each queue its guarantee, taking it back from queues that borrowed it."""

    @hookimpl
    def giveway_quotas(
        self, queues: QueueTree, totals: Mapping[str, Resource], dimensions: Sequence[str]
    ) -> Mapping[tuple[str, str], Quota] | None:
        if not self.hadoop_rounding:
            return None
        arithmetic, quotas = hadoop_arithmetic(dimensions, self.step), {}
        for partition in totals:
            portions = apportion(self, queues, partition, totals, arithmetic)
            quotas.update(
                {(name, partition): portion.quota(dimensions) for name, portion in portions.items()}
            )
        return quotas

    @hookimpl
    def giveway_claims(self, round: Round) -> Iterable[Claim | Share | Waiting]:
        context = Context(round, self)
        return Passes(context) if round.explains or not is_calm(context) else ()

    @hookimpl
    def giveway_place(self, round: Round, nodes: Sequence[Node]) -> Iterable[Answer]:
        return place(Context(round, self), nodes)

    @hookimpl
    def giveway_needs(self) -> Iterator[Reason]:
        yield Reason("selector", "another plugin has to choose its victims")
        if self.lazy:
            yield Reason("lazy-kills", "it kills only when a start needs the room", {}, (named("lazy"),))
        if self.reserve_from is not None:
            yield Reason("reservations", "it reserves nodes", {}, (named("reserve_from"),))
