"""Guarantees and limits as Hadoop works them out with legacy queue mode off: one dimension at a time."""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Literal, NamedTuple

import attrs

from giveway import Queue, Resource
from giveway.plugin import Allotment, QueueTree
from giveway_capacity._arithmetic.exact import NOTHING
from giveway_capacity._arithmetic.hadoop import HadoopArithmetic, f32
from giveway_capacity._arithmetic.hadoop_legacy_quotas import LegacyCalculator, Portion, fraction_of
from giveway_capacity._settings import Settings

Kind = Literal["amount", "percent", "weight"]

_BATCHES: Sequence[Kind] = ("amount", "percent", "weight")


class _Entry(NamedTuple):
    """What a queue has written for one dimension."""

    kind: Kind
    number: float


@attrs.frozen
class VectorCalculator(LegacyCalculator):
    """Works out the portions of one partition, dividing each dimension by itself."""

    settings: Settings

    def divide(self, queue: str, parent: Portion) -> dict[str, Portion]:
        children = self._in_order(queue)
        limits = {child.name: self._limit(self.allotment(child), parent.limit) for child in children}
        guarantees: dict[str, dict[str, int]] = {child.name: {} for child in children}
        first = self.arithmetic.dimensions[0] if self.arithmetic.dimensions else ""
        for dimension in self.arithmetic.dimensions:
            entries = {child.name: self._entry(child, dimension) for child in children}
            # A queue that got none of the first dimension, Hadoop's memory, gets none of any.
            ceilings = {
                child: limits[child][dimension] if dimension == first or so_far[first] else 0
                for child, so_far in guarantees.items()
            }
            total = self.totals[self.partition][dimension]
            for child, amount in _share_out(parent.guarantee[dimension], total, entries, ceilings):
                guarantees[child][dimension] = amount
        return {child: self._portion(parent, Resource(guarantees[child]), limits[child]) for child in limits}

    def _in_order(self, parent: str) -> list[Queue]:
        """Return a parent's children, with those that `child_order` lists first."""
        listed = self.queues.options(self.settings, parent).child_order
        places = {f"{parent}.{name}": place for place, name in enumerate(listed)}
        return sorted(self.queues.children(parent), key=lambda child: places.get(child.name, len(listed)))

    def _entry(self, queue: Queue, dimension: str) -> _Entry:
        """Return a queue's weight, percentage or amount in one dimension."""
        weights = self.queues.options(self.settings, queue.name).vector_weights
        key = f"{self.partition}:{dimension}" if self.partition else dimension
        if key in weights:
            return _Entry("weight", f32(weights[key]))
        allotment = self.allotment(queue)
        if allotment.guarantee is None:
            return _Entry("weight", 1 if allotment.weight is None else f32(allotment.weight))
        return _written(allotment.guarantee, dimension)

    def _limit(self, allotment: Allotment, ceiling: Resource) -> Resource:
        """Return a child's limit, within its parent's `ceiling`.

        A limit that comes to 0 is none, as in Hadoop. Only "0%" itself closes a queue.
        """
        if allotment.limit == "0%":
            return NOTHING
        limit = {}
        for dimension, most in ceiling.items():
            kind, number = _written(allotment.limit or {}, dimension)
            if kind == "percent":
                total = self.totals[self.partition][dimension]
                number = total * (most / total * number / 100)
            limit[dimension] = min(math.floor(number), most) or most
        return Resource(limit)

    def _portion(self, parent: Portion, guarantee: Resource, limit: Resource) -> Portion:
        """Return a child's portion, with the fractions that its amounts come to."""
        ratio = self.arithmetic.comparator(self.totals[self.partition]).ratio
        fraction = fraction_of(ratio(guarantee, parent.guarantee), parent.fraction)
        limit_fraction = fraction_of(ratio(limit, parent.limit), parent.limit_fraction)
        return Portion(guarantee, limit, fraction, limit_fraction)


def hadoop_portions(
    settings: Settings,
    queues: QueueTree,
    partition: str,
    totals: Mapping[str, Resource],
    arithmetic: HadoopArithmetic,
) -> dict[str, Portion]:
    """Return every queue's portion, by the one of Hadoop's two calculations that the settings choose."""
    explicit = settings.explicit_partitions
    if settings.vectors:
        return VectorCalculator(queues, partition, totals, arithmetic, explicit, settings).portions()
    return LegacyCalculator(queues, partition, totals, arithmetic, explicit).portions()


def _written(amounts: str | Mapping[str, int | str], dimension: str) -> _Entry:
    """Return what a guarantee or a limit says of one dimension."""
    part = amounts if isinstance(amounts, str) else amounts.get(dimension, 0)
    return _Entry("percent", f32(float(part[:-1]))) if isinstance(part, str) else _Entry("amount", part)


def _share_out(
    whole: int, total: int, entries: Mapping[str, _Entry], ceilings: Mapping[str, int]
) -> Iterator[tuple[str, int]]:
    """Yield each child's guarantee: amounts first, then percentages of what they leave, then weights."""
    left = whole
    for kind in _BATCHES:
        batch = {child: entry.number for child, entry in entries.items() if entry.kind == kind}
        rest = left
        together = math.fsum(batch.values())
        for child, number in batch.items():
            due = _due(_Entry(kind, number), together, rest, whole, total) if rest and number else 0
            amount = min(due, ceilings[child], left)
            left -= amount
            yield child, amount


def _due(entry: _Entry, together: float, rest: int, whole: int, total: int) -> int:
    """Return what one entry comes to, when the entries of its kind add up to `together` and divide `rest`.

    The steps that cancel out on paper stay, because their rounding errors decide the last unit.
    """
    kind, number = entry
    if kind == "amount":
        return math.floor(number * f32(f32(whole) / f32(together)) if together > whole else number)
    open_part = whole / total * (rest / whole)
    if kind == "percent":
        return math.floor(total * (open_part * number / 100))
    return rest if number == together else math.floor(total * (open_part * (number / together)) + 0.5)
