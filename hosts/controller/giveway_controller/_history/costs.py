"""Adds up warnings and kills: by queue, by who took from whom, and by reason."""

import heapq
from collections import Counter, defaultdict

import attrs

from giveway_controller._journal.lines import Line

COSTLIEST = 20


@attrs.define
class _Loss:
    kills: int = 0
    lost: Counter[str] = attrs.field(factory=Counter)

    def to_plain(self) -> Line:
        return {
            "kills": self.kills,
            "lost": {name: round(lost, 3) for name, lost in sorted(self.lost.items())},
        }


class Costs:
    """The warnings and kills of a period: either the real ones, or those that were only observed."""

    def __init__(self) -> None:
        self._total = _Loss()
        self._counts: defaultdict[str, Counter[str]] = defaultdict(Counter)
        self._by_queue: defaultdict[str, _Loss] = defaultdict(_Loss)
        self._by_pair: defaultdict[tuple[str | None, str], _Loss] = defaultdict(_Loss)
        self._by_code: defaultdict[str, _Loss] = defaultdict(_Loss)
        self._costliest: defaultdict[str, list[tuple[float, int, Line]]] = defaultdict(list)

    @property
    def queues(self) -> set[str]:
        """The queues that gave or took."""
        return {*self._counts, *(taker for taker, _ in self._by_pair if taker is not None)}

    def count(self, queue: str, what: str) -> None:
        """Count one of a queue's `warnings`, or of those that were `spared` or `left` by themselves."""
        self._counts[queue][what] += 1

    def take_kill(self, line: Line) -> None:
        """Count a kill."""
        queue = line["queue"]
        lost = {dimension: amount * line["lost"] for dimension, amount in line["size"].items()}
        pair = line.get("for_queue"), queue
        for loss in self._total, self._by_queue[queue], self._by_pair[pair], self._by_code[line["code"]]:
            loss.kills += 1
            loss.lost.update(lost)
        self._counts[queue].update(moves=int("moves_to" in line), inferred=int(line.get("inferred", False)))
        for dimension, amount in lost.items():
            heap = self._costliest[dimension]
            push = heapq.heappush if len(heap) < COSTLIEST else heapq.heappushpop
            push(heap, (amount, -self._total.kills, line))

    def of_queue(self, queue: str) -> Line:
        """Return a queue's figures."""
        counts = self._counts.get(queue, Counter())
        names = "warnings", "spared", "left", "moves", "inferred"
        return {**self._by_queue.get(queue, _Loss()).to_plain(), **{name: counts[name] for name in names}}

    def overall(self) -> Line:
        """Return the figures of all queues together."""
        pairs = sorted(self._by_pair.items(), key=lambda item: (-item[1].kills, item[0][0] or "", item[0][1]))
        codes = sorted(self._by_code.items(), key=lambda item: (-item[1].kills, item[0]))
        return {
            **self._total.to_plain(),
            "warnings": sum(counts["warnings"] for counts in self._counts.values()),
            "takings": [{"by": taker, "from": giver, **loss.to_plain()} for (taker, giver), loss in pairs],
            "reasons": [{"code": code, **loss.to_plain()} for code, loss in codes],
            "costliest": {
                dimension: [line for _, _, line in sorted(heap, reverse=True)]
                for dimension, heap in sorted(self._costliest.items())
            },
        }
