"""A plugin that raises, or picks what it may not, is named and changes nothing."""

import attrs
import pytest

from core_support import BECAUSE, GPU, NO, QUEUES, busy, engine, needy, owes, placing, plugin, victims
from giveway import Container, Engine, InputError, Node, PluginError, Queue, Request, Snapshot
from giveway.plugin import Claim, Pick, Place, Release, Source, Waiting


def fail(*_):
    raise ZeroDivisionError("oops")


def fail_after_a_pick(round, memory):
    memory["dirty"] = True
    yield Pick([round.cluster.containers["c0"]], BECAUSE)
    fail()


def assert_blamed(plugins, cause, cluster=None):
    cluster = cluster or busy()
    state = engine().decide(busy(), 0).state
    before = state.to_plain(), Snapshot(cluster).to_plain()
    with pytest.raises(PluginError, match=cause) as caught:
        Engine(plugins, queues=QUEUES).decide(cluster, 1, state)
    assert caught.value.plugin == "bad"
    assert (state.to_plain(), Snapshot(cluster).to_plain()) == before


@pytest.mark.parametrize(
    ("hooks", "cause"),
    [
        ({"queues": fail}, "failed in giveway_queues: ZeroDivisionError: oops"),
        ({"queues": lambda: ["root.a"]}, "gave 'root.a' in giveway_queues, which takes Queue"),
        ({"queues": lambda: [Queue("root.a")] * 2}, "gave queues that are wrong"),
        ({"guard": fail}, "failed in giveway_guard"),
        ({"guard": lambda: fail}, "failed in its rule"),
        ({"guard": lambda: lambda container, taken: True}, "gave true, not a Reason or None"),
        ({"guard": lambda round: round.trial()}, "only a selector can try victims"),
        ({"guard": lambda round: round.cluster.put(Node("n2", GPU))}, "AttributeError"),
        ({"guard": lambda memory: memory.update(list=[])}, "remembered a list"),
        ({"guard": lambda memory: memory.update(nan=float("nan"))}, "remembered nan"),
        ({"select": fail_after_a_pick}, "failed in giveway_select: ZeroDivisionError"),
        ({"select": lambda round: [Pick([round.cluster.containers["c0"]], "text")]}, "'text' as the reason"),
        ({"select": lambda: 3}, "failed in giveway_select: TypeError"),
        ({"select": lambda: ["c1"]}, "which takes Pick, Release, Waiting"),
        ({"select": lambda: [Waiting("needy", "text")]}, "'reason' must be"),
        ({"select": lambda round: [Release(round.cluster.containers["c0"], "text")]}, "'reason' must be"),
        ({"select": lambda round: [Release(round.cluster.containers["c0"], NO)]}, "not a reservation"),
    ],
)
def test_a_faulty_plugin(hooks, cause):
    assert_blamed({"bad": plugin(**hooks), "owes": owes(selector=lambda round, claim: ())}, cause)


@pytest.mark.parametrize(
    ("entitlement", "cause"),
    [
        (plugin(claims=fail), "failed in giveway_claims"),
        (plugin(claims=lambda: [Claim("kind", ["needy"], [])]), "its wants must be a list of Want"),
        (plugin(claims=lambda: [Claim("kind", iter([]), [])]), "its wants must be a list of Want"),
        (plugin(claims=lambda: [Claim("kind", [], ["hog"])]), "its sources must be a list of Source"),
        (plugin(claims=lambda: [Claim("kind", [], [Source("hog")])]), "a list of the ids of apps"),
        (plugin(claims=lambda: [Claim("kind", [], [Source([needy()])])]), "a list of the ids of apps"),
        (plugin(claims=lambda: None, quotas=lambda: {"root": 1}), "must map each queue"),
        (owes(rule=fail), "failed in its rule"),
        (owes(selector=fail, pinned=True), "failed in its selector"),
    ],
)
def test_a_faulty_entitlement(entitlement, cause):
    assert_blamed({"bad": entitlement, "select": plugin(select=lambda: ())}, cause)


def held(name):
    return busy().containers[name]


REQUEST = busy().apps["needy"].requests[0]
PLACE = Place("needy", REQUEST, "n1")
OWN = Container("own", "needy", "n2", {})


@pytest.mark.parametrize(
    ("chosen", "places", "cause"),
    [
        (["c1"], [], "'c1' is not a container of the cluster"),
        ([attrs.evolve(held("c1"), size=GPU * 9)], [], "is not a container of the cluster"),
        ([held("c1"), held("c1")], [], "already on its way out"),
        ([OWN], [], "its app has nothing to give up"),
        ([held("c0")], [], "'c0' may not go, as the answer is no"),
        ([], [PLACE], "its places do not fit on 'n1'"),
        ([held("c1"), held("c2")], [PLACE, PLACE], "'needy' is not owed 2 more"),
        ([held("c1")], [attrs.evolve(PLACE, count=0)], "is not owed"),
        ([held("c1")], [attrs.evolve(PLACE, request=Request({}, id="0"))], "is not as 'needy' made it"),
        ([held("c1")], [attrs.evolve(PLACE, node="n9")], "there is no node 'n9'"),
        ([], [attrs.evolve(PLACE, node="n2")], "the node is not schedulable"),
    ],
)
def test_a_pick_that_may_not_be_made(chosen, places, cause):
    cluster = busy()
    cluster.put(Node("n2", GPU, schedulable=False), OWN)
    entitlement = owes(rule=lambda container, taken: NO if container.id == "c0" else None)
    bad = plugin(select=lambda: [Pick(chosen, BECAUSE, places)])
    assert_blamed({"owes": entitlement, "bad": bad}, cause, cluster)


def test_no_selector_can_take_from_a_queue_that_is_not_preemptable():
    queues = {**QUEUES, "root.b": {"preemptable": False}}
    with pytest.raises(PluginError, match=r"root\.b is not preemptable"):
        engine(lambda: [Pick([held("c1")], BECAUSE)], queues=queues).decide(busy(), 0)


@pytest.mark.parametrize("answer", [Release, lambda container, reason: Pick([container], reason)])
def test_a_reservation_goes_at_once(answer):
    cluster, reservation = busy(), Container("r", "hog", "n1", GPU, reserved=True)
    cluster.put(reservation)
    decision = engine(lambda: [answer(reservation, BECAUSE)]).decide(cluster, 7)
    assert (victims(decision), decision.holds) == ({"r": ("kill", 7)}, ())


def test_a_vetoed_release_is_dropped():
    cluster, reservation = busy(), Container("r", "hog", "n1", GPU, reserved=True)
    cluster.put(reservation)
    assert not engine(lambda: [Release(reservation, BECAUSE)]).decide(cluster, 7, rule=lambda *_: NO).victims


def test_a_fault_in_the_hosts_fit_test_is_not_blamed_on_a_plugin():
    with pytest.raises(PluginError, match="'the host' failed in fits"):
        engine(select=lambda: ()).decide(busy(), 0, fits=lambda app, request, node: 1 / 0)


@pytest.mark.parametrize("answer", [True, False, "no"])
def test_a_hosts_fits_that_gives_no_reason_is_blamed_on_the_host(answer):
    with pytest.raises(PluginError, match="give a Reason to refuse, or None") as caught:
        engine(placing).decide(busy(), 0, fits=lambda app, request, node: answer)
    assert caught.value.plugin == "the host"


def test_a_list_of_plugins_and_a_plain_state_are_refused():
    with pytest.raises(InputError, match="plugins: expected names with their settings"):
        Engine(["fair"])
    with pytest.raises(InputError, match="state: expected a State"):
        engine().decide(busy(), 0, {})
