"""Kubeflow's training jobs, as in Training Operator 1.9 and MPI Operator 0.8. Each is a gang."""

from collections.abc import Mapping

from giveway_kubernetes._objects.keys import Json
from giveway_kubernetes._objects.workloads import Kind, Member, Part, Reference, count_in

_NAME = "training.kubeflow.org/job-name"
_OPERATOR = "training.kubeflow.org/operator-name"
_TYPE = "training.kubeflow.org/replica-type"
_ROLE = "training.kubeflow.org/job-role"
_MASTERS = ("master", "chief", "launcher")


def member(pod: Json, labels: Mapping[str, str], owner: Reference) -> Member | None:
    if owner.kind in _NAMES and owner.api_version.startswith("kubeflow.org/"):
        job = owner
    elif labels.get(_NAME) and labels.get(_OPERATOR) in _BY_OPERATOR:  # a launcher may belong to a Job
        job = _BY_OPERATOR[labels[_OPERATOR]].reference(pod["metadata"], labels[_NAME])
    else:
        return None
    # PyTorch's number of nodes is `N`, or `MIN:MAX` in an elastic job.
    least, _, most = _variable(pod, "PET_NNODES").partition(":")
    return Member(
        workload=job,
        app=job.id,
        part=labels.get(_TYPE) or labels.get(_ROLE, ""),
        is_master=labels.get(_ROLE) in _MASTERS or labels.get(_TYPE) in _MASTERS,
        is_elastic=count_in(most) > count_in(least),
        least=count_in(least) or None,
    )


def _variable(pod: Json, name: str) -> str:
    """Return the value of an environment variable. The operator appends its own, and the last one counts."""
    # A sidecar that was injected has none, and may come first.
    variables = [each for container in pod["spec"]["containers"] for each in container.get("env", ())]
    return str(next((each.get("value", "") for each in reversed(variables) if each["name"] == name), ""))


def _details(job: Json) -> Json:
    spec = job["spec"]
    launcher_waits = spec.get("launcherCreationPolicy") == "WaitForWorkersReady"
    parts = tuple(
        Part(name.lower(), count_in(replicas.get("replicas"), 1), waits=launcher_waits and name == "Launcher")
        for key, by_name in spec.items()
        if key.endswith("ReplicaSpecs")
        for name, replicas in by_name.items()
    )
    least = count_in(spec.get("elasticPolicy", {}).get("minReplicas")) or None
    if spec.get("enableDynamicWorker"):  # TensorFlow then needs one worker, and all that are not workers
        least = sum(min(part.copies, 1) if part.name == "worker" else part.copies for part in parts)
    return {"parts": parts, "least": least}


_NAMES = "PyTorchJob", "TFJob", "XGBoostJob", "PaddleJob", "JAXJob", "MPIJob"
_BY_OPERATOR = {f"{name.lower()}-controller": Kind("kubeflow.org/v1", name, _details) for name in _NAMES}
_BY_OPERATOR["mpi-operator"] = Kind("kubeflow.org/v2beta1", "MPIJob", _details)
KINDS = tuple(_BY_OPERATOR.values())
