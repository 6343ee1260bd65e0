"""One round in one partition: from the starved apps to claims."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import attrs

from giveway import App, Reason
from giveway.plugin import Claim, Owed, Share, Source, Waiting, Want
from giveway_fair._floors import AppFloor, LeafFloor
from giveway_fair._masters import over_master_limit
from giveway_fair._obstacles import COOLING, PREEMPTION_OFF, closed_gate, unserved
from giveway_fair._selector import node_by_node
from giveway_fair._shares import Shares
from giveway_fair._starvation import Starved
from giveway_fair._starved_apps import starved_apps
from giveway_fair._starved_leaves import has_room, starved_leaf, starved_within_leaf
from giveway_fair._timers import Timers

Answer = Claim | Share | Owed | Waiting


class _Dispute(NamedTuple):
    """Some starved apps, and the leaves from which they may take."""

    kind: str
    starved: Sequence[Starved]
    floor: AppFloor | LeafFloor
    leaves: Sequence[str]


class PartitionRound:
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

        # The timers run whether or not the gate is open.
        disputes = [dispute for dispute in self._disputes(self._asking()) if dispute.starved]
        closed = closed_gate(shares) if disputes else None
        for dispute in disputes:
            if closed:
                self._reasons.update((each.app.id, closed) for each in dispute.starved)
            else:
                yield from self._claims(dispute)

        for app, starved in self._owed.items():
            self._timers.note_served(app, self._settings.cool_down)
            if starved.for_minimum and self._settings.reservable_nodes:
                self._timers.note_below_minimum(app)
            yield Owed(app, starved.owed)
        yield from (Waiting(app, reason) for app, reason in self._reasons.items())

    def _asking(self) -> Mapping[str, Sequence[App]]:
        """If nobody reads the reasons, a leaf in which nobody can be starved need not be judged."""
        shares = self._shares
        if shares.round.explains or self._settings.per_app or self._settings.cool_down:
            return shares.asking()
        return {
            leaf: apps
            for leaf, apps in shares.asking().items()
            if has_room(shares, leaf) or self._can_rebalance(leaf)
        }

    def _disputes(self, asking: Mapping[str, Sequence[App]]) -> Iterator[_Dispute]:
        shares, per_app = self._shares, self._settings.per_app
        neediest_first = sorted(
            asking, key=lambda leaf: shares.used(leaf).dominant_share(shares.of_queue(leaf))
        )
        starved = [each for leaf in neediest_first for each in self._starved(leaf, asking[leaf])]
        yield _Dispute(
            "fair.share", starved, AppFloor(shares) if per_app else LeafFloor(shares), shares.queues.leaves
        )
        for leaf in () if per_app else filter(self._can_rebalance, asking):
            starved = starved_within_leaf(shares, self._timers, leaf, asking[leaf])
            yield _Dispute("fair.within-leaf", starved, AppFloor(shares), [leaf])

    def _starved(self, leaf: str, apps: Sequence[App]) -> Iterator[Starved]:
        """Apps that are cooling down are judged apart, only so that their warnings can stand."""
        judge, period = starved_apps if self._settings.per_app else starved_leaf, self._settings.cool_down
        cooling = [app for app in apps if self._timers.is_cooling(app.id, period)] if period else []
        self._cooling.update(app.id for app in cooling)
        for group in filter(
            None, [cooling, [app for app in apps if app.id not in self._cooling] if cooling else apps]
        ):
            findings = judge(self._shares, self._timers, leaf, group)
            self._reasons.update(findings.reasons)
            yield from findings.starved

    def _can_rebalance(self, leaf: str) -> bool:
        """An app keeps its share, so one with a single container has nothing to give to its neighbours."""
        cluster = self._shares.cluster
        apps, containers_of = cluster.apps_in(leaf), cluster.containers_of
        return len(apps) > 1 and any(len(containers_of(app.id)) > (app.gang or 1) for app in apps)

    def _claims(self, dispute: _Dispute) -> Iterator[Claim]:
        cooling, others = list[Want](), list[Want]()
        for starved in self._within_master_limits(dispute.starved):
            if starved.app.id in self._cooling:
                cooling += starved.wants
            else:
                others += starved.wants
                self._owed.setdefault(starved.app.id, starved)

        self._reasons.update((want.app, COOLING) for want in cooling)
        for claim, _ in self._split_by_limit(dispute, cooling):
            yield attrs.evolve(claim, selector=lambda round, claim: (), pinned=True)  # it only renews
        for claim, full in self._split_by_limit(dispute, others):
            yield attrs.evolve(claim, selector=node_by_node(self._settings))
            if self._shares.round.explains:
                untouchable = self._sources(dispute, full, preemptable=False)
                for want in claim.wants:
                    leaf = self._shares.cluster.apps[want.app].queue
                    self._reasons.setdefault(want.app, unserved(self._shares, leaf, full, untouchable))

    def _split_by_limit(self, dispute: _Dispute, wants: Sequence[Want]) -> Iterator[tuple[Claim, str | None]]:
        for full, group in self._shares.round.split_by_limit(wants).items():
            if group:
                sources = self._sources(dispute, full, preemptable=True)
                yield Claim(dispute.kind, group, sources, rule=dispute.floor, confined=full is not None), full

    def _sources(self, dispute: _Dispute, below: str | None, *, preemptable: bool) -> Sequence[Source]:
        queues = self._shares.queues
        leaves = (leaf for leaf in dispute.leaves if below is None or below in queues.lineage(leaf))
        return dispute.floor.sources(leaf for leaf in leaves if queues[leaf].preemptable == preemptable)

    def _within_master_limits(self, starved: Sequence[Starved]) -> list[Starved]:
        by_leaf, refused = defaultdict(list), {}
        for each in starved:
            if each.wants:
                by_leaf[each.app.queue].append(each.app)
        for leaf, apps in by_leaf.items():
            refused.update(over_master_limit(self._shares, leaf, apps))
        self._reasons.update(refused)
        return [attrs.evolve(each, wants=()) if each.app.id in refused else each for each in starved]
