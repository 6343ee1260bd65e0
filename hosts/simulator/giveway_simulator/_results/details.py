"""What the report and runs.csv need of a replay, small enough to send between processes."""

import heapq
import math
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from itertools import accumulate

import attrs

from giveway_simulator._model import Job, Kill, Replay, Stay
from giveway_simulator._results.racks import Splits, splits_of
from giveway_simulator._results.rows import pack_rows
from giveway_simulator._results.shares import parts_so_far, shares_of
from giveway_simulator._results.sizes import SizeClass, size_classes

PERIODS = 160
COSTLIEST_KILLS = 10
MAX_CHARTED_QUEUES = 24
# Most jobs start at once, so the steps get finer towards the longest wait.
WAIT_FRACTIONS = (*(step / 200 for step in range(180)), *(step / 2000 for step in range(1800, 2001)))


@attrs.frozen(kw_only=True)
class Details:
    """One replay, reduced to what is charted and listed.

    `usage` has the busiest queues' mean units in each of `PERIODS` equal parts of `span` seconds.
    `parts` has their fractions of all the work that was done by the end of each.
    """

    span: float
    usage: Mapping[str, Sequence[float]]
    guarantees: Mapping[str, int]
    parts: Mapping[str, Sequence[float]]
    shares: Mapping[str, float]
    sizes: Sequence[SizeClass]  # only with seed 0, as the others shift the submissions
    splits: Splits | None
    waits: Sequence[float]  # at `WAIT_FRACTIONS`
    lost: Mapping[str, float]
    costliest: Sequence[Kill]  # with times from the first start
    rows: bytes


def details_of(replay: Replay, jobs: Sequence[Job]) -> Details:
    begin = min((stay.start for stay in replay.stays), default=0)
    span = max((stay.end for stay in replay.stays), default=0) - begin or 1
    stays: defaultdict[str, list[Stay]] = defaultdict(list)
    work: defaultdict[str, float] = defaultdict(float)
    lost: defaultdict[str, float] = defaultdict(float)
    for stay in replay.stays:
        stays[stay.queue].append(stay)
        work[stay.queue] += stay.units * (stay.end - stay.start)
        lost[stay.queue] += stay.lost
    busiest = [queue for queue, _ in Counter(work).most_common(MAX_CHARTED_QUEUES)]
    waits = sorted(replay.waits)
    costliest = heapq.nlargest(COSTLIEST_KILLS, replay.kills, key=lambda kill: kill.lost)
    usage = {queue: _usage(stays[queue], begin, span / PERIODS) for queue in busiest}
    return Details(
        span=span,
        usage=usage,
        parts=parts_so_far(usage, _usage(replay.stays, begin, span / PERIODS)),
        shares=shares_of(replay.scenario, sorted(stays)),
        sizes=[] if replay.scenario.seed else size_classes(replay, jobs),
        splits=splits_of(replay),
        guarantees=dict(replay.guarantees),
        waits=[percentile(waits, fraction) for fraction in WAIT_FRACTIONS] if waits else [],
        lost=dict(lost),
        costliest=[attrs.evolve(kill, time=kill.time - begin) for kill in costliest],
        rows=pack_rows(replay),
    )


def percentile(ordered: Sequence[float], fraction: float) -> float:
    """Return the least value that this fraction of all do not exceed; 0 if there are none."""
    if not ordered:
        return 0.0
    return ordered[max(math.ceil(fraction * len(ordered)) - 1, 0)]


def _usage(stays: Sequence[Stay], begin: float, period: float) -> list[float]:
    """Return the mean units in use in each period.

    A start or an end counts in its own period for the part that is left, and in later ones in full.
    """
    changes = [0.0] * (PERIODS + 2)
    for stay in stays:
        for time, units in (stay.start, stay.units), (stay.end, -stay.units):
            index, passed = divmod((time - begin) / period, 1)
            changes[int(index)] += units * (1 - passed)
            changes[int(index) + 1] += units * passed
    return list(accumulate(changes[:PERIODS]))
