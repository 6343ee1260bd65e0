"""Our answer to each case in which Hadoop's Fair Scheduler has a defect.

A case has Hadoop's own answer under `hadoop`, and says under `defect` what is wrong with it.
"""

import copy
import json

import pytest

from giveway import Engine, Snapshot
from giveway_yarn import read_conf
from recorded_support import RECORDED, run_case, write_files

CASES = {
    case["name"].removeprefix("fair-"): case
    for case in map(json.loads, (RECORDED / "hadoop-defects-fair.jsonl").read_bytes().splitlines())
}

# The memory that `waiter` is owed, and the node of each container that `hog` loses.
ONE_ROUND = {
    "D1-credit-too-large": (1024, ["n1"]),
    "D1-credit-too-small": (3072, ["n1"] * 3),
    "D1-vcores-only": (0, []),
    "D3-needless-victim": (1024, []),
    "D3-room-counted-again": (2048, ["n1"]),
    "D4-over-maximum": (1024, []),
    "D4-over-master-share": (2048, []),
    "D4-strict-ignored": (1024, ["n1"]),
    "D7-negative-gpu-room": (2048, ["n1"] * 2),
    "D8-preempts-itself": (1024, []),
    "D9-preferred-host-only": (1024, ["n2"]),
}
TIMERS = ["D2-app-timer", "D2-leaf-timer"]
OTHERS = [
    "D5-gate-ignores-gpu",
    "D6-gpu-starvation-inflated",
    "D9-once-per-host",
    "D10-maximum-without-vcores",
]


def victims(case, plan):
    containers = {container["id"]: container for container in case["state"]["containers"]}
    return [containers[row["container"]] for row in plan["victims"]]


def owed(plan):
    return {row["app"]: row["owed"] for row in plan["starved"]}


def test_every_case_has_a_test():
    assert CASES.keys() == {*ONE_ROUND, *TIMERS, *OTHERS}


@pytest.mark.parametrize("name", ONE_ROUND)
def test_only_what_is_owed_and_of_use_is_taken(name, tmp_path):
    case, (memory, nodes) = CASES[name], ONE_ROUND[name]
    plan, _ = run_case(case, tmp_path)
    assert owed(plan).get("waiter", {}).get("memory", 0) == memory
    assert [(victim["app"], victim["node"]) for victim in victims(case, plan)] == [
        ("hog", node) for node in nodes
    ]


def moment(case, now):
    """The case's cluster with only what has arrived by then."""
    state = copy.deepcopy(case["state"])
    state["apps"] = [app for app in state["apps"] if app["submitted"] <= now]
    state["containers"] = [each for each in state["containers"] if each["started"] <= now]
    for app in state["apps"]:
        app["requests"] = [each for each in app.get("requests", []) if each.pop("asked", 0) <= now]
    return Snapshot.from_plain(state).cluster


@pytest.mark.parametrize("name", TIMERS)
def test_a_timeout_starts_when_the_want_does(name, tmp_path):
    """The want begins at 599, between two rounds, and the timeout is 300 s."""
    case = CASES[name]
    write_files(case, tmp_path)
    engine, state, lost = Engine.from_plain(read_conf(tmp_path).policy), None, {}
    for now in [*case["updates"], 600, 890, 900]:
        decision = engine.decide(moment(case, now), now, state)
        state, lost[now] = decision.state, len(decision.victims)
    assert {now: count for now, count in lost.items() if count} == {900: len(case["hadoop"]["victims"])}


def test_gpus_open_the_gate_only_if_the_policy_says_so(tmp_path):
    case = CASES["D5-gate-ignores-gpu"]
    plan, _ = run_case(case, tmp_path)
    assert (plan["starved"], plan["victims"]) == ([], [])

    policy, snapshot = read_conf(tmp_path).policy, Snapshot.from_plain(case["state"])
    policy["plugins"]["fair"]["gate_dimensions"].append("gpu")
    assert len(Engine.from_plain(policy).decide(snapshot.cluster, snapshot.now).victims) == 1


def test_gpus_owed_do_not_inflate_the_debt(tmp_path):
    plan, _ = run_case(CASES["D6-gpu-starvation-inflated"], tmp_path)
    assert owed(plan) == {"waiter": {"memory": 2048, "vcores": 2, "gpu": 2}}
    assert len(plan["victims"]) == 2


def test_a_container_for_either_of_two_hosts_is_wanted_once(tmp_path):
    plan, _ = run_case(CASES["D9-once-per-host"], tmp_path)
    assert len(plan["victims"]) == 1


def test_a_maximum_without_vcores_allows_none_and_the_operator_is_told(tmp_path):
    case = CASES["D10-maximum-without-vcores"]
    answer, warnings = run_case(case, tmp_path)
    assert answer["placed"] == [[]]
    assert "maxResources: it leaves out vcores" in warnings

    mended = {**case, "fair": case["fair"].replace("memory-mb=4096", "memory-mb=4096, vcores=8")}
    answer, warnings = run_case(mended, tmp_path)
    assert ([row["app"] for row in answer["placed"][0]], warnings) == (["waiter"], "")
