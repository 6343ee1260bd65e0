"""Nodes and pods as the engine's values, with the way back from those to the pods."""

import hashlib
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence

from giveway import App, Cluster, Container, Node, Reason, Request, Resource
from giveway_kubernetes._mapping.annotations import Hints, read_hints
from giveway_kubernetes._mapping.queues import Tenancy
from giveway_kubernetes._objects.keys import GATE, NODE, PLACED_AT, QUEUE, time_of
from giveway_kubernetes._objects.node_filter import Needs
from giveway_kubernetes._objects.nodes import Machine
from giveway_kubernetes._objects.pods import Pod

# kube-scheduler may try a granted pod before it has heard that the room is free, and succeed just after.
SECONDS_TO_BIND = 5


class Scene:
    """One moment of a cluster. Pods of namespaces that are not mapped only make their nodes smaller.

    `grants` has the nodes, by uid, of pods that have their room although they are still gated.
    """

    def __init__(
        self,
        machines: Iterable[Machine],
        pods: Collection[Pod],
        tenancy: Tenancy,
        grants: Mapping[str, str],
        now: float,
    ) -> None:
        self.now = now
        self.machines = {machine.name: machine for machine in machines}
        self.pods = {pod.id: pod for pod in pods if pod.namespace in tenancy.homes and not pod.has_ended}
        self.askers: dict[tuple[str, str], list[Pod]] = {}  # by app and request, oldest first
        self.remarks: defaultdict[str, list[str]] = defaultdict(list)  # by pod
        self._tenancy = tenancy
        self._grants = grants
        self._refusals: dict[tuple[Needs, str], Reason | None] = {}
        self._winding_down = {pod.owner_uid for pod in pods if pod.phase == "Succeeded" and pod.owner_uid}
        self._granted = tenancy.granted(
            {(pod.namespace, pod.labels[QUEUE]) for pod in self.pods.values() if QUEUE in pod.labels}
        )

        by_app = defaultdict(list)
        for pod in sorted(self.pods.values(), key=lambda pod: (pod.created, pod.name)):
            by_app[pod.app].append(pod)
        values = [value for members in by_app.values() for value in self._values_of(members)]
        self.cluster = Cluster(self._nodes(pods))
        self.cluster.put(*values)

    def fits(self, app: App, request: Request, node: Node) -> Reason | None:
        needs = self.askers[app.id, request.id][0].needs
        if (needs, node.id) not in self._refusals:
            self._refusals[needs, node.id] = needs.refusal(self.machines[node.id])
        return self._refusals[needs, node.id]

    def _nodes(self, pods: Iterable[Pod]) -> list[Node]:
        unmanaged = defaultdict(list)
        for pod in pods:
            if pod.node and not pod.has_ended and pod.namespace not in self._tenancy.homes:
                unmanaged[pod.node].append(pod.size)
        return [
            Node(
                name,
                (machine.allocatable - Resource.sum(unmanaged[name])).positive(),
                schedulable=not machine.cordoned,
                labels=machine.labels,
            )
            for name, machine in self.machines.items()
        ]

    def _values_of(self, members: Sequence[Pod]) -> list[App | Container]:
        containers, askers, hints = [], [], {}
        for pod in members:
            hints[pod.id] = self._hints(pod)
            if (node := pod.node or self._destination(pod)) and node in self.machines:
                containers.append(self._container(pod, node, hints[pod.id]))
            elif pod.node is None and pod.stopping is None and pod.gates in ((), (GATE,)):
                askers.append(pod)
        if not containers and not askers:
            return []

        staying = [pod for pod in members if pod.stopping is None]
        eldest = (staying or members)[0]
        gang = hints[eldest.id].gang
        app = App(
            eldest.app,
            self._queue(eldest),
            self._requests(askers),
            user=eldest.namespace,
            priority=eldest.priority,
            submitted=eldest.created,
            # Members that have succeeded are not replaced, so the rest must not wait for them.
            gang=min(gang, len(staying)) if eldest.owner_uid in self._winding_down else gang,
            restart=hints[eldest.id].restart,
            labels=eldest.labels,
        )
        return [app, *containers]

    def _hints(self, pod: Pod) -> Hints:
        hints = read_hints(pod, self.now)
        if hints.remarks:
            self.remarks[pod.id] += hints.remarks
        if QUEUE in pod.labels and (pod.namespace, pod.labels[QUEUE]) not in self._granted:
            why = self._tenancy.remark_on(pod.namespace, pod.labels[QUEUE])
            self.remarks[pod.id].append(f"the label {QUEUE} is ignored: {why}")
        return hints

    def _queue(self, pod: Pod) -> str:
        wish = pod.labels.get(QUEUE, "")
        return wish if (pod.namespace, wish) in self._granted else self._tenancy.homes[pod.namespace]

    def _destination(self, pod: Pod) -> str | None:
        """A granted pod has its room at once, and asks again if kube-scheduler will not bind it."""
        if pod.is_gated:
            return self._grants.get(pod.uid)
        granted = granted_at(pod)
        if granted is None or (pod.unschedulable and not granted <= self.now < granted + SECONDS_TO_BIND):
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
            checkpointed=hints.checkpointed if pod.node else self.now,
            stopping=pod.stopping,
            labels=pod.labels,
        )

    def _requests(self, askers: Iterable[Pod]) -> list[Request]:
        alike = defaultdict(list)
        for pod in askers:
            alike[pod.size, pod.priority, pod.needs, pod.is_gated].append(pod)
        requests = []
        for (size, priority, *rest), pods in alike.items():
            # Saved holds name a request, so its id must be the same in every process.
            name = hashlib.blake2s(
                repr((sorted(size.items()), priority, rest)).encode(), digest_size=6
            ).hexdigest()
            self.askers[pods[0].app, name] = pods
            requests.append(Request(size, len(pods), id=name, priority=priority))
        return requests


def granted_at(pod: Pod) -> float | None:
    """Return when a pod was granted a node, if it is still on its way there."""
    if pod.node or pod.gates or pod.stopping is not None or NODE not in pod.annotations:
        return None
    return time_of(pod.annotations.get(PLACED_AT))
