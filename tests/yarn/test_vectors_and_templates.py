import pytest

from giveway import Setting
from yarn_support import DOMINANT, TWO, C, queues, read, refusal, write

OFF = TWO | DOMINANT | {"legacy-queue-mode.enabled": "false"}
V2 = "auto-queue-creation-v2."
FLEXIBLE = TWO | {f"root.a.{V2}enabled": "true"}


def test_a_vector_and_the_order_of_siblings_become_ordinary_options(tmp_path):
    conf = read(tmp_path, OFF | {"root.queues": "b,a", "root.a.capacity": "[memory=50%, vcores=2w]"})
    assert conf.policy["plugins"]["capacity"]["vectors"]
    assert conf.policy["queues"] == {
        "root": {"capacity": {"child_order": ["b", "a"]}},
        "root.a": {"guarantee": {"memory": "50%"}, "capacity": {"vector_weights": {"vcores": 2}}},
        "root.b": {"guarantee": "60%"},
    }


@pytest.mark.parametrize("text", ["", "\n40"])
def test_with_legacy_mode_off_a_queue_without_a_capacity_is_closed(tmp_path, text):
    conf = read(tmp_path, OFF | {"root.a.capacity": text})
    assert conf.policy["queues"]["root.a"] == {"guarantee": "0%", "limit": "0%"}
    assert "can run nothing" in conf.warnings[0]


def test_a_maximum_has_no_weight(tmp_path):
    assert "cannot have a weight" in refusal(
        write(tmp_path, OFF | {"root.a.maximum-capacity": "[memory=1w]"})
    )


def test_a_leaf_template_beats_the_common_one_and_a_full_path_beats_a_wildcard(tmp_path):
    templates = {
        f"root.*.{V2}leaf-template.capacity": "3w",
        f"root.a.{V2}template.capacity": "2w",
        f"root.a.{V2}template.maximum-capacity": "50",
        f"root.*.{V2}template.maximum-capacity": "80",
        f"root.a.{V2}leaf-template.user-limit-factor": "2",
        f"root.a.{V2}template.accessible-node-labels.big.capacity": "5w",
        "root.a.accessible-node-labels.big.capacity": "100",
    }
    conf = read(tmp_path, FLEXIBLE | templates)
    assert conf.policy["queues"]["root.a.*"] == {
        "weight": 3,
        "limit": "50%",
        "partitions": {"big": {"weight": 5}},
        "capacity": {"user_limit_factor": 2, "master_limit": 1},
    }
    limit = Setting("limit", queue="root.a.ann")
    assert conf.override_for(limit, "100%") == (f"{C}root.a.{V2}template.maximum-capacity", "100")


def test_leaves_two_levels_down_take_the_wildcards_template_unless_the_depth_is_one(tmp_path):
    written = FLEXIBLE | {f"root.a.*.{V2}template.maximum-capacity": "80"}
    assert queues(tmp_path, written)["root.a.**"]["limit"] == "80%"
    assert "root.a.**" not in queues(tmp_path, written | {V2 + "maximum-queue-depth": "1"})


def test_the_older_template_gives_a_percentage(tmp_path):
    written = {"root.a.auto-create-child-queue.enabled": "true", "root.a.leaf-queue-template.capacity": "25"}
    conf = read(tmp_path, TWO | written)
    assert conf.policy["queues"]["root.a.*"] == {"guarantee": "25%"}
    assert "Hadoop gives 0 to those for which there is no room" in conf.warnings[0]


@pytest.mark.parametrize("key", [f"root.a.{V2}parent-template.capacity", "root.a.ann.capacity"])
def test_what_a_pattern_cannot_say_gets_a_warning(tmp_path, key):
    [warning] = read(tmp_path, FLEXIBLE | {key: "2w"}).warnings
    assert C + key in warning
