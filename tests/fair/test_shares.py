import pytest

from clusters import codes, shares
from fair_support import decide, engine
from giveway import Node
from giveway.testing import cluster_of, job


def busy(*queues):
    return cluster_of(120, *(job(queue, asks=1) for queue in queues))


def test_active_queues_share_by_weight_whatever_their_demand():
    queues = {"root.a": {"weight": 3}, "root.b": {}, "root.idle": {"weight": 4}}
    assert shares(decide(busy("a", "b"), queues)) == {"a": 90, "b": 30, "idle": 0}


def test_the_steady_share_takes_every_queue_as_active():
    tree = engine({"root.a": {"weight": 3}, "root.b": {}, "root.idle": {"weight": 4}}).queues(busy("a"), 0)
    assert [tree.quota(leaf).steady["slots"] for leaf in tree.leaves] == [45, 15, 60]


@pytest.mark.parametrize(
    ("a", "share"),
    [
        ({"guarantee": {"slots": 100}}, 100),
        ({"guarantee": "75%"}, 90),
        ({"limit": {"slots": 20}}, 20),
        ({"guarantee": {"slots": 30}, "limit": {"slots": 20}}, 20),
        ({"guarantee": {"slots": 10}, "weight": 0}, 10),
    ],
)
def test_minimums_and_maximums_bound_a_share(a, share):
    assert shares(decide(busy("a", "b"), {"root.a": a, "root.b": {}})) == {"a": share, "b": 120 - share}


def test_minimums_beyond_the_cluster_are_scaled_down_unless_told_not_to():
    queues = {"root.a": {"guarantee": {"slots": 180}}, "root.b": {"guarantee": {"slots": 60}}}
    assert shares(decide(busy("a", "b"), queues)) == {"a": 90, "b": 30}
    assert shares(decide(busy("a", "b"), queues, scale_guarantees=False)) == {"a": 180, "b": 60}


def test_a_parent_divides_its_share_among_its_children():
    queues = {"root.a": {}, "root.p.x": {}, "root.p.y": {"weight": 2}}
    assert shares(decide(busy("a", "p.x", "p.y"), queues)) == {"a": 60, "p.x": 20, "p.y": 40}


def test_the_policy_fair_divides_memory_alone():
    cluster = cluster_of({"memory": 8, "gpu": 2}, job("a", asks=1, size={"memory": 1}))
    assert decide(cluster, policy="fair").shares[0].due == {"memory": 8}
    assert decide(cluster).shares[0].due == {"memory": 8, "gpu": 2}


def test_hadoop_takes_a_percentage_limit_of_the_whole_cluster():
    queues = {"root.p": {"limit": "50%"}, "root.p.x": {"limit": "50%"}}
    assert engine(queues).queues(busy(), 0).quota("root.p.x").limit == {"slots": 30}
    assert engine(queues, hadoop_rounding=True).queues(busy(), 0).quota("root.p.x").limit == {"slots": 60}


def test_each_partition_is_shared_among_those_who_are_active_in_it():
    cluster = busy("a")
    cluster.put(Node("big1", {"slots": 8}, partition="big"), *job("b", runs=1, on="big1"))
    decision = decide(cluster)
    assert (shares(decision), shares(decision, partition="big")) == ({"a": 120, "b": 0}, {"a": 0, "b": 8})


@pytest.mark.parametrize("limit", [{"max_apps": 1}, {"max_apps_per_user": 1}, {"max_apps_of_users": {"": 1}}])
def test_an_app_past_a_running_limit_has_no_share(limit):
    decision = decide(cluster_of(10, job("a", runs=10), job("b", asks=5, submitted=1)), **limit)
    assert shares(decision) == {"a": 10, "b": 0}
    assert codes(decision) == {"b": "app-limit"}
