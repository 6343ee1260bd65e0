"""The plugin's own starvation: a leaf against its share, and an app's share only within its leaf.

A request is owed only if its owner is still within its share once it is granted. So it cannot be the next
victim, and no two can evict each other in turn.
"""

from collections.abc import Mapping, Sequence
from typing import Literal

from giveway import App, Resource
from giveway.plugin import Want
from giveway_fair._order import apps_in_order
from giveway_fair._shares import NOTHING, Shares
from giveway_fair._starvation import AtShare, Findings, Starved, not_yet, total_of
from giveway_fair._timers import Timers


def starved_leaf(shares: Shares, timers: Timers, leaf: str, apps: Sequence[App]) -> Findings:
    """`apps` are the leaf's apps that ask."""
    options, share, guarantee = shares.options(leaf), shares.of_queue(leaf), shares.quota(leaf).guarantee
    entitlement = shares.rounding.down(share, options.threshold)
    levels: list[tuple[Literal["fair_timeout", "min_timeout"], Mapping[str, int]]] = [
        ("fair_timeout", {name: entitlement[name] for name in divided_for(shares, leaf)}),
        ("min_timeout", guarantee),
    ]
    reason = AtShare(shares, leaf).reason(leaf, shares.used(leaf), share)
    if not has_room(shares, leaf):
        return Findings([], {app.id: reason for app in apps})
    apps = apps_in_order(shares, leaf, apps)
    best: list[Starved] = []
    for timeout, level in levels:
        if wants := _fill(shares, leaf, apps, level):
            oldest = min(app.submitted for app in apps if app.id in wants)
            left = timers.wait_left((timeout, leaf, shares.partition), oldest, getattr(options, timeout))
            if left != 0:
                reason = not_yet(leaf, timeout, left)
                continue
            starved = [
                Starved(app, total_of(wants[app.id]), wants[app.id], timeout == "min_timeout")
                for app in apps
                if app.id in wants
            ]
            # One level or the other: both together could leave the leaf within neither.
            best = max(best, starved, key=lambda each: _size(shares, each))
    owed = {starved.app.id for starved in best}
    return Findings(best, {app.id: reason for app in apps if app.id not in owed})


def has_room(shares: Shares, leaf: str) -> bool:
    """Say whether a leaf is below its share or its guarantee in any dimension that it asks for."""
    level = shares.of_queue(leaf) | Resource(shares.quota(leaf).guarantee)
    room = level - shares.used(leaf)
    return any(size.helps(room) for size in shares.cluster.sizes_asked_in(leaf))


def starved_within_leaf(shares: Shares, timers: Timers, leaf: str, apps: Sequence[App]) -> list[Starved]:
    options, starved = shares.options(leaf), {}
    for app in apps:
        entitlement = shares.rounding.down(shares.of_app(app), options.threshold)
        room = _room({name: entitlement[name] for name in shares.counted_in(leaf)}, shares.app_used(app))
        wants = shares.round.wants(app, shares.partition, room)
        if (
            wants
            and timers.wait_left(("app", app.id, shares.partition), app.submitted, options.fair_timeout) == 0
        ):
            starved[app.id] = Starved(app, total_of(wants), wants)
    in_order = apps_in_order(shares, leaf, [each.app for each in starved.values()]) if starved else []
    return [starved[app.id] for app in in_order]


def divided_for(shares: Shares, leaf: str) -> Sequence[str]:
    """Return the dimensions in which a leaf has a share at all."""
    ancestors = shares.queues.lineage(leaf)[1:]
    return min((shares.counted_in(ancestor) for ancestor in ancestors), key=len)


def _fill(
    shares: Shares, leaf: str, apps: Sequence[App], level: Mapping[str, int]
) -> dict[str, Sequence[Want]]:
    """Give the room below a level to the apps: first up to each one's own share, then in order."""
    wants, room = dict[str, Sequence[Want]](), _room(level, shares.used(leaf))
    left = Resource(room)
    for up_to_own_share in (True, False) if len(apps) > 1 else (False,):
        for app in apps:
            if not any(room.values()):
                return wants
            if (
                app.id not in wants
                and len(app.requests) == 1
                and not app.requests[0].size.only(room).fits(left)
            ):
                continue
            had = total_of(wants[app.id]) if app.id in wants else NOTHING
            due = {name: amount + had[name] for name, amount in room.items()}
            own = (shares.of_app(app) - shares.app_used(app)) if up_to_own_share else None
            cap = {} if own is None else {name: own[name] for name in shares.counted_in(leaf)}
            if granted := shares.round.wants(app, shares.partition, due, cap):
                wants[app.id], room = granted, _room(due, total_of(granted))
                left = Resource(room)
    return wants


def _room(level: Mapping[str, int], used: Resource) -> dict[str, int]:
    """Whoever is above a level in any dimension has no room below it."""
    room = {name: amount - used[name] for name, amount in level.items()}
    return room if min(room.values(), default=0) >= 0 else {}


def _size(shares: Shares, starved: Sequence[Starved]) -> tuple[float, int]:
    return Resource.sum(each.owed for each in starved).dominant_share(shares.total), len(starved)
