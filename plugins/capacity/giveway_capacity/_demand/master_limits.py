"""The master limit: which apps are admitted, and which masters are spared."""

import functools
import operator
from collections import defaultdict
from collections.abc import Sequence

from giveway import App, Resource
from giveway.plugin import Round
from giveway_capacity._arithmetic.exact import NOTHING
from giveway_capacity._choices import Choices
from giveway_capacity._quotas import Quotas
from giveway_capacity._settings import Settings


def inactive_apps(
    round: Round, quotas: Quotas, choices: Choices, options: Settings, leaf: str, asking: Sequence[App]
) -> dict[str, Resource]:
    """Return the apps that may not start their master yet, each with the limit that stops it.

    `asking` is in the order in which apps are admitted, and `options` are the settings of the leaf.
    """
    cluster = round.cluster
    if options.master_limit is None:
        return {}
    candidates = [app for app in asking if not cluster.containers_of(app.id)]
    if not candidates:
        return {}

    # An active app's master counts even while it is only requested.
    # The key is a partition and a user, or None for all users.
    requested: defaultdict[tuple[str, str | None], Resource] = defaultdict(Resource)

    def admit(app: App) -> None:
        partition, size = requested_master(quotas, app)
        requested[partition, None] += size
        requested[partition, app.user] += size

    for app in asking:
        if cluster.containers_of(app.id):
            admit(app)
    refused = {}
    for app in candidates:
        partition, size = requested_master(quotas, app)
        of_leaf = quotas.shared(cluster.queue_usage(leaf, partition).masters) + requested[partition, None]
        of_user = quotas.shared(cluster.user_usage(leaf, app.user, partition).masters)
        if of_leaf and partition in quotas.totals:
            leaf_limit, user_limit = _limits(round, quotas, choices, options, leaf, partition, app.user)
            if not (of_leaf + size).fits(leaf_limit):
                refused[app.id] = leaf_limit
            elif not (of_user + requested[partition, app.user] + size).fits(user_limit):
                refused[app.id] = user_limit
        if app.id not in refused:
            admit(app)
    return refused


def requested_master(quotas: Quotas, app: App) -> tuple[str, Resource]:
    """Return the partition and size of the master that an app asks for. The size is nothing if none."""
    for request in app.requests:
        if request.master and request.count:
            return request.partition, quotas.shared(request.size)
    return "", NOTHING


def spared_masters(quotas: Quotas, options: Settings, leaf: str) -> Resource | None:
    """Return how much a leaf's masters may keep, if they are protected at all."""
    fraction = options.master_limit
    if fraction is None:
        return None
    return quotas.arithmetic.times_down(quotas.guarantee(leaf, ""), quotas.arithmetic.to_precision(fraction))


def _limits(
    round: Round, quotas: Quotas, choices: Choices, options: Settings, leaf: str, partition: str, user: str
) -> tuple[Resource, Resource]:
    """Return how much the masters of a leaf may hold, and how much those of one of its users may."""
    arithmetic = quotas.arithmetic
    to_precision = arithmetic.to_precision
    guarantee = quotas.guarantee(leaf, partition)
    fraction = to_precision(options.master_limit or 0)
    base = guarantee if partition else guarantee | arithmetic.step_down(_reachable(round, quotas, leaf))
    of_leaf = arithmetic.step_up(arithmetic.times_up(base, fraction))
    if options.user_limit_factor >= 0:
        weight = min(1, to_precision(options.user_weights.get(user, 1)))
        fraction = to_precision(to_precision(fraction * weight) * to_precision(options.user_limit_factor))
    elif not choices.always_limits_masters_per_user:
        return of_leaf, of_leaf
    of_user = arithmetic.step_up(arithmetic.times_up(guarantee, fraction))
    return of_leaf, quotas.in_cluster.min(of_user, of_leaf)


def _reachable(round: Round, quotas: Quotas, leaf: str) -> Resource:
    """Return what a leaf could grow to now, in the default partition, without taking from anybody."""
    lineage = round.queues.lineage(leaf)
    used = [quotas.shared(round.cluster.queue_usage(queue).used) for queue in lineage]
    headrooms = (quotas.limit(queue, "") - held for queue, held in zip(lineage, used, strict=True))
    return used[0] + functools.reduce(operator.and_, headrooms)
