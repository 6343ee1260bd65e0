"""Turns the starved apps of one partition into claims."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import attrs

from giveway import App, Reason
from giveway.plugin import Claim, Owed, Share, Sharing, Source, Waiting, Want
from giveway_fair._preemption.floors import AppFloor, LeafFloor
from giveway_fair._preemption.reasons import COOLING, PREEMPTION_OFF, below_utilisation, explain_unserved
from giveway_fair._preemption.selector import node_by_node
from giveway_fair._shares.admission import over_master_limit
from giveway_fair._shares.partition import Shares
from giveway_fair._starvation.findings import Starved, explain_timeout
from giveway_fair._starvation.parent_minimum import with_parent_minimum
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
    possible: Sequence[Want] = ()  # all that could be owed on some node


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
        self._due: dict[str, Mapping[str, int]] = {}  # by leaf
        self._possible: list[Want] = []

    def __iter__(self) -> Iterator[Answer]:
        shares = self._shares
        if shares.round.explains:
            yield from (Share(leaf, shares.partition, shares.of_queue(leaf)) for leaf in shares.queues.leaves)
        if not self._settings.preemption:
            asking = (app for apps in shares.asking().values() for app in apps)
            yield from (Waiting(app.id, PREEMPTION_OFF, final=True) for app in asking)
            return

        # Look for starved apps first, because their timers run even while the partition is too idle.
        groups = [
            group
            for group in self._starved_groups(self._leaves_to_check())
            if group.starved or group.possible
        ]
        too_idle = below_utilisation(shares) if groups else None
        for group in groups:
            if too_idle:
                self._reasons.update((each.app.id, too_idle) for each in group.starved)
                self._reasons.update((want.app, too_idle) for want in group.possible)
            else:
                yield from self._claims(group)

        for app, starved in self._owed.items():
            self._timers.note_served(app, self._settings.cool_down)
            if starved.for_minimum and self._settings.reservable_nodes:
                self._timers.note_below_minimum(app)
            yield Owed(app, starved.owed)
        barred = self._barred()
        if not shares.round.explains:
            self._reasons.clear()
        yield from (Waiting(app, reason, final=app in barred) for app, reason in self._reasons.items())
        yield from (
            Waiting(app, reason, final=True) for app, reason in barred.items() if app not in self._reasons
        )

    def _barred(self) -> dict[str, Reason]:
        """Return the apps for which these settings let no other plugin preempt, each with its reason."""
        shares, barred = self._shares, dict[str, Reason]()
        too_idle, holding = below_utilisation(shares), shares.cluster.holding
        for leaf, apps in shares.asking().items():
            reason = too_idle
            if shares.options(leaf).fair_timeout < 0:
                reason = explain_timeout(leaf, "fair_timeout", None)
            if reason:
                barred |= {app.id: reason for app in apps}
            elif new := [app for app in apps if app.id not in holding]:
                barred |= over_master_limit(shares, leaf, new)
        return barred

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
        yield _StarvedGroup("fair.share", starved, floor, shares.queues.leaves, self._possible)
        if per_app:
            return
        for leaf in filter(self._can_rebalance, asking):
            starved = find_starved_within_leaf(shares, self._timers, leaf, asking[leaf])
            for priority in sorted({each.app.priority for each in starved}, reverse=True):
                alike = [each for each in starved if each.app.priority == priority]
                wants = [want for each in alike for want in each.wants]
                yield _StarvedGroup("fair.within-leaf", alike, AppFloor(shares, priority), [leaf], wants)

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
                self._reasons.update(with_parent_minimum(self._shares, leaf, findings.reasons))
                if findings.due:
                    self._due[leaf] = findings.due
                    self._possible += _starved_first(findings.starved, findings.possible)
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
        refused = self._over_master_limits(group)
        self._reasons.update(refused)
        wants = [want for starved in group.starved for want in starved.wants if want.app not in refused]
        possible = [want for want in group.possible if want.app not in refused]
        if not self._settings.reuse_surplus:
            possible = []  # that counts room as Hadoop does, and the laws count it exactly
        for starved in group.starved:
            if starved.app.id not in self._cooling:
                self._owed.setdefault(starved.app.id, starved)

        cooling = self._cooling
        if cooling:
            self._reasons.update((want.app, COOLING) for want in (*wants, *possible) if want.app in cooling)
            its_wants, its_possible = (
                [want for want in each if want.app in cooling] for each in (wants, possible)
            )
            for claim, _ in self._split_by_limit(group, its_wants, its_possible):
                yield attrs.evolve(claim, selector=lambda round, claim: (), pinned=True)  # it only renews
            wants, possible = (
                [want for want in each if want.app not in cooling] for each in (wants, possible)
            )
        for claim, full_queue in self._split_by_limit(group, wants, possible):
            yield attrs.evolve(claim, selector=node_by_node(self._settings))
            if self._shares.round.explains:
                self._explain_unserved(group, claim, full_queue)
        self._note_served(possible)

    def _explain_unserved(self, group: _StarvedGroup, claim: Claim, full_queue: str | None) -> None:
        unpreemptable = self._sources(group, full_queue, preemptable=False)
        for want in claim.wants:
            leaf = self._shares.cluster.apps[want.app].queue
            self._reasons.setdefault(
                want.app, explain_unserved(self._shares, leaf, full_queue, unpreemptable)
            )

    def _note_served(self, possible: Sequence[Want]) -> None:
        """Count as starved the apps that got room although they are not owed it on every node."""
        round = self._shares.round
        for want in possible:
            if want.app not in self._owed and (count := round.promised(want.app, want.request)):
                self._owed[want.app] = Starved(round.cluster.apps[want.app], want.request.size * count, ())

    def _split_by_limit(
        self, group: _StarvedGroup, wants: Sequence[Want], possible: Sequence[Want]
    ) -> Iterator[tuple[Claim, str | None]]:
        """Yield one claim for each queue whose limit the wants would pass, with that queue.

        The wants that pass no limit make one more claim, which comes with None. Under the laws, a selector
        that looks at nodes serves all that is `possible` in that claim, and nothing in the others.
        """
        for full_queue, wanted in self._shares.round.split_by_limit(wants).items():
            shared = possible if full_queue is None else ()
            if not wanted and not shared:
                continue
            sources = list(self._sources(group, full_queue, preemptable=True))
            if shared:
                sources += self._sources(
                    group, None, preemptable=False
                )  # so that a wait is explained by them
            sharing = self._sharing(group, shared) if possible else None
            confined = full_queue is not None
            yield (
                Claim(group.kind, wanted, sources, rule=group.floor, confined=confined, sharing=sharing),
                full_queue,
            )

    def _sharing(self, group: _StarvedGroup, wants: Sequence[Want]) -> Sharing:
        """Return what the engine needs to know to apply the laws on each node."""
        floor = group.floor
        if isinstance(floor, AppFloor):
            return Sharing(wants=wants, due=lambda queue, partition: {}, rule=floor, within_leaf=True)
        return Sharing(
            wants=wants,
            due=lambda queue, _: self._due[queue],
            floor=floor.level,
            minimum=floor.minimum,
            rule=floor.beside_shares,
        )

    def _sources(self, group: _StarvedGroup, below: str | None, *, preemptable: bool) -> Sequence[Source]:
        """Return the group's sources in or below a queue, or anywhere if `below` is None."""
        queues = self._shares.queues
        leaves = (leaf for leaf in group.leaves if below is None or below in queues.lineage(leaf))
        return group.floor.sources(leaf for leaf in leaves if queues[leaf].preemptable == preemptable)

    def _over_master_limits(self, group: _StarvedGroup) -> dict[str, Reason]:
        """Return the apps of a group whose masters would pass their leaf's limit, each with its reason."""
        apps = self._shares.cluster.apps
        wants = (*(want for starved in group.starved for want in starved.wants), *group.possible)
        by_leaf, refused = defaultdict(list), {}
        for name in dict.fromkeys(want.app for want in wants):
            by_leaf[apps[name].queue].append(apps[name])
        for leaf, in_leaf in by_leaf.items():
            refused.update(over_master_limit(self._shares, leaf, in_leaf))
        return refused


def _starved_first(starved: Sequence[Starved], possible: Sequence[Want]) -> list[Want]:
    """Return what each app of a leaf is owed in turn, and then the rest of what is possible."""
    first = [want for each in starved for want in each.wants]
    counts = {(want.app, want.request.id): want.count for want in first}
    rest = [Want(w.app, w.request, w.count - counts.get((w.app, w.request.id), 0)) for w in possible]
    last_app = first[-1].app if first else None
    # The rest of the last app comes next, so that all its containers are served in one pick.
    return first + sorted((want for want in rest if want.count > 0), key=lambda want: want.app != last_app)
