"""Finding the few values of a trace that are so far from the others that they should decide nothing."""

import heapq
from collections.abc import Sequence
from itertools import pairwise
from typing import TypeVar

N = TypeVar("N", int, float)

_MOST_ABSURD = 3
_MEAN_GAPS = 20


def largest_usual(values: Sequence[N], *, factor: float, least: float = 0) -> N:
    """Return the largest value but for up to three that are over `least` and `factor` times the rest."""
    largest = heapq.nlargest(min(_few(values), _MOST_ABSURD) + 1, values)
    below_a_leap = [lower for upper, lower in pairwise(largest) if upper > max(least, factor * lower)]
    return min(below_a_leap, default=largest[0])


def without_stragglers(times: Sequence[float]) -> slice:
    """Cut from some sorted times the few at either end that a long gap parts from the rest."""
    first, last = _few(times), len(times) - 1 - _few(times)
    if last - first < 2 or times[first] == times[last]:
        return slice(None)
    while True:
        span, inside = times[last] - times[first], last - first
        if first > 0 and times[first] - times[first - 1] <= _longest_gap(span, inside, first):
            first -= 1
        elif (after := len(times) - 1 - last) and times[last + 1] - times[last] <= _longest_gap(
            span, inside, after
        ):
            last += 1
        else:
            return slice(first, last + 1)


def _longest_gap(span: float, gaps: int, beyond: int) -> float:
    """Return the longest gap that is no break, beside a span of so many gaps, with so many jobs beyond."""
    return span * max(1 / 3 if beyond <= _MOST_ABSURD else 1, _MEAN_GAPS / gaps)


def _few(values: Sequence[float]) -> int:
    return max(len(values) // 100, 1)
