"""Guarantees and limits as Hadoop's legacy mode works them out from percentages, weights and amounts."""

from collections.abc import Mapping, Sequence

import attrs

from giveway import Queue, Resource
from giveway.plugin import Allotment, QueueTree, Quota
from giveway_capacity._arithmetic.exact import NOTHING
from giveway_capacity._arithmetic.hadoop import HadoopArithmetic, f32

_CLOSED = Allotment("0%", "0%")


@attrs.frozen
class Portion:
    """A queue's amounts, and the fractions of the partition that its children's are derived from."""

    guarantee: Resource
    limit: Resource
    fraction: float
    limit_fraction: float
    written_limit: Resource | None = None

    def quota(self, dimensions: Sequence[str]) -> Quota:
        """Return the amounts in the form that the engine takes."""
        guarantee = {name: self.guarantee[name] for name in dimensions}
        return Quota(guarantee, {name: self.limit[name] for name in dimensions})


@attrs.frozen
class LegacyCalculator:
    """Works out the portions of one partition, from the root down."""

    queues: QueueTree
    partition: str
    totals: Mapping[str, Resource]
    arithmetic: HadoopArithmetic
    explicit_partitions: bool

    def portions(self) -> dict[str, Portion]:
        """Return every queue's portion."""
        portions = {"root": self._root()}
        for parent in self.queues:
            portions.update(self.divide(parent, portions[parent]))
        return portions

    def _root(self) -> Portion:
        """Return the root's portion, which is nothing in an explicit partition that no queue lists."""
        listed = any(self.partition in queue.partitions for queue in self.queues.values())
        if self.partition and self.explicit_partitions and not listed:
            return Portion(NOTHING, NOTHING, 0, 0)
        total = self.totals[self.partition]
        allotment = self.allotment(self.queues["root"])
        limit = None if allotment is _CLOSED else allotment.limit
        written = Resource(allotment.limit_of(total)) if isinstance(limit, Mapping) else None
        return Portion(total, total, 1, self._percent(limit) if isinstance(limit, str) else 1, written)

    def allotment(self, queue: Queue) -> Allotment:
        """Return what the policy says of a queue in this partition."""
        if self.partition and self.explicit_partitions:
            return queue.partitions.get(self.partition, _CLOSED)
        return queue.allotment(self.partition)

    def divide(self, queue: str, parent: Portion) -> dict[str, Portion]:
        """Return the portions of a queue's children, given its own."""
        children = {child.name: self.allotment(child) for child in self.queues.children(queue)}
        weights = {}
        amounts = {}
        all_weights = 0.0
        for name, allotment in children.items():
            if allotment.guarantee is None:
                weights[name] = f32(1 if allotment.weight is None else allotment.weight)
                all_weights = f32(all_weights + weights[name])
            elif isinstance(allotment.guarantee, Mapping):
                amounts[name] = self._shared(allotment.guarantee_of(parent.guarantee))
        amounts = self._scaled(amounts, parent.guarantee)

        portions = {}
        for name, allotment in children.items():
            if name in amounts:
                portions[name] = self._absolute(parent, amounts[name], allotment)
            elif isinstance(allotment.guarantee, str):
                portions[name] = self._relative(parent, self._percent(allotment.guarantee), allotment)
            else:
                part = self.arithmetic.divide(weights[name], all_weights)
                portions[name] = self._relative(parent, part, allotment)
        return portions

    def _relative(self, parent: Portion, part: float, allotment: Allotment) -> Portion:
        """Return the portion of a child that is guaranteed a `part` of its parent."""
        total = self.totals[self.partition]
        times_down = self.arithmetic.times_down
        fraction = f32(part * parent.fraction)
        limit_part = self._percent(allotment.limit) if isinstance(allotment.limit, str) else 1
        limit_fraction = f32(limit_part * parent.limit_fraction)
        limit = times_down(total, limit_fraction)
        if isinstance(allotment.limit, Mapping):
            limit = self._shared({**limit, **allotment.limit_of(parent.limit)})
        return Portion(times_down(total, fraction), limit, fraction, limit_fraction)

    def _absolute(self, parent: Portion, guarantee: Resource, allotment: Allotment) -> Portion:
        """Return the portion of a child that is guaranteed an amount."""
        in_cluster = self.arithmetic.comparator(Resource.sum(self.totals.values()))
        ceiling = parent.written_limit or parent.limit
        written = None if allotment.limit is None else self._shared(allotment.limit_of(ceiling))
        limit = in_cluster.min(written, ceiling) if written else ceiling
        fraction = fraction_of(in_cluster.ratio(guarantee, parent.guarantee), parent.fraction)
        limit_fraction = fraction_of(in_cluster.ratio(limit, parent.limit), parent.limit_fraction)
        return Portion(guarantee, limit, fraction, limit_fraction, written or parent.written_limit)

    def _scaled(self, amounts: dict[str, Resource], whole: Resource) -> dict[str, Resource]:
        """Scale the siblings' amounts to `whole` if they exceed it: in every dimension, even upwards."""
        promised = Resource.sum(amounts.values())
        if not self.arithmetic.comparator(Resource.sum(self.totals.values())).greater(promised, whole):
            return amounts
        factors = {name: self.arithmetic.divide(whole[name], promised[name]) for name in promised}
        return {
            queue: Resource({name: int(f32(f32(value) * factors[name])) for name, value in amount.items()})
            for queue, amount in amounts.items()
        }

    def _percent(self, text: str) -> float:
        return self.arithmetic.divide(float(text[:-1]), 100)

    def _shared(self, amounts: Mapping[str, int]) -> Resource:
        return Resource(amounts).only(self.arithmetic.dimensions)


def fraction_of(part: float, whole: float) -> float:
    """Multiply two fractions in 32 bits. Any part of nothing is 0, even an infinite one."""
    return f32(part * whole) if whole else 0.0
