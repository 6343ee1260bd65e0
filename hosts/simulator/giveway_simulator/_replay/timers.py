"""The times at which running jobs finish, reach a checkpoint, or end a save."""

import heapq
import itertools
import math
from collections.abc import Iterator

from giveway_simulator._replay.job import JobProgress


class Timers:
    """A time for each of some jobs. It lapses once its job's `version` has changed."""

    def __init__(self) -> None:
        # The time, a serial number that breaks ties, the job, and its version then.
        self._heap: list[tuple[float, int, JobProgress, int]] = []
        self._serial = itertools.count()

    def set(self, time: float, progress: JobProgress) -> None:
        """Add a timer for a job as it is now."""
        heapq.heappush(self._heap, (time, next(self._serial), progress, progress.version))

    def next_time(self) -> float:
        """Return the earliest time, or infinity if there is none."""
        heap = self._heap
        while heap and heap[0][3] != heap[0][2].version:
            heapq.heappop(heap)
        return heap[0][0] if heap else math.inf

    def due(self, now: float) -> list[JobProgress]:
        """Remove the timers that are due, and return their jobs in order."""
        heap, jobs = self._heap, []
        while heap and heap[0][0] <= now:
            _, _, progress, version = heapq.heappop(heap)
            if version == progress.version:
                jobs.append(progress)
        return jobs

    def __iter__(self) -> Iterator[tuple[float, JobProgress]]:
        return ((time, progress) for time, _, progress, version in self._heap if version == progress.version)
