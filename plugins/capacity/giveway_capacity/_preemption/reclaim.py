"""The guarantee pass and the balance pass: leaves above what they are due give way to those below it."""

import functools
from collections import defaultdict
from collections.abc import Collection, Generator, Mapping, Sequence, Set
from typing import NamedTuple

import attrs

from giveway import App, Container, Reason, Resource, Setting
from giveway.plugin import Claim, Round, Rule, Source, Taken, Terms, Want
from giveway_capacity._arithmetic.exact import NOTHING
from giveway_capacity._choices import Choices
from giveway_capacity._demand.app_order import sorted_apps
from giveway_capacity._demand.master_limits import spared_masters
from giveway_capacity._explain.waiting import dead_zone_reason
from giveway_capacity._preemption.picked import picked_this_round
from giveway_capacity._preemption.round_budget import RoundBudget
from giveway_capacity._preemption.sharing import Sharings, due_in
from giveway_capacity._quotas import Quotas
from giveway_capacity._settings import Settings, setting_ref
from giveway_capacity._shares.imbalance import Imbalance

Targets = dict[str, dict[str, Resource]]  # by leaf and partition


@attrs.frozen(slots=False)
class Reclaimer:
    """Makes the claims of the guarantee pass and of the balance pass, which differ in their imbalances."""

    round: Round
    settings: Settings
    quotas: Quotas
    choices: Choices
    dying: Set[str]
    budget: RoundBudget
    sharings: Sharings

    @functools.cached_property
    def _holding(self) -> dict[str, list[App]]:
        """The apps that have anything to lose, by leaf. A long backlog is not among them."""
        apps, by_leaf = self.round.cluster.apps, defaultdict(list)
        for name in self.round.cluster.holding:
            by_leaf[apps[name].queue].append(apps[name])
        return by_leaf

    def claims(
        self, kind: str, terms: Terms, imbalances: Mapping[str, Imbalance]
    ) -> Generator[Claim, None, Targets]:
        """Yield the claims of one pass, and return the targets that its last claim began with."""
        wants: Sequence[Want] = _least_served_first(imbalances)
        if self.choices.claims_under_full_queues:
            by_full_queue = dict(self.round.split_by_limit(wants))
            wants = by_full_queue.pop(None)
            # Room that is freed outside a full queue is of no use to the wants below it.
            for full_queue, its_wants in by_full_queue.items():
                sources = [
                    self._source(leaf, None, imbalances[min(by_partition)])
                    for leaf, by_partition in self._remaining_targets(imbalances).items()
                    if full_queue in self.round.queues.lineage(leaf)
                ]
                rule = self._rule(imbalances, {})
                # A selector that looks at nodes serves these wants in the main claim, where idle room counts.
                nothing = self.sharings.of((), imbalances)
                yield Claim(kind, its_wants, sources, rule=rule, terms=terms, confined=True, sharing=nothing)

        targets = self._remaining_targets(imbalances)
        is_open = self.quotas.in_cluster.any
        amounts: Targets = {}
        sources = []
        possible = self.sharings.possible_wants(imbalances) if self.choices.follows_laws else []
        for leaf, by_partition in targets.items():
            amounts[leaf] = {name: target for name, target in by_partition.items() if is_open(target)}
            if wants or possible or amounts[leaf]:
                partition = min(amounts[leaf] or by_partition)
                sources.append(self._source(leaf, amounts[leaf], imbalances[partition]))
        rule, sharing = self._rule(imbalances, amounts), None
        if possible or (wants and self.choices.follows_laws):
            sources += self._other_sources(imbalances, targets, possible)
            sharing = self.sharings.of(possible, imbalances, rule.beside_floors)
        # In Hadoop's algorithm, nothing happens unless somebody is above their share: not even a move.
        is_idle = not sources and not self.choices.follows_laws
        yield Claim(kind, wants, sources, rule=rule, terms=terms, sharing=sharing, pinned=is_idle)
        return targets

    def claim_beyond(
        self, kind: str, terms: Terms, imbalances: Mapping[str, Imbalance], floors: Mapping[str, Imbalance]
    ) -> Claim:
        """Return a claim for what `imbalances` owe, on only those that are above what `floors` give them.

        Its sources have no amounts, so only a selector that looks at nodes serves it.
        """
        possible = self.sharings.possible_wants(imbalances)
        rule = self._rule(floors, {})
        sharing = self.sharings.of(possible, imbalances, rule.beside_floors, floors=floors)
        return Claim(
            kind, [], self.borrowers(floors, possible), rule=_no_amounts, terms=terms, sharing=sharing
        )

    def borrowers(self, imbalances: Mapping[str, Imbalance], wants: Sequence[Want]) -> list[Source]:
        """Return, with no amounts, all the leaves that might lose for some wants."""
        return self._other_sources(imbalances, {}, wants) if wants else []

    def sharing_rule(self, imbalances: Mapping[str, Imbalance]) -> Rule:
        """Return the rule for the victims of other leaves, beside the floors that the engine keeps."""
        return self._rule(imbalances, {}).beside_floors

    def _other_sources(
        self, imbalances: Mapping[str, Imbalance], listed: Collection[str], wants: Sequence[Want]
    ) -> list[Source]:
        """Return the leaves that have no target, but hold more than they are due in some dimension.

        That may be a dimension that only a claimant's guarantee names. A leaf that is not preemptable, or is
        within its dead zone, is among them too, so that a wait is explained by that.
        """
        apps, sources = self.round.cluster.apps, {}
        claimants = {(apps[want.app].queue, want.request.partition) for want in wants}
        for partition, imbalance in imbalances.items():
            leaves = imbalance.partition.leaves
            named = {
                name
                for leaf, where in claimants
                if where == partition
                for name in due_in(imbalances, leaf, partition)
            }
            for name, leaf in leaves.items():
                if not named or name in listed or name in sources or not leaf.used:
                    continue
                due = due_in(imbalances, name, partition)
                if leaf.used.beyond(Resource(due)).only({*named, *due}):
                    sources[name] = self._source(name, {}, imbalance)
        return list(sources.values())

    def _remaining_targets(self, imbalances: Mapping[str, Imbalance]) -> Targets:
        """Return the targets, less what earlier claims of this round have picked."""
        cluster = self.round.cluster
        targets: Targets = defaultdict(dict)
        for partition, imbalance in imbalances.items():
            for leaf, target in imbalance.targets.items():
                targets[leaf][partition] = target
        comparators = {partition: self.quotas.in_partition(partition) for partition in imbalances}
        for container in picked_this_round(self.round, self.dying):
            leaf = cluster.app_of(container).queue
            partition = cluster.partition_of(container)
            target = targets.get(leaf, {}).get(partition, NOTHING)
            if target is NOTHING:
                continue
            size = self.quotas.shared(container.size)
            comparator = comparators[partition]
            if not self.settings.overpick or comparator.greater(target, size):
                target -= size
            targets[leaf][partition] = comparator.max(target, NOTHING)
        return dict(sorted(targets.items()))

    def _source(self, leaf: str, amounts: Mapping[str, Resource] | None, imbalance: Imbalance) -> Source:
        """Return a leaf as a source of victims. The app that is served last loses first."""
        cluster = self.round.cluster
        app_order = self.round.queues.options(self.settings, leaf).order
        apps = sorted_apps(cluster, self.quotas, app_order, self._holding.get(leaf, []))
        return Source(
            [app.id for app in reversed(apps)], amounts, reason=_above_share_reason(leaf, imbalance)
        )

    def _rule(self, imbalances: Mapping[str, Imbalance], amounts: Targets) -> "_ReclaimRule":
        """Return the rule of a claim. Where targets may pass the floor, it is no tighter than they are."""
        may_lose = {}
        if self.choices.targets_may_pass_floor:
            for leaf, by_partition in amounts.items():
                for partition, amount in by_partition.items():
                    may_lose[leaf, partition] = amount + self.round.taken.queue_usage(leaf, partition).held
        return _ReclaimRule(self.round, self.settings, self.quotas, imbalances, may_lose, self.budget)


def _no_amounts(container: Container, taken: Taken) -> Reason:
    return Reason("floor", "nothing is taken for an amount in this pass")


def _least_served_first(imbalances: Mapping[str, Imbalance]) -> list[Want]:
    """Return the wants of all leaves, beginning with the leaf that has the least of what it is due."""

    def served(entry: tuple[Imbalance, str]) -> float:
        leaf = entry[0].partition.leaves[entry[1]]
        return leaf.used.dominant_share(entry[0].due(leaf))

    owed = [(imbalance, leaf) for imbalance in imbalances.values() for leaf in imbalance.wants]
    return [want for imbalance, leaf in sorted(owed, key=served) for want in imbalance.wants[leaf]]


def _above_share_reason(name: str, imbalance: Imbalance) -> Reason:
    """Return the reason that a leaf's victims are given."""
    leaf = imbalance.partition.leaves[name]
    template = "{queue} uses {used}, with a guarantee of {guarantee}"
    if (leaf.used - imbalance.ideal[name]).positive():
        template += ", and is due {due}"
    facts = {"queue": name, "used": leaf.used, "guarantee": leaf.guarantee, "due": imbalance.ideal[name]}
    settings = Setting("guarantee", queue=name, partition=leaf.partition), Setting("preemptable", queue=name)
    return Reason("above-share", template, facts, settings)


class _Floor(NamedTuple):
    """How far a leaf is above what it is due, and the reason to refuse a victim once that is used up.

    A leaf may lose while it has lost less than its `excess` in any dimension.
    """

    excess: Resource
    refusal: Reason


class _ReclaimRule:
    """Refuses a victim whose leaf is down to its floor, that is a spared master, or that is over budget.

    It binds every selector.
    """

    def __init__(
        self,
        round: Round,
        settings: Settings,
        quotas: Quotas,
        imbalances: Mapping[str, Imbalance],
        may_lose: Mapping[tuple[str, str], Resource],
        budget: RoundBudget,
    ) -> None:
        self._cluster = round.cluster
        self._queues = round.queues
        self._settings = settings
        self._quotas = quotas
        self._imbalances = imbalances
        self._budget = budget
        self._floors: dict[tuple[str, str], _Floor] = {}
        self._may_lose = may_lose  # by leaf and partition, whatever the floor

    def __call__(self, container: Container, taken: Taken) -> Reason | None:
        """Return why a container may not go on top of what is `taken`, or None if it may."""
        cluster = self._cluster
        leaf = cluster.app_of(container).queue
        partition = cluster.partition_of(container)
        where = leaf, partition
        lost = taken.queue_usage(leaf, partition).held
        floor = self._floors.get(where) or self._floor(*where)
        if floor.excess.fits(lost) and not container.size.helps(self._may_lose.get(where, NOTHING) - lost):
            return floor.refusal
        return self._of_masters_and_budget(container, taken, leaf, partition)

    def beside_floors(self, container: Container, taken: Taken) -> Reason | None:
        """Return why a container may not go although its leaf is above its floor, or None if it may."""
        leaf, partition = self._cluster.app_of(container).queue, self._cluster.partition_of(container)
        if self._settings.dead_zone and (refusal := self._in_dead_zone(leaf, partition)):
            return refusal
        return self._of_masters_and_budget(container, taken, leaf, partition)

    def _in_dead_zone(self, name: str, partition: str) -> Reason | None:
        imbalance = self._imbalances[partition]
        leaf = imbalance.partition.leaves[name]
        if name in imbalance.targets or not self._queues[name].preemptable:
            return None
        # There is no dead zone in a dimension that its guarantee does not name.
        return dead_zone_reason(self._settings, leaf) if leaf.is_above(leaf.guarantee, leaf.used) else None

    def _of_masters_and_budget(
        self, container: Container, taken: Taken, leaf: str, partition: str
    ) -> Reason | None:
        if container.master and not container.reserved:
            is_borrower = partition and container.partition == ""
            if not is_borrower and (refusal := self._spares_master(leaf, taken)):
                return refusal
        return self._budget.refusal(container, taken)

    def _floor(self, name: str, partition: str) -> _Floor:
        """Work out a leaf's floor and remember it."""
        imbalance = self._imbalances[partition]
        leaf = imbalance.partition.leaves[name]
        held = self._cluster.queue_usage(name, partition).held
        due = imbalance.due(leaf)
        excess = held.beyond(due).only(leaf.guaranteed) if name in imbalance.targets else NOTHING
        template = "{queue} is down to the {floor} that it is due"
        setting = Setting("guarantee", queue=name, partition=partition)
        floor = self._floors[name, partition] = _Floor(
            excess, Reason("floor", template, {"queue": name, "floor": due}, (setting,))
        )
        return floor

    def _spares_master(self, leaf: str, taken: Taken) -> Reason | None:
        """Return a refusal if the masters that a leaf has left are within its master limit."""
        spared = spared_masters(self._quotas, self._queues.options(self._settings, leaf), leaf)
        if spared is None:
            return None
        masters = Resource.sum(
            self._cluster.queue_usage(leaf, partition).masters - taken.queue_usage(leaf, partition).masters
            for partition in self._quotas.totals
        )
        if self._quotas.in_cluster.greater(self._quotas.shared(masters), spared):
            return None
        template = "the masters of {queue} may keep {spared}"
        facts = {"queue": leaf, "spared": spared}
        return Reason(
            "master-spared", template, facts, (setting_ref("master_limit", leaf, worth_trying=0.0),)
        )
