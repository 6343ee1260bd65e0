"""The simulator's event loop, with real plugins."""

import random
from collections import Counter, defaultdict

import pytest

from giveway import InputError
from giveway_simulator import Job, Scenario, replay

pytestmark = pytest.mark.thorough

HALVES = {"root.a": {"guarantee": "50%"}, "root.b": {"guarantee": "50%"}}


def scenario(plugins, *, nodes=1, checkpoint=300, seed=0, **settings):
    tables = {name: settings if name == "leastloss" else {} for name in plugins.split("+")}
    policy = {"plugins": tables, "queues": HALVES, "grace": 30}
    return Scenario(
        name=plugins,
        policy=policy,
        nodes=nodes,
        node={"gpu": 4},
        checkpoint=checkpoint,
        restart=20,
        seed=seed,
    )


def job(name, submitted, duration, gpus):
    return Job(id=name, submitted=submitted, duration=duration, size={"gpu": gpus}, queue=f"root.{name[0]}")


# At 350, when b1's warning is over, a1 is 50 s past its checkpoint and a2 has run for 250 s without one.
ON_PAPER = [job("a1", 0, 1000, 2), job("a2", 100, 1000, 2), job("b1", 320, 100, 2)]


def stays(run):
    return sorted((stay.job, stay.start, stay.end, stay.outcome, stay.lost) for stay in run.stays)


def test_on_paper_leastloss_takes_the_job_that_has_checkpointed():
    run = replay(ON_PAPER, scenario("capacity+leastloss"))
    assert stays(run) == [
        ("a1", 0, 350, "killed", 2 * (50 + 20)),
        ("a1", 450, 450 + 20 + 700, "done", 0),
        ("a2", 100, 1100, "done", 0),
        ("b1", 350, 450, "done", 0),
    ]
    assert (run.waits, sorted(run.delays)) == ([0, 30], [0, 30, 170])
    assert [(kill.job, kill.futile) for kill in run.kills] == [("a1", False)]


def test_on_paper_newest_takes_the_other():
    run = replay(ON_PAPER, scenario("capacity+newest"))
    assert [(kill.job, kill.lost) for kill in run.kills] == [("a2", 2 * (250 + 20))]
    assert sorted(run.delays) == [0, 30, 370]


def test_on_paper_waiting_for_a_checkpoint_loses_only_the_restart():
    run = replay(ON_PAPER, scenario("capacity+leastloss", checkpoint_wait=60))
    assert [(kill.job, kill.time, kill.lost) for kill in run.kills] == [("a2", 400, 2 * 20)]


def test_a_job_larger_than_a_node_is_a_gang_and_one_larger_than_the_cluster_is_counted():
    run = replay([job("a1", 0, 10, 6), job("a2", 0, 10, 9)], scenario("capacity+newest", nodes=2))
    assert [(stay.node, stay.units) for stay in run.stays] == [("n1", 3), ("n2", 3)]
    assert (run.jobs, run.never_fit, run.finished) == (1, 1, 1)


def thrashing(duration):
    """`fifo` frees two GPUs on each node, and the claimant needs four on one, until `a0` or `a1` ends."""
    old = [job("a0", 0, duration, 2), job("b0", 0.5, 5, 2), job("a1", 1, duration, 2)]
    new = [job("a2", 8, duration, 2), job("a3", 9, duration, 2), job("b1", 20, 100, 4)]
    return replay([*old, *new], scenario("capacity+fifo", nodes=2, checkpoint=0))


def test_a_policy_that_kills_for_ever_is_stopped():
    with pytest.raises(InputError, match=r"'capacity\+fifo' kills for ever"):
        thrashing(10**9)


def test_kills_that_the_end_of_another_job_will_stop_are_replayed():
    run = thrashing(50_000)
    assert run.finished == 6
    assert len({kill.time for kill in run.kills}) > 500


def random_jobs(seed):
    rng = random.Random(seed)
    sizes = [1, 1, 1, 2, 4, 8]
    return [
        job(f"{rng.choice('aab')}{n}", n * 40, rng.randint(1, 1500), rng.choice(sizes)) for n in range(40)
    ]


@pytest.mark.parametrize("plugins", ["capacity+leastloss", "capacity+newest", "capacity+fifo", "fair"])
def test_no_node_is_overfull_and_every_job_does_exactly_its_work(plugins):
    kills = 0
    for seed in range(5):
        jobs = random_jobs(seed)
        run = replay(jobs, scenario(plugins, nodes=3, seed=seed))
        assert run == replay(jobs, scenario(plugins, nodes=3, seed=seed))
        assert run.finished == len(jobs)
        kills += len(run.kills)

        used = Counter()
        changes = [(s.start, s.units, s.node) for s in run.stays] + [
            (s.end, -s.units, s.node) for s in run.stays
        ]
        for _, units, node in sorted(changes):
            used[node] += units
            assert used[node] <= 4

        spells = defaultdict(set)
        for stay in run.stays:
            spells[stay.job].add((stay.start, stay.end, stay.outcome))
        for each in jobs:
            work = 0
            for number, (start, end, outcome) in enumerate(sorted(spells[each.id])):
                worked = max(end - start - (20 if number else 0), 0)
                work += worked if outcome == "done" else (worked + 1e-6) // 300 * 300
            assert work == pytest.approx(each.duration), (seed, each.id)
    assert kills > 10
