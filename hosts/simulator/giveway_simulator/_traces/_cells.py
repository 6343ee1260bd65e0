"""Numbers, moments and lengths of time as traces write them. Each raises ValueError with what it expected."""

import math
import re
from datetime import UTC, datetime

_LARGEST = 1e19  # Nanoseconds since 1970 are less.
_MOST_KILLS = 100 * 365 * 86400
_LARGEST_AMOUNT = 10**12

_DECIMAL_COMMA = re.compile(r"[+-]?(\d+|\d{1,3}(\.\d{3})+)(,\d+)?([eE][+-]?\d+)?")
_CLOCK = re.compile(r"(?:(\d{1,6})-)?(\d{1,8}):([0-5]\d):([0-5]\d(?:\.\d+)?)")
_YEAR_FIRST = re.compile(r"(?P<year>\d{4})[-/](?P<month>\d\d?)[-/](?P<day>\d\d?)")
_DAY_FIRST = re.compile(r"(?P<day>\d\d?)\.(?P<month>\d\d?)\.(?P<year>\d{4})")
_SLASHED = re.compile(r"\d\d?[/-]\d\d?[/-]\d\d")


def may_be_thousands(text: str) -> bool:
    """Say whether a number's commas could be separators of thousands."""
    return re.fullmatch(r"[+-]?[1-9]\d{0,2}(,\d{3})+(\.\d+)?", text) is not None


def with_decimal_point(text: str) -> str:
    """Rewrite a number such as 1.234,5. Anything else is left for its parser to judge."""
    return text.replace(".", "").replace(",", ".") if _DECIMAL_COMMA.fullmatch(text) else text


def number(text: str) -> float:
    """Read a finite number."""
    try:
        value = float(text)
    except ValueError:
        raise ValueError("expected a number, with no unit and no separator of thousands") from None
    if not abs(value) < _LARGEST:
        raise ValueError(f"expected a finite number below {_LARGEST:.0e}")
    return value


def whole(text: str) -> int:
    """Read a whole number."""
    value = number(text)
    if not value.is_integer():
        raise ValueError("expected a whole number")
    return int(value)


def amount(text: str, scale: float) -> int:
    """Read an amount of a resource. A part of a unit takes the whole unit."""
    value = math.ceil(round(number(text) * scale, 9))
    if value > _LARGEST_AMOUNT:
        raise ValueError(f"expected at most {_LARGEST_AMOUNT:.0e}")
    return value


def length(text: str, scale: float) -> float:
    """Read a number or `[D-]HH:MM:SS`, as seconds."""
    if ":" not in text:
        value = seconds(text, scale)
    elif clock := _CLOCK.fullmatch(text):
        days, hours, minutes, rest = map(float, clock.groups("0"))
        value = ((days * 24 + hours) * 60 + minutes) * 60 + rest
    else:
        raise ValueError("expected a number or [D-]HH:MM:SS")
    if value > _MOST_KILLS:
        raise ValueError("expected less than 100 years; give the unit, as in --columns duration=COLUMN:ms")
    return value


def seconds(text: str, scale: float) -> float:
    """Read a number of some unit of time, as seconds."""
    return number(text) if scale == 1 else round(number(text) * scale, 6)


def is_number(text: str) -> bool:
    """Say whether a cell is a number, with either decimal mark."""
    return re.fullmatch(r"[+-]?\d*[.,]?\d+([eE][+-]?\d+)?", text[:40]) is not None


def is_date(text: str) -> bool:
    """Say whether a cell is meant as a date or a time of day, well written or not."""
    return ":" in text or any(form.match(text) for form in (_YEAR_FIRST, _DAY_FIRST, _SLASHED))


def moment(text: str) -> float:
    """Read a date and time, as seconds since 1970. Without a zone it is UTC."""
    try:
        when = datetime.fromisoformat(text)
    except ValueError:
        when = _other_datetime(text)
    return (when if when.tzinfo else when.replace(tzinfo=UTC)).timestamp()


def _other_datetime(text: str) -> datetime:
    """Read the forms of a date and time that `fromisoformat` refuses."""
    if _SLASHED.match(text):
        raise ValueError("either the day or the month could be first; write it as 2017-10-09 07:01:55")
    if date := _YEAR_FIRST.match(text) or _DAY_FIRST.match(text):
        time = text[date.end() :].upper().lstrip("T ").removesuffix("UTC").rstrip()
        for form in ("%H:%M:%S", "%H:%M", "%H:%M:%S.%f", "%H:%M:%S%z", "%H:%M:%S.%f%z", "%I:%M:%S %p", ""):
            try:
                return datetime.strptime(
                    f"{date['year']}-{date['month']}-{date['day']}T{time}", f"%Y-%m-%dT{form}"
                )
            except ValueError:
                continue
    raise ValueError("expected a time such as 2017-10-09 07:01:55")
