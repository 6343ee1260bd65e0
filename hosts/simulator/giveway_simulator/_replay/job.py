"""How far one job has come, and what a kill would cost it."""

import math
from collections.abc import Sequence

import attrs

from giveway import App, Container, Request
from giveway_simulator._model import Job, Scenario
from giveway_simulator._replay.hardware import Needs


@attrs.define(eq=False)
class JobProgress:
    """A job's state during a replay."""

    job: Job
    request: Request
    needs: Needs
    submitted: float
    is_within_guarantee: bool = False
    saved: float = 0  # seconds of work that survive a kill
    kills: int = 0
    containers: Sequence[Container] = ()
    working_since: float = 0  # in this stay, after any restart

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
        if whole is None or not self.kills:
            return whole
        # A job that has outrun its estimate is declared anew.
        return scenario.restart + (whole - self.saved if whole > self.saved else whole)

    def begin(self, containers: Sequence[Container], now: float, scenario: Scenario) -> float:
        """Note a start, and return when the job will be done unless it is killed."""
        self.containers = containers
        self.working_since = now + (scenario.restart if self.kills else 0)
        return self.working_since + self.job.duration - self.saved

    def last_checkpoint(self, now: float, scenario: Scenario) -> float:
        """Return when the running job last saved its work, or else when it began to work."""
        if not scenario.checkpoint or now < self.working_since:
            return self.working_since
        # A kill that was put off until a checkpoint must not miss it by a rounding error.
        periods = math.floor((now - self.working_since + 1e-6) / scenario.checkpoint)
        return self.working_since + periods * scenario.checkpoint

    def saved_at(self, last: float, upcoming: float | None) -> list[Container]:
        """Return the job's containers with the times of their last checkpoint and their next."""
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
            )
            for each in self.containers
        ]

    def interrupt(self, now: float, scenario: Scenario) -> float:
        """Note a kill, and return the seconds that it loses."""
        checkpoint = self.last_checkpoint(now, scenario)
        self.saved += checkpoint - self.working_since
        self.kills += 1
        self.containers = ()
        return max(now - checkpoint, 0) + scenario.restart
