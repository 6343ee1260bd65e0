"""Guarantees and limits under `hadoop_rounding`."""

from capacity_support import engine
from clusters import percentages
from giveway import Node
from giveway.testing import cluster_of

MEMORY = {"memory": 102400}


def in_force(queues, cluster=None, **settings):
    return engine(queues, hadoop_rounding=True, **settings).queues(cluster or cluster_of(MEMORY), 0)


def test_a_percentage_keeps_the_error_of_a_32_bit_float():
    queues = percentages(a=2, b=98)
    assert in_force(queues).quota("root.a").guarantee == {"memory": 2047}
    assert engine(queues).queues(cluster_of(MEMORY), 0).quota("root.a").guarantee == {"memory": 2048}


def test_weights_divide_the_parent():
    tree = in_force({"root.a": {"weight": 3}, "root.b": {}})
    assert [tree.quota(name).guarantee["memory"] for name in tree.leaves] == [76800, 25600]


def test_limits_multiply_down_from_the_roots():
    tree = in_force({"root": {"limit": "50%"}, "root.a": {"limit": "50%"}})
    assert tree.quota("root").limit == MEMORY
    assert tree.quota("root.a").limit == {"memory": 25600}


def test_amounts_that_are_too_large_together_are_scaled_in_every_dimension():
    each = {"guarantee": {"memory": 100, "vcores": 1}}
    tree = in_force({"root.a": each, "root.b": each}, cluster_of({"memory": 100, "vcores": 10}))
    assert tree.quota("root.a").guarantee == {"memory": 50, "vcores": 5}


def test_an_absolute_limit_is_handed_down_even_beyond_the_cluster():
    parent = {"guarantee": {"memory": 1024}, "limit": {"memory": 200000}}
    tree = in_force({"root.p": parent, "root.p.x": {"guarantee": {"memory": 1024}}})
    assert tree.quota("root.p").limit == MEMORY
    assert tree.quota("root.p.x").limit == {"memory": 200000}


def test_with_explicit_partitions_a_queue_has_only_those_that_it_lists():
    cluster = cluster_of(MEMORY)
    cluster.put(Node("n2", MEMORY, partition="big"), Node("n3", MEMORY, partition="unlisted"))
    queues = {
        "root.a": {"guarantee": "50%", "partitions": {"big": {"guarantee": "100%"}}},
        **percentages(b=50),
    }
    tree = in_force(queues, cluster, explicit_partitions=True)
    assert tree.quota("root.a", "big").guarantee == MEMORY
    assert tree.quota("root.b", "big").limit == {"memory": 0}
    assert tree.quota("root", "unlisted").guarantee == {"memory": 0}
