"""The master limit."""

from collections.abc import Sequence

from giveway import App, Reason, Resource
from giveway_fair._settings import named
from giveway_fair._shares import NOTHING, Shares


def requested_master(app: App) -> Resource:
    return next((request.size for request in app.requests if request.master and request.count), NOTHING)


def master_fits(shares: Shares, leaf: str, more: Resource, free: Resource) -> bool:
    """Say whether a leaf's masters may grow by `more`. Where its share is 0, `free` room stands in for it."""
    fraction = shares.options(leaf).master_share
    if fraction < 0 or not more:
        return True
    share, limit = shares.of_queue(leaf), shares.quota(leaf).limit
    base = {name: share[name] or min(free[name], limit.get(name, free[name])) for name in shares.total}
    masters = shares.cluster.queue_usage(leaf, shares.partition).masters + more
    return masters.only(base).fits(shares.rounding.up(Resource(base), fraction))


def over_master_limit(shares: Shares, leaf: str, apps: Sequence[App]) -> dict[str, Reason]:
    """Return the apps whose master could not start even if room were made, those before it having started."""
    refused, admitted = {}, NOTHING
    for app in apps if shares.options(leaf).master_share >= 0 else ():
        size = requested_master(app)
        if not size or master_fits(shares, leaf, admitted + size, shares.total):
            admitted += size
        else:
            template = "its master of {size} would take the masters of {queue} past their part of {share}"
            facts = {"size": size, "queue": leaf, "share": shares.of_queue(leaf)}
            setting = named("master_share", leaf, worth_trying=-1)
            refused[app.id] = Reason("master-limit", template, facts, (setting,))
    return refused
