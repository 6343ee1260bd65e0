import csv
import subprocess
from pathlib import Path

from giveway import Engine
from giveway.testing import Run, check_plugin, cluster_of, job

NAME = "least-attained"
POLICY = """
[plugins.capacity]
intra_queue = true
[plugins.leastloss]
"""


def run_of(*jobs):
    plugins = {"capacity": {"intra_queue": True}, "leastloss": {}, NAME: {"quantum": 100}}
    return Run(Engine(plugins, queues={"root.*": {}}), cluster_of(4, *jobs))


def test_a_newcomer_displaces_an_app_once_that_has_had_its_quantum():
    run = run_of(job("old", "lab", runs=1, size=4), job("new", "lab", asks=1, size=4)).until(150, every=1000)
    assert [(time, container.app) for time, container in run.warnings] == [(100, "old")]
    assert (run.running("old"), run.running("new")) == (0, 1)
    assert "it has had 115 s of a node" in str(run.decision.waiting[0].reason)


def test_service_outlives_a_kill_so_that_turns_grow_ever_longer():
    run = run_of(job("old", "lab", runs=1, size=4), job("new", "lab", asks=1, size=4)).until(10**5, every=500)
    assert 5 < len(run.kills) < 15


def test_a_queue_keeps_its_guarantee_however_long_its_apps_have_run():
    run = run_of(job("veteran", "a", runs=2, started=-(10**6)), job("new", "b", asks=4)).until(600, every=60)
    assert (run.warnings, run.running("veteran"), run.running("new")) == ([], 2, 2)


def test_a_queue_gets_its_guarantee_back_for_an_app_that_has_run_for_long():
    run = run_of(job("veteran", "a", runs=1, asks=3, started=-(10**6)), job("new", "b", runs=3)).until(60)
    assert (run.running("veteran"), run.running("new")) == (2, 2)


def test_it_conforms():
    check_plugin(NAME)


def test_in_the_simulator_a_short_job_does_not_wait_for_a_long_one(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("jobs.csv").write_text("id,submitted,duration,gpu,queue\nlong,0,36000,8,lab\nshort,7000,600,8,lab\n")
    Path("plain.toml").write_text(POLICY)
    Path("ours.toml").write_text(f"{POLICY}[plugins.{NAME}]\n")
    policies = ["--policy", "plain.toml", "--policy", "ours.toml"]
    subprocess.run(["giveway", "simulate", "jobs.csv", "--nodes", "1", *policies, "--out", "out"], check=True)
    runs = csv.DictReader(Path("out/runs.csv").read_text().splitlines())
    plain, ours = (float(run["start"]) - 7000 for run in runs if run["job"] == "short")
    assert (plain, ours) == (29000, 30)
