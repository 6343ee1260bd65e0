"""Replays with elastic jobs, and with jobs that save on a warning."""

import math
import operator
import random

import attrs
import pytest

from giveway import InputError
from giveway.plugin import hookimpl
from giveway_simulator import Job, Scenario, replay

pytestmark = pytest.mark.thorough

HALVES = {"root.a": {"guarantee": "50%"}, "root.b": {"guarantee": "50%"}}
ALL_TO_B = {"root.a": {"guarantee": "0%"}, "root.b": {"guarantee": "100%"}}


def scenario(plugins="capacity+leastloss", *, queues=HALVES, grace=30, **fields):
    policy = {"plugins": {name: {} for name in plugins.split("+")}, "queues": queues, "grace": grace}
    fields = {"nodes": 1, "node": {"gpu": 4}, "checkpoint": 0, "restart": 20, **fields}
    return Scenario(name=plugins, policy=policy, **fields)


def job(name, submitted, duration, gpus):
    return Job(id=name, submitted=submitted, duration=duration, size={"gpu": gpus}, queue=f"root.{name[0]}")


def stays(run, name):
    own = (stay for stay in run.stays if stay.job == name)
    return sorted((stay.start, stay.end, stay.units, stay.outcome, stay.lost) for stay in own)


def test_an_elastic_job_shrinks_runs_slower_and_grows_again():
    run = replay([job("a1", 0, 1000, 4), job("b1", 70, 200, 2)], scenario(elastic=1))
    # It has half of its speed from 100 s until its new container has got going, at 320 s.
    assert stays(run, "a1") == [
        (0, 100, 2, "killed", 2 * 20),
        (0, 1110, 2, "done", 0),
        (300, 1110, 2, "done", 0),
    ]
    assert [(kill.containers, kill.lost, kill.futile) for kill in run.kills] == [(1, 40, False)]
    assert (run.waits, sorted(run.delays)) == ([30], [30, 110])


def test_an_elastic_job_starts_with_half_and_its_wait_counts_once():
    jobs = [job("a0", 0, 100, 3), job("b1", 1, 1000, 2)]
    run = replay(jobs, scenario(elastic=1, grace=600))
    assert stays(run, "b1") == [(1, 1050.5, 1, "done", 0), (100, 1050.5, 1, "done", 0)]
    assert run.waits == [0]


@pytest.mark.parametrize(("checkpoint", "unsaved"), [(0, 100 + 200 / 2), (250, 50 / 2)])
def test_below_its_gang_an_elastic_job_loses_all_its_unsaved_work(checkpoint, unsaved):
    jobs = [job("a1", 0, 1000, 4), job("b1", 70, 1000, 2), job("b2", 270, 830, 2)]
    run = replay(jobs, scenario(elastic=1, queues=ALL_TO_B, checkpoint=checkpoint))
    assert [(kill.time, kill.lost) for kill in run.kills] == [(100, 2 * 20), (300, 4 * unsaved + 2 * 20)]


@pytest.mark.parametrize(
    ("gpus", "containers"), [(1, [1]), (2, [1, 1]), (3, [1, 1, 1]), (4, [2, 2]), (8, [2, 2, 2, 2])]
)
def test_each_container_of_an_elastic_job_is_cut_into_the_fewest_equal_parts(gpus, containers):
    run = replay([job("a1", 0, 100, gpus)], scenario(elastic=1, nodes=2))
    assert [(stay.units, stay.end) for stay in run.stays] == [(units, 100) for units in containers]


def test_plugins_see_an_elastic_app_with_the_run_time_of_its_smallest_size():
    seen = set()

    class Watcher:
        @hookimpl
        def giveway_guard(self, round):
            seen.update((app.elastic, app.gang, app.duration) for app in round.cluster.apps.values())

    watched = scenario(elastic=1, estimates="exact", nodes=2)
    watched.policy["plugins"]["watcher"] = Watcher()
    replay([job("a1", 0, 1000, 8), job("b1", 70, 200, 1)], watched)
    assert seen == {(True, 2, 2000), (False, 0, 200)}


def test_the_same_jobs_are_elastic_under_every_policy_and_seed():
    def elastic(part, plugins, seed):
        jobs = [job(f"a{number}", number * 100, 10, 2) for number in range(400)]
        run = replay(jobs, scenario(plugins, elastic=part, seed=seed))
        return {stay.job for stay in run.stays if stay.units == 1}

    some = elastic(0.3, "capacity+leastloss", 0)
    assert 90 <= len(some) <= 150
    assert some == elastic(0.3, "fair", 1)
    assert some < elastic(0.6, "fair", 0)


WARNED_AT_100 = [job("a1", 0, 1000, 4), job("b1", 100, 200, 2)]


@pytest.mark.parametrize(
    ("save_time", "killed", "undone"), [(0, 100, 0), (45, 145, 0), (600, 700, 0), (601, 700, 700)]
)
def test_a_job_that_saves_within_its_queues_grace_goes_at_once_and_keeps_its_work(save_time, killed, undone):
    queues = {**HALVES, "root.a": {"guarantee": "50%", "grace": 600}}
    run = replay(WARNED_AT_100, scenario(queues=queues, saving=1, save_time=save_time))
    assert stays(run, "a1") == [
        (0, killed, 4, "killed", 4 * (undone + 20)),
        (killed + 200, 1000 + 200 + 20 + undone, 4, "done", 0),
    ]


@pytest.mark.parametrize("checkpoint", [0, 900])
def test_a_job_that_is_spared_keeps_its_save_as_a_checkpoint(checkpoint):
    # a1 is warned at 100 s and spared at 110 s. It saves until 150 s, and has no time to save again.
    jobs = [job("b0", 0, 110, 2), job("a1", 0, 1000, 2), job("b1", 100, 10, 2), job("b2", 500, 10, 4)]
    run = replay(jobs, scenario(queues=ALL_TO_B, saving=1, save_time=50, checkpoint=checkpoint))
    assert [(kill.job, kill.time, kill.lost) for kill in run.kills] == [("a1", 530, 2 * (380 + 20))]


def test_a_victim_that_goes_long_before_the_rest_of_its_pick_is_not_futile():
    jobs = [*(job(f"a{number}", 0, 5000, 1) for number in range(4)), job("b1", 100, 200, 4)]
    run = replay(jobs, scenario(queues=ALL_TO_B, grace=600, saving=0.5, save_time=10))
    assert {(kill.time, kill.lost, kill.futile) for kill in run.kills} == {
        (110, 20, False),
        (700, 720, False),
    }


def random_jobs(seed):
    rng = random.Random(seed)
    sizes = [1, 1, 2, 2, 3, 4, 8]
    return [
        job(f"{rng.choice('aab')}{n}", n * 60, rng.randint(1, 1500), rng.choice(sizes)) for n in range(25)
    ]


def test_kills_that_never_let_time_pass_are_stopped():
    # `fifo` frees two GPUs on each node, and b1 needs four on one.
    old = [job("a0", 0, 10**6, 2), job("b0", 0.5, 5, 2), job("a1", 1, 10**6, 2)]
    new = [job("a2", 8, 10**6, 2), job("a3", 9, 10**6, 2), job("b1", 20, 100, 4)]
    instant = scenario("capacity+fifo", nodes=2, saving=1, save_time=0)
    policy = instant.policy | {"hold": 0}
    with pytest.raises(InputError, match="kills for ever: at 20 s"):
        replay([*old, *new], attrs.evolve(instant, policy=policy))


def work_kept(own, restart, is_after):
    """Add up from a job's stays the unit-seconds that it worked, less those that kills undid."""
    first_kill = min((stay.end for stay in own if stay.outcome == "killed"), default=math.inf)
    kept = 0
    for stay in own:
        is_restart = is_after(stay.start, first_kill)
        kept += stay.units * max(stay.end - stay.start - restart * is_restart, 0)
        if stay.outcome == "killed":
            kept -= stay.lost - stay.units * restart
    return kept


@pytest.mark.parametrize("plugins", ["capacity+leastloss", "capacity+newest", "capacity+fifo", "fair"])
def test_every_job_does_exactly_its_work_whatever_the_kills_and_resizes(plugins):
    shrinks = 0
    for seed in range(8):
        rng, jobs = random.Random(seed), random_jobs(seed)
        assumed = {"elastic": rng.choice([0.5, 1]), "saving": rng.choice([0, 0.5, 1])}
        assumed |= {"save_time": rng.choice([0, 10, 40]), "checkpoint": rng.choice([0, 300])}
        restart = 20 * (seed % 2)
        run = replay(jobs, scenario(plugins, nodes=3, seed=seed, restart=restart, **assumed))
        assert run.finished == len(jobs)
        assert sum(kill.lost for kill in run.kills) == pytest.approx(sum(stay.lost for stay in run.stays))
        for each in jobs:
            own = [stay for stay in run.stays if stay.job == each.id]
            # Stays do not tell whether a start at the very time of the first kill came before it.
            least, most = (work_kept(own, restart, is_after) for is_after in (operator.ge, operator.gt))
            assert least - 1e-6 <= each.duration * each.size["gpu"] <= most + 1e-6
            for time in {time for stay in own for time in (stay.start, stay.end)}:
                units = sum(stay.units for stay in own if stay.start <= time < stay.end)
                assert not units or each.size["gpu"] / 2 <= units <= each.size["gpu"]
            shrinks += len({stay.end for stay in own if stay.start == own[0].start}) > 1
    assert shrinks


@pytest.mark.parametrize(
    ("field", "value"),
    [("elastic", 1.5), ("elastic", math.nan), ("saving", -0.1), ("save_time", -1), ("save_time", math.inf)],
)
def test_a_bad_assumption_is_refused_by_its_name(field, value):
    with pytest.raises(InputError, match=f"{field}: expected"):
        replay(WARNED_AT_100, scenario(**{field: value}))
