"""Seeing that a round can take nothing, without working out its shares."""

from giveway_capacity._context import Context
from giveway_capacity._demand.leaf import Demand


def is_calm(context: Context) -> bool:
    """With only the guarantee pass, something is taken only for a want, or from above a limit."""
    settings, cluster, queues = context.settings, context.cluster, context.queues
    if settings.hadoop_rounding or settings.balance or cluster.reservations or context.dying:
        return False
    if any(context.options(leaf).intra_queue for leaf in cluster.asking_by_leaf):
        return False
    for partition, total in context.totals.items():
        if not context.shared(cluster.queue_usage("root", partition).used).fits(total):
            return False
        for name in queues:
            if limit := queues.quota(name, partition).limit:
                used = cluster.queue_usage(name, partition).used
                if any(used[dimension] > most for dimension, most in limit.items()):
                    return False
        for leaf in cluster.asking_by_leaf:
            used = cluster.queue_usage(leaf, partition).used
            guarantee = queues.quota(leaf, partition).guarantee
            has_room = any(used[dimension] < amount for dimension, amount in guarantee.items())
            if has_room and Demand(context, leaf).wants(partition, guarantee, used):
                return False
    return True
