"""The kit's ways to write a cluster and to run it."""

import attrs
import pytest

from core_support import BECAUSE, blind, owes, plugin
from giveway import Container, Engine, Node, PluginError, Reason, Request
from giveway.plugin import Claim, Source, Want
from giveway.testing import Run, cluster_of, engine_with, job


def starved(asks=2, **fields):
    return cluster_of(4, job("b", runs=4), job("a", asks=asks, **fields))


def ids(events):
    return [(time, container.id) for time, container in events]


def test_a_job_is_dealt_to_its_nodes_and_its_last_container_is_the_newest():
    app, *containers = job("x", "team.y", runs=3, asks=2, size=4, on=["n1", "n2"], started=10, gang=3)
    assert (app.queue, app.gang, app.requests) == ("root.team.y", 3, (Request({"slots": 4}, 2, id="0"),))
    assert [(c.id, c.node, c.started) for c in containers] == [
        ("x-1", "n1", 8),
        ("x-2", "n2", 9),
        ("x-3", "n1", 10),
    ]


def test_a_cluster_has_so_many_equal_nodes():
    cluster = cluster_of({"gpu": 8}, job("a", runs=1, size={"gpu": 3}, on="n2"), nodes=2)
    assert {node: cluster.free(node) for node in cluster.nodes} == {"n1": {"gpu": 8}, "n2": {"gpu": 5}}


def test_the_stand_ins_share_equally_and_take_the_newest():
    run = Run(engine_with({}), starved(asks=4)).until(600)
    assert ids(run.warnings) == [(0, "b-4"), (0, "b-3")]
    assert ids(run.kills) == [(15, "b-4"), (15, "b-3")]
    assert ids(run.starts) == [(15, "a/1"), (15, "a/2")]
    assert (run.killed, run.running("a"), run.running("b")) == (["b-3", "b-4"], 2, 2)


def test_the_stand_ins_follow_the_queues_and_the_engines_settings():
    engine = engine_with({}, queues={"root.a": {"guarantee": "75%"}, "root.b": {}}, grace=7)
    assert [time for time, _ in Run(engine, starved(asks=4)).until(60).kills] == [7, 7, 7]


def test_the_stand_in_selector_clears_the_node_that_needs_the_fewest():
    jobs = job("small", "b", runs=2), job("large", "b", runs=1, size=2, on="n2", started=-50)
    cluster = cluster_of(2, *jobs, job("a", asks=1, size=2), nodes=2)
    assert Run(engine_with({}), cluster).until(60).killed == ["large-1"]


@pytest.mark.parametrize(
    ("plugins", "picker"),
    [
        ({"mine": plugin(select=blind)}, "mine"),
        ({"mine": owes(selector=blind)}, "mine"),
        ({"mine": owes()}, "stand-in-selector"),
    ],
)
def test_a_stand_in_does_only_what_no_plugin_does(plugins, picker):
    assert {victim.plugin for victim in engine_with(plugins).decide(starved(), 0).victims} == {picker}


def test_a_plugin_that_is_not_installed_is_named():
    with pytest.raises(PluginError, match="'absent' is not installed"):
        engine_with({"absent": {}})


@pytest.mark.parametrize(("resubmit", "asked"), [(True, {"slots": 2}), (False, {})])
def test_victims_ask_again(resubmit, asked):
    run = Run(engine_with({}), starved(), resubmit=resubmit).until(60)
    assert run.cluster.app_usage("b").asked == asked


def test_a_victim_asks_again_for_its_own_size_and_partition():
    cluster = cluster_of(1, job("b", asks=1, size=9))
    cluster.put(Node("n1", {"slots": 4}, partition="big"), Container("wide", "b", "n1", {"slots": 4}))
    cluster.put(attrs.evolve(job("a")[0], requests=[Request({"slots": 1}, partition="big")]))
    Run(engine_with({}), cluster).until(60)
    assert [(r.size["slots"], r.partition, r.count) for r in cluster.apps["b"].requests] == [
        (9, "", 1),
        (4, "big", 1),
    ]


def test_a_round_follows_a_slow_exit_at_once():
    run = Run(engine_with({}), starved(1), exit_after=lambda container: 4).until(60, every=100)
    assert (ids(run.kills), ids(run.starts)) == ([(15, "b-4")], [(19, "a/1")])


def test_a_run_goes_on_from_its_last_round():
    run = Run(engine_with({}), starved(1))
    assert run.step(100) is run.decision
    assert (run.until(114).kills, run.now) == ([], 112)
    assert ids(run.until(115).kills) == [(115, "b-4")]


def test_without_placing_nothing_starts():
    run = Run(engine_with({}), starved(1)).until(60, place=False)
    assert (run.killed, run.starts) == (["b-4"], [])


def test_the_hosts_own_tests_apply():
    def spare_the_newest(container, taken):
        return BECAUSE if container.id == "b-4" else None

    assert Run(engine_with({}), starved(1), rule=spare_the_newest).until(60).killed == ["b-3"]
    tainted = Run(engine_with({}), starved(1), fits=lambda app, request, node: Reason("taint", "tainted"))
    assert tainted.until(60).warnings == []


def test_a_policy_that_kills_for_ever_at_one_moment_fails_and_does_not_hang():
    def take_turns(round):
        for app in round.cluster.asking.values():
            yield Claim("turns", [Want(app.id, app.requests[0], 1)], [Source(sorted(round.cluster.apps))])

    engine = Engine({"turns": plugin(claims=take_turns, select=blind)}, queues={"root.*": {}}, grace=0)
    run = Run(engine, cluster_of(2, job("a", runs=2, asks=1)))
    with pytest.raises(AssertionError, match="does not come to rest"):
        run.until(10)


def test_misuse_is_explained():
    run = Run(engine_with({}), starved())
    with pytest.raises(AttributeError, match="before the first round"):
        _ = run.decision
    with pytest.raises(ValueError, match="more than 0"):
        run.until(10, every=0)


def test_plugins_without_their_names_are_told_where_those_go():
    with pytest.raises(TypeError, match="plugins go by name"):
        engine_with(["mine"])
