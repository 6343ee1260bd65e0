"""Which apps may run: the limits on running apps, and the limit on masters."""

from collections import Counter
from collections.abc import Sequence

from giveway import App, Reason, Resource
from giveway.plugin import Round
from giveway_fair._settings import Settings, setting_ref
from giveway_fair._shares.partition import NOTHING, Shares, by_age


def over_app_limit(round: Round, settings: Settings) -> dict[str, Reason]:
    """Return the apps that exceed a limit on running apps, each with its reason.

    Apps are admitted in the order of submission. The others are not runnable: they get no share, are never
    starved and are not placed.
    """
    queues = round.queues
    limits = {name: most for name in queues if (most := queues.options(settings, name).max_apps) is not None}
    if not limits and settings.max_apps_per_user is None and not settings.max_apps_of_users:
        return {}
    of_queue, of_user, refused = Counter[str](), Counter[str](), {}
    for app in sorted(round.cluster.apps.values(), key=by_age):
        lineage = queues.lineage(app.queue)
        user_limit = settings.max_apps_of_users.get(app.user, settings.max_apps_per_user)
        full = next((name for name in lineage if name in limits and of_queue[name] >= limits[name]), None)
        if full:
            facts = {"who": full, "most": limits[full]}
            setting = setting_ref("max_apps", full, worth_trying=limits[full] + 1)
        elif user_limit is not None and of_user[app.user] >= user_limit:
            facts = {"who": f"its user {app.user!r}", "most": user_limit}
            setting = setting_ref(
                "max_apps_of_users" if app.user in settings.max_apps_of_users else "max_apps_per_user"
            )
        else:
            of_queue.update(lineage)
            of_user[app.user] += 1
            continue
        refused[app.id] = Reason(
            "app-limit", "{who} already runs the {most} apps that it may", facts, (setting,)
        )
    return refused


def requested_master(app: App) -> Resource:
    """Return the size of the master that an app asks for, or nothing."""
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
    """Return the apps whose master would exceed the leaf's `master_share`, each with its reason.

    The masters of the earlier apps count as started.
    """
    if shares.options(leaf).master_share < 0:
        return {}
    refused, admitted = {}, NOTHING
    for app in apps:
        size = requested_master(app)
        if not size or master_fits(shares, leaf, admitted + size, shares.total):
            admitted += size
        else:
            template = "its master of {size} would take the masters of {queue} past their part of {share}"
            facts = {"size": size, "queue": leaf, "share": shares.of_queue(leaf)}
            setting = setting_ref("master_share", leaf, worth_trying=-1)
            refused[app.id] = Reason("master-limit", template, facts, (setting,))
    return refused
