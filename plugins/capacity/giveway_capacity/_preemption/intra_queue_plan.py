"""Within one leaf: what each app should have, and whose surplus meets whose demand."""

import functools
from collections import defaultdict
from collections.abc import Mapping, Sequence

import attrs

from giveway import App, Container, Resource
from giveway.plugin import Round
from giveway_capacity._arithmetic.exact import NOTHING
from giveway_capacity._choices import Choices
from giveway_capacity._demand.app_order import by_priority, sorted_apps
from giveway_capacity._demand.master_limits import requested_master
from giveway_capacity._demand.user_limits import UserLimits
from giveway_capacity._quotas import Quotas
from giveway_capacity._settings import Settings
from giveway_capacity._shares.tree import QueueNode


@attrs.define
class _User:
    """One user's limit and what the plan has given them so far."""

    limit: Resource  # both without the user's masters
    holds: Resource
    is_over: bool
    given: Resource = NOTHING
    picked: Resource = NOTHING
    is_done: bool = False


@attrs.define
class AppShare:
    """One app's figures in the plan.

    `demand` is how far it is below its `ideal`, and `surplus` how much it may lose. `received` is the part of
    its demand that was met, and `matched` the part of its surplus that meets the demand of others.
    """

    app: App
    user: _User
    used: Resource
    master: Resource
    ideal: Resource = NOTHING
    picked: Resource = NOTHING
    demand: Resource = NOTHING
    received: Resource = NOTHING
    surplus: Resource = NOTHING
    matched: Resource = NOTHING


class LeafPlan:
    """Works out which apps of one leaf should lose how much, and for which others, in one partition."""

    def __init__(
        self,
        round: Round,
        settings: Settings,
        quotas: Quotas,
        choices: Choices,
        leaf: QueueNode,
        inactive: Mapping[str, object],
    ) -> None:
        self._cluster = round.cluster
        self._settings = settings
        self._quotas = quotas
        self._arithmetic = quotas.arithmetic
        self._choices = choices
        self._comparator = quotas.in_cluster
        self._options = round.queues.options(settings, leaf.name)
        self.leaf = leaf
        self.user_limits_first = settings.intra_queue_order == "user_limit"

        apps = sorted(round.cluster.apps_in(leaf.name), key=by_priority)
        limits = UserLimits(round, quotas, self._options, leaf.name, leaf.partition)
        self.user_used = limits.used
        self.user_limits = limits.among_all()
        usages = {app.id: round.cluster.app_usage(app.id, leaf.partition) for app in apps}
        self._masters: defaultdict[str, Resource] = defaultdict(Resource)  # by user
        for app in apps:
            self._masters[app.user] += quotas.shared(usages[app.id].masters)
            partition, requested = requested_master(quotas, app)
            if partition == leaf.partition and app.id not in inactive:
                self._masters[app.user] += requested
        users = {name: self._user(name) for name in self.user_used}
        shares = []
        for app in apps:
            usage = usages[app.id]
            shares.append(
                AppShare(app, users[app.user], quotas.shared(usage.used), quotas.shared(usage.masters))
            )
        self.apps = self._sorted(shares)

    def calculate(self, target: Resource, budget_left: Resource | None, picked: Sequence[Container]) -> None:
        """Fill in the figures of `apps`.

        `target` is what the leaf loses to other queues, and `picked` what this round has taken from it.
        """
        self._assign_ideals(self.leaf.used - target - Resource.sum(self._masters.values()), picked)
        self._find_surpluses(target, budget_left)
        self._match()
        if self._choices.deducts_picks_from_every_app:
            self._deduct_from_everybody(picked)

    def _user(self, name: str) -> _User:
        limit = self.user_limits[name] - self._masters[name]
        holds = self.user_used[name] - self._masters[name]
        return _User(limit, holds, self._comparator.greater(holds, limit))

    def _sorted(self, apps: list[AppShare]) -> list[AppShare]:
        """Return the apps in the order in which they get their ideal shares.

        That is by priority, unless the leaf's order is "fair" and user limits come first. Then the user who
        holds the least is first.
        """
        if self._options.order != "fair" or not self.user_limits_first:
            return apps
        ordered = sorted_apps(self._cluster, self._quotas, "fair", [each.app for each in apps])
        position_of = {app.id: position for position, app in enumerate(ordered)}

        def compare(a: AppShare, b: AppShare) -> int:
            if a.user is b.user:
                return position_of[a.app.id] - position_of[b.app.id]
            more = self._comparator.greater(a.user.holds, b.user.holds)
            less = self._comparator.greater(b.user.holds, a.user.holds)
            return more - less or (a.app.submitted > b.app.submitted) - (a.app.submitted < b.app.submitted)

        return sorted(apps, key=functools.cmp_to_key(compare))

    def _assign_ideals(self, unassigned: Resource, picked: Sequence[Container]) -> None:
        """Give each app in turn what it uses and asks for, within its user's limit, while any is left."""
        comparator = self._comparator
        partition = self.leaf.partition
        picked_of: defaultdict[str, Resource] = defaultdict(Resource)
        for container in picked:
            asked_for = container.partition
            if asked_for is None:
                asked_for = self._cluster.partition_of(container)
            if asked_for == partition:
                picked_of[container.app] += self._quotas.shared(container.size)
        for each in self.apps:
            ran_out = any(unassigned[name] <= 0 for name in self._arithmetic.dimensions)
            if not comparator.any(unassigned) or (ran_out and self._settings.intra_queue_conservative):
                return
            user = each.user
            each.picked = picked_of[each.app.id]
            user.picked += each.picked
            if comparator.greater(user.limit, user.given):
                has = each.used - each.master - each.picked
                pending = self._quotas.shared(self._cluster.app_usage(each.app.id, partition).asked)
                each.ideal = comparator.min(
                    unassigned, comparator.min(has + pending, user.limit - user.given)
                )
                each.demand = comparator.excess(each.ideal, has)
                user.given += each.ideal
                unassigned = (unassigned - each.ideal).positive()

    def _find_surpluses(self, target: Resource, budget_left: Resource | None) -> None:
        """Set what each app may lose, from the last app on, up to what one round may take from the leaf."""
        comparator = self._comparator
        arithmetic = self._arithmetic
        fraction = self._settings.intra_queue_limit
        most = self.leaf.used
        if fraction is not None:
            most = arithmetic.per_round(self.leaf.guarantee, arithmetic.to_precision(fraction))
        cap = comparator.excess(most, target)
        if budget_left is not None:
            cap = comparator.min(cap, budget_left)
        spared = arithmetic.step if self.user_limits_first else NOTHING
        for each in reversed(self.apps):
            if not comparator.any(cap):
                return
            if comparator.any(each.used):
                each.surplus = comparator.min(
                    (each.used - each.ideal - each.picked - each.master - spared).positive(), cap
                )
                cap = (cap - each.surplus).positive()

    def _match(self) -> None:
        """Meet the demand of the first apps with the surplus of the last."""
        comparator = self._comparator
        donors = [each for each in reversed(self.apps) if comparator.any(each.surplus)]
        for receiver in self.apps:
            if not comparator.any(receiver.demand):
                continue
            for donor in donors:
                if receiver.received == receiver.demand:
                    break
                available = self._available(donor, receiver)
                if comparator.any(available):
                    moved = comparator.min(receiver.demand - receiver.received, available)
                    receiver.received += moved
                    donor.matched += moved
            donors = [each for each in donors if comparator.greater(each.surplus, each.matched)]

    def _available(self, donor: AppShare, receiver: AppShare) -> Resource:
        """Return how much of a donor's surplus may go to a receiver, given their users and priorities."""
        user = donor.user
        available = donor.surplus - donor.matched
        if user is receiver.user:
            return available if donor.app.priority < receiver.app.priority else NOTHING
        if not user.is_over:
            # Hadoop lets the older of two equals take from the newer, whom placement then serves first.
            may_take = self._choices.older_app_outranks_equal or donor.app.priority < receiver.app.priority
            return available if may_take and not self.user_limits_first else NOTHING
        if donor.app.priority == receiver.app.priority:
            # Between equals, a user gives up only what is above the limit.
            over = NOTHING if user.is_done else user.holds - user.picked - user.limit
            if self._comparator.greater(available, over):
                user.is_done = True
                return over
        return available

    def _deduct_from_everybody(self, picked: Sequence[Container]) -> None:
        """Take each earlier pick off what every app of the leaf has to lose, as Hadoop does."""
        partition = self.leaf.partition
        comparator = self._quotas.in_partition(partition)
        donors = [each for each in self.apps if each.matched]
        for container in picked:
            if self._cluster.partition_of(container) == partition:
                size = self._quotas.shared(container.size)
                for each in donors:
                    if comparator.greater(each.matched, size):
                        each.matched -= size
