"""Delay scheduling: a request lets some offers pass, or waits a while, to run near its data."""

from collections.abc import Iterable

from giveway import App, Request
from giveway.plugin import Memory, Round
from giveway_fair._rounding import rounding
from giveway_fair._settings import Settings

LEVELS = ("node", "rack", "any")
_LEVEL, _WAITED = "level ", "waited "


class Delays:
    def __init__(self, round: Round, settings: Settings, memory: Memory) -> None:
        self._round = round
        self._memory = memory
        self._by_time = settings.node_wait is not None and settings.rack_wait is not None
        self._patience: list[float] = []
        if settings.node_wait is not None and settings.rack_wait is not None:
            self._patience = [settings.node_wait, settings.rack_wait]
        elif settings.node_offers is not None and settings.rack_offers is not None:
            narrow, nodes = rounding(hadoop=settings.hadoop_rounding).narrow, len(round.cluster.nodes)
            self._patience = [
                nodes * narrow(min(part, 1)) for part in (settings.node_offers, settings.rack_offers)
            ]
        self._forget_all_but(round.cluster.asking.values())

    @property
    def apply(self) -> bool:
        return bool(self._patience)

    def offer(self, app: App, request: Request, locality: str) -> bool:
        """Count an offer, and say whether the request takes one of this locality by now."""
        if not self._patience or not (request.nodes or request.racks):
            return True
        key, now = _key(app, request), self._round.now
        level: int | None = self._memory.get(_LEVEL + key)
        # By offers this is a count, and by time it is when the level last widened.
        waited: float = self._memory.get(_WAITED + key, now if self._by_time else 0)
        waited = min(waited, now) if self._by_time else waited + 1
        if level is None:
            level = 0
        elif level < len(self._patience) and self._is_over(waited, self._patience[level]):
            level, waited = level + 1, now if self._by_time else 0
        self._memory[_LEVEL + key], self._memory[_WAITED + key] = level, waited
        if self._by_time and level < len(self._patience):
            self._round.wake_at(waited + self._patience[level])
        return LEVELS.index(locality) <= level

    def note_placed(self, app: App, request: Request, locality: str) -> None:
        """A placement that is nearer than was allowed narrows the level again."""
        if (key := _LEVEL + _key(app, request)) in self._memory:
            self._memory[key] = min(self._memory[key], LEVELS.index(locality))

    def _is_over(self, waited: float, patience: float) -> bool:
        return self._round.now >= waited + patience if self._by_time else waited > patience

    def _forget_all_but(self, apps: Iterable[App]) -> None:
        if saved := [key for key in self._memory if key.startswith((_LEVEL, _WAITED))]:
            alive = {_key(app, request) for app in apps for request in app.requests if request.count}
            for key in saved:
                if key.partition(" ")[2] not in alive:
                    del self._memory[key]


def _key(app: App, request: Request) -> str:
    return repr((app.id, request.id))
