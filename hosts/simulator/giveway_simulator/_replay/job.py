"""How far one job has come, and what a kill would cost it."""

import math
from collections.abc import Sequence

import attrs

from giveway import App, Container, Request
from giveway_simulator._model import Job, Scenario
from giveway_simulator._replay.hardware import Needs
from giveway_simulator._replay.saves import Saves


@attrs.define(eq=False)
class JobProgress:
    """A job's state during a replay."""

    job: Job
    request: Request
    needs: Needs
    submitted: float
    saves: Saves | None  # if it saves on a warning
    is_within_guarantee: bool = False
    saved: float = 0  # seconds of work that survive a kill
    kills: int = 0
    containers: Sequence[Container] = ()
    started: float = 0  # this and the next two are of the present run
    working_since: float = 0  # after any restart
    ends_at: float = 0  # unless it is killed
    version: int = 0  # raised to make its timers lapse

    @property
    def fewest(self) -> int:
        """The containers that it cannot do without."""
        return self.request.count

    @property
    def is_ready(self) -> bool:
        return self.saves is not None and self.saves.is_ready

    def as_app(self, scenario: Scenario) -> App:
        job, count = self.job, self.request.count
        return App(
            job.id,
            job.queue,
            (self.request,),
            user=job.user,
            priority=job.priority,
            submitted=self.submitted,
            gang=count if count > 1 else 0,
            restart=scenario.restart,
            duration=self._declared(scenario),
            labels=job.labels,
        )

    def _declared(self, scenario: Scenario) -> float | None:
        """Return the most seconds that the next run is declared to take: what is left, after any restart."""
        whole = {"trace": self.job.estimate, "exact": self.job.duration, "none": None}[scenario.estimates]
        if whole is None:
            return None
        slowdown = self.request.count / self.fewest
        if not self.kills:
            return whole * slowdown
        # A job that has outrun its estimate is declared anew.
        return scenario.restart + (whole - self.saved if whole > self.saved else whole) * slowdown

    def begin(self, containers: Sequence[Container], now: float, scenario: Scenario) -> None:
        """Note a start."""
        self.containers, self.started = containers, now
        self.working_since = now + (scenario.restart if self.kills else 0)
        self.ends_at = self.working_since + self.job.duration - self.saved

    def last_checkpoint(self, now: float, scenario: Scenario) -> float:
        """Return when the running job last saved its work, or else when it began to work."""
        periodic = self._last_periodic(now, scenario)
        return max(periodic, self.saves.saved_until(now)) if self.saves else periodic

    def next_checkpoint(self, now: float, scenario: Scenario) -> float | None:
        """Return when the running job will next save its work unasked, if ever."""
        return self._last_periodic(now, scenario) + scenario.checkpoint if scenario.checkpoint else None

    def _last_periodic(self, now: float, scenario: Scenario) -> float:
        if not scenario.checkpoint or now < self.working_since:
            return self.working_since
        # A kill that was put off until a checkpoint must not miss it by a rounding error.
        periods = math.floor((now - self.working_since + 1e-6) / scenario.checkpoint)
        return self.working_since + periods * scenario.checkpoint

    def saved_at(self, last: float, upcoming: float | None) -> list[Container]:
        """Return the job's containers with the times of their last checkpoint and their next."""
        is_ready = self.is_ready
        return [
            Container(
                each.id,
                each.app,
                each.node,
                each.size,
                started=each.started,
                partition=each.partition,
                checkpointed=last,
                next_checkpoint=upcoming,
                ready=is_ready,
            )
            for each in self.containers
        ]

    def interrupt(self, now: float, scenario: Scenario) -> float:
        """Note the kill of all its containers, and return the seconds that each loses."""
        undone = self._fall_back(now, scenario)
        self.kills += 1
        self.stop()
        return undone + scenario.restart

    def _fall_back(self, now: float, scenario: Scenario) -> float:
        """Keep the work up to the last checkpoint, and return each container's seconds of the rest."""
        checkpoint = self.last_checkpoint(now, scenario)
        self.saved += checkpoint - self.working_since
        return max(now - checkpoint, 0)

    def stop(self) -> None:
        """End the present run, with its timers and its warnings."""
        self.containers = ()
        self.version += 1
        if self.saves:
            self.saves = Saves()
