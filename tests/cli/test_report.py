"""`giveway report`, on the journal of a small live host."""

import json

import pytest

from cli_support import answer, refusal, run, text, words, write
from journal_support import START, World, one_taking

FIRST = "journal-00000001.jsonl"


@pytest.fixture
def journal(tmp_path):
    return one_taking(tmp_path / "journal").folder


def replace_line(journal, event, change):
    """Change the first line of a kind, and return its number."""
    lines = (journal / FIRST).read_text().splitlines()
    at = next(at for at, line in enumerate(lines) if json.loads(line)["event"] == event)
    changed = change(json.loads(lines[at]))
    lines[at] = changed if isinstance(changed, str) else json.dumps(changed)
    write(journal / FIRST, "\n".join(lines) + "\n")
    return at + 1


def test_the_table(journal):
    rows = words(text("report", journal))
    assert rows[0] == ["2", "kills", "lost", "0.069", "gpu-hours."]
    assert ["root.a", "8", "11.5", "5.4", "0.16"] in rows
    assert ["root.b", "from", "root.a", "2", "0.069"] in rows


@pytest.mark.parametrize(
    ("flags", "kills"),
    [
        (["--since", "2027-01-15T08:02:20Z"], 2),
        (["--since", "2027-01-15 09:02:21+01:00"], 0),
        (["--until", f"@{START + 140}"], 0),
        (["--since", "2027-01-13", "--until", "2027-01-17"], 2),
        (["--since", "9999w"], 2),
        (["--since", "2030-01-01"], 0),
    ],
)
def test_a_period(journal, flags, kills, tmp_path):
    assert answer("report", journal, *flags)["kills"] == kills
    assert text("report", journal, *flags, "--out", tmp_path)


def test_why_a_job_was_killed_and_that_round_again(journal, tmp_path):
    story = " ".join(text("report", journal, "--job", "big").split())
    assert "was killed on n1 for small in root.b, losing 2.08 min of work, and 1 more likewise" in story
    assert "Why (least-loss): root.a uses gpu=16" in story
    assert "--round 1 decides it again" in story
    assert "0 kills of its own, and 2 of others" in text("report", journal, "--job", "small")
    assert answer("report", journal, "--job", "nobody")["events"] == []
    assert "the same victims" in " ".join(text("report", journal, "--round", 1).split())
    policy = write(
        tmp_path / "p.toml",
        '[plugins.capacity]\n[plugins.fifo]\n[queues."root.a"]\npreemptable = false\n[queues."root.b"]',
    )
    other = answer("report", journal, "--round", 1, "--policy", policy)
    assert (other["same"], len(other["then"]), other["again"]) == (False, 2, [])
    assert refusal("report", journal, "--round", 9).endswith("there is no round 9; it has rounds 1 to 2")


def test_observed_kills_are_not_called_kills(tmp_path):
    one_taking(tmp_path, enforcing=False)
    assert text("report", tmp_path).startswith("Nothing was killed. While observing,")
    assert "would have been killed" in " ".join(text("report", tmp_path, "--job", "big").split())


def test_names_stay_text(tmp_path):
    name = "<script>[red]{{7*7}}\x1b[2J\n\udc80"
    one_taking(tmp_path, names=(name, "small"))
    for flags in ["--out", tmp_path], ["--job", name], ["--round", 1]:
        shown = text("report", tmp_path, *flags)
        assert "\x1b" not in shown and r"[red]{{7*7}}\x1b[2J\n" in shown
    page = (tmp_path / "report.html").read_text("utf-8")
    assert "<script" not in page and "&lt;script&gt;[red]{{7*7}}" in page


@pytest.mark.parametrize(
    ("event", "change", "cause"),
    [
        ("kill", lambda line: json.dumps(line)[:40], "not one JSON object on a line"),
        ("kill", lambda line: [], "expected an object"),
        ("kill", lambda line: {**line, "lost": "1"}, "lost: expected a number, found '1'"),
        ("kill", lambda line: {**line, "time": float("nan")}, "time: expected a number"),
        ("start", lambda line: {**line, "container": {"id": "c"}}, "the field container.app is missing"),
        ("round", lambda line: {**line, "victims": [3]}, "victims[0]: expected an object"),
        ("usage", lambda line: "[" * 100_000, "a number is too long, or the nesting too deep"),
    ],
)
def test_damage_is_named_and_can_be_passed_over(journal, event, change, cause):
    number = replace_line(journal, event, change)
    assert f"{journal / FIRST}: line {number}: {cause}" in refusal("report", journal)
    result = run("report", journal, "--skip-damaged", "--json")
    assert (json.loads(result.stdout)["damaged"], f"line {number}" in result.stderr) == (1, True)


def test_what_a_later_release_adds_is_passed_over_but_not_a_later_version(journal):
    replace_line(journal, "kill", lambda line: {**line, "new": 1})
    replace_line(journal, "tick", lambda line: {**line, "event": "new"})
    assert answer("report", journal)["kills"] == 2
    replace_line(journal, "journal", lambda line: {**line, "version": 2})
    assert refusal("report", journal).endswith("line 1: this release reads version 1 of the journal, not 2")


def test_what_is_no_journal(journal, tmp_path):
    assert "holds no journal" in refusal("report", tmp_path)
    assert "cannot be read: No such file" in refusal("report", tmp_path / "none")
    assert "not a journal's file" in refusal("report", write(tmp_path / "state.json", {"nodes": []}))
    assert "the file is empty" in refusal("report", write(tmp_path / "empty", ""))
    assert "no node has 'gpus'; they have gpu" in refusal("report", journal, "--dimension", "gpus")
    assert "cannot be written" in refusal("report", journal, "--out", tmp_path / "empty")
    assert "expected a time such as" in run("report", journal, "--since", "01/02/2027").stderr


def test_a_file_that_is_missing_between_two_others_is_named(tmp_path):
    world = World(tmp_path, max_bytes=100_000)
    for _ in range(30):
        world.busy_round()
    (tmp_path / FIRST).unlink()
    assert answer("report", tmp_path)["damaged"] == 0
    (missing := tmp_path / "journal-00000003.jsonl").unlink()
    assert refusal("report", tmp_path).endswith(
        f"{missing}: the file is missing; --skip-damaged passes over it"
    )
    assert json.loads(run("report", tmp_path, "--skip-damaged", "--json").stdout)["damaged"] == 1
