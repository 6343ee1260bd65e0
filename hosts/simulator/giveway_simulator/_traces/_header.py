"""Finding a table's header and separator, below any titles and comments."""

import csv
import re
from collections.abc import Collection, Sequence
from typing import NamedTuple

from giveway import InputError
from giveway_simulator._traces._layouts import role_of
from giveway_simulator._traces._numbers import is_number
from giveway_simulator._traces._options import Options
from giveway_simulator._traces._sacct import SACCT_NAMES
from giveway_simulator._traces._table import Layout, folded

_SEPARATORS = ",;\t| "
_WITHIN = 100
_CLOCK = re.compile(r"\d:\d\d")


class Header(NamedTuple):
    """The names of the columns, and their line, which is 0 if the user gave them.

    It `is_known` if its names show it to be a header, and not merely the longest line.
    """

    line: int
    separator: str
    names: Sequence[str]
    is_known: bool = True
    is_quoted: bool = False


def first_lines(text: str) -> list[str]:
    """Return the lines among which a table must begin."""
    return text[:1_000_000].split("\n", _WITHIN)[:_WITHIN]


def find_header(text: str, mapping: Layout) -> Header:
    """Find the first of the lines and separators that give the most known names, then the most cells."""
    mapped = {folded(column.name) for column in mapping.values()}
    best, best_score = Header(1, ",", [], is_known=False), (-1, False, 0)
    for line, content in enumerate(first_lines(text), 1):
        has_values = False
        for separator in _SEPARATORS:
            cells = next(csv.reader([content[:10_000]], delimiter=separator, skipinitialspace=True), [])
            names = names_in(cells)
            known = count_known(names, mapped)
            if separator == " " and (known < 3 or any(other in content for other in ",;\t|")):
                continue  # Titles have spaces too.
            score = known, not content.startswith("#"), sum(map(bool, names))
            if score > best_score:
                best, best_score = Header(line, separator, names, known > 0, '"' in content), score
            elif separator == best.separator and not known and len(names) >= sum(map(bool, best.names)):
                has_values = any(names)
        if has_values and best_score[0] > 2:
            break  # The table has begun, so a better header further down is that of another dump.
    return best


def names_in(cells: Sequence[str]) -> list[str]:
    """Return the names in a header's cells. Some programs write the header as a comment."""
    return [cell.strip() if index else cell.lstrip("# ").strip() for index, cell in enumerate(cells)]


def count_known(names: Sequence[str], others: Collection[str]) -> int:
    """Count the names that are known or among `others`. A row of values that resemble some has none."""
    known = {
        folded(name)
        for name in names
        if role_of(name) or folded(name) in others or folded(name) in SACCT_NAMES
    } - {""}
    if len(known) < 2 or any(map(_CLOCK.search, names)) or sum(map(is_number, names)) >= len(known):
        return 0
    return len(known)


def with_headers_apart(text: str, header: Header) -> str:
    """Begin a new line where the header follows a row, as when a joined file lacks its last line end."""
    if not header.line:
        return text
    content = first_lines(text)[header.line - 1]
    parts = text.split(content + "\n") if header.separator in content else [text]
    for index, part in enumerate(parts[:-1]):
        # Anything shorter than a row is rather the start of a header that has more columns.
        if part[part.rfind("\n") + 1 :].count(header.separator) >= content.count(header.separator):
            parts[index] += "\n"
    return (content + "\n").join(parts)


def stand_in(text: str, found: Header, options: Options) -> Header:
    """Return the header that the user gives, or else the likeliest line. Refuse a file that has neither."""
    if found.is_known:
        if found.separator != "|":
            raise InputError("has a header, so --columns takes ROLE=COLUMN pairs")
        return found
    bars = max(content.count("|") for content in first_lines(text))
    if options.fields:
        # Bars come first, as sacct's lists have many commas.
        return Header(0, "|" if bars + 1 >= min(len(options.fields), 3) else found.separator, options.fields)
    if bars > 1 and re.search(r"\dT\d\d:", text[:10_000]) and any(map(_CLOCK.search, found.names)):
        raise InputError(
            f"looks like sacct's output, but lacks a header. Name its {bars + 1} fields in their order, "
            "as in --columns jobid,account,user,submit,elapsed,ncpus"
        )
    if any(map(is_number, found.names)) and not options.mapping:
        raise InputError(
            "lacks a header that names its columns; name them in their order, as in --columns "
            "id,submitted,duration,gpu. A replay needs each job's submission time, duration and size in GPUs "
            "or processors; counts of bytes, as in SWIM's traces, are not enough"
        )
    return found
