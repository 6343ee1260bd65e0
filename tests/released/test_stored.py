"""The files of every release open whole. Never edit a sample: give a new format a folder of its own."""

import json
import tomllib
from pathlib import Path

import pytest

from giveway import Engine, Snapshot, State

FIRST = Path(__file__).parent / "version-1"
MOVES = Path(__file__).parent / "version-1-moves"
ADDITIONS = Path(__file__).parent / "version-1-additions"
POLICIES = ["leastloss", "fifo", "fair"]


def plain(name, folder=FIRST):
    text = (folder / name).read_text("utf-8")
    return tomllib.loads(text) if name.endswith(".toml") else json.loads(text)


def facts(value, place=()):
    """Every value with its place. A later release may write more, and another version."""
    if isinstance(value, dict | list):
        parts = value.items() if isinstance(value, dict) else enumerate(value)
        return {fact for key, part in parts if key != "version" for fact in facts(part, (*place, key))}
    return {(place, value)}


@pytest.mark.parametrize(
    "path",
    sorted([*FIRST.iterdir(), *MOVES.iterdir(), *ADDITIONS.iterdir()]),
    ids=lambda path: f"{path.parent.name}/{path.name}",
)
def test_nothing_of_a_file_is_lost(path):
    kind = Engine if path.suffix == ".toml" else Snapshot if path.name == "state.json" else State
    data = plain(path.name, path.parent)
    assert facts(data) - facts(kind.from_plain(data).to_plain()) == set()


def test_saved_moves_go_on():
    engine = Engine.from_plain(plain("policy.toml", MOVES))
    cluster = Snapshot.from_plain(plain("state.json", MOVES)).cluster
    cluster.remove(cluster.containers["z"])
    decision = engine.decide(cluster, 1010, State.from_plain(plain("moving.json", MOVES)))
    assert [(each.container.id, each.kill_at, each.moves_to) for each in decision.victims] == [
        ("y", 1300, "n1")
    ]
    assert {(hold.app, hold.node) for hold in decision.holds} == {("big", "n2"), ("y", "n1"), ("z", "n1")}


@pytest.mark.parametrize(("remembers", "node"), [(True, "n1"), (False, "n2")])
def test_decay_remembers_its_usage_and_backfill_its_hold(remembers, node):
    """The queue `a` has used more, and `n2` is held for its app `large`. The cluster itself shows neither."""
    engine = Engine.from_plain(plain("policy.toml", ADDITIONS))
    cluster = Snapshot.from_plain(plain("state.json", ADDITIONS)).cluster
    state = State.from_plain(plain("remembered.json", ADDITIONS)) if remembers else None
    decision = engine.step(cluster, 18010, state)
    a, b = (share.due["gpu"] for share in decision.shares)
    assert (a < b) == remembers
    assert [(place.app, place.node) for start in decision.starts for place in start.places] == [
        ("other", node)
    ]


@pytest.mark.parametrize("policy", POLICIES)
@pytest.mark.parametrize(("now", "phase"), [(1029, "warned"), (1030, "kill")])
def test_saved_warnings_keep_their_time(policy, now, phase):
    engine, cluster = (
        Engine.from_plain(plain(f"{policy}.toml")),
        Snapshot.from_plain(plain("state.json")).cluster,
    )
    decision = engine.decide(cluster, now, State.from_plain(plain(f"{policy}-warned.json")))
    victims = {victim.container.id: (victim.phase, victim.kill_at) for victim in decision.victims}
    assert victims == {"b3": (phase, 1030), "b4": (phase, 1030)}


@pytest.mark.parametrize("policy", POLICIES)
def test_saved_holds_still_stand(policy):
    engine, cluster = (
        Engine.from_plain(plain(f"{policy}.toml")),
        Snapshot.from_plain(plain("state.json")).cluster,
    )
    cluster.remove(cluster.containers["b3"], cluster.containers["b4"])
    decision = engine.decide(cluster, 1100, State.from_plain(plain(f"{policy}-killed.json")))
    assert [(hold.node, hold.size["gpu"], hold.expires) for hold in decision.holds] == [("n1", 2, 1125)] * 2


@pytest.mark.parametrize(("now", "victims"), [(1200, 0), (1700, 2)])
def test_a_saved_budget_is_still_spent_until_its_period_ends(now, victims):
    policy = plain("leastloss.toml")
    policy["plugins"]["budget"]["kills"] = 3
    engine, cluster = Engine.from_plain(policy), Snapshot.from_plain(plain("state.json")).cluster
    assert (
        len(engine.decide(cluster, now, State.from_plain(plain("leastloss-killed.json"))).victims) == victims
    )
