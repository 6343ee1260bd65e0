"""Dates and times as traces write them, as seconds since 1970. One without a zone is in UTC."""

import re
from collections.abc import Collection, Mapping
from contextlib import suppress
from datetime import UTC, datetime
from functools import lru_cache

from giveway_simulator._traces._numbers import is_number

_ORDERS = ("day-first", "month-first")
_EPOCH = datetime(1970, 1, 1)
_NO_DATE = datetime(1, 1, 1)
_EXPECTED = "expected a time such as 2017-10-09 07:01:55"
_DATE = re.compile(r"[:/]|\d[-T]\d|\d\.\d\d?\.\s?\d|\d[ .-]+[A-Za-z]{3}|[A-Za-z]{3}[ .-]+\d")
_DAY_AND_MONTH = re.compile(r"(?<![\d:./-])(\d\d?)([./-]) ?(\d\d?)\2 ?(\d{4}|\d\d)(?![\d:])")
_MINUTES = re.compile(r"(?<=\d):([0-5]\d)(?::([0-5]\d))?(?!\d)")
_OFFSET = re.compile(r":\d\d(?:[.,]\d+)?\s*(?:[AP]M\s*)?(?:Z|UTC|GMT|[+-]\d\d)", re.IGNORECASE)
_NAME_BEFORE_OFFSET = re.compile(r"(?:UTC|GMT)\s*(?=[+-]\d)", re.IGNORECASE)
_NAME_AFTER_OFFSET = re.compile(r"([+-]\d\d:?\d\d) (?:[A-Z]{3,5}|\([\w ]+\))$")


def is_date(text: str) -> bool:
    """Say whether a cell is meant as a date or a time of day, well written or not."""
    return _DATE.search(text) is not None


def has_zone(text: str) -> bool:
    """Say whether a time states its zone."""
    return _OFFSET.search(text) is not None


def has_short_year(text: str) -> bool:
    """Say whether a date is three numbers of two digits, of which the year could also be the first."""
    date = _DAY_AND_MONTH.search(text)
    return date is not None and len(date[1]) == len(date[4]) == 2


def plain_dates(cells: Collection[str]) -> dict[str, float] | None:
    """Read cells quickly if all are in the form of ISO 8601, without a zone."""
    try:
        return {cell: (datetime.fromisoformat(cell) - _EPOCH).total_seconds() for cell in cells}
    except (ValueError, TypeError):
        return None


def compact_dates(cells: Collection[str]) -> dict[str, float] | None:
    """Read cells such as 20171009070155, if all are such dates of recent years."""
    if all(re.fullmatch(r"(199\d|20[0-4]\d)\d{4}(\d{4}|\d{6})?", cell) for cell in cells):
        with suppress(ValueError):
            return {
                cell: _seconds(datetime.fromisoformat(f"{cell[:8]}T{cell[8:] or '00'}")) for cell in cells
            }
    return None


def date_readings(text: str) -> Mapping[str, float]:
    """Return a time's value for each order of day and month in which it can be read."""
    # The offset says it all. dateutil would take UTC+2 for two hours behind, as POSIX does.
    text = _NAME_AFTER_OFFSET.sub(r"\1", _NAME_BEFORE_OFFSET.sub("", text))
    if is_number(text) or len(text) > 60:
        raise ValueError(_EXPECTED)
    with suppress(ValueError):
        return dict.fromkeys(_ORDERS, _seconds(datetime.fromisoformat(text)))
    # dateutil is slow, so it is asked only once for each hour.
    clock = _MINUTES.search(text)
    if not clock:
        return _readings(text)
    past = 60 * int(clock[1]) + int(clock[2] or 0)
    hour = text[: clock.start()] + ":00:00" + text[clock.end() :]
    return {order: value + past for order, value in _readings(hour).items()}


@lru_cache(maxsize=4096)
def _readings(text: str) -> Mapping[str, float]:
    date = _DAY_AND_MONTH.search(text)
    if not date:
        return dict.fromkeys(_ORDERS, _seconds(_parse(text, day_first=False)))
    # dateutil takes the other order if the one that it is given does not fit.
    day_first, month_first = _parse(text, day_first=True), _parse(text, day_first=False)
    numbers = int(date[1]), int(date[3])
    readings = {}
    if (day_first.day, day_first.month) == numbers:
        readings["day-first"] = _seconds(day_first)
    if (month_first.month, month_first.day) == numbers:
        readings["month-first"] = _seconds(month_first)
    if not readings:
        raise ValueError(_EXPECTED)
    return readings


def _parse(text: str, *, day_first: bool) -> datetime:
    from dateutil import parser  # Slow to import, and few traces need it.

    try:
        when = parser.parse(text, default=_NO_DATE, dayfirst=day_first, tzinfos=_offset)
        when.utcoffset()  # which fails if it is a day or more
    except _NamedZoneError as error:
        raise ValueError(f"zones share names such as {error}; write the offset, as in +02:00") from None
    except (ValueError, ArithmeticError):
        raise ValueError(_EXPECTED) from None
    if when.year < 1000:
        raise ValueError(_EXPECTED)
    return when


class _NamedZoneError(Exception):
    """A zone is given by its name alone."""


def _offset(name: str | None, offset: int | None) -> int | None:
    """Give dateutil a zone's offset, lest it look for the name among this machine's zones."""
    if name and offset is None:
        raise _NamedZoneError(name)
    return offset


def _seconds(when: datetime) -> float:
    return (when if when.tzinfo else when.replace(tzinfo=UTC)).timestamp()
