"""Telling from the size of times whether they count from 1970, and in which unit."""

from collections.abc import Collection, Mapping

from giveway import InputError
from giveway_simulator._traces._table import Column, Table, listed

_DAY = 86400
_DECADES = 30 * 365 * _DAY
_SECOND_OF_1990, _SECOND_OF_2050 = 631_152_000, 2_524_608_000
_DAY_OF_1990, _DAY_OF_2050 = 32874, 54789
_SCALES = {"s": 1, "ms": 1e-3, "us": 1e-6, "ns": 1e-9}
_WORDS = {"s": "seconds", "ms": "milliseconds", "us": "microseconds", "ns": "nanoseconds"}


def unit_of(table: Table, role: str, column: Column, times: Mapping[str, float]) -> tuple[float, str]:
    """Return what turns the times in a column's cells into seconds, and what that assumes, if anything."""
    positive = [time for time in times.values() if time > 0] or [0]
    low, high = _middle(positive)
    unit = _unit_since_1970(low)
    if unit and unit == _unit_since_1970(high) and (not column.usual or _unit_since_1970(min(positive))):
        for cell in (min(times, key=lambda cell: times[cell] or low), max(times, key=times.__getitem__)):
            if _unit_since_1970(times[cell]) not in (unit, None):
                cause = f"the other times are {_WORDS[unit]} since 1970; write all in one unit"
                raise table.fault(column.name, cell, cause)
        return _SCALES[unit], "" if unit == "s" else f"is in {_WORDS[unit]} since 1970"
    if column.usual:
        return _SCALES[column.usual], f"is in {_WORDS[column.usual]}"
    name = listed([column.name])
    advice = f"give its unit, as in --columns {role}={name}"
    if high - low > _DECADES or low > _SECOND_OF_2050:
        raise InputError(f"{name} would run over decades if all of it were in seconds; {advice}:ms")
    if low <= _DAY_OF_1990 or high >= _DAY_OF_2050:
        return 1, ""
    if any(time % 1 for time in positive):
        raise InputError(
            f"{name} may hold a spreadsheet's day numbers rather than seconds; {advice}:d or {role}={name}:s"
        )
    return 1, "is in seconds, and not a spreadsheet's day numbers"


def may_be_seconds(times: Mapping[str, float]) -> bool:
    """Say whether all of some numbers could be seconds since 1970."""
    return _unit_since_1970(min(times.values())) == _unit_since_1970(max(times.values())) == "s"


def first_rounded(times: Mapping[str, float]) -> str | None:
    """Return the first time since 1970 that has lost its last digits, as a spreadsheet's 1.70E+09 has."""
    short = (cell for cell in times if "e" in cell.lower() and len(cell) <= len("1.2345678E+09"))
    return next((cell for cell in short if _unit_since_1970(times[cell])), None)


def without_nevers(times: Mapping[str, float]) -> Mapping[str, float]:
    """Leave out a time of about 0 among recent ones, which is how programs write "never"."""
    if min(times.values()) >= _DAY:
        return times
    later = {cell: time for cell, time in times.items() if time >= _DAY}
    return later if len(later) > 1 and min(later.values()) > _SECOND_OF_1990 else times


def is_never(start: float, end: float) -> bool:
    """Say whether a start is about 0 though its end is recent."""
    return start < _DAY and end > _SECOND_OF_1990


def _unit_since_1970(time: float) -> str | None:
    """Return the unit in which a number is a time between 1990 and 2050."""
    return next(
        (unit for unit, scale in _SCALES.items() if _SECOND_OF_1990 < time * scale < _SECOND_OF_2050), None
    )


def _middle(values: Collection[float]) -> tuple[float, float]:
    """Return the range of the values without the outer tenths, so that no single one decides anything."""
    ordered = sorted(values)
    outer = max(len(ordered) // 10, 1 if len(ordered) > 3 else 0)
    return ordered[outer], ordered[-1 - outer]
