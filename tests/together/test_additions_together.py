"""`decay`, `topology` and `backfill` in one policy, on seeded replays with racks."""

import random
from collections import defaultdict

import pytest

from giveway_simulator import Job, Scenario, replay

NODES, RACK = 8, 4
ADDED = {"decay": {"half_life": 1800}, "topology": {"require": "rack"}, "backfill": {"after": 300}}
QUEUES = {f"root.{leaf}": {"guarantee": "25%"} for leaf in "abc"}
POLICIES = {
    "capacity+leastloss": {"capacity": {}, "leastloss": {}},
    "capacity+newest+guards": {"capacity": {}, "newest": {}, "min-runtime": {"seconds": 60}},
    "fair": {"fair": {}},
    "fair+leastloss": {"fair": {}, "leastloss": {}},
}


def jobs_of(seed):
    """Return a little more work than the cluster can do, in which some estimates are missing or too low."""
    rng, jobs = random.Random(seed), []
    for number in range(120):
        duration = rng.randint(100, 1500)
        job = Job(
            id=f"j{number}",
            submitted=number * 60,
            duration=duration,
            size={"gpu": rng.choices([1, 2, 4, 8, 16, 32], [40, 20, 15, 12, 10, 3])[0]},
            queue=rng.choice(list(QUEUES)),
            estimate=rng.choice([None, duration / 2, duration, duration, 2 * duration]),
        )
        jobs.append(job)
    return jobs


@pytest.mark.parametrize(("seed", "policy"), list(enumerate(POLICIES)))
def test_all_jobs_finish_with_no_gang_split_and_hardly_a_futile_kill(policy, seed):
    jobs = jobs_of(seed)
    scenario = Scenario(
        name=policy,
        policy={"plugins": POLICIES[policy] | ADDED, "queues": QUEUES, "grace": 30},
        nodes=NODES,
        node={"gpu": 8},
        checkpoint=300,
        restart=20,
        rack_size=RACK,
    )
    run = replay(jobs, scenario)
    rack_of = {node: at // RACK for at, node in enumerate(sorted({stay.node for stay in run.stays}))}
    racks = defaultdict(set)
    for stay in run.stays:
        racks[stay.job, stay.start].add(rack_of[stay.node])
    assert (run.finished, len(rack_of)) == (len(jobs), NODES)
    assert all(len(each) == 1 for each in racks.values())
    assert run.kills and sum(kill.futile for kill in run.kills) <= 1
