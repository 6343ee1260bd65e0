"""A real Slurm of four nodes, each with 8 CPUs and 4 GPUs, and its tenants."""

import json
import os
import pwd
import shutil
import subprocess
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

HERE = Path(__file__).parent
PREFIX = Path(os.environ.get("SLURM_PREFIX", "/var/cache/giveway-slurm"))
# Users that every Debian has.
LAB, BORROWER, ADMIN = "daemon", "games", "bin"
ACCOUNTING = [
    "add account science",
    "add account lab parent=science fairshare=3",
    "add account capped parent=science GrpTRES=gres/gpu=2 MaxJobs=3",
    "add account batch",
    f"add user {LAB} account=lab,capped defaultaccount=lab",
    f"add user {BORROWER},root account=batch",
    f"add user {ADMIN} account=root adminlevel=Administrator",
    "add qos small MaxTRESPerUser=gres/gpu=1 MaxJobsPerUser=2 GrpJobs=5",
    f"modify user {LAB} set qos+=small",
]


def until(condition, seconds=300):
    """Return the first true value of a condition."""
    end = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < end, "the condition never came true"
        time.sleep(0.25)
    return value


def as_user(user):
    entry = pwd.getpwnam(user)
    return ["setpriv", f"--reuid={entry.pw_uid}", f"--regid={entry.pw_gid}", "--clear-groups"]


class Slurm:
    def __init__(self):
        assert os.geteuid() == 0, "the tests on Slurm must run as root"
        assert (PREFIX / "done").exists(), f"Slurm is missing: run {HERE}/get-slurm.sh {PREFIX}"
        self.folder = Path(tempfile.mkdtemp(prefix="giveway-slurm-"))
        self.folder.chmod(0o755)
        self.work = self.folder / "work"

    def __enter__(self):
        try:
            subprocess.run([HERE / "start-slurm.sh", PREFIX, self.folder], check=True, timeout=600)
            for line in ACCOUNTING:
                self.run("sacctmgr", "-Q", "-i", *line.split())
            trial = ["sbatch", "--test-only", "--qos=small", "--wrap=true"]
            until(lambda: self.call(*trial, user=LAB).returncode == 0)
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        if (self.folder / "down").exists():
            subprocess.run([self.folder / "down"], check=True)
        shutil.rmtree(self.folder, ignore_errors=True)

    def command(self, *words, user="root"):
        return [self.folder / "client", *as_user(user), *map(str, words)]

    def call(self, *words, user="root"):
        command = self.command(*words, user=user)
        return subprocess.run(command, capture_output=True, text=True, errors="replace", timeout=100)

    def run(self, *words, user="root"):
        done = self.call(*words, user=user)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    def submit(self, user, *options, script="sleep 3000"):
        words = ["sbatch", "--parsable", "--output=/dev/null", *options, "--wrap", script]
        return self.run(*words, user=user).strip()

    def borrow(self, *nodes, gpus=4):
        """Start a job of the borrower's on each node, and return their ids."""
        jobs = [self.submit(BORROWER, f"--gres=gpu:{gpus}", f"--nodelist={node}") for node in nodes]
        self.wait_for("RUNNING", *jobs)
        return jobs

    def jobs(self):
        """The jobs by their ids, with each task that has a record of its own as `ARRAY_TASK`."""
        jobs = {}
        for job in json.loads(self.run("squeue", "--states=all", "--json=v0.0.42"))["jobs"]:
            array, task = job["array_job_id"]["number"], job["array_task_id"]
            jobs[f"{array}_{task['number']}" if task["set"] else str(job["job_id"])] = job
        return jobs

    def job(self, name):
        return self.jobs()[name]

    def wait_for(self, state, *names):
        def is_so():
            jobs = self.jobs()
            return all(name in jobs and jobs[name]["job_state"] == [state] for name in names)

        until(is_so)

    def restarts(self, *names):
        jobs = self.jobs()
        return [jobs[name]["restart_cnt"] for name in names]

    def reservations(self):
        reply = json.loads(self.run("scontrol", "--json=v0.0.42", "show", "reservations"))
        return {each["name"]: each["node_list"] for each in reply["reservations"]}

    def traces(self):
        """What giveway has left on the cluster."""
        active = [job for job in self.jobs().values() if job["job_state"][0] in ("RUNNING", "PENDING")]
        marks = [job[field] for job in active for field in ("admin_comment", "resv_name")]
        return [each for each in [*self.reservations(), *marks] if "giveway" in each]

    @contextmanager
    def without(self, daemon):
        """Keep slurmctld or slurmdbd down for the length of the block."""
        pid_file = self.folder / f"log/{daemon.removeprefix('slurm')}.pid"
        subprocess.run([self.folder / "in", "sh", "-c", f"kill {pid_file.read_text()}"], check=True)
        until(lambda: not pid_file.exists())
        try:
            yield
        finally:
            command = [self.folder / "in", "setsid", "-f", daemon, "-D"]
            subprocess.run(command, check=True, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
            until(lambda: self.call("scontrol", "ping").returncode == 0)
            until(lambda: self.call("sacctmgr", "show", "cluster").returncode == 0)

    def empty(self):
        for user in LAB, BORROWER, "root":
            self.call("scancel", f"--user={user}")
        until(lambda: not self.run("squeue", "--noheader"))
        for name in self.reservations():
            self.run("scontrol", "delete", f"Reservation={name}")
