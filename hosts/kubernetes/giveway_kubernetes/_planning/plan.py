"""One round: from the cluster's objects and the record to actions and the next record. It does no I/O."""

import itertools
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

import attrs

from giveway import Decision
from giveway_kubernetes._mapping.cluster import ClusterMapping
from giveway_kubernetes._mapping.policy import Policy
from giveway_kubernetes._mapping.workloads import Workloads
from giveway_kubernetes._objects.disruption_budgets import DisruptionBudget, DisruptionBudgets
from giveway_kubernetes._objects.keys import NODE
from giveway_kubernetes._objects.nodes import KubeNode
from giveway_kubernetes._objects.pods import Pod
from giveway_kubernetes._objects.workloads import Workload
from giveway_kubernetes._options import Options
from giveway_kubernetes._placement.decide import decide
from giveway_kubernetes._planning import gang_admission, victims
from giveway_kubernetes._planning.actions import Action, EmitEvent, Evict, Nominate
from giveway_kubernetes._planning.eviction_rule import EvictionRule
from giveway_kubernetes._planning.pending_pods import PendingPods
from giveway_kubernetes._planning.record import Record


@attrs.frozen
class Objects:
    """The cluster's objects at one moment. The nodes and the pods have been through `with_hardware`."""

    kube_nodes: Sequence[KubeNode]
    pods: Sequence[Pod]
    budgets: Sequence[DisruptionBudget]
    workloads: Sequence[Workload] = ()


@attrs.frozen(kw_only=True)
class Plan:
    """The result of a round. Save the record first, and then carry out the actions in their order.

    `pod_counts` is by queue and state.
    """

    record: Record
    actions: Sequence[Action]
    pass_over_seconds: float
    wake: float | None
    pod_counts: Mapping[tuple[str, str], int]


def plan_round(objects: Objects, policy: Policy, options: Options, last: Record, now: float) -> Plan:
    """Ask the engine for a decision, and return the actions that bring the pods in line with it."""
    record = _next_record(last, objects, policy, now)
    passed_over = _passed_over_gated_pods(objects, policy, record, now)
    pods = [_unpinned_if_refused(pod, record) for pod in objects.pods if pod.uid not in passed_over]
    mapping = ClusterMapping(
        objects.kube_nodes, pods, policy.queues, record.grants, now, Workloads(objects.workloads)
    )
    gang_admission.await_further_pods(mapping)
    rule = EvictionRule(mapping, DisruptionBudgets(objects.budgets), record, options.evictions_per_hour)
    decision = decide(policy, mapping, record.state(), rule)
    decision = attrs.evolve(decision, victims=victims.with_followers(decision.victims, mapping))

    record.engine = decision.state.to_plain()
    record.notices = victims.renew_notices(decision.victims, mapping, record, policy.grace)
    evictions = _evictions(decision, mapping, record, policy, options)
    # Counted before they are made, so that a crash cannot lift the cap.
    record.evictions |= {pod.uid: now for eviction in evictions for pod in eviction.pods}

    pending = PendingPods(decision, mapping)
    actions: list[Action] = [
        *gang_admission.remaining_admissions(record, mapping.pods.values(), now),
        *(Nominate(pod, None) for pod in passed_over.values() if pod.nominated),
        *victims.warnings(decision.victims, mapping, record),
        *pending.nominations(nominate=options.nominate),
        *evictions,
        *pending.admissions,
        *_remarks(mapping),
        *pending.explanations(),
    ]
    record.grants |= gang_admission.grants_of(pending.admissions)
    wakeups = [decision.wake or now, *(notice.deadline for notice in record.notices.values())]
    wake = min((time for time in wakeups if time > now), default=None)
    return Plan(
        record=record,
        actions=actions,
        pass_over_seconds=policy.pass_over_seconds,
        wake=wake,
        pod_counts=_count_pods(decision, mapping),
    )


def _next_record(last: Record, objects: Objects, policy: Policy, now: float) -> Record:
    """Return a copy of the last record, without what has expired and with overdue victims passed over."""
    record = last.model_copy(deep=True)
    running = {pod.uid for pod in objects.pods if pod.stopping is None}
    record.prune(running, now)
    record.grants = gang_admission.unfinished_grants(record.grants, objects.pods, objects.kube_nodes)
    for uid, notice in record.notices.items():
        # The engine is about to pick another in its place. Unless this one is spared, both would go.
        if uid in running and notice.due is not None and now >= notice.due + policy.patience:
            record.pass_over(uid, now, policy.pass_over_seconds)
    return record


def _passed_over_gated_pods(objects: Objects, policy: Policy, record: Record, now: float) -> dict[str, Pod]:
    """Return, by uid, the pods whose admission was refused. They ask for nothing for a while."""
    return {
        pod.uid: pod
        for pod in objects.pods
        if record.passes_over(pod.uid, now) and pod.is_gated and pod.uid not in record.grants
        if pod.namespace in policy.queues.default_leaves
    }


def _unpinned_if_refused(pod: Pod, record: Record) -> Pod:
    """Mark a gated pod as not to be pinned, if a pod of its owner could not start where it was pinned.

    kube-scheduler refused that node by some rule that is unknown here, and would do so again.
    """
    if pod.owner_uid in record.unpinned and pod.is_gated:
        return attrs.evolve(pod, needs=attrs.evolve(pod.needs, complete=False))
    return pod


def _evictions(
    decision: Decision, mapping: ClusterMapping, record: Record, policy: Policy, options: Options
) -> Sequence[Evict]:
    """Return this round's evictions, within the caps: first victims that are due, then stuck pods.

    The owners of the stuck pods are noted in `record.unpinned`.
    """
    left_this_hour = options.evictions_per_hour - len(record.evictions.keys() | record.notices.keys())
    stuck = list(victims.stuck_evictions(decision, mapping, record, policy.patience))[
        : max(left_this_hour, 0)
    ]
    for eviction in stuck:
        for pod in eviction.pods:
            if pod.owner_uid and pod.annotations[NODE] in mapping.kube_nodes:
                record.unpinned[pod.owner_uid] = mapping.now
    due = victims.due_evictions(decision.victims, mapping, record)
    return victims.limit_evictions(itertools.chain(due, stuck), options.evictions_per_round)


def _remarks(mapping: ClusterMapping) -> Iterator[EmitEvent]:
    for name, remarks in mapping.remarks.items():
        note = "; ".join(remarks)
        yield EmitEvent(mapping.pods[name], "Ignored", note, note)


def _count_pods(decision: Decision, mapping: ClusterMapping) -> Counter[tuple[str, str]]:
    """Count the pods by queue and state, for the metrics."""
    apps = mapping.cluster.apps
    warned = {victim.container.id for victim in decision.victims}
    counts: Counter[tuple[str, str]] = Counter()
    for container in mapping.cluster.containers.values():
        if container.stopping is not None:
            state = "stopping"
        elif container.id in warned:
            state = "warned"
        else:
            state = "running"
        counts[apps[container.app].queue, state] += 1
    for (app, _), pods in mapping.pending_pods.items():
        counts[apps[app].queue, "waiting"] += len(pods)
    return counts
