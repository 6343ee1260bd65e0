import pytest

from kube_objects import affinity, cluster, node, only, pod, term

NODES = [
    node("n1", labels={"zone": "east", "generation": "3"}),
    node("n2", labels={"zone": "west", "generation": "5"}),
    node("n3", labels={"generation": "new"}),
]


def usable(nodes, **spec):
    request = only(only(cluster(pod(**spec), nodes=nodes).apps).requests)
    names = [each["metadata"]["name"] for each in nodes]
    return [name for name in names if not (request.strict and request.nodes) or name in request.nodes]


@pytest.mark.parametrize(
    ("terms", "names"),
    [
        ([term("zone", "In", "east", "north")], ["n1"]),
        ([term("zone", "NotIn", "east")], ["n2", "n3"]),
        ([term("zone", "Exists")], ["n1", "n2"]),
        ([term("zone", "DoesNotExist")], ["n3"]),
        ([term("generation", "Gt", "3")], ["n2"]),
        ([term("generation", "Lt", "5")], ["n1"]),
        ([term("generation", "Lt", "many")], []),
        ([term("metadata.name", "In", "n3", of="matchFields")], ["n3"]),
        ([term("zone", "In", "east"), term("zone", "In", "west")], ["n1", "n2"]),
        ([term("zone", "Exists") | term("metadata.name", "NotIn", "n1", of="matchFields")], ["n2"]),
        ([{}], []),
        ([{}, term("zone", "In", "west")], ["n2"]),
    ],
)
def test_node_affinity(terms, names):
    assert usable(NODES, affinity=affinity(*terms)) == names


def test_a_selector_and_an_affinity_must_both_hold():
    assert usable(NODES) == ["n1", "n2", "n3"]
    assert usable(NODES, nodeSelector={"zone": "west"}) == ["n2"]
    assert (
        usable(NODES, nodeSelector={"zone": "west"}, affinity=affinity(term("generation", "Lt", "4"))) == []
    )


@pytest.mark.parametrize(
    ("effect", "toleration", "fits"),
    [
        ("NoSchedule", None, False),
        ("NoExecute", None, False),
        ("PreferNoSchedule", None, True),
        ("NoSchedule", {"key": "gpu", "value": "big"}, True),
        ("NoSchedule", {"key": "gpu", "operator": "Equal", "value": "small"}, False),
        ("NoSchedule", {"key": "gpu"}, False),
        ("NoSchedule", {"key": "gpu", "operator": "Exists"}, True),
        ("NoSchedule", {"key": "disk", "operator": "Exists"}, False),
        ("NoSchedule", {"key": "gpu", "operator": "Exists", "effect": "NoExecute"}, False),
        ("NoExecute", {"operator": "Exists"}, True),
    ],
)
def test_taints(effect, toleration, fits):
    tainted = node(taints=[{"key": "gpu", "value": "big", "effect": effect}])
    assert usable([tainted], tolerations=[toleration] if toleration else []) == (["n1"] if fits else [])


def test_a_cordoned_node_keeps_its_pods_and_is_not_schedulable():
    found = cluster(pod(on="n1"), nodes=[node(unschedulable=True)])
    assert not found.nodes["n1"].schedulable
    assert only(found.containers).node == "n1"
