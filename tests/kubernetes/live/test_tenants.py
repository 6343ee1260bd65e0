from contextlib import suppress

import pytest
from control_plane import CONTROLLER, DEPLOY, Refused, until
from kube_world import PODS, template

from kube_objects import GATE, asking

POD = PODS.format("team-a") + "/p"


def test_a_tenant_cannot_skip_the_gate(world):
    world.node()
    for spec in (
        {"schedulingGates": []},
        {"schedulingGates": [], "nodeName": "n1"},
        {"schedulingGates": [{"name": "own"}]},
    ):
        with pytest.raises(Refused, match="needs schedulingGates"):
            world.submit("team-a", "p", **spec)
    with pytest.raises(Refused, match="cannot be set until all schedulingGates have been cleared"):
        world.submit("team-a", "p", nodeName="n1")

    world.submit("team-a", "p", schedulingGates=[GATE, {"name": "own"}])
    world.tenant("PATCH", POD, {"spec": {"schedulingGates": [GATE]}})
    with pytest.raises(Refused, match="only giveway removes the gate"):
        world.tenant("PATCH", POD, {"spec": {"schedulingGates": None}})
    with pytest.raises(Refused, match="only giveway changes the annotations"):
        world.tenant("PATCH", POD, {"metadata": {"annotations": {"giveway/node": "n1"}}})
    with pytest.raises(Refused, match="403"):
        world.tenant("POST", f"{POD}/binding", {"metadata": {"name": "p"}, "target": {"name": "n1"}})
    assert world.gated("team-a") == {"p"}


def test_a_tenant_cannot_charge_another_teams_queue(world):
    world.node()
    world.fill("team-a", "p", "a2", "a3", "a4")
    with pytest.raises(Refused, match="giveway/queue cannot be changed"):
        world.tenant("PATCH", POD, {"metadata": {"labels": {"giveway/queue": "root.b"}}})
    world.submit("team-a", "cuckoo", labels={"giveway/queue": "root.b"})
    controller = world.enforce()

    [note] = until(lambda: world.events("team-a", "Ignored"))["cuckoo"]
    assert "'root.b' is not a leaf queue within root.a" in note
    world.settle(controller)
    assert world.gated("team-a") == {"cuckoo"} and not world.warned()
    assert controller.metric("giveway_pods", queue="root.a", state="waiting") == 1
    assert controller.metric("giveway_pods", queue="root.b") == 0


def test_bad_pods_neither_stop_the_controller_nor_escape_it(world):
    world.node(gpus=2)
    world.fill("team-a", "padded", cost=None, annotations={"padding": "x" * (2**18 - 10)})
    garbage = {"giveway/gang": "\x1b[2J{x}" * 999, "giveway/checkpointed-at": "soon", "giveway/evict-at": "x"}
    world.fill("team-a", "garbled", cost=50_000, annotations=garbage)
    world.submit("team-a", "huge", containers=[asking({"cpu": "1e300"}, image="none")])
    world.submit("team-a", "lonely", gang=5)
    world.submit("team-b", "claimant")
    controller = world.enforce()
    until(lambda: world.running("team-b"))

    assert world.evicted() == ["padded"] and "padded" in world.events("team-a", "GivingWay")
    [note] = world.events("team-a", "Ignored")["garbled"]
    assert "giveway/gang is ignored" in note and "giveway/checkpointed-at is ignored" in note
    assert note.isprintable() and "\x1b" not in controller.log
    until(lambda: world.events("team-a", "Waiting").keys() == {"huge", "lonely"})
    assert controller.metric("giveway_failed_rounds_total") == 0


def test_the_controller_may_do_no_more_than_it_needs(world):
    def may(*call):
        review = dict(zip(["verb", "resource", "subresource", "namespace"], call, strict=True))
        spec = {"user": CONTROLLER, "resourceAttributes": review}
        return world.admin("POST", "/apis/authorization.k8s.io/v1/subjectaccessreviews", {"spec": spec})[
            "status"
        ]["allowed"]

    assert may("create", "pods", "eviction", "team-a") and may("patch", "pods", "", "team-a")
    assert not may("create", "pods", "eviction", "unmapped") and not may("patch", "pods", "", "unmapped")
    assert not may("delete", "pods", "", "team-a") and not may("create", "pods", "", "team-a")
    assert not may("update", "configmaps", "", "giveway") and not may("list", "secrets", "", "giveway")


def test_the_gate_can_be_added_for_the_tenant(world):
    def gates():
        body = template(schedulingGates=[{"name": "own"}]) | {"metadata": {"name": "p"}}
        with suppress(Refused):
            return world.tenant("POST", PODS.format("team-a"), body, dryRun="All")["spec"]["schedulingGates"]

    world.plane.kubectl("apply", "-f", DEPLOY / "auto-gate.yaml")
    try:
        assert sorted(gate["name"] for gate in until(gates)) == [GATE["name"], "own"]
    finally:
        world.plane.kubectl("delete", "-f", DEPLOY / "auto-gate.yaml")
        until(lambda: not gates())
