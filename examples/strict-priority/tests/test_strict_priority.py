import csv
import subprocess
from pathlib import Path

from giveway.testing import Run, check_plugin, cluster_of, engine_with, job

NAME = "strict-priority"
TRACE = Path(__file__).parents[2] / "jobs.csv"


def run_for_ten_minutes(*jobs, **settings):
    return Run(engine_with({NAME: {}}, **settings), cluster_of(4, *jobs)).until(600)


def test_a_higher_priority_takes_all_that_it_asks_for():
    run = run_for_ten_minutes(job("low", runs=4), job("high", asks=4, priority=1))
    assert (run.running("high"), len(run.kills)) == (4, 4)


def test_equals_leave_each_other_alone():
    assert run_for_ten_minutes(job("first", runs=4), job("second", asks=1)).warnings == []


def test_the_highest_is_served_first_and_only_from_below():
    run = run_for_ten_minutes(
        job("top", runs=2, priority=9),
        job("low", runs=2),
        job("middle", asks=2, priority=3),
        job("high", asks=3, priority=5),
    )
    assert run.killed == ["low-1", "low-2"]
    assert (run.running("high"), run.running("middle")) == (2, 0)


def test_nothing_dies_for_what_a_limit_would_not_let_start():
    queues = {"root.low": {}, "root.high": {"limit": "25%"}}
    run = run_for_ten_minutes(job("low", runs=4), job("high", asks=4, priority=1), queues=queues)
    assert run.killed == ["low-4"]


def test_it_conforms():
    check_plugin(NAME)


def test_in_the_simulator_urgent_jobs_wait_only_for_the_grace(tmp_path):
    policies = ["--policy", "strict-priority+leastloss", "--policy", "capacity+leastloss"]
    subprocess.run(["giveway", "simulate", TRACE, "--nodes", "2", *policies, "--out", tmp_path], check=True)
    runs = list(csv.DictReader((tmp_path / "runs.csv").read_text().splitlines()))
    waits = {run["policy"]: float(run["start"]) - 1800 for run in runs if run["job"] == "demo"}
    assert waits["strict-priority+leastloss"] == 30
    assert waits["capacity+leastloss"] > 3600
