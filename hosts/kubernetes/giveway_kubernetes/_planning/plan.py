"""One round: from the cluster's objects and the record to actions and the next record. It does no I/O."""

import itertools
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

import attrs

from giveway import Decision
from giveway_kubernetes._mapping.cluster import Scene
from giveway_kubernetes._mapping.policy import Policy
from giveway_kubernetes._objects.disruption_budgets import Budget, Budgets
from giveway_kubernetes._objects.keys import NODE
from giveway_kubernetes._objects.nodes import Machine
from giveway_kubernetes._objects.pods import Pod
from giveway_kubernetes._options import Options
from giveway_kubernetes._planning import gang_admission as _grants
from giveway_kubernetes._planning import victims as _victims
from giveway_kubernetes._planning.actions import Action, Evict, Hold, Tell
from giveway_kubernetes._planning.eviction_rule import Vetoes
from giveway_kubernetes._planning.pending_pods import Claimants
from giveway_kubernetes._planning.record import Record


@attrs.frozen
class Objects:
    machines: Sequence[Machine]
    pods: Sequence[Pod]
    budgets: Sequence[Budget]


@attrs.frozen(kw_only=True)
class Plan:
    """Save the record, and then act in this order. `census` counts pods by queue and state."""

    record: Record
    actions: Sequence[Action]
    pass_over_seconds: float
    wake: float | None
    census: Mapping[tuple[str, str], int]


def plan_round(objects: Objects, policy: Policy, options: Options, last: Record, now: float) -> Plan:
    record = _carried_over(last, objects, policy, now)
    set_aside = _set_aside(objects, policy, record, now)
    pods = [_as_admitted(pod, record) for pod in objects.pods if pod.uid not in set_aside]
    scene = Scene(objects.machines, pods, policy.tenancy, record.grants, now)
    vetoes = Vetoes(scene, Budgets(objects.budgets), record, options.evictions_per_hour)
    engine = policy.engine_for(objects.machines)
    decision = engine.step(scene.cluster, now, record.state(), fits=scene.fits, rule=vetoes)

    record.engine = decision.state.to_plain()
    record.notices = _victims.notices(decision.victims, scene, record, policy.grace)
    evictions = _evictions(decision, scene, record, policy, options)
    # Counted before they are made, so that a crash cannot lift the cap.
    record.evictions |= {pod.uid: now for eviction in evictions for pod in eviction.pods}

    claimants = Claimants(decision, scene)
    actions: list[Action] = [
        *_grants.remaining(record, scene.pods.values(), now),
        *(Hold(pod, None) for pod in set_aside.values() if pod.nominated),
        *_victims.warnings(decision.victims, scene, record),
        *claimants.holds(nominate=options.nominate),
        *evictions,
        *claimants.admissions,
        *_remarks(scene),
        *claimants.explanations(),
    ]
    record.grants |= _grants.of_gangs(claimants.admissions)
    alarms = [decision.wake or now, *(notice.deadline for notice in record.notices.values())]
    wake = min((time for time in alarms if time > now), default=None)
    return Plan(
        record=record,
        actions=actions,
        pass_over_seconds=policy.pass_over_seconds,
        wake=wake,
        census=_census(decision, scene),
    )


def _carried_over(last: Record, objects: Objects, policy: Policy, now: float) -> Record:
    record = last.model_copy(deep=True)
    running = {pod.uid for pod in objects.pods if pod.stopping is None}
    record.forget_the_past(running, now)
    record.grants = _grants.unfinished(record.grants, objects.pods, objects.machines)
    for uid, notice in record.notices.items():
        # The engine is about to pick another in its place. Unless this one is spared, both would go.
        if uid in running and notice.due is not None and now >= notice.due + policy.patience:
            record.pass_over(uid, now, policy.pass_over_seconds)
    return record


def _set_aside(objects: Objects, policy: Policy, record: Record, now: float) -> dict[str, Pod]:
    """A pod that could not be admitted asks for nothing while it is passed over."""
    return {
        pod.uid: pod
        for pod in objects.pods
        if record.passes_over(pod.uid, now) and pod.is_gated and pod.uid not in record.grants
        if pod.namespace in policy.tenancy.homes
    }


def _as_admitted(pod: Pod, record: Record) -> Pod:
    """kube-scheduler has turned a sibling's node down by some other rule, and would do so again."""
    if pod.owner_uid in record.unpinned and pod.is_gated:
        return attrs.evolve(pod, needs=attrs.evolve(pod.needs, complete=False))
    return pod


def _evictions(
    decision: Decision, scene: Scene, record: Record, policy: Policy, options: Options
) -> Sequence[Evict]:
    unclaimed = options.evictions_per_hour - len(record.evictions.keys() | record.notices.keys())
    stranded = list(_victims.stranded(decision, scene, record, policy.patience))[: max(unclaimed, 0)]
    for pod in (pod for eviction in stranded for pod in eviction.pods):
        if pod.owner_uid and pod.annotations[NODE] in scene.machines:
            record.unpinned[pod.owner_uid] = scene.now
    due = _victims.evictions(decision.victims, scene, record)
    return _victims.first(itertools.chain(due, stranded), options.evictions_per_round)


def _remarks(scene: Scene) -> Iterator[Tell]:
    for name, remarks in scene.remarks.items():
        note = "; ".join(remarks)
        yield Tell(scene.pods[name], "Ignored", note, note)


def _census(decision: Decision, scene: Scene) -> Counter[tuple[str, str]]:
    apps, warned = scene.cluster.apps, {victim.container.id for victim in decision.victims}
    census = Counter(
        (
            apps[each.app].queue,
            "stopping" if each.stopping is not None else "warned" if each.id in warned else "running",
        )
        for each in scene.cluster.containers.values()
    )
    for (app, _), pods in scene.askers.items():
        census[apps[app].queue, "waiting"] += len(pods)
    return census
