"""Names and numbers as the report and runs.csv show them."""

HOUR = 3600
TIME_UNITS = (("days", 86400), ("h", HOUR), ("min", 60), ("s", 1))


def printable(text: str) -> str:
    """Spell out control characters and lone surrogates."""
    if text.isprintable():
        return text
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)


def number(value: float) -> str:
    """Format a number to three significant digits, or as a whole number from 100 up."""
    return f"{value:,.0f}" if value >= 100 else f"{round(value, 3):.3g}"


def time_unit(seconds: float) -> tuple[str, int]:
    """Return the largest unit of which there are at least two, and its seconds."""
    return next((unit for unit in TIME_UNITS if seconds >= 2 * unit[1]), TIME_UNITS[-1])


def duration(seconds: float) -> str:
    name, length = time_unit(seconds)
    return f"{number(seconds / length)} {name}"
