"""The recorded answers are still what Hadoop says."""

import functools
from contextlib import ExitStack

import pytest

from hadoop_support import ask, running
from recorded_support import write_files
from test_recorded import CHECKS, by, kill_times


@pytest.fixture(scope="module")
def judge():
    """Each program is started once, or once for each list of resource types if it cannot change them."""
    with ExitStack() as stack:
        yield functools.cache(lambda program, types=None: stack.enter_context(running(program)))


def one_round(case, judge):
    answer = ask(judge("fair" if "fair" in case else "capacity"), case)
    assert "error" not in answer, answer["error"]
    return answer


def test_a_round(recorded, judge):
    answer = one_round(recorded, judge)
    for field in sorted(recorded["expect"].keys() - {"tolerance"}):
        CHECKS[field](answer, recorded)


def test_a_round_before_and_after_a_change(puzzle, judge):
    changed = dict(puzzle)
    for part, change in puzzle["change"].items():
        old = puzzle[part]
        changed[part] = old.replace(change["replace"], change["with"]) if part == "fair" else old | change
    assert kill_times(one_round(puzzle, judge)) == kill_times({"victims": puzzle["victims_before"]})
    assert kill_times(one_round(changed, judge)) == kill_times({"victims": puzzle["victims_after"]})


def test_a_queue_tree(tree, judge, tmp_path):
    write_files(tree, tmp_path)
    types = tree.get("resource_types", {}).get("yarn.resource-types")
    answer = ask(judge("queues", types), {"dir": str(tmp_path), "state": tree["state"]})
    assert ("error" in answer) == ("refused" in tree["expect"]), answer
    now, then = (by(each.get("queues", []), "queue", "partition") for each in (answer, tree["expect"]))
    assert now == then
