"""A RayCluster, as in KubeRay 1.5. Its head is a master, and Ray carries on with any number of workers."""

from collections.abc import Mapping

from giveway_kubernetes._objects.keys import Json
from giveway_kubernetes._objects.workloads import Member, Reference

_CLUSTER = "ray.io/cluster"
_NODE_TYPE = "ray.io/node-type"


def member(pod: Json, labels: Mapping[str, str], owner: Reference) -> Member | None:
    if not labels.get(_CLUSTER) or labels.get(_NODE_TYPE) not in ("head", "worker"):
        return None
    cluster = owner
    if owner.kind != "RayCluster":
        cluster = Reference("ray.io/v1", "RayCluster", owner.namespace, labels[_CLUSTER])
    return Member(workload=cluster, app=cluster.id, is_master=labels[_NODE_TYPE] == "head", is_elastic=True)
