"""The Events about pods that no decision sees, and those on the pods' workloads."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator

from giveway_kubernetes._mapping.cluster import ClusterMapping
from giveway_kubernetes._mapping.workloads import Workloads
from giveway_kubernetes._objects.inventory import Namespace
from giveway_kubernetes._objects.keys import GATE, GOVERNED
from giveway_kubernetes._objects.pods import Pod
from giveway_kubernetes._planning.actions import EmitEvent
from giveway_kubernetes._planning.suspension import is_about_to_be_deleted


def remarks(mapping: ClusterMapping) -> Iterator[EmitEvent]:
    """Yield an Event for each pod with a label or an annotation that is ignored."""
    for name, of_pod in mapping.remarks.items():
        note = "; ".join(of_pod)
        yield EmitEvent(mapping.pods[name], "Ignored", note, note)


def behind_other_gates(pods: Iterable[Pod]) -> Iterator[EmitEvent]:
    """Yield an Event for each of our gated pods that asks for nothing, as it has another gate too."""
    for pod in pods:
        if pod.is_gated and len(pod.gates) > 1 and pod.stopping is None:
            others = ", ".join(gate for gate in pod.gates if gate != GATE)
            yield EmitEvent(
                pod, "Waiting", "other-gate", f"it asks for no room while it also has the gate {others}"
            )


def of_suspended_workloads(
    pods: Iterable[Pod], workloads: Workloads, namespaces: Collection[str]
) -> Iterator[EmitEvent]:
    """Yield an Event for each gated pod that its suspended workload has not deleted."""
    for pod in pods:
        if is_about_to_be_deleted(pod, workloads) and pod.stopping is None and pod.namespace in namespaces:
            note = f"it asks for no room while {pod.member.workload.id} is suspended"
            yield EmitEvent(pod, "Waiting", "suspended", note)


def unmapped_pods(pods: Iterable[Pod], namespaces: Collection[str]) -> list[Pod]:
    """Return the pods that have our gate in a namespace that is not mapped. They would wait for ever."""
    return [pod for pod in pods if pod.namespace not in namespaces and pod.is_gated and pod.stopping is None]


def about_unmapped(pods: Iterable[Pod], namespaces: Iterable[Namespace] | None) -> Iterator[EmitEvent]:
    """Yield an Event for each such pod, but not in a namespace that is known not to be governed."""
    foreign = {each.name for each in namespaces or () if each.labels.get(GOVERNED) != "true"}
    for pod in pods:
        if pod.namespace in foreign:
            continue
        note = f"nothing will remove its gate {GATE}, as the controller has no --map for {pod.namespace}"
        yield EmitEvent(pod, "Unmapped", "", note)


def on_workloads(events: Iterable[EmitEvent], workloads: Workloads) -> Iterator[EmitEvent]:
    """Yield one Event on a workload for each kind of thing that is said of its pods."""
    alike = defaultdict(list)
    for event in events:
        if isinstance(event.subject, Pod) and (workload := workloads.reference_of(event.subject)):
            # What follows a colon, such as a node's name, differs from pod to pod.
            alike[workload, event.kind, event.topic.partition(":")[0]].append(event)
    for (workload, kind, topic), same in alike.items():
        more = f" and {len(same) - 1} more" if len(same) > 1 else ""
        yield EmitEvent(workload, kind, topic, f"pod {same[0].subject.name}{more}: {same[0].note}")
