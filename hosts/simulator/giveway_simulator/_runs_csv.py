"""runs.csv: a row for each stay of a container on a node."""

import csv
import io
import zlib
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from giveway_simulator._model import Run
from giveway_simulator._wording import printable

if TYPE_CHECKING:
    from giveway_simulator._summary import Result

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


def write_runs(path: Path | str, results: Sequence["Result"]) -> None:
    """Write runs.csv for a sweep that kept its details. With several sizes, a last column has the nodes."""
    sizes_differ = len({result.nodes for result in results}) > 1
    with Path(path).open("wb") as file:
        file.write(HEADER + (b",nodes\n" if sizes_differ else b"\n"))
        for result in results:
            for details in result._details:
                rows = zlib.decompress(details.rows)
                file.write(rows.replace(b"\n", b",%d\n" % result.nodes) if sizes_differ else rows)


def _cell(name: str) -> str:
    """Keep a name on one line, and keep a spreadsheet from running it."""
    text = printable(name)
    return f"'{text}" if text.lstrip().startswith(FORMULA_STARTS) else text


def _number(value: float) -> str:
    return repr(value).removesuffix(".0")
