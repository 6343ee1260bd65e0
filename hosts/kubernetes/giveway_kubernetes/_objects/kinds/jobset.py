"""A JobSet, as in JobSet 0.10. The pods of all its Jobs are one gang. Kubeflow's TrainJob makes one too."""

from collections.abc import Mapping

from giveway_kubernetes._objects.keys import Json
from giveway_kubernetes._objects.kinds import kueue
from giveway_kubernetes._objects.kinds.job import PART, pods_at_once
from giveway_kubernetes._objects.workloads import Kind, Member, Part, Reference, count_in, owner_of

_NAME = "jobset.sigs.k8s.io/jobset-name"
_UID = "jobset.sigs.k8s.io/jobset-uid"
_EXCLUSIVE = "alpha.jobset.sigs.k8s.io/exclusive-topology"
_BY_NODE_SELECTOR = "alpha.jobset.sigs.k8s.io/node-selector"
_INDEX = "batch.kubernetes.io/job-completion-index"


def member(pod: Json, labels: Mapping[str, str], owner: Reference) -> Member | None:
    if not labels.get(_NAME):
        return None
    jobset = JOBSET.reference(pod["metadata"], labels[_NAME], labels.get(_UID, ""))
    annotations = pod["metadata"].get("annotations", {})
    # JobSet's webhook then refuses the other pods of a Job until its first is bound.
    is_exclusive = _EXCLUSIVE in annotations and _BY_NODE_SELECTOR not in annotations
    return Member(
        workload=jobset,
        app=jobset.id,
        part=labels.get(PART, ""),
        least=None,
        goes_first=is_exclusive and annotations.get(_INDEX) == "0",
    )


def _details(jobset: Json) -> Json:
    spec = jobset["spec"]
    is_ordered = spec.get("startupPolicy", {}).get("startupPolicyOrder") == "InOrder"
    return {
        "parts": tuple(
            Part(
                each.get("name", ""),
                count_in(each.get("replicas"), 1),
                pods_at_once(each.get("template", {}).get("spec", {})),
                waits=bool(each.get("dependsOn")) or (is_ordered and position > 0),
            )
            for position, each in enumerate(spec.get("replicatedJobs", ()))
        ),
        "can_be_suspended": owner_of(jobset["metadata"]) is None
        and not kueue.suspends(jobset["metadata"])
        and spec.get("managedBy") in (None, "jobset.sigs.k8s.io/jobset-controller"),
    }


JOBSET = Kind("jobset.x-k8s.io/v1alpha2", "JobSet", _details)
