"""`giveway slurm` on recorded replies."""

import json
import subprocess
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner

from giveway_cli import main

POLICY = '[plugins.fair]\n[queues."root.**"]\n'
RUN = ["slurm", "run", "--policy=policy.toml", "--listen=127.0.0.1:0"]


@pytest.fixture
def giveway(replies, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("policy.toml").write_text(POLICY)

    def invoke(*words):
        replies.write()
        return CliRunner().invoke(main, words, catch_exceptions=False)

    return invoke


def test_a_snapshot_feeds_plan_why_and_diff(replies, giveway):
    claimant = replies.submit("node", required_nodes="n2")
    done = giveway("slurm", "snapshot", "--out=state.json", "--derive-policy=shares.toml", "--json")
    assert json.loads(done.stdout) == {"nodes": 4, "apps": 7, "containers": 7, "warnings": []}
    plan = json.loads(giveway("plan", "state.json", "--policy=shares.toml", "--json").stdout)
    assert [victim["container"] for victim in plan["victims"]] == [f"{replies.id('whole')}@n2"]
    assert replies.id("whole") in giveway("why", claimant, "state.json", "--policy=shares.toml").stdout
    assert giveway("diff", "state.json", "--policy=shares.toml", "--policy=policy.toml").exit_code == 0
    assert replies.changes() == []


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (["--derive-policy=policy.toml"], "needs a new file"),
        (["--derive-policy=new.toml", "--map=a=root.a"], "takes no --policy"),
        (["--map=a"], "expected ACCOUNT=QUEUE"),
        (["--map=a=root.a", "--map-user=b=root.b"], "not both"),
    ],
)
def test_a_bad_flag_writes_nothing(giveway, options, words):
    done = giveway("slurm", "snapshot", "--out=state.json", *options)
    assert done.exit_code == 2 and words in done.stderr
    assert not Path("state.json").exists() and Path("policy.toml").read_text() == POLICY


def test_without_slurm_it_names_the_command(giveway, monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    done = giveway("slurm", "snapshot", "--out=state.json")
    assert done.exit_code == 2 and "scontrol: cannot be run" in done.stderr


def test_release_touches_only_its_own_and_goes_on_after_a_refusal(replies, giveway):
    claimant = replies.submit("node", resv_name="giveway-1")
    for name in "site", "giveway-2", "giveway-1":
        replies.reserve(name, "n1")
    replies.job("plain")["admin_comment"] = "ours giveway:kill-at=5"
    replies.job("small")["admin_comment"] = "ours"
    replies.hook("after", '[ "$3" != Reservation=giveway-2 ]')
    assert giveway("slurm", "release").exit_code == 1
    assert replies.changes() == [
        "scontrol delete Reservation=giveway-2",
        f"scontrol update JobId={claimant} Reservation=",
        "scontrol delete Reservation=giveway-1",
        f"scontrol update JobId={replies.id('plain')} AdminComment=ours",
    ]


def start(*options):
    command = [sys.executable, "-c", "import giveway_cli; giveway_cli.main()", *RUN, *options]
    return subprocess.Popen(command, stderr=subprocess.PIPE, text=True)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("preemption", "stored", "words"),
    [("preempt/qos", "{}", "own preemption is on"), ("(null)", "{", "state.json: Invalid JSON")],
)
def test_it_refuses_to_enforce(replies, giveway, preemption, stored, words):
    replies.configure("PreemptType", preemption)
    replies.write()
    Path("state.json").write_text(stored)
    with start("--enforce", "--state=.") as process:
        assert words in process.communicate(timeout=120)[1]
    assert process.returncode == 2 and replies.changes() == []


@pytest.mark.slow
def test_it_outlives_a_command_that_hangs(replies, giveway):
    replies.submit("node", eligible_time={"set": True, "infinite": False, "number": 1})
    replies.write()
    replies.hook("before", 'if [ "$1" = squeue ] && mkdir hung; then exec sleep 600; fi')
    with start("--command-seconds=3") as process:
        try:
            assert any("no answer in 3 s" in line for line in process.stderr)
            assert any("would warn" in line for line in process.stderr)
        finally:
            process.terminate()
            process.communicate(timeout=120)  # or its last words would meet a closed pipe
    assert process.returncode == 0 and replies.changes() == []
