"""From ideal shares to how much each leaf should lose in this round."""

from collections.abc import Mapping

from giveway import Resource
from giveway_capacity._context import Context
from giveway_capacity._shares.tree import Branch


def targets(
    context: Context, root: Branch, ideal: Mapping[str, Resource], budget: Resource | None, damping: float
) -> dict[str, Resource]:
    """Return a target, perhaps of nothing, for each leaf that may lose."""
    arithmetic, found = context.arithmetic, {}
    for parent in root.families():
        losers = [leaf for leaf in parent.children if not leaf.children and may_lose(context, leaf)]
        if not losers:
            continue
        order = arithmetic.order(ideal[parent.name])
        need = Resource.sum(order.excess(child.used, ideal[child.name]) for child in parent.children)
        scale = order.ratio(budget, need) if budget is not None and order.greater(need, budget) else 1
        for leaf in losers:
            floor = order.max(order.min(leaf.used + leaf.pending, leaf.guarantee), ideal[leaf.name])
            target = arithmetic.pace(order.excess(leaf.used, floor), min(scale, 1))
            found[leaf.name] = arithmetic.up(target, damping) if context.in_cluster.any(target) else target
    return found


def may_lose(context: Context, leaf: Branch) -> bool:
    """The dead zone lies around the guarantee, not around the ideal share."""
    if not leaf.used or not context.queues[leaf.name].preemptable:
        return False
    tolerated = context.arithmetic.down(leaf.guarantee, 1 + context.settings.dead_zone)
    return context.in_cluster.greater(leaf.used.only(leaf.named), tolerated)
