import pytest

import snapshot_support as rm
from cli_support import PLUGINS, answer, refusal, run, write


def test_a_snapshot_can_be_planned(tmp_path):
    out = tmp_path / "state.json"
    with rm.serving(rm.busy_cluster()) as server:
        summary = answer("yarn", "snapshot", server.url, "--out", out, "--user", "yarn")
    assert summary == {"address": server.url, "nodes": 1, "apps": 2, "containers": 8, "warnings": []}
    assert {query["user.name"] for _, query in server.calls} == {"yarn"}

    policy = write(tmp_path / "policy.toml", PLUGINS + '[queues."root.a"]\n[queues."root.b"]\n')
    victims = {row["container"] for row in answer("plan", out, "--policy", policy)["victims"]}
    # All started in the same millisecond, and the highest numbers still go first.
    assert victims and victims == {rm.container_id(1, 8 - place) for place in range(len(victims))}


def test_the_summary_says_what_is_missing(tmp_path):
    replies = rm.busy_cluster() | rm.holding(1, [rm.container(1, 1), rm.container(1, 2, "\x1b[2J")])
    with rm.serving(replies) as server:
        result = run("yarn", "snapshot", server.url, "--out", tmp_path / "state.json")
    assert result.exit_code == 0
    assert "1 node, 2 apps, 1 container." in result.stdout and "does not show" in result.stdout
    assert result.stderr == "Warning: containers on nodes that no longer run are left out: \\x1b[2J:8041\n"


@pytest.mark.parametrize(
    ("reply", "cause"),
    [(rm.plain(503), "HTTP 503"), (rm.stall, "within 1 s"), (rm.plain(200, b"This is standby"), "not JSON")],
)
def test_a_failure_leaves_the_old_file(reply, cause, tmp_path):
    out = write(tmp_path / "state.json", "old")
    with rm.serving(rm.busy_cluster() | {"nodes": reply}) as server:
        line = refusal("yarn", "snapshot", server.url, "--out", out, "--retries", 0, "--timeout", 1)
    assert f"{server.url}{rm.API}nodes" in line and cause in line
    assert (list(tmp_path.iterdir()), out.read_text()) == ([out], "old")


def test_a_file_that_cannot_be_written(tmp_path):
    with rm.serving(rm.busy_cluster()) as server:
        assert "cannot be written" in refusal(
            "yarn", "snapshot", server.url, "--out", tmp_path / "no" / "file"
        )
