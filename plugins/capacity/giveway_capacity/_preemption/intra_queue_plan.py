"""Within one leaf: what each app should have, and whose surplus meets whose demand."""

import functools
from collections import defaultdict
from collections.abc import Mapping, Sequence

import attrs

from giveway import App, Container, Resource
from giveway_capacity._arithmetic.exact import NOTHING
from giveway_capacity._context import Context, by_priority
from giveway_capacity._demand.master_limits import requested_master
from giveway_capacity._demand.user_limits import UserLimits
from giveway_capacity._shares.tree import Branch


@attrs.define
class _User:
    limit: Resource  # both without the user's masters
    holds: Resource
    is_over: bool
    given: Resource = NOTHING
    picked: Resource = NOTHING
    is_done: bool = False


@attrs.define
class Standing:
    """One app. `received` is the part of its demand that was met, and `matched` the part of its surplus."""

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
    def __init__(self, context: Context, leaf: Branch, held_back: Mapping[str, object]) -> None:
        self._context = context
        self._order = context.in_cluster
        self._options = context.options(leaf.name)
        self.leaf = leaf
        self.user_limits_first = context.settings.intra_queue_order == "user_limit"

        apps = sorted(context.cluster.apps_in(leaf.name), key=by_priority)
        limits = UserLimits(context, leaf.name, leaf.partition)
        self.user_used, self.user_limits = limits.used, limits.among_all()
        usages = {app.id: context.cluster.app_usage(app.id, leaf.partition) for app in apps}
        self._masters: defaultdict[str, Resource] = defaultdict(Resource)
        for app in apps:
            partition, requested = requested_master(context, app)
            counts = partition == leaf.partition and app.id not in held_back
            self._masters[app.user] += context.shared(usages[app.id].masters) + (
                requested if counts else NOTHING
            )
        users = {name: self._user(name) for name in self.user_used}
        self.apps = self._in_line(
            [
                Standing(
                    app,
                    users[app.user],
                    context.shared(usages[app.id].used),
                    context.shared(usages[app.id].masters),
                )
                for app in apps
            ]
        )

    def work_out(self, target: Resource, budget: Resource | None, picked: Sequence[Container]) -> None:
        """`target` is what the leaf loses to other queues, and `picked` what this round has taken from it."""
        self._share_out(self.leaf.used - target - Resource.sum(self._masters.values()), picked)
        self._find_surpluses(target, budget)
        self._match()
        if self._context.settings.hadoop_rounding:
            self._deduct_from_everybody(picked)

    def _user(self, name: str) -> _User:
        limit = self.user_limits[name] - self._masters[name]
        holds = self.user_used[name] - self._masters[name]
        return _User(limit, holds, self._order.greater(holds, limit))

    def _in_line(self, apps: list[Standing]) -> list[Standing]:
        if self._options.order != "fair" or not self.user_limits_first:
            return apps
        in_line = self._context.in_line(self.leaf.name, [each.app for each in apps])
        turn = {app.id: position for position, app in enumerate(in_line)}

        def compare(a: Standing, b: Standing) -> int:
            if a.user is b.user:
                return turn[a.app.id] - turn[b.app.id]
            more = self._order.greater(a.user.holds, b.user.holds)
            less = self._order.greater(b.user.holds, a.user.holds)
            return more - less or (a.app.submitted > b.app.submitted) - (a.app.submitted < b.app.submitted)

        return sorted(apps, key=functools.cmp_to_key(compare))

    def _share_out(self, pool: Resource, picked: Sequence[Container]) -> None:
        context, order, partition = self._context, self._order, self.leaf.partition
        picked_of: defaultdict[str, Resource] = defaultdict(Resource)
        for container in picked:
            asked_for = (
                context.cluster.partition_of(container)
                if container.partition is None
                else container.partition
            )
            picked_of[container.app] += context.shared(container.size) if asked_for == partition else NOTHING
        for each in self.apps:
            ran_out = any(pool[name] <= 0 for name in context.round.dimensions)
            if not order.any(pool) or (ran_out and context.settings.intra_queue_conservative):
                return
            user, each.picked = each.user, picked_of[each.app.id]
            user.picked += each.picked
            if order.greater(user.limit, user.given):
                has = each.used - each.master - each.picked
                pending = context.shared(context.cluster.app_usage(each.app.id, partition).asked)
                each.ideal = order.min(pool, order.min(has + pending, user.limit - user.given))
                each.demand = order.excess(each.ideal, has)
                user.given += each.ideal
                pool = (pool - each.ideal).positive()

    def _find_surpluses(self, target: Resource, budget: Resource | None) -> None:
        order, arithmetic = self._order, self._context.arithmetic
        fraction = self._context.settings.intra_queue_limit
        most = (
            self.leaf.used
            if fraction is None
            else arithmetic.pace(self.leaf.guarantee, arithmetic.narrow(fraction))
        )
        cap = order.excess(most, target) if budget is None else order.min(order.excess(most, target), budget)
        spared = arithmetic.step if self.user_limits_first else NOTHING
        for each in reversed(self.apps):
            if not order.any(cap):
                return
            if order.any(each.used):
                each.surplus = order.min(
                    (each.used - each.ideal - each.picked - each.master - spared).positive(), cap
                )
                cap = (cap - each.surplus).positive()

    def _match(self) -> None:
        order = self._order
        givers = [each for each in reversed(self.apps) if order.any(each.surplus)]
        for taker in (each for each in self.apps if order.any(each.demand)):
            for giver in givers:
                if taker.received == taker.demand:
                    break
                if order.any(available := self._available(giver, taker)):
                    moved = order.min(taker.demand - taker.received, available)
                    taker.received += moved
                    giver.matched += moved
            givers = [each for each in givers if order.greater(each.surplus, each.matched)]

    def _available(self, giver: Standing, taker: Standing) -> Resource:
        user, available = giver.user, giver.surplus - giver.matched
        if user is taker.user:
            return available if giver.app.priority < taker.app.priority else NOTHING
        if not user.is_over:
            # Hadoop lets the older of two equals take from the newer, whom placement then serves first.
            may_take = self._context.settings.hadoop_rounding or giver.app.priority < taker.app.priority
            return available if may_take and not self.user_limits_first else NOTHING
        if giver.app.priority == taker.app.priority:
            # Between equals, a user gives up only what is above the limit.
            over = NOTHING if user.is_done else user.holds - user.picked - user.limit
            if self._order.greater(available, over):
                user.is_done = True
                return over
        return available

    def _deduct_from_everybody(self, picked: Sequence[Container]) -> None:
        """Hadoop takes each earlier pick off every app of the leaf, not just off its own."""
        context, partition = self._context, self.leaf.partition
        order, givers = context.in_partition(partition), [each for each in self.apps if each.matched]
        for container in picked:
            if context.cluster.partition_of(container) == partition:
                size = context.shared(container.size)
                for each in givers:
                    each.matched -= size if order.greater(each.matched, size) else NOTHING
