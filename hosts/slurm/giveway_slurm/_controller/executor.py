"""Carrying out actions. Each can be cut short after any command, and the next round then completes it."""

import logging
import time
from collections.abc import Callable

import attrs

from giveway_slurm._client.commands import SlurmError
from giveway_slurm._client.reader import Reader
from giveway_slurm._client.writer import Writer
from giveway_slurm._objects.jobs import Job
from giveway_slurm._objects.nodes import PREFIX
from giveway_slurm._planning.actions import Action, Evict, Reserve, Resume, Spare, Unreserve, Warn
from giveway_slurm._planning.record import Record, uid_of

log = logging.getLogger("giveway_slurm")


class _Changed(SlurmError):
    """A job has changed since the view was read."""

    @property
    def is_routine(self) -> bool:
        return True


def was_killed(job: Job, restarts: int) -> bool:
    """Say whether the run after so many restarts has been requeued or cancelled."""
    return job.restarts > restarts or "CANCELLED" in job.states


@attrs.frozen(kw_only=True)
class Executor:
    reader: Reader
    writer: Writer
    record: Record
    pass_over_seconds: float
    spare_no_requeue: bool
    confirm: Callable[[str, bool], None]

    def carry_out(self, action: Action) -> None:
        match action:
            case Warn():
                self._warn(action)
            case Spare(job):
                self.writer.set_warning(job, None)
                if job.is_running:
                    log.info("spared job %s", job.id)
            case Reserve():
                self._reserve(action)
            case Unreserve(name):
                self.writer.unreserve(action)
                log.info("removed the reservation %s", name)
            case Evict():
                self._evict(action)
            case Resume(job):
                self.writer.lift_delay(job.id)
                del self.record.kills[job.id]

    def _warn(self, action: Warn) -> None:
        job = action.job
        self._check_not_refused(action.claimant)
        if job.kill_at != action.kill_at:
            self.writer.set_warning(job, action.kill_at)
            log.info("warned job %s, %s", job.id, action.reason)
        if action.signal:
            self.record.signalled[job.id] = job.restarts  # one try only
            self.writer.signal(job.id, action.signal)

    def _reserve(self, action: Reserve) -> None:
        job, name = action.job, PREFIX + action.job.id
        try:
            if action.reserved is None:
                self.writer.reserve(name, action.nodes, job.uid, action.minutes)
                log.info("reserved %s for job %s", ",".join(sorted(action.nodes)), job.id)
            elif action.reserved != action.nodes:
                self.writer.move_reservation(name, action.nodes)
            if job.reservation != name:
                self.writer.attach(job.id, name)
        except SlurmError:
            # If Slurm answers this, it has refused. The claimant must then not keep others warned for ever.
            if (latest := self.reader.job(job.id)) and latest.is_waiting:
                self.record.pass_over(job.id, time.time(), self.pass_over_seconds)
            raise

    def _evict(self, action: Evict) -> None:
        try:
            job = self._check(action)
        except SlurmError:
            self._confirm(action, killed=False)
            raise
        refusal = None
        try:
            (self.writer.requeue if job.can_requeue else self.writer.cancel)(job.id)
        except SlurmError as error:
            refusal = error
        # A requeue of a job that has ended succeeds and does nothing, so only the job can tell the outcome.
        after = self.reader.job(job.id)
        if after is None:
            raise refusal or SlurmError(f"whether job {job.id} was evicted is not known yet")
        killed = was_killed(after, job.restarts)
        self._confirm(action, killed=killed)
        if killed:
            log.info("%s job %s, %s", "requeued" if job.can_requeue else "cancelled", job.id, action.reason)
            return
        if after.still_runs(job.restarts) and after.can_requeue == job.can_requeue:
            for container in action.containers:
                self.record.pass_over(uid_of(container, job.restarts), time.time(), self.pass_over_seconds)
        raise refusal or _Changed(f"job {job.id} has ended by itself")

    def _check(self, action: Evict) -> Job:
        """Return the victim as it is now, or raise if killing it would no longer be right."""
        self._check_not_refused(action.claimant)
        if action.claimant is not None:
            claimant = self.reader.job(action.claimant)
            if not (claimant and claimant.is_waiting and claimant.ask):
                raise _Changed(f"job {action.claimant} no longer waits for room")
            if claimant.reservation != PREFIX + claimant.id:
                raise _Changed(f"job {action.claimant} has no room reserved")
        job = self.reader.job(action.job.id)
        if not (job and job.still_runs(action.job.restarts)) or (
            self.spare_no_requeue and not job.can_requeue
        ):
            raise _Changed(f"job {action.job.id} has changed")
        return job

    def _check_not_refused(self, claimant: str | None) -> None:
        if claimant is not None and self.record.passes_over(claimant, time.time()):
            raise _Changed(f"Slurm has refused to reserve room for job {claimant}")

    def _confirm(self, action: Evict, *, killed: bool) -> None:
        for container in action.containers:
            self.confirm(container, killed)
