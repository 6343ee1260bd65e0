"""What preemption cost in a period, from one pass over a journal."""

import math
from collections import Counter, defaultdict
from pathlib import Path
from statistics import fmean
from typing import Any

from giveway_controller._history.costs import Costs
from giveway_controller._history.usage import UsageOverTime
from giveway_controller._journal.lines import Line
from giveway_controller._journal.reading import OnDamage, placed_lines


def summarize(
    path: Path | str, *, since: float | None = None, until: float | None = None, on_damage: OnDamage = None
) -> dict[str, Any]:
    """Return a journal's figures from `since` up to `until`, as `giveway report --json` prints them."""
    tally = _Tally(-math.inf if since is None else since, math.inf if until is None else until)
    for _, _, line in placed_lines(Path(path), on_damage):
        tally.take(line)
    return tally.finish()


def history_of(
    path: Path | str,
    name: str,
    *,
    since: float | None = None,
    until: float | None = None,
    on_damage: OnDamage = None,
) -> list[dict[str, Any]]:
    """Return the lines that tell what became of an app or a container, and who gave way for an app."""
    start, end = -math.inf if since is None else since, math.inf if until is None else until
    lines = (line for _, _, line in placed_lines(Path(path), on_damage))
    return [line for line in lines if name in _subjects(line) and start <= line["time"] < end]


def _subjects(line: Line) -> tuple[str | None, ...]:
    match line["event"]:
        case "arrive":
            return (line["app"]["id"],)
        case "leave":
            return (line["id"],)
        case "start":
            return line["container"]["id"], line["container"]["app"]
        case "warn" | "spare" | "not-killed" | "end":
            return line["id"], line["app"]
        case "kill":
            return line["id"], line["app"], line.get("for")
    return ()


class _Tally:
    """Keeps totals, and of single things only the waits and the apps that have yet to start."""

    def __init__(self, since: float, until: float) -> None:
        self._since, self._until = since, until
        self._usage = UsageOverTime(since, until)
        self._real, self._observed = Costs(), Costs()
        self._arrivals: Counter[str] = Counter()
        self._waits: defaultdict[str, list[float]] = defaultdict(list)
        self._has_run: dict[str, bool] = {}
        self._waiting: dict[str, Line] = {}
        self._dropped = Counter({"lines": 0, "kills": 0})
        self._dimensions: set[str] = set()

    def take(self, line: Line) -> None:
        event, time = line["event"], line["time"]
        if time > self._usage.now:
            self._usage.advance(time)
        if event == "usage":
            self._usage.take(line)
        elif event == "journal":
            self._usage.end_file()
        elif event == "node":
            self._dimensions.update(line["node"]["capacity"])
        if time < self._until:
            self._follow_apps(event, line)
            if time >= self._since:
                self._count(event, line)

    def _follow_apps(self, event: str, line: Line) -> None:
        match event:
            case "arrive" | "app":
                name = line["app"]["id"]
                if not self._has_run.setdefault(name, line.get("ran", False)):
                    self._waiting[name] = line["app"]
            case "start" | "container" if not line["container"].get("reserved"):
                self._has_run[line["container"]["app"]] = True
                self._waiting.pop(line["container"]["app"], None)
            case "leave":
                self._has_run.pop(line["id"], None)
                self._waiting.pop(line["id"], None)
            case "journal":
                self._has_run.clear()
                self._waiting.clear()

    def _count(self, event: str, line: Line) -> None:
        costs = self._observed if line.get("observed") else self._real
        match event:
            case "arrive":
                self._arrivals[line["app"]["queue"]] += 1
            case "start" if "wait" in line:
                self._waits[line["queue"]].append(line["wait"])
            case "end" if line["outcome"] == "left":
                costs.count(line["queue"], "left")
            case "warn" if not line.get("again"):
                costs.count(line["queue"], "warnings")
            case "spare":
                costs.count(line["queue"], "spared")
            case "kill":
                costs.take_kill(line)
            case "dropped":
                self._dropped.update(lines=line["lines"], kills=line["kills"])

    def finish(self) -> Line:
        usage = self._usage
        usage.end_file()
        start, end = usage.period or (None, None)
        unstarted = defaultdict(list)
        if end is not None:
            for app in self._waiting.values():
                unstarted[app["queue"]].append(max(end - app.get("submitted", 0), 0))
        queues = usage.queues | self._real.queues | self._observed.queues
        queues.update(self._arrivals, self._waits, unstarted)
        return {
            "since": start,
            "until": end,
            "watched": usage.watched(*usage.period) if usage.period else 0,
            "silences": [list(silence) for silence in usage.silences],
            "dropped": dict(self._dropped),
            "dimensions": sorted(self._dimensions),
            **self._real.overall(),
            "observed": self._observed.overall(),
            "queues": [self._row(queue, unstarted[queue]) for queue in sorted(queues)],
            "timeline": {"step": usage.step, "queues": usage.timeline()},
        }

    def _row(self, queue: str, unstarted: list[float]) -> Line:
        waits = sorted(self._waits[queue])
        return {
            "queue": queue,
            **self._usage.means(queue),
            "arrived": self._arrivals[queue],
            "started": len(waits),
            "wait_mean": round(fmean(waits), 3) if waits else None,
            "wait_p95": waits[math.ceil(0.95 * len(waits)) - 1] if waits else None,
            "waiting": len(unstarted),
            "waiting_longest": round(max(unstarted), 3) if unstarted else None,
            **self._real.of_queue(queue),
            "observed": self._observed.of_queue(queue),
        }
