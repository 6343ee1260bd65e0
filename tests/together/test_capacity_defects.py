"""Our answer to each case in which Hadoop's Capacity Scheduler has a defect."""

import json

import pytest

from giveway import Engine, Snapshot
from giveway_yarn import read_conf
from recorded_support import RECORDED, run_case, write_files

LINES = (RECORDED / "hadoop-defects-capacity.jsonl").read_text().splitlines()
CASES = {case["name"].partition("-")[0]: case for case in map(json.loads, LINES)}


def taken(answer):
    return {victim["container"] for victim in answer["victims"]}


def test_d1_a_balance_victim_is_killed_after_300_seconds(tmp_path):
    write_files(CASES["D1"], tmp_path)
    engine = Engine.from_plain(read_conf(tmp_path).policy)
    snapshot = Snapshot.from_plain(CASES["D1"]["state"])
    state, phases = None, []
    for elapsed in range(0, 301, 3):
        decision = engine.decide(snapshot.cluster, snapshot.now + elapsed, state)
        state = decision.state
        phases += [victim.phase for victim in decision.victims]
    assert phases == ["warned"] * 100 + ["kill"]


@pytest.mark.parametrize(
    ("defect", "hadoops", "ours"), [("D2", 4, 8), ("D3", 2, 3), ("D7", 2, 0), ("D8", 2, 1)]
)
def test_a_mended_defect_changes_the_number_of_victims(tmp_path, defect, hadoops, ours):
    answer, _ = run_case(CASES[defect], tmp_path)
    assert (len(taken(CASES[defect]["hadoop"])), len(taken(answer))) == (hadoops, ours)


@pytest.mark.parametrize("defect", ["D4", "D5"])
def test_a_kept_defect_gives_hadoops_victims(tmp_path, defect):
    answer, _ = run_case(CASES[defect], tmp_path)
    assert taken(answer) == taken(CASES[defect]["hadoop"])


def test_d6_borrowers_give_way_in_both_shared_partitions(tmp_path):
    answer, _ = run_case(CASES["D6"], tmp_path)
    cluster = Snapshot.from_plain(CASES["D6"]["state"]).cluster
    assert {cluster.partition_of(cluster.containers[name]) for name in taken(answer)} == {"big", "fast"}
