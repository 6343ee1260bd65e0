"""The default check for starvation: a leaf against its share, and an app's share only within its leaf.

A request is owed only if its leaf or app is still within its share once the request is granted. It therefore
cannot become the next victim, and two queues cannot evict each other in turn.
"""

from collections.abc import Mapping, Sequence
from typing import Literal

from giveway import App, Resource
from giveway.plugin import Want
from giveway_fair._shares.order import sorted_apps
from giveway_fair._shares.partition import NOTHING, Shares
from giveway_fair._starvation.findings import (
    Findings,
    NotStarvedReasons,
    Starved,
    explain_timeout,
    total_size,
)
from giveway_fair._starvation.timers import Timers


def find_starved_by_leaf_share(shares: Shares, timers: Timers, leaf: str, apps: Sequence[App]) -> Findings:
    """Return which of a leaf's asking apps are starved, and why the others wait.

    The leaf is filled up to its fair share or up to its guarantee, whichever gives its apps more.
    """
    options, share, guarantee = shares.options(leaf), shares.of_queue(leaf), shares.quota(leaf).guarantee
    entitlement = shares.rounding.down(share, options.threshold)
    levels: list[tuple[Literal["fair_timeout", "min_timeout"], Mapping[str, int]]] = [
        ("fair_timeout", {name: entitlement[name] for name in share_dimensions(shares, leaf)}),
        ("min_timeout", guarantee),
    ]
    reason = NotStarvedReasons(shares, leaf).reason(leaf, shares.used(leaf), share)
    if not is_below_entitlement(shares, leaf):
        return Findings([], {app.id: reason for app in apps})
    apps = sorted_apps(shares, leaf, apps)
    best: list[Starved] = []
    due: dict[str, int] = {}
    for timeout, level in levels:
        possible = _possible_wants(shares, leaf, apps, level)
        if not possible:
            continue
        wants = _distribute_room(shares, leaf, apps, level)
        short = wants or {want.app for want in possible}
        oldest = min(app.submitted for app in apps if app.id in short)
        left = timers.wait_left((timeout, leaf, shares.partition), oldest, getattr(options, timeout))
        if left != 0:
            reason = explain_timeout(leaf, timeout, left)
            continue
        # In a dimension that a minimum share does not name, the leaf is still due only its fair share.
        reached = {name: share[name] for name in share_dimensions(shares, leaf)} | dict(level)
        due |= {name: max(amount, due.get(name, 0)) for name, amount in reached.items()}
        starved = [
            Starved(app, total_size(wants[app.id]), wants[app.id], timeout == "min_timeout")
            for app in apps
            if app.id in wants
        ]
        # One level or the other: both together could leave the leaf within neither.
        best = max(best, starved, key=lambda each: _total_owed(shares, each))
    owed = {starved.app.id for starved in best}
    reasons = {app.id: reason for app in apps if app.id not in owed}
    return Findings(best, reasons, due, _possible_wants(shares, leaf, apps, due) if due else [])


def is_below_entitlement(shares: Shares, leaf: str) -> bool:
    """Say whether a leaf is below its share or its guarantee in any dimension that it asks for."""
    level = shares.of_queue(leaf) | Resource(shares.quota(leaf).guarantee)
    room = level - shares.used(leaf)
    return any(size.helps(room) for size in shares.cluster.sizes_asked_in(leaf))


def find_starved_within_leaf(shares: Shares, timers: Timers, leaf: str, apps: Sequence[App]) -> list[Starved]:
    """Return the apps that are starved of their own share of a leaf, in scheduling order."""
    options, starved = shares.options(leaf), {}
    for app in apps:
        entitlement = shares.rounding.down(shares.of_app(app), options.threshold)
        room = _room_below(
            {name: entitlement[name] for name in shares.policy_dimensions(leaf)}, shares.app_used(app)
        )
        wants = shares.round.wants(app, shares.partition, room)
        if not wants:
            continue
        if timers.wait_left(("app", app.id, shares.partition), app.submitted, options.fair_timeout) == 0:
            starved[app.id] = Starved(app, total_size(wants), wants)
    in_order = sorted_apps(shares, leaf, [each.app for each in starved.values()]) if starved else []
    return [starved[app.id] for app in in_order]


def share_dimensions(shares: Shares, leaf: str) -> Sequence[str]:
    """Return the dimensions in which a leaf has a share at all."""
    ancestors = shares.queues.lineage(leaf)[1:]
    return min((shares.policy_dimensions(ancestor) for ancestor in ancestors), key=len)


def _possible_wants(shares: Shares, leaf: str, apps: Sequence[App], level: Mapping[str, int]) -> list[Want]:
    """Return the requests that could be owed on some node, if no others were served."""
    round, used = shares.round, shares.used(leaf)
    room = {name: amount - used[name] for name, amount in level.items()}
    sizes = shares.cluster.sizes_asked_in(leaf)
    viable = {size for size in sizes if any(0 < size[name] <= left for name, left in room.items())}
    if not viable:
        return []
    asking = (app for app in apps if len(app.requests) > 1 or app.requests[0].size in viable)
    return [want for app in asking for want in round.possible_wants(app, shares.partition, room)]


def _distribute_room(
    shares: Shares, leaf: str, apps: Sequence[App], level: Mapping[str, int]
) -> dict[str, Sequence[Want]]:
    """Give the room below a level to the apps: first up to each one's own share, then in order."""
    wants, room = dict[str, Sequence[Want]](), _room_below(level, shares.used(leaf))
    left = Resource(room)
    passes = (True, False) if len(apps) > 1 else (False,)
    for up_to_own_share in passes:
        for app in apps:
            if not any(room.values()):
                return wants
            if (
                app.id not in wants
                and len(app.requests) == 1
                and not app.requests[0].size.only(room).fits(left)
            ):
                continue
            had = total_size(wants[app.id]) if app.id in wants else NOTHING
            due = {name: amount + had[name] for name, amount in room.items()}
            cap = {}
            if up_to_own_share:
                own = shares.of_app(app) - shares.app_used(app)
                cap = {name: own[name] for name in shares.policy_dimensions(leaf)}
            if granted := shares.round.wants(app, shares.partition, due, cap):
                wants[app.id], room = granted, _room_below(due, total_size(granted))
                left = Resource(room)
    return wants


def _room_below(level: Mapping[str, int], used: Resource) -> dict[str, int]:
    """Return the room between a usage and a level, or none if any dimension is above the level."""
    room = {name: amount - used[name] for name, amount in level.items()}
    return room if min(room.values(), default=0) >= 0 else {}


def _total_owed(shares: Shares, starved: Sequence[Starved]) -> tuple[float, int]:
    """Return a key that compares lists of starved apps by how much they are owed."""
    return Resource.sum(each.owed for each in starved).dominant_share(shares.total), len(starved)
