"""Pools, devices, volumes and racks, with the real kube-scheduler."""

import pytest
from control_plane import DEPLOY, Refused, until
from kube_world import POLICY
from live_inventory import PATHS, Inventory

import kube_hardware as hw
from kube_objects import GPU


@pytest.fixture
def inventory(world):
    yield (inventory := Inventory(world.admin))
    world.clear()
    inventory.clear()


def nodes_of(world, namespace, count):
    """Wait until some pods run, and return their nodes."""
    until(lambda: len(world.running(namespace)) == count)
    return sorted(pod["spec"]["nodeName"] for pod in world.pods(namespace).values())


def two_full_nodes(world, key, dear, cheap):
    for name, cost in (dear, 50_000), (cheap, 1000):
        world.node(name, 1, {key: name})
        world.fill("team-a", f"on-{name}", on=name, cost=cost)


def test_a_pod_reclaims_in_the_pool_of_its_teams_guarantee(world):
    policy = POLICY.format(grace=1, patience=60, plugins="[plugins.capacity]", a=100, b=0)
    own = '[queues."root.{}".partitions.h100]\nguarantee = "{}%"\n'
    world.write_policy(policy + own.format("a", 0) + own.format("b", 100))
    two_full_nodes(world, "pool", "h100", "a100")
    world.submit("team-b", "claimant")
    world.enforce("--partition-by=pool")
    assert (nodes_of(world, "team-b", 1), world.evicted()) == (["h100"], ["on-h100"])


def test_dra_devices_are_reclaimed_by_claim_and_as_an_extended_resource(world, inventory):
    world.node(allocatable={"cpu": "32", "pods": "110"})
    spec = {"spec": {"devices": hw.device_requests(1, hw.is_model("h100"))}}
    templates = [hw.thing("ResourceClaimTemplate", "gpu", team, spec=spec) for team in ("team-a", "team-b")]
    inventory.add(hw.device_class(extendedResourceName=GPU), hw.device_slice("n1", *["h100"] * 4), *templates)
    by_claim = {"gpus": 0, "resourceClaims": [{"name": "gpu", "resourceClaimTemplateName": "gpu"}]}
    world.enforce()
    for cost, how in enumerate([by_claim, {}, by_claim, {}], 1):
        world.submit("team-a", f"a{cost}", cost=1000 * cost, **how)
    nodes_of(world, "team-a", 4)

    world.submit("team-b", "by-claim", **by_claim)
    world.submit("team-b", "extended")
    assert (nodes_of(world, "team-b", 2), world.evicted()) == (["n1", "n1"], ["a1", "a2"])


def test_room_is_made_in_a_volumes_zone_once_the_controller_may_see_volumes(world, inventory):
    two_full_nodes(world, hw.ZONE, "east", "west")
    inventory.add(*hw.bound_volume("data", "east"))
    world.submit("team-b", "db", volumes=hw.mounting("data"))
    role = "/apis/rbac.authorization.k8s.io/v1/clusterroles/giveway-observe"
    released = [
        each
        for each in world.admin("GET", role)["rules"]
        if {"pods", "poddisruptionbudgets"} & {*each["resources"]}
    ]
    world.admin("PATCH", role, {"rules": released})
    try:
        until(lambda: not may_list_volumes(world))
        controller = world.enforce()
        assert "cannot see its volumes" in until(lambda: world.events("team-b", "Waiting"))["db"][0]
        assert not world.warned() and controller.log.count("without PersistentVolume objects") == 1
    finally:
        world.plane.kubectl("apply", "-f", DEPLOY / "controller.yaml")
    assert (nodes_of(world, "team-b", 1), world.evicted()) == (["east"], ["on-east"])


def may_list_volumes(world):
    try:
        path = PATHS["PersistentVolume"]
        return world.plane.kubectl("get", "--raw", path, "--as=system:serviceaccount:giveway:giveway")
    except (AssertionError, Refused):
        return False


def test_a_gang_gets_one_rack_and_soft_rules_choose_among_idle_nodes(world):
    for name in "r1", "r2", "s1", "s2":
        world.node(name, 2, {"rack": name[0]})
    world.fill("team-a", "in-the-way", on="r1")
    world.job("team-b", "gang", 4, gang=4, labels={"app": "gang"}, affinity=hw.near({"app": "gang"}, "rack"))
    world.enforce()
    assert nodes_of(world, "team-b", 4) == ["s1", "s1", "s2", "s2"]

    softly = hw.spread({"app": "web"}, "name", "ScheduleAnyway")
    world.job("team-a", "web", 4, gpus=0, labels={"app": "web"}, topologySpreadConstraints=softly)
    assert nodes_of(world, "team-a", 5) == ["r1", "r1", "r2", "s1", "s2"]
