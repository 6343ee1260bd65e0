"""How much of a leaf one user may hold."""

import math
from collections.abc import Collection, Iterable, Mapping

from giveway import Resource
from giveway_capacity._arithmetic.exact import NOTHING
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

        users = sorted({app.user for app in context.cluster.apps_in(leaf)})
        self.used = {
            user: context.shared(context.cluster.user_usage(leaf, user, partition).held) for user in users
        }
        self._caps: dict[float, Mapping[str, int]] = {}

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
        if (weight := self._weight(user)) not in self._caps:
            self._caps[weight] = self._times(self._arithmetic.step_up(self._cap), weight)
        return self._caps[weight]

    def _limit(self, to_share: Resource | None, users: Collection[str]) -> Resource:
        arithmetic, percent = self._arithmetic, self._options.min_user_percent
        if percent is None:
            return self._cap
        current = self._current_capacity()
        weights = arithmetic.add_up(map(self._weight, sorted(users)))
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
        parts = [self._context.part(used.only(total), total) for used in self.used.values() if used]
        consumed = arithmetic.step_up(arithmetic.up(total, arithmetic.add_up(parts)))
        return self._base if self._order.greater(self._base, consumed) else consumed + arithmetic.step

    def _weighted(self, limit: Resource, users: Iterable[str]) -> dict[str, Mapping[str, int]]:
        limit = self._arithmetic.step_up(limit)
        if not self._options.user_weights:
            return dict.fromkeys(users, self._times(limit, 1))
        return {user: self._times(limit, self._weight(user)) for user in users}

    def _times(self, limit: Resource, weight: float) -> Mapping[str, int]:
        if weight != 1:
            limit = self._arithmetic.step_down(self._arithmetic.down(limit, weight))
        return {name: limit[name] for name in self._named}

    def _weight(self, user: str) -> float:
        weights = self._options.user_weights
        return self._arithmetic.narrow(weights[user]) if user in weights else 1


def _ceil(number: float) -> int:
    return math.ceil(min(number, 2**63))
