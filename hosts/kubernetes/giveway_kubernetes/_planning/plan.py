"""One round: from the cluster's objects and the record to actions and the next record. It does no I/O."""

import functools
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence

import attrs

from giveway import Cluster, Decision, Victim
from giveway.plugin import QueueTree
from giveway_controller.live import Caps
from giveway_kubernetes._mapping.cluster import ClusterMapping
from giveway_kubernetes._mapping.kept_cluster import KeptCluster
from giveway_kubernetes._mapping.policy import Policy
from giveway_kubernetes._mapping.workloads import Workloads
from giveway_kubernetes._objects.disruption_budgets import DisruptionBudget, DisruptionBudgets
from giveway_kubernetes._objects.inventory import Namespace
from giveway_kubernetes._objects.keys import NODE
from giveway_kubernetes._objects.nodes import KubeNode
from giveway_kubernetes._objects.pods import Pod
from giveway_kubernetes._objects.workloads import Workload
from giveway_kubernetes._options import Options
from giveway_kubernetes._placement.asked import Asked
from giveway_kubernetes._placement.decide import decide
from giveway_kubernetes._placement.exclusions import to_keep
from giveway_kubernetes._planning import budget_waits, events, gang_admission, victims
from giveway_kubernetes._planning.actions import Action, Admit, EmitEvent, Evict, Nominate
from giveway_kubernetes._planning.autoscaling import Autoscaling
from giveway_kubernetes._planning.eviction_rule import EvictionRule
from giveway_kubernetes._planning.pending_pods import PendingPods
from giveway_kubernetes._planning.record import Record
from giveway_kubernetes._planning.suspension import Suspensions, is_about_to_be_deleted


@attrs.frozen
class Objects:
    """The cluster's objects at one moment. The nodes and the pods have been through `with_hardware`."""

    kube_nodes: Sequence[KubeNode]
    pods: Sequence[Pod]
    budgets: Sequence[DisruptionBudget]
    workloads: Sequence[Workload] = ()
    namespaces: Sequence[Namespace] | None = None

    @functools.cached_property
    def gated(self) -> list[Pod]:
        return [pod for pod in self.pods if pod.gates and pod.is_gated]


@attrs.frozen
class KeptClusters:
    """What one round leaves to the next, so that only changes are mapped. No plan depends on it.

    Only `decided` is always in use. `without_budgets` is for asking what would be if there were no disruption
    budgets, and `real` is for an observer, which decides on the pods as they would be.
    """

    decided: KeptCluster = attrs.field(factory=KeptCluster)
    without_budgets: KeptCluster = attrs.field(factory=KeptCluster)
    real: KeptCluster = attrs.field(factory=KeptCluster)


@attrs.frozen(kw_only=True)
class Plan:
    """The result of a round. Save the record first, and then carry out the actions in their order.

    `pod_counts` is by queue and state, and `remarks` are for the operator. `cluster`, `asked` and `kills`
    are for the journal, and the last has a victim for each evicted pod. The next round changes the clusters.
    """

    record: Record
    actions: Sequence[Action]
    workloads: Workloads
    pass_over_seconds: float
    wake: float | None
    pod_counts: Mapping[tuple[str, str], int]
    remarks: Sequence[str]
    cluster: Cluster
    asked: Asked
    kills: Mapping[str, Victim]


def plan_round(
    objects: Objects, policy: Policy, options: Options, last: Record, now: float, kept: KeptClusters
) -> Plan:
    """Ask the engine for a decision, and return the actions that bring the pods in line with it."""
    record = _next_record(last, objects, policy, now)
    overridden = budget_waits.overridden(record, options.budget_seconds, now)
    ask = functools.partial(_ask, objects, policy, options, record.model_copy(), now)
    answer = ask(overridden, kept.decided)
    decision, mapping, budgets = answer.decision, answer.mapping, answer.rule.budgets

    record.engine = decision.state.to_plain()
    record.exclusions = to_keep(decision.holds)
    record.notices = victims.renew_notices(decision.victims, mapping, record, answer.grace_of)
    if options.budget_seconds is None:
        record.budget_waits = {}
    else:
        is_delayed = answer.rule.kept and decision.waiting
        unbound = ask(options.namespaces, kept.without_budgets).decision if is_delayed else None
        record.budget_waits = budget_waits.renew(record, decision, unbound, mapping, budgets)

    pending = PendingPods(decision, mapping)
    admissions, exposures = pending.admissions, []
    if answer.autoscaling:
        admissions = list(answer.autoscaling.within_limits(admissions))
        exposures = list(answer.autoscaling.exposures(decision, pending.unassigned))
    suspensions = Suspensions(mapping, policy.patience, record.notices)
    evictions = _evictions(answer, record, policy, options, suspensions, admissions)
    # Counted before they are made, so that a crash cannot lift the cap.
    record.evictions |= {pod.uid: now for eviction in evictions for pod in eviction.pods}

    passed_over = _passed_over_gated_pods(objects, policy, record, now)
    warnings = list(victims.warnings(decision.victims, mapping, record))
    unmapped = events.unmapped_pods(objects.gated, options.namespaces)
    told = [
        *events.remarks(mapping),
        *pending.explanations(),
        *answer.held_back,
        *events.behind_other_gates(mapping.unbound),
        *events.of_suspended_workloads(objects.gated, mapping.workloads, options.namespaces),
        *events.about_unmapped(unmapped, objects.namespaces),
    ]
    announced = victims.announcements(decision.victims, warnings, mapping, record)
    actions: list[Action] = [
        *gang_admission.remaining_admissions(record, mapping.unbound, now),
        *(Nominate(pod, None) for pod in passed_over.values() if pod.nominated),
        *warnings,
        *pending.nominations(nominate=options.nominate),
        *evictions,
        *admissions,
        *suspensions.resumptions(options.namespaces, record.notices),
        *exposures,
        *events.on_workloads([*announced, *told], mapping.workloads),
        *told,
    ]
    record.grants |= gang_admission.grants_of(admissions)
    return Plan(
        record=record,
        actions=actions,
        workloads=mapping.workloads,
        pass_over_seconds=policy.pass_over_seconds,
        wake=_wake(decision, record, options, now),
        pod_counts=count_pods(decision, mapping, objects, options),
        remarks=[
            f"pods of the namespace {name} have the gate, and wait for ever as no --map names it"
            for name in sorted({pod.namespace for pod in unmapped})
        ],
        cluster=mapping.cluster,
        asked=answer.asked,
        kills=victims.kills(evictions, decision.victims, now),
    )


@attrs.frozen(kw_only=True)
class _Answer:
    """A decision, and what it was asked with. `grace_of` gives the grace of an app's pods."""

    decision: Decision
    asked: Asked
    mapping: ClusterMapping
    rule: EvictionRule
    grace_of: Callable[[str], float]
    autoscaling: Autoscaling | None
    held_back: Sequence[EmitEvent]


def _ask(
    objects: Objects,
    policy: Policy,
    options: Options,
    record: Record,
    now: float,
    overridden: Collection[str],
    kept: KeptCluster,
) -> _Answer:
    """Map the objects and ask for a decision, in which the budgets of some namespaces do not count."""
    workloads, state = Workloads(objects.workloads), record.state()
    left_out = {pod.uid for pod in objects.gated if is_about_to_be_deleted(pod, workloads)}
    left_out.update(_passed_over_gated_pods(objects, policy, record, now))
    recorded = {pod.uid for pod in objects.gated}.union(record.notices)
    pods = [
        _as_recorded(pod, record) if pod.uid in recorded else pod
        for pod in objects.pods
        if pod.uid not in left_out
    ]
    mapping = ClusterMapping(objects.kube_nodes, pods, policy.queues, record.grants, now, workloads, kept)
    gang_admission.await_further_pods(mapping)

    @functools.cache
    def queues() -> QueueTree:
        return policy.engine_for(objects.kube_nodes).queues(mapping.cluster, now, state)

    def grace_of(app: str) -> float:
        own = queues()[mapping.cluster.apps[app].queue].grace
        return policy.grace if own is None else own

    after = options.autoscale_after
    autoscaling = None if after is None else Autoscaling(mapping, queues(), after)
    held_back = autoscaling.hold_back() if autoscaling else []
    caps = Caps(
        cluster=mapping.cluster,
        record=record,
        now=now,
        per_round=options.evictions_per_round,
        per_hour=options.evictions_per_hour,
        uid_of=lambda name: mapping.pods[name].uid,
    )
    rule = EvictionRule(mapping, DisruptionBudgets(objects.budgets), caps, overridden)
    decision, asked = decide(
        policy, mapping, state, rule, record.exclusions, has_journal=bool(options.journal)
    )
    return _Answer(
        decision=attrs.evolve(decision, victims=victims.with_followers(decision.victims, mapping)),
        asked=asked,
        mapping=mapping,
        rule=rule,
        grace_of=grace_of,
        autoscaling=autoscaling,
        held_back=held_back,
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
        for pod in objects.gated
        if record.passes_over(pod.uid, now) and pod.uid not in record.grants
        if pod.namespace in policy.queues.default_leaves
    }


def _as_recorded(pod: Pod, record: Record) -> Pod:
    """Keep a victim in the app in which it was warned, and mark a pod that is not to be pinned.

    That is so if a pod of its owner could not start where it was pinned. kube-scheduler refused that node
    by some rule that is unknown here, and would do so again.
    """
    notice = record.notices.get(pod.uid)
    if notice and notice.app and notice.app != pod.app:
        pod = attrs.evolve(pod, app=notice.app)
    if pod.is_gated and pod.owner_uid in record.unpinned:
        pod = attrs.evolve(pod, needs=attrs.evolve(pod.needs, complete=False))
    return pod


def _evictions(
    answer: _Answer,
    record: Record,
    policy: Policy,
    options: Options,
    suspensions: Suspensions,
    admissions: Iterable[Admit],
) -> Sequence[Evict]:
    """Return this round's evictions, within the caps: first victims that are due, then stuck pods.

    The owners of the stuck pods are noted in `record.unpinned`.
    """
    decision, mapping, rule = answer.decision, answer.mapping, answer.rule
    left_this_hour = options.evictions_per_hour - len(record.evictions.keys() | record.notices.keys())
    stuck = list(victims.stuck_evictions(decision, mapping, record, policy.patience))[
        : max(left_this_hour, 0)
    ]
    for eviction in stuck:
        for pod in eviction.pods:
            if pod.owner_uid and pod.annotations[NODE] in mapping.kube_nodes:
                record.unpinned[pod.owner_uid] = mapping.now

    def may_be_suspended(pod: Pod) -> bool:
        # A suspension heeds no budget, and leaves a pod all the time to exit that it asks for.
        is_bound = rule.budgets.cover(pod) and pod.namespace not in rule.overridden
        return options.suspend and not is_bound and pod.exit_seconds <= options.exit_seconds

    admitted = {pod.id for admission in admissions for pod, _ in admission.places}
    due = list(victims.due_evictions(decision.victims, mapping, record))
    due = [
        attrs.evolve(
            each,
            despite_budgets=each.pods[0].namespace in rule.overridden
            and any(map(rule.budgets.cover, each.pods)),
        )
        for each in suspensions.in_place_of(due, admitted, may_be_suspended)
    ]
    return rule.caps.first([*due, *stuck], lambda eviction: len(eviction.pods))


def _wake(decision: Decision, record: Record, options: Options, now: float) -> float | None:
    times = [
        decision.wake or now,
        *(notice.deadline for notice in record.notices.values()),
        *(wait.since + (options.budget_seconds or 0) for wait in record.budget_waits.values()),
    ]
    return min((time for time in times if time > now), default=None)


def count_pods(
    decision: Decision, mapping: ClusterMapping, objects: Objects, options: Options
) -> Counter[tuple[str, str]]:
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
    return counts + Counter({("", "unmapped"): len(events.unmapped_pods(objects.gated, options.namespaces))})
