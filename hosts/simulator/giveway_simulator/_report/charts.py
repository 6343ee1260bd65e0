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

from giveway_simulator._results.details import MAX_CHARTED_QUEUES, PERIODS, WAIT_FRACTIONS, Details
from giveway_simulator._results.sizes import SizeClass
from giveway_simulator._results.summary import Result, kept_details
from giveway_simulator._text import HOUR, number, printable, time_unit

Lines = Callable[[Details], tuple[Mapping[str, Sequence[float]], Mapping[str, float]]]
"""Gives a replay's value in each period and the level to compare it with, both by queue."""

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
    _wait_axis(axes, longest * 1.3)
    axes.set_ylim(0, min(highest * 1.1, 102))
    axes.yaxis.set_major_formatter("{x:g}%")
    axes.set_xlabel("wait")
    axes.set_ylabel("jobs that waited longer")
    return figure


def waits_by_size(results: Sequence[Result], unit: str) -> Figure:
    """Plot the mean and the longest wait of each class of job sizes, in the first seed."""
    classes = kept_details(results[0])[0].sizes
    figure = Figure((WIDE, 0.9 + len(classes) * (0.22 + 0.04 * len(results))))
    means, longest = figure.subplots(1, 2, sharey=True)
    for index, (result, colour) in enumerate(zip(results, cycle(COLOURS))):
        shift = 0.6 * ((index + 0.5) / len(results) - 0.5)
        for row, each in enumerate(kept_details(result)[0].sizes):
            if each.started:
                for axes, wait in (means, each.mean_wait), (longest, each.longest_wait):
                    axes.plot(wait, row + shift, "o", color=colour, markersize=6, mec="white", clip_on=False)
    for axes, name in (means, "mean wait"), (longest, "longest wait"):
        _wait_axis(axes, max(60.0, longest.dataLim.x1) * 2)
        axes.set_xlabel(name)
    means.set_yticks(range(len(classes)), map(_size_label, classes))
    means.set_ylim(len(classes) - 0.5, -0.5)
    means.set_title(f"size ({_label(unit)})")
    return figure


def usage(results: Sequence[Result], unit: str) -> Figure:
    """Plot each queue's usage and guarantee over time, in the first seed."""
    figure, panels = _over_time(results, _label(unit), lambda details: (details.usage, details.guarantees))
    for axes in panels:
        axes.set_ylim(0, max(axes.dataLim.y1 * 1.08, 1))
        axes.yaxis.set_major_locator(MaxNLocator(4, integer=True))
    return figure


def usage_against_share(results: Sequence[Result]) -> Figure:
    """Plot each queue's part of the work so far, and its share, in the first seed."""
    figure, panels = _over_time(
        results, "of the work so far", lambda details: (details.parts, details.shares)
    )
    for axes in panels:
        axes.set_ylim(0, max(axes.dataLim.y1 * 1.08, 0.01))
        axes.yaxis.set_major_locator(MaxNLocator(4))
        axes.yaxis.set_major_formatter(lambda part, _: f"{100 * part:.3g}%")
    return figure


def _over_time(results: Sequence[Result], label: str, lines: Lines) -> tuple[Figure, Sequence[Axes]]:
    """Plot a panel for each queue, with a line for each policy and a dashed level to compare it with."""
    everyone = [kept_details(result)[0] for result in results]
    queues = list(dict.fromkeys(queue for details in everyone for queue in details.usage))[
        :MAX_CHARTED_QUEUES
    ]
    columns = 2 if len(queues) == 4 else min(len(queues), COLUMNS)
    rows = math.ceil(len(queues) / columns)
    figure = Figure((WIDE, 0.3 + 1.7 * rows))
    span = max(details.span for details in everyone)
    name, length = time_unit(span)
    for index, queue in enumerate(queues):
        axes = figure.add_subplot(rows, columns, index + 1)
        is_one_level = len({lines(details)[1].get(queue) for details in everyone}) == 1
        for details, colour in zip(everyone, cycle(COLOURS)):
            series, levels = lines(details)
            if queue in series:
                edges = [details.span * period / PERIODS / length for period in range(PERIODS + 1)]
                axes.stairs(series[queue], edges, baseline=None, color=colour, linewidth=1, alpha=0.85)
                ink = INK if is_one_level else colour
                axes.axhline(levels.get(queue, 0), color=ink, linewidth=1, dashes=(4, 3), zorder=3)
        axes.set_title(_label(queue))
        axes.set_xlim(0, span / length)
        _plain_numbers(axes)
        if index % columns == 0:
            axes.set_ylabel(label)
        if index >= len(queues) - columns:
            axes.set_xlabel(f"time ({name})")
    return figure, figure.axes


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


def _wait_axis(axes: Axes, end: float) -> None:
    axes.set_xscale("symlog", linthresh=10, linscale=0.6)
    axes.set_xticks(list(WAIT_TICKS), WAIT_TICKS.values())
    axes.xaxis.set_minor_locator(FixedLocator([]))
    axes.set_xlim(0, end)


def _size_label(sizes: SizeClass) -> str:
    span = f"{sizes.least:,}" if sizes.least == sizes.most else f"{sizes.least:,} to {sizes.most:,}"
    return f"{span} ({sizes.jobs:,} job{'' if sizes.jobs == 1 else 's'})"


def _plain_numbers(axes: Axes) -> None:
    for axis in axes.xaxis, axes.yaxis:
        axis.set_major_formatter("{x:,.12g}")


def _label(name: str) -> str:
    text = printable(name)
    return text if len(text) <= MAX_LABEL else f"{text[: MAX_LABEL // 2]}…{text[1 - MAX_LABEL // 2 :]}"
