"""How long apps and leaves have been short, and which apps are cooling down."""

from giveway.plugin import Memory, Round

_LAST_ROUND = "round"
_SHORT, _COOLING, _BELOW_MINIMUM = "short ", "cooling ", "minimum "


class Timers:
    """A timer that is not looked at in a round is dropped, and so restarts."""

    def __init__(self, round: Round, memory: Memory) -> None:
        self._round = round
        self._memory = memory
        self._last_round: float | None = memory.get(_LAST_ROUND)
        own = [key for key in memory if key.startswith((_SHORT, _COOLING, _BELOW_MINIMUM))]
        self._saved: dict[str, float] = {key: memory.pop(key) for key in own}
        memory[_LAST_ROUND] = round.now

    def wait_left(self, what: tuple[str, ...], born: float, timeout: float) -> float | None:
        """Note that something is short. Return how long its timeout still runs, or None if it never ends."""
        if timeout <= 0:
            return None if timeout else 0
        key, now = _SHORT + repr(what), self._round.now
        # With no history it has been short all its life; otherwise since this round, as far as is known.
        is_new = self._last_round is None or born > self._last_round
        since = self._memory[key] = min(now, self._saved.get(key, born if is_new else now))
        self._round.wake_at(since + timeout)
        return max(0, since + timeout - now)

    def is_cooling(self, app: str, period: float) -> bool:
        if (until := self._saved.get(_COOLING + app)) is None or until <= self._round.now:
            return False
        self._cool(app, min(until, self._round.now + period))
        return True

    def note_served(self, app: str, period: float) -> None:
        if period:
            self._cool(app, self._round.now + period)

    def note_below_minimum(self, app: str) -> None:
        self._memory[_BELOW_MINIMUM + app] = True

    def _cool(self, app: str, until: float) -> None:
        self._memory[_COOLING + app] = until
        self._round.wake_at(until)


def was_below_minimum(memory: Memory, app: str) -> bool:
    """Say whether an app was owed something for its leaf's minimum share in the last round."""
    return _BELOW_MINIMUM + app in memory
