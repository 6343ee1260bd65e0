"""A job that can run with half of its containers, and is slower by as much."""

import itertools
import math
from collections.abc import Sequence

import attrs

from giveway import App, Container, Request, Resource
from giveway_simulator._model import Scenario
from giveway_simulator._replay.job import JobProgress

# A large prime number of units, as of memory, would make thousands of containers.
_MOST_PARTS = 100


def in_parts(request: Request, unit: str) -> Request:
    """Cut each container into the fewest equal parts that have whole units. One of one unit stays whole."""
    units = request.size[unit]
    divisors = (parts for parts in range(2, min(units, _MOST_PARTS) + 1) if units % parts == 0)
    parts = next(divisors, 1)
    # Rounded down, the parts fit wherever the whole did.
    size = Resource({name: amount // parts for name, amount in request.size.items()})
    return attrs.evolve(request, size=size, count=request.count * parts)


@attrs.define(eq=False)
class ElasticProgress(JobProgress):
    """An elastic job's state. Its work is counted in the seconds that it would take at its full size."""

    _works_from: dict[str, float] = attrs.field(factory=dict, init=False)  # by container, after any restart
    _done: float = attrs.field(default=0, init=False)  # saved or not
    _counted: float = attrs.field(default=0, init=False)  # the time up to which `_done` goes

    @property
    def fewest(self) -> int:
        return math.ceil(self.request.count / 2)

    def as_app(self, scenario: Scenario) -> App:
        return attrs.evolve(super().as_app(scenario), gang=self.fewest, elastic=True)

    def begin(self, containers: Sequence[Container], now: float, scenario: Scenario) -> None:
        """Note a start, or that the running job grows."""
        if self.containers:
            self._count_work(now, scenario)
            self.containers = [*self.containers, *containers]
        else:
            super().begin(containers, now, scenario)
            self._works_from, self._done, self._counted = {}, self.saved, now
        for container in containers:
            self._works_from[container.id] = now + (scenario.restart if self.kills else 0)
        self._expect_end(now)

    def shrink(self, container: Container, now: float, scenario: Scenario) -> None:
        """Note the kill of a container that the job can do without."""
        self._count_work(now, scenario)
        self.containers = [each for each in self.containers if each.id != container.id]
        del self._works_from[container.id]
        self.kills += 1
        self._expect_end(now)

    def _fall_back(self, now: float, scenario: Scenario) -> float:
        self._count_work(now, scenario)
        # The last containers bear all the unsaved work, also that of those which went before.
        return (self._done - self.saved) * self.request.count / len(self.containers)

    def _count_work(self, now: float, scenario: Scenario) -> None:
        """Bring the work that is done and saved up to date, before the job's speed changes."""
        checkpoint = min(self.last_checkpoint(now, scenario), now)
        if checkpoint >= self._counted:
            self.saved = self._work_by(checkpoint)
        self._done, self._counted = self._work_by(now), now

    def _work_by(self, time: float) -> float:
        worked = sum(max(time - max(since, self._counted), 0) for since in self._works_from.values())
        return self._done + worked / self.request.count

    def _expect_end(self, now: float) -> None:
        """Work out when the job will be done. That may be before its newest containers have got going."""
        left = max(self.job.duration - self._done, 0) * self.request.count
        idle = itertools.accumulate(sorted(max(since - now, 0) for since in self._works_from.values()))
        self.ends_at = now + min((left + total) / workers for workers, total in enumerate(idle, start=1))
