"""The report's charts, as SVG. Each takes the results on one cluster, in the order of `COLOURS`."""

import io
import math
import warnings
from collections.abc import Callable, Mapping, Sequence
from itertools import cycle
from typing import Any

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FixedLocator, MaxNLocator

from giveway_simulator._results.details import MAX_CHARTED_QUEUES, PERIODS, WAIT_FRACTIONS
from giveway_simulator._results.summary import Result, kept_details
from giveway_simulator._text import HOUR, number, printable, time_unit

# Okabe and Ito's colours, which stay apart for colour-blind readers.
COLOURS = ("#d55e00", "#0072b2", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000")
INK, GRID, GREY = "#39424e", "#e6e9ee", "#aab2bd"
WIDE, HALF = 10.4, 5.1
COLUMNS = 3
MAX_LABEL = 32
WAIT_TICKS = {0: "0", 10: "10 s", 60: "1 min", 600: "10 min", HOUR: "1 h", 86400: "1 day", 2592000: "30 days"}
STYLE: Any = {
    "svg.fonttype": "none",
    "svg.hashsalt": "giveway",
    "text.parse_math": False,  # a name may hold dollar signs
    "font.size": 9,
    "figure.constrained_layout.use": True,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "axes.axisbelow": True,
    "axes.edgecolor": GREY,
    "axes.titlesize": 9.5,
    "axes.titlelocation": "left",
    "grid.color": GRID,
    **dict.fromkeys(["text.color", "axes.labelcolor", "xtick.color", "ytick.color"], INK),
}


def as_svg(draw: Callable[..., Figure], *arguments: object) -> str:
    """Call `draw` in the report's style, and return its figure as an SVG element."""
    page = io.StringIO()
    with matplotlib.rc_context(), warnings.catch_warnings():
        matplotlib.rcdefaults()
        matplotlib.rcParams.update(STYLE)
        warnings.filterwarnings("ignore", "Glyph .* missing")  # the browser draws the text, in its own fonts
        no_metadata = dict.fromkeys(["Creator", "Date", "Format", "Type"])
        draw(*arguments).savefig(page, format="svg", metadata=no_metadata)
    return "<svg" + page.getvalue().partition("<svg")[2]


def loss_against_wait(rows: Sequence[tuple[Result, str]], unit: str) -> Figure:
    """Plot each policy's lost work against its mean wait, in its colour and with bars that span the seeds.

    The best are ringed, and joined by steps: whatever lies above and to the right of those is beaten.
    """
    figure = Figure((HALF, 3.3))
    axes = figure.subplots()
    name, length = time_unit(max(result.most.wait_mean for result, _ in rows))
    best = []
    for result, colour in sorted(rows, key=lambda row: row[1] != GREY):  # the grey ones go underneath
        figures = result.least, result.mean, result.most
        waits, losses = [one.wait_mean / length for one in figures], [one.lost / HOUR for one in figures]
        if len(result.seeds) > 1:
            axes.plot(waits[::2], [losses[1]] * 2, "|-", color=colour, clip_on=False)
            axes.plot([waits[1]] * 2, losses[::2], "_-", color=colour, clip_on=False)
        axes.plot(waits[1], losses[1], "o", color=colour, markersize=8, mec="white", clip_on=False, zorder=3)
        if result.best and len(rows) > 1:
            best.append((waits[1], losses[1]))
    if best:
        waits, losses = map(list, zip(*sorted(best), strict=True))
        axes.step(waits, losses, where="post", color=INK, linewidth=0.8, dashes=(4, 3), clip_on=False)
        axes.plot(waits, losses, "o", mec=INK, mfc="none", markersize=12, clip_on=False, zorder=4)
    axes.set_xlabel(f"mean wait ({name})")
    axes.set_ylabel(f"work lost ({_label(unit)}-hours)")
    axes.set_xlim(0, axes.dataLim.x1 * 1.12 or 1)
    axes.set_ylim(0, axes.dataLim.y1 * 1.12 or 1)
    _plain_numbers(axes)
    return figure


def wait_distribution(results: Sequence[Result]) -> Figure:
    """Plot the share of jobs that waited longer than each time, in the first seed."""
    figure = Figure((HALF, 3.3))
    axes = figure.subplots()
    longer = [100 * (1 - fraction) for fraction in WAIT_FRACTIONS]
    longest, highest = 60.0, 1.0
    for result, colour in zip(results, cycle(COLOURS)):
        waits = kept_details(result)[0].waits
        if waits:
            axes.step(waits, longer, where="post", color=colour, linewidth=1.6)
            longest, highest = max(longest, waits[-1]), max(highest, longer[max(waits.count(0) - 1, 0)])
    axes.set_xscale("symlog", linthresh=10, linscale=0.6)
    axes.set_xticks(list(WAIT_TICKS), WAIT_TICKS.values())
    axes.xaxis.set_minor_locator(FixedLocator([]))
    axes.set_xlim(0, longest * 1.3)
    axes.set_ylim(0, min(highest * 1.1, 102))
    axes.yaxis.set_major_formatter("{x:g}%")
    axes.set_xlabel("wait")
    axes.set_ylabel("jobs that waited longer")
    return figure


def usage(results: Sequence[Result], unit: str) -> Figure:
    """Plot each queue's usage and guarantee over time, in the first seed."""
    queues = list(dict.fromkeys(queue for result in results for queue in kept_details(result)[0].usage))
    queues = queues[:MAX_CHARTED_QUEUES]
    columns = 2 if len(queues) == 4 else min(len(queues), COLUMNS)
    rows = math.ceil(len(queues) / columns)
    figure = Figure((WIDE, 0.3 + 1.7 * rows))
    span = max(kept_details(result)[0].span for result in results)
    name, length = time_unit(span)
    for index, queue in enumerate(queues):
        axes = figure.add_subplot(rows, columns, index + 1)
        guarantees = {kept_details(result)[0].guarantees.get(queue) for result in results}
        for result, colour in zip(results, cycle(COLOURS)):
            details = kept_details(result)[0]
            if queue in details.usage:
                edges = [details.span * period / PERIODS / length for period in range(PERIODS + 1)]
                axes.stairs(details.usage[queue], edges, baseline=None, color=colour, linewidth=1, alpha=0.85)
                ink = INK if len(guarantees) == 1 else colour
                axes.axhline(
                    details.guarantees.get(queue, 0), color=ink, linewidth=1, dashes=(4, 3), zorder=3
                )
        axes.set_title(_label(queue))
        axes.set_xlim(0, span / length)
        axes.set_ylim(0, max(axes.dataLim.y1 * 1.08, 1))
        axes.yaxis.set_major_locator(MaxNLocator(4, integer=True))
        _plain_numbers(axes)
        if index % columns == 0:
            axes.set_ylabel(_label(unit))
        if index >= len(queues) - columns:
            axes.set_xlabel(f"time ({name})")
    return figure


def loss_per_queue(losses: Mapping[str, Sequence[float]], unit: str) -> Figure:
    """Plot each queue's lost work as bars. `losses` has each policy's loss, by queue."""
    policies = len(next(iter(losses.values())))
    figure = Figure((WIDE, 0.7 + len(losses) * (0.14 + 0.14 * policies)))
    axes = figure.subplots()
    height = 0.8 / policies
    for index, colour in zip(range(policies), cycle(COLOURS)):
        hours = [lost[index] / HOUR for lost in losses.values()]
        places = [row - 0.4 + height * (index + 0.5) for row in range(len(losses))]
        bars = axes.barh(places, hours, height * 0.9, color=colour)
        axes.bar_label(bars, [number(value) for value in hours], padding=3, fontsize=8)
    _plain_numbers(axes)
    axes.set_yticks(range(len(losses)), map(_label, losses))
    axes.set_ylim(len(losses) - 0.5, -0.5)
    axes.grid(axis="y", visible=False)
    axes.set_xlabel(f"work lost ({_label(unit)}-hours)")
    return figure


def _plain_numbers(axes: Axes) -> None:
    for axis in axes.xaxis, axes.yaxis:
        axis.set_major_formatter("{x:,.12g}")


def _label(name: str) -> str:
    text = printable(name)
    return text if len(text) <= MAX_LABEL else f"{text[: MAX_LABEL // 2]}…{text[1 - MAX_LABEL // 2 :]}"
