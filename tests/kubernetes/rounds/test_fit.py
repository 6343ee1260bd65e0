"""Starts and evictions obey volumes, devices and the rules between pods."""

import pytest

import kube_hardware as hw
from kube_hardware import HOST, ZONE, apart, borrowers, host, labelled, near, places, replicas, spread
from kube_objects import affinity, asking, pod
from kube_rounds import Rounds

ZONES = [host("e1", zone="east"), host("w1", zone="west")]
RACKS = [host(f"{rack}{index}", rack=rack) for rack in "rs" for index in (1, 2)]
WEB = {"app": "web"}
EVERYWHERE = {"namespaceSelector": {}}


def nodes_of(rounds, job):
    return sorted(node for name, node in places(rounds).items() if name.startswith(job))


def zonal(*pods, inventory):
    rounds = Rounds(ZONES, *pods, pod("db", "team-b", volumes=hw.mounting("data")))
    rounds.inventory = inventory
    return rounds


def test_room_is_made_in_the_zone_of_a_pods_volume():
    rounds = zonal(*borrowers("e1", cost=900), *borrowers("w1"), inventory=hw.bound_volume("data", "east"))
    assert (rounds.give_way().evicted, places(rounds)["db"]) == (["e1-0"], "e1")


def test_each_pod_of_an_app_goes_to_its_own_volume():
    pods = [pod(zone, "team-b", job="db", volumes=hw.mounting(zone)) for zone in ("east", "west")]
    rounds = Rounds(ZONES, *pods)
    rounds.inventory = [*hw.bound_volume("east", "east"), *hw.bound_volume("west", "west")]
    assert places(rounds.round()) == {"east": "e1", "west": "w1"}


def test_a_pod_whose_volumes_cannot_be_seen_takes_only_idle_room():
    rounds = zonal(*borrowers("e1"), *borrowers("w1"), inventory=None).round()
    assert not rounds.warned and "cannot see its volumes" in rounds.events("Waiting")["db"]
    assert "db" in rounds.stop("w1-0").exit().round().running
    assert "affinity" not in rounds.pods["db"]["spec"]


def test_a_pod_whose_claim_is_missing_waits_and_says_so():
    rounds = zonal(inventory=[]).round()
    assert rounds.gated == {"db"} and "claims is missing" in rounds.events("Waiting")["db"]


@pytest.mark.parametrize("extended", [False, True])
def test_dra_devices_are_reclaimed(extended):
    def user(name, namespace, **more):
        return pod(name, namespace, containers=[asking({})], resourceClaims=hw.claiming(name), **more)

    claimant = pod("b", "team-b") if extended else user("b", "team-b")
    rounds = Rounds(
        [host("n1", 0)], user("a0", "team-a", on="n1", age=9), user("a1", "team-a", on="n1"), claimant
    )
    held = [hw.device_claim(f"a{index}", "team-a", on="n1", has=[index]) for index in (0, 1)]
    resource = {"extendedResourceName": hw.GPU} if extended else {}
    rounds.inventory = [
        *held,
        hw.device_claim("b"),
        hw.device_class(**resource),
        hw.device_slice("n1", "x", "x"),
    ]
    assert rounds.give_way().evicted == ["a0"] and rounds.gated == {"b"}
    del rounds.inventory[0]  # the claim is given up some time after its pod has gone
    assert rounds.round(after=1).running == {"a1", "b"} and not rounds.warned


CLASHES = {
    "port": ({"port": 80}, {"port": 80}),
    "theirs": ({"affinity": apart(WEB, **EVERYWHERE)}, {}),
    "its own": ({}, {"affinity": apart({"app": "old"}, **EVERYWHERE)}),
}


def clashing(kind, namespace="team-a"):
    old, new = CLASHES[kind]
    dear = {"giveway/restart-seconds": "9000"}
    return (
        labelled("old", namespace, {"app": "old"}, on="e1", annotations=dear, **old),
        labelled("new", "team-b", WEB, **new),
    )


@pytest.mark.parametrize("kind", CLASHES)
def test_a_newcomer_avoids_the_node_that_would_refuse_it(kind):
    rounds = Rounds(ZONES, *clashing(kind)).round()
    assert places(rounds)["new"] == "w1" and not rounds.warned


@pytest.mark.parametrize("kind", CLASHES)
@pytest.mark.parametrize("others", [0, 1])
def test_a_borrower_that_is_in_the_way_is_the_victim(kind, others):
    rounds = Rounds(ZONES[:1], *clashing(kind), *borrowers("e1", others), b=100).give_way()
    assert rounds.evicted == ["old"] and "new" in rounds.running


@pytest.mark.parametrize("kind", CLASHES)
def test_nobody_is_evicted_beside_a_pod_that_is_in_the_way_and_stays(kind):
    rounds = Rounds(ZONES[:1], *clashing(kind, "unmapped"), *borrowers("e1", 1), b=100).round()
    assert not rounds.warned and rounds.gated == {"new"}


@pytest.mark.parametrize("rule", [{"port": 80}, {"affinity": apart(WEB)}])
@pytest.mark.parametrize("gang", [False, True])
def test_pods_that_cannot_share_a_node_are_not_given_one_in_the_same_round(rule, gang):
    assert nodes_of(Rounds(RACKS, *replicas("web", 4, gang=gang, **rule)).round(), "web") == [
        "r1",
        "r2",
        "s1",
        "s2",
    ]
    assert len(Rounds(RACKS, *replicas("web", 5, gang=gang, **rule)).round().running) == (0 if gang else 4)


def test_room_is_made_on_a_node_for_each_pod_of_a_gang_with_a_host_port():
    pods = *borrowers("e1"), *borrowers("w1", cost=900), *replicas("web", 2, gang=True, port=80)
    rounds = Rounds(ZONES, *pods).give_way()
    assert (sorted(rounds.evicted), nodes_of(rounds, "web")) == (["e1-0", "w1-0"], ["e1", "w1"])


RULES_ACROSS_RACKS = [{"affinity": apart(WEB, "rack")}, {"topologySpreadConstraints": spread(WEB, "rack")}]


@pytest.mark.parametrize("rule", RULES_ACROSS_RACKS)
@pytest.mark.parametrize("gang", [False, True])
def test_pods_that_start_together_are_spread_over_domains(rule, gang):
    rounds = Rounds(RACKS, *replicas("web", 2, gang=gang, **rule)).round()
    assert [node[0] for node in nodes_of(rounds, "web")] == ["r", "s"]


@pytest.mark.parametrize("rule", RULES_ACROSS_RACKS)
def test_room_is_made_in_one_domain_after_another(rule):
    full = [
        each
        for node in RACKS
        for each in borrowers(node["metadata"]["name"], cost=900 * ("s" in str(node["metadata"]["name"])))
    ]
    rounds = Rounds(RACKS, *full, *replicas("web", 2, **rule)).give_way().give_way()
    assert [node[0] for node in nodes_of(rounds, "web")] == ["r", "s"] and len(rounds.evicted) == 2


def test_a_gang_that_its_rules_would_split_neither_starts_nor_blocks_nor_evicts():
    gang = replicas("web", 3, gang=True, affinity=apart(WEB, "rack"), age=900)
    rounds = Rounds(RACKS, *gang, *replicas("other", 8, "team-a"), b=100).round()
    assert rounds.gated == {"web0", "web1", "web2"}
    assert not rounds.round(after=1).warned and "affinities" in rounds.events("Waiting")["web0"]


def test_the_pod_that_a_claimant_must_be_near_is_not_its_victim():
    cache = labelled("cache", labels={"app": "cache"}, on="e1")
    claimant = labelled("new", "team-b", affinity=near({"app": "cache"}, **EVERYWHERE))
    rounds = Rounds(ZONES, cache, *borrowers("e1", 1, cost=900), *borrowers("w1"), claimant).give_way()
    assert (rounds.evicted, places(rounds)["new"]) == (["e1-0"], "e1")


IN_ONE_RACK = {
    "affinity": {"affinity": near(WEB, "rack")},
    "annotation": {"annotations": {"giveway/topology": "rack"}},
}


@pytest.mark.parametrize("rule", IN_ONE_RACK.values(), ids=IN_ONE_RACK)
@pytest.mark.parametrize("plugins", ["", "[plugins.topology]"])
def test_a_gang_starts_whole_in_the_rack_that_is_free(rule, plugins):
    rounds = Rounds(RACKS, *borrowers("r1", 1), *replicas("web", 4, gang=True, **rule), plugins=plugins)
    assert nodes_of(rounds.round(), "web") == ["s1", "s1", "s2", "s2"]


@pytest.mark.parametrize("rule", IN_ONE_RACK.values(), ids=IN_ONE_RACK)
def test_one_rack_is_freed_for_a_gang(rule):
    full = *borrowers("r1"), *borrowers("r2", cost=9000), *borrowers("s1", cost=50), *borrowers("s2", cost=50)
    rounds = Rounds(RACKS, *full, *replicas("web", 4, gang=True, **rule)).give_way()
    assert nodes_of(rounds, "web") == ["s1", "s1", "s2", "s2"] and len(rounds.evicted) == 4


def test_a_level_can_be_any_label_of_the_nodes():
    gang = replicas("web", 2, gang=True, annotations={"giveway/topology": ZONE})
    assert nodes_of(Rounds(ZONES, *borrowers("e1", 1), *gang).round(), "web") == ["w1", "w1"]


def test_a_label_that_only_looks_like_a_level_binds_nobody_unless_the_plugin_is_listed():
    pods = (
        labelled("replica", labels={"topology": "primary"}),
        *replicas("web", 2, gang=True, affinity=near(WEB, "rack")),
    )
    assert not Rounds(RACKS, *pods).round().gated
    assert Rounds(RACKS, *pods, plugins="[plugins.topology]").round().gated == {"replica"}


def test_workers_start_together_with_the_master_that_they_must_be_near():
    gang = {"job": "j", "annotations": {"giveway/gang": "3"}}
    workers = [
        labelled(f"w{index}", affinity=near({"role": "master"}, "rack"), age=900, **gang) for index in (0, 1)
    ]
    master = labelled("master", labels={"role": "master"}, **gang)
    rounds = Rounds(RACKS, *borrowers("r1"), *workers, master).round()
    assert {places(rounds)[name][0] for name in ("master", "w0", "w1")} == {"s"}


def test_each_part_of_a_gang_finds_a_rack_of_its_own():
    gang = {"job": "j", "annotations": {"giveway/gang": "7"}}
    pods = [
        labelled(
            f"{part}{index}", labels={"part": part}, affinity=near({"part": part}, "rack"), age=age, **gang
        )
        for part, count, age in [("x", 4, 900), ("y", 3, 800)]
        for index in range(count)
    ]
    rounds = Rounds(RACKS, *borrowers("r1", 1), *pods).round()
    assert (nodes_of(rounds, "x"), nodes_of(rounds, "y")) == (["s1", "s1", "s2", "s2"], ["r1", "r2", "r2"])


def test_a_static_pod_is_no_victim():
    static = borrowers("e1", metadata={"annotations": {"kubernetes.io/config.mirror": "abc"}})
    assert not Rounds(ZONES[:1], *static, pod("claimant", "team-b")).round().warned


# Soft preferences

SOFTLY_APART = {"podAntiAffinity": {hw.PREFERRED: [{"weight": 10, "podAffinityTerm": hw.pod_term(WEB)}]}}
MODELS = [host("a", model="a100"), host("h", 4, model="h100")]


@pytest.mark.parametrize("gang", [False, True])
@pytest.mark.parametrize(
    "rule", [{"topologySpreadConstraints": spread(WEB, HOST, "ScheduleAnyway")}, {"affinity": SOFTLY_APART}]
)
def test_replicas_that_prefer_it_are_spread(rule, gang):
    assert len(set(nodes_of(Rounds(RACKS, *replicas("web", 3, gang=gang, **rule)).round(), "web"))) == 3
    assert not Rounds(RACKS, *replicas("web", 8, gang=gang, **rule)).round().gated


@pytest.mark.parametrize("options", [{}, {"partition_by": "model"}])
@pytest.mark.parametrize("model", ["a100", "h100"])
def test_a_preferred_node_is_taken_while_it_idles(model, options):
    rounds = Rounds(MODELS, *replicas("web", 5, affinity=hw.prefers("model", model)), **options).round()
    assert nodes_of(rounds, "web") == list("aahhh" if model == "a100" else "ahhhh")


def test_nobody_is_evicted_for_a_preference():
    rounds = Rounds(MODELS, *borrowers("h", 4), *replicas("web", 1, affinity=hw.prefers("model", "h100")))
    assert nodes_of(rounds.round(), "web") == ["a"] and not rounds.warned


@pytest.mark.parametrize("tainted", "ah")
def test_a_node_with_a_soft_taint_is_the_last_choice(tainted):
    taints = [{"key": "leaving", "effect": "PreferNoSchedule"}]
    nodes = [host(name, taints=taints if name == tainted else ()) for name in "ah"]
    assert nodes_of(Rounds(nodes, *replicas("web", 3)).round(), "web").count(tainted) == 1


def test_a_running_pods_preference_counts_too():
    shy = labelled("shy", "team-b", on="a", affinity=SOFTLY_APART)
    assert nodes_of(Rounds(MODELS, shy, *replicas("web", 1)).round(), "web") == ["h"]


def test_a_preference_does_not_take_room_that_is_held_for_another():
    big = labelled("big", gpus=4, age=900)
    pods = *borrowers("h", 1), big, *replicas("web", 1, "team-a", affinity=hw.prefers("model", "h100"))
    rounds = Rounds(MODELS, *pods, plugins="[plugins.backfill]\nafter = 0", b=0).round()
    assert nodes_of(rounds, "web") == ["a"]


# Moves


def scattered(volume_zone=None, **more):
    """A pod within its guarantee in each zone, and a claimant for the whole node in the east."""
    movers = [labelled("mover", labels=WEB, job="m", **more), labelled("other", on="w1")]
    rounds = Rounds(ZONES[:1], movers[0], plugins="move_within = 86400")
    rounds.inventory = hw.bound_volume("data", volume_zone, "team-a")
    rounds.round().nodes.append(ZONES[1])
    rounds.add(movers[1], labelled("big", "team-b", gpus=2, nodeSelector={ZONE: "east"}))
    return rounds.round(after=1)


@pytest.mark.parametrize(
    ("rules", "moves"),
    [
        ({}, True),
        ({"affinity": affinity(hw.among(ZONE, "east", "west"))}, True),
        ({"affinity": affinity(hw.among(ZONE, "east"))}, False),
        ({"nodeSelector": {ZONE: "east"}}, False),
        ({"volumes": hw.mounting("data")}, True),
        ({"volumes": hw.mounting("data"), "volume_zone": "east"}, False),
        ({"port": 80}, False),
    ],
)
def test_a_pod_moves_only_to_a_node_that_its_replacement_can_use(rules, moves):
    assert list(scattered(**rules).warned) == (["mover"] if moves else [])
