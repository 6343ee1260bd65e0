"""The optional passes, with the plugin's own arithmetic."""

import pytest

from capacity_support import decide, engine
from clusters import codes, losses, percentages, victims
from giveway import Cluster, Container, Node
from giveway.testing import cluster_of, job

HALVES = percentages(a=50, b=50)
BIG = {"slots": 3}


def reserved(started=0):
    """`a` fills n1 and all but one slot of n2, where `b` has reserved three."""
    cluster = Cluster([Node("n1", {"slots": 4}), Node("n2", {"slots": 4})])
    cluster.put(*job("a", runs=4, submitted=2), *job("old", "a", runs=3, on="n2", submitted=1))
    cluster.put(
        *job("b", asks=1, size=BIG), Container("place", "b", "n2", BIG, reserved=True, started=started)
    )
    return cluster


def test_the_reserved_pass_clears_the_reserved_node():
    decision = decide(reserved(), HALVES, reserved=True)
    assert [(victim.container.id, victim.claimant) for victim in decision.victims] == [
        ("old-3", "b"),
        ("old-2", "b"),
    ]
    assert losses(decide(reserved(), HALVES)) == {"a": 2}


def test_the_reserved_pass_takes_nothing_where_it_cannot_take_enough():
    decision = decide(reserved(), HALVES, reserved=True, budget=0.1)
    assert [victim.reason.code for victim in decision.victims] == ["greedy"]


def test_its_victims_keep_their_time_from_round_to_round():
    subject, cluster = engine(HALVES, reserved=True), reserved()
    decision = subject.decide(cluster, 115, subject.decide(cluster, 100).state)
    assert [victim.phase for victim in decision.victims] == ["kill", "kill"]


def outranking(**of_a):
    return {
        "root.a": {"guarantee": {"slots": 7}, **of_a},
        "root.b": {"capacity": {"priority": 1}, "preemptable": False},
    }


def test_a_higher_queue_takes_the_oldest_containers_even_from_within_a_guarantee():
    assert victims(decide(reserved(), outranking(), queue_priority=True)) == ["old-1", "old-2"]


def test_it_waits_for_the_delay():
    decision = decide(reserved(started=50), outranking(), queue_priority=True)
    assert (decision.victims, decision.wake) == ((), 110)


@pytest.mark.parametrize("of_a", [{"preemptable": False}, {"capacity": {"priority": 1}}])
def test_it_spares_an_equal_queue_and_one_that_is_not_preemptable(of_a):
    assert not decide(reserved(), outranking(**of_a), queue_priority=True).victims


def one_leaf(**urgent):
    return cluster_of(
        10, job("low", "a", runs=10, user="u"), job("urgent", "a", asks=3, submitted=1, **urgent)
    )


def test_a_more_important_app_takes_from_its_own_leaf():
    cluster = one_leaf(priority=1, user="u")
    assert losses(decide(cluster, {"root.a": {}}, intra_queue=True)) == {"low": 3}
    assert losses(decide(cluster, {"root.a": {}}, intra_queue=True, intra_queue_limit=0.2)) == {"low": 2}


def test_an_app_that_could_is_told_that_it_is_off():
    (waiting,) = decide(
        one_leaf(priority=1), {"root.a": {"capacity": {"intra_queue": False}}}, intra_queue=True
    ).waiting
    assert 'queues."root.a".capacity.intra_queue' in map(str, waiting.reason.settings[:3])


def test_an_equal_app_of_the_same_user_takes_nothing():
    assert codes(decide(one_leaf(user="u"), {"root.a": {}}, intra_queue=True)) == {"urgent": "at-guarantee"}


def test_a_user_above_the_limit_gives_way_to_another():
    settings = {"intra_queue": True, "intra_queue_order": "user_limit", "min_user_percent": 50}
    assert losses(decide(one_leaf(user="v"), {"root.a": {}}, **settings)) == {"low": 3}


@pytest.mark.parametrize(
    ("cluster", "queues", "settings", "lost"),
    [
        (one_leaf(priority=1, user="u"), {"root.a": {}}, {"intra_queue": True}, {"low": 3}),
        (cluster_of(10, job("a", runs=8)), {"root.a": {"limit": "50%"}, "root.b": {}}, {}, {"a": 3}),
        (cluster_of(10, job("a", runs=5)), {"root.a": {"limit": "50%"}, "root.b": {}}, {}, {}),
        (cluster_of(4, job("a", runs=6), job("b", asks=1)), HALVES, {}, {"a": 3}),
    ],
    ids=["within a leaf", "above a limit", "at a limit", "overfull"],
)
def test_a_round_that_need_not_explain_takes_the_same(cluster, queues, settings, lost):
    subject = engine(queues, **settings)
    assert losses(subject.decide(cluster, 0, explain=False)) == losses(subject.decide(cluster, 0)) == lost
