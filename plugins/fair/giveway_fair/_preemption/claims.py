"""Turns the starved apps of one partition into claims."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import attrs

from giveway import App, Reason
from giveway.plugin import Claim, Owed, Share, Source, Waiting, Want
from giveway_fair._preemption.floors import AppFloor, LeafFloor
from giveway_fair._preemption.reasons import COOLING, PREEMPTION_OFF, below_utilisation, explain_unserved
from giveway_fair._preemption.selector import node_by_node
from giveway_fair._shares.admission import over_master_limit
from giveway_fair._shares.partition import Shares
from giveway_fair._starvation.findings import Starved
from giveway_fair._starvation.per_app import find_starved_by_app_share
from giveway_fair._starvation.per_leaf import (
    find_starved_by_leaf_share,
    find_starved_within_leaf,
    is_below_entitlement,
)
from giveway_fair._starvation.timers import Timers

Answer = Claim | Share | Owed | Waiting


class _StarvedGroup(NamedTuple):
    """Starved apps that share one kind of claim, and the leaves from which they may take."""

    kind: str
    starved: Sequence[Starved]
    floor: AppFloor | LeafFloor
    leaves: Sequence[str]


class PartitionClaims:
    """Iterates over the answers of `giveway_claims` for one partition.

    Apps that are starved across leaves are served first, and then those that are starved within a leaf.
    """

    def __init__(self, shares: Shares, timers: Timers) -> None:
        self._shares = shares
        self._settings = shares.settings
        self._timers = timers
        self._reasons: dict[str, Reason] = {}
        self._cooling: set[str] = set()
        self._owed: dict[str, Starved] = {}

    def __iter__(self) -> Iterator[Answer]:
        shares = self._shares
        if shares.round.explains:
            yield from (Share(leaf, shares.partition, shares.of_queue(leaf)) for leaf in shares.queues.leaves)
        if not self._settings.preemption:
            yield from (Waiting(app.id, PREEMPTION_OFF) for apps in shares.asking().values() for app in apps)
            return

        # Look for starved apps first, because their timers run even while the partition is too idle.
        groups = [group for group in self._starved_groups(self._leaves_to_check()) if group.starved]
        too_idle = below_utilisation(shares) if groups else None
        for group in groups:
            if too_idle:
                self._reasons.update((each.app.id, too_idle) for each in group.starved)
            else:
                yield from self._claims(group)

        for app, starved in self._owed.items():
            self._timers.note_served(app, self._settings.cool_down)
            if starved.for_minimum and self._settings.reservable_nodes:
                self._timers.note_below_minimum(app)
            yield Owed(app, starved.owed)
        yield from (Waiting(app, reason) for app, reason in self._reasons.items())

    def _leaves_to_check(self) -> Mapping[str, Sequence[App]]:
        """Return the asking apps by leaf, for the leaves that need a check.

        If the round gives no explanations, the leaves in which no app can be starved are skipped.
        """
        shares = self._shares
        if shares.round.explains or self._settings.per_app or self._settings.cool_down:
            return shares.asking()
        return {
            leaf: apps
            for leaf, apps in shares.asking().items()
            if is_below_entitlement(shares, leaf) or self._can_rebalance(leaf)
        }

    def _starved_groups(self, asking: Mapping[str, Sequence[App]]) -> Iterator[_StarvedGroup]:
        """Yield the apps that are starved across leaves, then those within each leaf."""
        shares, per_app = self._shares, self._settings.per_app
        neediest_first = sorted(
            asking, key=lambda leaf: shares.used(leaf).dominant_share(shares.of_queue(leaf))
        )
        starved = [each for leaf in neediest_first for each in self._find_starved(leaf, asking[leaf])]
        floor = AppFloor(shares) if per_app else LeafFloor(shares)
        yield _StarvedGroup("fair.share", starved, floor, shares.queues.leaves)
        if per_app:
            return
        for leaf in filter(self._can_rebalance, asking):
            starved = find_starved_within_leaf(shares, self._timers, leaf, asking[leaf])
            yield _StarvedGroup("fair.within-leaf", starved, AppFloor(shares), [leaf])

    def _find_starved(self, leaf: str, apps: Sequence[App]) -> Iterator[Starved]:
        """Yield the starved apps of a leaf, and record why the others wait.

        Apps that are cooling down are checked separately, only so that their warnings can be renewed.
        """
        find = find_starved_by_app_share if self._settings.per_app else find_starved_by_leaf_share
        period = self._settings.cool_down
        cooling, others = [], apps
        if period:
            cooling = [app for app in apps if self._timers.is_cooling(app.id, period)]
        if cooling:
            self._cooling.update(app.id for app in cooling)
            others = [app for app in apps if app.id not in self._cooling]
        for batch in cooling, others:
            if batch:
                findings = find(self._shares, self._timers, leaf, batch)
                self._reasons.update(findings.reasons)
                yield from findings.starved

    def _can_rebalance(self, leaf: str) -> bool:
        """Say whether an app in this leaf could give a container to another app in it.

        An app keeps its share, so one with a single container, or with just its gang, has nothing to give.
        """
        cluster = self._shares.cluster
        apps, containers_of = cluster.apps_in(leaf), cluster.containers_of
        return len(apps) > 1 and any(len(containers_of(app.id)) > (app.gang or 1) for app in apps)

    def _claims(self, group: _StarvedGroup) -> Iterator[Claim]:
        """Yield a group's claims. Apps that are cooling down get no new victims."""
        cooling, others = list[Want](), list[Want]()
        for starved in self._within_master_limits(group.starved):
            if starved.app.id in self._cooling:
                cooling += starved.wants
            else:
                others += starved.wants
                self._owed.setdefault(starved.app.id, starved)

        self._reasons.update((want.app, COOLING) for want in cooling)
        for claim, _ in self._split_by_limit(group, cooling):
            yield attrs.evolve(claim, selector=lambda round, claim: (), pinned=True)  # it only renews
        for claim, full_queue in self._split_by_limit(group, others):
            yield attrs.evolve(claim, selector=node_by_node(self._settings))
            if self._shares.round.explains:
                unpreemptable = self._sources(group, full_queue, preemptable=False)
                for want in claim.wants:
                    leaf = self._shares.cluster.apps[want.app].queue
                    self._reasons.setdefault(
                        want.app, explain_unserved(self._shares, leaf, full_queue, unpreemptable)
                    )

    def _split_by_limit(
        self, group: _StarvedGroup, wants: Sequence[Want]
    ) -> Iterator[tuple[Claim, str | None]]:
        """Yield one claim for each queue whose limit the wants would pass, with that queue.

        The wants that pass no limit make one more claim, which comes with None.
        """
        for full_queue, wanted in self._shares.round.split_by_limit(wants).items():
            if wanted:
                sources = self._sources(group, full_queue, preemptable=True)
                yield (
                    Claim(group.kind, wanted, sources, rule=group.floor, confined=full_queue is not None),
                    full_queue,
                )

    def _sources(self, group: _StarvedGroup, below: str | None, *, preemptable: bool) -> Sequence[Source]:
        """Return the group's sources in or below a queue, or anywhere if `below` is None."""
        queues = self._shares.queues
        leaves = (leaf for leaf in group.leaves if below is None or below in queues.lineage(leaf))
        return group.floor.sources(leaf for leaf in leaves if queues[leaf].preemptable == preemptable)

    def _within_master_limits(self, starved: Sequence[Starved]) -> list[Starved]:
        """Return the starved apps, without the wants of those over the master limit."""
        by_leaf, refused = defaultdict(list), {}
        for each in starved:
            if each.wants:
                by_leaf[each.app.queue].append(each.app)
        for leaf, apps in by_leaf.items():
            refused.update(over_master_limit(self._shares, leaf, apps))
        self._reasons.update(refused)
        return [attrs.evolve(each, wants=()) if each.app.id in refused else each for each in starved]
