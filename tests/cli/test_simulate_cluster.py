"""`--cluster`, `--rack-size` and `--estimates`."""

import json

import pytest

from cli_support import answer, refusal, run, run_process, write
from installing import install_plugin
from simulate_support import JOBS, NEWEST, read_runs, write_trace

SMALL, LARGE = {"id": "=small", "capacity": {"gpu": 2}}, {"id": "large", "capacity": {"gpu": 8}}
SPY = """
import json, sys
import attrs
from giveway.plugin import hookimpl

@attrs.frozen(eq=False)
class Plugin:
    @hookimpl
    def giveway_queues(self, cluster):
        if "b1" in cluster.apps:
            racks = [node.rack for node in cluster.nodes.values()]
            print(json.dumps([racks, cluster.apps["b1"].duration]), file=sys.stderr)
"""


@pytest.fixture
def simulate(tmp_path):
    def arguments(nodes, jobs=JOBS, **more):
        state = write(tmp_path / "state.json", {"nodes": nodes, **more})
        trace = write_trace(tmp_path / "jobs.csv", jobs)
        return "simulate", trace, "--cluster", state, "--queue-by", "team", "--workers", 1

    return arguments


def test_jobs_run_on_the_nodes_of_the_file(simulate, tmp_path):
    jobs = [("b1", 0, 50, 8, "b"), ("a1", 1, 50, 2, "a"), ("huge", 2, 50, 11, "a")]
    result = answer(*simulate([SMALL, LARGE], jobs), *NEWEST, "--out", tmp_path / "out")
    assert (result["jobs"], result["never_fit"], result["policies"][0]["nodes"]) == (2, 1, 2)
    assert {row["job"]: row["node"] for row in read_runs(tmp_path / "out")} == {
        "b1": "large",
        "a1": "'=small",
    }
    assert "on nodes with gpu=10 in all" in result["notes"][0]
    assert "1 job can never fit on 2 nodes." in result["notes"]
    assert "--nodes" not in json.dumps(result)


@pytest.mark.parametrize(("partition", "is_in_vain"), [("big", False), ("gone", True)])
def test_a_policy_is_checked_against_the_clusters_partitions(simulate, tmp_path, partition, is_in_vain):
    queues = f'[queues."root.a"]\npartitions.{partition}.guarantee = "50%"\n[queues."root.b"]'
    policy = write(tmp_path / "p.toml", f"[plugins.capacity]\n[plugins.newest]\n{queues}")
    result = run(*simulate([SMALL, {**LARGE, "partition": "big"}]), "--policy", policy)
    assert (result.exit_code, partition in result.stderr) == (0, is_in_vain)
    assert "in 2 partitions" in " ".join(result.stdout.split())


@pytest.mark.parametrize("is_described", [False, True])
def test_needs_that_no_node_can_meet_are_named(tmp_path, is_described):
    header = "id,submitted,duration,gpu,team,gpu_model,partition\n"
    trace = write(tmp_path / "jobs.csv", header + "1,0,9,1,a,T4,big\n2,0,9,1,b,T4,big\n")
    node = {**LARGE, "partition": "big", "labels": {"gpu_model": "T4"}} if is_described else LARGE
    state = write(tmp_path / "state.json", {"nodes": [node]})
    result = run("simulate", trace, "--cluster", state, "--queue-by", "team", *NEWEST, "--json")
    assert json.loads(result.stdout)["policies"][0]["finished"] == 2
    for need in "label 'gpu_model'", "partition 'big'":
        sentence = f"{need}, so that need of 2 jobs is ignored."
        assert (sentence in result.stderr, sentence in result.stdout) == (not is_described,) * 2


@pytest.mark.parametrize(
    ("flags", "seen"),
    [
        ((), [["", "own", ""], None]),
        (("--rack-size", 1, "--estimates", "exact"), [["r1", "own", "r2"], 1000]),
    ],
)
def test_racks_and_estimates_reach_plugins(simulate, tmp_path, flags, seen):
    install_plugin(tmp_path, "spy", SPY)
    nodes = [SMALL, {**LARGE, "rack": "own"}, {**LARGE, "id": "other"}]
    ended = run_process(*simulate(nodes), "--policy", "capacity+newest+spy", *flags, PYTHONPATH=str(tmp_path))
    assert json.loads(ended.stderr.splitlines()[-1]) == seen


def test_shared_partitions_are_said_to_be_ignored(simulate):
    arguments = simulate([{**LARGE, "partition": "big"}], shared_partitions=["big"])
    assert "state.json: shared_partitions is ignored" in run(*arguments, *NEWEST).stderr


@pytest.mark.parametrize("nodes", [[], [{**LARGE, "schedulable": False}], [LARGE, LARGE], [{"id": "n"}]])
def test_a_bad_cluster_is_refused_by_its_file(simulate, nodes):
    assert "state.json: " in refusal(*simulate(nodes))


@pytest.mark.parametrize("flags", [("--nodes", 2), ("--rack-size", 0), ("--estimates", "some")])
def test_bad_flags_are_refused(simulate, flags):
    result = run(*simulate([LARGE]), *flags)
    assert (result.exit_code, flags[0] in result.stderr) == (2, True)
