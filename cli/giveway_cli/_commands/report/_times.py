"""Times as `giveway report` takes and shows them. A live host's clock counts seconds from 1970."""

import re
import time
from datetime import datetime

import click

UNITS = {"w": 7 * 86400, "d": 86400, "h": 3600, "m": 60, "s": 1}


def as_time(context: click.Context, option: click.Parameter, text: str | None) -> float | None:
    """Read a date, a date with a time, a span before now, or `@` and the seconds of the journal's clock."""
    if text is None:
        return None
    if ago := re.fullmatch(r"([0-9]{1,9}(?:\.[0-9]+)?) ?([wdhms])(?: ago)?", text.strip()):
        return time.time() - float(ago[1]) * UNITS[ago[2]]
    if seconds := re.fullmatch(r"@(-?[0-9]{1,18}(?:\.[0-9]+)?)", text.strip()):
        return float(seconds[1])
    try:
        return datetime.fromisoformat(text.strip()).timestamp()
    except (ValueError, OverflowError, OSError):
        forms = "2027-01-19, 2027-01-19T09:30, 7d or @1800000000"
        raise click.BadParameter(f"expected a time such as {forms}, found {text!r}") from None


def moment(seconds: float) -> str:
    """Write a time with its weekday, in the local zone."""
    try:
        return datetime.fromtimestamp(seconds).astimezone().strftime("%a %Y-%m-%d %H:%M:%S %Z")
    except (ValueError, OverflowError, OSError):
        return f"@{seconds}"


def span(seconds: float | None) -> str:
    """Write a length of time in the largest unit of which there are at least two."""
    if seconds is None:
        return "-"
    units = ("days", 86400), ("h", 3600), ("min", 60)
    name, length = next((unit for unit in units if seconds >= 2 * unit[1]), ("s", 1))
    return f"{figure(seconds / length)} {name}"


def figure(value: float) -> str:
    """Write a number to three significant digits, or whole from 100 up."""
    return f"{value:,.0f}" if abs(value) >= 100 else f"{round(value, 3):.3g}"
