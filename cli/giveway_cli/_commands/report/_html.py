"""report.html: a journal's period as one page that opens offline."""

from collections.abc import Sequence
from importlib.resources import files
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

import jinja2

from giveway_cli._commands.report._tables import Contents, Plain
from giveway_cli._commands.report._times import figure, span
from giveway_cli._errors import writing
from giveway_cli._inputs.files import check_replaceable
from giveway_cli._text import printable

MAX_CHARTS = 24
HEIGHT = 100


class Chart(NamedTuple):
    """One queue's usage and guarantee, as SVG paths on which a step of time is 1 wide."""

    queue: str
    top: str
    width: int
    used: str
    guarantee: str


def write_page(folder: Path, title: str, summary: Plain, contents: Contents) -> Path:
    """Write the page into a folder, and return its path."""
    templates = jinja2.Environment(
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        finalize=lambda value: printable(value) if type(value) is str else value,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    source = (files("giveway_cli") / "_templates" / "report.html.in").read_text("utf-8")
    dimension, timeline = contents.dimension, summary["timeline"]
    busy = [row for row in summary["queues"] if row["used"].get(dimension) or row["guarantee"].get(dimension)]
    busy.sort(key=lambda row: -row["used"].get(dimension, 0))
    charts = [_chart(row["queue"], timeline["queues"][row["queue"]], dimension) for row in busy[:MAX_CHARTS]]
    page = templates.from_string(source).render(
        title=title,
        contents=contents,
        charts=charts,
        queues=len(busy),
        step=span(timeline["step"]),
        height=HEIGHT,
    )
    path = folder / "report.html"
    with writing(path):
        folder.mkdir(parents=True, exist_ok=True)
        check_replaceable(path, ())
        path.write_text(page, encoding="utf-8")
    return path


def _chart(queue: str, series: Plain, dimension: str) -> Chart:
    used, guarantee = series["used"][dimension], series["guarantee"][dimension]
    top = max(filter(None, used + guarantee), default=1)
    return Chart(
        queue, figure(top), len(used), _path(used, top, filled=True), _path(guarantee, top, filled=False)
    )


def _path(values: Sequence[float | None], top: float, *, filled: bool) -> str:
    """Return a line of steps, which breaks off where there is no value."""
    parts, x = [], 0
    for is_missing, stretch in groupby(values, lambda value: value is None):
        first = x
        for value, same in groupby(stretch):
            y, width = round(HEIGHT * (1 - (value or 0) / top), 1), len(list(same))
            if not is_missing:
                move = "" if x > first else f"M{x} {HEIGHT if filled else y}"
                parts.append(f"{move}V{y}h{width}")
            x += width
        if filled and not is_missing:
            parts.append(f"V{HEIGHT}Z")
    return "".join(parts)
