import pytest

from core_support import engine
from giveway import App, Cluster, InputError, Node, Queue

NODES = [Node("n1", {"gpu": 10, "memory": 100}), Node("n2", {"gpu": 20}, partition="big")]


def in_force(queues, *apps, **settings):
    return engine(queues=queues, **settings).queues(Cluster(NODES, apps), 0)


def guarantees(*tables, partition="", **settings):
    tree = in_force({f"root.q{n}": table for n, table in enumerate(tables)}, **settings)
    return [tree.quota(leaf, partition).guarantee for leaf in tree.leaves]


def test_parents_exist_unlisted_and_come_before_their_children():
    tree = in_force([Queue("root.b"), Queue("root.a-z"), Queue("root.a.x")])
    assert list(tree) == ["root", "root.a", "root.a.x", "root.a-z", "root.b"]
    assert (len(tree), tree.leaves) == (5, ("root.a.x", "root.a-z", "root.b"))
    assert [queue.name for queue in tree.children("root.a")] == ["root.a.x"]
    assert tree.lineage("root.a.x") == ("root.a.x", "root.a", "root")


def test_preemptable_is_the_parents_unless_given():
    tree = in_force({"root.a": {"preemptable": False}, "root.a.x": {}, "root.a.y": {"preemptable": True}})
    assert [name for name, queue in tree.items() if queue.preemptable] == ["root", "root.a.y"]


def test_a_percentage_is_of_the_parents_in_every_partition_rounded_down():
    tree = in_force({name: {"guarantee": "55%", "limit": "75%"} for name in ("root.a", "root.a.x")})
    own, big = tree.quota("root.a.x"), tree.quota("root.a.x", "big")
    assert (own.guarantee, own.limit) == ({"gpu": 2, "memory": 30}, {"gpu": 5, "memory": 56})
    assert (big.guarantee, big.limit) == ({"gpu": 6}, {"gpu": 11})


def test_percentages_suffer_no_float_error():
    assert guarantees({"guarantee": {"memory": "29%"}}) == [{"memory": 29}]


def test_an_amount_is_of_the_default_partition_and_names_only_its_dimensions():
    tree = in_force({"root.a": {"guarantee": {"gpu": 4}, "limit": {"gpu": 0}}})
    own, big = tree.quota("root.a"), tree.quota("root.a", "big")
    assert (own.guarantee, own.limit) == ({"gpu": 4}, {"gpu": 0})
    assert (big.guarantee, big.limit) == ({"gpu": 0}, {})


def test_another_partition_can_have_its_own():
    own = {"guarantee": "90%", "partitions": {"big": {"guarantee": "25%"}}}
    weighted = {"guarantee": "10%", "partitions": {"big": {"weight": 2}}}
    assert guarantees(own, weighted, {}, partition="big") == [{"gpu": 5}, {"gpu": 10}, {"gpu": 5}]


def test_siblings_without_a_guarantee_divide_the_rest_by_weight():
    found = guarantees({"guarantee": {"gpu": 4}}, {"guarantee": "0%"}, {"weight": 2}, {}, dimensions=["gpu"])
    assert found == [{"gpu": 4}, {"gpu": 0}, {"gpu": 4}, {"gpu": 2}]


def test_weights_may_all_be_zero():
    assert guarantees({"weight": 0}) == [{"gpu": 0, "memory": 0}]


def test_too_much_is_scaled_down_together():
    found = guarantees({"guarantee": {"gpu": 12, "memory": 7}}, {"guarantee": {"gpu": 8}})
    assert found == [{"gpu": 6, "memory": 7}, {"gpu": 4}]


def test_quotas_follow_the_cluster():
    halves, cluster = engine(), Cluster()
    assert halves.queues(cluster, 0).quota("root.a").guarantee == {}
    cluster.put(Node("n", {"gpu": 8}))
    assert halves.queues(cluster, 0).quota("root.a").guarantee == {"gpu": 4}


def test_a_pattern_makes_the_leaves_that_apps_name():
    tree = in_force({"root.*": {"limit": {"gpu": 3}}, "root.a": {}}, App("x", "root.new"))
    assert {leaf: tree.quota(leaf).limit for leaf in tree.leaves} == {"root.a": {}, "root.new": {"gpu": 3}}


@pytest.mark.parametrize(
    ("queue", "cause"),
    [
        ("root.team", "is a parent"),
        ("root.team.*", "does not have"),
        ("root.team.x.y", "does not have"),
        ("root.prodd", "did you mean 'root.prod'"),
    ],
)
def test_an_app_belongs_in_a_leaf(queue, cause):
    with pytest.raises(InputError, match=f"app 'x' is in the queue .*{cause}"):
        in_force({"root.team.*": {}, "root.prod": {}}, App("x", queue))


@pytest.mark.parametrize(
    ("queues", "message"),
    [
        ({"a": {}}, "queues.a: a queue's name begins with 'root', as in 'root.a'"),
        ({"root..a": {}}, "may be empty"),
        ({"root.*.a": {}}, "only the last may be '*'"),
        ({"root": {"weight": 1, "a": {}}}, 'put its name in quotes: [queues."root.a"]'),
        ({"root": {"limt": "5%"}}, "did you mean 'limit'?"),
        ({"root.a": {"guarantee": "50"}}, 'queues."root.a".guarantee: expected a percentage'),
        ({"root.a": {"limit": {"gpu": -1}}}, 'queues."root.a".limit.gpu: expected 0 or more'),
        ({"root.a": {"limit": {"gpu": 1.5}}}, 'queues."root.a".limit.gpu: expected a whole number or text'),
        ({"root.a": {"partitions": {"big": {"weight": -1}}}}, "partitions.big.weight: expected 0 or more"),
        ([Queue("root.a"), Queue("root.a")], "'root.a' is listed twice"),
        ([Queue("root.a", options={"selct": {}})], "'selct' is not a listed plugin; did you mean 'select'?"),
    ],
)
def test_a_bad_queue_is_refused(queues, message):
    with pytest.raises(InputError) as caught:
        engine(queues=queues)
    assert message in str(caught.value)


def test_a_percentage_limit_is_of_the_nearest_limit_above():
    queues = {"root.org": {"limit": "50%"}, "root.org.team.x": {"limit": "50%"}}
    tree = engine(queues=queues).queues(Cluster([Node("n1", {"gpu": 8})]), 0)
    assert tree.quota("root.org.team.x").limit == {"gpu": 2}


def test_a_bare_number_as_a_guarantee_gets_both_spellings():
    with pytest.raises(InputError, match=r'"50%", or amounts such as \{ gpu = 50 \}'):
        engine(queues={"root.a": {"guarantee": 50}})


def in_queues(*names):
    return Cluster([Node("n1", {"gpu": 8})], [App(name, name) for name in names])


def test_a_deep_pattern_makes_the_parents_too():
    queues = {"root.**": {"weight": 3}, "root.*": {"weight": 2}}
    tree = engine(queues=queues).queues(in_queues("root.x.y", "root.x.z"), 0)
    assert {name: queue.weight for name, queue in tree.items()} == {
        "root": 1,
        "root.x": 2,
        "root.x.y": 3,
        "root.x.z": 3,
    }


@pytest.mark.parametrize(
    ("names", "cause"), [(["root.x", "root.x.y"], "is a parent"), (["root.a.y"], "does not have")]
)
def test_a_deep_pattern_turns_no_leaf_into_a_parent(names, cause):
    with pytest.raises(InputError, match=cause):
        engine(queues={"root.**": {}, "root.a": {}}).queues(in_queues(*names), 0)
