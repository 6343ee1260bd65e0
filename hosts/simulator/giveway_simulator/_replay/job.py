"""How far one job has come, and what a kill would cost it."""

import math
from collections.abc import Sequence

import attrs

from giveway import App, Container, Request, Resource
from giveway_simulator._model import Job, Scenario


def as_gang(size: Resource, node: Resource, nodes: int) -> Request | None:
    """Split a job into the fewest equal containers that fit a node; None if the cluster is too small."""
    if not size or any(not node[name] for name in size):
        return None
    count = max(-(-amount // node[name]) for name, amount in size.items())
    each = Resource({name: -(-amount // count) for name, amount in size.items()})
    if count > nodes * each.times_in(node, count):
        return None
    return Request(each, count, id="0")


@attrs.define(eq=False)
class JobProgress:
    """A job's state during a replay."""

    job: Job
    request: Request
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
            labels=job.labels,
        )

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

    def interrupt(self, now: float, scenario: Scenario) -> float:
        """Note a kill, and return the seconds that it loses."""
        checkpoint = self.last_checkpoint(now, scenario)
        self.saved += checkpoint - self.working_since
        self.kills += 1
        self.containers = ()
        return max(now - checkpoint, 0) + scenario.restart
