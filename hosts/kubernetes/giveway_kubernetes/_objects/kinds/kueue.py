"""A pod group, as in Kueue 0.17. Pods that were labelled for Kueue are a gang of their stated count."""

from collections.abc import Mapping

from giveway_kubernetes._objects.keys import Json
from giveway_kubernetes._objects.workloads import Member, Reference, count_in

_GROUP = "kueue.x-k8s.io/pod-group-name"
_COUNT = "kueue.x-k8s.io/pod-group-total-count"
_QUEUE = "kueue.x-k8s.io/queue-name"


def suspends(metadata: Json) -> bool:
    """Say whether Kueue decides when a workload is suspended. It would undo a suspension at once."""
    return _QUEUE in metadata.get("labels", {})


def member(pod: Json, labels: Mapping[str, str], owner: Reference) -> Member | None:
    if not labels.get(_GROUP):
        return None
    count = count_in(pod["metadata"].get("annotations", {}).get(_COUNT))
    return Member(workload=owner, app=f"{owner.namespace}/group/{labels[_GROUP]}", least=count)
