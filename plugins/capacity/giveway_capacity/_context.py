"""What every part of a round needs at hand."""

import functools
import itertools
from collections.abc import Mapping

from giveway import App, Container, Resource
from giveway.plugin import Round
from giveway_capacity._arithmetic.exact import Arithmetic, Order
from giveway_capacity._arithmetic.hadoop import HadoopArithmetic, hadoop_arithmetic
from giveway_capacity._arithmetic.hadoop_vector_quotas import apportion
from giveway_capacity._settings import Settings


class Context:
    def __init__(self, round: Round, settings: Settings) -> None:
        self.round = round
        self.cluster = round.cluster
        self.queues = round.queues
        self.settings = settings
        kind = hadoop_arithmetic if settings.hadoop_rounding else Arithmetic
        self.arithmetic: Arithmetic = kind(round.dimensions, settings.step)
        self.totals = {name: self.shared(total) for name, total in sorted(self.cluster.partitions.items())}
        self.total = Resource.sum(self.totals.values())
        self.in_cluster = self.arithmetic.order(self.total)
        self.dying = frozenset([container.id for container in round.taken])
        self._fractions: dict[str, Mapping[str, float]] = {}

    def options(self, queue: str) -> Settings:
        return self.queues.options(self.settings, queue)

    def in_partition(self, partition: str) -> Order:
        return self.arithmetic.order(self.totals[partition])

    def shared(self, amount: Resource) -> Resource:
        """Return an amount without the dimensions that must only fit."""
        return amount.only(self.round.dimensions)

    def part(self, a: Resource, b: Resource) -> float:
        """Return the largest quotient of any dimension."""
        largest = 0.0
        for name in self.round.dimensions:
            largest = max(largest, self.arithmetic.divide(a[name], b[name]))
        return largest

    def picked(self) -> list[Container]:
        """Return what the passes of this round have taken so far."""
        return list(itertools.islice(self.round.taken, len(self.dying), None))

    def may_only_borrow(self, queue: str, partition: str) -> bool:
        """Say whether a queue has no part in a shared partition, and so no limit there."""
        if not self.settings.explicit_partitions or partition not in self.cluster.shared_partitions:
            return False
        return not self.limit(queue, partition)

    def guarantee(self, queue: str, partition: str) -> Resource:
        return Resource(self.queues.quota(queue, partition).guarantee)

    def limit(self, queue: str, partition: str) -> Resource:
        """Return a queue's limit, which is all that there is where none is named."""
        total, limit = self.totals[partition], self.queues.quota(queue, partition).limit
        return (
            total
            if not limit or total.items() == limit.items()
            else self.shared(Resource({**total, **limit}))
        )

    def fraction(self, queue: str, partition: str) -> float:
        """Return the part of a partition that a queue is guaranteed, before rounding if that is known."""
        if not isinstance(self.arithmetic, HadoopArithmetic):
            return self.guarantee(queue, partition).dominant_share(self.totals[partition])
        if partition not in self._fractions:
            portions = apportion(self.settings, self.queues, partition, self.totals, self.arithmetic)
            self._fractions[partition] = {name: portion.fraction for name, portion in portions.items()}
        return self._fractions[partition][queue]

    def in_line(self, leaf: str, apps: list[App]) -> list[App]:
        """Sort apps of a leaf in the order in which they are served."""
        if self.options(leaf).order == "fifo":
            return sorted(apps, key=by_priority)
        return sorted(apps, key=lambda app: (self._use(app), app.submitted, app.id))

    def _use(self, app: App) -> float:
        used = Resource.sum(self.cluster.app_usage(app.id, partition).used for partition in self.totals)
        return used.dominant_share(self._yardstick)

    @functools.cached_property
    def _yardstick(self) -> Resource:
        """Hadoop's fair order looks at memory alone, which is its first dimension."""
        return self.total.only(self.round.dimensions[:1]) if self.settings.hadoop_rounding else self.total


def by_priority(app: App) -> tuple[int, float, str]:
    return -app.priority, app.submitted, app.id
