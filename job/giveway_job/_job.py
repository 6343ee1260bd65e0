"""The job's own view of its warning."""

import os
import time

from giveway_job._kubernetes import Kubernetes
from giveway_job._log import Complaint
from giveway_job._reporter import Reporter, Send
from giveway_job._scheduler import Scheduler
from giveway_job._slurm import Slurm

# Slurm comes first, as its nodes may themselves be pods.
SCHEDULERS: list[type[Slurm | Kubernetes]] = [Slurm, Kubernetes]


class Job:
    """The job that this process is part of. Make one, and keep it.

    No method raises or waits for the network. Faults go to the logger `giveway_job`. Outside a cluster,
    the job is never warned and its reports go nowhere.
    """

    def __init__(self) -> None:
        self._scheduler: Scheduler | None = next((kind() for kind in SCHEDULERS if kind.is_here()), None)
        self._reporter: Reporter | None = None
        self._ready_for: float | None = None
        self._unreadable = Complaint("cannot tell whether this job is warned")
        self._unsendable = Complaint("cannot report to the cluster")

    def warned(self) -> bool:
        """Return whether the job has been told to give way. A warning can be withdrawn."""
        return self.deadline() is not None

    def deadline(self) -> float | None:
        """Return when the job will be stopped, on the clock of `time.time`, or None if it is not warned."""
        if self._scheduler is None:
            return None
        try:
            deadline = self._scheduler.deadline()
        except Exception as error:
            self._unreadable.make(error)
            return None
        self._unreadable.withdraw()
        if deadline is None:
            self._ready_for = None
        return deadline

    def saved(self) -> None:
        """Say that the job has just saved its work, which makes it cheaper to stop."""
        if self._scheduler:
            self._submit(self._scheduler.report_saved, time.time())

    def ready(self) -> None:
        """Say that the warned job may be stopped at once. Without a warning, this does nothing.

        Work that is done afterwards may be lost, so wait for as long as the job is warned.
        """
        deadline = self.deadline()
        if not self._scheduler or deadline is None or deadline == self._ready_for:
            return
        if self._submit(self._scheduler.report_ready, deadline):
            self._ready_for = deadline

    def _submit(self, send: Send, value: float) -> bool:
        # A thread does not survive a fork.
        if self._reporter is None or self._reporter.process != os.getpid():
            try:
                self._reporter = Reporter()
            except RuntimeError as error:  # no thread can be started
                self._unsendable.make(error)
                return False
        self._reporter.submit(send, value)
        return True
