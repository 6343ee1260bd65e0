"""Tables with a header, as programs and spreadsheets save them."""

import csv
import io
from collections import Counter
from collections.abc import Iterator
from itertools import islice

from giveway import InputError
from giveway_simulator._traces._cells import is_number
from giveway_simulator._traces._layouts import layout_of
from giveway_simulator._traces._table import Layout, Table, folded

_DELIMITERS = ",;\t|"
_HEADER_WITHIN = 100
_TOTALS = ("total", "totals", "grand_total", "sum")


def read_csv(text: str, mapping: Layout) -> Table:
    """Read the rows under the header, passing over titles, comments and empty rows."""
    skipped, delimiter, names = _header(text, mapping)
    width = max((index + 1 for index, name in enumerate(names) if name), default=0)
    if any(map(is_number, names)) and not layout_of(names) and not mapping:
        raise InputError(
            "lacks a header that names its columns. A replay needs each job's submission time, duration and "
            "size in GPUs or processors; counts of bytes, as in SWIM's traces, are not enough"
        )
    rows, lines = [], []
    for line, row in _rows(text, delimiter, skipped + 1):
        is_comment = len(row) < width and row[0].startswith("#")
        if is_comment or row == names:
            continue
        if len(row) < width or (len(row) > len(names) and "".join(row[len(names) :]).strip()):
            raise InputError(f"has {len(row)} cells, but the header has {width}", f"line {line}")
        rows.append(row)
        lines.append(line)
    dropped = Counter[str]()
    if rows and folded(rows[-1][0]) in _TOTALS:
        del rows[-1], lines[-1]
        dropped["a row of totals"] = 1
    return Table(
        names=[name.strip() for name in names[:width]],
        rows=rows,
        lines=lines,
        layout=layout_of(names),
        dropped=dropped,
        has_semicolons=delimiter == ";",
    )


def _header(text: str, mapping: Layout) -> tuple[int, str, list[str]]:
    """Find the first of the lines and delimiters that give the most known names, then the most cells."""
    mapped = {folded(column.name) for column in mapping.values()}

    def score(names: list[str]) -> tuple[int, int, int]:
        known = mapped.union(column.name for column in layout_of(names).values())
        found = len(known.intersection(map(folded, names)))
        return found if found > 1 else 0, not "".join(names[:1]).startswith("#"), sum(map(bool, names))

    candidates = [
        (skipped, delimiter, next(csv.reader([line[:10_000].rstrip("\n")], delimiter=delimiter), []))
        for skipped, line in enumerate(islice(io.StringIO(text[:1_000_000]), _HEADER_WITHIN))
        for delimiter in _DELIMITERS
    ]
    return max(candidates, key=lambda candidate: score(candidate[2]))


def _rows(text: str, delimiter: str, skipped: int) -> Iterator[tuple[int, list[str]]]:
    reader = csv.reader(islice(io.StringIO(text), skipped, None), delimiter=delimiter, strict=True)
    line = skipped + 1
    try:
        for row in reader:
            if "".join(row).strip():
                yield line, row
            line = skipped + reader.line_num + 1
    except csv.Error as error:
        raise InputError(f"is not valid CSV: {error}", f"line {line}") from None
