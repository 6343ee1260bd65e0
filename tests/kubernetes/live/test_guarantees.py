from contextlib import contextmanager

import pytest
from control_plane import DEPLOY, Refused, until
from kube_world import MAP, PODS

from kube_objects import GPU, at


@contextmanager
def applied(world, manifest):
    world.plane.kubectl("apply", "-f", DEPLOY / manifest)
    try:
        yield
    finally:
        world.plane.kubectl("delete", "-f", DEPLOY / manifest)


def test_a_team_without_a_guarantee_cannot_keep_the_cluster_by_its_own_budget(world):
    world.policy(b=100)
    world.node(gpus=1)
    world.fill("team-a", "squatter", labels={"app": "kept", "never-exits": ""})
    world.budget("kept", {"app": "kept"}, maxUnavailable=0)
    world.submit("team-b", "claimant")
    with applied(world, "override-budgets.yaml"):
        controller = world.enforce("--budget-seconds=2")
        controller.says("deleted team-a/squatter, for team-b/pod/claimant")
    assert "disruption budget team-a/kept" in world.events("team-b", "Waiting")["claimant"][0]
    assert "DisruptionTarget" in str(world.pods("team-a")["squatter"]["status"])
    world.admin("DELETE", PODS.format("team-a") + "/squatter", gracePeriodSeconds=0)
    until(lambda: world.running("team-b"))


def test_a_pod_that_needs_a_new_node_turns_unschedulable_within_its_limit(world):
    world.write_policy(f'[plugins.capacity]\n[queues."root.a"]\nlimit = {{ "{GPU}" = 2 }}\n[queues."root.b"]')
    world.node(gpus=1)
    world.fill("team-a", "runs")
    for name in "next", "over":
        world.submit("team-a", name)
    controller = world.enforce("--autoscale-after=0")
    until(lambda: "Unschedulable" in str(world.pods("team-a")["next"]["status"]))
    world.node("new")
    until(lambda: world.running("team-a") == {"runs", "next"})
    world.settle(controller)
    assert world.gated("team-a") == {"over"}


def test_a_governed_namespace_that_is_not_mapped_gets_an_event_a_log_line_and_a_metric(world):
    world.node()
    world.job("team-b", "forgotten")
    controller = world.start("kube", "run", "--enforce", f"--policy={world.policy_file}", MAP[0])
    assert list(until(lambda: world.events("team-b", "Unmapped", "Job"))) == ["forgotten"]
    controller.says("WARNING pods of the namespace team-b have the gate")
    assert controller.metric("giveway_pods", state="unmapped") == 1


def test_a_pod_reports_on_itself_alone_and_goes_as_soon_as_it_is_ready(world):
    world.write_policy(world.policy_file.read_text().replace('"root.a"]', '"root.a"]\ngrace = 3600'))
    world.node(gpus=2)
    world.fill("team-a", "cheap", "dear", serviceAccountName="giveway-report")
    world.submit("team-b", "claimant")
    controller = world.enforce()

    def report(name, metadata, **query):
        return itself("PATCH", f"{PODS.format('team-a')}/{name}", {"metadata": metadata}, **query)

    def is_narrowed():
        try:
            report("dear", {"annotations": {"giveway/ready": "true"}}, dryRun="All")
        except Refused as refusal:
            return "only on itself" in str(refusal)

    with applied(world, "reporting.yaml"):
        bound = "--bound-object-kind=Pod", "--bound-object-name=cheap"
        itself = world.plane.client(
            world.plane.kubectl("create", "token", "giveway-report", "-nteam-a", *bound).strip()
        )
        until(is_narrowed)
        for change in {"labels": {"protected": ""}}, {"annotations": {"giveway/restart-seconds": None}}:
            with pytest.raises(Refused, match="may change only its annotations"):
                report("cheap", change)
        assert list(until(world.warned)) == ["cheap"]
        report("cheap", {"annotations": {"giveway/checkpointed-at": at(0)}})
        world.settle(controller)
        assert not world.evicted()
        report("cheap", {"annotations": {"giveway/ready": "true"}})
    until(lambda: world.running("team-b"))
    assert world.evicted() == ["cheap"]
