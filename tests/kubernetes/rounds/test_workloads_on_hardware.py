"""Workloads where they meet pools, volumes and devices. Nobody is evicted for a pod that could not run."""

import pytest

import kube_hardware as hw
from kube_objects import node
from kube_rounds import Rounds
from kube_workloads import borrowers, claimant, member, ray_pod, workload


@pytest.mark.parametrize(("cpus", "started"), [(32, {"head", "worker"}), (0, set())])
def test_workers_claim_in_their_pool_only_if_their_master_starts_in_its_own(cpus, started):
    nodes = [node("c", labels={"pool": "cpu"}, allocatable={"cpu": str(cpus), "pods": "9"}), node()]
    head = ray_pod("head", "head", namespace="team-b", gpus=0, nodeSelector={"pool": "cpu"})
    worker = ray_pod("worker", "worker", namespace="team-b")
    rounds = Rounds(nodes, *borrowers(4), head, worker, partition_by="pool").give_way()
    assert rounds.running & {"head", "worker"} == started and bool(rounds.evicted) == bool(started)
    assert rounds.gated <= rounds.events("Waiting").keys()


def unmade_volume(mode):
    waits = {"provisioner": "disk.example.com", "volumeBindingMode": "WaitForFirstConsumer"}
    return [
        hw.thing("StorageClass", "disks", **waits),
        hw.volume_claim("v", storageClassName="disks", accessModes=[mode]),
    ]


@pytest.mark.parametrize(
    ("inventory", "victims"),
    [
        (hw.bound_volume("v", mode="ReadWriteOncePod"), 1),
        (unmade_volume("ReadWriteOnce"), 1),
        (unmade_volume("ReadWriteMany"), 2),
        (hw.bound_volume("v"), 2),
    ],
)
def test_a_pod_evicts_nobody_if_another_will_take_or_place_its_volume(inventory, victims):
    rounds = Rounds([node()], *borrowers(4), *(claimant(name, volumes=hw.mounting("v")) for name in "xy"))
    rounds.inventory = inventory
    assert len(rounds.round().warned) == victims


@pytest.mark.parametrize(("resource", "is_freed"), [("pods", True), ("podgroups", False)])
def test_a_victims_devices_count_as_free_before_its_claim_is_released(resource, is_freed):
    pods = [member(f"a{i}", on="n1", gpus=0, cost=i, resourceClaims=hw.claiming(f"a{i}")) for i in range(2)]
    claims = [hw.device_claim(f"a{i}", "team-a", on="n1", has=[i]) for i in range(2)]
    for claim, pod in zip(claims, pods, strict=True):
        claim["status"]["reservedFor"] = [{"resource": resource, "uid": pod["metadata"]["uid"]}]
    rounds = Rounds([hw.host("n1", 0)], *pods, claimant(gpus=0, resourceClaims=hw.claiming("c")), b=100)
    rounds.inventory = [hw.device_class(), hw.device_slice("n1", "a", "a"), hw.device_claim("c"), *claims]
    assert rounds.give_way().evicted == ["a0"]
    assert ("claimant" in rounds.running, not rounds.warned) == (is_freed, is_freed)


@pytest.mark.parametrize(("succeeded", "moves"), [(0, True), (1, False)])
def test_a_pod_of_a_work_queue_moves_only_until_one_has_succeeded(succeeded, moves):
    queue = workload("Job", "j", "team-b", parallelism=2, status={"succeeded": succeeded, "active": 1})
    small = member("small", ("Job", "j"), namespace="team-b", on="n1", age=1)
    other = member("other", namespace="team-b", on="n2", age=9000)
    nodes = [node(gpus=2), node("n2", gpus=2)]
    rounds = Rounds(nodes, queue, small, other, member("large", gpus=2), plugins="move_within = 60")
    assert bool(rounds.round().warned) == moves
