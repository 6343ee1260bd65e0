"""What a single round cannot show: timers, the cool-down and holds."""

import pytest

from clusters import ask, codes, kill_times, random_cluster, restart, start_times, warning_times
from fair_support import world
from giveway import Cluster
from giveway.testing import cluster_of, job


def starved(asks=2):
    return cluster_of(10, job("a", runs=10), job("b", asks=asks))


@pytest.fixture(params=[False, True], ids=["per leaf", "per app"])
def per_app(request):
    return request.param


def test_the_warning_follows_the_timeout_and_the_kill_follows_the_wait(per_app):
    run = world(starved(), fair_timeout=30, per_app=per_app).until(27)
    assert (run.warnings, run.decision.wake) == ([], 30)
    run.until(90)
    assert kill_times(run) == start_times(run, "b") == [45, 45]


@pytest.mark.parametrize("timeout", ["fair_timeout", "min_timeout"])
def test_a_timer_restarts_when_starvation_ends(per_app, timeout):
    queues = {"root.a": {}, "root.b": {"guarantee": "50%"}}
    timeouts = {"fair_timeout": -1, "min_timeout": -1, timeout: 30}
    run = world(starved(), queues, per_app=per_app, **timeouts).until(21)
    ask(run, "b", 0)
    run.until(24)
    ask(run, "b", 2)
    restart(run)
    run.until(90)
    assert set(warning_times(run)) == {27 + 30}


def test_a_timer_runs_on_while_the_gate_is_closed(per_app):
    cluster = cluster_of(10, job("a", runs=7), job("b", asks=1, size={"slots": 5}))
    run = world(cluster, fair_timeout=30, utilisation_gate=0.8, per_app=per_app).until(60)
    assert codes(run.decision) == {"b": "below-utilisation"}
    run.cluster.put(*job("a", runs=10))
    assert run.step(61).victims


def test_an_app_cools_down_after_it_was_served_but_its_victims_still_die(per_app):
    run = world(starved(asks=1), cool_down=29, per_app=per_app).until(0)
    ask(run, "b", 3)
    run.until(27)
    assert kill_times(run) == [15]
    assert codes(run.decision)["b"] == "cooling-down"
    run.until(90)
    assert kill_times(run) == [15, 44, 44]


def test_a_clock_that_steps_back_kills_nobody_early(per_app):
    run = world(starved(), fair_timeout=30, cool_down=29, per_app=per_app)
    run.step(100)
    assert [victim.phase for victim in run.step(40).victims] in ([], ["warned"] * 2)
    assert not run.kills


def test_a_held_node_refuses_the_victims_own_new_request(per_app):
    run = world(starved(), per_app=per_app, containers_per_offer=1).until(15, place=False)
    assert run.cluster.apps["a"].requests[0].count == 2
    not_b = lambda app, request, node: run.decision.waiting[0].reason if app.id == "b" else None  # noqa: E731
    assert not run.engine.place(run.cluster, 16, run.state, fits=not_b).starts
    assert {start.app for start in run.engine.place(run.cluster, 16, run.state).starts} == {"b"}


def test_a_hold_expires(per_app):
    run = world(starved(), per_app=per_app).until(15, place=False)
    not_b = lambda app, request, node: run.decision.waiting[0].reason if app.id == "b" else None  # noqa: E731
    assert not run.engine.place(run.cluster, 74, run.state, fits=not_b).starts
    assert [start.app for start in run.engine.place(run.cluster, 75, run.state, fits=not_b).starts] == [
        "a",
        "a",
    ]


def test_with_every_victim_resubmitted_the_killing_stops():
    killed = 0
    for seed in range(40):
        queues, *values = random_cluster(seed)
        run = world(Cluster(*values), queues).until(300, every=15)
        assert max(kill_times(run), default=0) < 150, seed
        killed += len(run.kills)
    assert killed > 20


def test_room_that_spares_one_warning_does_not_spare_them_all():
    cluster = cluster_of(24, job("a", runs=12, size={"slots": 2}), job("b", asks=6))
    run = world(cluster, cool_down=29, per_app=True, reuse_surplus=False).until(0)
    assert len(run.decision.victims) == 6
    run.until(18)
    assert (kill_times(run), start_times(run, "b")) == ([15] * 3, [15] * 6)
