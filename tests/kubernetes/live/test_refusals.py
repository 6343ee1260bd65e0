import itertools
import time

import pytest
from control_plane import Refused, until
from kube_world import LEASE, PODS, STATE

from kube_objects import GATE

SERVICE = {"tier": "service"}


@pytest.fixture
def forbid(world):
    """Have the API server refuse something that the controller cannot foresee. It returns what lifts that."""

    def forbid(resource, operation, allowed, probe):
        rule = {"apiGroups": [""], "apiVersions": ["v1"], "operations": [operation], "resources": [resource]}
        policy = {"matchConstraints": {"resourceRules": [rule]}, "validations": [{"expression": allowed}]}
        for kind, spec in zip(
            kinds, [policy, {"policyName": "test", "validationActions": ["Deny"]}], strict=True
        ):
            world.admin("POST", kind, {"metadata": {"name": "test"}, "spec": spec})
        probes.append(probe)
        until(lambda: is_refused(probe))
        return lift

    def lift():
        for kind in kinds:
            world.admin("DELETE", kind, fieldSelector="metadata.name=test")
        until(lambda: not any(map(is_refused, probes)))

    def is_refused(probe):
        try:
            world.admin(*probe, dryRun="All")
        except Refused as refusal:
            return "ValidatingAdmissionPolicy 'test'" in str(refusal)

    group, probes = "/apis/admissionregistration.k8s.io/v1", []
    kinds = [f"{group}/validatingadmissionpolicies", f"{group}/validatingadmissionpolicybindings"]
    yield forbid
    lift()


def patch_of(namespace, name):
    return "PATCH", f"{PODS.format(namespace)}/{name}", {"metadata": {"labels": {"probe": ""}}}


def eviction_of(name):
    return (
        "POST",
        f"{PODS.format('team-a')}/{name}/eviction",
        {"apiVersion": "policy/v1", "kind": "Eviction", "metadata": {"name": name}},
    )


def test_victims_are_chosen_within_disruption_budgets(world):
    world.node(gpus=6)
    world.fill("team-a", "s1", "s2", "s3", labels=SERVICE)
    world.fill("team-a", "twice", labels={"one": "", "two": ""}, cost=1)
    world.fill("team-a", "dear1", "dear2", cost=50_000)
    world.budget("service", SERVICE, minAvailable=2)
    world.budget("one", {"one": ""}, minAvailable=0)
    world.budget("two", {"two": ""}, minAvailable=0)
    world.policy(b=90)
    for name in "b1", "b2", "b3", "b4":
        world.submit("team-b", name)
    controller = world.enforce()
    until(lambda: len(world.running("team-b")) == 3)
    world.settle(controller)

    assert world.evicted() == ["dear1", "dear2", "s1"]
    assert sorted(world.events("team-a", "GivingWay")) == world.evicted()
    assert not world.evicted(429) and not world.evicted(500)
    [waiting] = world.gated("team-b")
    assert "disruption budget" in world.events("team-b", "Waiting")[waiting][-1]


def test_a_budget_that_comes_after_the_warning_moves_it_to_another_pod(world):
    world.policy(grace=600)
    world.node(gpus=2)
    world.fill("team-a", "service", labels=SERVICE)
    world.fill("team-a", "dear", cost=50_000)
    world.submit("team-b", "claimant")
    world.enforce()
    assert list(until(world.warned)) == ["service"]
    world.budget("service", SERVICE, minAvailable=1)
    until(lambda: list(world.warned()) == ["dear"])


def test_a_refused_eviction_leads_to_another_victim(world, forbid):
    world.node(gpus=2)
    world.fill("team-a", "kept", "dearer")
    forbid("pods/eviction", "CREATE", "request.name != 'kept'", eviction_of("kept"))
    world.submit("team-b", "claimant")
    world.enforce("--evictions-per-hour=1")
    until(lambda: world.running("team-b"))
    assert (world.evicted(422), world.evicted()) == (["kept"], ["dearer"])
    assert world.running("team-a") == {"kept"} and not world.warned()


def test_a_gang_of_which_one_member_is_refused_is_left_whole(world, forbid):
    world.node(gpus=2)
    world.job("team-a", "pair", 2, gang=2)
    controller = world.enforce("--no-suspend")
    gang = until(lambda: len(running := world.running("team-a")) == 2 and running)
    forbid("pods/eviction", "CREATE", f"request.name != '{max(gang)}'", eviction_of(max(gang)))
    world.submit("team-b", "claimant")
    until(lambda: world.events("team-a", "Spared").keys() == gang)
    world.settle(controller)
    assert world.running("team-a") == gang and not world.evicted()


def test_a_gang_of_which_one_member_cannot_be_admitted_leaves_its_room_to_others(world):
    world.node(gpus=2)
    world.job("team-a", "pair", 2, gang=2)
    gang = until(lambda: len(gated := world.gated("team-a")) == 2 and gated)
    padding = {"metadata": {"annotations": {"padding": "x" * (2**18 - 40)}}}
    world.tenant("PATCH", f"{PODS.format('team-a')}/{max(gang)}", padding)
    world.submit("team-a", "later", 2)
    world.enforce().says(f"{max(gang)}: 422 .*annotations: Too long")
    until(lambda: world.running("team-a") == {"later"})
    assert world.gated("team-a") == gang
    assert list(world.events("team-a", "PassedOver")) == [max(gang)]


def test_a_gang_whose_admission_was_cut_short_keeps_its_room(world, forbid):
    world.policy(patience=5)
    world.node(gpus=2)
    world.submit("team-a", "ahead", schedulingGates=[GATE, {"name": "own"}])
    time.sleep(1)  # so that it is the older
    world.job("team-a", "pair", 2, gang=2)
    gang = until(lambda: len(gated := world.gated("team-a") - {"ahead"}) == 2 and gated)
    is_trial = "request.dryRun && request.userInfo.username != 'admin'"
    allowed = f"{is_trial} || request.name != '{max(gang)}'"
    lift = forbid("pods", "UPDATE", allowed, patch_of("team-a", max(gang)))
    first = world.enforce()
    first.says(f"{max(gang)}: 422")
    first.kill()
    lift()
    assert world.gated("team-a") == {"ahead", max(gang)}

    world.tenant("PATCH", PODS.format("team-a") + "/ahead", {"spec": {"schedulingGates": [GATE]}})
    world.admin("PATCH", LEASE, {"spec": None})
    world.enforce()
    assert until(lambda: len(running := world.running("team-a")) == 2 and running) == gang


def test_no_room_stays_held_for_a_claimant_that_cannot_be_admitted(world, forbid):
    world.node(gpus=2)
    world.fill("team-a", "a1", "a2")
    world.submit("team-a", "next")
    world.submit("team-b", "claimant")
    forbid("pods", "UPDATE", "request.name != 'claimant'", patch_of("team-b", "claimant"))
    world.enforce().says("admitted team-a/next")
    until(lambda: world.running("team-a") == {"a2", "next"}, 30)
    assert "nominatedNodeName" not in world.pods("team-b")["claimant"]["status"]


def test_evictions_are_capped_by_round_and_by_hour_across_a_restart(world):
    world.node(gpus=8)
    world.fill("team-a", *(f"a{n}" for n in range(8)))
    for n in range(4):
        world.submit("team-b", f"b{n}")
    caps = "--evictions-per-round=1", "--evictions-per-hour=3"
    first = world.enforce(*caps)
    until(lambda: len(world.running("team-b")) == 3)
    first.process.terminate()
    assert first.process.wait(60) == 0
    second = world.enforce(*caps)
    world.settle(second)

    assert world.evicted() == ["a0", "a1", "a2"] and not world.warned()
    [waiting] = world.gated("team-b")
    assert "the cap of 3 evictions an hour" in world.events("team-b", "Waiting")[waiting][-1]
    # Each round saves the state before it acts.
    calls = [
        write["objectRef"].get("subresource", write["objectRef"]["resource"]) for write in world.writes()
    ]
    calls = [call for call in calls if call in ("configmaps", "eviction")]
    assert all(before == "configmaps" for before, call in itertools.pairwise(calls) if call == "eviction")


def test_nothing_is_done_while_the_state_cannot_be_saved(world, forbid):
    world.node()
    controller = world.enforce()
    controller.says("in step with")
    forbid("configmaps", "UPDATE", "request.name != 'giveway-state'", ("PATCH", STATE, {"data": {"a": "b"}}))
    world.submit("team-a", "waits")
    controller.says("nothing is done while the state cannot be saved")
    assert world.gated("team-a") == {"waits"}
    assert controller.get("/healthz").status_code == 200
