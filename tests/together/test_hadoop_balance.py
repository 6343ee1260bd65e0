"""The scenarios of Hadoop's own tests of balancing, through the Python API."""

from clusters import losses, percentages, shares
from giveway import Engine
from giveway.testing import cluster_of, job

MIB = {"memory": 1}


def hundred_slots(first_asks=30, **settings):
    cluster = cluster_of(
        {"memory": 100},
        job("a", runs=10, asks=first_asks, size=MIB),
        job("b", runs=40, asks=30, size=MIB),
        job("c", runs=50, asks=30, size=MIB),
    )
    engine = Engine(
        {"capacity": {"hadoop_rounding": True, **settings}, "fifo": {}},
        queues=percentages(a=30, b=30, c=30, d=10),
        dimensions=["memory"],
    )
    return engine.decide(cluster, 0)


def two_dimensions(**settings):
    unit = {"memory": 1, "vcores": 1}
    cluster = cluster_of(
        {"memory": 100, "vcores": 100},
        job("a", runs=40, size=unit),
        job("more-a", "a", asks=10, size={"memory": 7, "vcores": 4}),
        job("b", runs=60, size=unit),
        job("more-b", "b", asks=50, size={"memory": 1, "vcores": 2}),
    )
    capacity = {"hadoop_rounding": True, "balance": True, **settings}
    return Engine({"capacity": capacity, "fifo": {}}, queues=percentages(a=60, b=40)).decide(cluster, 0)


def test_the_first_queue_gets_its_guarantee_and_the_others_keep_the_idle_one():
    decision = hundred_slots()
    assert shares(decision, "memory") == {"a": 30, "b": 35, "c": 35, "d": 0}
    assert losses(decision) == {"b": 5, "c": 15}


def test_balance_shares_the_idle_guarantee_among_all_three():
    decision = hundred_slots(balance=True)
    assert shares(decision, "memory") == {"a": 33, "b": 33, "c": 33, "d": 0}
    assert losses(decision) == {"b": 7, "c": 17}


def test_balance_gives_a_queue_no_more_than_it_asks_for():
    decision = hundred_slots(first_asks=6, balance=True)
    assert shares(decision, "memory") == {"a": 16, "b": 42, "c": 42, "d": 0}
    assert losses(decision) == {"c": 8}


def test_by_dominant_share_hadoop_takes_one_victim_too_many():
    decision = two_dimensions(overpick=True)
    assert shares(decision, "memory") == shares(decision, "vcores") == {"a": 60, "b": 40}
    assert losses(decision) == {"b": 21}
    assert losses(two_dimensions()) == {"b": 20}


def test_the_balance_pass_has_its_own_wait():
    decision = two_dimensions(overpick=True, balance_wait=60)
    assert [victim.kill_at for victim in decision.victims] == [15] * 20 + [60]
    assert str(decision.victims[-1].reason.settings[0]) == "plugins.capacity.balance_wait"
