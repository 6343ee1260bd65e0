"""Starvation as Hadoop finds it, with `per_app`: each app against its share, then the leaf's guarantee."""

import itertools
from collections.abc import Sequence

from giveway import App, Reason, Resource, Setting
from giveway_fair._settings import setting_ref
from giveway_fair._shares.order import sorted_apps
from giveway_fair._shares.partition import NOTHING, Shares
from giveway_fair._starvation.findings import Findings, NotStarvedReasons, Starved, explain_timeout
from giveway_fair._starvation.timers import Timers


def find_starved_by_app_share(shares: Shares, timers: Timers, leaf: str, apps: Sequence[App]) -> Findings:
    """Return which of a leaf's asking apps are starved, and why the others wait.

    An app is owed what it lacks of its own share. What the leaf then still lacks of its guarantee goes to the
    apps in scheduling order.
    """
    findings = Findings()
    for_share = _short_of_fair_share(shares, timers, leaf, apps, findings)
    if not for_share and not any(shares.quota(leaf).guarantee.values()):
        return findings
    apps = sorted_apps(shares, leaf, apps)
    _drop_behind_unstarved(leaf, apps, for_share, findings)
    shortfall = _guarantee_shortfall(shares, timers, leaf, apps, findings)
    shortfall = (shortfall - Resource.sum(for_share.values())).positive()
    for app in apps:
        owed, for_minimum = for_share.get(app.id, NOTHING), NOTHING
        if shortfall:
            for_minimum = (
                shortfall & (shares.cluster.app_usage(app.id, shares.partition).asked - owed).positive()
            )
            shortfall -= for_minimum
        owed += for_minimum
        if owed:
            counted = shares.memory if shares.settings.hadoop_rounding else shares.policy_dimensions(leaf)
            wants = shares.round.wants(app, shares.partition, {name: owed[name] for name in counted})
            findings.starved.append(Starved(app, owed, wants, bool(for_minimum)))
            findings.reasons.pop(app.id, None)
            if not wants:
                findings.reasons[app.id] = _explain_too_little(leaf, owed)
    return findings


def _short_of_fair_share(
    shares: Shares, timers: Timers, leaf: str, apps: Sequence[App], findings: Findings
) -> dict[str, Resource]:
    """Return how much each app lacks whose timeout is over, and explain the others."""
    options = shares.options(leaf)
    measure = shares.measure_in(leaf)
    at_share = NotStarvedReasons(shares, leaf) if shares.round.explains else None
    short = {}
    at_threshold: dict[Resource, Resource] = {}
    for app in apps:
        used, share = shares.app_used(app), shares.of_app(app)
        entitlement = at_threshold.get(share)
        if entitlement is None:
            entitlement = at_threshold[share] = shares.rounding.down(share, options.threshold)
        if measure(used) < measure(entitlement):
            entitlement &= shares.app_demand(app)
        if measure(used) >= measure(entitlement):
            if at_share:
                findings.reasons[app.id] = at_share.reason("it", used, share)
            continue
        left = timers.wait_left(("app", app.id, shares.partition), app.submitted, options.fair_timeout)
        if left != 0:
            findings.reasons[app.id] = explain_timeout(leaf, "fair_timeout", left)
        else:
            short[app.id] = entitlement.beyond(used).only(shares.policy_dimensions(leaf))
    return short


def _drop_behind_unstarved(
    leaf: str, in_order: Sequence[App], owed: dict[str, Resource], findings: Findings
) -> None:
    """Remove from `owed` every app that comes after the first one that is not owed.

    Hadoop stops looking at that app.
    """
    rest = list(itertools.dropwhile(lambda app: app.id in owed, in_order))
    for app in rest:
        if owed.pop(app.id, None) is not None:
            template = "it is starved, but stands behind {app!r}, which is not"
            settings = (
                setting_ref("fair_timeout", leaf, worth_trying=0),
                setting_ref("threshold", leaf, worth_trying=1.0),
            )
            findings.reasons[app.id] = Reason("behind-others", template, {"app": rest[0].id}, settings)


def _guarantee_shortfall(
    shares: Shares, timers: Timers, leaf: str, apps: Sequence[App], findings: Findings
) -> Resource:
    """Return what a leaf lacks of its guarantee, once its `min_timeout` is over.

    Until then, return nothing, and put that timeout in the reasons that name no running timeout yet.
    """
    if not (minimum := Resource(shares.quota(leaf).guarantee)):
        return NOTHING
    shortfall = (
        ((minimum & shares.demand(leaf)) - shares.used(leaf)).positive().only(shares.policy_dimensions(leaf))
    )
    if not shortfall:
        return NOTHING
    oldest = min(app.submitted for app in apps)
    left = timers.wait_left(("minimum", leaf, shares.partition), oldest, shares.options(leaf).min_timeout)
    if left == 0:
        return shortfall
    for app, reason in findings.reasons.items():
        if reason.code != "timeout-running" and (left is not None or reason.code != "no-timeout"):
            findings.reasons[app] = explain_timeout(leaf, "min_timeout", left)
    return NOTHING


def _explain_too_little(leaf: str, owed: Resource) -> Reason:
    settings = setting_ref("threshold", leaf, worth_trying=1.0), Setting("weight", queue=leaf)
    return Reason(
        "owed-too-little", "it is owed {owed}, which is less than one container", {"owed": owed}, settings
    )
