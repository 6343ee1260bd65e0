"""Cells that can be read in two ways, such as 1.500 and 09/10/2017, and what settles which is meant."""

import re
from collections.abc import Callable, Collection, Iterable, Mapping
from contextlib import suppress
from typing import NamedTuple

from giveway_simulator._traces._dates import date_readings
from giveway_simulator._traces._numbers import number_readings
from giveway_simulator._traces._options import WAYS
from giveway_simulator._traces._table import Table, listed, quoted


class Notation(NamedTuple):
    """Something that is written in two ways.

    Attributes:
        key: What `--columns` calls it.
        readings: Gives a cell's value in each way in which it can be read.
        usual: Gives the way that is usual for such a cell, among those cells and separators, if one is.
        doubt: Why a cell is refused if nothing settles it.
        words: For each way, what an assumption says.
    """

    key: str
    readings: Callable[[str], Mapping[str, float]]
    usual: Callable[[str, Collection[str], str], str | None]
    doubt: str
    words: Mapping[str, str]


def _usual_mark(cell: str, cells: Collection[str], separator: str) -> str | None:
    if "," in cell:
        # Semicolons are what a spreadsheet writes where the comma is the decimal mark.
        return "comma" if separator == ";" else None
    # Whoever writes 1.500 for one and a half writes 900.000 too, and not 900.
    is_odd = any("." not in other for other in cells) and any(
        "." in other and other[-1] == "0" for other in cells
    )
    return "point" if separator == "," and not is_odd else None


def _usual_order(cell: str, cells: Collection[str], separator: str) -> str | None:
    return "day-first" if re.match(r"\d\d?\.", cell) else None


NUMBERS = Notation(
    "decimal",
    number_readings,
    _usual_mark,
    "its mark could begin the decimals or separate thousands",
    {
        "point": "a decimal point and commas between thousands",
        "comma": "a decimal comma and points between thousands",
    },
)
DATES = Notation(
    "dates",
    date_readings,
    _usual_order,
    "either the day or the month could be first",
    {"day-first": "the day before the month", "month-first": "the month before the day"},
)


def settle(
    table: Table,
    name: str,
    cells: Collection[str],
    notation: Notation,
    way: str | None,
    others: Iterable[str],
) -> tuple[dict[str, float], str | None]:
    """Read a column's cells, and say what was assumed, if anything.

    The way is the one that is given, else the one that the column shows, else the one that the `others`
    among the table's cells show, else the usual one.
    """
    readings = table.parsed(name, cells, notation.readings)
    doubtful = next((cell for cell, ways in readings.items() if len(set(ways.values())) > 1), None)
    assumed = None
    if way:
        if wrong := next((cell for cell, ways in readings.items() if way not in ways), None):
            raise table.fault(name, wrong, f"it cannot be read with {notation.key}={way}")
    elif doubtful:
        own = _shown(readings.values())
        shown = (
            own or _shown(_readable(others, notation)) or {notation.usual(doubtful, cells, table.separator)}
        )
        way = next(iter(shown)) if len(shown) == 1 else None
        if way is None:
            choices = " or ".join(f"{notation.key}={each}" for each in WAYS[notation.key])
            raise table.fault(name, doubtful, f"{notation.doubt}; say which with --columns {choices}")
        # One cell with decimals is too little to make a thousand times as much of another in silence.
        if not own or (
            notation is NUMBERS and readings[doubtful][way] == max(readings[doubtful].values(), key=abs)
        ):
            assumed = f"{listed([name])} is read with {notation.words[way]}, as in {quoted(doubtful)}."
    return {cell: ways.get(way or "", next(iter(ways.values()))) for cell, ways in readings.items()}, assumed


def _shown(readings: Iterable[Mapping[str, float]]) -> frozenset[str | None]:
    """Return the ways of the cells that can be read in only one."""
    return frozenset(way for ways in readings if len(ways) == 1 for way in ways)


def _readable(cells: Iterable[str], notation: Notation) -> list[Mapping[str, float]]:
    readings = []
    for cell in set(cells):
        if not cell.isdecimal():
            with suppress(ValueError):
                readings.append(notation.readings(cell))
    return readings
