"""A gang is ungated pod by pod. Once the first is in, the others keep their room until they are too."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping

from giveway_kubernetes._objects.nodes import KubeNode
from giveway_kubernetes._objects.pods import Pod
from giveway_kubernetes._planning.actions import Admit
from giveway_kubernetes._planning.record import Record


def grants_of(admissions: Iterable[Admit]) -> dict[str, str]:
    """Return the node, by uid, of each pod that is admitted as part of a gang."""
    return {pod.uid: node for each in admissions if len(each.places) > 1 for pod, node in each.places}


def unfinished_grants(
    grants: Mapping[str, str], pods: Collection[Pod], kube_nodes: Iterable[KubeNode]
) -> dict[str, str]:
    """Return the grants of gangs that are partly admitted. One that is wholly gated is decided anew."""
    usable = {kube_node.name for kube_node in kube_nodes if not kube_node.cordoned}
    members = [
        pod
        for pod in pods
        if pod.uid in grants and pod.stopping is None and not pod.has_ended
        if not pod.is_gated or grants[pod.uid] in usable
    ]
    with_gated = {pod.app for pod in members if pod.is_gated}
    with_admitted = {pod.app for pod in members if not pod.is_gated}
    partly_in = with_gated & with_admitted
    return {pod.uid: grants[pod.uid] for pod in members if pod.app in partly_in}


def remaining_admissions(record: Record, pods: Iterable[Pod], now: float) -> Iterator[Admit]:
    """Return an admission for the pods of each partly admitted gang that are still gated."""
    places = defaultdict(list)
    for pod in pods:
        if pod.uid in record.grants and pod.is_gated and not record.passes_over(pod.uid, now):
            places[pod.app].append((pod, record.grants[pod.uid]))
    return (Admit(tuple(each)) for each in places.values())
