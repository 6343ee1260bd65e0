"""examples/slots.py, with real processes and a clock that the test turns."""

import runpy
import subprocess
import sys
import time
from pathlib import Path

import pytest

PROGRAM = Path(__file__).parents[2] / "examples" / "slots.py"
EXAMPLE = runpy.run_path(str(PROGRAM))

# Each ends by itself once the file `hold` is gone, so no test leaves a process behind.
WAIT = "echo ready; while [ -e hold ]; do sleep 0.02; done"
POLITE, STUBBORN = f"trap 'echo warned; exit' TERM; {WAIT}", f"trap 'echo warned' TERM; {WAIT}"


@pytest.fixture(autouse=True)
def hold(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "hold").touch()
    yield tmp_path / "hold"
    (tmp_path / "hold").unlink(missing_ok=True)


def submit(queue, name, command):
    EXAMPLE["submit"](Path("spool"), queue, name, command)


def round_at(now):
    """Every round is that of a new scheduler, as after a crash."""
    EXAMPLE["Scheduler"](Path("spool"), slots=2, grace=10).run_round(now)


def output(name):
    path = Path("spool", name, "output")
    return [line for line in path.read_text().splitlines() if line != "Terminated"] if path.exists() else []


def eventually(condition, now=None):
    for _ in range(3000):
        if now is not None:
            round_at(now)
        if condition():
            return
        time.sleep(0.02)
    pytest.fail("it never happened")


def starve_web(command):
    for now, name in enumerate(["old", "new"]):
        submit("batch", name, command)
        eventually(lambda name=name: output(name) == ["ready"], now)
    submit("web", "page", WAIT)
    round_at(100)
    eventually(lambda: output("new") == ["ready", "warned"])


def command(*arguments):
    return subprocess.run([sys.executable, PROGRAM, *arguments], capture_output=True, text=True)


def test_a_warned_job_leaves_its_slot_to_the_claimant_and_runs_again_later(hold):
    starve_web(POLITE)
    eventually(lambda: output("page") == ["ready"], now=101)
    assert output("old") == ["ready"]
    hold.unlink()
    eventually(lambda: len(list(Path().glob("spool/*/done"))) == 3, now=102)
    assert output("new") == ["ready", "warned", "ready"]


def test_a_stubborn_job_is_warned_once_and_killed_when_it_is_due(capsys):
    starve_web(STUBBORN)
    round_at(109)
    assert [line.split(":")[0] for line in capsys.readouterr().out.splitlines()][2:] == ["warn new"]
    eventually(lambda: output("page") == ["ready"], now=110)
    assert (output("old"), output("new")) == (["ready"], ["ready", "warned"])


def test_a_job_outlives_the_schedulers_process_and_is_not_started_twice(hold):
    command("submit", "spool", "batch", "long", WAIT)
    with subprocess.Popen([sys.executable, PROGRAM, "serve", "spool"], stdout=subprocess.DEVNULL) as first:
        try:
            eventually(lambda: output("long"))
            assert "another scheduler" in command("serve", "spool").stderr
        finally:
            first.kill()
    command("submit", "spool", "batch", "last", "rm hold")
    assert sorted(command("serve", "spool").stdout.splitlines()) == ["done last", "done long", "start last"]
    assert output("long") == ["ready"]


@pytest.mark.parametrize(
    "arguments",
    [["submit", "spool", "q", "../up", "true"], ["serve", "absent"], ["serve", ".", "--slots", "0"]],
)
def test_bad_input_gets_no_traceback(arguments):
    result = command(*arguments)
    assert result.returncode and result.stderr and "Traceback" not in result.stderr
