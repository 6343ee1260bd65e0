"""The plugin's hooks, which set up a round's strategies and hand over to the algorithm."""

from collections.abc import Iterable, Iterator, Mapping, Sequence

import attrs

from giveway import Node, Reason, Resource
from giveway.plugin import Claim, QueueTree, Quota, Round, Share, Waiting, hookimpl
from giveway_capacity._arithmetic.hadoop import hadoop_arithmetic
from giveway_capacity._arithmetic.hadoop_vector_quotas import hadoop_portions
from giveway_capacity._choices import DEFAULT_CHOICES, HADOOP_CHOICES, Choices
from giveway_capacity._placement.offers import Answer
from giveway_capacity._placement.place import place
from giveway_capacity._preemption.passes import Passes, nothing_to_preempt
from giveway_capacity._quotas import Quotas, quotas_of
from giveway_capacity._settings import Settings, setting_ref


@attrs.frozen(eq=False, kw_only=True)
class Capacity(Settings):
    """Gives each queue its guarantee, taking it back from queues that borrowed it."""

    @hookimpl
    def giveway_quotas(
        self, queues: QueueTree, totals: Mapping[str, Resource], dimensions: Sequence[str]
    ) -> Mapping[tuple[str, str], Quota] | None:
        """Return guarantees and limits as Hadoop rounds them, or None to keep the engine's exact ones."""
        if not self.hadoop_rounding:
            return None
        arithmetic = hadoop_arithmetic(dimensions, self.step)
        quotas = {}
        for partition in totals:
            for name, portion in hadoop_portions(self, queues, partition, totals, arithmetic).items():
                quotas[name, partition] = portion.quota(dimensions)
        return quotas

    @hookimpl
    def giveway_claims(self, round: Round) -> Iterable[Claim | Share | Waiting]:
        """Return each pass's claims, and then the shares and reasons to wait if they are asked for."""
        quotas, choices = _strategies(round, self)
        dying = frozenset([container.id for container in round.taken] if round.taken else ())
        if not round.explains and nothing_to_preempt(round, self, quotas, choices, dying):
            return ()
        return Passes(round, self, quotas, choices, dying)

    @hookimpl
    def giveway_place(self, round: Round, nodes: Sequence[Node]) -> Iterable[Answer]:
        """Start requests on the offered nodes, for the least served queue first."""
        quotas, choices = _strategies(round, self)
        return place(round, self, quotas, choices, nodes)

    @hookimpl
    def giveway_needs(self) -> Iterator[Reason]:
        yield Reason("selector", "another plugin has to choose its victims")
        if self.lazy:
            yield Reason(
                "lazy-kills", "it kills only when a start needs the room", {}, (setting_ref("lazy"),)
            )
        if self.reserve_from is not None:
            yield Reason("reservations", "it reserves nodes", {}, (setting_ref("reserve_from"),))


def _strategies(round: Round, settings: Settings) -> tuple[Quotas, Choices]:
    """Turn `hadoop_rounding` into an arithmetic and named choices, so that the algorithm never reads it."""
    return quotas_of(round, settings), HADOOP_CHOICES if settings.hadoop_rounding else DEFAULT_CHOICES
