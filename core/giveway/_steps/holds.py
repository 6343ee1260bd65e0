"""Shrinking saved holds to what their claimants still need."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence, Set

import attrs

from giveway._cluster.cluster import ClusterView
from giveway._model.entities import Container, Request
from giveway._model.resource import Resource
from giveway._model.state import Cause, Hold, Order


class HoldKeeper:
    """Goes through the saved holds once, oldest first. A new container uses up one hold only."""

    def __init__(self, cluster: ClusterView, residents: Mapping[str, Sequence[str]]) -> None:
        self._cluster = cluster
        self._residents = residents
        self._arrivals: dict[str, list[tuple[Container, Resource]]] = {}
        self._kept: Counter[tuple[str, str]] = Counter()

    def still_needed(self, holds: Iterable[Hold], cause: Cause) -> tuple[Hold, ...]:
        shrunk = (
            self._for_any(hold, cause.claimants) if hold.app is None else self._for_request(hold, hold.app)
            for hold in holds
            if hold.node in self._cluster.nodes
        )
        return tuple(hold for hold in shrunk if hold.count and hold.size)

    def _for_request(self, hold: Hold, app: str) -> Hold:
        request = request_of(self._cluster, hold)
        if request is None:
            return attrs.evolve(hold, count=0)
        arrivals = self._arrived_on(hold.node)
        users = [entry for entry in arrivals if entry[0].app == app and entry[1] == hold.size][: hold.count]
        for entry in users:
            arrivals.remove(entry)
        count = min(hold.count - len(users), request.count - self._kept[app, request.id])
        self._kept[app, request.id] += count
        return hold if count == hold.count else attrs.evolve(hold, count=count)

    def _for_any(self, hold: Hold, claimants: Sequence[str]) -> Hold:
        arrivals, size = self._arrived_on(hold.node), hold.size
        for position, (container, unexplained) in enumerate(arrivals):
            if container.app in claimants:
                used = size & unexplained
                arrivals[position] = container, unexplained - used
                size -= used
        return hold if size is hold.size else attrs.evolve(hold, size=size)

    def _arrived_on(self, node: str) -> list[tuple[Container, Resource]]:
        if node not in self._arrivals:
            known = set(self._residents.get(node, ()))
            new = [c for c in self._cluster.containers_on(node) if c.id not in known and not c.reserved]
            self._arrivals[node] = [(c, c.size) for c in sorted(new, key=lambda c: c.id)]
        return self._arrivals[node]


def request_of(cluster: ClusterView, hold: Hold) -> Request | None:
    """Return the request that a hold is for, if that is still made."""
    app = cluster.asking.get(hold.app or "")
    for request in app.requests if app else ():
        if request.id == hold.request and request.size == hold.size and request.count:
            return request
    return None


def residents(cluster: ClusterView, orders: Iterable[tuple[Cause, Order]]) -> dict[str, tuple[str, ...]]:
    """List, for each node with a hold, the running containers that could be taken for new ones."""
    holders: defaultdict[str, set[str]] = defaultdict(set)  # by node
    nodes_held: defaultdict[Cause, set[str]] = defaultdict(set)  # for any of a claim's apps
    for cause, order in orders:
        for hold in order.holds:
            if hold.app is None:
                nodes_held[cause].add(hold.node)
            else:
                holders[hold.node].add(hold.app)
    found: defaultdict[str, set[str]] = defaultdict(set)

    def note(node: str, apps: Set[str]) -> None:
        for container in cluster.containers_on(node):
            if container.app in apps and not container.reserved:
                found[node].add(container.id)

    for node, apps in holders.items():
        note(node, apps)
    for cause, nodes in nodes_held.items():
        claimants = frozenset(cause.claimants)
        for node in nodes:
            note(node, claimants)
    return {node: tuple(sorted(found[node])) for node in sorted(found)}
