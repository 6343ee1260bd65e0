"""A converted policy file decides as Hadoop's files do."""

import gzip
import json
import tomllib

import pytest

from cli_support import answer, text
from giveway_yarn import read_conf
from recorded_support import RECORDED, write_files
from yarn_support import TWO, write

pytestmark = pytest.mark.thorough


def outcome(state, *policy):
    plan = answer("plan", state, *policy)
    victims = [(victim["container"], victim["kill_at"], victim["for"]) for victim in plan["victims"]]
    return plan["shares"], plan["starved"], victims


@pytest.mark.parametrize(
    "path",
    [*sorted(RECORDED.glob("capacity-*.gz")), *sorted(RECORDED.glob("fair-*.gz"))],
    ids=lambda p: p.name,
)
def test_the_same_decision(tmp_path, path):
    with gzip.open(path) as lines:
        write_files(json.loads(next(lines)), tmp_path)
    state, policy = tmp_path / "state.json", tmp_path / "policy.toml"
    policy.write_text(text("yarn", "convert", tmp_path), encoding="utf-8")
    assert outcome(state, "--policy", policy) == outcome(state, "--yarn-conf", tmp_path)


def test_odd_names_survive_and_each_queue_is_one_table(tmp_path):
    write(tmp_path, TWO | {'root.a.user-settings.zoë "z" = 0.weight': "0.5"})
    converted = text("yarn", "convert", tmp_path)
    assert tomllib.loads(converted) == read_conf(tmp_path).policy
    assert '\n[queues."root.b"]\nguarantee = "60%"\n' in converted
