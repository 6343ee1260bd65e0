"""The queue tree of one partition, with the figures that a round starts from."""

from collections.abc import Iterator, Mapping, Sequence

import attrs

from giveway import Resource
from giveway_capacity._arithmetic.exact import NOTHING
from giveway_capacity._context import Context
from giveway_capacity._demand.leaf import Demand


@attrs.frozen(eq=False)
class Branch:
    """One queue in one partition.

    `used` includes reservations, but not what is already dying. Of what is above the guarantee, one part
    is `untouchable` and the other `preemptable`.
    """

    name: str
    partition: str
    children: Sequence["Branch"]
    priority: int
    named: Mapping[str, int]  # the guarantee, with a 0 wherever that counts too
    guarantee: Resource
    limit: Resource
    used: Resource
    pending: Resource
    net_pending: Resource
    untouchable: Resource
    preemptable: Resource

    def families(self) -> Iterator["Branch"]:
        """Yield the parents at and below this branch, from the top down."""
        if self.children:
            yield self
            for child in self.children:
                yield from child.families()

    def is_above(self, floor: Resource, held: Resource) -> bool:
        for name in self.named:  # noqa: SIM110 - twice as fast as any()
            if held[name] > floor[name]:
                return True
        return False


@attrs.frozen
class Partition:
    name: str
    whole: Resource  # what there is to divide
    root: Branch
    leaves: Mapping[str, Branch]


def read_partition(context: Context, partition: str, demands: Mapping[str, Demand]) -> Partition:
    queues, order = context.queues, context.in_partition(partition)
    # Hadoop takes from an overfull partition though nobody waits; otherwise only a written limit does that.
    overflow = NOTHING
    overall = context.cluster.queue_usage("root", partition)
    if not overall.asked and not context.settings.hadoop_rounding:
        overflow = (context.shared(overall.used) - context.totals[partition]).positive()
    has_dying = bool(context.dying)
    leaves: dict[str, Branch] = {}

    def held_by(leaf: str) -> Resource:
        usage = context.cluster.queue_usage(leaf, partition)
        if has_dying:
            usage -= context.round.taken.queue_usage(leaf, partition)
        return context.shared(usage.held)

    def read(name: str) -> Branch:
        children = [read(child.name) for child in queues.children(name)]
        named = queues.quota(name, partition).guarantee
        guarantee = Resource(named)
        if children:
            used = Resource.sum(child.used for child in children)
            pending = Resource.sum(child.pending for child in children)
            net_pending = Resource.sum(child.net_pending for child in children)
            extra = order.max(used - guarantee, NOTHING)
            can_lose = Resource.sum(child.preemptable for child in children)
            untouchable, preemptable = order.excess(extra, can_lose), order.min(can_lose, extra)
        else:
            used = held_by(name)
            pending, net_pending = demands[name].pending(partition) if name in demands else (NOTHING, NOTHING)
            extra = order.max(used - guarantee, NOTHING)
            may_lose = queues[name].preemptable and order.any(extra.only(named))
            untouchable, preemptable = (NOTHING, extra) if may_lose else (extra, NOTHING)
        branch = Branch(
            name,
            partition,
            children,
            context.options(name).priority,
            named,
            guarantee,
            _limit(context, name, partition, overflow),
            used,
            pending,
            net_pending,
            untouchable,
            preemptable,
        )
        leaves[name] = branch
        return branch

    root = read("root")
    return Partition(
        partition, root.guarantee + overflow, root, {name: leaves[name] for name in queues.leaves}
    )


def _limit(context: Context, queue: str, partition: str, overflow: Resource) -> Resource:
    limit = context.limit(queue, partition)
    if overflow:
        limit += overflow - overflow.only(context.queues.quota(queue, partition).limit)
    return context.totals[partition] if context.may_only_borrow(queue, partition) else limit
