import pytest

from giveway import Engine
from giveway_kubernetes import snapshot_of
from kube_objects import GPU, NOW, Calm, node


def warnings(queue=None, nodes=None, **policy):
    engine = Engine({"calm": Calm()}, queues={"root.a": queue or {}}, **policy)
    return snapshot_of(
        [node()] if nodes is None else nodes, [], {"team-a": "root.a"}, NOW, engine=engine
    ).warnings


def test_a_policy_without_dimensions_is_told_those_of_the_controller():
    allocatable = {"cpu": "1", GPU: "1", "pods": "9", "ephemeral-storage": "1Gi", "hugepages-2Mi": "0"}
    [warning] = warnings(nodes=[node(allocatable=allocatable)])
    assert warning.endswith('dimensions = ["cpu", "nvidia.com/gpu"]')


@pytest.mark.parametrize(
    ("queue", "dimension"), [({}, "gpu"), ({"guarantee": {"gpu": 2}}, GPU), ({"limit": {"gpu": "50%"}}, GPU)]
)
def test_a_dimension_that_no_node_has_is_named(queue, dimension):
    assert warnings(queue, dimensions=[dimension]) == (
        "the policy names gpu, which no node has; they have cpu, memory, nvidia.com/gpu, pods",
    )


def test_a_policy_that_suits_the_nodes_or_has_none_to_suit_gets_no_warning():
    assert not warnings({"guarantee": "50%", "limit": {"pods": 9}}, dimensions=[GPU])
    assert not warnings(nodes=[], dimensions=["gpu"]) and not warnings(nodes=[])
