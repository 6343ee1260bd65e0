"""The rows of runs.csv, as a worker makes them."""

import csv
import io
import zlib

from giveway_simulator._model import Replay
from giveway_simulator._text import printable

HEADER = b"policy,seed,job,queue,node,units,start,end,outcome,lost"
FORMULA_STARTS = ("=", "+", "-", "@")


def pack_rows(replay: Replay) -> bytes:
    """Return a replay's rows, compressed: a sweep holds those of all its replays until it ends."""
    policy, seed = _cell(replay.scenario.name), replay.scenario.seed
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(
        (
            policy,
            seed,
            _cell(stay.job),
            _cell(stay.queue),
            _cell(stay.node),
            stay.units,
            _number(stay.start),
            _number(stay.end),
            stay.outcome,
            _number(stay.lost),
        )
        for stay in replay.stays
    )
    return zlib.compress(text.getvalue().encode(), level=1)


def _cell(name: str) -> str:
    """Keep a name on one line, and keep a spreadsheet from running it."""
    text = printable(name)
    return f"'{text}" if text.lstrip().startswith(FORMULA_STARTS) else text


def _number(value: float) -> str:
    return repr(value).removesuffix(".0")
