"""`giveway slurm` as a process, whose commands run as an ordinary user who is an Administrator of Slurm."""

import os
import shlex
import signal
import subprocess
import sys

from slurm_cluster import ADMIN, PREFIX, as_user, until

POLICY = """
grace = {grace}
backoff = 0
hold = 600
patience = 600
dimensions = ["gpu"]
[plugins.fair]
[plugins.leastloss]
[queues."root.science"]
guarantee = {{ gpu = 12 }}
[queues."root.science.lab"]
guarantee = {{ gpu = 12 }}
[queues."root.**"]
"""
# It stands before each of Slurm's commands. The hooks `before` and `after` get the command's words.
SHIM = """#!/bin/sh
cd {folder}
set -- "$(basename "$0")" "$@"
[ ! -e before ] || . ./before
echo "$*" >> commands
name=$1; shift
{as_user} {programs}/"$name" "$@"
status=$?
set -- "$name" "$@"
[ ! -e after ] || . ./after
exit $status
"""
# It starts the controller again whenever that is killed, without the cost of importing it again.
SUPERVISOR = """
import os, sys, giveway_cli, giveway_fair, giveway_leastloss, giveway_slurm
while child := os.fork():
    if not os.WIFSIGNALED(status := os.waitpid(child, 0)[1]):
        sys.exit(os.WEXITSTATUS(status))
giveway_cli.main()
"""


class Giveway:
    def __init__(self, slurm, folder):
        self.slurm, self.folder, self.process = slurm, folder, None
        (folder / "bin").mkdir()
        self.act_as(ADMIN)

    def act_as(self, user):
        shim = SHIM.format(folder=self.folder, as_user=shlex.join(as_user(user)), programs=PREFIX / "bin")
        for name in "squeue", "scontrol", "sacctmgr", "scancel":
            (self.folder / "bin" / name).write_text(shim)
            (self.folder / "bin" / name).chmod(0o755)

    def _command(self, *words):
        place = ["env", f"--chdir={self.folder}", f"PATH={self.folder / 'bin'}:{os.environ['PATH']}"]
        return self.slurm.command(*place, sys.executable, "-c", SUPERVISOR, *words)

    def call(self, *words):
        return subprocess.run(self._command(*words), capture_output=True, text=True, timeout=100)

    def arguments(self, grace=1):
        (self.folder / "policy.toml").write_text(POLICY.format(grace=grace))
        return ["slurm", "run", "--policy=policy.toml", "--listen=127.0.0.1:0", "--journal=journal"]

    def start(self, *options, grace=1):
        with (self.folder / "log").open("a") as log:
            command = self._command(*self.arguments(grace), *options)
            self.process = subprocess.Popen(command, stderr=log, start_new_session=True)

    def enforce(self, *options, grace=1):
        self.start("--enforce", "--state=state", *options, grace=grace)

    def stop(self):
        if self.process:
            os.killpg(self.process.pid, signal.SIGKILL)
            self.process.wait()
            self.process = None

    def _text(self, name):
        return (self.folder / name).read_text() if (self.folder / name).exists() else ""

    def log(self):
        return self._text("log")

    def wait_for(self, words):
        until(lambda: words in self.log())

    def commands(self, beginning=""):
        return [line for line in self._text("commands").splitlines() if line.startswith(beginning)]

    def changes(self):
        return [line for line in self.commands() if " show " not in line and not line.startswith("squeue")]
