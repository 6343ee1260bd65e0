from control_plane import until
from custom_kinds import made, path_of
from kube_world import PODS, template


def replicated(name, replicas, pods, annotations=None, **more):
    spec = {"parallelism": pods, "completions": pods, "backoffLimit": 0, "template": template()}
    job = {"metadata": {"annotations": annotations or {}}, "spec": spec}
    return {"name": name, "replicas": replicas, "template": job, **more}


def test_a_jobset_starts_whole_and_is_suspended_whole(jobset, world):
    world.node(gpus=4)
    world.fill("team-a", "other")
    controller = world.enforce()
    with made(world, "JobSet", "set", replicatedJobs=[replicated("w", 2, 2)]):
        until(lambda: len(world.gated("team-a")) == 4 and world.events("team-a", "Waiting", "JobSet"))
        world.settle(controller)
        assert world.running("team-a") == {"other"}
        world.tenant("DELETE", PODS.format("team-a") + "/other")
        first = until(lambda: len(running := world.running("team-a")) == 4 and running)

        world.submit("team-b", "claimant")
        until(lambda: world.running("team-b") and len(world.gated("team-a")) == 4)
        assert not world.evicted() and first.isdisjoint(world.pods("team-a"))
        assert list(world.events("team-a", "GaveWay", "JobSet")) == ["set"]
        world.tenant("DELETE", PODS.format("team-b") + "/claimant")
        until(lambda: len(world.running("team-a")) == 4)
        status = world.admin("GET", path_of("JobSet") + "/set")["status"]
        assert not status.get("restarts") and not status.get("terminalState")


def test_a_jobset_whose_pods_are_made_in_stages_starts(jobset, world):
    """The workers wait for the driver, and the second pod of each waits for the first to be bound."""
    world.node("n1", 3, labels={"rack": "r1"})
    world.node("n2", 3, labels={"rack": "r2"})
    exclusive = {"alpha.jobset.sigs.k8s.io/exclusive-topology": "rack"}
    workers = replicated("w", 2, 2, exclusive, dependsOn=[{"name": "driver", "status": "Complete"}])
    world.enforce()
    with made(world, "JobSet", "set", replicatedJobs=[replicated("driver", 1, 1), workers]):
        [driver] = until(lambda: world.running("team-a"))
        world.admin("PATCH", f"{PODS.format('team-a')}/{driver}/status", {"status": {"phase": "Succeeded"}})
        until(lambda: len(world.running("team-a")) == 4)


def test_a_ray_cluster_loses_workers_and_keeps_its_head(kuberay, world):
    world.node(gpus=4)
    pod = template(restartPolicy="Always")
    workers = {"groupName": "w", "replicas": 3, "minReplicas": 3, "maxReplicas": 3, "rayStartParams": {}}
    groups = {
        "headGroupSpec": {"rayStartParams": {}, "template": pod},
        "workerGroupSpecs": [workers | {"template": template(restartPolicy="Always", cost=1000)}],
    }
    world.enforce()
    with made(world, "RayCluster", "ray", **groups):
        until(lambda: len(world.running("team-a")) == 4)
        [head] = (name for name in world.running("team-a") if "head" in name)
        world.submit("team-b", "claimant", 2)
        until(lambda: world.running("team-b") and len(world.gated("team-a")) == 2)
        assert len(world.evicted()) == 2 and head in world.running("team-a")
        assert list(until(lambda: world.events("team-a", "Waiting", "RayCluster"))) == ["ray"]
