"""What is owed, and why nothing is preempted for it."""

import pytest

from core_support import (
    BECAUSE,
    GPU,
    NO,
    QUEUES,
    blind,
    busy,
    codes,
    end,
    engine,
    placing,
    plugin,
    seen_round,
)
from giveway import App, Engine, Node, Reason, Request, Setting
from giveway.plugin import Claim, Source, Waiting, Want


@pytest.mark.parametrize(
    ("cluster", "code", "code_on_nodes"),
    [
        (busy(gpus=5), "fits-no-node", "node-too-small"),
        (busy(partition="gone"), "no-nodes", None),
        (busy(nodes=["gone"], strict=True), "fits-no-node", "strict-locality"),
        (busy(gpus=5, master=True), "fits-no-node", "node-too-small"),
    ],
)
def test_an_app_that_no_node_can_take_is_told_so_first(cluster, code, code_on_nodes):
    chatty = plugin(claims=lambda: [Waiting("needy", NO)])
    (waiting,) = Engine({"chatty": chatty}, queues=QUEUES).decide(cluster, 0).waiting
    assert waiting.reason.code == code
    if code_on_nodes:
        facts = waiting.reason.facts
        assert (facts["why"].code, facts["count"], facts["nodes"]) == (code_on_nodes, 1, 1)
        assert facts["size"] == cluster.apps["needy"].requests[0].size


def test_the_hosts_test_of_a_node_is_asked_once_and_quoted():
    asked = []
    decision = engine(lambda: ()).decide(busy(), 0, fits=lambda *arguments: asked.append(arguments) or NO)
    assert str(NO) in str(decision.waiting[0].reason)
    assert [(app.id, request.id, node.id) for app, request, node in asked] == [("needy", "0", "n1")]


def test_the_first_reason_given_stands():
    chatty = engine(lambda: [Waiting("needy", NO), Waiting("needy", Reason("later", ""))])
    assert codes(chatty.decide(busy(), 0)) == {"needy": "no"}


def test_every_app_that_asks_gets_a_reason():
    cluster = busy()
    cluster.put(App("hog", "root.b", [Request(GPU, 0), Request(GPU)]))
    assert codes(engine(lambda: ()).decide(cluster, 0)) == {"hog": "not-owed", "needy": "no-victim"}


def test_free_room_needs_no_victim():
    cluster = busy()
    end(cluster, "c0")
    assert codes(engine(placing).decide(cluster, 0)) == {"needy": "room-is-free"}


def test_a_refusal_names_the_setting_behind_it():
    plain = engine(queues={**QUEUES, "root.b": {"preemptable": False}}).decide(busy(), 0).to_plain()
    (waiting,) = plain["waiting"]
    assert (waiting["code"], waiting["settings"]) == ("not-preemptable", ['queues."root.b".preemptable'])


def test_a_victims_reason_begins_with_its_sources():
    why = Reason("over", "{queue} is over", {"queue": "root.b"}, (Setting("guarantee", queue="root"),))
    want = Want("needy", busy().apps["needy"].requests[0], 1)
    claim = Claim("kind", [want], [Source(["hog"], reason=why)], selector=blind)
    (victim,) = Engine({"own": plugin(claims=lambda: [claim])}, queues=QUEUES).decide(busy(), 0).victims
    assert victim.reason.code == BECAUSE.code
    assert str(victim.reason) == f"{why}; {BECAUSE}"
    assert [str(setting) for setting in victim.reason.settings] == ["grace", "queues.root.guarantee"]


@pytest.mark.parametrize(
    ("requests", "cap", "wanted"),
    [
        ([Request(GPU, 10**9)], {}, [("0", 3)]),
        ([Request(GPU, 2), Request(GPU, 2, priority=1)], {}, [("1", 2), ("0", 1)]),
        ([Request(GPU, 3, priority=1), Request(GPU, master=True)], {}, [("1", 1), ("0", 2)]),
        ([Request(GPU), Request(GPU * 4, master=True)], {}, []),
        ([Request(GPU * 4), Request(GPU)], {}, [("1", 1)]),
        ([Request({"memory": 1}), Request({}), Request(GPU, partition="big")], {}, []),
        ([Request({"gpu": 1, "memory": 2}, 3)], {"memory": 5}, [("0", 2)]),
        ([Request({"gpu": 1, "memory": 99})], {}, []),
    ],
)
def test_wants_are_as_much_of_the_requests_as_is_due(requests, cap, wanted):
    cluster, app = busy(), App("needy", "root.a", requests)
    cluster.put(Node("n2", {"gpu": 4, "memory": 8}), app)
    wants = seen_round(cluster).wants(app, "", {"gpu": 3}, cap)
    assert [(want.request.id, want.count) for want in wants] == wanted


def test_idle_places_are_found_by_node_id_where_the_request_may_run():
    cluster = busy(3)
    cluster.put(*(Node(f"n{n}", GPU * 2, schedulable=n != 2) for n in (5, 4, 3, 2)))
    places = seen_round(cluster).idle_places(Want("needy", cluster.apps["needy"].requests[0], 3))
    assert [(place.node, place.count) for place in places] == [("n3", 2), ("n4", 1)]


def test_a_request_fits_only_in_its_own_partition():
    assert seen_round(busy()).refusal("needy", Request(GPU, partition="big"), "n1").code == "other-partition"
