"""One round: who is starved, and who dies for them."""

import pytest

from clusters import codes, kill_times, losses, victims
from fair_support import TWO, decide, world
from giveway import App, Cluster, Container, Node, Request
from giveway.testing import cluster_of, job

GPU, SLOT = {"gpu": 1}, {"slots": 1}


def starved(asks=10):
    return cluster_of(10, job("a", runs=10), job("b", asks=asks))


def owed(decision):
    return {each.app: each.amount for each in decision.owed}


def test_with_no_settings_it_acts_on_a_cluster_of_gpus_alone():
    decision = decide(cluster_of({"gpu": 8}, job("a", runs=8, size=GPU), job("b", asks=8, size=GPU)))
    assert owed(decision) == {"b": {"gpu": 4}}
    assert victims(decision) == ["a-8", "a-7", "a-6", "a-5"]
    assert {(victim.claimant, victim.kill_at) for victim in decision.victims} == {("b", 115)}


def test_it_acts_where_every_app_is_one_container():
    jobs = [job(f"a{n}", "a", runs=1, size=GPU) for n in range(8)] + [
        job(f"b{n}", "b", asks=1, size=GPU) for n in range(8)
    ]
    run = world(cluster_of({"gpu": 8}, *jobs)).until(300)
    assert kill_times(run) == [15] * 4
    assert run.cluster.queue_usage("root.b").used == {"gpu": 4}


def test_hadoops_floor_per_app_would_protect_them_all():
    jobs = [job(f"a{n}", "a", runs=1, size=GPU) for n in range(8)]
    assert not decide(cluster_of({"gpu": 8}, *jobs, job("b", asks=1, size=GPU)), per_app=True).victims


def test_apps_share_their_leaf():
    assert losses(decide(cluster_of(10, job("a", runs=10), job("new", "a", asks=9)))) == {"a": 5}


def test_the_room_below_a_leafs_share_is_divided_among_its_apps():
    cluster = cluster_of(
        12, job("a", runs=12), job("b", asks=9), job("b2", "b", asks=9), job("b3", "b", asks=1)
    )
    assert owed(decide(cluster)) == {"b": {"slots": 3}, "b2": {"slots": 2}, "b3": {"slots": 1}}


@pytest.mark.parametrize("per_app", [False, True])
def test_the_threshold_restores_only_part_of_a_share(per_app):
    assert losses(decide(starved(), threshold=0.6, per_app=per_app)) == {"a": 3}
    cluster = cluster_of(10, job("a", runs=7), job("b", runs=3, asks=2))
    assert codes(decide(cluster, threshold=0.6, per_app=per_app)) == {"b": "above-threshold"}


@pytest.mark.parametrize("per_app", [False, True])
def test_a_minimum_share_has_its_own_timeout(per_app):
    queues = {**TWO, "root.b": {"guarantee": {"slots": 2}}}
    assert losses(decide(starved(), queues, fair_timeout=-1, per_app=per_app)) == {"a": 2}
    assert codes(decide(starved(), queues, fair_timeout=-1, min_timeout=101, per_app=per_app)) == {
        "b": "timeout-running"
    }


def test_a_leaf_within_its_guarantee_loses_nothing_though_above_its_share_elsewhere():
    queues = {**TWO, "root.a": {"guarantee": {"gpu": 6}}}
    jobs = job("a", runs=6, size={"gpu": 1, "cpu": 2}), job("b", asks=6, size={"cpu": 1})
    assert not decide(cluster_of({"gpu": 8, "cpu": 12}, *jobs), queues).victims


@pytest.mark.parametrize(
    ("settings", "code", "cause"),
    [
        ({"preemption": False}, "preemption-off", "preemption"),
        ({"fair_timeout": -1}, "no-timeout", "fair_timeout"),
        ({"utilisation_gate": 1}, "below-utilisation", "utilisation_gate"),
        ({"utilisation_gate": 0.8, "gate_dimensions": ["memory"]}, "below-utilisation", "utilisation_gate"),
    ],
)
def test_a_wait_names_its_cause(settings, code, cause):
    (waiting,) = decide(starved(), **settings).waiting
    assert (waiting.reason.code, waiting.reason.settings[0].name) == (code, cause)


def test_a_queue_that_is_not_preemptable_is_named():
    assert codes(decide(starved(), {**TWO, "root.a": {"preemptable": False}})) == {"b": "not-preemptable"}


def test_free_room_counts():
    assert codes(decide(cluster_of(10, job("a", runs=6), job("b", asks=4)))) == {"b": "room-is-free"}
    cluster = cluster_of(10, job("a", runs=4, size={"slots": 2}), job("b", asks=1, size={"slots": 4}))
    assert losses(decide(cluster)) == {"a": 1}


def test_a_victims_surplus_serves_the_next_container_unless_told_not_to():
    cluster = cluster_of(16, job("a", runs=4, size={"slots": 4}), job("b", asks=2))
    assert losses(decide(cluster)) == {"a": 1}
    assert losses(decide(cluster, reuse_surplus=False)) == {"a": 2}


def two_nodes(**first):
    nodes = [Node("n1", SLOT, rack="r1"), Node("n2", SLOT, rack="r2")]
    containers = [Container("c1", "a", "n1", SLOT, **first), Container("c2", "a", "n2", SLOT)]
    return Cluster(nodes, [App("a", "root.a"), *job("b", asks=1)], containers)


def test_a_node_that_needs_no_master_wins():
    assert victims(decide(two_nodes())) == ["c1"]
    assert victims(decide(two_nodes(master=True))) == ["c2"]


def test_masters_can_be_spared():
    cluster = two_nodes(master=True)
    cluster.put(Container("c2", "a", "n2", SLOT, master=True))
    assert victims(decide(cluster)) == ["c1"]
    assert codes(decide(cluster, spare_masters=True)) == {"b": "master-spared"}


@pytest.mark.parametrize("where", [{"nodes": ["n2"]}, {"racks": ["r2"]}, {"nodes": ["n2"], "strict": True}])
def test_room_is_made_where_the_request_prefers(where):
    cluster = two_nodes()
    cluster.put(App("b", "root.b", [Request(SLOT, **where)]))
    assert victims(decide(cluster)) == ["c2"]


def test_nodes_that_another_app_has_reserved_can_be_passed_over():
    cluster = two_nodes()
    cluster.put(Container("place", "a", "n1", {}, reserved=True))
    assert victims(decide(cluster)) == ["c1"]
    assert victims(decide(cluster, avoid_reserved_nodes=True)) == ["c2"]


def test_nothing_dies_for_a_master_that_could_not_start():
    cluster = cluster_of(10, job("a", runs=10), [App("b", "root.b", [Request({"slots": 3}, master=True)])])
    assert codes(decide(cluster, master_share=0.2)) == {"b": "master-limit"}


def test_under_a_parent_at_its_limit_a_sibling_gives_way_although_there_is_idle_room():
    queues = {"root.p": {"limit": {"slots": 4}}, "root.p.x": {}, "root.p.y": {}}
    run = world(cluster_of(10, job("x", "p.x", runs=4), job("y", "p.y", asks=4)), queues).until(300)
    assert (run.running("x"), run.running("y"), len(run.kills)) == (2, 2, 2)
