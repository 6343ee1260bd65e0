"""How much of a leaf one user may hold."""

import math
from collections.abc import Collection, Iterable, Mapping

from giveway import Resource
from giveway.plugin import Round
from giveway_capacity._arithmetic.exact import NOTHING
from giveway_capacity._quotas import Quotas
from giveway_capacity._settings import Settings


class UserLimits:
    """The user limits of one leaf in one partition, in the dimensions that its guarantee names."""

    def __init__(self, round: Round, quotas: Quotas, options: Settings, leaf: str, partition: str) -> None:
        self._quotas = quotas
        self._arithmetic = arithmetic = quotas.arithmetic
        self._options = options
        self._partition = partition
        self._comparator = quotas.in_partition(partition)
        self._dimensions = round.queues.quota(leaf, partition).guarantee.keys()

        users = sorted({app.user for app in round.cluster.apps_in(leaf)})
        self.used = {
            user: quotas.shared(round.cluster.user_usage(leaf, user, partition).held) for user in users
        }
        self._caps: dict[float, Mapping[str, int]] = {}

        guarantee = quotas.guarantee(leaf, partition)
        self._base = self._comparator.max(guarantee, arithmetic.step)
        if options.user_limit_factor < 0 or not guarantee:
            self._cap = arithmetic.step_down(quotas.limit(leaf, partition))
        else:
            self._cap = arithmetic.times_down(self._base, arithmetic.to_precision(options.user_limit_factor))

    def among_active(self, active: Collection[str]) -> dict[str, Mapping[str, int]]:
        """Return each active user's limit, when they divide what they hold together and one step more."""
        held = Resource.sum(self.used[user] for user in active) + self._arithmetic.step
        return self._weighted(self._limit(held, active), active)

    def when_leaf_is_full(self, active: Collection[str]) -> dict[str, Mapping[str, int]]:
        """Return each active user's limit once they have filled the leaf together."""
        return self._weighted(self._limit(None, active), active)

    def among_all(self) -> dict[str, Resource]:
        """Return each user's limit, when all who have an app here divide the leaf."""
        limits = self._weighted(self._limit(None, self.used), self.used)
        total = self._quotas.totals[self._partition]
        return {user: Resource({**total, **limit}) for user, limit in limits.items()}

    def cap_of(self, user: str) -> Mapping[str, int]:
        """Return the limit that the factor sets, however few users there are."""
        weight = self._weight(user)
        if weight not in self._caps:
            self._caps[weight] = self._times(self._arithmetic.step_up(self._cap), weight)
        return self._caps[weight]

    def _limit(self, to_share: Resource | None, users: Collection[str]) -> Resource:
        """Return the limit of a user of weight 1, when `users` divide `to_share` or the current capacity.

        It is an equal part, but at least `min_user_percent` and at most what the factor allows.
        """
        arithmetic = self._arithmetic
        percent = self._options.min_user_percent
        if percent is None:
            return self._cap
        current = self._current_capacity()
        weights = arithmetic.add_up(map(self._weight, sorted(users)))
        equal_part = NOTHING
        if weights:
            shared = (current if to_share is None else to_share).items()
            equal_part = Resource({name: _ceil(arithmetic.divide(value, weights)) for name, value in shared})
        hundredfold = arithmetic.times_down(current, arithmetic.to_precision(percent))
        least = Resource({name: -(-value // 100) for name, value in hundredfold.items()})
        return self._comparator.min(self._comparator.max(equal_part, least), self._cap)

    def _current_capacity(self) -> Resource:
        """Return the guarantee, or one step more than is consumed once that has reached the guarantee.

        What is consumed is measured by the sum of the users' dominant shares.
        """
        arithmetic = self._arithmetic
        total = self._quotas.totals[self._partition]
        parts = [
            self._arithmetic.largest_ratio(used.only(total), total) for used in self.used.values() if used
        ]
        consumed = arithmetic.step_up(arithmetic.times_up(total, arithmetic.add_up(parts)))
        return self._base if self._comparator.greater(self._base, consumed) else consumed + arithmetic.step

    def _weighted(self, limit: Resource, users: Iterable[str]) -> dict[str, Mapping[str, int]]:
        """Return each user's limit, given that of a user of weight 1."""
        limit = self._arithmetic.step_up(limit)
        if not self._options.user_weights:
            return dict.fromkeys(users, self._times(limit, 1))
        return {user: self._times(limit, self._weight(user)) for user in users}

    def _times(self, limit: Resource, weight: float) -> Mapping[str, int]:
        """Return a limit times a weight, rounded down to a step."""
        if weight != 1:
            limit = self._arithmetic.step_down(self._arithmetic.times_down(limit, weight))
        return {name: limit[name] for name in self._dimensions}

    def _weight(self, user: str) -> float:
        weights = self._options.user_weights
        return self._arithmetic.to_precision(weights[user]) if user in weights else 1


def _ceil(number: float) -> int:
    """Round up. Infinity becomes 2**63."""
    return math.ceil(min(number, 2**63))
