"""The controller carries on from what the released one left behind.

The file is a real control plane as that controller left it. The pod of `slow` has been evicted for `first`
and has not exited. The gang `pair` has been warned for the gang `train`.
"""

import json
from pathlib import Path

import pytest

from kube_objects import NOW, node
from kube_rounds import GRACE, Rounds
from kube_workloads import claimant, job_of_jobset, jobset

LEFT = json.loads((Path(__file__).parent / "left-by-0.1.0.json").read_text("utf-8"))


def jobs_of(pods):
    return sorted(name.partition("-")[0] for name in pods)


@pytest.mark.parametrize("sees_jobs", [True, False])
def test_warnings_and_holds_are_kept_and_nobody_else_gives_way(sees_jobs):
    rounds = Rounds(LEFT["nodes"], *LEFT["pods"], *(LEFT["jobs"] if sees_jobs else ()), grace=25)
    rounds.now, rounds.saved = LEFT["now"], json.dumps(LEFT["state"])
    told = rounds.warned
    assert rounds.round().warned == told and rounds.nominated == {"first": "n1"}
    assert not rounds.events("GivingWay") and not rounds.events("Spared")
    assert "first" in rounds.exit().round(after=1).running

    rounds.now = NOW + max(told.values())
    assert not rounds.round(after=-1).evicted and not rounds.suspended
    rounds.round(after=2)
    assert (rounds.suspended, jobs_of(rounds.evicted)) == (
        ({"pair"}, []) if sees_jobs else (set(), ["pair"] * 2)
    )
    rounds.stop(*rounds.warned).exit().round(after=1)
    assert jobs_of(rounds.running) == ["dear", "dear", "dear", "first", "train", "train"]


def test_a_jobset_that_was_admitted_by_halves_is_completed():
    halves = *job_of_jobset("set", "w", 0, 2, on="n1"), *job_of_jobset("set", "w", 1, 2)
    assert len(Rounds([node()], jobset("set", {"w": (2, 2)}), *halves).round().running) == 4


def test_a_pod_that_was_warned_in_the_app_of_its_job_goes_with_its_jobset_and_no_sooner():
    jobs = [*job_of_jobset("set", "w", 0, 1, on="n1"), *job_of_jobset("set", "w", 1, 1, on="n1")]
    rounds = Rounds([node(gpus=2)], jobset("set", {"w": (2, 1)}), *jobs, claimant())
    rounds.saved = json.dumps(
        {"notices": {"uid-team-a-set-w-0-0": {"deadline": NOW + 50.0, "delivered": True}}}
    )
    assert rounds.round().warned == {"set-w-0-0": 50, "set-w-1-0": GRACE}
    assert not rounds.round(after=GRACE).suspended
    assert rounds.round(after=50 - GRACE).suspended == {"set"}
