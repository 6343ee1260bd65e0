"""Gathering the rows under a header into a table, also where several dumps were joined."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence

import attrs

from giveway import InputError
from giveway_simulator._traces._header import count_known, names_in
from giveway_simulator._traces._table import Table, folded

_TOTALS = ("total", "totals", "grand_total", "sum")
_COMMENTS = ("#", "```")
# A rule, as Markdown and the shells of databases draw them, or their count of the rows.
_DECORATION = re.compile(r"[-+=: ]{3,}|\(\d+ rows?\)|\d+ rows? in set.*")


@attrs.define
class Dump:
    """One header, on `line`, and the rows under it, which may have any number of cells."""

    line: int
    header: Sequence[str]
    rows: list[Sequence[str]] = attrs.Factory(list)
    lines: list[int] = attrs.Factory(list)

    @property
    def names(self) -> Sequence[str]:
        """The header without the empty cells at its end."""
        return self.header[: max((index + 1 for index, name in enumerate(self.header) if name), default=0)]


def split_dumps(line: int, header: Sequence[str], rows: Iterable[tuple[int, list[str]]]) -> list[Dump]:
    """Start a new dump at each row that is a header again. Empty rows, rules and comments are skipped."""
    names = set(map(folded, header))
    # Only a row with one of these is looked at closely, which keeps long traces quick.
    signs = {
        form
        for name in header
        for form in (name, name.lower(), name.upper(), f" {name} ", f"{name} ")
        if name
    }
    dump = Dump(line, header)
    dumps, width = [dump], len(dump.names)
    for line, row in rows:
        if not signs.isdisjoint(row) and 2 * count_known(names_in(row), names) > min(len(row), width):
            dump = Dump(line, names_in(row))
            dumps.append(dump)
        elif _has_values(row, width):
            dump.rows.append(tuple(row))  # The garbage collector soon stops looking at a tuple.
            dump.lines.append(line)
    for dump in dumps[:-1]:
        while dump.rows and _is_title(dump.rows[-1], len(dump.names)):
            del dump.rows[-1], dump.lines[-1]
    return dumps


def _has_values(row: Sequence[str], width: int) -> bool:
    content = "".join(row).strip()
    is_comment = len(row) < width and bool(row) and row[0].lstrip().startswith(_COMMENTS)
    return bool(content) and not is_comment and not _DECORATION.fullmatch(content)


def _is_title(row: Sequence[str], width: int) -> bool:
    """Say whether a row just above a header is too empty to be a job, or even what is left of one."""
    filled = [cell for cell in row if cell.strip()]
    return len(filled) < min(width, 3) and folded(row[0]) not in _TOTALS and not filled[0].strip().isdigit()


def joined(dumps: Sequence[Dump], *, separator: str = "") -> Table:
    """Make one table of dumps, whose columns may come in different orders."""
    dropped = Counter[str]()
    for dump in dumps:
        if dump.rows and folded(dump.rows[-1][0]) in _TOTALS:
            del dump.rows[-1], dump.lines[-1]
            dropped["a row of totals"] += 1
        _require_widths(dump)
    dumps = [dump for dump in dumps if dump.rows] or dumps[:1]
    names = list(dumps[0].names)
    for dump in dumps[1:]:
        taken = set(map(folded, names))
        names += [name for name in dump.names if folded(name) not in taken]
    wanted = list(map(folded, names))
    rows: list[Sequence[str]] = []
    lacking: dict[str, int] = {}
    for dump in dumps:
        has = list(map(folded, dump.names))
        if has == wanted:
            rows += dump.rows
            continue
        places = [has.index(name) if name in has else None for name in wanted]
        rows += [["" if place is None else row[place] for place in places] for row in dump.rows]
        lacking = {name: dump.line or 1 for name in wanted if name not in has} | lacking
    return Table(
        names=names,
        rows=rows,
        lines=[line for dump in dumps for line in dump.lines],
        separator=separator,
        joints=[dump.line for dump in dumps[1:]],
        lacking=lacking,
        dropped=dropped,
    )


def _require_widths(dump: Dump) -> None:
    width, most = len(dump.names), len(dump.header)
    for line, row in zip(dump.lines, dump.rows, strict=True):
        if len(row) < width or (len(row) > most and "".join(row[most:]).strip()):
            raise InputError(f"has {len(row)} cells, but the header has {width}", f"line {line}")
