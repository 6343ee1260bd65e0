import attrs
import pytest

from core_support import engine
from giveway import App, Cluster, InputError
from giveway.plugin import hookimpl, setting


@attrs.frozen(eq=False)
class Tunable:
    whole: int = setting(1, "For the whole plugin.")
    below: float = setting(1, "For a subtree.", scope="subtree", least=0, most=9)
    alone: int = setting(1, "For one queue.", scope="queue")

    @hookimpl
    def giveway_guard(self):
        return None


def test_options_are_handed_down_by_their_scope():
    tunable = Tunable(whole=7, alone=5)
    queues = {
        "root.a": {"tunable": {"below": 2, "alone": 2}},
        "root.a.x": {},
        "root.a.y": {"tunable": {"below": 3}},
        "root.a.*": {"tunable": {"alone": 4}},
        "root.b": {},
    }
    tree = engine(queues=queues, more={"tunable": tunable}).queues(Cluster(apps=[App("j", "root.a.new")]), 0)
    assert {name: attrs.astuple(tree.options(tunable, name)) for name in tree} == {
        "root": (7, 1, 5),
        "root.a": (7, 2, 2),
        "root.a.new": (7, 2, 4),
        "root.a.x": (7, 2, 5),
        "root.a.y": (7, 3, 5),
        "root.b": (7, 1, 5),
    }


@pytest.mark.parametrize(
    ("table", "ending"),
    [
        ({"whole": 2}, ".whole: this is a setting of the whole plugin, not of one queue"),
        ({"below": -1}, ".below: expected 0 or more, found -1"),
        ({"below": 10}, ".below: expected 9 or less, found 10"),
        ({"belo": 1}, ": unknown setting 'belo'; did you mean 'below'?"),
        (3, ": expected a table of names and values, found 3"),
    ],
)
def test_a_bad_option_names_its_queue(table, ending):
    with pytest.raises(InputError) as caught:
        engine(queues={"root.a": {"tunable": table}}, more={"tunable": Tunable()})
    assert str(caught.value) == 'queues."root.a".tunable' + ending
