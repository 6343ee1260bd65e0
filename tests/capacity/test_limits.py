"""Throttles, user limits and master limits, and how each explains itself."""

import pytest

from capacity_support import decide
from clusters import codes, losses, percentages, victims
from giveway import App, Container, Request
from giveway.testing import cluster_of, job

HALVES = percentages(a=50, b=50)


def starved(asks=50):
    return cluster_of(100, job("a", runs=100), job("b", asks=asks))


def cause(decision, app):
    reason = next(waiting.reason for waiting in decision.waiting if waiting.app == app)
    return reason.code, str(reason.settings[0])


@pytest.mark.parametrize(
    ("settings", "lost"),
    [({}, 50), ({"budget": 0.1}, 10), ({"damping": 0.2}, 10), ({"budget": 0.1, "damping": 0.5}, 5)],
)
def test_throttles_slow_a_round_down(settings, lost):
    assert losses(decide(starved(), HALVES, **settings)) == {"a": lost}


def test_own_rounding_never_throttles_to_nothing():
    cluster = cluster_of(8, job("a", runs=2, size={"slots": 4}), job("b", asks=1))
    assert losses(decide(cluster, HALVES, budget=0.1, damping=0.2)) == {"a": 1}


def test_hadoops_damping_can_round_to_nothing():
    decision = decide(starved(asks=2), HALVES, damping=0.2, hadoop_rounding=True)
    assert cause(decision, "b") == ("throttled", "plugins.capacity.damping")


def test_hadoops_budget_of_a_tenth_of_eight_gpus_is_none():
    size = {"gpu": 1, "cpu": 8}
    cluster = cluster_of({"gpu": 8, "cpu": 64}, job("a", runs=8, size=size), job("b", asks=4, size=size))
    decision = decide(cluster, HALVES, budget=0.1, hadoop_rounding=True)
    assert cause(decision, "b") == ("round-budget", "plugins.capacity.budget")


def test_the_dead_zone_spares_a_queue_and_a_smaller_one_is_suggested():
    cluster, queues = starved(), percentages(a=92, b=8)
    decision = decide(cluster, queues, dead_zone=0.1)
    assert cause(decision, "b") == ("dead-zone", "plugins.capacity.dead_zone")
    smaller = decision.waiting[0].reason.settings[0].worth_trying
    assert losses(decide(cluster, queues, dead_zone=smaller)) == {"a": 8}


def test_observing_takes_nothing():
    decision = decide(starved(), HALVES, observe_only=True)
    assert not decision.victims
    assert cause(decision, "b") == ("observe-only", "plugins.capacity.observe_only")


def test_a_queue_that_is_not_preemptable_is_named():
    decision = decide(starved(), {**HALVES, "root.a": {"preemptable": False}})
    assert cause(decision, "b") == ("not-preemptable", 'queues."root.a".preemptable')


def test_a_queue_at_its_guarantee_is_pointed_to_balance():
    decision = decide(cluster_of(10, job("a", runs=5), job("b", runs=5, asks=1)), HALVES)
    assert cause(decision, "b") == ("at-guarantee", "plugins.capacity.balance")
    decision = decide(cluster_of(10, job("a", runs=5), job("b", runs=5, asks=1)), HALVES, balance=True)
    assert codes(decision) == {"b": "at-share"}


def test_a_queue_at_its_limit_is_told_so():
    queues = {**HALVES, "root.b": {"limit": "50%"}}
    decision = decide(cluster_of(10, job("b", runs=5, asks=1)), queues)
    assert cause(decision, "b") == ("at-limit", 'queues."root.b".limit')


def test_an_app_behind_others_is_told_so():
    cluster = cluster_of(10, job("a", runs=10), job("b", asks=5), job("late", "b", asks=1, submitted=9))
    assert codes(decide(cluster, HALVES)) == {"late": "behind-others"}


def test_free_room_needs_no_preemption():
    assert codes(decide(cluster_of(10, job("a", runs=6), job("b", asks=2)), HALVES)) == {"b": "room-is-free"}


def test_a_request_outside_the_guarantees_dimensions_is_not_owed():
    queues = {"root.a": {}, "root.b": {"guarantee": {"gpu": 4}}}
    cluster = cluster_of({"gpu": 8, "slots": 4}, job("a", runs=4), job("b", asks=1))
    assert codes(decide(cluster, queues)) == {"b": "not-guaranteed"}


def test_a_user_limit_caps_what_is_taken():
    assert losses(decide(starved(), HALVES, user_limit_factor=0.4)) == {"a": 20}


def test_a_user_at_the_limit_is_told_so():
    queues = {**HALVES, "root.b": {"capacity": {"user_limit_factor": 0.2}}}
    decision = decide(cluster_of(10, job("a", runs=9), job("b", runs=1, asks=3)), queues)
    assert cause(decision, "b") == ("user-limit", 'queues."root.b".capacity.user_limit_factor')


def test_a_users_weight_multiplies_the_limit():
    cluster = cluster_of(100, job("a", runs=100), job("b", asks=50, user="ann"))
    assert losses(decide(cluster, HALVES, user_limit_factor=0.2, user_weights={"ann": 1.5})) == {"a": 15}


def test_active_users_share_a_leaf():
    jobs = job("ann", "b", runs=30, asks=20, user="ann"), job("bob", "b", asks=5, user="bob")
    decision = decide(cluster_of(100, job("a", runs=70), *jobs), HALVES, min_user_percent=50)
    assert losses(decision) == {"a": 5}
    assert cause(decision, "ann") == ("user-limit", 'queues."root.b".capacity.min_user_percent')


def test_an_app_whose_master_is_over_the_limit_makes_no_demand():
    cluster = cluster_of(20, job("a", runs=20))
    cluster.put(
        *(App(f"b{n}", "root.b", [Request({"slots": 2}, master=True)], submitted=n) for n in range(4))
    )
    decision = decide(cluster, HALVES, master_limit=0.4)
    assert losses(decision) == {"a": 4}
    assert codes(decision) == {"b2": "master-limit", "b3": "master-limit"}


def test_masters_within_the_limit_are_spared():
    cluster = cluster_of(4, job("a"), job("b", asks=2))
    cluster.put(*(Container(f"m{n}", "a", "n1", {"slots": 1}, master=True, started=n) for n in range(4)))
    queues = percentages(a=50, b=50)
    assert victims(decide(cluster, queues)) == ["m3", "m2"]
    assert victims(decide(cluster, queues, master_limit=1.5)) == ["m3"]
    assert cause(decide(cluster, queues, master_limit=2), "b")[0] == "master-spared"


def test_the_fair_order_takes_from_the_app_that_uses_the_most():
    jobs = job("old", "a", runs=7, submitted=1), job("new", "a", runs=3, submitted=2), job("b", asks=1)
    assert losses(decide(cluster_of(10, *jobs), HALVES)) == {"new": 1}
    assert losses(decide(cluster_of(10, *jobs), HALVES, order="fair")) == {"old": 1}
