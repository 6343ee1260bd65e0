import time

import pytest
import yaml
from control_plane import DEPLOY, until
from kube_world import PODS, template

from kube_objects import affinity, at, term


def job_of(pod_name):
    return pod_name.rpartition("-")[0]


@pytest.mark.parametrize("entitlement", ["capacity", "fair"])
def test_a_gang_within_its_guarantee_starts_in_the_room_of_the_cheapest_pods(world, entitlement):
    world.policy(grace=4, plugins=f"[plugins.{entitlement}]\n[plugins.leastloss]")
    world.node("n1", 3)
    world.node("n2", 3)
    controller = world.enforce("--no-suspend")
    costs = [5000, 1000, 4000, 6000, 2000, 3000]
    for cost in costs:
        world.job("team-a", f"{entitlement}-{cost}", cost=cost)
    until(lambda: len(world.running("team-a")) == 6)
    node_of = {name: pod["spec"]["nodeName"] for name, pod in world.pods("team-a").items()}

    submitted = time.time()
    world.plane.kubectl("create", "-f", DEPLOY / "example-job.yaml")
    deadlines = until(lambda: len(warned := world.warned()) == 2 and warned)
    assert sorted(map(job_of, deadlines)) == [f"{entitlement}-1000", f"{entitlement}-2000"]
    assert min(deadlines.values()) >= int(submitted) + 4

    until(lambda: len(world.running("team-b")) == 2)
    gang_nodes = [pod["spec"]["nodeName"] for pod in world.pods("team-b").values()]
    assert sorted(gang_nodes) == sorted(node_of[name] for name in deadlines)
    told = world.events("team-a", "GivingWay")
    for name, deadline in deadlines.items():
        [note] = told[name]
        assert f"evicted at {at(0, deadline)}, for team-b/job/train: " in note

    replacements = until(lambda: len(gated := world.gated("team-a")) == 2 and gated)
    assert set(map(job_of, replacements)) == set(map(job_of, deadlines))
    until(lambda: replacements <= world.events("team-a", "Waiting").keys())
    world.settle(controller)
    assert world.gated("team-a") == replacements
    assert not world.warned("team-a") and not world.warned("team-b")
    world.assert_evicted_once_and_on_time(deadlines)
    assert controller.metric("giveway_actions_total", action="evict", outcome="done") == 2
    for action in "warn", "hold", "admit", "tell":
        assert controller.metric("giveway_actions_total", action=action, outcome="done") >= 1
    assert controller.metric("giveway_pods", queue="root.a", state="waiting") == 2

    world.admin("DELETE", "/apis/batch/v1/namespaces/team-b/jobs/train", propagationPolicy="Background")
    until(lambda: replacements <= world.running("team-a"))


def test_observing_as_shipped_changes_nothing_and_logs_what_it_would_do(world):
    manifests = {
        (each["kind"], each["metadata"]["name"]): each
        for each in yaml.safe_load_all((DEPLOY / "controller.yaml").read_text())
    }
    world.write_policy(manifests["ConfigMap", "giveway-policy"]["data"]["policy.toml"])
    [container] = manifests["Deployment", "giveway"]["spec"]["template"]["spec"]["containers"]
    arguments = [
        each.replace("/etc/giveway", str(world.folder))
        for each in container["args"]
        if "--listen" not in each
    ]
    world.node()
    world.fill("team-a", "a1", "a2", "a3")
    world.submit("team-b", "fits")
    world.submit("team-b", "needs-room")
    before = world.admin.items("/api/v1/pods")

    controller = world.start(*arguments)
    controller.says("would admit team-b/fits to n1")
    controller.says(r"would warn team-a/a1, and evict it in \d+ s, for team-b/pod/needs-room: \w+")
    world.settle(controller)
    assert controller.log.count("would warn") == 1
    assert controller.get(container["livenessProbe"]["httpGet"]["path"]).status_code == 200
    controller.process.terminate()
    assert controller.process.wait(60) == 0
    assert world.writes() == []
    assert world.admin.items("/api/v1/pods") == before


def test_a_checkpoint_makes_a_victim_cheap_and_it_is_spared_when_the_claimant_leaves(world):
    world.policy(grace=600)
    world.node(gpus=2)
    world.fill("team-a", "saved", cost=None)
    time.sleep(3)  # the work that the checkpoint saves
    world.fill("team-a", "unsaved", cost=None)
    time.sleep(2)
    checkpoint = {"metadata": {"annotations": {"giveway/checkpointed-at": at(0, time.time())}}}
    world.tenant("PATCH", PODS.format("team-a") + "/saved", checkpoint)
    world.submit("team-b", "claimant")
    world.enforce()
    assert list(until(world.warned)) == ["saved"]
    assert until(lambda: world.events("team-b", "Waiting")) == {
        "claimant": ["room is being made for it on n1"]
    }

    world.tenant("DELETE", PODS.format("team-b") + "/claimant")
    assert list(until(lambda: world.events("team-a", "Spared"))) == ["saved"]
    assert not world.warned() and not world.evicted()


def test_a_gang_is_admitted_whole_and_evicted_whole(world):
    world.node()
    world.fill("team-a", "a1", "a2", cost=80_000)
    world.job("team-a", "three", 3, gang=3)
    controller = world.enforce("--evictions-per-round=1", "--no-suspend")
    until(lambda: len(world.events("team-a", "Waiting")) == 3)
    gang = world.gated("team-a")
    assert len(gang) == 3

    world.tenant("DELETE", PODS.format("team-a") + "/a2")
    until(lambda: gang <= world.running("team-a"))
    world.submit("team-b", "claimant")
    until(lambda: world.running("team-b"))
    assert world.evicted() == sorted(gang)
    assert controller.metric("giveway_actions_total", action="evict") == 1


def test_unmapped_pods_are_counted_and_never_touched(world):
    world.node()
    world.fill("unmapped", "u1", "u2", cost=None)
    world.submit("unmapped", "gated", 0)
    before = world.pods("unmapped")
    for cost in 1000, 2000, 3000:
        world.submit("team-a", f"a{cost}", cost=cost)
    controller = world.enforce()
    until(lambda: len(world.running("team-a")) == 2)
    world.submit("team-b", "b1")
    world.submit("team-b", "b2")
    until(lambda: world.running("team-b"))
    world.settle(controller)

    assert (world.running("team-a"), world.gated("team-a")) == ({"a2000"}, {"a3000"})
    assert (world.running("team-b"), world.gated("team-b")) == ({"b1"}, {"b2"})
    assert world.pods("unmapped") == before
    assert "unmapped" not in {write["objectRef"].get("namespace") for write in world.writes()}


@pytest.mark.parametrize(("option", "winner"), [("--nominate", "team-b"), ("--no-nominate", "unmapped")])
def test_freed_room_is_held_against_an_unmapped_pod(world, option, winner):
    world.node(gpus=2)
    world.fill("team-a", "a1", "a2", labels={"never-exits": ""})
    world.submit("unmapped", "waits", schedulingGates=[])
    world.submit("team-b", "waits")
    controller = world.enforce(option)
    until(world.evicted)

    controller.kill()  # so that it wins no race
    world.admin("DELETE", PODS.format("team-a") + "/a1", gracePeriodSeconds=0)
    if winner == "team-b":
        world.admin("PATCH", "/apis/coordination.k8s.io/v1/namespaces/giveway/leases/giveway", {"spec": None})
        world.enforce(option)
    until(lambda: world.running("team-b") or world.running("unmapped"))
    assert world.running(winner) == {"waits"}


def test_a_claimant_evicts_only_where_it_may_run(world):
    world.node("tainted", 2, taints=[{"key": "team", "effect": "NoSchedule"}])
    world.node("cordoned", 2, labels={"zone": "west"})
    world.node("other", 2, labels={"zone": "west"})
    tolerant = [{"operator": "Exists"}]
    world.fill("team-a", "t1", "t2", on="tainted", cost=1, tolerations=tolerant)
    world.fill("team-a", "c1", "c2", on="cordoned", cost=1)
    world.fill("team-a", "o1", "o2", on="other")
    world.plane.kubectl("cordon", "cordoned")
    world.plane.kubectl("taint", "node", "other", "repair=soon:NoSchedule")
    world.submit(
        "team-b", "claimant", affinity=affinity({}, term("zone", "Exists"), term("name", "In", "tainted"))
    )
    controller = world.enforce()

    [note] = until(lambda: world.events("team-b", "Waiting"))["claimant"]
    assert "does not tolerate the taint" in note
    world.settle(controller)
    assert not world.warned() and not world.evicted() and world.gated("team-b")

    world.plane.kubectl("taint", "node", "other", "repair-")
    until(lambda: world.running("team-b"))
    assert world.evicted() == ["o1"]


def test_a_pod_is_admitted_to_a_node_where_its_host_port_is_free(world):
    world.node("fullest", 2)
    world.node("free", 4)
    [container] = template()["spec"]["containers"]
    with_port = [container | {"ports": [{"containerPort": 80, "hostPort": 80}]}]
    world.fill("team-a", "first", on="fullest", containers=with_port)
    world.submit("team-a", "second", containers=with_port)
    world.submit("team-b", "asks-for-nothing", 0)
    world.enforce().says("admitted team-a/second to free")
    until(lambda: len(world.running("team-a")) == 2 and world.running("team-b"))
    assert world.pods("team-a")["second"]["spec"]["nodeName"] == "free"


def test_a_pod_that_is_pinned_where_it_cannot_start_is_replaced_by_one_that_is_not_pinned(world):
    world.policy(patience=5)
    world.node("fullest", 2)
    pod = template(labels={"loud": ""}, restartPolicy="Always", schedulerName="picky")
    replicas = {
        "metadata": {"name": "loud"},
        "spec": {"selector": {"matchLabels": {"loud": ""}}, "template": pod},
    }
    world.tenant("POST", "/apis/apps/v1/namespaces/team-a/replicasets", replicas)
    controller = world.enforce()
    stranded = controller.says(r"admitted team-a/(\S+) to fullest")[1]
    world.node("free")

    until(lambda: world.running("team-a") or len(world.evicted()) > 1)
    assert world.evicted() == [stranded]


def test_an_outside_entitlement_that_needs_a_selector_is_given_one(world, outside_plugins):
    world.policy(plugins="[plugins.borrowed]")
    world.node(gpus=2)
    world.fill("team-a", "cheap", cost=1000)
    world.fill("team-a", "dear", cost=50_000)
    world.submit("team-b", "claimant")
    world.enforce()
    until(lambda: world.running("team-b"))
    assert world.evicted() == ["cheap"]
