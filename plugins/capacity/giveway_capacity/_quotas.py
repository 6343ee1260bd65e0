"""The size of each partition, and each queue's guarantee and limit in it."""

import functools
from collections.abc import Mapping

from giveway import Resource
from giveway.plugin import ClusterView, QueueTree, Round
from giveway_capacity._arithmetic.exact import Arithmetic, Comparator
from giveway_capacity._arithmetic.hadoop import HadoopArithmetic, hadoop_arithmetic
from giveway_capacity._arithmetic.hadoop_vector_quotas import hadoop_portions
from giveway_capacity._settings import Settings, has_user_limits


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
        self._comparators = {name: arithmetic.comparator(total) for name, total in self.totals.items()}
        self._guarantees: dict[tuple[str, str], Resource] = {}
        self._tolerated: dict[tuple[str, str], Resource] = {}
        self._settings = settings
        self._source = queues, settings, cluster.shared_partitions

    def is_of(self, round: Round, settings: Settings) -> bool:
        """Say whether these are a round's quotas. A partition of another size gets a new tree."""
        queues, own_settings, shared = self._source
        return (
            queues is round.queues and own_settings is settings and shared == round.cluster.shared_partitions
        )

    @functools.cached_property
    def limits(self) -> list[tuple[str, str, Mapping[str, int]]]:
        """Each queue and partition that has a limit, with that limit."""
        quotas = (
            (name, where, self._queues.quota(name, where)) for where in self.totals for name in self._queues
        )
        return [(name, where, quota.limit) for name, where, quota in quotas if quota.limit]

    @functools.cached_property
    def is_unrestricted(self) -> bool:
        """Whether room is all that a start needs: no limit of any kind is set, and no partition is shared."""
        _, _, shared = self._source
        leaves = (self._queues.options(self._settings, leaf) for leaf in self._queues.leaves)
        return not (
            self.limits
            or shared
            or any(has_user_limits(each) or each.master_limit is not None for each in leaves)
        )

    @functools.cached_property
    def has_intra_queue(self) -> bool:
        """Whether `intra_queue` is set in any leaf."""
        return any(self._queues.options(self._settings, leaf).intra_queue for leaf in self._queues.leaves)

    def in_partition(self, partition: str) -> Comparator:
        """Return a comparator for the amounts of one partition. `in_cluster` is that for all."""
        return self._comparators[partition]

    def shared(self, amount: Resource) -> Resource:
        """Return an amount without the dimensions that must only fit."""
        return amount.only(self.arithmetic.dimensions)

    def guarantee(self, queue: str, partition: str) -> Resource:
        if (queue, partition) not in self._guarantees:
            self._guarantees[queue, partition] = Resource(self._queues.quota(queue, partition).guarantee)
        return self._guarantees[queue, partition]

    def tolerated(self, queue: str, partition: str) -> Resource:
        """Return a queue's guarantee with the dead zone above it."""
        if (queue, partition) not in self._tolerated:
            guarantee, factor = self.guarantee(queue, partition), 1 + self._settings.dead_zone
            self._tolerated[queue, partition] = self.arithmetic.times_down(guarantee, factor)
        return self._tolerated[queue, partition]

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


# A long-lived host has the same quotas round after round. Engines that take turns only make them anew.
_latest: Quotas | None = None


def quotas_of(round: Round, settings: Settings) -> Quotas:
    """Return the quotas of a round, in the arithmetic that the settings ask for."""
    global _latest
    quotas = _latest
    if quotas is None or not quotas.is_of(round, settings):
        if settings.hadoop_rounding:
            hadoops = hadoop_arithmetic(round.dimensions, settings.step)
            quotas = HadoopQuotas(round.cluster, round.queues, settings, hadoops)
        else:
            quotas = Quotas(
                round.cluster, round.queues, settings, Arithmetic(round.dimensions, settings.step)
            )
        _latest = quotas
    return quotas
