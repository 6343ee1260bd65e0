"""`giveway simulate` on the journal of a small live host."""

import csv

import pytest

from cli_support import answer, refusal, run
from journal_support import World, one_taking

AS_LIVE = "--checkpoint", 0, "--restart", 5, "--workers", 1


@pytest.fixture
def journal(tmp_path):
    return one_taking(tmp_path / "journal").folder


def test_it_replays_on_the_same_nodes_under_the_same_policy(journal, tmp_path):
    result = answer("simulate", journal, *AS_LIVE, "--out", tmp_path)
    [row] = result["policies"]
    assert (result["jobs"], row["policy"], row["finished"], row["kills"]) == (18, "journal", 18, 2)
    assert row["lost"] == answer("report", journal)["lost"]["gpu"]
    with (tmp_path / "runs.csv").open() as file:
        assert {each["node"] for each in csv.DictReader(file)} == {"n0", "n1", "n2", "n3"}


def test_a_setting_can_be_varied(journal):
    rows = answer("simulate", journal, *AS_LIVE, "--vary", "queues.root.a.preemptable=true,false")["policies"]
    assert [row["kills"] for row in rows] == [2, 0]


def test_other_plugins_get_the_journals_queues_and_grace(journal):
    [row] = answer("simulate", journal, *AS_LIVE, "--policy", "capacity+newest")["policies"]
    assert (row["kills"], row["lost"]) == (2, 250)


def test_other_nodes(journal):
    rows = answer("simulate", journal, *AS_LIVE, "--nodes", "4,5")["policies"]
    assert [row["kills"] for row in rows] == [2, 0]


def test_a_gang_is_one_job_and_an_app_that_never_started_is_none(tmp_path):
    world = World(tmp_path)
    world.submit("gang", "root.a", 8, gang=8)
    world.submit("huge", "root.b", 99, gang=99)
    for _ in range(4):
        world.round()
    result = answer("simulate", tmp_path, *AS_LIVE)
    assert (result["jobs"], result["policies"][0]["finished"]) == (1, 1)
    assert "the app never started" in str(result)


def test_what_cannot_be_replayed(journal, tmp_path):
    assert "holds no journal" in refusal("simulate", tmp_path)
    World(tmp_path).round()
    assert "has no job to replay" in refusal("simulate", tmp_path)
    assert "but not 'cpu'" in refusal("simulate", journal, "--node", "cpu=4")
    assert "A journal has no columns" in run("simulate", journal, "--queue-by", "user").stderr


def test_a_damaged_line_can_be_passed_over(journal):
    with (journal / "journal-00000001.jsonl").open("ab") as file:
        file.write(b"\0\0\0\n")
    assert refusal("simulate", journal).endswith("--skip-damaged passes over it")
    result = run("simulate", journal, *AS_LIVE, "--skip-damaged")
    assert result.stdout.startswith("18 jobs") and "passed over 1 damaged" in result.stderr
    assert "only with the folder of a journal" in run("simulate", "--skip-damaged").stderr
