"""The recorded answers are still what Hadoop says."""

import functools
from contextlib import ExitStack

import pytest

from compare import giveways_outcome, verdict_on
from generated.families import case_of
from hadoop_support import ask, running
from recorded_support import write_files
from test_capacity_defects import CASES as DEFECTS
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


@pytest.mark.parametrize("defect", ["D2", "D3", "D8"])
def test_a_defect_is_all_that_differs_in_its_case(defect, judge, tmp_path):
    case = DEFECTS[defect]
    assert kill_times(one_round(case, judge)) == kill_times(case["hadoop"])
    assert verdict_on(case, giveways_outcome(case, tmp_path), judge("capacity")) == defect


def test_an_answer_that_hadoop_never_gives_is_different(judge, tmp_path):
    case = case_of(0)
    ours = giveways_outcome(case, tmp_path)
    assert verdict_on(case, ours, judge("capacity")) != "different"
    too_late = ours._replace(kill_times={name: time + 1 for name, time in ours.kill_times.items()})
    assert verdict_on(case, too_late, judge("capacity")) == "different"


def test_a_queue_tree(tree, judge, tmp_path):
    write_files(tree, tmp_path)
    types = (tree["site"] | tree.get("resource_types", {})).get("yarn.resource-types")
    answer = ask(judge("queues", types), {"dir": str(tmp_path), "state": tree["state"]})
    assert ("error" in answer) == ("refused" in tree["expect"]), answer
    now, then = (by(each.get("queues", []), "queue", "partition") for each in (answer, tree["expect"]))
    assert now == then
