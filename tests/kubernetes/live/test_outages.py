import json
import re
import signal
import time
from pathlib import Path

import pytest
from control_plane import until
from fake_kubelet import NEVER_EXITS
from kube_world import LEASE, STATE, seconds

SHORT_LEASE = "--lease-seconds=6"


@pytest.fixture
def full(world):
    """Team A has all of a node, and its pod `a1` is the cheapest."""
    world.node()
    world.fill("team-a", "a1", "a2", "a3", "a4")
    return world


def warning_saved(world):
    def saved():
        notices = json.loads(world.admin("GET", STATE).get("data", {}).get("state.json", "{}")).get(
            "notices", {}
        )
        return any(notice["delivered"] for notice in notices.values())

    until(saved)
    return world.warned()


def assert_the_claimant_starts(world, controller, deadlines):
    until(lambda: world.running("team-b"))
    world.settle(controller)
    world.assert_evicted_once_and_on_time(deadlines)
    assert {name: len(notes) for name, notes in world.events("team-a", "GivingWay").items()} == dict.fromkeys(
        deadlines, 1
    )


def test_the_controller_is_killed_between_warning_and_eviction(full):
    full.policy(grace=10)
    full.submit("team-b", "claimant")
    first = full.enforce(SHORT_LEASE)
    deadlines = warning_saved(full)
    first.kill()
    assert list(deadlines) == ["a1"] and not full.evicted()
    assert_the_claimant_starts(full, full.enforce(SHORT_LEASE), deadlines)


def test_a_warning_that_was_saved_but_never_given_starts_again(full):
    full.policy(grace=5)
    full.submit("team-b", "claimant")
    first = full.enforce()
    old_deadline = warning_saved(full)["a1"]
    first.kill()
    state = json.loads(full.admin("GET", STATE)["data"]["state.json"])
    for notice in state["notices"].values():
        notice["delivered"] = False
    full.admin("PATCH", STATE, {"data": {"state.json": json.dumps(state)}})
    full.admin("PATCH", LEASE, {"spec": None})
    until(lambda: time.time() > old_deadline + 1)

    restarted = time.time()
    full.enforce()
    until(lambda: full.running("team-b"))
    full.assert_evicted_once_and_on_time({"a1": restarted + 5})


def test_of_two_replicas_one_acts_and_a_deposed_one_stops(full):
    full.policy(grace=10)
    replicas = [full.enforce(SHORT_LEASE), full.enforce(SHORT_LEASE)]
    until(lambda: sum(each.metric("giveway_leader") for each in replicas) == 1)
    standby, leader = sorted(replicas, key=lambda each: each.metric("giveway_leader"))
    standby.says("standing by")
    full.submit("team-b", "claimant")
    deadlines = warning_saved(full)

    leader.process.send_signal(signal.SIGSTOP)
    standby.says("in step with")
    until(lambda: time.time() > deadlines["a1"])
    leader.process.send_signal(signal.SIGCONT)
    leader.says("no longer leading")
    assert_the_claimant_starts(full, standby, deadlines)
    assert "evicted" not in leader.log and "warned" not in standby.log

    standby.process.terminate()
    assert standby.process.wait(60) == 0
    assert (
        not full.admin("GET", LEASE)["spec"]
        .get("holderIdentity", "")
        .endswith(standby.says(r"leading \S+ as (\S+)")[1])
    )
    until(lambda: leader.metric("giveway_leader"))


def test_the_api_server_restarts_between_warning_and_eviction(full):
    full.policy(grace=8)
    full.submit("team-b", "claimant")
    controller = full.enforce()
    deadlines = warning_saved(full)
    full.plane.kill("kube-apiserver")
    try:
        until(lambda: not controller.metric("giveway_view_live"))
        rounds = controller.metric("giveway_round_seconds_count")
        until(lambda: time.time() > deadlines["a1"] + 1)
        assert controller.metric("giveway_round_seconds_count") <= rounds + 1
        assert controller.get("/healthz").status_code == 200
    finally:
        full.plane.start_api_server()
    assert_the_claimant_starts(full, controller, deadlines)


def test_a_victim_that_never_exits_is_replaced_by_one_other(world):
    world.policy(grace=3, patience=5)
    world.node()
    world.fill("team-a", "hangs", cost=1, labels={"never-exits": ""}, terminationGracePeriodSeconds=10**8)
    world.fill("team-a", "a2", "a3", "a4")
    world.submit("team-b", "claimant")
    controller = world.enforce("--exit-seconds=2")
    deadlines = until(lambda: len(warned := world.warned()) == 2 and warned)
    assert sorted(deadlines) == ["a2", "hangs"]
    assert deadlines["a2"] >= deadlines["hangs"] + 2 + 5 + 3 - 1
    assert_the_claimant_starts(world, controller, deadlines)
    assert world.pods("team-a")["hangs"]["metadata"]["deletionGracePeriodSeconds"] == 2


def test_kills_that_a_crash_left_unconfirmed_are_known_by_their_marks(world):
    world.policy(grace=1, b=100)
    world.node(gpus=2)
    world.fill("team-a", "evicted", labels={NEVER_EXITS: ""})
    world.job("team-a", "suspended", labels={NEVER_EXITS: ""})
    options = f"--journal={world.folder / 'journal'}", "--lease-seconds=3"
    first = world.enforce(*options)
    until(lambda: len(world.running("team-a")) == 2, 30)
    world.submit("team-b", "claimant", 2)
    until(lambda: not world.running("team-a"), 30)
    first.kill()
    [file] = (world.folder / "journal").glob("*.jsonl")
    file.write_text(file.read_text().partition('{"event":"kill"')[0])

    world.enforce(*options)
    until(lambda: file.read_text().count('{"event":"kill"') == 2, 30)
    assert "inferred" not in file.read_text() and world.evicted() == ["evicted"]


def test_a_bad_policy_leaves_the_last_good_one_in_force(full):
    full.policy(b=0)
    controller = full.enforce()
    controller.says("in step with")
    full.write_policy("[plugins.capacity]\n[queues.'root.a']\n")
    controller.says(r"policy.toml: queues: the namespace 'team-b' needs the leaf .* last good policy stays")
    full.write_policy('dimensions = ["gpu"]\n[plugins.capacity]\n[queues."root.*"]')
    controller.says("the policy names gpu, which no node has")
    full.write_policy("grace = ")
    controller.says(r"policy.toml: not valid TOML")
    until(lambda: controller.metric("giveway_policy_sound") == 0)
    full.submit("team-b", "claimant")
    until(lambda: full.events("team-b", "Waiting"))
    assert not full.warned()

    full.policy(b=50, plugins="[plugins.capacity]")
    until(lambda: full.running("team-b"))
    assert full.evicted() == ["a1"]
    assert controller.metric("giveway_policy_sound") == 1


def test_a_state_that_outgrows_a_config_map_is_compressed(full):
    evictions = {f"{n:036}": float(int(time.time())) for n in range(2**20 // 52 - 3)}
    almost_too_large = json.dumps({"evictions": evictions}, separators=(",", ":"))
    full.admin("PATCH", STATE, {"data": {"state.json": almost_too_large}})
    full.policy(grace=600)
    full.submit("team-b", "b1")
    cap = f"--evictions-per-hour={len(evictions) + 1}"
    first = full.enforce(cap)
    deadlines = until(full.warned, 30)
    first.process.terminate()
    assert first.process.wait(60) == 0
    stored = full.admin("GET", STATE)
    assert "state.json" not in stored["data"] and "state.json.gz" in stored["binaryData"]

    full.submit("team-b", "b2")
    full.enforce(cap)
    assert "the cap of" in until(lambda: full.events("team-b", "Waiting").get("b2"))[0]
    assert full.warned() == deadlines


def test_the_state_of_the_first_release_is_read(full):
    """It has one eviction, and a warning of `a2` for `b2`. Only its times and that pod's uid are adjusted."""
    a2 = full.pods("team-a")["a2"]
    [bound] = [
        each["lastTransitionTime"] for each in a2["status"]["conditions"] if each["type"] == "PodScheduled"
    ]
    shift = int(seconds(bound)) - 1798226404
    sample = (Path(__file__).parent / "state-v1.json").read_text()
    sample = re.sub(r"\b17982\d{5}\b", lambda time: str(int(time[0]) + shift), sample)
    sample = sample.replace("60f4790c-cb28-4279-b56f-4728e25ee113", a2["metadata"]["uid"])
    full.admin("PATCH", STATE, {"data": {"state.json": sample}})
    full.policy(grace=600)
    full.submit("team-b", "b2")
    full.submit("team-b", "b3")
    full.enforce("--evictions-per-hour=2")

    assert "the cap of 2 evictions an hour" in until(lambda: full.events("team-b", "Waiting").get("b3"))[0]
    assert full.warned() == {"a2": 1798227010 + shift}
    assert not full.events("team-a", "GivingWay")


@pytest.mark.parametrize(
    ("state", "cause"),
    [
        ('{"version": 2}', "version: written by a later release"),
        ('{"engine": {"cases": 1}}', "cases: "),
        ("{", "Invalid JSON"),
    ],
)
def test_a_state_that_cannot_be_read_is_left_alone(world, state, cause):
    world.admin("PATCH", STATE, {"data": {"state.json": state}})
    controller = world.enforce()
    assert controller.process.wait(120) == 2
    assert f"ConfigMap giveway/giveway-state: state.json: {cause}" in controller.log
    assert world.writes() == []


def test_what_a_policy_says_in_vain_is_logged(full):
    queues = '[queues."root.*"]\npreemptable = false\npartitions.huge = { guarantee = "5%" }'
    full.write_policy(f"[plugins.capacity]\n{queues}")
    controller = full.enforce()
    controller.says("names the partition huge")
    controller.says("root.b is not preemptable")
