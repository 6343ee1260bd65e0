"""A small, real scheduler: it runs shell commands in so many slots, which its queues share equally.

    python slots.py submit FOLDER QUEUE NAME COMMAND
    python slots.py serve FOLDER --slots 2 --grace 10

A job that has to give way gets SIGTERM as its warning and SIGKILL after the grace, and runs again later.
A signal cannot be taken back. So a warned job is never spared here: the engine is told that it is `stopping`.

All state is kept in FOLDER, so the scheduler can be killed and started again while its jobs run on.
It needs a POSIX system.
"""

import argparse
import fcntl
import json
import os
import re
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path
from typing import IO

from giveway import App, Cluster, Container, Engine, Node, Request, State

SLOT = {"slots": 1}
NODE = "localhost"


def save(path: Path, value: object) -> None:
    """Write a file whole, or not at all."""
    draft = path.with_suffix(".draft")
    draft.write_text(json.dumps(value))
    draft.replace(path)


def lock(file: IO[bytes]) -> bool:
    """Try to lock a file without waiting, and return whether that worked."""
    try:
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


class Job:
    """A folder with the files `job`, `output`, `running` while it runs, and `kill-at` once it is warned.

    Its processes inherit a lock on `running`. Unlike a process id, that tells a later scheduler for sure
    whether they live.
    """

    def __init__(self, folder: Path) -> None:
        self.name = folder.name
        self._folder = folder
        self._running, self._kill_at = folder / "running", folder / "kill-at"
        self._submission = json.loads((folder / "job").read_text())

    def describe(self) -> list[App | Container]:
        """Return the job as the engine's values: an app that asks for a slot, or one with its container."""
        queue, submitted = f"root.{self._submission['queue']}", self._submission["submitted"]
        if not self._running.exists():
            return [App(self.name, queue, [Request(SLOT)], submitted=submitted)]
        _, started = json.loads(self._running.read_text())
        container = Container(self.name, self.name, NODE, SLOT, started=started, stopping=self._deadline())
        return [App(self.name, queue, submitted=submitted), container]

    def start(self, now: float) -> None:
        self._kill_at.unlink(missing_ok=True)
        with self._running.open("wb", buffering=0) as running, (self._folder / "output").open("ab") as output:
            lock(running)
            subprocess.Popen(
                self._submission["command"],
                shell=True,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                start_new_session=True,
                pass_fds=[running.fileno()],
                # The child records itself, so that no crash of ours can leave it running unknown.
                preexec_fn=lambda: running.write(json.dumps([os.getpid(), now]).encode()),
            )

    def warn(self, kill_at: float) -> None:
        save(self._kill_at, kill_at)
        self._signal(signal.SIGTERM)

    def check(self, now: float) -> None:
        """Kill it if it is due, and take note if it has ended."""
        if not self._running.exists():
            return
        deadline = self._deadline()
        with self._running.open("rb") as running:
            has_ended, never_began = lock(running), not running.read()
        if not has_ended:
            if deadline is not None and deadline <= now:
                print(f"kill {self.name}")
                self._signal(signal.SIGKILL)
        elif deadline is not None or never_began:
            self._running.unlink()
        else:
            print(f"done {self.name}")
            (self._folder / "job").replace(self._folder / "done")

    def _deadline(self) -> float | None:
        return float(self._kill_at.read_text()) if self._kill_at.exists() else None

    def _signal(self, number: signal.Signals) -> None:
        group, _ = json.loads(self._running.read_text())
        with suppress(ProcessLookupError):
            os.killpg(group, number)


class Scheduler:
    def __init__(self, folder: Path, slots: int, grace: float) -> None:
        self._folder, self._saved = folder, folder / "engine.json"
        self._node = Node(NODE, {"slots": slots})
        self._engine = Engine({"capacity": {}, "leastloss": {}}, queues={"root.*": {}}, grace=grace)
        self._state = State.from_plain(json.loads(self._saved.read_text())) if self._saved.exists() else None

    def jobs(self) -> dict[str, Job]:
        return {path.parent.name: Job(path.parent) for path in sorted(self._folder.glob("*/job"))}

    def run_round(self, now: float) -> None:
        """Check the running jobs, ask the engine for a decision, save its state, and act on it."""
        for job in self.jobs().values():
            job.check(now)
        jobs, cluster = self.jobs(), Cluster([self._node])
        for job in jobs.values():
            cluster.put(*job.describe())

        decision = self._engine.step(cluster, now, self._state)
        self._state = decision.state
        save(self._saved, decision.state.to_plain())  # before acting: it holds the room for the claimants

        for start in decision.starts:
            print(f"start {start.app}")
            jobs[start.app].start(now)
        # A warned job is `stopping`, so `victims` has just those that still need their signal. That includes
        # one that a crash after the save kept from it, which `decision.events` would not report again.
        for victim in decision.victims:
            print(f"warn {victim.container.id}: {victim.reason}")
            jobs[victim.container.id].warn(victim.kill_at)


def submit(folder: Path, queue: str, name: str, command: str) -> None:
    (folder / name).mkdir(parents=True)
    save(folder / name / "job", {"queue": queue, "command": command, "submitted": time.time()})


def serve(folder: Path, slots: int, grace: int) -> None:
    """Run rounds until every job is done."""
    with (folder / "scheduler.lock").open("wb") as lock_file:
        if not lock(lock_file):
            sys.exit(f"another scheduler serves {folder}")
        scheduler = Scheduler(folder, slots, grace)
        while scheduler.jobs():
            scheduler.run_round(time.time())
            time.sleep(0.2)


def word(text: str) -> str:
    if not re.fullmatch(r"[\w-]+", text):
        raise argparse.ArgumentTypeError(f"{text!r} is not made of letters, digits and hyphens")
    return text


def positive(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text} is not 1 or more")
    return int(text)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    commands = parser.add_subparsers(required=True, dest="action")
    submitting, serving = commands.add_parser("submit"), commands.add_parser("serve")
    for command in submitting, serving:
        command.add_argument("folder", type=Path)
    submitting.add_argument("queue", type=word)
    submitting.add_argument("name", type=word)
    submitting.add_argument("command")
    serving.add_argument("--slots", type=positive, default=2)
    serving.add_argument("--grace", type=positive, default=10, help="seconds from SIGTERM to SIGKILL")
    arguments = vars(parser.parse_args())
    try:
        if arguments.pop("action") == "submit":
            submit(**arguments)
        else:
            serve(**arguments)
    except OSError as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main()
