"""The intra-queue pass: apps give way to more important ones, and to users below their limit."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from giveway import Container, Reason, Resource
from giveway.plugin import Claim, Pick, Round, Source, Taken, Terms, Trial, Want
from giveway_capacity._arithmetic.exact import NOTHING
from giveway_capacity._context import Context
from giveway_capacity._demand.leaf import Demand
from giveway_capacity._preemption.intra_queue_plan import LeafPlan
from giveway_capacity._preemption.reclaim_rule import Targets
from giveway_capacity._preemption.round_budget import Budget
from giveway_capacity._settings import named
from giveway_capacity._shares.imbalance import Outlook
from giveway_capacity._shares.tree import Branch

_NO_MASTER = Reason("master-spared", "no master gives way within its own queue")
_NOT_HERE = Reason("other-partition", "it does not run in the partition that is short")
_NEWEST = Reason("newest", "its newest container of the lowest priority goes first")


def intra_queue_claims(
    context: Context,
    terms: Terms,
    demands: Mapping[str, Demand],
    outlooks: Mapping[str, Outlook],
    targets: Targets,
    budget: Budget,
) -> Iterator[Claim]:
    """Every leaf is planned before any loses, with the budget as it is now."""
    picked, plans, left = defaultdict(list), [], budget.left(context.round.taken)
    for container in context.picked():
        picked[context.cluster.app_of(container).queue].append(container)
    for partition, outlook in outlooks.items():
        for name, demand in demands.items():
            leaf = outlook.partition.leaves[name]
            if name in outlook.under_served and _is_contended(context, leaf):
                plans.append(plan := LeafPlan(context, leaf, demand.held_back))
                plan.work_out(targets.get(name, {}).get(partition, NOTHING), left, picked[name])
    for plan in plans:
        if any(each.matched for each in plan.apps):
            yield _Exchange(context, plan, budget).claim(terms)


def _is_contended(context: Context, leaf: Branch) -> bool:
    if not (context.options(leaf.name).intra_queue and context.queues[leaf.name].preemptable):
        return False
    order, arithmetic = context.in_partition(leaf.partition), context.arithmetic
    fullness = order.ratio(leaf.used, order.max(leaf.guarantee, arithmetic.step))
    return len(context.cluster.apps_in(leaf.name)) > 1 and fullness >= arithmetic.narrow(
        context.settings.intra_queue_threshold
    )


class _Exchange:
    """The claim of one leaf in one partition, with its rule and its own selector."""

    def __init__(self, context: Context, plan: LeafPlan, budget: Budget) -> None:
        self._context = context
        self._plan = plan
        self._budget = budget
        self._leaf, self._partition = plan.leaf.name, plan.leaf.partition
        self._matched = {each.app.id: each.matched for each in reversed(plan.apps) if each.matched}
        taken = context.round.taken
        # Taken counts what was lost before this claim too, so that is added to what may be lost.
        self._users_hold = {user: used + self._lost(taken, user) for user, used in plan.user_used.items()}
        self._apps_spare = {
            app: matched + taken.app_usage(app, self._partition).used
            for app, matched in self._matched.items()
            if not context.settings.hadoop_rounding
        }

    def claim(self, terms: Terms) -> Claim:
        context, takers = self._context, [each for each in self._plan.apps if each.received]
        wants = [
            want
            for each in takers
            for want in context.round.wants(
                each.app, self._partition, {name: each.demand[name] for name in context.round.dimensions}
            )
        ]
        template = "in {queue}, {taker!r} comes before it and lacks {lack}"
        facts = {"queue": self._leaf, "taker": takers[0].app.id, "lack": takers[0].demand}
        reason = Reason(
            "ahead-in-queue", template, facts, (named("intra_queue", self._leaf, worth_trying=False),)
        )
        # Within a leaf the same apps would lose again and again if the taker did not then fit. So only
        # Hadoop's pass goes by an amount; otherwise the source has none, and a selector must find places.
        is_hadoops = context.settings.hadoop_rounding
        amounts = {self._partition: Resource.sum(self._matched.values())} if is_hadoops else {}
        return Claim(
            "capacity.intra-queue",
            wants,
            [Source(list(self._matched), amounts, reason=reason)],
            rule=self._rule,
            terms=terms,
            selector=self._by_amount if is_hadoops else self._by_node,
            pinned=is_hadoops,
            confined=True,
        )

    def _rule(self, container: Container, taken: Taken) -> Reason | None:
        context = self._context
        if container.master:
            return _NO_MASTER
        if container.reserved or context.cluster.partition_of(container) != self._partition:
            return _NOT_HERE
        # Hadoop lets an app lose more than was matched, as long as the leaf's target is open.
        if not context.settings.hadoop_rounding:
            lost = taken.app_usage(container.app, self._partition).used
            if not container.size.helps(self._apps_spare[container.app] - lost):
                return Reason(
                    "floor", "{app!r} has given up all that it has to spare", {"app": container.app}
                )
        return self._at_user_limit(container, taken) or self._budget.refusal(container, taken)

    def _at_user_limit(self, container: Container, taken: Taken) -> Reason | None:
        context, plan, user = self._context, self._plan, self._context.cluster.app_of(container).user
        if not plan.user_limits_first:
            return None
        kept = self._users_hold[user] - self._lost(taken, user) - container.size
        if context.in_cluster.greater(kept, plan.user_limits[user]):
            return None
        template = "user limits come first, and {user!r} would be down to the limit of {limit}"
        setting = named("intra_queue_order", worth_trying="priority")
        return Reason("user-floor", template, {"user": user, "limit": plan.user_limits[user]}, (setting,))

    def _by_node(self, round: Round, claim: Claim) -> Iterator[Pick]:
        in_line = [container for app in self._matched for container in self._in_kill_order(app)]

        def find(trial: Trial, want: Want) -> Trial | None:
            by_node: dict[str, Trial] = {}
            for container in in_line:
                node, size = container.node, want.request.size
                if container not in trial.taken and not round.refusal(want.app, want.request, node):
                    branch = by_node[node] = by_node.get(node) or trial.branch()
                    if container.size.helps(size.beyond(branch.room(node))):
                        branch.add(container)
                    if branch.place(want, node):
                        return branch
            return None

        return (Pick(trial.victims, _NEWEST, trial.places) for _, trial in round.make_room(claim, find))

    def _by_amount(self, round: Round, claim: Claim) -> Iterator[Pick]:
        (source,) = claim.sources
        target = (source.amounts or {})[self._partition]
        for app in source.apps:
            for container in self._in_kill_order(app):
                if not target.positive():
                    return
                if container in round.taken:
                    continue
                trial = round.trial()
                refusal = trial.add(container)
                if refusal and refusal.code == "user-floor":
                    break
                if not refusal and self._is_of_use(container, target):
                    yield Pick(victims := trial.victims, _NEWEST)
                    for victim in victims:
                        target -= victim.size

    def _is_of_use(self, container: Container, target: Resource) -> bool:
        if self._context.settings.intra_queue_conservative:
            return all(target[name] > 0 for name in self._context.round.dimensions)
        return container.size.helps(target)

    def _in_kill_order(self, app: str) -> Sequence[Container]:
        workers = (c for c in self._context.cluster.containers_of(app) if not (c.master or c.reserved))
        return sorted(workers, key=lambda c: (c.priority, -c.started, c.id))

    def _lost(self, taken: Taken, user: str) -> Resource:
        return taken.user_usage(self._leaf, user, self._partition).used
