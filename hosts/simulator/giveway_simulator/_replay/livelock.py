"""When to give up on a policy that kills the same jobs again and again, or that never starts them."""

from collections.abc import Iterable

# Both count the moments at which something was killed, with no progress in between.
SUSPECT_AFTER = 200
_MOST_KILLS = 100_000

# A policy that follows the calendar has shown all that it does within a year.
_IDLE_SECONDS = 400 * 86_400
_FEWEST_WAKEUPS = 100
_MOST_WAKEUPS = 100_000
_END_OF_TIME = 1e18  # the engine takes no time that is much later


class LivelockDetector:
    """Keeps the times of the kills since the last progress.

    Progress is that a job arrives, finishes, or is killed with more work saved than before. The kill of a
    container that an elastic job can spare is counted too, since a job that is always restarting never ends.
    """

    def __init__(self) -> None:
        self._moments: list[float] = []

    def note_kill(self, now: float) -> None:
        if not self._moments or self._moments[-1] != now:
            self._moments.append(now)

    def reset(self) -> None:
        self._moments.clear()

    def is_livelocked(self, running: Iterable[tuple[float, float]]) -> bool:
        """Return whether the kills will never end. `running` has each running job's start and end.

        Many kills alone prove nothing: a job that they leave alone will finish, and its room may end them.
        So it is no livelock while such a job would end before the kills, at this pace, reach a limit.
        """
        moments = self._moments
        if len(moments) < SUSPECT_AFTER:
            return False
        pace = (moments[-1] - moments[-SUSPECT_AFTER]) / SUSPECT_AFTER
        horizon = moments[-1] + pace * (_MOST_KILLS - len(moments))
        unharmed_since = moments[-SUSPECT_AFTER // 2]
        return not any(start <= unharmed_since and end < horizon for start, end in running)


class StallDetector:
    """Counts the wakeups since a job last ran or was still to come. Any of them might start a job."""

    def __init__(self) -> None:
        self._since = 0.0
        self._wakeups = 0

    def reset(self, now: float) -> None:
        self._since, self._wakeups = now, 0

    def is_stalled(self, wakeup: float) -> bool:
        """Count a wakeup, and say whether to stop before it."""
        self._wakeups += 1
        has_waited_long = wakeup - self._since > _IDLE_SECONDS and self._wakeups > _FEWEST_WAKEUPS
        return wakeup > _END_OF_TIME or has_waited_long or self._wakeups > _MOST_WAKEUPS
