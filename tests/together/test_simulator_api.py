"""The simulator from Python, without the command."""

from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import pytest

from giveway import Engine, InputError, Node
from giveway_simulator import fit_policy, load_workload, sweep, write_report, write_runs
from simulate_support import read_runs, write_trace


@pytest.fixture
def swept(tmp_path):
    workload = load_workload(str(write_trace(tmp_path / "jobs.csv")), node={"gpu": 8}, nodes=1)
    policy = {"plugins": {"capacity": {}, "newest": {}}, "queues": workload.queues()}
    policies = [fit_policy("ours", policy, workload, nodes=1)]
    return lambda **options: sweep(workload, policies, checkpoint=300, restart=20, **options)


def test_a_path_may_be_text(swept, tmp_path):
    results = swept(keep_details=True)
    write_runs(str(tmp_path / "runs.csv"), results)
    write_report(str(tmp_path / "report.html"), results, title="our jobs", unit="gpu")
    assert sum(stay["outcome"] == "done" for stay in read_runs(tmp_path)) == results[0].jobs
    assert "Who gave way in our jobs" in (tmp_path / "report.html").read_text("utf-8")


def test_no_file_is_written_of_a_sweep_that_kept_no_details(swept, tmp_path):
    results, out = swept(), tmp_path / "out"
    with pytest.raises(InputError, match="keep_details=True"):
        write_runs(out, results)
    with pytest.raises(InputError, match="keep_details=True"):
        write_report(out, results, title="our jobs", unit="gpu")
    assert not out.exists()


@pytest.mark.parametrize("in_a_pool", [False, True])
def test_a_plugin_object_stands_in_place_of_its_settings(tmp_path, in_a_pool):
    workload = load_workload(write_trace(tmp_path / "jobs.csv"), queue_by="team", nodes=1)
    plain = {"capacity": {}, "newest": {}, "min-runtime": {"seconds": 150}}
    objects = {**plain, "min-runtime": Engine(plain).plugins["min-runtime"]}
    policies = [
        fit_policy(
            "ours", {"plugins": each, "queues": workload.queues("equal"), "grace": 0}, workload, nodes=1
        )
        for each in (plain, objects)
    ]
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        first, second = sweep(
            workload, policies, checkpoint=0, restart=0, executor=pool if in_a_pool else None
        )
    assert first == second
    assert second.mean.wait_p95 == 50


def test_a_policy_is_fitted_to_all_of_a_cluster(tmp_path):
    workload = load_workload(write_trace(tmp_path / "jobs.csv"), cluster=[Node("n", {"gpu": 8})])
    with pytest.raises(InputError, match="cluster has 1, not 2"):
        fit_policy("ours", {"plugins": {"capacity": {}}, "queues": workload.queues()}, workload, nodes=2)


def test_a_sweep_needs_a_seed(swept):
    with pytest.raises(InputError, match="seeds: expected 1 or more"):
        swept(seeds=0)
