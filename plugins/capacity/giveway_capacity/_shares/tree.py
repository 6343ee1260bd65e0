"""The queue tree of one partition, with the figures that a round starts from."""

from collections.abc import Iterator, Mapping, Sequence, Set

import attrs

from giveway import Resource
from giveway.plugin import QueueTree, Round
from giveway_capacity._arithmetic.exact import NOTHING
from giveway_capacity._choices import Choices
from giveway_capacity._demand.leaf import Demand
from giveway_capacity._quotas import Quotas
from giveway_capacity._settings import Settings


@attrs.define(eq=False)
class QueueNode:
    """One queue in one partition.

    `used` includes reservations, but not what is already dying. Of what is above the guarantee, one part
    is `untouchable` and the other `preemptable`.
    """

    name: str
    partition: str
    children: Sequence["QueueNode"]
    priority: int
    guaranteed: Mapping[str, int]  # the dimensions that the guarantee names, even with a 0
    guarantee: Resource
    limit: Resource
    used: Resource
    pending: Resource
    net_pending: Resource  # without what is already reserved for it
    untouchable: Resource
    preemptable: Resource

    def parents(self) -> Iterator["QueueNode"]:
        """Yield the parents at and below this queue, from the top down."""
        if self.children:
            yield self
            for child in self.children:
                yield from child.parents()

    def is_above(self, floor: Resource, held: Resource) -> bool:
        """Say whether `held` is above `floor` in any dimension that this queue's guarantee names."""
        for name in self.guaranteed:  # noqa: SIM110 - twice as fast as any()
            if held[name] > floor[name]:
                return True
        return False


@attrs.frozen
class Partition:
    """The queue tree of one partition."""

    name: str
    whole: Resource  # what there is to divide
    root: QueueNode
    leaves: Mapping[str, QueueNode]
    queues: Mapping[str, QueueNode]  # at every level


def read_partition(
    round: Round,
    settings: Settings,
    quotas: Quotas,
    choices: Choices,
    dying: Set[str],
    partition: str,
    demands: Mapping[str, Demand],
) -> Partition:
    """Return a partition's tree, with what each queue uses, asks for and could lose."""
    queues = round.queues
    comparator = quotas.in_partition(partition)
    # Hadoop takes from an overfull partition though nobody waits; otherwise only a written limit does that.
    overflow = NOTHING
    overall = round.cluster.queue_usage("root", partition)
    if not overall.asked and not choices.shrinks_overfull_partition:
        overflow = (quotas.shared(overall.used) - quotas.totals[partition]).positive()
    by_name: dict[str, QueueNode] = {}

    def held_by(leaf: str) -> Resource:
        usage = round.cluster.queue_usage(leaf, partition)
        if dying:
            usage -= round.taken.queue_usage(leaf, partition)
        return quotas.shared(usage.held)

    def read(name: str) -> QueueNode:
        children = [read(child.name) for child in queues.children(name)]
        guaranteed = queues.quota(name, partition).guarantee
        guarantee = quotas.guarantee(name, partition)
        if children:
            used = Resource.sum(child.used for child in children)
            pending = Resource.sum(child.pending for child in children)
            net_pending = Resource.sum(child.net_pending for child in children)
            extra = comparator.max(used - guarantee, NOTHING)
            can_lose = Resource.sum(child.preemptable for child in children)
            untouchable = comparator.excess(extra, can_lose)
            preemptable = comparator.min(can_lose, extra)
        else:
            used = held_by(name)
            pending = net_pending = NOTHING
            if name in demands:
                pending, net_pending = demands[name].pending(partition)
            extra = comparator.max(used - guarantee, NOTHING)
            if queues[name].preemptable and comparator.any(extra.only(guaranteed)):
                untouchable, preemptable = NOTHING, extra
            else:
                untouchable, preemptable = extra, NOTHING
        queue = QueueNode(
            name,
            partition,
            children,
            queues.options(settings, name).priority,
            guaranteed,
            guarantee,
            _limit(queues, quotas, name, partition, overflow),
            used,
            pending,
            net_pending,
            untouchable,
            preemptable,
        )
        by_name[name] = queue
        return queue

    root = read("root")
    return Partition(
        partition, root.guarantee + overflow, root, {name: by_name[name] for name in queues.leaves}, by_name
    )


def _limit(queues: QueueTree, quotas: Quotas, queue: str, partition: str, overflow: Resource) -> Resource:
    """Return the most that a queue's ideal share may be. `overflow` raises it where no limit is written."""
    limit = quotas.limit(queue, partition)
    if overflow:
        limit += overflow - overflow.only(queues.quota(queue, partition).limit)
    return quotas.totals[partition] if quotas.may_only_borrow(queue, partition) else limit
