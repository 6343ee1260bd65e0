"""One round in one partition: from the starved apps to claims."""

from collections.abc import Iterator, Sequence

import attrs

from giveway import App, Reason, Setting
from giveway.plugin import Claim, Owed, Share, Source, Waiting
from giveway_fair._floors import AppFloor, LeafFloor
from giveway_fair._masters import over_master_limit
from giveway_fair._order import apps_in_order
from giveway_fair._selector import node_by_node
from giveway_fair._settings import named
from giveway_fair._shares import Shares
from giveway_fair._starvation import Starved
from giveway_fair._starved_apps import starved_apps
from giveway_fair._starved_leaves import has_room, starved_leaf, starved_within_leaf
from giveway_fair._timers import Timers

Answer = Claim | Share | Owed | Waiting
Floor = AppFloor | LeafFloor

_COOLING = Reason(
    "cooling-down",
    "it was served a moment ago, and is passed over for a while",
    settings=(named("cool_down", worth_trying=0),),
)


class PartitionRound:
    def __init__(self, shares: Shares, timers: Timers) -> None:
        self._shares = shares
        self._settings = shares.settings
        self._timers = timers
        self._reasons: dict[str, Reason] = {}
        self._cooling: set[str] = set()
        self._owed: dict[str, Starved] = {}

    def __iter__(self) -> Iterator[Answer]:
        shares, settings = self._shares, self._settings
        asking = shares.asking()
        if shares.round.explains:
            yield from (Share(leaf, shares.partition, shares.of_queue(leaf)) for leaf in shares.queues.leaves)
        elif not (settings.per_app or settings.cool_down):
            asking = {
                leaf: apps
                for leaf, apps in asking.items()
                if has_room(shares, leaf) or self._can_rebalance(leaf)
            }
        in_line = {leaf: apps_in_order(shares, leaf, apps) for leaf, apps in asking.items()}
        if not settings.preemption:
            off = Reason(
                "preemption-off", "preemption is off", settings=(named("preemption", worth_trying=True),)
            )
            yield from (Waiting(app.id, off) for apps in in_line.values() for app in apps)
            return

        # Timers run whether or not the gate is open.
        between = [each for leaf, apps in in_line.items() for each in self._starved(leaf, apps)]
        floor = AppFloor(shares) if settings.per_app else LeafFloor(shares)
        groups = [("fair.share", self._neediest_first(between), floor, shares.queues.leaves)]
        for leaf, apps in () if settings.per_app else in_line.items():
            if self._can_rebalance(leaf):
                groups.append(
                    (
                        "fair.within-leaf",
                        starved_within_leaf(shares, self._timers, leaf, apps),
                        AppFloor(shares),
                        [leaf],
                    )
                )

        closed = self._closed_gate() if any(starved for _, starved, _, _ in groups) else None
        for kind, starved, floor, leaves in groups:
            if closed:
                self._reasons.update((each.app.id, closed) for each in starved)
            elif starved:
                yield from self._claims(kind, starved, floor, leaves)
        for app, each in self._owed.items():
            self._timers.note_served(app, settings.cool_down)
            if each.for_minimum and settings.reservable_nodes:
                self._timers.note_below_minimum(app)
            yield Owed(app, each.owed)
        yield from (Waiting(app, reason) for app, reason in self._reasons.items())

    def _starved(self, leaf: str, apps: Sequence[App]) -> list[Starved]:
        """Apps that are cooling down are judged apart, only so that their warnings can stand."""
        judge = starved_apps if self._settings.per_app else starved_leaf
        cooling = {app.id for app in apps if self._timers.is_cooling(app.id, self._settings.cool_down)}
        self._cooling |= cooling
        starved = []
        for group in (
            [app for app in apps if app.id in cooling],
            [app for app in apps if app.id not in cooling],
        ):
            if group:
                findings = judge(self._shares, self._timers, leaf, group)
                self._reasons.update(findings.reasons)
                starved += findings.starved
        return starved

    def _neediest_first(self, starved: list[Starved]) -> list[Starved]:
        shares = self._shares
        served = {each.app.queue: 0.0 for each in starved}
        for leaf in served:
            served[leaf] = shares.used(leaf).dominant_share(shares.of_queue(leaf))
        return sorted(starved, key=lambda each: served[each.app.queue])

    def _can_rebalance(self, leaf: str) -> bool:
        """An app keeps its share, so one with a single container has nothing to give to its neighbours."""
        cluster = self._shares.cluster
        apps, containers_of = cluster.apps_in(leaf), cluster.containers_of
        return len(apps) > 1 and any(len(containers_of(app.id)) > (app.gang or 1) for app in apps)

    def _claims(
        self, kind: str, starved: Sequence[Starved], floor: Floor, leaves: Sequence[str]
    ) -> Iterator[Claim]:
        shares, queues = self._shares, self._shares.queues
        starved = self._within_master_limits(starved)
        for each in starved:
            if each.app.id not in self._cooling:
                self._owed.setdefault(each.app.id, each)
        cooling = [want for each in starved if each.app.id in self._cooling for want in each.wants]
        others = [want for each in starved if each.app.id not in self._cooling for want in each.wants]
        self._reasons.update((want.app, _COOLING) for want in cooling)

        for wants, renew_only in (cooling, True), (others, False):
            for full, group in shares.round.split_by_limit(wants).items():
                if not group:
                    continue
                within = [leaf for leaf in leaves if full is None or full in queues.lineage(leaf)]
                sources = floor.sources(leaf for leaf in within if queues[leaf].preemptable)
                claim = Claim(kind, group, sources, rule=floor, confined=full is not None)
                if sources and renew_only:
                    yield attrs.evolve(claim, selector=lambda round, claim: (), pinned=True)
                elif not renew_only:
                    yield attrs.evolve(claim, selector=node_by_node(self._settings))
                if shares.round.explains and not renew_only:
                    reason = self._unserved(
                        claim, floor.sources(leaf for leaf in within if not queues[leaf].preemptable), full
                    )
                    for want in group:
                        self._reasons.setdefault(want.app, reason)

    def _within_master_limits(self, starved: Sequence[Starved]) -> list[Starved]:
        by_leaf: dict[str, list[App]] = {}
        for each in starved:
            if each.wants:
                by_leaf.setdefault(each.app.queue, []).append(each.app)
        refused = {
            app: why
            for leaf, apps in by_leaf.items()
            for app, why in over_master_limit(self._shares, leaf, apps).items()
        }
        self._reasons.update(refused)
        return [attrs.evolve(each, wants=()) if each.app.id in refused else each for each in starved]

    def _unserved(self, claim: Claim, untouchable: Sequence[Source], full: str | None) -> Reason:
        """Explain wants that are left unserved although no rule refused any victim."""
        shares = self._shares
        if full is not None:
            template = "it is starved, but {queue} is at its limit, and nobody in it can give way"
            return Reason(
                "at-limit", template, {"queue": full}, (Setting("limit", queue=full, worth_trying="100%"),)
            )
        if untouchable:
            queue = shares.cluster.apps[untouchable[0].apps[0]].queue
            template = "it is starved, but {queue}, which holds more than its share, is not preemptable"
            return Reason(
                "not-preemptable",
                template,
                {"queue": queue},
                (Setting("preemptable", queue=queue, worth_trying=True),),
            )
        weight = Setting("weight", queue=shares.cluster.apps[claim.wants[0].app].queue)
        template = "it is starved, but on no node can those above their share and their guarantee free enough"
        return Reason("no-victim", template, settings=(weight,))

    def _closed_gate(self) -> Reason | None:
        shares, gate = self._shares, self._settings.utilisation_gate
        if gate is None:
            return None
        total = (
            shares.total.only(self._settings.gate_dimensions)
            if self._settings.gate_dimensions
            else shares.total
        )
        utilisation = shares.used("root").dominant_share(total)
        if shares.rounding.narrow(utilisation) > shares.rounding.narrow(gate):
            return None
        template = (
            "it is starved, but preemption begins only above {gate:.3g}% of {what}, and {used:.3g}% is in use"
        )
        facts = {"gate": gate * 100.0, "what": " or ".join(sorted(total)), "used": utilisation * 100.0}
        setting = named("utilisation_gate", worth_trying=int(utilisation * 50) / 100)
        return Reason("below-utilisation", template, facts, (setting, named("gate_dimensions")))
