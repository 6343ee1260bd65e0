"""Ideal shares and targets with the plugin's own defaults."""

import pytest

from capacity_support import Greedy, decide
from clusters import losses, percentages, shares
from giveway import App, Container, Node, Request
from giveway.testing import cluster_of, job

HALVES = percentages(a=50, b=50)


def test_a_starved_queue_gets_its_guarantee_back_and_no_more():
    decision = decide(cluster_of(10, job("a", runs=10), job("b", asks=10)), HALVES)
    assert shares(decision) == {"a": 5, "b": 5}
    assert losses(decision) == {"a": 5}


def test_only_what_is_asked_for_is_taken():
    assert losses(decide(cluster_of(10, job("a", runs=10), job("b", asks=2)), HALVES)) == {"a": 2}


def test_idle_room_is_used_first():
    assert losses(decide(cluster_of(10, job("a", runs=8), job("b", asks=3)), HALVES)) == {"a": 1}


def test_nothing_dies_for_a_request_that_would_pass_the_guarantee():
    assert not decide(cluster_of(10, job("a", runs=10), job("b", asks=1, size={"slots": 6})), HALVES).victims


def test_the_surplus_stays_with_borrowers_in_proportion_to_their_guarantees():
    cluster = cluster_of(100, job("a", runs=50), job("b", runs=50), job("c", asks=10))
    decision = decide(cluster, percentages(a=10, b=30, c=60))
    assert shares(decision)["c"] == 10
    assert losses(decision) == {"a": 10}


def test_a_sibling_gives_way_before_a_cousin_whose_parent_is_within_its_guarantee():
    queues = {"root.p.x": {}, "root.p.y": {}, "root.q.x": {}, "root.q.y": {}}
    cluster = cluster_of(20, job("px", "p.x", runs=10), job("qx", "q.x", runs=10), job("py", "p.y", asks=5))
    assert losses(decide(cluster, queues)) == {"px": 5}


def test_queues_with_no_guarantee_share_what_is_left_equally():
    cluster = cluster_of(10, job("a", asks=4), job("y", runs=5), job("z", runs=5))
    assert losses(decide(cluster, percentages(a=100, y=0, z=0))) == {"y": 2, "z": 2}


@pytest.mark.parametrize("guarantee", ["0%", "10%"])
def test_others_make_up_for_a_queue_that_is_not_preemptable(guarantee):
    queues = {**percentages(a=40, b=40), "root.z": {"guarantee": guarantee, "preemptable": False}}
    cluster = cluster_of(10, job("a", runs=7), job("z", runs=3), job("b", asks=3))
    assert losses(decide(cluster, queues)) == {"a": 3}


def test_a_queue_above_its_limit_loses_though_nobody_waits():
    queues = {"root.a": {"guarantee": "50%", "limit": "70%"}, "root.b": {}}
    assert losses(decide(cluster_of(10, job("a", runs=10)), queues)) == {"a": 3}


def test_an_overfull_node_is_no_reason_to_kill():
    assert not decide(cluster_of(4, job("a", runs=8)), HALVES).victims


def test_the_scarce_dimension_is_given_back_in_full():
    size = {"gpu": 1, "cpu": 1}
    cluster = cluster_of({"gpu": 8, "cpu": 64}, job("a", runs=8, size=size), job("b", asks=8, size=size))
    assert losses(decide(cluster, HALVES)) == {"a": 4}


def test_a_dimension_that_the_guarantee_does_not_name_does_not_count():
    queues = {"root.a": {"guarantee": {"gpu": 4}}, "root.b": {"guarantee": {"gpu": 4}}}
    size = {"gpu": 1, "cpu": 8}
    cluster = cluster_of({"gpu": 8, "cpu": 32}, job("a", runs=4, size=size), job("b", asks=1, size=size))
    assert not decide(cluster, queues, Greedy(ignore_amounts=True)).victims


def test_the_floor_binds_a_selector_that_ignores_the_amounts():
    cluster = cluster_of(10, job("a", runs=10), job("b", asks=1))
    assert losses(decide(cluster, HALVES, Greedy(ignore_amounts=True))) == {"a": 5}


def test_the_last_victim_may_overshoot_the_floor():
    assert losses(decide(cluster_of(8, job("a", runs=1, size={"slots": 8}), job("b", asks=1)), HALVES)) == {
        "a": 1
    }


def test_what_is_already_stopping_counts_as_given_back():
    cluster = cluster_of(10, job("a", runs=9), job("b", asks=3))
    cluster.put(Container("leaving", "a", "n1", {"slots": 1}, stopping=110))
    assert losses(decide(cluster, HALVES)) == {"a": 2}


def test_each_partition_is_shared_out_by_itself():
    cluster = cluster_of(4, job("a", runs=4))
    cluster.put(Node("big1", {"slots": 4}, partition="big"), *job("a2", "a", runs=4, on="big1"))
    cluster.put(App("b", "root.b", [Request({"slots": 1}, 4, partition="big")]))
    decision = decide(cluster, HALVES)
    assert shares(decision, partition="big") == {"a": 2, "b": 2}
    assert losses(decision) == {"a2": 2}


def test_balance_shares_out_an_idle_guarantee():
    cluster = cluster_of(12, job("a", runs=8), job("b", runs=4, asks=9))
    queues = {"root.a": {}, "root.b": {}, "root.idle": {}}
    assert not decide(cluster, queues).victims
    assert losses(decide(cluster, queues, balance=True)) == {"a": 2}


def test_balance_kills_nothing_for_a_request_beyond_the_balanced_share():
    size = {"slots": 10}
    cluster = cluster_of(10, job("a", runs=1, size=size), job("b", asks=1, size=size))
    assert not decide(cluster, percentages(a=0, b=0), balance=True).victims


def test_the_least_served_queue_is_owed_first():
    cluster = cluster_of(12, job("a", runs=9), job("b", runs=2, asks=1), job("c", runs=1, asks=1))
    decide(cluster, {"root.a": {}, "root.b": {}, "root.c": {}}, selector := Greedy())
    assert [want.app for want in selector.claims[0].wants] == ["c", "b"]
