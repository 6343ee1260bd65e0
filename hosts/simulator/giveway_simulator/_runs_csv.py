"""runs.csv: a row for each stay of a container on a node."""

import csv
import io
import zlib
from collections.abc import Iterable
from pathlib import Path

from giveway_simulator._model import Run
from giveway_simulator._wording import printable

HEADER = b"policy,seed,job,queue,node,units,start,end,outcome,lost"
FORMULA_STARTS = ("=", "+", "-", "@")


def pack_rows(run: Run) -> bytes:
    """Return a replay's rows, compressed: a sweep holds those of all its replays until it ends."""
    policy, seed = _cell(run.scenario.name), run.scenario.seed
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(
        (
            policy,
            seed,
            _cell(stay.job),
            _cell(stay.queue),
            stay.node,
            stay.units,
            _number(stay.start),
            _number(stay.end),
            stay.outcome,
            _number(stay.lost),
        )
        for stay in run.stays
    )
    return zlib.compress(text.getvalue().encode(), level=1)


def write_rows(path: Path, replays: Iterable[tuple[int, bytes]], *, sizes_differ: bool) -> None:
    """Write the packed rows of each replay; if the clusters differ, with their nodes in a last column."""
    with path.open("wb") as file:
        file.write(HEADER + (b",nodes\n" if sizes_differ else b"\n"))
        for nodes, packed in replays:
            rows = zlib.decompress(packed)
            file.write(rows.replace(b"\n", b",%d\n" % nodes) if sizes_differ else rows)


def _cell(name: str) -> str:
    """Keep a name on one line, and keep a spreadsheet from running it."""
    text = printable(name)
    return f"'{text}" if text.lstrip().startswith(FORMULA_STARTS) else text


def _number(value: float) -> str:
    return repr(value).removesuffix(".0")
