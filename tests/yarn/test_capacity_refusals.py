import pytest

from yarn_support import DOMINANT, NESTED, TWO, C, P, read, refusal, write

BIG = "accessible-node-labels.big."
ABSOLUTE = NESTED | {
    "root.a.capacity": "[memory=4096,vcores=4]",
    "root.a.maximum-capacity": "[memory=8192,vcores=8]",
    "root.a.x.capacity": "[memory=1024,vcores=1]",
    "root.a.y.capacity": "[memory=3072,vcores=3]",
    "root.b.capacity": "[memory=4096,vcores=4]",
}
DEEP = {f"root{'.q' * depth}.queues": "q" for depth in range(60)}


@pytest.mark.parametrize(
    ("capacity", "key", "cause"),
    [
        ({}, "root.queues", "is not set"),
        (TWO | {"root.queues": "a,b,a"}, "root.queues", "'a' is listed 2 times"),
        (TWO | {"root.queues": "a,b.c"}, "root.queues", "'b.c' is not supported"),
        (DEEP, f"root{'.q' * 30}.queues", "deeper than the limit of 30"),
        (TWO | {"root.a.capacity": "40%"}, "root.a.capacity", "without the % sign"),
        (TWO | {"root.a.capacity": "150"}, "root.a.capacity", "at most 100"),
        (TWO | {"root.a.capacity": "10001w"}, "root.a.capacity", "at most 10000"),
        (TWO | {"root.a.capacity": "[memory= 1]"}, "root.a.capacity", "whole number right after"),
        (TWO | {"root.a.maximum-capacity": "2w"}, "root.a.maximum-capacity", "not a number"),
        (TWO | {f"root.a.{BIG}maximum-capacity": "-1"}, f"root.a.{BIG}maximum-capacity", "at least 0"),
        (TWO | {"root.a.ordering-policy": "lifo"}, "root.a.ordering-policy", "fifo or fair"),
        (TWO | {"root.a.capacity": "39.9"}, "root.queues", "add up to 99.9, not 100"),
        (TWO | {f"root.a.{BIG}capacity": "40"}, "root.queues", "in the label 'big' add up to 40"),
        (TWO | {"root.a.queues": "x"}, "root.a.queues", "add up to 0, not 100"),
        (NESTED | {"root.a.capacity": "0", "root.b.capacity": "100"}, "root.a.capacity", "must add up to 0"),
        (TWO | {"root.b.capacity": "2w"}, "root.b.capacity", "siblings must use one form"),
        (TWO | {"root.a.capacity": "[memory=1]"}, "root.b.capacity", "siblings must use one form"),
        (NESTED | {"root.a.y.capacity": "[memory=1]"}, "root.a.capacity", "and its children must all"),
        (ABSOLUTE | {f"root.b.{BIG}capacity": "100"}, f"root.b.{BIG}capacity", "in all its partitions"),
        (ABSOLUTE | {"root.a.x.capacity": "[memory=1025]"}, "root.a.capacity", "add up to more"),
        (ABSOLUTE | {"root.capacity": "[memory=8191]"}, "root.capacity", "add up to more"),
        (ABSOLUTE | {"root.b.capacity": "[memory=2w]"}, "root.b.capacity", "weights in a vector"),
        (ABSOLUTE | {"root.a.capacity": "[memory=9000]"}, "root.a.capacity", "larger than the maximum"),
        (
            ABSOLUTE | {"root.a.x.maximum-capacity": "[memory=9000]"},
            "root.a.x.maximum-capacity",
            "larger than the parent's",
        ),
    ],
)
def test_a_tree_without_a_plain_meaning_is_refused(tmp_path, capacity, key, cause):
    place, _, said = refusal(write(tmp_path, capacity)).partition(f", {C}{key}: ")
    assert place.startswith(str(tmp_path / "capacity-scheduler.xml"))
    assert cause in said


@pytest.mark.parametrize(
    ("capacity", "site", "cause"),
    [
        ({"root.a.state": "PAUSED"}, {}, "neither RUNNING nor STOPPED"),
        ({"root.state": "stopped", "root.a.x.state": "RUNNING"}, {}, "while root is STOPPED"),
        ({"root.a.ordering-policy": "fair"}, {}, "a parent takes utilization"),
        ({"root.b.maximum-allocation-mb": "8193"}, {}, "above the cluster's maximum"),
        (
            {"root.a.accessible-node-labels": "l", "root.a.x.accessible-node-labels": "*"},
            {},
            "no access to '*'",
        ),
        ({"root.a.accessible-node-labels": " ", "root.a.x.default-node-label-expression": "l"}, {}, "to 'l'"),
        ({"queue-mappings": "u:ann:x,g:ops:gone"}, {}, "no leaf queue 'gone'"),
        ({"root.b.maximum-allocation": "memory-mb=1024,vcores=5"}, {}, "5 is above"),
        ({"queue-mappings": "u:ann:a"}, {}, "no leaf queue 'a'"),
        ({"queue-mappings": "ann:b"}, {}, "neither u:USER:QUEUE"),
        ({"root.queues": "a,b,\n"}, {}, "only white space"),
        ({"root.user-settings.ann.weight": "2", "root.a.queues": ""}, {}, "this weight times"),
        ({"resource-calculator": "DominantResourceCalculator"}, {}, "full name"),
        ({}, {"yarn.resource-types": "yarn.io/gpu"}, "with a third resource type"),
        ({}, {"yarn.scheduler.minimum-allocation-vcores": "5"}, "above the maximum, 4"),
        ({}, {P + "intra-queue-preemption.preemption-order-policy": "any"}, "nor priority_first"),
    ],
)
def test_a_fault_with_a_plain_meaning_gets_an_answer_and_a_warning(tmp_path, capacity, site, cause):
    conf = read(tmp_path, NESTED | capacity, site)
    assert conf.policy["queues"]["root.a"]["guarantee"] == "40%"
    assert conf.warnings[0].startswith(
        str(tmp_path / ("yarn-site.xml" if site else "capacity-scheduler.xml"))
    )
    assert "Hadoop would refuse" in conf.warnings[0]
    assert cause in conf.warnings[0]


@pytest.mark.parametrize(
    "capacity",
    [
        TWO | {"root.a.capacity": "39.96"},
        TWO | {"root.a.queues": "x", "root.a.allow-zero-capacity-sum": "true"},
        TWO | {"root.a.capacity": "1w", "root.b.capacity": "0", "root.a.queues": "x"},
        pytest.param(TWO | {"root.b.capacity": "[memory=1]"}, id="percent before absolute"),
        pytest.param(ABSOLUTE | DOMINANT | {"root.a.x.capacity": "[memory=2048]"}, id="mixed is not larger"),
        NESTED | {"queue-mappings": "u:%user:%user, u:ann:a.x, g:ops:root.b"},
        TWO | {"root.a.auto-create-child-queue.enabled": "true", "queue-mappings": "u:ann:a.new"},
    ],
)
def test_odd_trees_that_hadoop_accepts(tmp_path, capacity):
    assert read(tmp_path, capacity).warnings == ()
