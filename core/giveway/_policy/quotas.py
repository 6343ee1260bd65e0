"""Turns written guarantees and limits into amounts, unless the entitlement does that itself."""

from collections.abc import Collection, Mapping
from fractions import Fraction

from giveway._model.entities import ROOT
from giveway._model.queue import Allotment, Quota
from giveway._model.resource import Resource
from giveway._policy.tree import QueueTree


def plain_quotas(
    queues: QueueTree, totals: Mapping[str, Resource], dimensions: Collection[str]
) -> dict[tuple[str, str], Quota]:
    """Return the quota of each queue in each partition, working down from the root."""
    quotas: dict[tuple[str, str], Quota] = {}
    for partition, total in totals.items():
        children_of = {"": [queues[ROOT]], **{name: queues.children(name) for name in queues}}
        ceilings: dict[str, Mapping[str, int]] = {"": total}  # the nearest limit above, in each dimension
        for parent, children in children_of.items():
            whole = quotas[parent, partition] if parent else Quota(total)
            written = {child.name: child.allotment(partition) for child in children}
            for name, guarantee in _guarantees(written, whole.guarantee, total, dimensions).items():
                limit = written[name].limit_of(ceilings[parent])
                quotas[name, partition] = Quota(guarantee, limit)
                ceilings[name] = {**ceilings[parent], **limit}
    return quotas


def _guarantees(
    siblings: Mapping[str, Allotment], whole: Mapping[str, int], total: Resource, dimensions: Collection[str]
) -> dict[str, dict[str, int]]:
    """Divide a parent's guarantee, `whole`, among its children.

    Guarantees that add up to more are scaled down together. Children with none share the rest by weight.
    """
    available = {**total, **whole}
    guarantees, weights = {}, {}
    for name, allotment in siblings.items():
        if allotment.guarantee is None:
            weights[name] = Fraction(str(allotment.weight))
        else:
            named = allotment.guarantee_of(whole if isinstance(allotment.guarantee, str) else available)
            shared = {dimension: amount for dimension, amount in named.items() if dimension in dimensions}
            guarantees[name] = shared or dict.fromkeys(whole, 0)

    promised = Resource.sum(map(Resource, guarantees.values()))
    for guarantee in guarantees.values():
        for dimension, amount in guarantee.items():
            if promised[dimension] > (there_is := available.get(dimension, 0)):
                guarantee[dimension] = amount * there_is // promised[dimension]

    rest = (Resource(whole) - promised).positive()
    all_weights = sum(weights.values()) or 1
    for name, weight in weights.items():
        guarantees[name] = {dimension: rest[dimension] * weight // all_weights for dimension in whole}
    return guarantees
