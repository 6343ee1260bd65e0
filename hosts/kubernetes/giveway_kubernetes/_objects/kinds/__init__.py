"""What is known of each kind of workload. Each module names the release whose source it follows.

To add a kind, write its `member`, and a `Kind` if its pods do not show all that matters. List them here.
"""

from collections.abc import Iterable

from giveway_kubernetes._objects.keys import GROUP, Json
from giveway_kubernetes._objects.kinds import job, jobset, kubeflow, kueue, leader_worker_set, ray
from giveway_kubernetes._objects.workloads import Kind, Member, Reference

_RECOGNISERS = jobset.member, leader_worker_set.member, kubeflow.member, ray.member, kueue.member
_KINDS = job.JOB, jobset.JOBSET, leader_worker_set.LEADER_WORKER_SET, *kubeflow.KINDS

_BY_NAME = {(kind.api_version, kind.name): kind for kind in _KINDS}
SUSPENDABLE = job.JOB, jobset.JOBSET
# These owners make a new pod for one that is evicted, unless their object says otherwise.
REPLACE_THEIR_PODS = "Job", "ReplicaSet", "ReplicationController", "StatefulSet", "RayCluster"


def kind_of(workload: Reference) -> Kind:
    return _BY_NAME[workload.api_version, workload.kind]


def kinds_of(workloads: Iterable[Reference]) -> list[Kind]:
    """Return the kinds whose objects say more about some workloads."""
    named = {(each.api_version, each.kind) for each in workloads}
    kinds = [kind for key, kind in _BY_NAME.items() if key in named]
    return list(dict.fromkeys([job.JOB, *kinds])) if jobset.JOBSET in kinds else kinds


def member_of(pod: Json, owner: Reference | None) -> Member:
    """Return a pod's part in its workload. Unless a kind knows better, that is its owner or itself."""
    metadata = pod["metadata"]
    workload = owner or Reference("v1", "Pod", metadata["namespace"], metadata["name"], metadata["uid"])
    labels = metadata.get("labels", {})
    for recognise in _RECOGNISERS:
        if member := recognise(pod, labels, workload):
            return member
    return Member(workload=workload, app=workload.id)


def app_of(metadata: Json, member: Member) -> str:
    """Return the id of a pod's app. The tenant's own word goes before the workload's."""
    group = metadata.get("labels", {}).get(GROUP)
    return f"{metadata['namespace']}/group/{group}" if group else member.app
