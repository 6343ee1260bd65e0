"""The snapshot and the controller warn of what a policy says in vain."""

from giveway import Engine
from giveway_kubernetes import snapshot_of
from giveway_kubernetes._mapping.policy import Policy
from giveway_kubernetes._objects.nodes import read_node
from kube_objects import GPU, NOW, Calm, node

NAMESPACES = {"team-a": "root.a", "team-b": "root.b"}


def test_a_snapshot_names_a_partition_and_the_leaves_that_may_borrow():
    queues = {"root.*": {"preemptable": False}, "root.b": {"partitions": {"huge": {"guarantee": "5%"}}}}
    engine = Engine({"calm": Calm()}, queues=queues, dimensions=[GPU])
    partition, borrower = snapshot_of([node()], [], NAMESPACES, NOW, engine=engine).warnings
    assert "huge" in partition and "root.a" in borrower


def test_the_controller_remarks_once_and_again_when_the_cause_returns(outside_plugins):
    queues = {"root.a": {"limit": {GPU: 2}}, "root.b": {"preemptable": False}}
    policy = Policy({"plugins": {"outside": {}}, "queues": queues}, NAMESPACES)
    small, large = (read_node(node(cpus, allocatable={"cpu": cpus})) for cpus in "48")
    dimension, borrower = policy.new_remarks([small], NOW)
    assert GPU in dimension and "root.b" in borrower
    assert policy.new_remarks([small], NOW + 3600) == []
    assert policy.new_remarks([small, large], NOW) == []
    assert policy.new_remarks([small, read_node(node())], NOW) == []
    assert policy.new_remarks([small], NOW) == [dimension]
