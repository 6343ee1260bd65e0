"""Nodes and pods as the engine's values, with the way back from those to the pods."""

import functools
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence

from giveway import App, Cluster, Container, Node, Reason, Request, Resource
from giveway_kubernetes._mapping.annotations import Hints, read_hints
from giveway_kubernetes._mapping.apps import labels_of, priority_of
from giveway_kubernetes._mapping.fit import PodFit
from giveway_kubernetes._mapping.gangs import Gangs
from giveway_kubernetes._mapping.levels import levels_of
from giveway_kubernetes._mapping.neighbours import NodeTest
from giveway_kubernetes._mapping.pools import UsablePools
from giveway_kubernetes._mapping.queues import NamespaceQueues
from giveway_kubernetes._mapping.requests import by_request
from giveway_kubernetes._mapping.workloads import Workloads
from giveway_kubernetes._objects.keys import GATE, NODE, PLACED_AT, QUEUE, parse_time
from giveway_kubernetes._objects.nodes import KubeNode
from giveway_kubernetes._objects.pods import Pod

# kube-scheduler may try a granted pod before it has heard that the room is free, and succeed just after.
SECONDS_TO_BIND = 5


class ClusterMapping:
    """The engine's `cluster` for one moment, and the pods behind its containers and requests.

    A workload's pods are an app. Those that have a node are its containers, and the others its requests.
    Pods of namespaces that are not mapped, and static pods, only make their nodes smaller.

    `grants` has the nodes, by uid, of pods that have their room although they are still gated.
    """

    def __init__(
        self,
        kube_nodes: Iterable[KubeNode],
        pods: Collection[Pod],
        queues: NamespaceQueues,
        grants: Mapping[str, str],
        now: float,
        workloads: Workloads,
    ) -> None:
        self.now = now
        self.workloads = workloads
        self.kube_nodes = {kube_node.name: kube_node for kube_node in kube_nodes}
        self.pods = {
            pod.id: pod
            for pod in pods
            if pod.namespace in queues.default_leaves and not pod.has_ended and not pod.is_static
        }
        self.pending_pods: dict[tuple[str, str], list[Pod]] = {}  # by app and request, oldest first
        self.remarks: defaultdict[str, list[str]] = defaultdict(list)  # by pod
        self.guessed_gangs: set[str] = set()  # by app: nothing but its number of pods tells its size
        self.levels: dict[str, dict[str, str]] = {}  # by app: the labels for `topology` that it was given
        self._queues = queues
        self._grants = grants
        granted = {name: self._granted_node(pod) or "" for name, pod in self.pods.items() if not pod.node}
        self.fit = PodFit(self.kube_nodes, pods, granted)
        self._tests: dict[tuple[str, str], NodeTest] = {}
        self._gangs = Gangs(pods, workloads)
        self._allowed_labels = queues.allowed_labels(
            {(pod.namespace, pod.labels[QUEUE]) for pod in self.pods.values() if QUEUE in pod.labels}
        )

        by_app = defaultdict(list)
        for pod in sorted(self.pods.values(), key=lambda pod: (pod.created, pod.name)):
            by_app[pod.app].append(pod)
        values = [value for members in by_app.values() for value in self._app_and_containers(members)]
        self.cluster = Cluster(self._nodes(pods))
        self.cluster.put(*values)

    @functools.cached_property
    def pools(self) -> UsablePools:
        return UsablePools(self.kube_nodes, self.fit)

    def fits(self, app: App, request: Request, node: Node) -> Reason | None:
        """Return why a request's pods may not use a node, or None. This is the engine's `fits`."""
        key = app.id, request.id
        if key not in self._tests and request.id in self.pods:  # the engine asks whether it could move
            pod = self.pods[request.id]
            self._tests[key] = self.fit.test_for_replacement(pod, is_replaced=self.workloads.replace(pod))
        elif key not in self._tests:
            self._tests[key] = self.fit.test_for(self.pending_pods[key][0], gang=self.waiting_gang(app.id))
        return self._tests[key](self.kube_nodes[node.id])

    def waiting_gang(self, app: str) -> Iterator[Pod]:
        """Yield a pod of each of an app's requests, if it is a gang."""
        if self.cluster.apps[app].gang > 1:
            yield from (self.pending_pods[app, each.id][0] for each in self.cluster.apps[app].requests)

    def _nodes(self, pods: Iterable[Pod]) -> list[Node]:
        """Return the engine's nodes, each without the room of the pods that are not governed."""
        unmanaged = defaultdict(list)
        for pod in pods:
            if (
                pod.node
                and not pod.has_ended
                and (pod.is_static or pod.namespace not in self._queues.default_leaves)
            ):
                unmanaged[pod.node].append(pod.size)
        return [
            Node(
                name,
                (kube_node.allocatable - Resource.sum(unmanaged[name])).positive(),
                partition=kube_node.partition,
                schedulable=not kube_node.cordoned,
                labels=kube_node.labels,
            )
            for name, kube_node in self.kube_nodes.items()
        ]

    def _app_and_containers(self, members: Sequence[Pod]) -> list[App | Container]:
        """Return the app and containers for the pods of one app, which are given oldest first."""
        containers, pending_pods, hints = [], [], {}
        for pod in members:
            hints[pod.id] = self._hints(pod)
            node = pod.node or self._granted_node(pod)
            if node and node in self.kube_nodes:
                containers.append(self._container(pod, node, hints[pod.id]))
            elif pod.node is None and pod.stopping is None and pod.gates in ((), (GATE,)):
                pending_pods.append(pod)
        if not containers and not pending_pods:
            return []

        staying = [pod for pod in members if pod.stopping is None] or members
        oldest, told = staying[0], [hints[pod.id] for pod in staying]
        gang = self._gangs.of(staying, next((each.gang for each in told if each.gang is not None), None))
        if gang.is_guessed:
            self.guessed_gangs.add(oldest.app)
        labels = labels_of(staying)
        if pending_pods and (levels := levels_of(staying, gang.size, self.kube_nodes.values())):
            self.levels[oldest.app], labels = levels, {**labels, **levels}
        app = App(
            oldest.app,
            self._queue(oldest),
            self._requests(pending_pods, gang.size),
            user=oldest.namespace,
            priority=priority_of(staying, gang.size),
            submitted=oldest.created,
            gang=gang.size,
            restart=next((each.restart for each in told if each.restart is not None), 0),
            elastic=next((each.elastic for each in told if each.elastic is not None), gang.is_elastic),
            duration=self._duration(staying, told),
            labels=labels,
        )
        return [app, *containers]

    def _duration(self, pods: Sequence[Pod], hints: Sequence[Hints]) -> int | None:
        """Return the longest time that any of some pods can run, if it is declared for them all."""
        longest = 0
        for pod, told in zip(pods, hints, strict=True):
            owner = self.workloads.find(pod.owner)
            declared = [each for each in (pod.duration, told.duration, owner and owner.duration) if each]
            if not declared:
                return None
            longest = max(longest, min(declared))
        return longest

    def _hints(self, pod: Pod) -> Hints:
        """Read a pod's annotations, and note a remark on each annotation or label that is ignored."""
        hints = read_hints(pod, self.now)
        if hints.remarks:
            self.remarks[pod.id] += hints.remarks
        if QUEUE in pod.labels and (pod.namespace, pod.labels[QUEUE]) not in self._allowed_labels:
            why = self._queues.remark_on(pod.namespace, pod.labels[QUEUE])
            self.remarks[pod.id].append(f"the label {QUEUE} is ignored: {why}")
        return hints

    def _queue(self, pod: Pod) -> str:
        label = pod.labels.get(QUEUE, "")
        return (
            label
            if (pod.namespace, label) in self._allowed_labels
            else self._queues.default_leaves[pod.namespace]
        )

    def _granted_node(self, pod: Pod) -> str | None:
        """Return the node on which an unbound pod already has its room, if there is one.

        A granted pod has its room at once, and asks again if kube-scheduler will not bind it.
        """
        if pod.is_gated:
            return self._grants.get(pod.uid)
        granted = granted_at(pod)
        if granted is None:
            return None
        is_recent = granted <= self.now < granted + SECONDS_TO_BIND
        if pod.unschedulable and not is_recent:
            return None
        return pod.annotations[NODE]

    def _container(self, pod: Pod, node: str, hints: Hints) -> Container:
        return Container(
            pod.id,
            pod.app,
            node,
            pod.size,
            started=pod.started,
            priority=pod.priority,
            master=pod.member.is_master,
            checkpointed=hints.checkpointed if pod.node else self.now,
            stopping=pod.stopping,
            ready=hints.ready,
            labels=pod.labels,
        )

    def _requests(self, pending_pods: Iterable[Pod], gang: int) -> list[Request]:
        """Return one request for each group of interchangeable pods, and note its pods in `pending_pods`."""
        groups, requests = list(by_request(pending_pods, self.fit).items()), []
        if gang > 1 and len(groups) > 1:  # the engine makes up a gang from the first requests
            groups.sort(key=lambda group: self.pools.has_none(group[1][0]))
        for request_id, pods in groups:
            first = pods[0]
            self.pending_pods[first.app, request_id] = pods
            requests.append(
                Request(
                    first.size,
                    len(pods),
                    id=request_id,
                    priority=first.priority,
                    partition=self.pools.home_of(first),
                    master=first.member.is_master,
                )
            )
        return requests


def granted_at(pod: Pod) -> float | None:
    """Return when a pod was granted a node, if it is still on its way there."""
    if pod.node or pod.gates or pod.stopping is not None or NODE not in pod.annotations:
        return None
    return parse_time(pod.annotations.get(PLACED_AT))
