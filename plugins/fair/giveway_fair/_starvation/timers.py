"""How long apps and leaves have been short, and which apps are cooling down."""

from giveway.plugin import Memory, Round

_LAST_ROUND = "round"
_SHORT, _COOLING, _BELOW_MINIMUM = "short ", "cooling ", "minimum "


class Timers:
    """Keeps the starvation timers and the cool-downs in the plugin's memory.

    A timer that is not read in a round is dropped, so it restarts when its app or leaf is next short.
    """

    def __init__(self, round: Round, memory: Memory) -> None:
        self._round = round
        self._memory = memory
        self._last_round: float | None = memory.get(_LAST_ROUND)
        own = [key for key in memory if key.startswith((_SHORT, _COOLING, _BELOW_MINIMUM))]
        self._saved: dict[str, float] = {key: memory.pop(key) for key in own}
        memory[_LAST_ROUND] = round.now

    def wait_left(self, subject: tuple[str, ...], submitted: float, timeout: float) -> float | None:
        """Record that a subject is short, and return how many seconds its timeout still runs.

        The result is 0 once the timeout is over, and None if it never ends.
        """
        if timeout < 0:
            return None
        if timeout == 0:
            return 0
        key, now = _SHORT + repr(subject), self._round.now
        # With no history it has been short all its life; otherwise since this round, as far as is known.
        is_new = self._last_round is None or submitted > self._last_round
        since = self._memory[key] = min(now, self._saved.get(key, submitted if is_new else now))
        self._round.wake_at(since + timeout)
        return max(0, since + timeout - now)

    def is_cooling(self, app: str, period: float) -> bool:
        """Say whether an app is still in its cool-down, and if so keep that for the next round."""
        if (until := self._saved.get(_COOLING + app)) is None or until <= self._round.now:
            return False
        self._cool_until(app, min(until, self._round.now + period))
        return True

    def note_served(self, app: str, period: float) -> None:
        """Start an app's cool-down."""
        if period:
            self._cool_until(app, self._round.now + period)

    def note_below_minimum(self, app: str) -> None:
        """Record that an app is owed for its leaf's guarantee, which lets it reserve nodes."""
        self._memory[_BELOW_MINIMUM + app] = True

    def _cool_until(self, app: str, until: float) -> None:
        self._memory[_COOLING + app] = until
        self._round.wake_at(until)


def was_below_minimum(memory: Memory, app: str) -> bool:
    """Say whether an app was owed something for its leaf's minimum share in the last round."""
    return _BELOW_MINIMUM + app in memory
