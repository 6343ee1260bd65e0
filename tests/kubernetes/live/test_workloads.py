from control_plane import until
from kube_world import PODS, template


def test_an_indexed_job_is_a_gang_that_does_not_wait_for_its_finished_members(world):
    world.node(gpus=2)
    spec = {"parallelism": 2, "completions": 3, "completionMode": "Indexed", "template": template(gang=2)}
    world.tenant("POST", "/apis/batch/v1/namespaces/team-a/jobs", {"metadata": {"name": "j"}, "spec": spec})
    world.enforce()
    for name in until(lambda: len(running := world.running("team-a")) == 2 and running):
        world.admin("PATCH", f"{PODS.format('team-a')}/{name}/status", {"status": {"phase": "Succeeded"}})
    [last] = until(lambda: world.running("team-a"))
    assert last.startswith("j-2-")


def test_a_pod_that_waits_without_a_gate_is_given_room(world):
    world.node(gpus=2)
    world.fill("team-a", "a1", "a2")
    world.submit("team-b", "early")
    world.admin("PATCH", PODS.format("team-b") + "/early", {"spec": {"schedulingGates": None}})
    controller = world.enforce()
    until(lambda: world.running("team-b"))
    world.settle(controller)
    assert world.evicted() == ["a1"]


def test_warnings_follow_nodes_that_come_and_go(world):
    world.policy(grace=600)
    world.node("n1", 2)
    world.node("n2", 2)
    world.fill("team-a", "a1", "a2")
    world.fill("team-a", "dear1", "dear2", on="n2", cost=50_000)
    world.submit("team-b", "claimant")
    controller = world.enforce()
    assert list(until(world.warned)) == ["a1"]

    world.admin("DELETE", "/api/v1/nodes/n1")
    until(lambda: [name[:4] for name in world.warned()] == ["dear"])
    world.node("n3", 2)
    until(lambda: world.running("team-b") and not world.warned())
    assert not world.evicted() and controller.metric("giveway_failed_rounds_total") == 0
