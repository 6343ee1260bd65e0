"""Nodes and pods as the API server gives them."""

from datetime import UTC, datetime

import attrs

from giveway import Engine
from giveway.plugin import hookimpl
from giveway_kubernetes import snapshot_of

GPU = "nvidia.com/gpu"
GATE = {"name": "giveway/admission"}
NOW = 1_800_000_000
NAMESPACES = {"team-a": "root.a", "team-b": "root.b"}


@attrs.frozen(eq=False)
class Calm:
    """An entitlement, so that an engine can be made with no plugin installed."""

    @hookimpl
    def giveway_claims(self):
        return ()


def at(seconds_ago, now=NOW):
    return datetime.fromtimestamp(now - seconds_ago, UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


def asking(requests, name="main", **more):
    return {"name": name, "resources": {"requests": requests}, **more}


def node(name="n1", gpus=4, labels=None, allocatable=None, **spec):
    return {
        "metadata": {"name": name, "uid": name, "labels": labels or {}},
        "spec": spec,
        "status": {
            "allocatable": allocatable or {"cpu": "32", "memory": "64Gi", "pods": "110", GPU: str(gpus)}
        },
    }


def pod(name="p", namespace="team-a", *, on=None, job=None, age=600, metadata=None, status=None, **spec):
    """A pod of one GPU that runs `on` a node, or else is gated."""
    owner = {"kind": "Job", "name": job, "uid": f"uid-{job}", "controller": True}
    return {
        "metadata": {
            "name": name,
            "namespace": namespace,
            "uid": f"uid-{namespace}-{name}",
            "resourceVersion": "1",
            "creationTimestamp": at(age),
            "ownerReferences": [owner] if job else [],
            **(metadata or {}),
        },
        "spec": {
            "containers": [asking({GPU: "1"})],
            **({"nodeName": on} if on else {"schedulingGates": [GATE]}),
            **spec,
        },
        "status": {"phase": "Running" if on else "Pending", **(status or {})},
    }


def affinity(*terms):
    return {"nodeAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": {"nodeSelectorTerms": terms}}}


def term(key, operator, *values, of="matchExpressions"):
    return {of: [{"key": key, "operator": operator, "values": values}]}


def capture(*pods, nodes=None, queues=None, namespaces=NAMESPACES):
    engine = queues and Engine({"calm": Calm()}, queues={name: {} for name in queues}, dimensions=[GPU])
    return snapshot_of(nodes or [node()], pods, namespaces, NOW, engine=engine)


def cluster(*pods, **more):
    return capture(*pods, **more).snapshot.cluster


def only(values):
    [value] = values.values() if hasattr(values, "values") else values
    return value
