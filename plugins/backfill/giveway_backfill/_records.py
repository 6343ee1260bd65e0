"""What `backfill` remembers between rounds. A memory holds only scalars, so each table is kept as JSON."""

import functools
import json
from collections.abc import Mapping
from typing import Any, NamedTuple

from giveway.plugin import Memory

HOLDS, PASSES, BORROWERS = "holds", "passed-over", "borrowers"


class Held(NamedTuple):
    """The record of the room that is held for one app."""

    places: tuple[tuple[str, str, int], ...]  # each a request, a node and a count
    since: float
    chosen: float  # when the nodes were last chosen
    lent_until: float
    whole_since: float | None  # since when all of the room has been free


class Pass(NamedTuple):
    """The record of an app that gets no hold for a while."""

    at: float
    seconds: float


def load(memory: Memory, key: str) -> Mapping[str, Any]:
    """Return a table by app, in the order in which it was saved."""
    return _parse(key, memory[key]) if key in memory else {}


def save(memory: Memory, key: str, table: Mapping[str, Any]) -> None:
    """Keep a table, or forget it if it is empty."""
    if not table:
        memory.pop(key, None)
    elif list(table.items()) != list(load(memory, key).items()):
        memory[key] = json.dumps(table)


@functools.lru_cache(maxsize=8)  # most rounds change nothing
def _parse(key: str, text: str) -> Mapping[str, Any]:
    table: dict[str, Any] = json.loads(text)
    if key == HOLDS:
        return {app: Held(tuple(map(tuple, places)), *times) for app, (places, *times) in table.items()}
    return {app: Pass(*fields) for app, fields in table.items()} if key == PASSES else table
