"""Workloads, and their pods as each operator's source labels them."""

from kube_objects import GPU, asking, pod

VERSIONS = {
    "Job": "batch/v1",
    "CronJob": "batch/v1",
    "JobSet": "jobset.x-k8s.io/v1alpha2",
    "LeaderWorkerSet": "leaderworkerset.x-k8s.io/v1",
    "RayCluster": "ray.io/v1",
    "ReplicaSet": "apps/v1",
    "StatefulSet": "apps/v1",
    "Workflow": "argoproj.io/v1alpha1",
}


def owned_by(kind, name):
    version = VERSIONS.get(kind, "kubeflow.org/v1")
    return [{"apiVersion": version, "kind": kind, "name": name, "uid": f"uid-{name}", "controller": True}]


def workload(kind, name, namespace="team-a", *, owner=None, labels=None, status=None, **spec):
    [reference] = owned_by(kind, name)
    metadata = {"name": name, "namespace": namespace, "uid": reference["uid"], "resourceVersion": "1"}
    metadata |= {"labels": labels or {}, "ownerReferences": owned_by(*owner) if owner else []}
    return {
        "apiVersion": reference["apiVersion"],
        "kind": kind,
        "metadata": metadata,
        "spec": spec,
        "status": status or {},
    }


def member(
    name, owner=None, *, gpus=1, cost=None, gang=None, labels=None, annotations=None, env=None, **more
):
    """A pod whose `owner` is a kind and a name. Its `cost` is its restart time."""
    hints = {"giveway/restart-seconds": cost, "giveway/gang": gang}
    metadata = {
        "ownerReferences": owned_by(*owner) if owner else [],
        "labels": labels or {},
        "annotations": {key: str(value) for key, value in hints.items() if value is not None}
        | (annotations or {}),
    }
    variables = [{"name": key, "value": value} for key, value in (env or {}).items()]
    container = asking({GPU: str(gpus)} if gpus else {"cpu": "1"}, env=variables)
    return pod(
        name, metadata=metadata, containers=[container], **{"terminationGracePeriodSeconds": 30, **more}
    )


def borrowers(count, on="n1"):
    """Running pods of team-a, named a1 and so on, each dearer to lose than the one before."""
    return [member(f"a{number}", on=on, cost=1000 * number) for number in range(1, count + 1)]


def claimant(name="claimant", **more):
    return member(name, namespace="team-b", **more)


def job(name, pods, **more):
    """A Job, and then its pods."""
    made = workload("Job", name, more.get("namespace", "team-a"), parallelism=pods, completions=pods)
    return [made, *(member(f"{name}-{index}", ("Job", name), **more) for index in range(pods))]


def jobset(name, parts, **spec):
    """`parts` has each replicated Job's replicas and parallelism, and perhaps further fields."""
    jobs = [
        {"name": part, "replicas": replicas, "template": {"spec": {"parallelism": pods}}, **dict(*more)}
        for part, (replicas, pods, *more) in parts.items()
    ]
    return workload("JobSet", name, replicatedJobs=jobs, **spec)


def job_of_jobset(name, part, copy, pods, *, annotations=None, **more):
    """One of a JobSet's Jobs, and then its pods."""
    labels = {"jobset.sigs.k8s.io/jobset-name": name, "jobset.sigs.k8s.io/replicatedjob-name": part}
    job_name = f"{name}-{part}-{copy}"
    made = workload(
        "Job", job_name, owner=("JobSet", name), labels=labels, parallelism=pods, completions=pods
    )
    return [made] + [
        member(
            f"{job_name}-{index}",
            ("Job", job_name),
            labels=labels,
            annotations={"batch.kubernetes.io/job-completion-index": str(index), **(annotations or {})},
            **more,
        )
        for index in range(pods)
    ]


def lws_marks(name, group, index, size):
    prefix = "leaderworkerset.sigs.k8s.io/"
    labels = {"name": name, "group-index": str(group), "worker-index": str(index)}
    return {
        "labels": {prefix + key: value for key, value in labels.items()},
        "annotations": {prefix + "size": str(size)},
    }


def lws_group(name, group, size, **more):
    """The leader, which belongs to one StatefulSet, and then its workers, which belong to another."""
    leader = f"{name}-{group}"
    return [
        member(
            f"{leader}-{index}" if index else leader,
            ("StatefulSet", leader if index else name),
            **lws_marks(name, group, index, size),
            **more,
        )
        for index in range(size)
    ]


def training_labels(kind, name, part, is_master):
    labels = {"job-name": name, "operator-name": f"{kind.lower()}-controller", "replica-type": part}
    labels |= {"job-role": "master"} if is_master else {}
    return {f"training.kubeflow.org/{key}": value for key, value in labels.items()}


def training_pods(kind, name, parts, **more):
    """The pods of a Kubeflow job, with so many of each part. The first is its master."""
    places = [(part.lower(), index) for part, count in parts.items() for index in range(count)]
    return [
        member(
            f"{name}-{part}-{index}",
            (kind, name),
            labels=training_labels(kind, name, part, (part, index) == places[0]),
            **more,
        )
        for part, index in places
    ]


def training_job(kind, name, parts, **spec):
    field = {"XGBoostJob": "xgb"}.get(kind, kind.removesuffix("Job").lower()) + "ReplicaSpecs"
    return workload(
        kind, name, **{field: {part: {"replicas": count} for part, count in parts.items()}}, **spec
    )


def ray_pod(name, node_type, *, labels=None, **more):
    labels = {"ray.io/cluster": "ray", "ray.io/node-type": node_type, **(labels or {})}
    return member(name, ("RayCluster", "ray"), labels=labels, **more)
