"""A snapshot of a real ResourceManager gets the same plan as the case that it was loaded with."""

import json
from collections import defaultdict

import pytest

from cli_support import answer
from hadoop_support import resource_manager
from recorded_support import run_case


def containers_by_app(state):
    found = defaultdict(list)
    for container in sorted(state["containers"], key=lambda each: each.get("started", 0)):
        found[container["app"]].append(container["id"])
    return found


def case_names(snapshot, state):
    """Apps keep the case's ids as their names, and get their containers in the order of starting."""
    names = {app["id"]: app["labels"]["name"] for app in snapshot["apps"]}
    originals = containers_by_app(state)
    for app, containers in containers_by_app(snapshot).items():
        names.update(zip(containers, originals[names[app]], strict=True))
    return names


def test_the_plan_of_a_snapshot_is_the_plan_of_the_case(served, tmp_path, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    out = tmp_path / "snapshot.json"
    with resource_manager(served, tmp_path) as url:
        assert answer("yarn", "snapshot", url, "--out", out)["warnings"] == []
    snapshot, state = json.loads(out.read_bytes()), served["state"]
    names = case_names(snapshot, state)
    assert len(names) == len(state["apps"]) + len(state["containers"])

    # The ResourceManager's clock is the wall's, and ran on while it served.
    first, oldest = (min(app.get("submitted", 0) for app in each["apps"]) for each in (snapshot, state))
    shift = first - oldest
    direct, _ = run_case({**served, "state": {**state, "now": snapshot["now"] - shift}}, tmp_path)
    plan = answer("plan", out, "--yarn-conf", tmp_path)

    assert plan["shares"] == direct["shares"]
    assert {names[row["app"]]: row["owed"] for row in plan["starved"]} == {
        row["app"]: row["owed"] for row in direct["starved"]
    }
    assert direct["victims"]
    assert {names[row["container"]]: row["kill_at"] - shift for row in plan["victims"]} == pytest.approx(
        {row["container"]: row["kill_at"] for row in direct["victims"]}, abs=0.001
    )
