"""The simulator from Python, without the command."""

import pytest

from giveway import InputError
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


def test_a_sweep_needs_a_seed(swept):
    with pytest.raises(InputError, match="seeds: expected 1 or more"):
        swept(seeds=0)
