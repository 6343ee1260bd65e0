"""Runs of many rounds in which schedulers are known to have gone wrong.

Unless a test says otherwise: one node of 10 slots, of which `a` and `b` are guaranteed 5 each; `a` runs ten
containers of one slot; rounds are 3 s apart; and a kill comes 15 s after its warning.
"""

import math

import attrs
import pytest

from clusters import (
    ask,
    codes,
    end,
    kill_times,
    percentages,
    restart,
    shares,
    start_times,
    victims,
    warning_times,
)
from giveway import Cluster, Container, Engine, Node, Reason
from giveway.testing import Run, cluster_of, job

HALVES = percentages(a=50, b=50)


@pytest.fixture(params=["capacity", "fair"])
def entitlement(request):
    return request.param


@pytest.fixture
def engine(entitlement):
    return lambda queues=HALVES, **timing: Engine({entitlement: {}, "leastloss": {}}, queues=queues, **timing)


def slots(count):
    return {"slots": count}


def b_asks(count, size=1, **fields):
    return cluster_of(10, job("a", runs=10), job("b", asks=count, size=slots(size), **fields))


def full_nodes(count, size, *others):
    """`a` fills the nodes in turn, so that its newest containers are scattered."""
    cluster = Cluster([Node(f"n{n}", slots(size)) for n in range(1, count + 1)])
    cluster.put(*job("a"), *others)
    for n, node in enumerate(list(cluster.nodes) * size):
        cluster.put(Container(f"a-{n}", "a", node, slots(1), started=n - 100))
    return cluster


def kills_due(run):
    return [victim.kill_at for victim in run.decision.victims]


def held(run):
    return sum(hold.size["slots"] * hold.count for hold in run.decision.holds)


def end_app(run, app):
    run.cluster.remove(*run.cluster.containers_of(app), run.cluster.apps[app])


def test_the_killing_stops_once_both_queues_have_their_shares(engine):
    run = Run(engine(), b_asks(10)).until(300)
    assert kill_times(run) == [15] * 5
    assert (len(run.warnings), run.running("a"), run.running("b")) == (5, 5, 5)


def test_queues_that_are_owed_nothing_do_not_preempt_each_other(engine):
    queues = {name: {"weight": 0, "guarantee": "0%"} for name in HALVES}
    cluster = cluster_of(10, job("a", runs=1, asks=1, size=slots(10)), job("b", asks=1, size=slots(10)))
    run = Run(engine(queues), cluster).until(300)
    assert (run.warnings, run.running("a")) == ([], 1)


def test_a_guarantee_that_rounds_to_zero_causes_no_preemption_while_nobody_asks(engine):
    cluster = cluster_of({"cores": 48}, job("a", runs=4, size={"cores": 1}))
    run = Run(engine(percentages(a=1, b=19, c=80)), cluster).until(300)
    assert run.warnings == []


def test_the_victims_app_cannot_take_the_freed_room_back(engine):
    run = Run(engine(), b_asks(2)).until(12)
    run.step(15)
    run.step(16)
    assert run.cluster.apps["a"].requests[0].count == 2
    assert (kill_times(run), start_times(run, "b")) == ([15, 15], [16, 16])
    assert start_times(run.until(90), "a") == []


def test_room_is_held_until_the_last_victim_has_exited(engine):
    delays = iter([1, 25])
    run = Run(engine(), b_asks(1, size=2), resubmit=False, exit_after=lambda _: next(delays)).until(15)
    run.step(16)
    ask(run, "a", 1)
    run.until(39, every=1)
    assert (run.running("a"), run.starts, held(run)) == (9, [], 2)
    run.step(40)
    run.until(120)
    assert (kill_times(run), start_times(run, "b"), start_times(run, "a")) == ([15, 15], [40], [])


def test_a_slow_victim_is_not_joined_by_another(engine):
    run = Run(engine(), b_asks(1), exit_after=lambda _: 30).until(120)
    assert (len(run.warnings), kill_times(run), start_times(run, "b")) == (1, [15], [45])


def test_a_victim_that_never_exits_is_replaced_once_patience_ends(engine):
    delays = iter([math.inf, 0])
    run = Run(engine(), b_asks(1), exit_after=lambda _: next(delays)).until(300)
    assert warning_times(run) == [0, 75]  # the engine's patience is 60 s
    assert (kill_times(run), start_times(run, "b")) == ([15, 90], [90])


def test_victims_are_spared_when_demand_ends_and_get_a_full_wait_when_it_returns(engine):
    run = Run(engine(), b_asks(3)).until(6)
    assert kills_due(run) == [15] * 3
    ask(run, "b", 0)
    assert (victims(run.step(9)), held(run)) == ([], 0)
    ask(run.until(57), "b", 3)
    assert kill_times(run.until(120)) == [75] * 3


def test_room_that_appears_spares_as_many_victims_as_it_replaces(engine):
    run = Run(engine(), b_asks(3)).until(3)
    warned = victims(run.decision)
    end(run, *sorted(run.cluster.containers.keys() - warned)[:2])
    run.until(90)
    assert (kill_times(run), start_times(run, "b")) == ([15], [6, 6, 15])
    assert run.killed[0] in warned
    assert len(run.warnings) == 3


def test_a_lost_node_moves_the_victims_and_the_hold_to_another(engine):
    run = Run(engine(), full_nodes(2, 5, *job("b", asks=1, size=slots(2)))).until(6)
    (lost,) = {victim.container.node for victim in run.decision.victims}
    before = shares(run.decision)
    run.cluster.remove(*run.cluster.containers_on(lost), run.cluster.nodes[lost])
    decision = run.step(9)
    (left,) = run.cluster.nodes
    assert [victim.container.node for victim in decision.victims] == [left, left]
    assert [hold.node for hold in decision.holds] == [left]
    assert shares(decision)["a"] == 3 < before["a"]
    assert (kill_times(run.until(90)), start_times(run, "b")) == ([24, 24], [24])


def test_a_removed_queue_leaves_no_victim_or_hold_behind(engine):
    run = Run(engine(percentages(a=40, b=40, c=20)), b_asks(3)).until(3)
    assert kills_due(run) == [15] * 3
    end_app(run, "b")
    run.engine = engine(percentages(a=80, c=20))
    assert (victims(run.step(6)), held(run)) == ([], 0)
    run.cluster.put(*job("c", asks=1))
    assert (kill_times(run.until(90)), start_times(run, "c")) == ([24], [24])


def test_an_app_that_ends_leaves_no_victim_or_hold_behind(engine):
    run = Run(engine(), b_asks(2)).until(12)
    assert kills_due(run) == [15, 15]
    end_app(run, "a")
    run.step(14)
    run.until(30, every=1)
    assert (run.kills, victims(run.decision), held(run)) == ([], [], 0)
    assert not run.cluster.queue_usage("root.a").used
    assert start_times(run, "b") == [14, 14]


def test_a_saved_state_keeps_the_deadlines_and_a_lost_one_restarts_them(engine):
    unbroken = Run(engine(), b_asks(3)).until(60)
    saved, lost = Run(engine(), b_asks(3)).until(6), Run(engine(), b_asks(3)).until(6)
    restart(saved)
    saved.engine, lost.engine, lost.state = engine(), engine(), None
    assert (saved.until(60).kills, kill_times(saved)) == (unbroken.kills, [15] * 3)
    assert kill_times(lost.until(60)) == [24] * 3


def test_a_clock_that_goes_back_changes_no_victim_or_deadline(engine):
    run = Run(engine(), b_asks(2))
    warned = victims(run.step(100))
    run.step(40)
    run.until(160)
    assert (kill_times(run), run.killed, len(run.warnings)) == ([115, 115], sorted(warned), 2)


def test_room_held_for_a_stalled_claimant_is_released_and_no_more_are_killed(engine):
    run = Run(engine(), b_asks(2)).until(72, place=False)
    assert (kill_times(run), held(run), run.running("a")) == ([15, 15], 2, 8)

    def a_starts(now):
        """Count what `a` is offered by a host that cannot start `b` just now."""
        starts = run.engine.place(run.cluster, now, run.state, fits=only_a).starts
        return sum(place.count for start in starts for place in start.places)

    def only_a(app, request, node):
        return Reason("stalled", "it does not answer") if app.id == "b" else None

    assert (a_starts(74), a_starts(75)) == (0, 2)  # a hold lasts 60 s
    assert (kill_times(run.until(300, place=False)), held(run)) == ([15, 15], 0)


def test_the_victims_for_one_large_request_are_on_one_node(engine):
    cluster = full_nodes(4, 4, *job("b", asks=1, size=slots(4)))
    run = Run(engine(), cluster).until(90)
    assert (kill_times(run), start_times(run, "b")) == ([15] * 4, [15])
    assert len({container.node for _, container in run.kills}) == 1


@pytest.mark.parametrize(
    ("size", "refusal", "why"),
    [(11, None, "node-too-small"), (1, Reason("tainted", "the node is tainted"), "tainted")],
    ids=["too large", "ruled out"],
)
def test_nothing_is_preempted_for_a_request_that_fits_no_node(engine, size, refusal, why):
    run = Run(engine(), b_asks(1, size), fits=lambda app, request, node: refusal).until(300)
    (waiting,) = run.decision.waiting
    assert (run.warnings, waiting.app) == ([], "b")
    assert (waiting.reason.code, waiting.reason.facts["why"].code) == ("fits-no-node", why)


def test_idle_room_counts_towards_a_request(engine):
    cluster = cluster_of(10, job("a", runs=4, size=slots(2)), job("b", asks=1, size=slots(4)))
    run = Run(engine(), cluster).until(90)
    assert (len(run.warnings), kill_times(run), start_times(run, "b")) == (1, [15], [15])


def test_nothing_is_preempted_beyond_the_claimants_limit(engine, entitlement):
    two_at_most = {
        "capacity": {"guarantee": "50%", "capacity": {"user_limit_factor": 0.4}},
        "fair": {"limit": slots(2)},  # a guarantee of 5 would raise the limit to 5
    }
    run = Run(engine({**HALVES, "root.b": two_at_most[entitlement]}), b_asks(5, user="u")).until(300)
    assert (len(run.warnings), kill_times(run), run.running("b")) == (2, [15, 15], 2)


def test_gangs_are_killed_whole(engine):
    gangs = [f"gang{n}" for n in range(5)]
    cluster = cluster_of(10, *(job(gang, "a", runs=2, gang=2) for gang in gangs), job("b", asks=4))
    run = Run(engine(), cluster).until(300)
    assert (kill_times(run), run.running("b")) == ([15] * 4, 4)
    assert sorted(map(run.running, gangs)) == [0, 0, 2, 2, 2]


def test_an_elastic_app_loses_only_what_is_needed(engine):
    run = Run(engine(), cluster_of(10, job("a", runs=10, gang=1), job("b", asks=1))).until(90)
    assert (kill_times(run), run.running("a"), run.running("b")) == ([15], 9, 1)


def test_nothing_is_preempted_for_a_gang_larger_than_its_share(engine):
    run = Run(engine(), b_asks(6, gang=6)).until(600)
    assert (run.warnings, run.starts, list(codes(run.decision))) == ([], [], ["b"])


def test_a_long_grace_keeps_one_warning_and_one_deadline(engine):
    run = Run(engine(grace=300), b_asks(1))
    for now in range(0, 300, 3):
        assert [(victim.phase, victim.kill_at) for victim in run.step(now).victims] == [("warned", 300)]
    assert (kill_times(run.until(330)), len(run.warnings)) == ([300], 1)


def test_the_room_of_a_victim_that_leaves_early_is_held_for_the_claimant(engine):
    run = Run(engine(), b_asks(1)).until(3)
    end(run, *victims(run.decision))
    ask(run, "a", 1)
    run.step(5, place=False)
    assert [(hold.app, hold.count) for hold in run.decision.holds] == [("b", 1)]
    run.step(6)
    run.until(90)
    assert (start_times(run, "b"), start_times(run, "a"), len(run.warnings)) == ([6], [], 1)


def test_a_new_container_with_a_victims_id_gets_a_full_wait(engine):
    run = Run(engine(), b_asks(1)).until(6)
    (victim,) = run.decision.victims
    run.cluster.put(again := attrs.evolve(victim.container, started=9))
    assert run.until(90).kills == [(24, again)]
