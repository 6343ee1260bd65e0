"""The size of each partition, and each queue's guarantee and limit in it."""

from collections.abc import Mapping

from giveway import Resource
from giveway.plugin import ClusterView, QueueTree
from giveway_capacity._arithmetic.exact import Arithmetic, Comparator
from giveway_capacity._arithmetic.hadoop import HadoopArithmetic
from giveway_capacity._arithmetic.hadoop_vector_quotas import hadoop_portions
from giveway_capacity._settings import Settings


class Quotas:
    """What there is to divide and what each queue is promised of it. It knows nothing of what is used.

    All amounts are in the shared dimensions: those that queues divide, and not those that must only fit.
    """

    def __init__(
        self, cluster: ClusterView, queues: QueueTree, settings: Settings, arithmetic: Arithmetic
    ) -> None:
        self._queues = queues
        self._borrowable = cluster.shared_partitions if settings.explicit_partitions else ()
        self.arithmetic = arithmetic
        self.totals = {name: self.shared(total) for name, total in sorted(cluster.partitions.items())}
        self.total = Resource.sum(self.totals.values())
        self.in_cluster = arithmetic.comparator(self.total)

    def in_partition(self, partition: str) -> Comparator:
        """Return a comparator for the amounts of one partition. `in_cluster` is that for all."""
        return self.arithmetic.comparator(self.totals[partition])

    def shared(self, amount: Resource) -> Resource:
        """Return an amount without the dimensions that must only fit."""
        return amount.only(self.arithmetic.dimensions)

    def guarantee(self, queue: str, partition: str) -> Resource:
        return Resource(self._queues.quota(queue, partition).guarantee)

    def limit(self, queue: str, partition: str) -> Resource:
        """Return a queue's limit. In a dimension that has none, it is the partition's total."""
        total = self.totals[partition]
        limit = self._queues.quota(queue, partition).limit
        if not limit or total.items() == limit.items():
            return total
        return self.shared(Resource({**total, **limit}))

    def may_only_borrow(self, queue: str, partition: str) -> bool:
        """Say whether a queue has no part in a shared partition, and so no limit there."""
        return partition in self._borrowable and not self.limit(queue, partition)

    def fraction(self, queue: str, partition: str) -> float:
        """Return the part of a partition that a queue is guaranteed."""
        return self.guarantee(queue, partition).dominant_share(self.totals[partition])

    def fair_order_scale(self) -> Resource:
        """Return the amount against which the "fair" order measures what an app uses."""
        return self.total


class HadoopQuotas(Quotas):
    """Quotas that are measured as Hadoop measures them."""

    arithmetic: HadoopArithmetic

    def __init__(
        self, cluster: ClusterView, queues: QueueTree, settings: Settings, arithmetic: HadoopArithmetic
    ) -> None:
        super().__init__(cluster, queues, settings, arithmetic)
        self._settings = settings
        self._fractions: dict[str, Mapping[str, float]] = {}

    def fraction(self, queue: str, partition: str) -> float:
        """Return the part of a partition that a queue is guaranteed, as it was before any rounding."""
        if partition not in self._fractions:
            portions = hadoop_portions(self._settings, self._queues, partition, self.totals, self.arithmetic)
            self._fractions[partition] = {name: portion.fraction for name, portion in portions.items()}
        return self._fractions[partition][queue]

    def fair_order_scale(self) -> Resource:
        """Return the total of the first dimension, since Hadoop's fair order looks at memory alone."""
        return self.total.only(self.arithmetic.dimensions[:1])
