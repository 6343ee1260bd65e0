"""Running-app limits: the apps past them get no share, are never starved and are not placed."""

from collections import Counter

from giveway import App, Reason
from giveway.plugin import Round
from giveway_fair._settings import Settings, named


def held_back(round: Round, settings: Settings) -> dict[str, Reason]:
    """Return the apps that are not runnable, the earliest submitted being let in first."""
    queues = round.queues
    limits = {name: most for name in queues if (most := queues.options(settings, name).max_apps) is not None}
    if not limits and settings.max_apps_per_user is None and not settings.max_apps_of_users:
        return {}
    of_queue, of_user, refused = Counter[str](), Counter[str](), {}
    for app in sorted(round.cluster.apps.values(), key=by_age):
        lineage = queues.lineage(app.queue)
        user_limit = settings.max_apps_of_users.get(app.user, settings.max_apps_per_user)
        if full := next(
            (name for name in lineage if name in limits and of_queue[name] >= limits[name]), None
        ):
            facts = {"who": full, "most": limits[full]}
            setting = named("max_apps", full, worth_trying=limits[full] + 1)
        elif user_limit is not None and of_user[app.user] >= user_limit:
            facts = {"who": f"its user {app.user!r}", "most": user_limit}
            setting = named(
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


def by_age(app: App) -> tuple[float, str]:
    return app.submitted, app.id
