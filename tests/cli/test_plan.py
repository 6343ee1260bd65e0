import json
import os

import pytest

from cli_support import PLUGINS, POLICY, STATE, answer, example_state, refusal, run, text, write


def test_the_example_gives_prod_its_guarantee_back():
    plan = answer("plan", STATE, "--policy", POLICY)
    assert {row["queue"]: row["due"] for row in plan["shares"]} == {
        "root.prod": {"gpu": 12},
        "root.research": {"gpu": 6},
        "root.students": {"gpu": 6},
    }
    assert {row["container"]: row["kill_at"] for row in plan["victims"]} == dict.fromkeys(
        ["sweep-1", "sweep-2", "sweep-3", "thesis-3"], 3630
    )
    assert all("grace" in row["settings"] for row in plan["victims"])
    assert [row["app"] for row in plan["waiting"]] == ["homework"]
    assert "timings" not in plan


def test_timings_are_added_on_request():
    assert answer("plan", STATE, "--policy", POLICY, "--timings")["timings"].keys() == {"load", "decide"}
    assert "s to decide" in text("plan", STATE, "--policy", POLICY, "--timings")


@pytest.mark.parametrize("sources", [[], ["--policy", POLICY, "--yarn-conf", "conf"]])
def test_exactly_one_policy_is_needed(sources):
    result = run("plan", STATE, *sources)
    assert result.exit_code == 2
    assert "either --policy FILE or --yarn-conf DIR" in result.stderr


def test_a_saved_round_keeps_its_deadlines_and_is_only_read(tmp_path):
    saved = tmp_path / "engine.json"
    answer("plan", STATE, "--policy", POLICY, "--save-engine-state", saved)
    before = saved.read_bytes()
    later = write(tmp_path / "later.json", {**example_state(), "now": 3620})

    def deadlines(*flags):
        return {row["kill_at"] for row in answer("plan", later, "--policy", POLICY, *flags)["victims"]}

    assert deadlines() == {3650}
    assert deadlines("--engine-state", saved) == {3630}
    assert saved.read_bytes() == before


def test_one_file_carries_the_rounds_from_warning_to_kill(tmp_path):
    saved = tmp_path / "engine.json"
    assert "warned" in text("plan", STATE, "--policy", POLICY, "--save-engine-state", saved)
    saved.chmod(0o600)
    before = saved.read_bytes()
    later = write(tmp_path / "later.json", {**example_state(), "now": 3631})
    page = text("plan", later, "--policy", POLICY, "--engine-state", saved, "--save-engine-state", saved)
    assert "to be killed now" in page
    assert saved.read_bytes() != before
    assert saved.stat().st_mode & 0o777 == 0o600


def test_a_full_disk_leaves_the_saved_round_as_it_was(tmp_path, monkeypatch):
    def full(_):
        raise OSError(28, "No space left on device")

    saved = write(tmp_path / "engine.json", "earlier")
    monkeypatch.setattr(os, "fsync", full)
    message = refusal("plan", STATE, "--policy", POLICY, "--save-engine-state", saved)
    assert "engine.json: cannot be written: No space" in message
    assert saved.read_text() == "earlier"
    assert list(tmp_path.iterdir()) == [saved]


@pytest.mark.parametrize("target", ["missing/engine.json", ".", "state.json"])
def test_saving_replaces_neither_a_folder_nor_the_input(tmp_path, target):
    state = write(tmp_path / "state.json", example_state())
    message = refusal("plan", state, "--policy", POLICY, "--save-engine-state", tmp_path / target)
    assert "cannot be written" in message
    assert json.loads(state.read_bytes()) == example_state()


def test_a_state_file_is_no_engine_state():
    assert "state.json" in refusal("plan", STATE, "--policy", POLICY, "--engine-state", STATE)


def node(**capacity):
    return {"id": "n", "capacity": capacity}


def asking(size, count=1):
    return {"id": "asks", "queue": "root.prod", "requests": [{"size": size, "count": count}]}


def running(*sizes):
    return [
        {"id": f"c{n}", "app": "runs", "node": "n", "size": size, "started": n}
        for n, size in enumerate(sizes)
    ]


RUNS = {"id": "runs", "queue": "root.research"}
ODD_STATES = {
    "empty": ({"nodes": []}, 0),
    "no nodes": ({"nodes": [], "apps": [asking({"gpu": 1})]}, 0),
    "overfull": (
        {
            "nodes": [node(gpu=4)],
            "apps": [RUNS, asking({"gpu": 1}, 2)],
            "containers": running(*[{"gpu": 1}] * 6),
        },
        4,
    ),
    "a count of 10^9": (
        {
            "nodes": [node(gpu=4)],
            "apps": [RUNS, asking({"gpu": 1}, 10**9)],
            "containers": running(*[{"gpu": 1}] * 4),
        },
        2,
    ),
    "sizes of zero": (
        {"nodes": [node(gpu=0)], "apps": [RUNS, asking({})], "containers": running({"gpu": 0})},
        0,
    ),
}


@pytest.mark.parametrize(("state", "victims"), ODD_STATES.values(), ids=ODD_STATES)
def test_odd_but_real_states_get_an_answer(tmp_path, state, victims):
    path = write(tmp_path / "state.json", state)
    assert len(answer("plan", path, "--policy", POLICY)["victims"]) == victims
    assert text("plan", path, "--policy", POLICY).startswith("Nothing has to") == (victims == 0)
    assert "root.prod" in text("queues", "--state", path, "--policy", POLICY)


def test_a_policy_needs_no_queues(tmp_path):
    state = write(tmp_path / "state.json", {"nodes": [node(gpu=4)]})
    assert text("plan", state, "--policy", write(tmp_path / "policy.toml", PLUGINS)).startswith(
        "Nothing has to"
    )
