"""A LeaderWorkerSet, as in LWS 0.10. Each group is a gang, and its leader is a master."""

from collections.abc import Mapping

from giveway_kubernetes._objects.keys import Json
from giveway_kubernetes._objects.workloads import Kind, Member, Reference, count_in

_NAME = "leaderworkerset.sigs.k8s.io/name"
_GROUP = "leaderworkerset.sigs.k8s.io/group-index"
_WORKER = "leaderworkerset.sigs.k8s.io/worker-index"
_SIZE = "leaderworkerset.sigs.k8s.io/size"
_EXCLUSIVE = "leaderworkerset.sigs.k8s.io/exclusive-topology"


def member(pod: Json, labels: Mapping[str, str], owner: Reference) -> Member | None:
    if not labels.get(_NAME) or _GROUP not in labels:
        return None
    workload = LEADER_WORKER_SET.reference(pod["metadata"], labels[_NAME])
    annotations, is_leader = pod["metadata"].get("annotations", {}), labels.get(_WORKER) == "0"
    return Member(
        workload=workload,
        app=f"{workload.id}/{labels[_GROUP]}",
        is_master=is_leader,
        least=count_in(annotations.get(_SIZE)) or None,
        goes_first=is_leader and _EXCLUSIVE in annotations,
    )


def _details(workload: Json) -> Json:
    # The size is left to the pods, as groups differ in it during a rolling update.
    return {"master_goes_first": workload["spec"].get("startupPolicy") == "LeaderReady"}


LEADER_WORKER_SET = Kind("leaderworkerset.x-k8s.io/v1", "LeaderWorkerSet", _details)
