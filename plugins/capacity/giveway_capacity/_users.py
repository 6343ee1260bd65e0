"""How much of a leaf one user may hold."""

import math
from collections.abc import Collection, Iterable, Mapping

from giveway import Resource
from giveway_capacity._arithmetic import NOTHING
from giveway_capacity._context import Context


class UserLimits:
    """The limits of one leaf in one partition, in the dimensions that its guarantee names."""

    def __init__(self, context: Context, leaf: str, partition: str) -> None:
        self._context = context
        self._arithmetic = arithmetic = context.arithmetic
        self._options = options = context.options(leaf)
        self._partition = partition
        self._order = context.in_partition(partition)
        self._named = context.queues.quota(leaf, partition).guarantee.keys()

        self.used = {}
        for user in sorted({app.user for app in context.cluster.apps_in(leaf)}):
            usage = context.cluster.user_usage(leaf, user, partition)
            self.used[user] = context.shared(usage.used + usage.reserved)

        guarantee = context.guarantee(leaf, partition)
        self._base = self._order.max(guarantee, arithmetic.step)
        if options.user_limit_factor < 0 or not guarantee:
            self._cap = arithmetic.step_down(context.limit(leaf, partition))
        else:
            self._cap = arithmetic.down(self._base, arithmetic.narrow(options.user_limit_factor))

    @staticmethod
    def apply_in(context: Context, leaf: str) -> bool:
        options = context.options(leaf)
        return options.user_limit_factor >= 0 or options.min_user_percent is not None

    def among_active(self, active: Collection[str]) -> dict[str, Mapping[str, int]]:
        """Return each active user's limit, when they divide what they hold together and one step more."""
        held = Resource.sum(self.used[user] for user in active) + self._arithmetic.step
        return self._weighted(self._limit(held, active), active)

    def among_all(self) -> dict[str, Resource]:
        """Return each user's limit, when all who have an app here divide the leaf."""
        limits = self._weighted(self._limit(None, self.used), self.used)
        total = self._context.totals[self._partition]
        return {user: Resource({**total, **limit}) for user, limit in limits.items()}

    def cap_of(self, user: str) -> Mapping[str, int]:
        """Return the limit that the factor sets, however few users there are."""
        return self._weighted(self._cap, [user])[user]

    def is_capped(self, limit: Mapping[str, int], user: str) -> bool:
        """Say whether it is the factor that sets a limit, and not the sharing among users."""
        return limit == self.cap_of(user)

    def _limit(self, to_share: Resource | None, users: Collection[str]) -> Resource:
        arithmetic, percent = self._arithmetic, self._options.min_user_percent
        if percent is None:
            return self._cap
        current = self._current_capacity()
        weights = self._sum(self._weight(user) for user in sorted(users))
        equal_part = NOTHING
        if weights:
            shared = (current if to_share is None else to_share).items()
            equal_part = Resource({name: _ceil(arithmetic.divide(value, weights)) for name, value in shared})
        hundredfold = arithmetic.down(current, arithmetic.narrow(percent))
        least = Resource({name: -(-value // 100) for name, value in hundredfold.items()})
        return self._order.min(self._order.max(equal_part, least), self._cap)

    def _current_capacity(self) -> Resource:
        """The guarantee, or beyond it one step more than is consumed, by the users' dominant shares."""
        arithmetic, total = self._arithmetic, self._context.totals[self._partition]
        parts = (self._context.part(used.only(total), total) for used in self.used.values())
        consumed = arithmetic.step_up(arithmetic.up(total, self._sum(parts)))
        return self._base if self._order.greater(self._base, consumed) else consumed + arithmetic.step

    def _weighted(self, limit: Resource, users: Iterable[str]) -> dict[str, Mapping[str, int]]:
        arithmetic = self._arithmetic
        limit, by_weight = arithmetic.step_up(limit), dict[float, Mapping[str, int]]()
        weights = {user: self._weight(user) for user in users}
        for weight in set(weights.values()):
            weighted = arithmetic.step_down(arithmetic.down(limit, weight))
            by_weight[weight] = {name: weighted[name] for name in self._named}
        return {user: by_weight[weight] for user, weight in weights.items()}

    def _weight(self, user: str) -> float:
        return self._arithmetic.narrow(self._options.user_weights.get(user, 1))

    def _sum(self, numbers: Iterable[float]) -> float:
        total = 0.0
        for number in numbers:
            total = self._arithmetic.narrow(total + number)
        return total


def _ceil(number: float) -> int:
    return math.ceil(min(number, 2**63))
