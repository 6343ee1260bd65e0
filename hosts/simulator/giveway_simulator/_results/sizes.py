"""The waits of small and of large jobs."""

import math
from collections import defaultdict
from collections.abc import Sequence
from statistics import fmean

import attrs

from giveway_simulator._model import Job, Replay

_MOST_CLASSES = 10


@attrs.frozen(kw_only=True)
class SizeClass:
    """The jobs of `least` to `most` units. The waits are to the first start, of those that `started`."""

    least: int
    most: int
    jobs: int
    started: int
    mean_wait: float
    longest_wait: float


def size_classes(replay: Replay, jobs: Sequence[Job]) -> list[SizeClass]:
    """Group the jobs of a replay with seed 0 by their size, from the smallest on.

    Each class ends at a power of two. Where that would give too many, a class spans several.
    """
    unit, first_start = next(iter(replay.scenario.node)), dict[str, float]()
    for stay in replay.stays:
        first_start[stay.job] = min(stay.start, first_start.get(stay.job, math.inf))
    powers = {size: max(size - 1, 0).bit_length() for size in {job.size[unit] for job in jobs}}
    distinct = sorted(set(powers.values()))
    span = math.ceil(len(distinct) / _MOST_CLASSES)
    class_of = {size: distinct.index(power) // span for size, power in powers.items()}
    members = defaultdict(list)
    for job in jobs:
        members[class_of[job.size[unit]]].append(job)
    classes = []
    for _, alike in sorted(members.items()):
        sizes = {job.size[unit] for job in alike}
        waits = [first_start[job.id] - job.submitted for job in alike if job.id in first_start]
        classes.append(
            SizeClass(
                least=min(sizes),
                most=max(sizes),
                jobs=len(alike),
                started=len(waits),
                mean_wait=fmean(waits or [0]),
                longest_wait=max(waits, default=0),
            )
        )
    return classes
