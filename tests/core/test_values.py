import pickle

import pytest

from giveway import App, Container, InputError, Node, Request, Resource


def test_a_plain_mapping_does_for_a_resource():
    assert Node("n", {"nvidia.com/gpu": 2**40}).capacity + Resource(x=1) == {"nvidia.com/gpu": 2**40, "x": 1}


def test_a_request_is_named_by_its_position_unless_it_has_an_id():
    app = App("a", "root.a", [Request({}), Request({}, id="big"), Request({})])
    assert [request.id for request in app.requests] == ["0", "big", "2"]


def test_one_name_is_not_taken_for_its_letters():
    assert Request({}, nodes="n1", racks=["r1"]).nodes == ("n1",)


def test_labels_are_copied_and_frozen():
    labels = {"team": "x"}
    node = Node("n", {}, labels=labels)
    labels["team"] = "y"
    with pytest.raises(TypeError, match="read-only"):
        node.labels["team"] = "z"
    assert {pickle.loads(pickle.dumps(node))} == {Node("n", {}, labels={"team": "x"})}


@pytest.mark.parametrize(
    ("make", "place"),
    [
        (lambda: Node("n", {"gpu": -1}), "gpu"),
        (lambda: Container("c", "a", "n", Resource(gpu=-1)), "gpu"),
        (lambda: Request({}, -1), "count"),
        (lambda: Request({}, 10**16), "count"),
        (lambda: App("a", "root.a", gang=1.5), "gang"),
        (lambda: App("a", "root.a", restart=float("nan")), "restart"),
        (lambda: App("a", "root" + ".q" * 32), "queue"),
        (lambda: App("a", "root.a", [Request({}, id="1"), Request({})]), "requests[1]"),
    ],
)
def test_a_bad_value_names_its_field(make, place):
    with pytest.raises(InputError) as caught:
        make()
    assert caught.value.place == place
