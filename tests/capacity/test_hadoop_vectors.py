"""Guarantees and limits under `vectors`, which is Hadoop with legacy queue mode off."""

from capacity_support import engine
from giveway.testing import cluster_of

TOTAL = {"memory": 1000, "vcores": 10}


def in_force(queues):
    return engine(queues, hadoop_rounding=True, vectors=True).queues(cluster_of(TOTAL), 0)


def guarantees(queues):
    tree = in_force(queues)
    return [tuple(tree.quota(leaf).guarantee[name] for name in TOTAL) for leaf in tree.leaves]


def test_amounts_come_first_then_percentages_of_the_rest_then_weights():
    queues = {
        "root.a": {},
        "root.b": {"guarantee": "75%"},
        "root.c": {"guarantee": {"memory": 500, "vcores": 2}},
    }
    assert guarantees(queues) == [(125, 2), (375, 6), (500, 2)]


def test_each_dimension_may_have_its_own_form():
    queues = {
        "root.a": {"guarantee": {"memory": "50%"}, "capacity": {"vector_weights": {"vcores": 4}}},
        "root.b": {"weight": 1},
    }
    assert guarantees(queues) == [(500, 8), (500, 2)]


def test_when_there_is_too_little_the_order_decides():
    queues = {"root.a": {"guarantee": "75%"}, "root.b": {"guarantee": "75%"}}
    assert guarantees(queues) == [(750, 7), (250, 3)]
    assert guarantees(queues | {"root": {"capacity": {"child_order": ["b"]}}}) == [(250, 3), (750, 7)]


def test_a_queue_without_the_first_dimension_has_none_of_any():
    assert guarantees({"root.a": {"guarantee": {"vcores": 4}}, "root.b": {}}) == [(0, 0), (1000, 10)]


def test_a_limit_cuts_the_guarantee_unless_it_rounds_to_nothing():
    tree = in_force({"root.a": {"limit": "5%"}, "root.b": {"limit": "0%"}})
    assert tree.quota("root.a").limit == {"memory": 50, "vcores": 10}
    assert tree.quota("root.a").guarantee == {"memory": 50, "vcores": 5}
    assert tree.quota("root.b").limit == {"memory": 0, "vcores": 0}
