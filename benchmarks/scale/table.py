"""Rows as a Markdown table, a line at a time, since a run takes minutes."""

from .rows import Row

COLUMNS = {"Row": -30, "giveway": 11, "Against": -32, "Ratio": 13, "Bar": 10, "Met": -3, "Victims": 15}


def heading() -> str:
    rules = ["-" * -width if width < 0 else "-" * (width - 1) + ":" for width in COLUMNS.values()]
    return f"{_line(*COLUMNS)}\n{_line(*rules)}"


def line(name: str, row: Row) -> str:
    against = ratio = met = ""
    if row.base:
        against = f"{row.base_name}: {_amount(row.base, row.unit)}"
        ratio = _times(row.figure / row.base, row.bar)
        met = "yes" if row.figure <= row.bar * row.base else "no"
    name = f"{name}, {row.detail}" if row.detail else name
    return _line(
        name, _amount(row.figure, row.unit), against, ratio, _times(row.bar, row.bar), met, row.victims
    )


def _line(*cells: str) -> str:
    padded = (
        cell.ljust(-width) if width < 0 else cell.rjust(width)
        for cell, width in zip(cells, COLUMNS.values(), strict=True)
    )
    return f"| {' | '.join(padded)} |"


def _times(ratio: float, bar: float) -> str:
    """Turned over where the bar is to be faster, and giveway is."""
    return f"{1 / ratio:.3g}x faster" if bar < 1 and 0 < ratio < 1 else f"{ratio:.3g}x"


def _amount(amount: float, unit: str) -> str:
    if unit == "B":
        return f"{amount / 1e6:.1f} MB"
    return f"{amount * 1e3:,.1f} ms" if amount >= 1e-4 else f"{amount * 1e6:.1f} us"
