"""A Slurm job reads its warning from its AdminComment, and reports in its own Comment."""

import json
import os
import re
import subprocess
import threading
import time

POLL_SECONDS = 15
TIMEOUT = 30


class Slurm:
    """The job in which this process runs."""

    @staticmethod
    def is_here() -> bool:
        return bool(os.environ.get("SLURM_JOB_ID"))

    def __init__(self) -> None:
        # A heterogeneous job is warned through its leader.
        self._id = os.environ.get("SLURM_JOB_ID_HET_GROUP_0") or os.environ["SLURM_JOB_ID"]
        array, task = os.environ.get("SLURM_ARRAY_JOB_ID"), os.environ.get("SLURM_ARRAY_TASK_ID")
        # The last task has the array's own id, by which an update would reach every task.
        self._name = f"{array}_{task}" if array and task else self._id
        self._polling_process: int | None = None
        self._latest: float | Exception | None = None

    def deadline(self) -> float | None:
        if self._polling_process != os.getpid():  # a thread does not survive a fork
            seconds = _poll_seconds()
            threading.Thread(target=self._poll, args=[seconds], name="giveway-warning", daemon=True).start()
            self._polling_process = os.getpid()
        latest = self._latest
        if isinstance(latest, Exception):
            raise OSError(str(latest))
        return latest

    def report_saved(self, at: float) -> None:
        self._report("checkpointed", at)

    def report_ready(self, deadline: float) -> None:
        # The word names its warning, so it counts for no later one.
        self._report("ready", deadline)

    def _poll(self, seconds: float) -> None:
        while True:
            try:
                warning = re.search(r"giveway:kill-at=([0-9]+)", self._field("admin_comment"))
                self._latest = float(warning[1]) if warning else None
            except Exception as error:
                # A job that said it was ready must not go back to work because slurmctld is busy.
                if not isinstance(self._latest, float):
                    self._latest = error
            time.sleep(seconds)

    def _report(self, word: str, at: float) -> None:
        rest = re.sub(rf" ?giveway:{word}=[0-9]+", "", self._field("comment"))
        comment = f"{rest}{' ' if rest else ''}giveway:{word}={int(at)}"
        _scontrol("update", f"JobId={self._name}", f"Comment={comment}")

    def _field(self, name: str) -> str:
        # By the id of an array's last task, this lists the whole array.
        for job in json.loads(_scontrol("--json", "show", "job", self._id))["jobs"]:
            if str(job["job_id"]) == self._id:
                return str(job[name])
        raise OSError(f"scontrol does not show job {self._id}")


def _poll_seconds() -> float:
    text = os.environ.get("GIVEWAY_POLL_SECONDS") or str(POLL_SECONDS)
    if not re.fullmatch(r"[1-9][0-9]{0,4}", text):
        raise ValueError(f"GIVEWAY_POLL_SECONDS: expected a whole number from 1, found {text[:40]!r}")
    return int(text)


def _scontrol(*words: str) -> str:
    done = subprocess.run(
        ["scontrol", *words],
        stdin=subprocess.DEVNULL,
        capture_output=True,
        encoding="utf-8",
        errors="replace",
        timeout=TIMEOUT,
    )
    if done.returncode:
        raise OSError(f"scontrol failed: {' '.join(done.stderr.split())[:500]}")
    return done.stdout
