"""Observing: the pods as they would be if each action had been carried out.

Without this a victim would seem never to exit, and the engine would pick one after another in its place.
"""

from collections.abc import Iterator

import attrs

from giveway_kubernetes._mapping.cluster import ClusterMapping
from giveway_kubernetes._mapping.policy import Policy
from giveway_kubernetes._objects.keys import EVICT_AT, GATE, NODE, format_time
from giveway_kubernetes._objects.pods import Pod
from giveway_kubernetes._options import Options
from giveway_kubernetes._planning.actions import Action, Admit, EmitEvent, Evict, Expose, Resume, Spare, Warn
from giveway_kubernetes._planning.plan import KeptClusters, Objects, Plan, count_pods, plan_round
from giveway_kubernetes._planning.record import Record


class Rehearsal:
    """Remembers, by uid, what would have been done to each pod.

    A pod that would have been evicted is gone. If it has an owner, it stands for its own replacement and
    waits again. A pod that would have been admitted runs on that node, until it really starts somewhere.
    """

    def __init__(self) -> None:
        self._warned: dict[str, float] = {}
        self._evicted: dict[str, float] = {}
        self._admitted: dict[str, tuple[str, float]] = {}

    def plan_round(
        self, real: Objects, policy: Policy, options: Options, last: Record, now: float, kept: KeptClusters
    ) -> Plan:
        """Plan for the pods as they would be. The plan's `cluster` and counts are still the real ones."""
        self._forget(real)
        pods = [
            self._as_it_would_be(pod) if pod.namespace in options.namespaces else pod for pod in real.pods
        ]
        plan = plan_round(attrs.evolve(real, pods=list(filter(None, pods))), policy, options, last, now, kept)
        if not (self._evicted or self._admitted):
            return plan
        mapping = ClusterMapping(
            real.kube_nodes, real.pods, policy.queues, {}, now, plan.workloads, kept.real
        )
        cluster = mapping.cluster
        missing = (app for name, app in plan.cluster.apps.items() if name not in cluster.apps)
        kept.real.amend(*[attrs.evolve(app, requests=()) for app in missing])
        return attrs.evolve(
            plan, cluster=cluster, pod_counts=count_pods(plan.asked.decision, mapping, real, options)
        )

    def pretend(self, action: Action, record: Record, now: float) -> list[str]:
        """Take an action as done, and return its lines for the log."""
        match action:
            case Warn(pod, deadline):
                self._warned[pod.uid] = deadline
                record.notices[pod.uid].delivered = True
            case Spare(pod):
                self._warned.pop(pod.uid, None)
            case Evict(pods):
                for pod in pods:
                    self._evicted[pod.uid] = now
                    self._warned.pop(pod.uid, None)
                    self._admitted.pop(pod.uid, None)
            case Admit(places):
                self._admitted |= {pod.uid: (node, now) for pod, node in places}
        return list(_lines(action, now))

    def _forget(self, real: Objects) -> None:
        """Let what has really happened take over."""
        staying = {pod.uid: pod for pod in real.pods if pod.stopping is None and not pod.has_ended}
        nodes = {kube_node.name for kube_node in real.kube_nodes}
        self._warned = {uid: at for uid, at in self._warned.items() if uid in staying}
        self._evicted = {uid: at for uid, at in self._evicted.items() if uid in staying}
        self._admitted = {
            uid: (node, at)
            for uid, (node, at) in self._admitted.items()
            if uid in staying and node in nodes and (uid in self._evicted or not staying[uid].node)
        }

    def _as_it_would_be(self, pod: Pod) -> Pod | None:
        if pod.uid in self._evicted:
            if pod.owner is None:
                return None
            pod = _gated(attrs.evolve(pod, created=self._evicted[pod.uid]))
        elif pod.unschedulable and not (pod.node or pod.gates or NODE in pod.annotations):
            pod = _gated(pod)  # tenants need not gate their pods before giveway enforces
        if pod.uid in self._admitted:
            node, since = self._admitted[pod.uid]
            pod = attrs.evolve(pod, node=node, started=since, gates=(), phase="Running", unschedulable=False)
        if pod.uid in self._warned:
            told = {EVICT_AT: format_time(self._warned[pod.uid])}
            pod = attrs.evolve(pod, annotations={**pod.annotations, **told})
        return pod


def _gated(pod: Pod) -> Pod:
    return attrs.evolve(pod, node=None, gates=(GATE,), phase="Pending", ready=False, unschedulable=False)


def _lines(action: Action, now: float) -> Iterator[str]:
    match action:
        case Warn(pod, deadline, reason):
            yield f"would warn {pod.id}, and evict it in {max(deadline - now, 0):.0f} s, {reason}"
        case Spare(pod):
            yield f"would spare {pod.id}"
        case Evict(pods, reason):
            yield from (f"would evict {pod.id}, {reason}" for pod in pods)
        case Resume(workload) if workload.is_ours_to_resume:
            yield f"would resume {workload.reference.id}"
        case Expose(pods):
            yield from (f"would ungate {pod.id}, which needs a new node" for pod in pods)
        case Admit(places):
            yield from (f"would admit {pod.id} to {node}" for pod, node in places)
        case EmitEvent(subject, note=note):
            yield f"would tell {subject.id}: {note}"
