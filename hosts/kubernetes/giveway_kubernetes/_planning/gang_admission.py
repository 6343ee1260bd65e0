"""A gang is ungated pod by pod. Once the first is in, the others keep their room until they are too."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping

from giveway_kubernetes._objects.nodes import Machine
from giveway_kubernetes._objects.pods import Pod
from giveway_kubernetes._planning.actions import Admit
from giveway_kubernetes._planning.record import Record


def of_gangs(admissions: Iterable[Admit]) -> dict[str, str]:
    return {pod.uid: node for each in admissions if len(each.places) > 1 for pod, node in each.places}


def unfinished(
    grants: Mapping[str, str], pods: Collection[Pod], machines: Iterable[Machine]
) -> dict[str, str]:
    """Keep the grants of gangs that are partly in. One that is wholly gated is decided on anew."""
    usable = {machine.name for machine in machines if not machine.cordoned}
    members = [
        pod
        for pod in pods
        if pod.uid in grants and pod.stopping is None and not pod.has_ended
        if not pod.is_gated or grants[pod.uid] in usable
    ]
    partly_in = {pod.app for pod in members if pod.is_gated} & {
        pod.app for pod in members if not pod.is_gated
    }
    return {pod.uid: grants[pod.uid] for pod in members if pod.app in partly_in}


def remaining(record: Record, pods: Iterable[Pod], now: float) -> Iterator[Admit]:
    places = defaultdict(list)
    for pod in pods:
        if pod.uid in record.grants and pod.is_gated and not record.passes_over(pod.uid, now):
            places[pod.app].append((pod, record.grants[pod.uid]))
    return (Admit(tuple(each)) for each in places.values())
