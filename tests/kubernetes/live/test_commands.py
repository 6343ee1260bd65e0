import json

from control_plane import until
from kube_world import MAP, PODS

from cli_support import answer, refusal, run, text
from giveway import Snapshot
from kube_objects import GATE, GPU, asking


def test_a_snapshot_can_be_planned(world):
    world.policy(b=75)
    world.node("n1", 2)
    world.node("n2", 3, taints=[{"key": "spare", "effect": "NoSchedule"}])
    world.fill("team-a", "a1", "a2")
    world.fill("unmapped", "u1", on="n2", tolerations=[{"operator": "Exists"}])
    world.submit("team-b", "claimant", annotations={"giveway/gang": "some"})
    state, access = world.folder / "state.json", f"--kubeconfig={world.plane.controller_config}"

    found = answer("kube", "snapshot", *MAP, access, "--out", state, "--policy", world.policy_file)
    assert (found["nodes"], found["apps"], found["containers"], len(found["warnings"])) == (2, 3, 2, 2)
    assert "giveway/gang is ignored" in found["warnings"][0] and "dimensions = " in found["warnings"][1]
    assert [node["capacity"][GPU] for node in json.loads(state.read_text())["nodes"]] == [2, 2]
    [victim] = answer("plan", state, "--policy", world.policy_file)["victims"]
    assert (victim["container"], victim["for"]) == ("team-a/a1", "team-b/pod/claimant")
    assert "team-b/pod/claimant" in text("why", "team-a/a1", state, "--policy", world.policy_file)
    changed = answer("diff", state, "--policy", world.policy_file, "--set", "queues.root.a.preemptable=false")
    assert [(row["container"], row["after"]) for row in changed["victims"]] == [("team-a/a1", None)]
    assert world.writes() == []


def test_a_snapshot_leaves_free_exactly_what_kube_scheduler_does(world):
    def cpu(amount, name, **more):
        return asking({"cpu": amount}, name, image="none", **more)

    world.node()
    sidecar = cpu("333m", "sidecar", restartPolicy="Always")
    world.fill("team-a", "peak", containers=[cpu("1", "main")], initContainers=[sidecar, cpu("2.5", "init")])
    world.fill("team-a", "whole", containers=[cpu("1", "main")], resources={"requests": {"cpu": "3"}})
    world.fill(
        "unmapped", "sum", containers=[cpu("100u", "one"), cpu("0.7", "two")], initContainers=[sidecar]
    )
    state = world.folder / "state.json"
    text("kube", "snapshot", *MAP, "--kubeconfig", world.plane.controller_config, "--out", state)
    free = Snapshot.from_plain(json.loads(state.read_text())).cluster.free("n1")["cpu"]

    world.submit("unmapped", "more", containers=[cpu(f"{free + 1}m", "main")], schedulingGates=[])
    until(lambda: "Insufficient cpu" in str(world.pods("unmapped")["more"]["status"]))
    world.fill("unmapped", "exact", containers=[cpu(f"{free}m", "main")])


def test_a_user_who_may_not_list_is_told_so(world):
    access = f"--kubeconfig={world.plane.kubeconfig('tenant', 'tenant')}"
    line = refusal("kube", "snapshot", *MAP, access, "--out", world.folder / "state.json")
    assert 'GET /api/v1/pods: 403 pods is forbidden: User "tenant" cannot list' in line


def test_an_incomplete_installation_is_refused_at_the_start(world):
    controller = world.enforce("--home=unmapped")
    assert controller.process.wait(120) == 2
    assert "/namespaces/unmapped/leases/giveway: 403" in controller.log


def test_release_lets_every_pod_go(world):
    world.policy(grace=600)
    world.node("n1", 2)
    world.fill("team-a", "a1", "a2")
    world.submit("team-b", "claimant")
    world.submit("team-b", "shared", schedulingGates=[{"name": "own"}, GATE])
    world.submit("unmapped", "stray")
    controller = world.enforce()
    until(world.warned)
    controller.kill()
    world.admin("PATCH", PODS.format("team-b") + "/claimant/status", {"status": {"nominatedNodeName": "n1"}})

    partly = run("kube", "release", "--kubeconfig", world.plane.controller_config)
    assert (partly.exit_code, partly.stdout) == (1, "Released 3 pods.\n")
    assert "pod unmapped/stray: " in partly.stderr and "1 pod could not be released" in partly.stderr
    assert text("kube", "release", "--kubeconfig", world.plane.admin_config) == "Released 1 pod.\n"
    assert not world.warned() and not world.gated("unmapped")
    assert world.pods("team-b")["shared"]["spec"]["schedulingGates"] == [{"name": "own"}]
    assert "nominatedNodeName" not in world.pods("team-b")["claimant"]["status"]
    world.node("n2")
    until(lambda: world.running("team-b") == {"claimant"})
