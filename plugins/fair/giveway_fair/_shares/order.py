"""The order in which a queue serves its children or its apps."""

import math
from collections.abc import Callable, Iterable, Mapping
from typing import Any, NamedTuple

from giveway import App, Resource
from giveway_fair._settings import Policy
from giveway_fair._shares.partition import NOTHING, Shares

SortKey = tuple[Any, float, str]


class _Member(NamedTuple):
    """A queue or an app, reduced to what decides its rank."""

    used: Resource
    demand: Resource
    minimum: Mapping[str, int]
    weight: float


def queue_key(shares: Shares, parent: str) -> Callable[[str], SortKey]:
    """Return the key by which a parent serves its children, given their names."""
    policy = shares.options(parent).policy

    def key(name: str) -> SortKey:
        weight = shares.queue_weight(shares.queues[name])
        member = _Member(shares.used(name), shares.demand(name), shares.quota(name).guarantee, weight)
        # Queues that use nothing have the same rank whatever their weights, so the factor decides.
        return _rank(shares, policy, member), -shares.factors.get(name, 1), name

    return key


def sorted_apps(shares: Shares, leaf: str, apps: Iterable[App]) -> list[App]:
    """Return apps in the order in which their leaf serves them. Of equals, the oldest is first."""
    return sorted(apps, key=app_key(shares, leaf))


def app_key(shares: Shares, leaf: str) -> Callable[[App], SortKey]:
    """Return the key by which a leaf serves its apps."""
    policy, ranks = shares.options(leaf).policy, dict[_Member, object]()

    are_idle_apps_alike = policy != "fair" and not shares.settings.size_based_weight
    idle = _rank(shares, policy, _Member(NOTHING, NOTHING, NOTHING, 1))
    containers_of = shares.cluster.containers_of

    def key(app: App) -> SortKey:
        if are_idle_apps_alike and not containers_of(app.id):
            return idle, app.submitted, app.id
        demand = shares.app_demand(app) if policy == "fair" else NOTHING
        member = _Member(shares.app_used(app), demand, NOTHING, shares.weight(app))
        if member not in ranks:
            ranks[member] = _rank(shares, policy, member)
        return ranks[member], app.submitted, app.id

    return key


def _rank(shares: Shares, policy: Policy, member: _Member) -> object:
    """Return a sort key under a policy. The lowest is served first."""
    if policy == "fifo":
        return 0
    return _by_dominant_share(shares, member) if policy == "drf" else _by_memory(shares, member)


def _by_memory(shares: Shares, member: _Member) -> object:
    """Return the sort key of the policy `fair`.

    Members with demand come first. Among them, those below their minimum lead, and the others follow by
    memory used per unit of weight.
    """
    used, demand = shares.in_memory(member.used), shares.in_memory(member.demand)
    minimum = min(shares.in_memory(Resource(member.minimum)), demand)
    need = used / minimum if used < minimum else math.inf
    return not demand, need, not member.weight, used / (member.weight or 1)


def _by_dominant_share(shares: Shares, member: _Member) -> object:
    """Return the sort key of the policy `drf`.

    Members below their minimum in their dominant dimension come first. The others follow by their part of the
    partition per unit of weight.
    """
    total, used = shares.total, member.used
    dimensions = [name for name in shares.round.dimensions if name in total]
    to_precision = shares.rounding.to_precision if len(shares.round.dimensions) > 2 else float
    parts = {name: to_precision(used[name] / total[name]) for name in dimensions}
    ranked = sorted(dimensions, key=lambda name: -parts[name])
    if ranked and used[ranked[0]] < member.minimum.get(ranked[0], 0):
        return 0, [_quotient(used[name], member.minimum.get(name, 0), to_precision) for name in ranked]
    return 1, [_quotient(parts[name], member.weight, to_precision) for name in ranked]


class _Tie(float):
    """0 ÷ 0, which ties with anything."""

    def __eq__(self, other: object) -> bool:
        return True

    __hash__ = float.__hash__


def _quotient(a: float, b: float, to_precision: Callable[[float], float]) -> float:
    """Return a ÷ b, where `b` may be 0."""
    if b:
        return to_precision(a / b)
    return math.inf if a else _Tie()
