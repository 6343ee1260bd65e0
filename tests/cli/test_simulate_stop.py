"""A signal at any moment ends the command and its workers, and leaves nothing half done.

Each moment is an audit event. A hook that every process gets as it starts sends the signal right then.
"""

import os
import signal
import subprocess
import sys
from contextlib import suppress

import pytest

from cli_support import command_line, write
from installing import install_plugin
from simulate_support import CLUSTER, heed_ctrl_c, write_trace

pytestmark = [pytest.mark.slow, pytest.mark.skipif(sys.platform == "win32", reason="needs process groups")]

HOOK = """
import os, signal, sys, time

def send(event, arguments):
    if event == {event!r} and {text!r} in str(arguments[0]) and not sent:
        sent.append(True)
        command = os.getpgrp()
        os.kill(-command if {number} == signal.SIGINT else command, {number})
        if is_worker:
            time.sleep(600)  # only the command can end it now

sent, is_worker = [], "--multiprocessing-fork" in sys.orig_argv
if is_worker if {in_worker} else os.getpid() == os.getpgrp():
    sys.addaudithook(send)
"""
AUDIBLE = """
import sys
import attrs
from giveway.plugin import hookimpl

@attrs.frozen(eq=False)
class Plugin:
    @hookimpl
    def giveway_guard(self):
        sys.audit("round", "")
"""
# The event, a text in its first argument, whether it is a worker's, and the number of processes.
MOMENTS = {
    "first imports": ("import", "click", False, 2),
    "later imports": ("import", "giveway_simulator", False, 2),
    "loading": ("open", "jobs.csv", False, 2),
    "making the pool": ("import", "multiprocessing.resource_tracker", False, 2),
    "starting a worker": ("import", "multiprocessing.popen_spawn_posix", False, 2),
    "a worker's start": ("import", "multiprocessing", True, 2),
    "a worker's imports": ("import", "giveway_simulator", True, 2),
    "a worker's replay": ("round", "", True, 2),
    "its own replay": ("round", "", False, 1),
    "making the folder": ("os.mkdir", ".giveway-", False, 1),
    "drawing": ("import", "matplotlib", False, 1),
}


def stopped(folder, number, event, text, in_worker, workers):
    """Run a sweep, and check that it ends by the signal, silently, and with every process that it began."""
    hook = HOOK.format(number=int(number), event=event, text=text, in_worker=in_worker)
    write(folder / "sitecustomize.py", hook)
    install_plugin(folder, "audible", AUDIBLE)
    sweep = "--policy", "capacity+newest+audible", "--vary", "grace=0,9", "--workers", workers
    with subprocess.Popen(
        command_line(
            "simulate", write_trace(folder / "jobs.csv"), *CLUSTER, *sweep, "--out", folder / "new/out"
        ),
        env={**os.environ, "PYTHONPATH": str(folder)},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        start_new_session=True,
        preexec_fn=heed_ctrl_c,
    ) as command:
        try:
            printed, _ = command.communicate(timeout=120)  # an orphan would keep the pipe open
        except subprocess.TimeoutExpired:
            with suppress(ProcessLookupError):
                os.killpg(command.pid, signal.SIGKILL)
            raise
    assert (command.returncode, printed) == (-number, b"")


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM], ids=lambda number: number.name)
@pytest.mark.parametrize("moment", MOMENTS)
def test_nothing_is_left(tmp_path, moment, number):
    stopped(tmp_path, number, *MOMENTS[moment])
    assert not (tmp_path / "new").exists()


def test_workers_follow_a_command_that_is_killed(tmp_path):
    stopped(tmp_path, signal.SIGKILL, *MOMENTS["a worker's replay"])


def test_earlier_files_stay_until_all_the_new_ones_are_whole(tmp_path):
    (out := tmp_path / "new/out").mkdir(parents=True)
    write(out / "runs.csv", "old")
    stopped(tmp_path, signal.SIGTERM, "open", "best-1.toml", False, 1)
    assert [(path.name, path.read_text()) for path in out.iterdir()] == [("runs.csv", "old")]


def test_once_one_file_is_in_place_the_others_follow(tmp_path):
    stopped(tmp_path, signal.SIGINT, "os.rename", "runs.csv", False, 1)
    written = {path.name for path in (tmp_path / "new/out").iterdir()}
    assert written == {"report.html", "runs.csv", "best-1.toml", "best-2.toml"}
