"""The jobs that run or wait: what starts, warnings, kills and time do to them and to the cluster."""

from collections.abc import Iterator, Sequence

import attrs

from giveway import Cluster, Container, Decision, InputError, Start, Victim
from giveway_simulator._model import Scenario
from giveway_simulator._replay.elastic import ElasticProgress
from giveway_simulator._replay.job import JobProgress
from giveway_simulator._replay.livelock import LivelockDetector
from giveway_simulator._replay.recorder import Recorder
from giveway_simulator._replay.timers import Timers


class ActiveJobs:
    """Keeps the cluster, the timers and the records in step with the jobs that have arrived."""

    def __init__(
        self, scenario: Scenario, cluster: Cluster, recorder: Recorder, livelock: LivelockDetector
    ) -> None:
        self._scenario = scenario
        self._cluster = cluster
        self._recorder = recorder
        self._livelock = livelock
        self._ends = Timers()
        self._checkpoints = Timers()
        self._saves = Timers()
        self.by_id: dict[str, JobProgress] = {}

    def next_time(self) -> float:
        """Return when the next job or save will be done, or infinity."""
        end = self._ends.next_time()
        return min(end, self._saves.next_time()) if self._scenario.saving else end

    def running(self) -> Iterator[tuple[float, float]]:
        """Yield the start and the expected end of each running job."""
        return ((progress.started, end) for end, progress in self._ends)

    def submit(self, progress: JobProgress) -> None:
        if self.by_id.setdefault(progress.job.id, progress) is not progress:
            raise InputError(f"two that run or wait at once have the id {progress.job.id!r}", "jobs")
        self._cluster.put(progress.as_app(self._scenario))
        self._livelock.reset()

    def advance(self, now: float) -> None:
        """End the jobs and the saves that are done."""
        for progress in self._ends.due(now):
            self._finish(progress, now)
        self.end_saves(now)

    def end_saves(self, now: float) -> bool:
        """End the saves that are done. Return whether there were any."""
        if not self._scenario.saving or not (saved := self._saves.due(now)):
            return False
        for progress in saved:
            if progress.saves:
                progress.saves.finish(now)
            self._set_timers(progress, now)
        self.report_checkpoints(now)
        return True

    def carry_out(self, decision: Decision, now: float) -> bool:
        """Apply a decision's kills, warnings and starts. Return whether it had any kill."""
        has_killed, dead = False, []
        for event in decision.events:
            if event.kind == "kill" and event.victim:
                has_killed = True
                if event.container.reserved:
                    self._cluster.remove(event.container)
                elif event.container.id in self._cluster.containers:
                    progress = self.by_id[event.container.app]
                    self._kill(progress, event.victim, decision, now)
                    if not progress.containers:
                        dead.append(progress.job.id)
        if self._scenario.saving and decision.events:
            self._heed_warnings(decision, now)
        for start in decision.starts:
            if start.app not in dead:  # it was to grow, but now needs a whole gang
                self._start(start, now)
        return has_killed

    def report_checkpoints(self, now: float) -> None:
        """Tell the engine of the checkpoints since it was last told, and of who is ready."""
        scenario = self._scenario
        updated: list[Container] = []
        for progress in self._checkpoints.due(now):
            upcoming = progress.next_checkpoint(now, scenario)
            updated += progress.saved_at(progress.last_checkpoint(now, scenario), upcoming)
            if upcoming is not None:
                self._checkpoints.set(upcoming, progress)
        if updated:
            self._cluster.put(*updated)

    def _start(self, start: Start, now: float) -> None:
        containers = self._cluster.start(start, now)
        if start.reserve:
            return
        progress = self.by_id[start.app]
        if progress.is_within_guarantee and not progress.kills and not progress.containers:
            self._recorder.waits.append(now - progress.submitted)
        self._recorder.note_start(progress.job, containers, now)
        progress.begin(containers, now, self._scenario)
        self._set_timers(progress, now)

    def _set_timers(self, progress: JobProgress, now: float) -> None:
        """Replace the timers of a running job that has changed."""
        progress.version += 1
        self._ends.set(progress.ends_at, progress)
        self._checkpoints.set(now, progress)
        if progress.saves and progress.saves.ends_at is not None:
            self._saves.set(progress.saves.ends_at, progress)

    def _finish(self, progress: JobProgress, now: float) -> None:
        job = progress.job
        self._recorder.note_done(job, progress.containers, now)
        self._recorder.delays.append(max(now - progress.submitted - job.duration, 0))
        self._cluster.remove(self._cluster.apps[job.id])
        del self.by_id[job.id]
        progress.stop()
        self._livelock.reset()

    def _kill(self, progress: JobProgress, victim: Victim, decision: Decision, now: float) -> None:
        """Kill one container of a job that can spare it, or else all of them, and have the job ask again."""
        scenario, saved = self._scenario, progress.saved
        claimant_due = _last_kill_for(victim.claimant, decision) if progress.is_ready else now
        containers: Sequence[Container]
        if isinstance(progress, ElasticProgress) and _survives(progress, decision):
            containers, seconds = [victim.container], scenario.restart
            progress.shrink(victim.container, now, scenario)
            self._set_timers(progress, now)
            lacking = attrs.evolve(progress.request, count=progress.request.count - len(progress.containers))
            app = attrs.evolve(self._cluster.apps[progress.job.id], requests=(lacking,))
        else:
            containers = progress.containers
            seconds = progress.interrupt(now, scenario)
            app = progress.as_app(scenario)
        self._recorder.note_kill(progress.job, containers, victim, now, seconds, max(claimant_due, now))
        self._cluster.remove(*containers)
        self._cluster.put(app)
        if progress.saved > saved:
            self._livelock.reset()
        self._livelock.note_kill(now)

    def _heed_warnings(self, decision: Decision, now: float) -> None:
        """Have the jobs that save on a warning begin to save, or go on after being spared."""
        concerned = {}
        for event in decision.events:
            progress = self.by_id[event.container.app]
            if progress.saves and progress.containers and not event.container.reserved:
                concerned[progress] = progress.saves
                if event.kind == "warned":
                    progress.saves.warned.add(event.container.id)
                else:
                    progress.saves.warned.discard(event.container.id)
        for progress, saves in concerned.items():
            if saves.follow_warnings(now, self._scenario.save_time):
                self._set_timers(progress, now)
        if concerned:
            self.report_checkpoints(now)


def _survives(progress: JobProgress, decision: Decision) -> bool:
    """Say whether an elastic job outlives the next of a decision's kills.

    A gang that they leave too small dies in one kill. Other containers go one by one, as each may be a move.
    """
    if progress.fewest == 1:
        return len(progress.containers) > 1
    killed = {event.container.id for event in decision.events if event.kind == "kill"}
    return sum(each.id not in killed for each in progress.containers) >= progress.fewest


def _last_kill_for(claimant: str | None, decision: Decision) -> float:
    return max(victim.kill_at for victim in decision.victims if victim.claimant == claimant)
