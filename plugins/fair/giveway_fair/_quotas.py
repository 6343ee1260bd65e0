"""Minimum shares, maximums and steady shares."""

from collections.abc import Mapping, Sequence

import attrs

from giveway import Resource
from giveway.plugin import Allotment, QueueTree, Quota
from giveway_fair._division import divide
from giveway_fair._rounding import rounding
from giveway_fair._settings import Settings


def quotas_in(
    settings: Settings, queues: QueueTree, partition: str, total: Resource, dimensions: Sequence[str]
) -> dict[str, Quota]:
    quotas: dict[str, Quota] = {}
    # What percentages are taken of: the nearest guarantee and limit above, in each dimension.
    above: dict[str, Quota] = {"": Quota(total, total)}
    for parent, children in {
        "": [queues["root"]],
        **{name: queues.children(name) for name in queues},
    }.items():
        whole = above[parent]
        written = {child.name: child.allotment(partition) for child in children}
        minimums = {name: each.guarantee_of(whole.guarantee) for name, each in written.items()}
        if settings.scale_guarantees:
            _scale_down(minimums, whole.guarantee)
        for name, minimum in minimums.items():
            limit = (
                _of_cluster(written[name], total)
                if settings.hadoop_rounding
                else written[name].limit_of(whole.limit)
            )
            guarantee = {
                dimension: amount for dimension, amount in minimum.items() if dimension in dimensions
            }
            if settings.hadoop_rounding:
                limit = {dimension: max(most, minimum.get(dimension, 0)) for dimension, most in limit.items()}
            quotas[name] = Quota(guarantee, limit)
            above[name] = Quota({**whole.guarantee, **Resource(guarantee)}, {**whole.limit, **limit})

    narrow, steady = rounding(hadoop=settings.hadoop_rounding).narrow, {"root": total}
    for parent in queues:
        members = {
            child.name: (narrow(child.weight), quotas[child.name]) for child in queues.children(parent)
        }
        steady.update(divide(steady[parent], queues.options(settings, parent).policy, dimensions, members))
    return {name: attrs.evolve(quota, steady=steady[name]) for name, quota in quotas.items()}


def _scale_down(minimums: Mapping[str, dict[str, int]], whole: Mapping[str, int]) -> None:
    for dimension, promised in Resource.sum(map(Resource, minimums.values())).items():
        if promised > (there_is := whole.get(dimension, 0)):
            for minimum in minimums.values():
                if dimension in minimum:
                    minimum[dimension] = minimum[dimension] * there_is // promised


def _of_cluster(allotment: Allotment, total: Resource) -> dict[str, int]:
    parts = (
        dict.fromkeys(total, allotment.limit) if isinstance(allotment.limit, str) else allotment.limit or {}
    )
    return {
        dimension: int(total[dimension] * (float(part[:-1]) / 100)) if isinstance(part, str) else part
        for dimension, part in parts.items()
    }
