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
    to_precision = rounding(hadoop=settings.hadoop_rounding).to_precision
    quotas: dict[str, Quota] = {}
    steady = {"": total}
    above = {"": Quota(total, total)}  # the nearest guarantee and limit above, in each dimension
    children_of = {"": [queues["root"]], **{name: queues.children(name) for name in queues}}
    for parent, children in children_of.items():
        whole = above[parent]
        written = {child.name: child.allotment(partition) for child in children}
        minimums = _minimums(
            settings, written, whole.guarantee, _whole_of(settings, quotas.get(parent), whole)
        )
        members = {}
        for child in children:
            name = child.name
            if settings.hadoop_rounding:
                limit = _hadoop_limit(written[name], total, minimums[name])
            else:
                limit = written[name].limit_of(whole.limit)
            guarantee = {each: amount for each, amount in minimums[name].items() if each in dimensions}
            members[name] = to_precision(child.weight), Quota(guarantee, limit)
            above[name] = Quota({**whole.guarantee, **Resource(guarantee)}, {**whole.limit, **limit})
        if parent:
            steady |= divide(steady[parent], queues.options(settings, parent).policy, dimensions, members)
        else:
            steady["root"] = total
        quotas |= {name: attrs.evolve(quota, steady=steady[name]) for name, (_, quota) in members.items()}
    return quotas


def _whole_of(settings: Settings, parent: Quota | None, above: Quota) -> Mapping[str, int]:
    """Return what the percentages below a parent are of: its guarantee, or its share where it has none."""
    if parent is None or settings.hadoop_rounding:
        return above.guarantee
    steady = parent.steady or dict.fromkeys(above.guarantee, 0)
    return {**above.guarantee, **steady, **Resource(parent.guarantee)}


def _minimums(
    settings: Settings, written: Mapping[str, Allotment], most: Mapping[str, int], whole: Mapping[str, int]
) -> dict[str, dict[str, int]]:
    """Return the guarantees of siblings. Percentages are of `whole`, and the sum is within `most`."""
    minimums = {name: each.guarantee_of(whole) for name, each in written.items()}
    if settings.scale_guarantees:
        _scale_down(
            {name: minimums[name] for name in written if isinstance(written[name].guarantee, str)}, whole
        )
        _scale_down(minimums, most)
    return minimums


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
