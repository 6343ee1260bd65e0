"""The journals of every release open whole. Never edit a sample: give a new version a folder of its own."""

import json
import shutil
from pathlib import Path

from giveway_controller import Journal, decide_again, read_journal, read_past, summarize

FIRST = Path(__file__).parent / "journal-1"
KINDS = {
    *("journal", "carried", "dropped", "tick", "policy", "node", "node-gone", "usage"),
    *("arrive", "app", "leave", "start", "container", "end"),
    *("round", "warn", "spare", "order", "not-killed", "kill"),
}


def is_within(old, new):
    """A later release may say more."""
    if isinstance(old, dict):
        return all(name in new and is_within(value, new[name]) for name, value in old.items())
    if isinstance(old, list):
        return len(old) == len(new) and all(map(is_within, old, new))
    return old == new


def test_it_has_every_kind_of_line_and_gives_the_same_report():
    assert {line["event"] for line in read_journal(FIRST)} == KINDS
    assert is_within(json.loads((FIRST / "report.json").read_bytes()), summarize(FIRST))
    past = read_past(FIRST)
    assert ([job.app["id"] for job in past.jobs], past.unstarted) == (["big"], 2)


def test_its_rounds_are_decided_the_same():
    numbers = [line["round"] for line in read_journal(FIRST) if line["event"] == "round"]
    assert numbers and all(decide_again(FIRST, number).is_same for number in numbers)


def test_a_writer_goes_on_from_it(tmp_path):
    folder = shutil.copytree(FIRST, tmp_path / "journal")
    rerun, journal = decide_again(folder, 1), Journal(folder)
    later = summarize(folder)["until"] + 1
    journal.write(later, rerun.snapshot.cluster, rerun.engine, rerun.state, rerun.decision, enforcing=True)
    journal.close()
    arrivals = [line["app"]["id"] for line in read_journal(folder) if line["event"] == "arrive"]
    assert (journal.fault, arrivals.count("big")) == (None, 1)
