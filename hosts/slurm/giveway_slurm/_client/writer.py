"""Every command that changes the cluster."""

from collections.abc import Collection

from giveway_slurm._client.commands import call
from giveway_slurm._objects.comments import with_warning
from giveway_slurm._objects.jobs import Job
from giveway_slurm._planning.actions import Unreserve

# With these a reservation can run out unattended. Without FLEX its end would kill the running claimant,
# and without NO_HOLD_JOBS_AFTER_END it would hold the waiting one. OVERLAP lets two claimants share a node.
_FLAGS = "IGNORE_JOBS,FLEX,NO_HOLD_JOBS_AFTER_END,OVERLAP"


class Writer:
    """Each method raises `SlurmError` if a command fails."""

    def __init__(self, seconds: float) -> None:
        self._seconds = seconds

    def set_warning(self, job: Job, kill_at: int | None) -> None:
        self._update(job.id, f"AdminComment={with_warning(job.admin_comment, kill_at)}")

    def signal(self, job: str, signal: str) -> None:
        shell = ["--batch"] if signal.startswith("B:") else []
        self._call("scancel", f"--signal={signal.removeprefix('B:')}", *shell, job)

    def requeue(self, job: str) -> None:
        """Requeue a job if it runs. Without `Incomplete`, this would revive one that has just ended."""
        self._call("scontrol", "requeue", "Incomplete", job)

    def cancel(self, job: str) -> None:
        self._call("scancel", job)

    def lift_delay(self, job: str) -> None:
        self._update(job, "StartTime=now")

    def reserve(self, name: str, nodes: Collection[str], uid: int, minutes: int) -> None:
        what = [f"Reservation={name}", f"Nodes={','.join(sorted(nodes))}", f"Users={uid}", f"Flags={_FLAGS}"]
        self._call("scontrol", "create", "reservation", *what, "StartTime=now", f"Duration={minutes}")

    def move_reservation(self, name: str, nodes: Collection[str]) -> None:
        self._call("scontrol", "update", f"Reservation={name}", f"Nodes={','.join(sorted(nodes))}")

    def unreserve(self, reservation: Unreserve) -> None:
        for job in reservation.jobs:
            self.attach(job, "")
        if reservation.exists:
            self._call("scontrol", "delete", f"Reservation={reservation.name}")

    def attach(self, job: str, reservation: str) -> None:
        """Let a job use a reservation, or none if the name is empty."""
        self._update(job, f"Reservation={reservation}")

    def _update(self, job: str, setting: str) -> None:
        self._call("scontrol", "update", f"JobId={job}", setting)

    def _call(self, *command: str) -> None:
        call(*command, seconds=self._seconds)
