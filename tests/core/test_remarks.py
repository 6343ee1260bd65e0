"""What a policy says in vain on a cluster."""

from collections.abc import Mapping

import attrs
import pytest

from giveway import App, Cluster, Engine, Node, Resource
from giveway.plugin import hookimpl, setting

NODE = Node("n1", {"gpu": 8, "cpu": 64})
BIG = Node("n2", {"gpu": 8, "fpga": 2}, partition="big")
LOCKED = {"preemptable": False}
HALF = {"guarantee": "50%"}


@attrs.frozen(eq=False)
class Sized:
    least: Resource = setting(Resource(tape=1), "An amount.", scope="subtree")
    weights: Mapping[str, float] = setting({}, "By dimension.", scope="queue", names_dimensions=True)
    watched: tuple[str, ...] | None = setting(None, "Dimensions.", names_dimensions=True)
    users: Mapping[str, int] = setting({}, "By user.")

    @hookimpl
    def giveway_claims(self):
        return []


def remarks(queues, *, nodes=(NODE,), apps=(), plugin=None, **policy):
    engine = Engine({"sized": plugin or Sized()}, queues=queues, **policy)
    return engine.remarks(Cluster(nodes, apps), 0)


def places(*arguments, **more):
    return [(remark.code, *map(str, remark.settings)) for remark in remarks(*arguments, **more)]


def borrowers(*arguments, **more):
    """The queue that is not preemptable, and the leaves that may borrow, for each remark."""
    found = remarks(*arguments, **more)
    assert {remark.code for remark in found} <= {"unpreemptable-borrower"}
    return [[each.queue for each in remark.settings] for remark in found]


@pytest.mark.parametrize(
    ("table", "place"),
    [
        ({"guarantee": {"gpus": 2}}, "guarantee"),
        ({"limit": {"gpu": 2, "gpus": "50%"}}, "limit"),
        ({"limit": {"gpus": 0}}, "limit"),
        ({"partitions": {"big": {"guarantee": {"gpus": 1}}}}, "partitions.big.guarantee"),
        ({"partitions": {"big": {"limit": {"gpus": 1}}}}, "partitions.big.limit"),
        ({"sized": {"least": {"gpus": 1}}}, "sized.least"),
        ({"sized": {"weights": {"gpus": 1}}}, "sized.weights"),
        ({"sized": {"weights": {"big:gpus": 1}}}, "sized.weights"),
    ],
)
@pytest.mark.parametrize("queue", ["root.a", "root.*"])
def test_a_dimension_that_no_node_has(queue, table, place):
    [remark] = remarks({queue: table}, nodes=[NODE, BIG])
    assert (remark.code, remark.facts["dimension"]) == ("missing-dimension", "gpus")
    assert list(map(str, remark.settings)) == [f'queues."{queue}".{place}']


def test_a_name_gets_one_remark_with_each_place_that_writes_it():
    queues = {"root.a": {"limit": {"tpu": 1}}, "root.a.x": {}}
    plugin = Sized(least=Resource(tpu=1), watched=("tpu", "gpu"), users={"ann": 1})
    assert places(queues, plugin=plugin, dimensions=["gpu", "tpu"]) == [
        (
            "missing-dimension",
            "dimensions",
            'queues."root.a".limit',
            "plugins.sized.least",
            "plugins.sized.watched",
        )
    ]


@pytest.mark.parametrize(
    "table",
    [
        {"partitions": {"big": HALF}},
        {"partitions": {"big": {"limit": {"gpu": 1}}}},
        {"partitions": {"big": {"weight": 2}}},
        {"partitions": {"big": {}}},
        {"sized": {"weights": {"big:gpu": 1}}},
    ],
)
def test_a_partition_that_no_node_has(table):
    [remark] = remarks({"root.a": table})
    assert (remark.code, remark.facts["partition"]) == ("missing-partition", "big")
    assert not remarks({"root.a": table}, nodes=[NODE, BIG])


def test_an_amount_that_only_another_partition_has():
    assert places({"root.a": {"guarantee": {"fpga": 1}}}, nodes=[NODE, BIG]) == [
        ("missing-dimension", 'queues."root.a".guarantee')
    ]
    assert places({"root.a": {"guarantee": {"gpu": 1}}}, nodes=[BIG])
    assert not places({"root.a": {"guarantee": {"fpga": "50%"}}}, nodes=[NODE, BIG])
    assert not places({"root.a": {"partitions": {"big": {"guarantee": {"fpga": 1}}}}}, nodes=[NODE, BIG])


def test_a_node_that_is_not_schedulable_still_has_its_dimensions_and_partition():
    table = {"partitions": {"big": {"guarantee": {"fpga": 1}}}}
    assert not remarks({"root.a": table}, nodes=[NODE, attrs.evolve(BIG, schedulable=False)])


def test_a_cluster_without_nodes_gets_no_remark():
    assert not remarks({"root.a": {"guarantee": {"tpu": 1}, **LOCKED}, "root.b": {}}, nodes=[])


@pytest.mark.parametrize(
    ("table", "may_borrow"),
    [
        (HALF, True),
        ({}, True),
        ({"guarantee": "0%"}, True),
        ({**HALF, "limit": "75%"}, True),
        ({**HALF, "limit": {"gpu": 4}}, True),
        ({**HALF, "limit": "50%"}, False),
        ({**HALF, "limit": "25%"}, False),
        ({"limit": "50%"}, False),
        ({"guarantee": {"gpu": 4}, "limit": {"gpu": 4}}, False),
        ({"guarantee": {"gpu": 4}, "limit": {"cpu": 4}}, True),
        ({"guarantee": "100%"}, False),
    ],
)
def test_a_leaf_that_is_not_preemptable(table, may_borrow):
    assert bool(borrowers({"root.a": table | LOCKED, "root.b": {}})) == may_borrow
    assert not borrowers({"root.a": table, "root.b": {}})


def test_leaves_that_inherit_share_one_remark():
    queues = {
        "root.a": LOCKED,
        "root.a.x": {},
        "root.a.y.z": {},
        "root.a.open": {"preemptable": True},
        "root.a.limited": {"limit": "0%"},
        "root.b": {},
    }
    assert borrowers(queues) == [["root.a", "root.a.x", "root.a.y.z"]]


def test_a_parents_limit_stops_an_only_child_but_not_siblings():
    queues = {"root.a": {**HALF, "limit": "50%", **LOCKED}, "root.a.x": {}, "root.b": {}}
    assert not borrowers(queues)
    assert borrowers({**queues, "root.a.y": {}}) == [["root.a", "root.a.x", "root.a.y"]]


def test_a_limit_in_amounts_does_not_hold_in_another_partition():
    queues = {"root.a": {"guarantee": {"gpu": 4}, "limit": {"gpu": 4}, **LOCKED}, "root.b": {}}
    [remark] = remarks(queues, nodes=[NODE, BIG])
    assert str(remark.settings[-1]) == 'queues."root.a".partitions.big.limit'


def test_a_dimension_that_is_not_shared_out_is_not_borrowed():
    assert not borrowers(
        {"root.a": {**HALF, "limit": {"gpu": 4}, **LOCKED}, "root.b": {}}, dimensions=["gpu"]
    )


def test_a_leaf_from_a_pattern():
    assert borrowers({"root.*": LOCKED, "root.b": {}}, apps=[App("a", "root.a")]) == [["root.a", "root.a"]]
