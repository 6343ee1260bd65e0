"""The master limit: which apps are let in, and which masters are spared."""

import functools
import operator
from collections import defaultdict
from collections.abc import Sequence

from giveway import App, Resource
from giveway_capacity._arithmetic.exact import NOTHING
from giveway_capacity._context import Context


def held_back(context: Context, leaf: str, asking: Sequence[App]) -> dict[str, Resource]:
    """Return the apps that may not start their master yet, each with the limit that stops it.

    `asking` is in line.
    """
    cluster = context.cluster
    if context.options(leaf).master_limit is None:
        return {}
    candidates = [app for app in asking if not cluster.containers_of(app.id)]
    if not candidates:
        return {}

    # An active app's master counts even while it is only requested.
    requested: defaultdict[tuple[str, str | None], Resource] = defaultdict(Resource)

    def let_in(app: App) -> None:
        partition, size = requested_master(context, app)
        requested[partition, None] += size
        requested[partition, app.user] += size

    for app in asking:
        if cluster.containers_of(app.id):
            let_in(app)
    refused = {}
    for app in candidates:
        partition, size = requested_master(context, app)
        of_leaf = context.shared(cluster.queue_usage(leaf, partition).masters) + requested[partition, None]
        of_user = context.shared(cluster.user_usage(leaf, app.user, partition).masters)
        if of_leaf and partition in context.totals:
            leaf_limit, user_limit = _limits(context, leaf, partition, app.user)
            if not (of_leaf + size).fits(leaf_limit):
                refused[app.id] = leaf_limit
            elif not (of_user + requested[partition, app.user] + size).fits(user_limit):
                refused[app.id] = user_limit
        if app.id not in refused:
            let_in(app)
    return refused


def requested_master(context: Context, app: App) -> tuple[str, Resource]:
    for request in app.requests:
        if request.master and request.count:
            return request.partition, context.shared(request.size)
    return "", NOTHING


def spared_masters(context: Context, leaf: str) -> Resource | None:
    """Return how much a leaf's masters may keep, if they are protected at all."""
    fraction = context.options(leaf).master_limit
    if fraction is None:
        return None
    return context.arithmetic.down(context.guarantee(leaf, ""), context.arithmetic.narrow(fraction))


def _limits(context: Context, leaf: str, partition: str, user: str) -> tuple[Resource, Resource]:
    arithmetic, options = context.arithmetic, context.options(leaf)
    narrow, guarantee = arithmetic.narrow, context.guarantee(leaf, partition)
    fraction = narrow(options.master_limit or 0)
    reach = guarantee if partition else guarantee | arithmetic.step_down(_reach(context, leaf))
    of_leaf = arithmetic.step_up(arithmetic.up(reach, fraction))
    if options.user_limit_factor >= 0:
        weight = min(1, narrow(options.user_weights.get(user, 1)))
        fraction = narrow(narrow(fraction * weight) * narrow(options.user_limit_factor))
    elif not context.settings.hadoop_rounding:
        return of_leaf, of_leaf
    return of_leaf, context.in_cluster.min(arithmetic.step_up(arithmetic.up(guarantee, fraction)), of_leaf)


def _reach(context: Context, leaf: str) -> Resource:
    """Return what a leaf could grow to now, in the default partition, without taking from anybody."""
    lineage = context.queues.lineage(leaf)
    used = [context.shared(context.cluster.queue_usage(queue).used) for queue in lineage]
    headrooms = (context.limit(queue, "") - held for queue, held in zip(lineage, used, strict=True))
    return used[0] + functools.reduce(operator.and_, headrooms)
