"""Nodes and pods as the engine's values, with the way back from those to the pods."""

import functools
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping

import attrs

from giveway import App, Node, Reason, Request
from giveway_kubernetes._mapping.fit import PodFit
from giveway_kubernetes._mapping.kept_cluster import KeptCluster
from giveway_kubernetes._mapping.levels import levels_of
from giveway_kubernetes._mapping.mapped_app import MappedApp
from giveway_kubernetes._mapping.neighbours import NodeTest
from giveway_kubernetes._mapping.pools import UsablePools
from giveway_kubernetes._mapping.queues import NamespaceQueues
from giveway_kubernetes._mapping.requests import by_request
from giveway_kubernetes._mapping.surroundings import Surroundings
from giveway_kubernetes._mapping.workloads import Workloads
from giveway_kubernetes._objects.keys import NODE, PLACED_AT, QUEUE, parse_time
from giveway_kubernetes._objects.nodes import KubeNode
from giveway_kubernetes._objects.pods import Pod

# kube-scheduler may try a granted pod before it has heard that the room is free, and succeed just after.
SECONDS_TO_BIND = 5


class ClusterMapping:
    """The engine's `cluster` for one moment, and the pods behind its containers and requests.

    A workload's pods are an app. Those that have a node are its containers, and the others its requests.
    Pods of namespaces that are not mapped, and static pods, only make their nodes smaller.

    `grants` has the nodes, by uid, of pods that have their room although they are still gated.
    The cluster is that of `kept`, so it holds only until the next mapping. Change it only by `kept.amend`.
    """

    def __init__(
        self,
        kube_nodes: Iterable[KubeNode],
        pods: Iterable[Pod],
        queues: NamespaceQueues,
        grants: Mapping[str, str],
        now: float,
        workloads: Workloads,
        kept: KeptCluster,
    ) -> None:
        self.now = now
        self.workloads = workloads
        self.kept, self.cluster = kept, kept.cluster
        self.kube_nodes = {kube_node.name: kube_node for kube_node in kube_nodes}
        all_pods = {pod.id: pod for pod in pods}
        self.pods = {name: pod for name, pod in all_pods.items() if queues.governs(pod)}
        self.unbound = [pod for pod in self.pods.values() if not pod.node]
        self.pending_pods: dict[tuple[str, str], list[Pod]] = {}  # by app and request, oldest first
        self.remarks: defaultdict[str, list[str]] = defaultdict(list)  # by pod
        self.guessed_gangs: set[str] = set()  # by waiting app: nothing but its number of pods tells its size
        self.levels: dict[str, dict[str, str]] = {}  # by app: the labels for `topology` that it was given
        granted = {pod.id: node for pod in self.unbound if (node := _granted_node(pod, grants, now))}
        self.fit = PodFit(self.kube_nodes, all_pods.values(), granted)
        self._tests: dict[tuple[str, str], NodeTest] = {}

        labels = {(pod.namespace, pod.labels[QUEUE]) for pod in self.pods.values() if QUEUE in pod.labels}
        around = Surroundings(
            kube_nodes=self.kube_nodes,
            workloads=workloads,
            queues=queues,
            allowed_labels=queues.allowed_labels(labels),
            granted=granted,
            now=now,
        )
        kept.remap(all_pods, around)
        asking = []
        notable = (mapped for mapped in kept.apps.values() if mapped.waiting or mapped.remarks)
        for mapped in sorted(notable, key=lambda mapped: mapped.seniority):
            self.remarks |= {name: list(remarks) for name, remarks in mapped.remarks.items()}
            if mapped.app and mapped.waiting:
                asking.append(self._with_requests(mapped.app, mapped))
        kept.update(asking, around)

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

    def asking(self) -> list[App]:
        """Return the apps that wait, the oldest first. The cluster's own order depends on earlier rounds."""
        return [self.cluster.apps[name] for name in dict.fromkeys(app for app, _ in self.pending_pods)]

    def waiting_gang(self, app: str) -> Iterator[Pod]:
        """Yield a pod of each of an app's requests, if it is a gang."""
        if self.cluster.apps[app].gang > 1:
            yield from (self.pending_pods[app, each.id][0] for each in self.cluster.apps[app].requests)

    def _with_requests(self, app: App, mapped: MappedApp) -> App:
        """Complete an app that has waiting pods. Each round does so, as any node or pod may matter."""
        if mapped.is_gang_guessed:
            self.guessed_gangs.add(app.id)
        staying = [self.pods[name] for name in mapped.staying]
        if levels := levels_of(staying, app.gang, self.kube_nodes.values()):
            self.levels[app.id] = levels
        requests = self._requests([self.pods[name] for name in mapped.waiting], app.gang)
        return attrs.evolve(app, requests=requests, labels={**app.labels, **levels})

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


def _granted_node(pod: Pod, grants: Mapping[str, str], now: float) -> str | None:
    """Return the node on which an unbound pod already has its room, if there is one.

    A granted pod has its room at once, and asks again if kube-scheduler will not bind it.
    """
    if pod.is_gated:
        return grants.get(pod.uid)
    granted = granted_at(pod)
    if granted is None:
        return None
    is_recent = granted <= now < granted + SECONDS_TO_BIND
    if pod.unschedulable and not is_recent:
        return None
    return pod.annotations[NODE]


def granted_at(pod: Pod) -> float | None:
    """Return when a pod was granted a node, if it is still on its way there."""
    if pod.node or pod.gates or pod.stopping is not None or NODE not in pod.annotations:
        return None
    return parse_time(pod.annotations.get(PLACED_AT))
