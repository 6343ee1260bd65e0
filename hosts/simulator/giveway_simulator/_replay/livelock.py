"""When to give up on a policy that kills the same jobs again and again."""

from collections.abc import Iterable

LONG = 200
_LONGEST = 100_000


class Streak:
    """The moments of the kills since a job last arrived, finished, or was killed with more work saved."""

    def __init__(self) -> None:
        self._moments: list[float] = []

    def note_kill(self, now: float) -> None:
        if not self._moments or self._moments[-1] != now:
            self._moments.append(now)

    def end(self) -> None:
        self._moments.clear()

    def is_endless(self, running: Iterable[tuple[float, float]]) -> bool:
        """`running` has each running job's start and expected end.

        Length alone proves nothing: a job that the kills pass over will finish, and its room may end them.
        So a long streak goes on while such an end is within reach at its present pace.
        """
        moments = self._moments
        if len(moments) < LONG:
            return False
        pace = (moments[-1] - moments[-LONG]) / LONG
        reach = moments[-1] + pace * (_LONGEST - len(moments))
        passed_over_since = moments[-LONG // 2]
        return not any(start <= passed_over_since and end < reach for start, end in running)
