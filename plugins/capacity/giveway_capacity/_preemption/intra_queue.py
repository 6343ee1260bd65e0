"""The intra-queue pass: apps give way to more important ones, and to users below their limit."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence, Set

import attrs

from giveway import Container, Reason, Resource
from giveway.plugin import Claim, Pick, Round, Source, Taken, Terms, Want
from giveway_capacity._arithmetic.exact import NOTHING
from giveway_capacity._choices import Choices
from giveway_capacity._demand.leaf import Demand
from giveway_capacity._preemption.by_priority import (
    KIND,
    NEWEST,
    NO_MASTER,
    NOT_HERE,
    PriorityPass,
    node_by_node,
)
from giveway_capacity._preemption.intra_queue_plan import LeafPlan
from giveway_capacity._preemption.picked import picked_this_round
from giveway_capacity._preemption.reclaim import Targets
from giveway_capacity._preemption.round_budget import RoundBudget
from giveway_capacity._quotas import Quotas
from giveway_capacity._settings import Settings, setting_ref
from giveway_capacity._shares.imbalance import Imbalance
from giveway_capacity._shares.tree import QueueNode


@attrs.frozen
class IntraQueuePass:
    """Makes one claim for each leaf and partition in which some app should give way to another."""

    round: Round
    settings: Settings
    quotas: Quotas
    choices: Choices
    dying: Set[str]
    budget: RoundBudget
    by_priority: PriorityPass

    def claims(
        self,
        terms: Terms,
        demands: Mapping[str, Demand],
        imbalances: Mapping[str, Imbalance],
        targets: Targets,
        guarantees: Mapping[str, Imbalance],
    ) -> Iterator[Claim]:
        """Yield the claims of priority under the laws, and then those that a plan of each leaf makes.

        `imbalances` are those of the latest pass. Under `balance`, they differ from `guarantees`.
        """
        leaves = [
            (partition, imbalance.partition.leaves[name], demand)
            for partition, imbalance in imbalances.items()
            for name, demand in demands.items()
            if self._applies_to(imbalance.partition.leaves[name])
        ]
        if self.choices.follows_laws and self.settings.intra_queue_order == "priority":
            passes = [imbalances] if guarantees is imbalances else [imbalances, guarantees]
            for partition, _, demand in leaves:
                if partition in demand.partitions and not self._has_user_floors(demand.leaf):
                    yield from self.by_priority.claims(terms, demand, passes, partition)
            leaves = [entry for entry in leaves if entry[2].users]  # only user limits are left to see to
        if leaves:
            yield from self._planned(terms, leaves, imbalances, targets)

    def _has_user_floors(self, leaf: str) -> bool:
        """Say whether several users share a leaf by `min_user_percent`. Only a plan allows for that."""
        if self.round.queues.options(self.settings, leaf).min_user_percent is None:
            return False
        return len({app.user for app in self.round.cluster.apps_in(leaf)}) > 1

    def _planned(
        self,
        terms: Terms,
        leaves: Sequence[tuple[str, QueueNode, Demand]],
        imbalances: Mapping[str, Imbalance],
        targets: Targets,
    ) -> Iterator[Claim]:
        """Yield a claim for each leaf that needs one. All are planned before any spends the budget."""
        left = self.budget.left(self.round.taken)
        picked = defaultdict(list)
        for container in picked_this_round(self.round, self.dying):
            picked[self.round.cluster.app_of(container).queue].append(container)
        plans = []
        for partition, leaf, demand in leaves:
            if leaf.name in imbalances[partition].under_served:
                plan = LeafPlan(self.round, self.settings, self.quotas, self.choices, leaf, demand.inactive)
                plan.calculate(targets.get(leaf.name, {}).get(partition, NOTHING), left, picked[leaf.name])
                plans.append((plan, demand))
        for plan, demand in plans:
            if any(each.matched for each in plan.apps):
                claim = _LeafClaim(
                    self.round, self.settings, self.quotas, self.choices, plan, self.budget
                ).claim(terms)
                yield (
                    self._counting_idle_room(claim, demand, imbalances)
                    if self.choices.follows_laws
                    else claim
                )

    def _counting_idle_room(self, claim: Claim, demand: Demand, imbalances: Mapping[str, Imbalance]) -> Claim:
        """Return the claim unconfined, unless its wants need what their own users' containers free."""
        apps = self.round.cluster.apps
        for want in claim.wants:
            if not demand.user_may_add(apps[want.app].user, want.request.partition, want.request.size):
                return claim
        sharing = self.by_priority.sharings.of(claim.wants, imbalances, claim.rule, within_leaf=True)
        within_limits = self.round.split_by_limit(claim.wants)[None]
        return attrs.evolve(claim, wants=within_limits, confined=False, sharing=sharing)

    def _applies_to(self, leaf: QueueNode) -> bool:
        """Say whether a leaf allows this pass, has several apps and uses enough of its guarantee."""
        queues = self.round.queues
        if not (queues.options(self.settings, leaf.name).intra_queue and queues[leaf.name].preemptable):
            return False
        comparator = self.quotas.in_partition(leaf.partition)
        arithmetic = self.quotas.arithmetic
        fullness = comparator.ratio(leaf.used, comparator.max(leaf.guarantee, arithmetic.step))
        threshold = arithmetic.to_precision(self.settings.intra_queue_threshold)
        return len(self.round.cluster.apps_in(leaf.name)) > 1 and fullness >= threshold


class _LeafClaim:
    """The claim of one leaf in one partition, with its rule and its own selector."""

    def __init__(
        self,
        round: Round,
        settings: Settings,
        quotas: Quotas,
        choices: Choices,
        plan: LeafPlan,
        budget: RoundBudget,
    ) -> None:
        self._round = round
        self._cluster = round.cluster
        self._settings = settings
        self._quotas = quotas
        self._arithmetic = quotas.arithmetic
        self._choices = choices
        self._plan = plan
        self._budget = budget
        self._leaf = plan.leaf.name
        self._partition = plan.leaf.partition
        self._matched = {each.app.id: each.matched for each in reversed(plan.apps) if each.matched}
        taken = round.taken
        # Taken counts what was lost before this claim too, so that is added to what may be lost.
        self._users_hold = {user: used + self._lost(taken, user) for user, used in plan.user_used.items()}
        self._apps_spare = {}
        if not choices.intra_queue_by_amount:
            for app, matched in self._matched.items():
                self._apps_spare[app] = matched + taken.app_usage(app, self._partition).used

    def claim(self, terms: Terms) -> Claim:
        """Return the claim of the apps that the plan gives something, on those that it takes from."""
        receivers = [each for each in self._plan.apps if each.received]
        wants: list[Want] = []
        for each in receivers:
            room = {name: each.demand[name] for name in self._arithmetic.dimensions}
            wants += self._round.wants(each.app, self._partition, room)
        template = "in {queue}, {taker!r} comes before it and lacks {lack}"
        facts = {"queue": self._leaf, "taker": receivers[0].app.id, "lack": receivers[0].demand}
        reason = Reason(
            "ahead-in-queue", template, facts, (setting_ref("intra_queue", self._leaf, worth_trying=False),)
        )
        # Within a leaf the same apps would lose again and again if the receiver did not then fit. So only
        # Hadoop's pass goes by an amount; otherwise the source has none, and a selector must find places.
        by_amount = self._choices.intra_queue_by_amount
        amounts = {self._partition: Resource.sum(self._matched.values())} if by_amount else {}
        return Claim(
            KIND,
            wants,
            [Source(list(self._matched), amounts, reason=reason)],
            rule=self._rule,
            terms=terms,
            selector=self._by_amount if by_amount else node_by_node,
            pinned=by_amount,
            confined=True,
        )

    def _rule(self, container: Container, taken: Taken) -> Reason | None:
        """Return why a container may not go on top of what is `taken`, or None if it may."""
        if container.master:
            return NO_MASTER
        if container.reserved or self._cluster.partition_of(container) != self._partition:
            return NOT_HERE
        # Hadoop lets an app lose more than was matched, as long as the leaf's target is open.
        if not self._choices.intra_queue_by_amount:
            lost = taken.app_usage(container.app, self._partition).used
            if not container.size.helps(self._apps_spare[container.app] - lost):
                return Reason(
                    "floor", "{app!r} has given up all that it has to spare", {"app": container.app}
                )
        return self._at_user_limit(container, taken) or self._budget.refusal(container, taken)

    def _at_user_limit(self, container: Container, taken: Taken) -> Reason | None:
        """Return a refusal if user limits come first and the container's user would be down to theirs."""
        plan = self._plan
        user = self._cluster.app_of(container).user
        if not plan.user_limits_first:
            return None
        kept = self._users_hold[user] - self._lost(taken, user) - container.size
        if self._quotas.in_cluster.greater(kept, plan.user_limits[user]):
            return None
        template = "user limits come first, and {user!r} would be down to the limit of {limit}"
        setting = setting_ref("intra_queue_order", worth_trying="priority")
        return Reason("user-floor", template, {"user": user, "limit": plan.user_limits[user]}, (setting,))

    def _by_amount(self, round: Round, claim: Claim) -> Iterator[Pick]:
        """Pick victims, app by app and on any node, until the claim's amount is freed."""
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
                    victims = trial.victims
                    yield Pick(victims, NEWEST)
                    for victim in victims:
                        target -= victim.size

    def _is_of_use(self, container: Container, target: Resource) -> bool:
        """Say whether a container brings what is left of the target any nearer."""
        if self._settings.intra_queue_conservative:
            return all(target[name] > 0 for name in self._arithmetic.dimensions)
        return container.size.helps(target)

    def _in_kill_order(self, app: str) -> Sequence[Container]:
        """Return an app's workers by rising priority, and then with the newest first."""
        workers = (c for c in self._cluster.containers_of(app) if not (c.master or c.reserved))
        return sorted(workers, key=lambda c: (c.priority, -c.started, c.id))

    def _lost(self, taken: Taken, user: str) -> Resource:
        """Return what has been taken from a user in this leaf and partition."""
        return taken.user_usage(self._leaf, user, self._partition).used
