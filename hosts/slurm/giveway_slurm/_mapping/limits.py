"""Slurm's own limits. A job's `Reason` does not show them until its turn has come."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping

from giveway_slurm._mapping.shapes import NODE, Shape
from giveway_slurm._objects.accounts import Limit
from giveway_slurm._objects.jobs import Job
from giveway_slurm._objects.view import View


class Limits:
    """Counts the running jobs, and then each waiting job that would stay within the limits."""

    def __init__(self, view: View) -> None:
        self._view = view
        self._used = defaultdict[str, Counter[str]](Counter)
        self._known: dict[tuple[object, ...], list[tuple[str, Limit, bool]]] = {}
        for job in view.jobs.values():
            if job.is_running:
                self._count(job, {**job.totals, "jobs": 1})

    def admit(self, job: Job, shape: Shape) -> str | None:
        """Count a waiting job, or return the limit that it would pass."""
        asked = {**job.totals, **(shape.size * shape.count), NODE: shape.count, "jobs": 1}
        for name, limit, is_shared in self._limits(job):
            used = self._used[name] if is_shared else Counter()
            if any(asked.get(each) and used[each] + asked[each] > most for each, most in limit.items()):
                return f"it would pass a limit of {name}"
        self._count(job, asked)
        return None

    def _count(self, job: Job, amounts: Mapping[str, int]) -> None:
        for name, _, is_shared in self._limits(job):
            if is_shared:
                self._used[name].update(amounts)

    def _limits(self, job: Job) -> Iterator[tuple[str, Limit, bool]]:
        """Yield the name of each limit, its amounts, and whether several jobs share it."""
        if job.array:
            yield f"the array {job.array}", {"jobs": job.throttle} if job.throttle else {}, True
        if self._view.config.checks_limits:
            key = job.association, job.user, job.account, job.qos, job.partitions
            if key not in self._known:
                self._known[key] = [each for each in self._from_accounting(job) if each[1]]
            yield from self._known[key]

    def _from_accounting(self, job: Job) -> Iterator[tuple[str, Limit, bool]]:
        accounts, partitions = self._view.accounts, self._view.partitions
        if own := accounts.users.get(job.association):
            yield f"the association {own.id}", own.total, True
            yield f"the association {own.id}", own.per_job, False
        for name in accounts.lineage(job.account):
            if name in accounts.accounts:
                yield f"the account {name}", accounts.accounts[name].total, True
        for name in sorted(
            {job.qos, *(partitions[each].qos for each in job.partitions if each in partitions)}
        ):
            if qos := accounts.qos.get(name):
                yield f"the QOS {name}", qos.total, True
                yield f"the QOS {name}", qos.per_job, False
                yield f"the QOS {name} for the user {job.user}", qos.per_user, True
                yield f"the QOS {name} for the account {job.account}", qos.per_account, True
