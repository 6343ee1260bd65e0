"""The command, the simulator and YARN's host warn of what a policy says in vain."""

import json
import tomllib

import pytest

import yarn_support
from cli_support import run, text, write
from giveway import Cluster, Engine, Node
from giveway_simulator import fit_policy, load_workload
from giveway_yarn import read_conf
from simulate_support import CLUSTER, write_trace

SOUND = """
[plugins.capacity]
[plugins.newest]
[queues."root.b"]
[queues."root.a"]
guarantee = "50%"
"""
IN_VAIN = SOUND + 'preemptable = false\nlimit = { tpu = 1 }\npartitions.huge = { guarantee = "5%" }\n'
NAMES = ["huge", "tpu", "root.a"]
SUBJECT = "waiter"


@pytest.fixture
def state(tmp_path):
    nodes = [{"id": "n1", "capacity": {"memory": 102400, "vcores": 100}}]
    apps = [{"id": SUBJECT, "queue": "root.b", "requests": [{"size": {"memory": 1024}}]}]
    return write(tmp_path / "state.json", {"nodes": nodes, "apps": apps})


def assert_one_each(lines, names):
    assert len(lines) == len(names)
    assert all(name in line for name, line in zip(names, lines, strict=True)), lines


def warnings_of(*arguments):
    result = run(*arguments, "--json")
    assert result.exit_code == 0, result.stderr
    assert isinstance(json.loads(result.stdout), dict)
    return result.stderr.splitlines()


@pytest.mark.parametrize("command", ["plan", "place", "why", "queues", "diff", "simulate"])
def test_each_command_warns_once(tmp_path, state, command):
    arguments = {
        "why": [SUBJECT, state],
        "queues": ["--state", state],
        "diff": [state, "--set", "grace=1"],
        "simulate": [write_trace(tmp_path / "trace.csv"), *CLUSTER, "--seeds", 2],
    }.get(command, [state])
    policy = write(tmp_path / "policy.toml", SOUND)
    assert warnings_of(command, *arguments, "--policy", policy) == []
    lines = warnings_of(command, *arguments, "--policy", write(policy, IN_VAIN))
    assert_one_each(lines, NAMES)
    assert all(line.startswith(f"Warning: {policy}: ") for line in lines)


def test_diff_warns_of_either_policy(tmp_path, state):
    sound, in_vain = write(tmp_path / "sound.toml", SOUND), write(tmp_path / "vain.toml", IN_VAIN)
    for before, after in (sound, in_vain), (in_vain, sound):
        assert_one_each(warnings_of("diff", state, "--policy", before, "--policy", after), NAMES)


def test_the_simulator_judges_a_limit_on_all_its_nodes(tmp_path):
    workload = load_workload(write_trace(tmp_path / "trace.csv"), queue_by="team", node={"gpu": 8}, nodes=2)
    policy = tomllib.loads(SOUND + "preemptable = false\nlimit = { gpu = 8 }")
    assert_one_each(fit_policy("own", policy, workload, nodes=1).warnings, ["root.a"])
    assert not fit_policy("own", policy, workload, nodes=2).warnings


def test_hadoops_capacity_configuration(tmp_path, state):
    locked = yarn_support.TWO | {"root.a.disable_preemption": "true"}
    labelled = {
        "root.a.accessible-node-labels": "huge",
        "root.accessible-node-labels.huge.capacity": "100",
        "root.a.accessible-node-labels.huge.capacity": "100",
    }
    for command in ["plan", state, "--yarn-conf"], ["yarn", "check", "--strict", "--state", state]:
        yarn_support.write(tmp_path, locked | labelled)
        assert_one_each(warnings_of(*command, tmp_path), ["huge", "root.a"])
        yarn_support.write(tmp_path, locked | {"root.a.maximum-capacity": "40"})
        assert warnings_of(*command, tmp_path) == []


def test_hadoops_fair_configuration(tmp_path, state):
    inside = '<queue name="a"><allowPreemptionFrom>false</allowPreemptionFrom></queue><queue name="b"/>'
    yarn_support.write_fair(tmp_path, inside, yarn_support.GPU)
    assert_one_each(warnings_of("queues", "--state", state, "--yarn-conf", tmp_path), ["gpu", "root.a"])


@pytest.mark.parametrize("entitlement", ["capacity", "fair"])
@pytest.mark.parametrize(
    ("table", "may_borrow"),
    [
        ({}, True),
        ({"limit": "75%"}, True),
        ({"limit": "50%"}, False),
        ({"guarantee": {"gpu": 6}}, True),
        ({"guarantee": {"gpu": 6}, "limit": {"gpu": 6}}, False),
    ],
)
def test_borrowing_under_each_entitlement(entitlement, table, may_borrow):
    engine = Engine({entitlement: {}}, queues={"root.a": {**table, "preemptable": False}, "root.b": {}})
    assert bool(engine.remarks(Cluster([Node("n1", {"gpu": 8, "cpu": 64})]), 0)) == may_borrow


@pytest.mark.parametrize("write_conf", [yarn_support.write, yarn_support.write_fair])
def test_hadoops_settings_turn_the_backoff_off(tmp_path, write_conf):
    converted = tomllib.loads(text("yarn", "convert", write_conf(tmp_path)))
    for policy in read_conf(tmp_path).policy, converted:
        assert Engine.from_plain(policy).to_plain()["backoff"] == 0


@pytest.mark.parametrize(
    "plugins",
    [
        {"fair": {"gate_dimensions": ["tpu"]}},
        {"fair": {"reserve_from": {"tpu": 1}}},
        {"capacity": {"step": {"tpu": 1}}},
        {"capacity": {"hadoop_rounding": True, "vectors": True, "vector_weights": {"tpu": 1}}},
        {"capacity": {}, "budget": {"resource": {"tpu": 1}}},
    ],
)
def test_a_dimension_in_a_plugins_setting(plugins):
    [remark] = Engine(plugins, queues={"root.a": {}}).remarks(Cluster([Node("n1", {"gpu": 8})]), 0)
    assert (remark.code, remark.facts["dimension"]) == ("missing-dimension", "tpu")
