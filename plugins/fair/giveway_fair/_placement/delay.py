"""Delay scheduling: a request lets some offers pass, or waits a while, to run near its data."""

from collections.abc import Iterable

from giveway import App, Request
from giveway.plugin import Memory, Round
from giveway_fair._settings import Settings
from giveway_fair._shares.rounding import rounding

LEVELS = ("node", "rack", "any")
_LEVEL, _WAITED = "level ", "waited "


class DelayScheduler:
    """Tracks how far from its data each request is willing to run.

    A request starts at the level "node", and widens to "rack" and then to "any". Each step takes a number of
    offers, or of seconds. The level and the progress towards the next one are kept in the plugin's memory.
    """

    def __init__(self, round: Round, settings: Settings, memory: Memory) -> None:
        self._round = round
        self._memory = memory
        self._by_time = settings.node_wait is not None and settings.rack_wait is not None
        self._delays: list[float] = []
        if settings.node_wait is not None and settings.rack_wait is not None:
            self._delays = [settings.node_wait, settings.rack_wait]
        elif settings.node_offers is not None and settings.rack_offers is not None:
            to_precision, nodes = (
                rounding(hadoop=settings.hadoop_rounding).to_precision,
                len(round.cluster.nodes),
            )
            self._delays = [
                nodes * to_precision(min(part, 1)) for part in (settings.node_offers, settings.rack_offers)
            ]
        self._forget_all_but(round.cluster.asking.values())

    @property
    def is_enabled(self) -> bool:
        return bool(self._delays)

    def offer(self, app: App, request: Request, locality: str) -> bool:
        """Count an offer, and say whether the request takes one of this locality by now."""
        if not self._delays or not (request.nodes or request.racks):
            return True
        key, now = _key(app, request), self._round.now
        level: int | None = self._memory.get(_LEVEL + key)
        # By offers this is a count, and by time it is when the level last widened.
        initial = now if self._by_time else 0
        progress: float = self._memory.get(_WAITED + key, initial)
        progress = min(progress, now) if self._by_time else progress + 1
        if level is None:
            level = 0
        elif level < len(self._delays) and self._has_waited(progress, self._delays[level]):
            level, progress = level + 1, initial
        self._memory[_LEVEL + key], self._memory[_WAITED + key] = level, progress
        if self._by_time and level < len(self._delays):
            self._round.wake_at(progress + self._delays[level])
        return LEVELS.index(locality) <= level

    def note_placed(self, app: App, request: Request, locality: str) -> None:
        """Narrow a request's level again if it was placed nearer than the level allowed."""
        key = _LEVEL + _key(app, request)
        if key in self._memory:
            self._memory[key] = min(self._memory[key], LEVELS.index(locality))

    def _has_waited(self, progress: float, delay: float) -> bool:
        return self._round.now >= progress + delay if self._by_time else progress > delay

    def _forget_all_but(self, apps: Iterable[App]) -> None:
        """Drop what is remembered of every request that these apps no longer make."""
        if saved := [key for key in self._memory if key.startswith((_LEVEL, _WAITED))]:
            alive = {_key(app, request) for app in apps for request in app.requests if request.count}
            for key in saved:
                if key.partition(" ")[2] not in alive:
                    del self._memory[key]


def _key(app: App, request: Request) -> str:
    return repr((app.id, request.id))
