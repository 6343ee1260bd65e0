"""Numbers and lengths of time as traces write them. Each reader raises ValueError with what it expected."""

import re
from collections.abc import Collection
from contextlib import suppress

_LARGEST = 1e19  # Nanoseconds since 1970 are less.
_LOCALES = {"point": "en", "comma": "de"}
_NUMBER = re.compile(r"[+-]?\d*[.,]?\d+([eE][+-]?\d+)?")
_MAY_BE_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2}\.\d{3}")
_SPACE_IN_THOUSANDS = re.compile(r"(?<=\d)[\s'\N{RIGHT SINGLE QUOTATION MARK}](?=\d{3}(?!\d))")
# Days come first as Slurm, pandas and Python write them.
_CLOCK = re.compile(r"(?:(\d{1,6})(?:-| days?,? ))?(\d{1,8}):([0-5]\d):([0-5]\d(?:[.,]\d+)?)")


def is_number(text: str) -> bool:
    """Say whether a cell is a number, with either decimal mark."""
    return _NUMBER.fullmatch(text[:40]) is not None


def plain_numbers(cells: Collection[str], *, has_point: bool) -> dict[str, float] | None:
    """Read cells quickly if they are as Python writes numbers, and if it is plain what their points mean.

    That is so if the file `has_point` as its decimal mark, or if some point cannot separate thousands.
    """
    try:
        values = dict(zip(cells, map(float, cells), strict=True))
    except ValueError:
        return None
    pointed = [] if has_point else [cell for cell in cells if "." in cell]
    if pointed and all(map(_MAY_BE_THOUSANDS.fullmatch, pointed)):
        return None
    return values if all(abs(value) < _LARGEST for value in values.values()) else None


def number_readings(text: str) -> dict[str, float]:
    """Return a number's value for each decimal mark with which it can be read."""
    from babel.numbers import parse_decimal  # Slow to import, and few traces need it.

    text = _SPACE_IN_THOUSANDS.sub("", text)
    readings = {}
    for mark, locale in _LOCALES.items():
        with suppress(ValueError, ArithmeticError):
            # Babel's check of the groups is slow on a vast exponent.
            if len(text) < 60 and not re.search(r"[eE][+-]?\d{4}|\s", text):
                readings[mark] = float(parse_decimal(text, locale, strict=True))
    if not readings:
        raise ValueError("expected a number, with no unit")
    if not all(abs(value) < _LARGEST for value in readings.values()):
        raise ValueError(f"expected a finite number below {_LARGEST:.0e}")
    return readings


def mebibytes(text: str) -> float | None:
    """Read memory with its own unit, such as 16G or 1.5 GiB. Return None for anything else."""
    found = re.fullmatch(r"(\d{1,15}(?:\.\d\d?)?) ?([KMGT])I?B?", text.upper())
    return float(found[1]) * 1024.0 ** ("KMGT".index(found[2]) - 1) if found else None


def clock_seconds(text: str) -> float:
    """Read `[D-]HH:MM:SS` as seconds."""
    if clock := _CLOCK.fullmatch(text):
        days, hours, minutes, seconds = (float(part.replace(",", ".")) for part in clock.groups("0"))
        return ((days * 24 + hours) * 60 + minutes) * 60 + seconds
    if re.fullmatch(r"\d+:\d\d", text):
        raise ValueError("it could be hours and minutes, or minutes and seconds; write it as HH:MM:SS")
    raise ValueError("expected a number or [D-]HH:MM:SS")
