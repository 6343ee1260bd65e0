"""A sweep gives the same answer wherever it runs, and its files add up to it."""

import random
import socket
import sys

import pytest

from cli_support import RAISES, answer, refusal, run_process
from installing import install_plugin
from simulate_support import CLUSTER, NEWEST, read_runs, write_trace

pytestmark = pytest.mark.thorough


@pytest.fixture(scope="module")
def sweep(tmp_path_factory):
    draw = random.Random(1)
    jobs = [
        (f"j{n}", n * 150, draw.randint(1000, 3000), draw.choice([2, 4, 4, 8, 16]), "abc"[n // 6 % 3])
        for n in range(36)
    ]
    trace = write_trace(tmp_path_factory.mktemp("trace") / "jobs.csv", jobs)
    cluster = "--nodes", "3,4", "--node", "gpu=8", "--queue-by", "team"
    return "simulate", trace, *cluster, *NEWEST, "--policy", "fair+leastloss", "--seeds", 2


@pytest.fixture(scope="module")
def alone(sweep, tmp_path_factory):
    out = tmp_path_factory.mktemp("out")
    return answer(*sweep, "--workers", 1, "--out", out), out


def test_there_is_a_row_for_each_size_and_policy(alone):
    rows = alone[0]["policies"]
    policies = "capacity+newest", "fair+leastloss"
    assert [(row["nodes"], row["policy"]) for row in rows] == [(n, p) for n in (3, 4) for p in policies]
    assert all(row["seeds"][0] != row["seeds"][1] for row in rows)


def test_runs_csv_adds_up_to_the_summary(alone):
    result, out = alone
    for row in result["policies"]:
        stays = [s for s in read_runs(out) if (s["policy"], int(s["nodes"])) == (row["policy"], row["nodes"])]
        assert sum(stay["outcome"] == "killed" for stay in stays) / 2 == row["kills"] > 0
        assert sum(float(stay["lost"]) for stay in stays) / 2 == pytest.approx(row["lost"])
        done = {(stay["seed"], stay["job"]) for stay in stays if stay["outcome"] == "done"}
        assert len(done) / 2 == row["finished"] == 36


def test_a_pool_of_processes_gives_the_same_files(sweep, alone, tmp_path):
    result, out = alone
    assert answer(*sweep, "--workers", 2, "--out", tmp_path) == result
    for name in "runs.csv", "report.html":
        assert (tmp_path / name).read_bytes() == (out / name).read_bytes()


def test_a_dask_cluster_gives_the_same_answer(sweep, alone):
    distributed = pytest.importorskip("distributed")
    local = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "scheduler_port": 0}
    with distributed.LocalCluster(n_workers=2, threads_per_worker=1, **local) as cluster:
        assert answer(*sweep, "--dask", cluster.scheduler_address) == alone[0]
        assert sum(prefix.state_counts["memory"] for prefix in cluster.scheduler.task_prefixes.values()) == 8


def test_a_scheduler_that_is_not_there_is_named(sweep):
    pytest.importorskip("distributed")
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{unused.getsockname()[1]}"
        assert f"--dask {address}: cannot connect" in refusal(*sweep, "--dask", address)


def test_dask_names_its_extra(sweep, monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    assert "[dask]" in refusal(*sweep, "--dask", "unused")


def test_a_fault_in_a_worker_is_one_line(tmp_path):
    install_plugin(tmp_path, "faulty", RAISES)
    trace, out = write_trace(tmp_path / "jobs.csv"), tmp_path / "out"
    sweep = *NEWEST, "--policy", "capacity+newest+faulty", "--workers", 2, "--out", out
    ended = run_process("simulate", trace, *CLUSTER, *sweep, PYTHONPATH=str(tmp_path))
    [line] = ended.stderr.splitlines()
    assert (ended.returncode, ended.stdout, out.exists()) == (1, b"", False)
    assert b"'faulty'" in line
