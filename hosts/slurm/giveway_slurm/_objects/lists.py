"""Slurm's short forms for lists of nodes and of an array's tasks."""

import functools
import itertools
import re
from collections.abc import Iterator

MOST_NODES = 100_000


@functools.lru_cache(maxsize=4096)
def node_names(text: str) -> frozenset[str]:
    """Expand a list such as `login,r[1-2]n[01-04,07]`."""
    patterns = re.findall(r"(?:[^,\[]|\[[^\]]*\])+", text)
    names = frozenset(itertools.islice((name for each in patterns for name in _expand(each)), MOST_NODES + 1))
    if len(names) > MOST_NODES:
        raise ValueError(f"a list has over {MOST_NODES} nodes")
    return names


def _expand(pattern: str) -> Iterator[str]:
    prefix, bracket, rest = pattern.partition("[")
    if not bracket:
        yield pattern
        return
    spans, _, suffix = rest.partition("]")
    for span in spans.split(","):
        first, _, last = span.partition("-")
        for number in range(int(first), int(last or first) + 1):
            yield from (f"{prefix}{number:0{len(first)}}{tail}" for tail in _expand(suffix))


def task_numbers(text: str) -> Iterator[int]:
    """Expand a list such as `1,5-9:2%4`. Slurm cuts a long one short with dots, and so it ends there."""
    for span in text.partition("%")[0].split(","):
        if not (found := re.fullmatch(r"(\d+)(?:-(\d+)(?::(\d+))?)?", span)):
            return
        yield from range(int(found[1]), int(found[2] or found[1]) + 1, int(found[3] or 1))
