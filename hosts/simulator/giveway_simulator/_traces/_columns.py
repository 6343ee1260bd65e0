"""A table's columns as figures: seconds, whole units and counts."""

import math
import statistics
from collections.abc import Collection, Iterable, Sequence

from giveway import InputError
from giveway_simulator._traces._dates import compact_dates, has_short_year, has_zone, is_date, plain_dates
from giveway_simulator._traces._epochs import first_rounded, may_be_seconds, unit_of, without_nevers
from giveway_simulator._traces._layouts import COUNTS, LENGTHS, MOMENTS, is_dimension, scale_of
from giveway_simulator._traces._numbers import clock_seconds, mebibytes, plain_numbers
from giveway_simulator._traces._options import Options
from giveway_simulator._traces._table import Guess, Layout, Table, folded, listed, quoted
from giveway_simulator._traces._ways import DATES, NUMBERS, Notation, settle

LONGEST = 100 * 365 * 86400
_MONTH = 30 * 86400
_LARGEST_AMOUNT = 10**12

_NOTHING = frozenset(["", "-", "na", "n/a", "nan", "nat", "none", "null", "(null)", "unknown"])
_NO_LIMIT = _NOTHING | {"unlimited", "infinite", "inf", "partition_limit", "invalid", "not_set"}
# Hadoop's words, and those of Alibaba's spot trace.
PRIORITIES = {
    "very_low": -2,
    "low": -1,
    "normal": 0,
    "default": 0,
    "high": 1,
    "very_high": 2,
    "spot": 0,
    "hp": 1,
}


class Columns:
    """Reads the column of each role, and notes in `guesses` what it assumed. An absent value is None."""

    def __init__(self, table: Table, layout: Layout, options: Options) -> None:
        self._table, self._layout, self._options = table, layout, options
        self._zoned: set[bool] = set()
        self._times_are_scaled = False
        self.guesses: list[Guess] = []

    def texts(self, role: str) -> list[str]:
        """Return a role's cells, which are empty if it has no column."""
        if role not in self._layout:
            return [""] * len(self._table.rows)
        read = self._table.spelled_alike if _holds_names(role) else self._table.cells
        return read(self._layout[role].name)

    def choices(self, role: str) -> list[tuple[str, ...]]:
        """Read the values that will do, which bars separate."""
        cells = self.texts(role)
        split = {cell: tuple(_filled(map(str.strip, cell.split("|")), _NOTHING)) for cell in set(cells)}
        return [split[cell] for cell in cells]

    def counts(self, role: str) -> list[int | None]:
        """Read whole numbers. A priority may also be a word."""
        cells = self.texts(role)
        if role not in self._layout:
            return [None] * len(cells)
        filled = self._whole(_filled(cells, {""} if role == "workers" else _NOTHING))
        words = {
            cell: PRIORITIES[folded(cell)]
            for cell in filled
            if role == "priority" and folded(cell) in PRIORITIES
        }
        values = self._numbers(role, [cell for cell in filled if cell not in words])
        if part := next((cell for cell, value in values.items() if value % 1), None):
            raise self._fault(role, part, "expected a whole number")
        return list(map((words | {cell: int(value) for cell, value in values.items()}).get, cells))

    def amounts(self, role: str) -> list[int]:
        """Read amounts of a resource. A part of a unit takes the whole unit."""
        column, cells = self._layout[role], self.texts(role)
        scale = column.scale or scale_of(role, column.usual) or 1
        filled = _filled(cells)
        stated = {cell: size for cell in filled if role == "memory" and (size := mebibytes(cell)) is not None}
        numbers = self._numbers(role, [cell for cell in filled if cell not in stated])
        if role == "memory" and column.scale is None and any(numbers.values()):
            self._guess(role, f"is in {column.usual or 'MiB'}")
        amounts = {"": 0}
        for cell, value in (stated | {cell: number * scale for cell, number in numbers.items()}).items():
            amounts[cell] = max(math.ceil(round(value, 9)), 0)
            if amounts[cell] > _LARGEST_AMOUNT:
                raise self._fault(role, cell, f"expected at most {_LARGEST_AMOUNT:.0e}")
        return list(map(amounts.__getitem__, cells))

    def lengths(self, role: str) -> list[float | None]:
        """Read numbers or `[D-]HH:MM:SS`, as seconds."""
        cells = self.texts(role)
        if role not in self._layout:
            return [None] * len(cells)
        column = self._layout[role]
        filled = self._whole(_filled(cells, _NO_LIMIT) if role == "estimate" else _filled(cells))
        numbers = self._numbers(role, [cell for cell in filled if ":" not in cell])
        # A column with the name of its role, or that the user names, is known to be in seconds.
        is_told = folded(column.name) == role or role in self._options.mapping
        if column.scale is None and (positive := [number for number in numbers.values() if number > 0]):
            is_odd = self._times_are_scaled or not 1 <= statistics.median(positive) <= _MONTH
            if is_odd or not is_told:
                self._guess(role, "is in seconds")
        values = _scaled(numbers, column.scale or 1)
        values |= self._table.parsed(column.name, [cell for cell in filled if ":" in cell], clock_seconds)
        if role == "estimate":  # Logs write "no limit" as 0, -1 or the largest integer.
            values = {cell: value for cell, value in values.items() if 0 < value <= LONGEST}
        elif max(values.values(), default=0) > LONGEST:
            advice = f"give the unit, as in --columns {role}={listed([column.name])}:ms"
            raise self._fault(
                role, max(values, key=values.__getitem__), f"expected less than 100 years; {advice}"
            )
        return list(map(values.get, cells))

    def moments(self, role: str) -> list[float | None]:
        """Read dates or numbers, as seconds."""
        column, cells = self._layout[role], self.texts(role)
        filled = _filled(cells, _NOTHING)
        if not filled:
            return [None] * len(cells)
        if any(map(is_date, filled[:2])):
            values = self._dates(role, filled)
        elif column.scale is None and (dates := compact_dates(filled)):
            self._guess(role, f"holds dates, such as {quoted(filled[0])}, and not seconds")
            values = dates
        else:
            numbers = self._numbers(role, filled)
            scale, assumed = (
                (column.scale, "") if column.scale else unit_of(self._table, role, column, numbers)
            )
            if scale < 1 and role not in self._options.mapping and may_be_seconds(numbers):
                assumed = "is in the unit that its name or format states, and not in seconds since 1970"
            if assumed:
                self._guess(role, assumed)
            if rounded := first_rounded(numbers):
                self._guess(role, f"is taken as exact, though {quoted(rounded)} looks rounded", "TRACE")
            self._times_are_scaled |= scale != 1
            values = _scaled(numbers, scale)
        return list(map(without_nevers(values).get, cells))

    def _dates(self, role: str, cells: Sequence[str]) -> dict[str, float]:
        values = plain_dates(cells)
        had_both = len(self._zoned) > 1
        if values is not None:
            self._zoned.add(False)
        else:
            cells = [cell for cell in cells if cell != "0"]
            values = self._settled(role, cells, DATES, MOMENTS)
            self._zoned.update(map(has_zone, cells))
            if "dates" not in self._options.ways and (short := next(filter(has_short_year, cells), None)):
                self._guess(role, f"has the year last, as in {quoted(short)}", "TRACE")
        if len(self._zoned) > 1 and not had_both:
            self.guesses.append(Guess("Times without a zone are in UTC, though others have a zone.", "TRACE"))
        return values

    def _numbers(self, role: str, cells: Sequence[str]) -> dict[str, float]:
        mark = self._options.ways.get("decimal")
        has_point = mark == "point" or not self._table.separator
        values = None if mark == "comma" else plain_numbers(cells, has_point=has_point)
        if values is not None:
            return values
        roles = [each for each in self._layout if not _holds_names(each)]
        return self._settled(role, cells, NUMBERS, roles)

    def _settled(
        self, role: str, cells: Sequence[str], notation: Notation, roles: Sequence[str]
    ) -> dict[str, float]:
        """Read cells that may mean two things, with the columns of other `roles` as evidence."""
        others = (cell for other in roles if other != role for cell in self.texts(other))
        way = self._options.ways.get(notation.key)
        values, assumed = settle(self._table, self._layout[role].name, cells, notation, way, others)
        if assumed:
            self.guesses.append(Guess(f"The column {assumed}", role=role))
        return values

    def _whole(self, cells: list[str]) -> list[str]:
        """Leave out what was cut short. A column that cannot do without it has been refused."""
        return [cell for cell in cells if not cell.endswith("+")] if self._table.is_padded else cells

    def _guess(self, role: str, what: str, flag: str = "--columns") -> None:
        self.guesses.append(Guess(f"The column {listed([self._layout[role].name])} {what}.", flag, role))

    def _fault(self, role: str, cell: str, cause: str) -> InputError:
        return self._table.fault(self._layout[role].name, cell, cause)


def _holds_names(role: str) -> bool:
    return not (role in (*MOMENTS, *LENGTHS, *COUNTS) or is_dimension(role))


def _filled(cells: Iterable[str], nothing: Collection[str] = ("",)) -> list[str]:
    """Return each different cell that has a value, in order."""
    return [cell for cell in dict.fromkeys(cells) if cell.lower() not in nothing]


def _scaled(values: dict[str, float], scale: float) -> dict[str, float]:
    return values if scale == 1 else {cell: round(value * scale, 6) for cell, value in values.items()}
