"""The order in which the apps of a leaf are served."""

from giveway import App, Resource
from giveway.plugin import ClusterView
from giveway_capacity._quotas import Quotas


def sorted_apps(cluster: ClusterView, quotas: Quotas, app_order: str, apps: list[App]) -> list[App]:
    """Sort the apps of a leaf by its `order` setting, with the one to serve first at the front."""
    if app_order == "fifo":
        return sorted(apps, key=by_priority)
    scale = quotas.fair_order_scale()

    def by_usage(app: App) -> tuple[float, float, str]:
        used = Resource.sum(cluster.app_usage(app.id, name).used for name in quotas.totals)
        return used.dominant_share(scale), app.submitted, app.id

    return sorted(apps, key=by_usage)


def by_priority(app: App) -> tuple[int, float, str]:
    """Return the sort key of the "fifo" order: the highest priority first, then the oldest."""
    return -app.priority, app.submitted, app.id
