"""benchmarks/rounds.py on its small clusters, without Java. Only answers are checked, never times."""

import importlib
import json
import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.slow

BENCHMARKS = Path(__file__).parents[2] / "benchmarks"


def rows(*arguments):
    command = [sys.executable, BENCHMARKS / "rounds.py", "--small", "--no-hadoop", "--repeats=1", *arguments]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    lines = [[cell.strip() for cell in line.strip("|").split("|")] for line in done.stdout.splitlines()]
    return {cells[0]: dict(zip(lines[0], cells, strict=True)) for cells in lines[2:]}


@pytest.fixture
def scale(monkeypatch):
    monkeypatch.syspath_prepend(BENCHMARKS)
    return lambda module: importlib.import_module(f"scale.{module}")


def test_the_rounds_take_as_many_victims_as_hadoop_did():
    victims = {name: int(row["Victims"]) for name, row in rows("round/capacity", "round/fair").items()}
    # Where the count hangs on an order, Hadoop's own differs from one order to another.
    assert victims["round/capacity-calm"] == victims["round/fair-calm"] == 0
    assert victims["round/capacity-busy"] == 130
    assert victims["round/capacity-all"] == pytest.approx(194, rel=0.02)
    assert 237 <= victims["round/fair-busy"] <= 258
    assert victims["round/fair-hard"] >= 240


def test_the_other_parts_run_and_their_files_can_be_kept(tmp_path):
    found = rows("huge/capacity-calm", "apps/leastloss-fair", "ledger", "--keep", tmp_path)
    assert [name.partition(",")[0] for name in found] == [
        "huge/capacity-calm",
        "apps/leastloss-fair",
        *3 * ["ledger/update"],
        *2 * ["ledger/load"],
        "ledger/memory",
    ]
    before, after = (tmp_path / f"fair-small-apps-x{factor}" for factor in (1, 5))
    few, many = (json.loads((folder / "state.json").read_bytes())["apps"] for folder in (before, after))
    assert len(many) == 5 * len(few)
    assert {app["queue"] for app in many} == {app["queue"] for app in few}
    assert (after / "fair+leastloss.toml").exists()


def test_later_rounds_and_tenfold_growth_run():
    found = rows("later/capacity-busy", "preempt/running-gang", "place/together")
    assert int(found["later/capacity-busy"]["Victims"]) >= 130
    assert {"preempt/running-gang, capacity+leastloss", "place/together, fair"} <= found.keys()


def test_every_small_cluster_can_be_made(scale):
    for name, make in scale("catalogue").CLUSTERS.items():
        if "-small-" in name:
            state = make()["state"]
            assert {each["app"] for each in state["containers"]} == {app["id"] for app in state["apps"]}, name


@pytest.mark.parametrize(
    ("cluster", "part", "complaint"),
    [
        ("capacity-small-busy", "shares", "share of"),
        ("capacity-small-busy", "victims", "victims"),
        ("capacity-small-all", "victims", "victims"),
        ("fair-small-busy", "starved", "owed to"),
        ("fair-small-busy", "victims", "victims for ordinary requests"),
    ],
)
def test_an_answer_that_lacks_rows_does_not_agree(cluster, part, complaint, scale, tmp_path):
    case = scale("catalogue").CLUSTERS[cluster]()
    scale("case").write_case(case, tmp_path)
    answer = scale("ours").time_plan(tmp_path, 1).answer
    differences = scale("agreement").differences
    assert not list(differences(case, answer, answer))
    assert next(differences(case, answer | {part: answer[part][::2]}, answer)).startswith(complaint)
