"""Where `topology` lets an app start, and what it says of one that waits."""

import attrs
import pytest

from giveway import App, Cluster, Container, Node, Request
from giveway.testing import check_plugin, engine_with, job
from topology_support import PREFERRED, REQUIRED, nodes_started, racked, reason_of

SLOT = {"slots": 1}
BOTH = {"topology": "block", "topology-preferred": "rack"}


def gang(members=2, labels=REQUIRED, name="gang", queue="a"):
    return job(name, queue, asks=members, gang=members, labels=labels)


def busy(*nodes):
    return job("busy", "a", runs=len(nodes), on=nodes)


def step(cluster, settings=None, queues=None):
    return engine_with({"topology": settings or {}}, queues=queues or {"root.*": {}}).step(cluster, 0)


def test_it_conforms():
    check_plugin("topology", {"prefer": "rack"})


def test_a_gang_starts_within_one_rack():
    assert nodes_started(step(racked(busy("n2"), gang()))) == ["n3", "n4"]
    assert nodes_started(step(racked(busy("n2"), gang(labels={})))) == ["n1", "n3"]


def test_the_tightest_rack_is_taken_and_a_used_one_before_a_whole_one():
    assert nodes_started(step(racked(busy("n1", "n5", "n6"), gang(), racks=(4, 4)))) == ["n7", "n8"]
    assert nodes_started(step(racked(busy("n3"), gang(), racks=(2, 4)))) == ["n4", "n5"]


def test_the_gangs_of_one_round_are_packed_together():
    decision = step(racked(gang(), gang(name="next"), gang(4, name="whole"), racks=(5, 4)))
    assert [nodes_started(decision, app) for app in ("gang", "next", "whole")] == [
        ["n6", "n7"],
        ["n8", "n9"],
        ["n1", "n2", "n3", "n4"],
    ]


def test_an_app_that_is_no_gang_goes_where_all_of_it_fits_and_stays_there():
    assert nodes_started(step(racked(busy("n1"), job("gang", asks=2, labels=REQUIRED)))) == ["n3", "n4"]
    assert nodes_started(step(racked(busy("n1"), job("gang", asks=3, labels=REQUIRED)))) == ["n3", "n4"]


def test_a_master_that_comes_alone_gets_the_roomiest_rack():
    app = App("gang", "root.a", [Request(SLOT, master=True)], labels=REQUIRED)
    assert nodes_started(step(racked(busy("n1"), [app]))) == ["n3"]


def test_a_replacement_goes_to_the_gangs_rack_even_if_that_has_become_too_small():
    cluster = racked(job("gang", runs=1, on="n3", asks=1, gang=2, labels=REQUIRED))
    assert nodes_started(step(cluster)) == ["n4"]
    cluster.put(attrs.evolve(cluster.nodes["n4"], schedulable=False))
    decision = step(cluster)
    assert not decision.starts
    assert "waits for room in rack r2" in str(reason_of(decision))


def test_a_gang_whose_members_are_all_stopping_may_start_anywhere():
    cluster = racked(gang(), [Container("old", "gang", "n1", SLOT, stopping=10)])
    assert nodes_started(step(cluster)) == ["n3", "n4"]


def test_a_gang_waits_for_the_rack_with_the_most_room():
    decision = step(racked(busy("n1", "n2", "n4", "n7", "n8"), gang(3), racks=(3, 3, 3)))
    assert "it waits for room in rack r2" in str(reason_of(decision))


def test_a_preferred_rack_is_given_up():
    assert nodes_started(step(racked(busy("n2"), gang(labels=PREFERRED)))) == ["n3", "n4"]
    assert nodes_started(step(racked(busy("n2", "n3"), gang(labels=PREFERRED)))) == ["n1", "n4"]
    assert nodes_started(step(racked(gang(3, PREFERRED)))) == ["n1", "n2", "n3"]


@pytest.mark.parametrize(
    ("taken", "started"),
    [(["n1", "n3", "n5"], ["n7", "n8"]), (["n1", "n2", "n3", "n5", "n7"], ["n6", "n8"])],
)
def test_a_rack_is_preferred_within_a_required_block(taken, started):
    assert nodes_started(step(racked(busy(*taken), gang(labels=BOTH), racks=[2] * 4))) == started


def test_a_wait_names_both_levels():
    cluster = racked(busy("n1", "n2", "n3", "n5", "n6", "n7"), gang(labels=BOTH), racks=[2] * 4)
    assert "it waits for room in block b1, and prefers rack r2" in str(reason_of(step(cluster)))


def test_nodes_without_a_value_are_in_no_domain():
    cluster = racked(busy("n1"), gang(), [Node("x1", SLOT), Node("x2", SLOT)], racks=[2])
    assert not step(cluster).starts


def test_a_node_label_named_rack_serves_where_a_node_has_no_rack():
    cluster = Cluster(Node(f"n{n}", SLOT, labels={"rack": f"r{n % 2}"}) for n in range(1, 4))
    cluster.put(*gang())
    assert nodes_started(step(cluster)) == ["n1", "n3"]


def test_only_the_nodes_of_its_partition_count():
    others = [Node(f"x{n}", SLOT, rack="r1", partition="x") for n in range(3)]
    assert "none holds more than 2 of its 3 containers" in str(reason_of(step(racked(others, gang(3)))))


@pytest.mark.parametrize("level", ["rak", "{level} {0}", "\n\x00", "x" * 10_000, " ", "研"])
def test_a_level_that_no_node_has_stops_only_the_app_that_requires_it(level):
    liking = gang(labels={"topology-preferred": level}, name="liking")
    decision = step(racked(gang(labels={"topology": level}), liking))
    reason = str(reason_of(decision))
    assert repr(level)[:80] in reason and "no node has a value" in reason
    assert len(reason) < 200 and reason.isprintable()
    assert (nodes_started(decision), nodes_started(decision, "liking")) == ([], ["n1", "n2"])


def test_a_wait_mentions_a_preferred_level_that_no_node_has():
    decision = step(racked(busy("n1", "n2", "n3"), gang(labels={"topology-preferred": "rak"})))
    assert "no node has a value of 'rak', which it prefers" in str(reason_of(decision))


def test_a_wait_says_that_no_rack_could_hold_a_gang_that_prefers_one():
    decision = step(racked(busy("n1"), job("gang", asks=4, gang=4, labels=PREFERRED)))
    assert "as no one rack can have all of it" in str(reason_of(decision))


def test_a_level_that_is_required_is_not_also_preferred():
    decision = step(racked(busy("n1", "n2", "n3"), gang(labels=REQUIRED | PREFERRED)))
    assert str(reason_of(decision)).endswith("it waits for room in rack r2")


def test_an_empty_label_is_no_label():
    assert nodes_started(step(racked(busy("n2"), gang(labels={"topology": ""})))) == ["n1", "n3"]


@pytest.mark.parametrize("name", ["require", "prefer"])
def test_a_queue_gives_its_level_to_the_gangs_below_it(name):
    queues = {
        "root.a": {"topology": {name: "rack"}},
        "root.a.x": {},
        "root.a.y": {"topology": {name: ""}},
        "root.b": {},
    }

    def started(app):
        return nodes_started(step(racked(job("busy", "b", runs=1, on="n2"), app), queues=queues))

    assert started(gang(labels={}, queue="a.x")) == ["n3", "n4"]
    assert started(gang(labels={}, queue="a.y")) == ["n1", "n3"]
    assert started(gang(labels={}, queue="b")) == ["n1", "n3"]
    assert started(job("gang", "a.x", asks=2)) == ["n1", "n3"]


def test_a_label_goes_before_the_setting_of_its_own_kind():
    def started(labels):
        return nodes_started(step(racked(busy("n2", "n3"), gang(labels=labels)), {"require": "rack"}))

    assert started({"topology": "block"}) == ["n1", "n4"]
    assert started({"topology-preferred": "block"}) == []


def test_a_reason_names_the_place_where_the_setting_is_written():
    def settings(**policy):
        return list(map(str, reason_of(step(racked(gang(3, {}, queue="a.x")), **policy)).settings))

    queues = {"root.a": {"topology": {"require": "rack"}}, "root.a.*": {}}
    assert settings(queues=queues) == ['queues."root.a".topology.require']
    assert settings(settings={"require": "rack"}, queues={"root.a.x": {}}) == ["plugins.topology.require"]
