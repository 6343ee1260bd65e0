from control_plane import until
from fake_kubelet import NEVER_EXITS
from kube_world import PODS

from cli_support import text

JOBS = "/apis/batch/v1/namespaces/team-a/jobs"


def suspended(world):
    return {job["metadata"]["name"] for job in world.admin.items(JOBS) if job["spec"]["suspend"]}


def test_a_job_of_eight_that_gave_way_runs_again_within_seconds_and_counts_no_failure(world):
    world.node(gpus=8)
    world.job("team-a", "eight", 8, gang=8)
    world.enforce()
    first = until(lambda: len(running := world.running("team-a")) == 8 and running)
    world.submit("team-b", "claimant")
    until(lambda: world.running("team-b"))

    world.tenant("DELETE", PODS.format("team-b") + "/claimant", gracePeriodSeconds=0)
    until(lambda: len(world.running("team-a") - first) == 8, seconds=10)
    job = world.admin("GET", f"{JOBS}/eight")
    assert not world.evicted() and "failed" not in job["status"]
    assert "giveway/suspended-at" not in job["metadata"].get("annotations", {})
    assert all(
        list(world.events("team-a", reason, "Job")) == ["eight"] for reason in ("GivingWay", "GaveWay")
    )


def test_release_resumes_what_giveway_suspended_and_nothing_else(world):
    world.policy(b=100)
    world.node(gpus=2)
    for name in "ours", "taken-over":
        world.job("team-a", name, labels={NEVER_EXITS: ""})
    controller = world.enforce()
    until(lambda: len(world.running("team-a")) == 2)
    world.submit("team-b", "claimant", 2)
    until(lambda: len(suspended(world)) == 2)
    controller.kill()
    for value in False, True:
        world.tenant("PATCH", f"{JOBS}/taken-over", {"spec": {"suspend": value}})

    assert " and 2 workloads." in text("kube", "release", "--kubeconfig", world.plane.admin_config)
    assert suspended(world) == {"taken-over"}
