"""Hadoop's starvation: each app against its own share, then the leaf against its minimum."""

import itertools
from collections.abc import Sequence

from giveway import App, Reason, Resource, Setting
from giveway_fair._order import apps_in_order
from giveway_fair._settings import named
from giveway_fair._shares import NOTHING, Shares
from giveway_fair._starvation import AtShare, Findings, Starved, not_yet
from giveway_fair._timers import Timers


def starved_apps(shares: Shares, timers: Timers, leaf: str, apps: Sequence[App]) -> Findings:
    """`apps` are the leaf's apps that ask."""
    findings = Findings()
    for_share = _short_of_fair_share(shares, timers, leaf, apps, findings)
    if not for_share and not any(shares.quota(leaf).guarantee.values()):
        return findings
    apps = apps_in_order(shares, leaf, apps)
    _stop_at_the_first_not_owed(leaf, apps, for_share, findings)
    shortfall = _shortfall(shares, timers, leaf, apps, findings)
    shortfall = (shortfall - Resource.sum(for_share.values())).positive()
    for app in apps:
        owed, for_minimum = for_share.get(app.id, NOTHING), NOTHING
        if shortfall:
            for_minimum = (
                shortfall & (shares.cluster.app_usage(app.id, shares.partition).asked - owed).positive()
            )
            shortfall -= for_minimum
        if owed := owed + for_minimum:
            counted = shares.memory if shares.settings.hadoop_rounding else shares.counted_in(leaf)
            wants = shares.round.wants(app, shares.partition, {name: owed[name] for name in counted})
            findings.starved.append(Starved(app, owed, wants, bool(for_minimum)))
            findings.reasons.pop(app.id, None)
            if not wants:
                findings.reasons[app.id] = _too_little(leaf, owed)
    return findings


def _short_of_fair_share(
    shares: Shares, timers: Timers, leaf: str, apps: Sequence[App], findings: Findings
) -> dict[str, Resource]:
    """Return how much each app lacks whose timeout is over, and explain the others."""
    options = shares.options(leaf)
    measure = shares.measure_in(leaf)
    at_share = AtShare(shares, leaf)
    short = {}
    at_threshold: dict[Resource, Resource] = {}
    for app in apps:
        used, share = shares.app_used(app), shares.of_app(app)
        if (entitlement := at_threshold.get(share)) is None:
            entitlement = at_threshold[share] = shares.rounding.down(share, options.threshold)
        if measure(used) < measure(entitlement):
            entitlement &= shares.app_demand(app)
        if measure(used) >= measure(entitlement):
            findings.reasons[app.id] = at_share.reason("it", used, share)
        elif (
            left := timers.wait_left(("app", app.id, shares.partition), app.submitted, options.fair_timeout)
        ) != 0:
            findings.reasons[app.id] = not_yet(leaf, "fair_timeout", left)
        else:
            short[app.id] = entitlement.beyond(used).only(shares.counted_in(leaf))
    return short


def _stop_at_the_first_not_owed(
    leaf: str, in_order: Sequence[App], owed: dict[str, Resource], findings: Findings
) -> None:
    rest = list(itertools.dropwhile(lambda app: app.id in owed, in_order))
    for app in rest:
        if owed.pop(app.id, None) is not None:
            template = "it is starved, but stands behind {app!r}, which is not"
            settings = named("fair_timeout", leaf, worth_trying=0), named("threshold", leaf, worth_trying=1.0)
            findings.reasons[app.id] = Reason("behind-others", template, {"app": rest[0].id}, settings)


def _shortfall(
    shares: Shares, timers: Timers, leaf: str, apps: Sequence[App], findings: Findings
) -> Resource:
    if not (minimum := Resource(shares.quota(leaf).guarantee)):
        return NOTHING
    shortfall = ((minimum & shares.demand(leaf)) - shares.used(leaf)).positive().only(shares.counted_in(leaf))
    if not shortfall:
        return NOTHING
    oldest = min(app.submitted for app in apps)
    left = timers.wait_left(("minimum", leaf, shares.partition), oldest, shares.options(leaf).min_timeout)
    if left == 0:
        return shortfall
    for app, reason in findings.reasons.items():
        if reason.code != "timeout-running" and (left is not None or reason.code != "no-timeout"):
            findings.reasons[app] = not_yet(leaf, "min_timeout", left)
    return NOTHING


def _too_little(leaf: str, owed: Resource) -> Reason:
    settings = named("threshold", leaf, worth_trying=1.0), Setting("weight", queue=leaf)
    return Reason(
        "owed-too-little", "it is owed {owed}, which is less than one container", {"owed": owed}, settings
    )
