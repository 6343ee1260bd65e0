"""The order in which a queue serves its children or its apps."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import NamedTuple

from giveway import App, Queue, Resource
from giveway_fair._settings import Policy
from giveway_fair._shares import NOTHING, Shares


class _Member(NamedTuple):
    used: Resource
    demand: Resource
    minimum: Mapping[str, int]
    weight: float


def queues_in_order(shares: Shares, parent: str, children: Sequence[Queue]) -> Sequence[Queue]:
    if len(children) < 2:
        return children
    policy = shares.options(parent).policy

    def key(child: Queue) -> tuple[object, str]:
        name, weight = child.name, shares.rounding.narrow(child.weight)
        member = _Member(shares.used(name), shares.demand(name), shares.quota(name).guarantee, weight)
        return _rank(shares, policy, member), name

    return sorted(children, key=key)


def apps_in_order(shares: Shares, leaf: str, apps: Iterable[App]) -> list[App]:
    policy, ranks = shares.options(leaf).policy, dict[_Member, object]()

    are_idle_apps_alike = policy != "fair" and not shares.settings.size_based_weight
    idle = _rank(shares, policy, _Member(NOTHING, NOTHING, NOTHING, 1))
    containers_of = shares.cluster.containers_of

    def key(app: App) -> tuple[object, float, str]:
        if are_idle_apps_alike and not containers_of(app.id):
            return idle, app.submitted, app.id
        demand = shares.app_demand(app) if policy == "fair" else NOTHING
        member = _Member(shares.app_used(app), demand, NOTHING, shares.weight(app))
        if member not in ranks:
            ranks[member] = _rank(shares, policy, member)
        return ranks[member], app.submitted, app.id

    return sorted(apps, key=key)


def _rank(shares: Shares, policy: Policy, member: _Member) -> object:
    if policy == "fifo":
        return 0
    return _by_dominant_share(shares, member) if policy == "drf" else _by_memory(shares, member)


def _by_memory(shares: Shares, member: _Member) -> object:
    """Those with demand first, then those below their minimum, then by usage for their weight."""
    used, demand = shares.in_memory(member.used), shares.in_memory(member.demand)
    minimum = min(shares.in_memory(Resource(member.minimum)), demand)
    need = used / minimum if used < minimum else math.inf
    return not demand, need, not member.weight, used / (member.weight or 1)


def _by_dominant_share(shares: Shares, member: _Member) -> object:
    """Those below their minimum in their dominant dimension first, then by usage for their weight."""
    total, used = shares.total, member.used
    dimensions = [name for name in shares.round.dimensions if name in total]
    narrow = shares.rounding.narrow if len(shares.round.dimensions) > 2 else float
    parts = {name: narrow(used[name] / total[name]) for name in dimensions}
    ranked = sorted(dimensions, key=lambda name: -parts[name])
    if ranked and used[ranked[0]] < member.minimum.get(ranked[0], 0):
        return 0, [_quotient(used[name], member.minimum.get(name, 0), narrow) for name in ranked]
    return 1, [_quotient(parts[name], member.weight, narrow) for name in ranked]


class _Tie(float):
    """0 ÷ 0, which ties with anything."""

    def __eq__(self, other: object) -> bool:
        return True

    __hash__ = float.__hash__


def _quotient(a: float, b: float, narrow: Callable[[float], float]) -> float:
    return narrow(a / b) if b else math.inf if a else _Tie()
