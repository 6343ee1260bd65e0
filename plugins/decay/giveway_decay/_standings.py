"""Each queue's usage against its share, and the factor for its weight that follows from it.

A queue that has used `times` its share has a *load* of 1 + `times`. Its factor is the load of its siblings
and itself together, divided by its own. So equal usage leaves the weights as they are, a short history
changes little, and a queue with a tiny share is treated like one with a large one.

A factor moves in steps, and only once it is a whole step behind. Otherwise two queues that are nearly even
would take one container from each other again and again.
"""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import attrs

from giveway.plugin import Memory, Round
from giveway_decay._history import LEVEL, History, names_of
from giveway_decay._shares import division_of

_STEPS = 8  # to a doubling of a factor
_MOST_STEPS = 19 * _STEPS  # the engine takes factors up to a million
_FAR_OFF = 2**-10  # what is left of the past after ten half-lives


class Standing:
    """One active queue in one partition. `share`, `part` and `average` are fractions of the partition."""

    __slots__ = ("average", "final_load", "load", "part", "share")

    def __init__(self, share: float, part: float, average: float) -> None:
        self.share = share
        self.part = part  # what it uses now
        self.average = average  # what it has used lately
        self.load = 1 + average / share
        self.final_load = 1 + part / share  # where the load is heading


@attrs.frozen
class Standings:
    """The active queues of one partition, and those of them that are `siblings`, by parent."""

    partition: str
    of: Mapping[str, Standing]
    siblings: Mapping[str, Sequence[str]]


def standings_in(round: Round, history: History, partition: str) -> Standings:
    """Put what each active queue of a partition has used beside its share."""
    parts = history.parts[partition]
    division = division_of(round, partition, tuple(parts))
    of = {
        queue: Standing(share, parts[queue], history.average(partition, queue))
        for queue, share in division.shares.items()
    }
    return Standings(partition, of, division.siblings)


class _Level(NamedTuple):
    """A queue's level in one partition, with its own standing and that of all the siblings."""

    steps: int
    partition: str
    own: Standing
    together: Standing


class Factors:
    """Moves the queues' factors towards their standings, and finds when time alone will next move one.

    A factor is kept as its *level*: the number of steps above or below 1.
    """

    def __init__(
        self, round: Round, memory: Memory, half_life: float, standings: Sequence[Standings]
    ) -> None:
        self._round = round
        self._half_life = half_life
        self._saved = {name: level for name, level in memory.items() if name.startswith(LEVEL)}
        self._kept: dict[str, int] = {}
        self._levels = defaultdict[str, list[_Level]](list)  # in each partition, by queue
        self.next_change = math.inf  # in seconds from now
        for each in standings:
            for parent, siblings in each.siblings.items():
                if len(siblings) > 1:
                    self._move(each, parent, siblings)
        if self._kept != self._saved:
            for name in self._saved:
                del memory[name]
            memory.update(self._kept)

    def __iter__(self) -> Iterator[tuple[str, float, Standing, Standing]]:
        """Yield each queue whose factor is not 1, with that, its standing and that of all the siblings.

        A queue has one factor for all partitions. Each in which it has a rival counts by its size, and the
        standings are of the one that counts most.
        """
        for queue, levels in self._levels.items():
            where = levels[0]
            level: float = where.steps
            if len(levels) > 1:
                sizes = [len(self._round.cluster.nodes_in(each.partition)) for each in levels]
                moments = [size * each.steps for size, each in zip(sizes, levels, strict=True)]
                level = sum(moments) / sum(sizes)
                where = levels[moments.index(max(moments) if level > 0 else min(moments))]
            if level:
                yield queue, math.exp2(level / _STEPS), where.own, where.together

    def _move(self, standings: Standings, parent: str, siblings: Sequence[str]) -> None:
        members = [standings.of[queue] for queue in siblings]
        together = Standing(
            sum([each.share for each in members]),
            sum([each.part for each in members]),
            sum([each.average for each in members]),
        )
        load = together.load
        is_contested = bool(self._round.cluster.queue_usage(parent, standings.partition).asked)
        for queue, own in zip(siblings, members, strict=True):
            name = names_of(standings.partition, queue).level
            level = self._saved.get(name, 0)
            aim = max(min(_STEPS * math.log2(load / own.load), _MOST_STEPS), -_MOST_STEPS)
            level += int(aim - level)
            self._levels[queue].append(_Level(level, standings.partition, own, together))
            if level:
                self._kept[name] = level
            if is_contested:
                step = 1 if together.final_load / own.final_load > load / own.load else -1
                wait = time_until(together, own, math.exp2((level + step) / _STEPS), self._half_life)
                self.next_change = min(wait, self.next_change)


def time_until(one: Standing, other: Standing, ratio: float, half_life: float) -> float:
    """Return the seconds until one load is `ratio` times the other, if the parts stay as they are."""
    gap_now = one.load - ratio * other.load
    gap_at_last = one.final_load - ratio * other.final_load
    if gap_now * gap_at_last >= 0:
        return math.inf
    left = gap_at_last / (gap_at_last - gap_now)
    return -half_life * math.log2(left) if left > _FAR_OFF else math.inf
