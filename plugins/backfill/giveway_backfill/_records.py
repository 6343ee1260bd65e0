"""What `backfill` remembers between rounds. A memory holds only scalars, so each table is kept as JSON."""

import json
from typing import Any, NamedTuple

from giveway.plugin import Memory

HOLDS, PASSES, BORROWERS = "holds", "passed-over", "borrowers"


class Held(NamedTuple):
    """The record of the room that is held for one app."""

    places: list[tuple[str, str, int]]  # each a request, a node and a count
    since: float
    chosen: float  # when the nodes were last chosen
    lent_until: float
    whole_since: float | None  # since when all of the room has been free


class Pass(NamedTuple):
    """The record of an app that gets no hold for a while."""

    at: float
    seconds: float


def load(memory: Memory, key: str) -> dict[str, Any]:
    """Return a table by app, in the order in which it was saved."""
    return json.loads(memory[key]) if key in memory else {}


def save(memory: Memory, key: str, table: dict[str, Any]) -> None:
    """Keep a table, or forget it if it is empty."""
    if table:
        memory[key] = json.dumps(table)
    else:
        memory.pop(key, None)
