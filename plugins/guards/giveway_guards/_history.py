"""The kills that count against a budget, kept in the engine's state."""

import json
from collections import defaultdict
from collections.abc import Callable
from typing import NamedTuple

from giveway import Resource
from giveway.plugin import Memory, Round

_KILL, _HITS = "kill ", "hits "


class Kill(NamedTuple):
    """One container that was ordered killed."""

    time: float
    queue: str
    app: str
    size: Resource


class History:
    """The kills that still count, by queue and by app, and the times at which each app was hit.

    Making one updates the plugin's memory: new kills are added, and those older than their period are
    dropped.
    """

    def __init__(
        self,
        round: Round,
        memory: Memory,
        period_in: Callable[[str], float],
        limits_hits: Callable[[str], bool],
    ) -> None:
        self._memory = memory
        self.by_queue: defaultdict[str, list[Kill]] = defaultdict(list)
        self.by_app: defaultdict[str, list[Kill]] = defaultdict(list)

        self._record_kills(round, limits_hits)
        self._load(round, period_in)

    def _record_kills(self, round: Round, limits_hits: Callable[[str], bool]) -> None:
        """Store the kills that have been ordered. Storing one again changes nothing."""
        killed = [
            (mark.killed, mark)
            for mark in round.marks.values()
            if mark.killed is not None and not mark.reserved
        ]
        for time, mark in sorted(killed, key=lambda entry: (entry[0], entry[1].container)):
            key = _KILL + json.dumps([mark.container, mark.started, time])
            self._memory[key] = json.dumps([time, mark.queue, mark.app, dict(sorted(mark.size.items()))])
            if limits_hits(mark.queue):
                self._note_hit(mark.app, time)

    def _load(self, round: Round, period_in: Callable[[str], float]) -> None:
        """Index the stored kills, and forget the expired ones and the hits of apps that have ended."""
        memory = self._memory
        for key, value in sorted(memory.items()):
            if key.startswith(_HITS):
                if key.removeprefix(_HITS) not in round.cluster.apps:
                    del memory[key]
                continue
            time, queue, app, size = json.loads(value)
            if round.now >= time + period_in(queue):
                del memory[key]
            else:
                kill = Kill(time, queue, app, Resource(size))
                self.by_queue[queue].append(kill)
                self.by_app[app].append(kill)

    def hits(self, app: str) -> int:
        """Count the separate moments at which an app has lost containers."""
        return len(self._hit_times(app))

    def _hit_times(self, app: str) -> set[float]:
        """Return the times at which an app has lost containers.

        All are kept, because the clock may step back. The setting `hits` bounds how many there are.
        """
        return set(json.loads(self._memory.get(_HITS + app, "[]")))

    def _note_hit(self, app: str, time: float) -> None:
        self._memory[_HITS + app] = json.dumps(sorted(self._hit_times(app) | {time}))
