"""Which results no other beats in both lost work and wait."""

import math
from collections.abc import Sequence

import attrs

from giveway_simulator._results.summary import Figures, Result


def with_best_marked(results: Sequence[Result]) -> list[Result]:
    """Return the results with `best` set. Only those on one size of cluster are compared."""
    means = [result.mean for result in results]
    rivals: dict[int, list[Figures]] = {}
    for result, mean in zip(results, means, strict=True):
        rivals.setdefault(result.nodes, []).append(mean)
    return [
        attrs.evolve(result, best=not any(_beats(rival, mean) for rival in rivals[result.nodes]))
        for result, mean in zip(results, means, strict=True)
    ]


def _beats(one: Figures, other: Figures) -> bool:
    # A job that never runs loses nothing and has no wait, so leaving it out must not pay.
    if one.finished != other.finished:
        return one.finished > other.finished
    ours, theirs = (one.lost, _wait(one)), (other.lost, _wait(other))
    return ours != theirs and ours[0] <= theirs[0] and ours[1] <= theirs[1]


def _wait(figures: Figures) -> float:
    """Return the mean wait. One that was measured of no job is not taken for a short one."""
    return figures.wait_mean if figures.entitled else math.inf
