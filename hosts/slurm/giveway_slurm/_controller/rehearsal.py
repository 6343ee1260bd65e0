"""Observing: the jobs as they would be if each action had been carried out.

Without this a victim would seem never to exit, and the engine would pick one after another in its place.
"""

from collections.abc import Iterator

import attrs

from giveway_slurm._mapping.cluster import ClusterMapping
from giveway_slurm._mapping.policy import Policy
from giveway_slurm._objects.comments import with_warning
from giveway_slurm._objects.view import View
from giveway_slurm._options import Options
from giveway_slurm._planning.actions import Action, Evict, Reserve, Spare, Warn
from giveway_slurm._planning.plan import Plan, plan_round
from giveway_slurm._planning.record import Record


class Rehearsal:
    """Remembers the warnings. A job that would have been evicted is gone while its claimant waits."""

    def __init__(self) -> None:
        self._warned: dict[str, int] = {}
        self._evicted: dict[str, Evict] = {}

    def plan_round(self, real: View, policy: Policy, options: Options, last: Record, now: float) -> Plan:
        """Plan for the jobs as they would be. The plan's `cluster` is still the real one."""
        self._forget(real)
        jobs = {name: job for name, job in real.jobs.items() if name not in self._evicted}
        for name, job in jobs.items():
            if job.admin_comment or name in self._warned:
                jobs[name] = attrs.evolve(job, admin_comment=with_warning("", self._warned.get(name)))
        plan = plan_round(attrs.evolve(real, jobs=jobs), policy, options, last, now)
        if not self._evicted:
            return plan
        cluster = ClusterMapping(real, policy.queues, now).cluster
        return attrs.evolve(plan, cluster=cluster, shown=plan.shown or plan.cluster)

    def pretend(self, action: Action, record: Record, now: float) -> Iterator[str]:
        """Take an action as done, and yield its line for the log."""
        match action:
            case Warn(job, kill_at=kill_at, reason=reason):
                self._warned[job.id] = kill_at
                record.signalled[job.id] = job.restarts
                yield f"would warn job {job.id}, and evict it in {max(kill_at - now, 0):.0f} s, {reason}"
            case Reserve(job, nodes):
                yield f"would reserve {','.join(sorted(nodes))} for job {job.id}"
            case Spare(job):
                self._warned.pop(job.id, None)
                yield f"would spare job {job.id}"
            case Evict(job, reason=reason):
                self._warned.pop(job.id, None)
                self._evicted[job.id] = action
                yield f"would {'requeue' if job.can_requeue else 'cancel'} job {job.id}, {reason}"

    def _forget(self, real: View) -> None:
        """Let what has really happened take over."""
        jobs = real.jobs
        self._warned = {
            name: at for name, at in self._warned.items() if name in jobs and jobs[name].is_running
        }
        for name, eviction in list(self._evicted.items()):
            claimant = jobs.get(eviction.claimant or "")
            if not (
                name in jobs
                and jobs[name].still_runs(eviction.job.restarts)
                and claimant
                and claimant.is_waiting
            ):
                del self._evicted[name]
