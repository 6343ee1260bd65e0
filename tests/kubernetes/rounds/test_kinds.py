"""Each kind of workload is admitted, and gives way, as its operator runs it."""

import pytest

from kube_objects import node
from kube_rounds import GRACE, Rounds, name_of
from kube_workloads import (
    borrowers,
    claimant,
    job,
    job_of_jobset,
    jobset,
    lws_group,
    member,
    ray_pod,
    training_job,
    training_pods,
    workload,
)

SUCCEEDED = {"on": "n1", "status": {"phase": "Succeeded"}}
FLOW = "Workflow", "flow"
TRAINING = [
    ("PyTorchJob", {"Master": 1, "Worker": 3}),
    ("PyTorchJob", {"Worker": 4}),
    ("TFJob", {"Chief": 1, "PS": 1, "Worker": 2}),
    ("XGBoostJob", {"Master": 1, "Worker": 3}),
    ("PaddleJob", {"Master": 1, "Worker": 3}),
    ("JAXJob", {"Worker": 4}),
    ("MPIJob", {"Launcher": 1, "Worker": 3}),
]


def names(objects):
    return {name_of(each) for each in objects if "kind" not in each}


def two_jobs(**more):
    return [*job_of_jobset("set", "w", 0, 2, **more), *job_of_jobset("set", "w", 1, 2, **more)]


def assert_starts_only_when_whole(rounds, objects):
    """Let the objects appear one by one."""
    before = rounds.running
    for each in objects:
        assert rounds.round(after=60).running == before
        rounds.add(each)
    assert rounds.round().running == before | names(objects)


@pytest.mark.parametrize("gang", [None, 4])
def test_a_jobset_is_one_gang(gang):
    assert_starts_only_when_whole(Rounds([node()], jobset("set", {"w": (2, 2)})), two_jobs(gang=gang))


def test_a_jobset_takes_no_room_that_holds_only_half_of_it():
    assert not Rounds([node(gpus=3)], jobset("set", {"w": (2, 2)}), *two_jobs()).round().running


def test_a_jobset_is_warned_whole():
    rounds = Rounds([node()], jobset("set", {"w": (2, 2)}), *two_jobs(on="n1"), claimant())
    assert set(rounds.round().warned) == names(two_jobs())


def test_an_annotation_makes_a_jobset_no_gang():
    rounds = Rounds([node(gpus=3)], jobset("set", {"w": (2, 2)}), *two_jobs(gang=0))
    assert len(rounds.round().running) == 3


@pytest.mark.parametrize("gang", [None, 5])
@pytest.mark.parametrize("order", ["dependsOn", "InOrder"])
def test_a_jobset_does_not_wait_for_jobs_that_wait_for_it(order, gang):
    depends = {"dependsOn": [{"name": "driver", "status": "Ready"}]} if order == "dependsOn" else {}
    policy = {"startupPolicyOrder": "InOrder" if order == "InOrder" else "AnyOrder"}
    made = jobset("set", {"driver": (1, 1), "w": (2, 2, depends)}, startupPolicy=policy)
    rounds = Rounds([node(gpus=5)], made, *job_of_jobset("set", "driver", 0, 1, gang=gang))
    assert rounds.round().running == {"set-driver-0-0"}
    assert_starts_only_when_whole(rounds, two_jobs(gang=gang))


def test_a_jobset_does_not_wait_for_a_job_that_has_finished():
    done, _ = job_of_jobset("set", "load", 0, 1)
    done["status"] = {"succeeded": 1, "conditions": [{"type": "Complete", "status": "True"}]}
    rounds = Rounds([node()], jobset("set", {"load": (1, 1), "w": (2, 2)}), done)
    assert_starts_only_when_whole(rounds, two_jobs())


def test_a_jobset_with_exclusive_placement_starts_the_first_pods_of_its_jobs_first():
    first, lead, follow, second, other_lead, other_follow = two_jobs(
        annotations={"alpha.jobset.sigs.k8s.io/exclusive-topology": "rack"}
    )
    done, _ = job_of_jobset("set", "load", 0, 1)
    done["status"] = {"succeeded": 1}
    rounds = Rounds([node()], jobset("set", {"load": (1, 1), "w": (2, 2)}), done, first, second)
    assert_starts_only_when_whole(rounds, [lead, other_lead])
    assert_starts_only_when_whole(rounds, [follow, other_follow])


def test_a_gang_whose_workload_cannot_be_read_starts_once_no_more_pods_appear():
    rounds = Rounds([node()], *job_of_jobset("set", "w", 0, 2, age=0)[1:])
    rounds.round(after=2).add(*job_of_jobset("set", "w", 1, 2, age=-2)[1:])
    assert not rounds.round(after=4).running
    assert len(rounds.round(after=1).running) == 4


def test_each_group_of_a_leader_worker_set_is_a_gang():
    rounds = Rounds([node(gpus=5)])
    assert_starts_only_when_whole(rounds, lws_group("serve", 0, 3))
    rounds.add(*lws_group("serve", 1, 3))
    assert rounds.round().gated == names(lws_group("serve", 1, 3))


def test_one_group_of_a_leader_worker_set_gives_way_whole():
    cheap, dear = lws_group("serve", 0, 2, on="n1", age=10), lws_group("serve", 1, 2, on="n1")
    assert set(Rounds([node()], *cheap, *dear, claimant()).give_way().evicted) == names(cheap)


@pytest.mark.parametrize("cause", ["LeaderReady", "exclusive"])
def test_a_leader_starts_alone_if_its_workers_are_made_only_then(cause):
    leader, *workers = lws_group("serve", 0, 3)
    if cause == "exclusive":
        leader["metadata"]["annotations"]["leaderworkerset.sigs.k8s.io/exclusive-topology"] = "rack"
    policy = "LeaderReady" if cause == "LeaderReady" else "LeaderCreated"
    rounds = Rounds([node()], workload("LeaderWorkerSet", "serve", startupPolicy=policy), leader)
    assert rounds.round().running == {"serve-0"}
    assert_starts_only_when_whole(rounds, workers)


@pytest.mark.parametrize(("kind", "parts"), TRAINING)
def test_a_training_job_is_a_gang(kind, parts):
    rounds, pods = Rounds([node()], training_job(kind, "t", parts)), training_pods(kind, "t", parts)
    assert_starts_only_when_whole(rounds, pods)
    rounds.add(claimant())
    assert set(rounds.give_way().evicted) == names(pods)


def test_a_training_job_does_not_wait_for_a_replica_that_has_succeeded():
    master, *workers = training_pods("TFJob", "t", {"Worker": 3})
    workers[0]["status"]["phase"] = "Succeeded"
    rounds = Rounds([node()], training_job("TFJob", "t", {"Worker": 3}), workers[0])
    assert_starts_only_when_whole(rounds, [master, workers[1]])


@pytest.mark.parametrize(
    ("kind", "spec", "env"),
    [
        ("PyTorchJob", {"elasticPolicy": {"minReplicas": 2, "maxReplicas": 4}}, {}),
        ("PyTorchJob", None, {"PET_NNODES": "2:4"}),
        ("TFJob", {"enableDynamicWorker": True}, {}),
    ],
)
def test_an_elastic_training_job_starts_small_and_loses_workers_one_by_one(kind, spec, env):
    made = [training_job(kind, "t", {"Worker": 4}, **spec)] if spec else []
    rounds = Rounds([node(gpus=3)], *made, *training_pods(kind, "t", {"Worker": 4}, env=env))
    assert len(rounds.round().running) == 3
    rounds.add(claimant())
    [evicted] = rounds.give_way().evicted
    assert evicted != "t-worker-0" and "claimant" in rounds.running


def test_the_workers_of_a_ray_cluster_go_before_its_head():
    workers = [ray_pod(f"w{number}", "worker", on="n1", age=9000) for number in range(3)]
    rounds = Rounds([node()], ray_pod("head", "head", on="n1", age=1), *workers, claimant(gpus=2))
    assert len(rounds.give_way().evicted) == 2 and {"head", "claimant"} <= rounds.running


def test_a_head_that_must_go_takes_its_workers_along():
    nodes = [node(labels={"model": "big"}), node("n2")]
    ray = ray_pod("head", "head", on="n1", gpus=4), ray_pod("worker", "worker", on="n2")
    rounds = Rounds(nodes, *ray, claimant(nodeSelector={"model": "big"}))
    assert rounds.round().warned == {"head": GRACE, "worker": GRACE}
    assert rounds.round(after=GRACE).evicted == ["worker", "head"]


@pytest.mark.parametrize(("protected", "loses"), [("head", {"w1", "w2"}), ("w1", {"w2"}), ("w2", {"w1"})])
def test_a_label_protects_its_own_pod_alone(protected, loses):
    pods = [
        ray_pod(name, node_type, on="n1", age=age, labels={"protected": ""} if name == protected else {})
        for name, node_type, age in [("head", "head", 900), ("w1", "worker", 600), ("w2", "worker", 600)]
    ]
    rounds = Rounds([node(gpus=3)], *pods, claimant(), plugins="[plugins.protect]")
    [evicted] = rounds.give_way().evicted
    assert evicted in loses


@pytest.mark.parametrize("node_type", ["head", "worker"])
def test_a_pod_does_not_shelter_behind_the_priority_of_another(node_type):
    eldest = ray_pod("eldest", node_type, on="n1", age=900, priority=9)
    pods = eldest, ray_pod("low", "worker", on="n1"), member("middle", on="n1", age=1, priority=5)
    assert Rounds([node(gpus=3)], *pods, claimant()).give_way().evicted == ["low"]


@pytest.mark.parametrize(
    "marks",
    [
        {"labels": {"giveway/group": "g"}, "gang": 3},
        {
            "labels": {"kueue.x-k8s.io/pod-group-name": "g"},
            "annotations": {"kueue.x-k8s.io/pod-group-total-count": "3"},
        },
    ],
)
def test_pods_of_any_owners_can_be_one_gang(marks):
    pods = [*job("j", 1, **marks), member("bare", **marks), member("r", ("ReplicaSet", "r"), **marks)]
    rounds = Rounds([node(gpus=3)])
    assert_starts_only_when_whole(rounds, pods)
    rounds.add(claimant())
    assert set(rounds.round().warned) == names(pods)


@pytest.mark.parametrize(
    "finished",
    [
        [member("step", FLOW, **SUCCEEDED)],
        [member(f"earlier{index}", FLOW, gang=4, **SUCCEEDED) for index in range(4)],
    ],
)
def test_a_gang_after_a_finished_step_of_a_workflow_starts_whole(finished):
    pods = [member(f"p{index}", FLOW, gang=4) for index in range(4)]
    assert_starts_only_when_whole(Rounds([node()], *finished), pods)


def test_a_gang_of_a_workflow_does_not_wait_for_its_own_finished_member():
    rounds = Rounds([node()], member("done", FLOW, gang=3, **SUCCEEDED))
    assert_starts_only_when_whole(rounds, [member(f"again{index}", FLOW, gang=3) for index in range(2)])


@pytest.mark.parametrize(
    ("completions", "status", "left"),
    [
        (6, {"succeeded": 3}, 3),
        (5, {"succeeded": 3}, 2),
        (7, {"succeeded": 2, "failedIndexes": "0,2-3"}, 2),
        (None, {"succeeded": 1, "active": 2}, 2),
    ],
)
def test_a_later_wave_of_a_job_is_a_gang_of_those_that_are_left(completions, status, left):
    rounds = Rounds([node()], workload("Job", "j", parallelism=3, completions=completions, status=status))
    assert_starts_only_when_whole(rounds, job("j", left, gang=3)[1:])


def test_the_claim_of_a_jobset_frees_room_for_all_of_it():
    objects = [
        jobset("set", {"w": (2, 1)}),
        *job_of_jobset("set", "w", 0, 1),
        *job_of_jobset("set", "w", 1, 1),
    ]
    for each in objects:
        each["metadata"]["namespace"] = "team-b"
    rounds = Rounds([node()], *borrowers(4), *objects).give_way()
    assert rounds.running == {"a3", "a4", *names(objects)}


def group_with_a_jobset(**more):
    pods = [member("bare", age=900, cost=9000, **more), *two_jobs(**more)]
    for each in pods:
        each["metadata"]["labels"] = {**each["metadata"]["labels"], "giveway/group": "g"}
    return [jobset("set", {"w": (2, 2)}), *pods]


def test_another_pod_of_its_group_does_not_start_in_place_of_a_member_of_a_gang():
    assert not Rounds([node()], *group_with_a_jobset()).round().running


def test_a_gang_does_not_lose_a_member_because_its_group_has_another_pod():
    objects = group_with_a_jobset(on="n1")
    assert set(Rounds([node(gpus=5)], *objects, claimant()).round().warned) == names(objects)


def kueue_pod(name, count, **more):
    annotations = {"kueue.x-k8s.io/pod-group-total-count": str(count)} if count else {}
    return member(name, labels={"kueue.x-k8s.io/pod-group-name": "g"}, annotations=annotations, **more)


def test_a_pod_group_whose_name_was_used_before_starts_whole():
    rounds = Rounds([node()], *(kueue_pod(f"old{index}", 2, **SUCCEEDED) for index in range(2)))
    assert_starts_only_when_whole(rounds, [kueue_pod("p0", 2), kueue_pod("p1", 2)])


def test_any_pod_of_a_pod_group_can_give_its_count():
    assert not Rounds([node()], kueue_pod("p0", None, age=900), kueue_pod("p1", 3)).round().running


def test_a_sidecar_does_not_hide_the_size_of_a_pytorch_job():
    pods = training_pods("PyTorchJob", "t", {"Worker": 3}, env={"PET_NNODES": "3"})
    for each in pods:
        each["spec"]["containers"].insert(0, {"name": "proxy"})
    assert_starts_only_when_whole(Rounds([node()]), pods)


@pytest.mark.parametrize(("gang", "running"), [(2, {"p1", "p2"}), (3, set())])
def test_a_pod_that_fits_nowhere_is_named_and_stops_only_a_gang_that_needs_it(gang, running):
    odd = member("p0", FLOW, gang=gang, nodeSelector={"no": "such"})
    rounds = Rounds([node()], odd, member("p1", FLOW), member("p2", FLOW)).round()
    assert rounds.running == running and "no node can take its pod p0" in rounds.events("Waiting")["p0"]


@pytest.mark.parametrize("important", [0, 1])
def test_a_gang_is_as_important_as_the_most_important_pod_that_would_go_with_it(important):
    pods = lws_group("serve", 0, 2, on="n1")
    pods[important]["spec"]["priority"] = 9
    rounds = Rounds([node(gpus=3)], *pods, member("middle", on="n1", priority=5), claimant())
    assert rounds.give_way().evicted == ["middle"]
