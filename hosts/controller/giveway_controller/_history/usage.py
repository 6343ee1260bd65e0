"""Adds up each queue's usage over the time in which a journal was being written."""

import math
from collections import Counter, defaultdict

from giveway_controller._journal.lines import LONGEST_SILENCE, Line

MOST_STEPS = 200
KINDS = "used", "guarantee", "borrowed", "short"

_Totals = dict[tuple[str, str], float]  # by kind and dimension


class UsageOverTime:
    """Takes `usage` lines and the passing of time, and counts what falls between `since` and `until`.

    It keeps totals for equal steps of time, whose width doubles whenever there would be too many.
    """

    def __init__(self, since: float, until: float) -> None:
        self._since, self._until = since, until
        self.first: float | None = None
        self.now = -math.inf
        self.silences: list[tuple[float, float]] = []
        self.step = 1.0
        self._standing: dict[tuple[str, str], tuple[float, Line]] = {}
        self._totals: defaultdict[str, dict[int, _Totals]] = defaultdict(dict)

    @property
    def period(self) -> tuple[float, float] | None:
        """The part of the period that the journal reaches over, if any."""
        if self.first is None or max(self.first, self._since) > min(self.now, self._until):
            return None
        return max(self.first, self._since), min(self.now, self._until)

    def advance(self, time: float) -> None:
        """Move on to a later time. Nothing is counted for a long silence, since nobody was looking."""
        if self.first is None:
            self.first = time
        elif time - self.now > LONGEST_SILENCE:
            self._settle_all(time)
            if (start := max(self.now, self._since)) < (end := min(time, self._until)):
                self.silences.append((start, end))
        self.now = time

    def take(self, line: Line) -> None:
        """Note that a queue's usage in a partition has changed."""
        key = line["queue"], line["partition"]
        if key in self._standing:
            self._count(*self._standing[key])
        self._standing[key] = self.now, line

    def end_file(self) -> None:
        """Count all that stands, and forget it. The next file begins with its own."""
        self._settle_all(self.now)
        self._standing.clear()

    def _settle_all(self, resumed: float) -> None:
        for key, (start, line) in self._standing.items():
            self._count(start, line)
            self._standing[key] = resumed, line

    def _count(self, start: float, line: Line) -> None:
        period = self.period
        if period is None or max(start, period[0]) >= period[1]:
            return
        origin = period[0]
        start, end = max(start, origin) - origin, period[1] - origin
        while end > self.step * MOST_STEPS:
            self._widen()
        amounts, steps = _amounts(line), self._totals[line["queue"]]
        for index in range(int(start // self.step), math.ceil(end / self.step)):
            seconds = min(end, (index + 1) * self.step) - max(start, index * self.step)
            totals = steps.setdefault(index, {})
            for key, amount in amounts:
                totals[key] = totals.get(key, 0) + amount * seconds

    def _widen(self) -> None:
        self.step *= 2
        for queue, steps in self._totals.items():
            merged: defaultdict[int, Counter[tuple[str, str]]] = defaultdict(Counter)
            for index, totals in steps.items():
                merged[index // 2].update(totals)
            self._totals[queue] = {index: dict(totals) for index, totals in merged.items()}

    @property
    def queues(self) -> set[str]:
        """The queues that had usage, demand or a guarantee."""
        return {queue for queue, steps in self._totals.items() if any(steps.values())}

    def watched(self, start: float, end: float) -> float:
        """Return the seconds between two times in which the journal was being written."""
        return end - start - sum(max(min(end, to) - max(start, at), 0) for at, to in self.silences)

    def means(self, queue: str) -> dict[str, dict[str, float]]:
        """Return a queue's mean amounts over the watched time, by kind and dimension."""
        means: dict[str, dict[str, float]] = {kind: {} for kind in KINDS}
        if self.period and (seconds := self.watched(*self.period)) > 0:
            whole: Counter[tuple[str, str]] = Counter()
            for totals in self._totals[queue].values():
                whole.update(totals)
            for (kind, dimension), total in sorted(whole.items()):
                means[kind][dimension] = round(total / seconds, 3)
        return means

    def timeline(self) -> dict[str, dict[str, dict[str, list[float | None]]]]:
        """Return the mean `used` and `guarantee` in each step, by queue, kind and dimension.

        A step in which nobody was looking has None.
        """
        start, end = self.period or (0, 0)
        edges = [start + index * self.step for index in range(math.ceil((end - start) / self.step))]
        seconds = [self.watched(edge, min(edge + self.step, end)) for edge in edges[:MOST_STEPS]]
        timeline = {}
        for queue in sorted(self.queues):
            steps = self._totals[queue]
            dimensions = sorted({dimension for totals in steps.values() for _, dimension in totals})
            timeline[queue] = {
                kind: {
                    dimension: [
                        round(steps.get(at, {}).get((kind, dimension), 0) / length, 3)
                        if length > 1e-3
                        else None
                        for at, length in enumerate(seconds)
                    ]
                    for dimension in dimensions
                }
                for kind in ("used", "guarantee")
            }
        return timeline


def _amounts(line: Line) -> list[tuple[tuple[str, str], int]]:
    """Return what a line adds each second. A queue is `short` of what it asks for within its guarantee."""
    used, asked, guarantee = line["used"], line["asked"], line["guarantee"]
    amounts = [(("used", dimension), amount) for dimension, amount in used.items()]
    amounts += [(("guarantee", dimension), amount) for dimension, amount in guarantee.items()]
    for dimension in {**used, **guarantee}:
        spare = guarantee.get(dimension, 0) - used.get(dimension, 0)
        if spare < 0:
            amounts.append((("borrowed", dimension), -spare))
        elif short := min(spare, asked.get(dimension, 0)):
            amounts.append((("short", dimension), short))
    return amounts
