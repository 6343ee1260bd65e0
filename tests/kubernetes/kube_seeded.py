"""Random workloads of every kind, with pools, volumes, affinities, budgets and guards."""

import random

import kube_hardware as hw
import kube_workloads as kinds
from kube_rounds import name_of

PLUGINS = ["", "[plugins.topology]", "[plugins.backfill]\nafter = 0", "move_within = 9000"]


def objects_of(rng, name, size):
    """Return the objects of a workload of some kind, and whether its pods are a gang."""
    more = {"gpus": rng.randint(1, 2)}
    parts = {"Master": 1, "Worker": size - 1}
    ray = [kinds.ray_pod(f"{name}-{i}", "worker" if i else "head", **more) for i in range(size)]
    for pod in ray:
        pod["metadata"]["ownerReferences"] = kinds.owned_by("RayCluster", name)
    training = [kinds.training_job("PyTorchJob", name, parts)]
    return rng.choice(
        [
            (kinds.job(name, size, **more), False),
            (kinds.job(name, size, gang=size, **more), True),
            ([kinds.jobset(name, {"w": (1, size)}), *kinds.job_of_jobset(name, "w", 0, size, **more)], True),
            (kinds.lws_group(name, 0, size, **more), True),
            (training + kinds.training_pods("PyTorchJob", name, parts, **more), True),
            (ray, False),
        ]
    )


def add_rule(rng, rounds, pod, app):
    name, namespace, spec = name_of(pod), pod["metadata"]["namespace"], pod["spec"]
    match rng.randrange(12):
        case 0:
            spec["volumes"] = hw.mounting(name)
            rounds.inventory += hw.bound_volume(name, rng.choice("ew"), namespace)
        case 1:
            spec["affinity"] = rng.choice([hw.near, hw.apart])({"app": app}, rng.choice([hw.HOST, hw.ZONE]))
        case 2:
            spec["nodeSelector"] = {"pool": rng.choice("xy")}
        case 3:
            spec["nodeSelector"], spec["containers"][0]["resources"]["requests"] = (
                {"pool": "c"},
                {"cpu": "12"},
            )
        case 4:
            pod["metadata"]["annotations"]["giveway/topology"] = hw.ZONE
        case 5:
            pod["metadata"]["labels"][rng.choice(["protected", "budgeted"])] = ""
        case 6:
            spec["priority"] = rng.randint(-1, 1)
        case 7:
            spec["containers"][0]["ports"] = [{"containerPort": 80, "hostPort": 80}]


def add_workloads(rng, rounds, namespace, count, first=0):
    """Add some workloads, and yield the names of each gang's pods."""
    for number in range(first, first + count):
        name = f"{namespace[-1]}{number}"
        objects, is_gang = objects_of(rng, name, rng.randint(2, 3))
        pods, shared = [each for each in objects if "kind" not in each], rng.random()
        for each in objects:
            each["metadata"]["namespace"] = namespace
        for pod in pods:
            pod["metadata"]["labels"] = {**pod["metadata"]["labels"], "app": name}
            add_rule(random.Random(shared) if rng.random() < 0.6 else rng, rounds, pod, name)
        rounds.add(*objects)
        if is_gang:
            yield set(map(name_of, pods))
