"""The cluster as the engine is shown it, which changes from one question to the next within a round."""

import functools
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

import attrs

from giveway import App, Cluster, Container, Decision, Engine, Node, Reason, Request, Start, State
from giveway.plugin import Place, Rule, Taken
from giveway_kubernetes._mapping.cluster import ClusterMapping
from giveway_kubernetes._mapping.neighbours import NodeTest
from giveway_kubernetes._objects.pods import Pod
from giveway_kubernetes._placement.asked import Asked, ask
from giveway_kubernetes._placement.exclusions import Exclusions, Kept

Key = tuple[str, str]
"""The ids of an app and of one of its requests."""

_NEEDED = Reason("needed-by-claimant", "the pod has just been admitted, or a waiting pod must be near it")
_TRIED = Reason("rules-between-pods", "its pods' affinities and spread would not let them all start there")


class Seat(NamedTuple):
    """A node for one pod of a request."""

    app: str
    request: str
    node: str


class Board:
    """A copy of the cluster, to which starts are added. Each question to the engine has the same saved state.

    Attributes:
        waiting: The pods of each request that have not been started.
        pools: The partition in which each request asks.
        riders: By app, the members of its gang that cannot run in its pool, by request. The engine is not
            shown them, and they start on idle room together with the rest.
        most: For some requests, the most pods that the engine is shown.
        barred: Why an app is refused every node.
        avoided: The nodes that an app is refused.
        spared: The pods that may not be victims.
        asked: The last call of `decide`.
    """

    asked: Asked

    def __init__(
        self,
        mapping: ClusterMapping,
        engine: Engine,
        state: State | None,
        rule: Rule,
        kept: Kept,
        *,
        has_journal: bool,
    ) -> None:
        self.mapping, self.engine, self.state = mapping, engine, state
        self.waiting = {key: list(pods) for key, pods in mapping.pending_pods.items()}
        self.pools: dict[Key, str] = {}
        self.riders: dict[str, Counter[str]] = {}
        self.most: dict[Key, int] = {}
        self.barred: dict[str, Reason] = {}
        self.avoided = defaultdict[str, set[str]](set)
        self.spared: set[str] = set()
        self.starts: list[Start] = []
        self.was_barred: set[str] = set()  # the apps that some node would otherwise have taken
        self._rule = rule
        self._has_journal = has_journal
        self._exclusions = Exclusions(mapping, kept)
        self._tests: dict[Key, NodeTest] = {}
        self.cluster = self._copy(mapping.cluster)
        self.apps = {app.id: self.cluster.apps[app.id] for app in mapping.asking()}
        self.requests = {(app.id, each.id): each for app in self.apps.values() for each in app.requests}

    def requests_of(self, app: str) -> list[Request]:
        """Return an app's requests that still have pods, in the order in which the engine makes up a gang."""
        left = (attrs.evolve(each, count=len(self.waiting[app, each.id])) for each in self.apps[app].requests)
        return sorted(
            (each for each in left if each.count), key=lambda each: (not each.master, -each.priority)
        )

    def missing(self, app: str) -> int:
        """Return how many pods of an app must start together."""
        running = sum(each.stopping is None for each in self.cluster.containers_of(app))
        return max(self.apps[app].gang - running, 1)

    def place(self, seats: Iterable[Seat] = ()) -> Decision:
        """Ask who would start. The requests of some `seats` ask for those nodes alone."""
        self._show(seats)
        return self.engine.place(self.cluster, self.mapping.now, self.state, fits=self._fits, rule=self._veto)

    def decide(self) -> Decision:
        """Ask who would give way."""
        self._show(())
        self.was_barred.clear()
        self.asked = ask(
            self.engine,
            "decide",
            self.cluster,
            self.mapping.now,
            self.state,
            fits=self._fits,
            rule=self._veto,
            has_journal=self._has_journal,
        )
        return self.asked.decision

    @functools.cached_property
    def held(self) -> Mapping[Key, str]:
        """For each request with room held for it since an earlier round, one of those nodes."""
        if self.state is None:
            return {}
        holds = self.engine.place(self.cluster, self.mapping.now, self.state, nodes=[]).holds
        return {(hold.app, hold.request): hold.node for hold in holds if hold.app and hold.request}

    def start(self, seats: Sequence[Seat], reason: Reason | None) -> None:
        """Count some pods of one app as running."""
        now, places, containers = self.mapping.now, [], []
        for app, request_id, node in seats:
            request, pods = self.requests[app, request_id], self.waiting[app, request_id]
            pod = min(pods, key=lambda pod: (pod.nominated != node, pod.nominated is not None))
            pods.remove(pod)
            places.append(Place(app, request, node))
            containers.append(
                Container(
                    pod.id,
                    app,
                    node,
                    request.size,
                    started=now,
                    priority=request.priority,
                    master=request.master,
                    labels=pod.labels,
                )
            )
            self.mapping.fit.neighbours.add(pod, node)
            self.spared.add(pod.id)
        self.cluster.put(*containers)
        self.riders.pop(seats[0].app, None)
        self.starts.append(Start(places, reason=reason))
        self._tests.clear()

    def _copy(self, cluster: Cluster) -> Cluster:
        """Return a copy of the cluster with the dimensions of the exclusions."""
        exclusions, mapping = self._exclusions, self.mapping
        if not exclusions:
            return mapping.kept.spare_with(cluster.nodes, cluster.apps, cluster.containers)
        containers, used = dict(cluster.containers), defaultdict(list)
        for name, container in cluster.containers.items():
            if size := exclusions.size_of(mapping.pods[name]):
                containers[name] = attrs.evolve(container, size=container.size + size)
                used[container.node].append(size)
        nodes = {
            name: attrs.evolve(node, capacity=node.capacity + exclusions.capacity_of(name, used[name]))
            for name, node in cluster.nodes.items()
        }
        apps = dict(cluster.apps)
        for app in cluster.asking.values():
            requests = [
                attrs.evolve(each, size=each.size + exclusions.size_asked((app.id, each.id)))
                for each in app.requests
            ]
            apps[app.id] = attrs.evolve(app, requests=requests)
        return mapping.kept.spare_with(nodes, apps, containers)

    def _show(self, seats: Iterable[Seat]) -> None:
        nodes = defaultdict[Key, Counter[str]](Counter)
        for app_id, request, node in seats:
            nodes[app_id, request][node] += 1
        shown = []
        for app in self.apps.values():
            gang = max(app.gang - self.riders[app.id].total(), 1) if app.id in self.riders else app.gang
            shown.append(attrs.evolve(app, gang=gang, requests=tuple(self._shown_requests(app, nodes))))
        self.cluster.put(*(app for app in shown if app != self.cluster.apps[app.id]))

    def _shown_requests(self, app: App, nodes: Mapping[Key, Counter[str]]) -> Iterator[Request]:
        for request in app.requests:
            key = app.id, request.id
            if key not in self.pools:
                continue
            count = len(self.waiting[key])
            request = attrs.evolve(
                request, count=min(count, self.most.get(key, count)), partition=self.pools[key]
            )
            if key in nodes and key not in self.held:  # a hold is known by the id of its request
                for node, count in nodes[key].items():
                    yield attrs.evolve(
                        request, count=count, id=f"{request.id}@{node}", nodes=[node], strict=True
                    )
            elif request.count:
                yield request

    def _fits(self, app: App, request: Request, node: Node) -> Reason | None:
        key = app.id, request.id
        if key not in self.waiting:
            is_seated = seat_of(app.id, request, node.id)[:2] in self.waiting
            return None if is_seated else self.mapping.fits(app, request, node)
        if key not in self._tests:
            pod = self.mapping.pending_pods[key][0]
            gang = self.mapping.waiting_gang(app.id)
            self._tests[key] = self.mapping.fit.test_for(
                pod, gang=gang, excused=functools.partial(self._exclusions.covers, key)
            )
        if refusal := self._tests[key](self.mapping.kube_nodes[node.id]):
            return refusal
        if app.id in self.barred:
            self.was_barred.add(app.id)
            return self.barred[app.id]
        return _TRIED if node.id in self.avoided.get(app.id, ()) else None

    def _veto(self, container: Container, taken: Taken) -> Reason | None:
        return _NEEDED if container.id in self.spared else self._rule(container, taken)

    def pod_of(self, key: Key) -> Pod:
        """Return a pod that stands for all those of a request."""
        return self.mapping.pending_pods[key][0]


def seat_of(app: str, request: Request, node: str) -> Seat:
    return Seat(app, request.id.partition("@")[0], node)


def seats_of(start: Start) -> list[Seat]:
    return [seat_of(each.app, each.request, each.node) for each in start.places for _ in range(each.count)]
