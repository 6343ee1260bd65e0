"""What a round can do. The class's name, in lower case, is its label in the metrics."""

from collections.abc import Collection, Iterator, Sequence

import attrs

from giveway_slurm._objects.jobs import Job
from giveway_slurm._objects.nodes import PREFIX
from giveway_slurm._objects.view import View


@attrs.frozen
class Warn:
    """Write the time of the kill into a job's AdminComment, and send the `signal` that it asked for."""

    job: Job
    claimant: str | None
    kill_at: int
    signal: str | None
    reason: str


@attrs.frozen
class Spare:
    """Take the warning out of a job's AdminComment."""

    job: Job


@attrs.frozen
class Reserve:
    """Keep nodes for a waiting job. `reserved` are those that it has already, if it has a reservation."""

    job: Job
    nodes: frozenset[str]
    reserved: frozenset[str] | None
    minutes: int

    @property
    def claimant(self) -> str:
        return self.job.id


@attrs.frozen
class Unreserve:
    """Take the `jobs` out of a reservation, which cannot be deleted while in use, and delete it."""

    name: str
    jobs: Sequence[str]
    exists: bool


@attrs.frozen
class Evict:
    """Requeue a job, or cancel it if that cannot be done, provided that its claimant has a reservation."""

    job: Job
    claimant: str | None
    containers: Sequence[str]
    reason: str


@attrs.frozen
class Resume:
    """Lift the delay of two minutes that Slurm gives a requeued job."""

    job: Job


Action = Warn | Spare | Reserve | Unreserve | Evict | Resume


def unreserve_all_but(kept: Collection[str], view: View) -> Iterator[Unreserve]:
    """Yield what removes our reservations, and our marks on the jobs that name them."""
    users: dict[str, list[str]] = {name: [] for name, each in view.reservations.items() if each.is_ours}
    for job in view.jobs.values():
        if job.reservation.startswith(PREFIX) and (job.is_running or job.is_waiting):
            users.setdefault(job.reservation, []).append(job.id)
    return (
        Unreserve(name, jobs, name in view.reservations) for name, jobs in users.items() if name not in kept
    )
