"""The kills that count against a budget, kept in the engine's state."""

import json
from collections import defaultdict
from collections.abc import Callable
from typing import NamedTuple

from giveway import Resource
from giveway.plugin import Memory, Round

_KILL, _HITS = "kill ", "hits "


class Kill(NamedTuple):
    time: float
    queue: str
    app: str
    size: Resource


class History:
    def __init__(
        self,
        round: Round,
        memory: Memory,
        period_in: Callable[[str], float],
        caps_hits: Callable[[str], bool],
    ) -> None:
        self._memory = memory
        self.by_queue: defaultdict[str, list[Kill]] = defaultdict(list)
        self.by_app: defaultdict[str, list[Kill]] = defaultdict(list)

        killed = [
            (mark.killed, mark)
            for mark in round.marks.values()
            if mark.killed is not None and not mark.reserved
        ]
        for time, mark in sorted(killed, key=lambda entry: (entry[0], entry[1].container)):
            key = _KILL + json.dumps([mark.container, mark.started, time])
            memory[key] = json.dumps([time, mark.queue, mark.app, dict(sorted(mark.size.items()))])
            if caps_hits(mark.queue):
                self._note_hit(mark.app, time)

        for key, value in sorted(memory.items()):
            if key.startswith(_HITS):
                if key.removeprefix(_HITS) not in round.cluster.apps:
                    del memory[key]
                continue
            time, queue, app, size = json.loads(value)
            if round.now >= time + period_in(queue):
                del memory[key]
            else:
                self.by_queue[queue].append(kill := Kill(time, queue, app, Resource(size)))
                self.by_app[app].append(kill)

    def hits(self, app: str) -> int:
        """Count the separate moments at which an app has lost containers."""
        return len(self._hit_times(app))

    def _hit_times(self, app: str) -> set[float]:
        """All are kept, as the clock may step back; the cap bounds how many there are."""
        return set(json.loads(self._memory.get(_HITS + app, "[]")))

    def _note_hit(self, app: str, time: float) -> None:
        self._memory[_HITS + app] = json.dumps(sorted(self._hit_times(app) | {time}))
