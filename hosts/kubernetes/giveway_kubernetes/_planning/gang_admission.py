"""A gang is ungated pod by pod. Once the first is in, the others keep their room until they are too."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping

import attrs

from giveway_kubernetes._mapping.cluster import ClusterMapping
from giveway_kubernetes._objects.nodes import KubeNode
from giveway_kubernetes._objects.pods import Pod
from giveway_kubernetes._planning.actions import Admit
from giveway_kubernetes._planning.record import Record

# A workload's pods appear one by one. One of unknown size is taken to be whole after this long a pause.
SECONDS_TO_APPEAR = 5


def await_further_pods(mapping: ClusterMapping) -> None:
    """Make a gang lack one more member, if its size is a guess and its pods are still appearing."""
    growing = {
        app
        for (app, _), pods in mapping.pending_pods.items()
        if app in mapping.guessed_gangs and abs(mapping.now - pods[-1].created) < SECONDS_TO_APPEAR
    }
    apps = [mapping.cluster.apps[name] for name in sorted(growing)]
    mapping.kept.amend(*(attrs.evolve(app, gang=app.gang + 1) for app in apps))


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
