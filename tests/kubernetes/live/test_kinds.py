"""Kinds of workload whose pods are made here, as their operators' source makes them. See also operators/."""

from control_plane import until
from custom_kinds import define_loosely, made
from kube_world import PODS, template

from kube_workloads import lws_marks, training_labels


def submit_for(world, owner, name, **marks):
    reference = {key: owner[key] for key in ("apiVersion", "kind")}
    reference |= {"name": owner["metadata"]["name"], "uid": owner["metadata"]["uid"], "controller": True}
    body = template(**marks)
    body["metadata"] |= {"name": name, "ownerReferences": [reference]}
    world.admin("POST", PODS.format("team-a"), body)


def test_each_group_of_a_leader_worker_set_starts_and_gives_way_whole(world):
    define_loosely(world.plane, "LeaderWorkerSet")
    world.node(gpus=5)
    controller = world.enforce()
    with made(world, "LeaderWorkerSet", "serve") as owner:
        for group, index in (0, 0), (0, 1), (1, 0), (1, 1), (2, 0):
            marks = lws_marks("serve", group, index, 2)
            submit_for(world, owner, f"serve-{group}-{index}", cost=1000 * (group + 1), **marks)
        until(lambda: len(world.running("team-a")) == 4)
        world.submit("team-b", "claimant", 2)
        until(lambda: world.running("team-b"))
        world.settle(controller)
        assert world.evicted() == ["serve-0-0", "serve-0-1"] and world.gated("team-a") == {"serve-2-0"}
        assert list(world.events("team-a", "GaveWay", "LeaderWorkerSet")) == ["serve"]


def test_a_pytorch_job_is_a_gang_until_it_is_made_elastic(world):
    define_loosely(world.plane, "PyTorchJob")
    world.node(gpus=3)
    world.enforce()
    with made(world, "PyTorchJob", "t", pytorchReplicaSpecs={"Worker": {"replicas": 4}}) as owner:
        for index in range(3):
            labels = training_labels("PyTorchJob", "t", "worker", is_master=index == 0)
            submit_for(world, owner, f"t-worker-{index}", labels=labels)
        assert "lacks 4 members" in until(lambda: world.events("team-a", "Waiting", "PyTorchJob"))["t"][0]
        assert not world.running("team-a")

        elastic = {"spec": {"elasticPolicy": {"minReplicas": 2, "maxReplicas": 4}}}
        world.admin("PATCH", "/apis/kubeflow.org/v1/namespaces/team-a/pytorchjobs/t", elastic)
        until(lambda: len(world.running("team-a")) == 3)
        world.submit("team-b", "claimant")
        until(lambda: world.running("team-b"))
        assert world.evicted() in (["t-worker-1"], ["t-worker-2"])


def test_a_group_is_one_gang_across_owners_and_an_ordered_stateful_set_is_told_why_it_is_none(world):
    world.node(gpus=4)
    group = {"labels": {"giveway/group": "g"}, "gang": 3}
    world.job("team-a", "pair", 2, **group)
    pod = template(gang=2, labels={"app": "ordered"}, restartPolicy="Always")
    spec = {"replicas": 2, "selector": {"matchLabels": {"app": "ordered"}}, "template": pod}
    world.enforce()
    with made(world, "StatefulSet", "ordered", **spec):
        [note] = until(lambda: world.events("team-a", "Waiting", "StatefulSet"))["ordered"]
        assert "podManagementPolicy" in note
        until(lambda: world.events("team-a", "Waiting", "Job"))
        assert not world.running("team-a")
        world.submit("team-a", "bare", **group)
        until(lambda: len(world.running("team-a")) == 3)
