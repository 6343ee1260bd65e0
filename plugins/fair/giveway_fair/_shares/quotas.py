"""The quotas of the queues: guarantees (minimum shares), limits and steady shares."""

from collections.abc import Mapping, Sequence

import attrs

from giveway import Resource
from giveway.plugin import Allotment, QueueTree, Quota
from giveway_fair._settings import Settings
from giveway_fair._shares.division import divide
from giveway_fair._shares.rounding import rounding


def quotas_in(
    settings: Settings, queues: QueueTree, partition: str, total: Resource, dimensions: Sequence[str]
) -> dict[str, Quota]:
    """Return each queue's quota in a partition. A steady share is the share if every queue were active."""
    quotas = _guarantees_and_limits(settings, queues, partition, total, dimensions)
    to_precision = rounding(hadoop=settings.hadoop_rounding).to_precision
    steady = {"root": total}
    for parent in queues:
        members = {
            child.name: (to_precision(child.weight), quotas[child.name]) for child in queues.children(parent)
        }
        steady.update(divide(steady[parent], queues.options(settings, parent).policy, dimensions, members))
    return {name: attrs.evolve(quota, steady=steady[name]) for name, quota in quotas.items()}


def _guarantees_and_limits(
    settings: Settings, queues: QueueTree, partition: str, total: Resource, dimensions: Sequence[str]
) -> dict[str, Quota]:
    """Turn the guarantees and limits of the policy into amounts, from the root down."""
    quotas: dict[str, Quota] = {}
    # What percentages are taken of: the nearest guarantee and limit above, in each dimension.
    above: dict[str, Quota] = {"": Quota(total, total)}
    children_of = {"": [queues["root"]], **{name: queues.children(name) for name in queues}}
    for parent, children in children_of.items():
        whole = above[parent]
        written = {child.name: child.allotment(partition) for child in children}
        minimums = {name: each.guarantee_of(whole.guarantee) for name, each in written.items()}
        if settings.scale_guarantees:
            _scale_down(minimums, whole.guarantee)
        for name, minimum in minimums.items():
            if settings.hadoop_rounding:
                limit = _hadoop_limit(written[name], total, minimum)
            else:
                limit = written[name].limit_of(whole.limit)
            guarantee = {
                dimension: amount for dimension, amount in minimum.items() if dimension in dimensions
            }
            quotas[name] = Quota(guarantee, limit)
            above[name] = Quota({**whole.guarantee, **Resource(guarantee)}, {**whole.limit, **limit})
    return quotas


def _scale_down(minimums: Mapping[str, dict[str, int]], whole: Mapping[str, int]) -> None:
    """Shrink the minimums in place, in proportion, wherever they add up to more than `whole`."""
    for dimension, promised in Resource.sum(map(Resource, minimums.values())).items():
        if promised > (there_is := whole.get(dimension, 0)):
            for minimum in minimums.values():
                if dimension in minimum:
                    minimum[dimension] = minimum[dimension] * there_is // promised


def _hadoop_limit(allotment: Allotment, total: Resource, minimum: Mapping[str, int]) -> dict[str, int]:
    """Return a limit as Hadoop reads it: percentages are of the cluster, and the minimum overrides it."""
    written = {} if allotment.limit is None else allotment.limit
    if isinstance(written, str):
        written = dict.fromkeys(total, written)
    limit = {}
    for dimension, part in written.items():
        amount = int(total[dimension] * (float(part[:-1]) / 100)) if isinstance(part, str) else part
        limit[dimension] = max(amount, minimum.get(dimension, 0))
    return limit
