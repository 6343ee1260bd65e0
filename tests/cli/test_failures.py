"""A full disk, a closed pipe and Python's warnings, in a real process."""

import os
import subprocess
from pathlib import Path

import pytest

from cli_support import EXAMPLES, POLICY, STATE, command_line, run_process, write
from installing import install_plugin

resource = pytest.importorskip("resource")

PLAN = "plan", STATE, "--policy", POLICY
SIMULATE = "simulate", EXAMPLES / "jobs.csv", "--nodes=2"

GUARD_THAT_PLACES = """
import attrs
from giveway.plugin import hookimpl

@attrs.frozen(eq=False)
class Plugin:
    @hookimpl
    def giveway_place(self):
        return ()
"""


def failure(*arguments, stdout=subprocess.DEVNULL, room=None, unbuffered="", cwd=None):
    """Return the one line of a command that fails. No file can grow beyond `room` bytes."""

    def limit_files():
        if room is not None:
            resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))

    result = subprocess.run(
        command_line(*arguments),
        stdout=stdout,
        stderr=subprocess.PIPE,
        text=True,
        cwd=cwd,
        env={**os.environ, "PYTHONUNBUFFERED": unbuffered, "PYTHONDONTWRITEBYTECODE": "1"},
        preexec_fn=limit_files,
    )
    [line] = result.stderr.splitlines()
    assert result.returncode in (1, 2)
    assert line.startswith("Error: ")
    return line


@pytest.mark.parametrize("unbuffered", ["", "1"], ids=["buffered", "unbuffered"])
@pytest.mark.parametrize("arguments", [PLAN, (*PLAN, "--json")], ids=["text", "json"])
def test_a_disk_that_fills_under_the_output_gives_one_line(tmp_path, arguments, unbuffered):
    with (tmp_path / "out").open("wb") as out:
        line = failure(*arguments, stdout=out, room=100, unbuffered=unbuffered)
    assert "standard output: cannot be written" in line


@pytest.mark.parametrize("arguments", [["--help"], ["--version"], ["yarn", "check", "--help"]], ids=" ".join)
def test_help_on_a_full_disk_gives_one_line(tmp_path, arguments):
    with (tmp_path / "out").open("wb") as out:
        assert "File too large" in failure(*arguments, stdout=out, room=0)


@pytest.mark.parametrize("arguments", [PLAN, (*PLAN, "--json"), ["--help"]], ids=["text", "json", "help"])
def test_a_closed_pipe_ends_the_command_quietly_with_status_1(arguments):
    reader, writer = os.pipe()
    os.close(reader)
    buffered = {**os.environ, "PYTHONUNBUFFERED": ""}
    with open(writer, "wb") as pipe:
        result = subprocess.run(command_line(*arguments), stdout=pipe, stderr=subprocess.PIPE, env=buffered)
    assert (result.returncode, result.stderr) == (1, b"")


def test_a_full_disk_keeps_the_saved_state_as_it_was(tmp_path):
    saved = write(tmp_path / "saved.json", "the earlier round")
    assert f"{saved}: cannot be written" in failure(*PLAN, "--save-engine-state", saved, room=100)
    assert (list(tmp_path.iterdir()), saved.read_text()) == ([saved], "the earlier round")


@pytest.mark.parametrize(
    ("arguments", "target"),
    [(["new-plugin"], "night-shift"), ([*SIMULATE, "--workers=1", "--out"], Path("new", "results"))],
    ids=["new-plugin", "simulate"],
)
def test_a_full_disk_leaves_no_new_folder(tmp_path, arguments, target):
    assert f"{target}: cannot be written" in failure(*arguments, target, room=100, cwd=tmp_path)
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(
    "arguments", [("why", "sweep", STATE), (*SIMULATE, "--seeds=2", "--workers=2")], ids=["why", "simulate"]
)
def test_a_hook_that_is_never_called_is_warned_of_once_however_many_engines_are_made(tmp_path, arguments):
    install_plugin(tmp_path, "idle", GUARD_THAT_PLACES)
    plugins = "[plugins.capacity]\n[plugins.leastloss]\n[plugins.idle]\n"
    policy = write(tmp_path / "p.toml", plugins + '[queues."root.*"]\n')
    result = run_process(*arguments, "--policy", policy, "--json", PYTHONPATH=str(tmp_path))
    assert result.returncode == 0
    [line] = result.stderr.decode().splitlines()
    assert line.startswith("Warning: plugin 'idle' has giveway_place")
