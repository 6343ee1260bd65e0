"""A sweep gives the same answer wherever it runs, and its files add up to it."""

import json
import os
import random
import signal
import socket
import sys
import time
from contextlib import ExitStack
from subprocess import DEVNULL, PIPE, Popen

import pytest

from cli_support import RAISES, answer, command_line, refusal, run_process
from installing import install_plugin
from simulate_support import CLUSTER, NEWEST, heed_ctrl_c, read_runs, write_trace

pytestmark = pytest.mark.thorough

LOOPBACK = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "scheduler_port": 0}
ENDLESS = """
import time
import attrs
from giveway.plugin import hookimpl

@attrs.frozen(eq=False)
class Plugin:
    @hookimpl
    def giveway_guard(self):
        print("replaying", flush=True)
        time.sleep(600)
"""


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
    with distributed.LocalCluster(n_workers=2, threads_per_worker=1, **LOOPBACK) as cluster:
        assert answer(*sweep, "--dask", cluster.scheduler_address) == alone[0]
        assert sum(prefix.state_counts["memory"] for prefix in cluster.scheduler.task_prefixes.values()) == 8


def test_varied_settings_give_the_same_answer_everywhere(sweep):
    distributed = pytest.importorskip("distributed")
    varied = *sweep[:2], "--nodes", 3, *NEWEST, "--vary", "grace=0,300"
    expected = answer(*varied, "--workers", 1)
    assert answer(*varied, "--workers", 2) == expected
    with distributed.LocalCluster(n_workers=1, threads_per_worker=1, **LOOPBACK) as cluster:
        assert answer(*varied, "--dask", cluster.scheduler_address) == expected


@pytest.mark.parametrize(
    ("whom", "number"),
    [("scheduler", signal.SIGKILL), ("scheduler", signal.SIGTERM), ("command", signal.SIGINT)],
)
def test_a_sweep_on_dask_is_cut_short_cleanly(tmp_path, whom, number):
    pytest.importorskip("distributed")
    install_plugin(tmp_path, "endless", ENDLESS)
    known = tmp_path / "scheduler.json"
    with ExitStack() as stack:

        def start(*command, **streams):
            environment = {
                **os.environ,
                "PYTHONPATH": str(tmp_path),
                "DASK_TEMPORARY_DIRECTORY": str(tmp_path),
            }
            process = stack.enter_context(Popen(command, env=environment, cwd=tmp_path, **streams))
            stack.callback(process.kill)
            return process

        def dask(role, *more):
            local = "--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"
            program = sys.executable, "-m", f"distributed.cli.dask_{role}"
            return start(*program, *local, "--scheduler-file", known, *more, stdout=PIPE, stderr=DEVNULL)

        scheduler, worker = dask("scheduler", "--port", "0"), dask("worker", "--no-nanny", "--nthreads", "1")
        while not (known.exists() and known.read_text().endswith("}")):
            assert scheduler.poll() is None
            time.sleep(0.05)
        address = json.loads(known.read_text())["address"]
        sweep = (
            *CLUSTER,
            "--policy",
            "capacity+newest+endless",
            "--seeds",
            2,
            "--out",
            "out",
            "--dask",
            address,
        )
        line = command_line("simulate", write_trace(tmp_path / "jobs.csv"), *sweep)
        command = start(*line, stdout=PIPE, stderr=PIPE, text=True, preexec_fn=heed_ctrl_c)
        assert worker.stdout.readline() == b"replaying\n"
        (scheduler if whom == "scheduler" else command).send_signal(number)
        printed, errors = command.communicate(timeout=120)
    lost = f"Error: --dask {address}: the connection to the scheduler was lost before the replays had ended"
    lines = [line for line in errors.splitlines() if "no workers yet" not in line]
    assert (command.returncode, lines) == ((1, [lost]) if whom == "scheduler" else (-number, []))
    assert (printed, (tmp_path / "out").exists()) == ("", False)


@pytest.mark.parametrize("fault", ["closed", "silent", "malformed"])
def test_a_scheduler_that_is_not_there_is_named(sweep, fault):
    pytest.importorskip("distributed")
    with socket.socket() as other:
        other.bind(("127.0.0.1", 0))
        if fault == "silent":
            other.listen()
        address = f"tcp://127.0.0.1:{'port' if fault == 'malformed' else other.getsockname()[1]}"
        ended = run_process(*sweep, "--dask", address)
    [line] = ended.stderr.decode().splitlines()
    assert (ended.returncode, f"--dask {address}: cannot connect" in line) == (2, True)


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
