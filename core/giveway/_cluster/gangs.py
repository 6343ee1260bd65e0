"""An app that makes progress only with some number of containers."""

from giveway._cluster.cluster import ClusterView
from giveway._cluster.taken import Taken
from giveway._model.entities import App, Container, running


def members(cluster: ClusterView, app: str) -> list[Container]:
    return running(cluster.containers_of(app))


def lacks(cluster: ClusterView, app: App) -> int:
    return max(0, app.gang - len(members(cluster, app.id))) if app.gang else 0


def with_its_gang(victim: Container, taken: Taken) -> list[Container]:
    """Return a victim, and then the members that could make no progress without it."""
    gang = taken._cluster._ledger.apps[victim.app].gang
    if gang < 2 or victim.reserved:
        return [victim]
    others = [c for c in members(taken._cluster, victim.app) if c.id != victim.id and c not in taken]
    return [victim, *sorted(others, key=lambda container: container.id)] if len(others) < gang else [victim]
