"""`decay` with the entitlements, the selectors, the guards and the simulator."""

from itertools import pairwise

import attrs
import pytest

from clusters import losses
from giveway import App, Cluster, Container, Engine, Node, Request
from giveway.explain import why
from giveway.testing import Run, cluster_of, job
from giveway_simulator import Job, Scenario, replay

HOUR = 3600
DECAY = {"decay": {"half_life": HOUR}}
EQUAL = {"root.a": {}, "root.b": {}}
ONLY_AT_WAKES = 10**9
SELECTORS = [{}, {"leastloss": {}}, {"newest": {}}]
BALANCE = {"capacity": {"balance": True}, "leastloss": {}}


def running(run, *apps):
    return tuple(run.running(app) for app in apps)


def shares(decision, partition=""):
    return {each.queue: each.due["slots"] for each in decision.shares if each.partition == partition}


def after_a_ran_alone(plugins, queues, slots=20):
    """Return a run in which `b` has just arrived, after `a` has had the cluster for five half-lives."""
    run = Run(Engine(plugins | DECAY, queues=queues), cluster_of(slots, job("a", asks=slots)))
    run.step(0)
    run.cluster.put(*job("b", asks=slots))
    run.step(5 * HOUR)
    return run.until(5 * HOUR + 60, every=ONLY_AT_WAKES)


def whole_cluster_run(plugins, queues=EQUAL, names="ab", *, gang=False, half_life=HOUR):
    shape = {"asks": 4, "size": 2, "gang": 4} if gang else {"asks": 1, "size": 8}
    apps = [job(name[-1], name, **shape) for name in names]
    cluster = cluster_of(4, *apps, nodes=2) if gang else cluster_of(8, *apps)
    return Run(Engine({"fair": {}, "decay": {"half_life": half_life}} | plugins, queues=queues), cluster)


def turns(run):
    """Return the time and the app of each start."""
    return sorted({(time, container.app) for time, container in run.starts})


def lengths(run):
    return [later - earlier for (earlier, _), (later, _) in pairwise(turns(run))]


@pytest.mark.parametrize(
    ("plugins", "queues"),
    [
        *(({"fair": {}} | selector, EQUAL) for selector in SELECTORS),
        ({"fair": {}}, {"root.*": {}}),
        (BALANCE, {name: {"guarantee": "0%"} for name in EQUAL}),
        (BALANCE, {name: {"guarantee": "10%"} for name in EQUAL} | {"root.idle": {"guarantee": "80%"}}),
    ],
)
def test_the_other_queue_gets_more_than_half_and_then_both_settle(plugins, queues):
    run = after_a_ran_alone(plugins, queues)
    most = run.running("b")
    assert most >= 13
    run.until(10 * HOUR, every=ONLY_AT_WAKES)
    assert running(run, "a", "b") == (10, 10)
    run.until(40 * HOUR, every=HOUR)
    assert len(run.kills) == most + (most - 10)
    assert run.decision.wake is None


@pytest.mark.parametrize("slots", [9, 21])
def test_an_odd_container_is_not_passed_back_and_forth(slots):
    run = after_a_ran_alone({"fair": {}}, EQUAL, slots).until(12 * HOUR, every=ONLY_AT_WAKES)
    kills = len(run.kills)
    assert len(run.until(40 * HOUR, every=HOUR).kills) == kills


def test_queues_that_begin_together_lose_nothing():
    cluster = cluster_of(30, job("a", asks=30), job("b", asks=30))
    run = Run(Engine({"fair": {}} | DECAY, queues=EQUAL | {"root.a": {"weight": 2}}), cluster)
    assert running(run.until(20 * HOUR, every=HOUR / 2), "a", "b") == (20, 10)
    assert not run.kills


@pytest.mark.parametrize("plugins", [{"fair": {}}, BALANCE])
def test_a_guarantee_stays_whole(plugins):
    run = after_a_ran_alone(plugins, {name: {"guarantee": "50%"} for name in EQUAL})
    assert running(run.until(20 * HOUR, every=HOUR), "a", "b") == (10, 10)
    assert len(run.kills) == 10


@pytest.mark.parametrize("hadoop", [False, True])
def test_balance_divides_only_the_surplus_by_the_factors(hadoop):
    queues = {name: {"guarantee": "25%"} for name in EQUAL} | {"root.idle": {"guarantee": "50%"}}
    plugins = {"capacity": {"balance": True, "hadoop_rounding": hadoop}, "fifo": {}} | DECAY
    cluster = cluster_of(80, job("a", runs=80), job("b", asks=80))
    due = shares(Engine(plugins, queues=queues).decide(cluster, 20 * HOUR))
    assert due["root.a"] + due["root.b"] == 80
    assert 29 <= due["root.a"] <= 32  # 20, and about a quarter of the 40 that are idle


@pytest.mark.parametrize("entitlement", ["capacity", "fair"])
@pytest.mark.parametrize("call", ["step", "place"])
@pytest.mark.parametrize("size", [1, 8])
def test_a_job_that_ran_while_nobody_waited_decides_who_starts_next(entitlement, call, size):
    queues = {name: {"guarantee": "0%"} for name in EQUAL}
    engine, cluster = Engine({entitlement: {}, "newest": {}} | DECAY, queues=queues), cluster_of(8)
    cluster.put(*job("old", "a", asks=1, size=8))
    decision = getattr(engine, call)(cluster, 0)
    cluster.start(decision.starts[0], 0)
    state = decision.state if call == "step" else engine.decide(cluster, 0, decision.state).state
    cluster.remove(cluster.apps["old"])
    cluster.put(*job("a", asks=8, size=size), *job("b", asks=8, size=size))
    starts = engine.place(cluster, 5 * HOUR, state).starts
    assert [start.app for start in starts].count("b") == (6 if size == 1 else 1)


def test_a_department_pays_for_the_usage_of_all_its_teams():
    cluster = cluster_of(24, job("old", "x.old", runs=24))
    engine = Engine({"fair": {}} | DECAY, queues={"root.x.*": {}, "root.y.*": {}})
    state = engine.decide(cluster, 0).state
    cluster.remove(cluster.apps["old"])
    cluster.put(*job("new", "x.new", asks=24), *job("y", "y.team", asks=24))
    due = shares(engine.decide(cluster, 10 * HOUR, state))
    assert due["root.y.team"] > 2 * due["root.x.new"]


def test_usage_in_a_small_partition_counts_there():
    nodes = [Node("big", {"slots": 1000}), Node("small", {"slots": 8}, partition="p")]
    asks = [Request({"slots": 8}, partition="p")]
    apps = [App("a", "root.a"), App("b", "root.b", asks)]
    cluster = Cluster(nodes, apps, [Container("a-1", "a", "small", {"slots": 8})])
    assert losses(Engine({"fair": {}} | DECAY, queues=EQUAL).decide(cluster, 5 * HOUR)) == {"a": 1}


@pytest.mark.parametrize("selector", [*SELECTORS, {"fifo": {}}])
@pytest.mark.parametrize("gang", [False, True])
def test_whole_cluster_jobs_take_turns_that_the_back_off_does_not_slow(selector, gang):
    run = whole_cluster_run(selector, gang=gang).until(24 * HOUR, every=ONLY_AT_WAKES)
    assert "".join(app for _, app in turns(run)) == "ab" * 10 + "a"
    assert all(1.2 * HOUR < length < 1.25 * HOUR for length in lengths(run)[6:])
    assert len(run.kills) == 20 * (4 if gang else 1)


def test_gangs_take_turns_in_their_rack_with_topology_and_backfill():
    nodes = [Node(f"n{at}", {"slots": 4}, rack="r1" if at < 3 else "r2") for at in range(4)]
    apps = [
        App(q, f"root.{q}", [Request({"slots": 4}, 3)], gang=3, labels={"topology": "rack"}) for q in "ab"
    ]
    engine = Engine({"fair": {}, "leastloss": {}, "topology": {}, "backfill": {}} | DECAY, queues=EQUAL)
    run = Run(engine, Cluster(nodes, apps)).until(6 * HOUR, every=ONLY_AT_WAKES)
    assert "".join(app for _, app in turns(run)).startswith("abab")
    assert len(run.kills) == 3 * (len(turns(run)) - 1) <= 24
    assert "n3" not in {container.node for _, container in run.starts}


@pytest.mark.parametrize("explain", [True, False])
@pytest.mark.parametrize(
    ("settings", "kills"),
    [
        ({}, 1),
        ({"fair_timeout": 60, "utilisation_gate": 0.5, "master_share": -1}, 1),
        ({"preemption": False}, 0),
        ({"fair_timeout": -1}, 0),
        ({"utilisation_gate": 0.9}, 0),
        ({"master_share": 0.5}, 0),
        ({"spare_masters": True}, 0),
    ],
)
def test_nobody_takes_turns_where_fair_does_not_preempt(settings, kills, explain):
    engine = Engine({"fair": settings} | DECAY, queues=EQUAL)
    apps = App("a", "root.a"), App("b", "root.b", [Request({"slots": 8}, master=True)])
    cluster = Cluster(
        [Node("n1", {"slots": 10})], apps, [Container("a-1", "a", "n1", {"slots": 8}, master=True)]
    )
    assert len(engine.decide(cluster, 5 * HOUR, explain=explain).victims) == kills


def test_no_turn_is_promised_where_fair_does_not_preempt():
    cluster = cluster_of(8, job("a", runs=1, size=8), job("b", asks=1, size=8))
    (row,) = Engine({"fair": {"preemption": False}} | DECAY, queues=EQUAL).decide(cluster, 0).waiting
    assert str(row.reason) == "preemption is off"


def test_a_guard_that_puts_off_a_turn_is_named():
    run = whole_cluster_run({"min-runtime": {"seconds": 9 * HOUR}}).until(5 * HOUR, every=HOUR)
    assert "plugins.min-runtime.seconds" in map(str, run.decision.waiting[0].reason.settings)


def test_min_runtime_makes_the_turns_longer():
    run = whole_cluster_run({"min-runtime": {"seconds": 3 * HOUR}}).until(24 * HOUR, every=ONLY_AT_WAKES)
    assert lengths(run) == [3 * HOUR + run.engine.grace] * 7


def test_turns_minutes_apart_are_slowed_by_the_back_off():
    run = whole_cluster_run({}, half_life=60).until(6 * HOUR, every=ONLY_AT_WAKES)
    assert len(run.kills) < 60


@pytest.mark.parametrize(
    ("queues", "expected"),
    [
        ({"root.a": {}, "root.b": {}, "root.c": {}}, {"a": 1 / 3, "b": 1 / 3, "c": 1 / 3}),
        ({"root.a": {"weight": 2}, "root.b": {}}, {"a": 2 / 3, "b": 1 / 3}),
        ({"root.a": {}, "root.x.b": {}, "root.x.c": {}}, {"a": 1 / 2, "b": 1 / 4, "c": 1 / 4}),
    ],
)
def test_turns_divide_the_time_about_as_the_weights_say(queues, expected):
    run = whole_cluster_run({}, queues, [name.removeprefix("root.") for name in queues], half_life=8 * HOUR)
    run.until(300 * HOUR, every=ONLY_AT_WAKES)
    time = dict.fromkeys(expected, 0)
    for (_, app), length in zip(turns(run), lengths(run), strict=False):
        time[app] += length / run.now
    assert time == pytest.approx(expected, abs=0.06)


def test_turns_are_taken_below_a_parents_limit():
    queues = {"root.x": {"limit": "50%"}, "root.x.a": {}, "root.x.b": {}}
    cluster = cluster_of(16, job("a", "x.a", asks=1, size=8), job("b", "x.b", asks=1, size=8))
    run = Run(Engine({"fair": {}} | DECAY, queues=queues), cluster).until(4 * HOUR, every=ONLY_AT_WAKES)
    assert "".join(app for _, app in turns(run)) == "ababa"


@pytest.mark.parametrize("gang", [False, True])
@pytest.mark.parametrize(
    "written",
    [
        {"guarantee": {"slots": 1}},
        {"preemptable": False},
        {"decay": {"turns": False}},
        {"min-runtime": {"seconds": 100 * HOUR}},
    ],
)
def test_a_queue_that_is_spared_keeps_its_job(written, gang):
    run = whole_cluster_run({"min-runtime": {}}, EQUAL | {"root.a": written}, gang=gang)
    assert not run.until(10 * HOUR, every=HOUR).warnings


@pytest.mark.parametrize(
    "jobs",
    [
        pytest.param([job("a", runs=8), job("b", asks=1, size=8)], id="small ones would claim the room back"),
        pytest.param(
            [job("a", runs=1, size=8), job("small", "a", asks=1), job("b", asks=1, size=8)],
            id="a small one waits behind the holder",
        ),
        pytest.param([job("a", runs=1, size=8), job("b", asks=2, size=8, gang=2)], id="it could never start"),
        pytest.param([job("a", runs=1, size=8), job("b", "a", asks=1, size=8)], id="they are of one leaf"),
    ],
)
def test_there_is_no_turn_that_would_be_in_vain(jobs):
    assert not Engine({"fair": {}} | DECAY, queues=EQUAL).decide(cluster_of(8, *jobs), 10 * HOUR).victims


def test_a_job_that_could_never_start_does_not_hold_up_its_queues_turn():
    jobs = job("a", runs=1, size=8), job("huge", "b", asks=1, size=9), job("b", asks=1, size=8, submitted=1)
    decision = Engine({"fair": {}} | DECAY, queues=EQUAL).decide(cluster_of(8, *jobs), 10 * HOUR)
    assert [victim.claimant for victim in decision.victims] == ["b"]


def test_a_turn_takes_nothing_if_idle_room_will_do():
    queues = {f"root.{name}": {} for name in "abc"}
    jobs = job("a", runs=1, size=8), job("b", asks=1, size=8), job("c", runs=1, on="n3")
    cluster = cluster_of(8, *jobs, nodes=3)
    cluster.put(Node("n3", {"slots": 1}))
    decision = Engine({"fair": {}} | DECAY, queues=queues).decide(cluster, 10 * HOUR)
    assert not decision.victims
    assert not decision.holds


def test_a_turn_spares_the_small_containers_of_the_loser():
    cluster = cluster_of(8, job("a", runs=1, size=6), job("b", asks=1, size=8))
    cluster.put(Container("small", "a", "n1", {"slots": 1}))
    assert not Engine({"fair": {}} | DECAY, queues=EQUAL).decide(cluster, 10 * HOUR).victims


def test_there_are_no_turns_under_capacity():
    cluster = cluster_of(8, job("a", runs=1, size=8), job("b", asks=1, size=8))
    engine = Engine(BALANCE | DECAY, queues={name: {"guarantee": "0%"} for name in EQUAL})
    assert not engine.decide(cluster, 10 * HOUR).victims


def test_a_warning_is_dropped_if_the_claimant_leaves():
    cluster = cluster_of(8, job("a", runs=1, size=8), job("b", asks=1, size=8))
    run = Run(Engine({"fair": {}} | DECAY, queues=EQUAL), cluster)
    assert run.step(5 * HOUR).victims
    cluster.put(attrs.evolve(cluster.apps["b"], requests=()))
    assert not run.step(5 * HOUR + 1).victims


def test_the_reasons_tell_the_usage_and_when_the_turn_comes():
    cluster = cluster_of(8, job("a", runs=1, size=8, started=0), job("b", asks=1, size=8))
    engine = Engine({"fair": {}} | DECAY, queues=EQUAL)
    assert "its turn comes in 895 s" in str(engine.decide(cluster, 600).waiting[0].reason)
    assert "half_life" in str(why(engine, cluster, 600, "b"))
    assert not engine.decide(cluster, 600 + 894).victims
    assert engine.decide(cluster, 600 + 895).victims
    reason = str(engine.decide(cluster, 10 * HOUR).victims[0].reason)
    assert "the turn of root.a is over" in reason
    assert "root.a has used 2.0 times its share lately" in reason


def test_whole_cluster_jobs_take_turns_in_the_simulator():
    jobs = [Job(id=q, submitted=0, duration=10 * HOUR, size={"gpu": 16}, queue=f"root.{q}") for q in "ab"]
    policy = {"plugins": {"fair": {}, "leastloss": {}} | DECAY, "queues": EQUAL}
    scenario = Scenario(name="turns", policy=policy, nodes=2, node={"gpu": 8}, checkpoint=60, restart=30)
    result = replay(jobs, scenario)
    assert result.finished == 2
    assert 14 <= len(result.kills) <= 18
    assert not any(kill.futile for kill in result.kills)
