"""The engine's cluster, kept current from round to round.

A round gives all the objects, which are compared with those of the last. So it does not matter whether a
change came by a watch, a new list or the controller's own record, or whether a round in between has failed.
"""

from collections.abc import Iterable, Mapping
from typing import TypeVar

from giveway import App, Cluster, Container, Node, Resource
from giveway_kubernetes._mapping.mapped_app import MappedApp, map_app
from giveway_kubernetes._mapping.surroundings import Surroundings, changed_keys
from giveway_kubernetes._objects.pods import Pod

Value = TypeVar("Value", Node, App, Container)


class KeptCluster:
    """Maps again only the apps and the nodes that are stale. A round calls `remap`, and then `update`.

    `spare` is a second cluster, for a round that must show the engine something else than `cluster`.
    """

    def __init__(self) -> None:
        self.cluster, self.spare = Cluster(), Cluster()
        self.apps: dict[str, MappedApp] = {}
        self._pods: Mapping[str, Pod] = {}
        self._around: Surroundings | None = None
        self._by_app, self._by_node = _Groups(), _Groups()
        self._stale_apps: set[str] = set()
        self._stale_nodes: set[str] = set()

    def remap(self, pods: Mapping[str, Pod], around: Surroundings) -> None:
        """Bring `apps` in step with all the cluster's pods, which are given by id."""
        self._take_pods(pods)
        self._take_surroundings(around)
        for name in sorted(self._stale_apps):
            if mapped := map_app([pods[each] for each in self._by_app.of(name)], around):
                self.apps[name] = mapped
            else:
                self.apps.pop(name, None)

    def update(self, asking: Iterable[App], around: Surroundings) -> None:
        """Bring `cluster` in step with `apps`. Those with waiting pods are given, with their requests."""
        apps: dict[str, App | None] = dict.fromkeys(self._stale_apps)
        containers: dict[str, Container | None] = {
            each.id: None for name in apps for each in self.cluster.containers_of(name)
        }
        for name in sorted(self._stale_apps & self.apps.keys()):
            apps[name] = self.apps[name].app
            containers |= {each.id: each for each in self.apps[name].containers}
        apps |= {app.id: app for app in asking}
        nodes = {name: self._node(name, around) for name in sorted(self._stale_nodes)}
        _change(self.cluster, nodes, apps, containers)
        self._stale_apps, self._stale_nodes = set(), set()

    def amend(self, *apps: App) -> None:
        """Put some apps into `cluster` until the next round."""
        self._stale_apps.update(app.id for app in apps)
        self.cluster.put(*apps)

    def spare_with(
        self, nodes: Mapping[str, Node], apps: Mapping[str, App], containers: Mapping[str, Container]
    ) -> Cluster:
        """Return `spare`, with just these values in it. The caller may change it."""
        spare = self.spare
        _change(
            spare,
            _differences(spare.nodes, nodes),
            _differences(spare.apps, apps),
            _differences(spare.containers, containers),
        )
        return spare

    def _take_pods(self, pods: Mapping[str, Pod]) -> None:
        for name in changed_keys(self._pods, pods):
            if old := self._pods.get(name):
                self._by_app.remove(old.app, name)
                self._by_node.remove(old.node or "", name)
            if new := pods.get(name):
                self._by_app.add(new.app, name)
                self._by_node.add(new.node or "", name)
            for pod in filter(None, (old, new)):
                self._stale_apps.add(pod.app)
                self._stale_nodes.add(pod.node or "")
        self._pods = pods

    def _take_surroundings(self, around: Surroundings) -> None:
        last, self._around = self._around, around
        if last is None or last.queues is not around.queues or last.now > around.now:
            self._stale_apps.update(self._by_app.keys)
            self._stale_nodes.update(self.cluster.nodes, around.kube_nodes)
            return
        changes = set(around.changes_since(last))
        self._stale_apps.update(name for name, app in self.apps.items() if not changes.isdisjoint(app.facts))
        self._stale_nodes.update(changed_keys(last.kube_nodes, around.kube_nodes))

    def _node(self, name: str, around: Surroundings) -> Node | None:
        """Return a node without the room of the pods that are not governed, or None if it is gone."""
        kube_node = around.kube_nodes.get(name)
        if kube_node is None:
            return None
        pods = (self._pods[each] for each in self._by_node.of(name))
        lost = Resource.sum(pod.size for pod in pods if not (pod.has_ended or around.queues.governs(pod)))
        return Node(
            name,
            (kube_node.allocatable - lost).positive(),
            partition=kube_node.partition,
            schedulable=not kube_node.cordoned,
            labels=kube_node.labels,
        )


class _Groups:
    """The ids of some pods, by a key. A group without a pod is forgotten."""

    def __init__(self) -> None:
        self._groups: dict[str, set[str]] = {}
        self.keys = self._groups.keys()

    def of(self, key: str) -> Iterable[str]:
        return self._groups.get(key, ())

    def add(self, key: str, pod: str) -> None:
        self._groups.setdefault(key, set()).add(pod)

    def remove(self, key: str, pod: str) -> None:
        self._groups[key].remove(pod)
        if not self._groups[key]:
            del self._groups[key]


def _differences(old: Mapping[str, Value], new: Mapping[str, Value]) -> dict[str, Value | None]:
    return {name: new.get(name) for name in changed_keys(old, new)}


def _change(
    cluster: Cluster,
    nodes: Mapping[str, Node | None],
    apps: Mapping[str, App | None],
    containers: Mapping[str, Container | None],
) -> None:
    """Give some ids their values, or remove them if that is None. What is as it should be is not touched."""
    pairs: list[tuple[Node | App | Container | None, Node | App | Container | None]] = [
        *((cluster.nodes.get(name), new) for name, new in nodes.items()),
        *((cluster.apps.get(name), new) for name, new in apps.items()),
        *((cluster.containers.get(name), new) for name, new in containers.items()),
    ]
    cluster.put(*(new for old, new in pairs if new is not None and new != old))
    cluster.remove(*(old for old, new in pairs if old is not None and new is None))
