"""The text that `giveway simulate` prints."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from giveway_cli._commands.simulate._folder import REPORT, RUNS
from giveway_cli._output.page import Page, Row
from giveway_cli._text import counted
from giveway_simulator import Assumption, Figures, Result

HEADERS = ["policy", "lost", "wait", "wait p95", "delay", "kills", "futile"]
HOUR = 3600


def show_results(
    results: Sequence[Result],
    *,
    unit: str,
    notes: Sequence[str],
    assumed: Sequence[Assumption],
    out: Path | None,
) -> None:
    """Print the notes, a table for each size of cluster, and what was assumed."""
    page = Page()
    for note in notes:
        page.paragraph(note)
    for nodes in dict.fromkeys(result.nodes for result in results):
        page.heading(f"On {counted(nodes, 'node')}")
        page.table(HEADERS, [row for result in results if result.nodes == nodes for row in _rows(result)])
    page.paragraph(
        f"Lost work is in {unit}-hours, and times in seconds. "
        "Waits are of jobs that arrived within their queue's guarantee; delay is of all.",
        style="dim",
    )
    if assumed:
        page.heading("Assumed")
        width = max(len(each.flag) for each in assumed) + 2
        for each in assumed:
            page.paragraph(each.flag.ljust(width) + each.sentence, indent=2, hang=width)
    page.blank()
    page.paragraph(
        f"Wrote {out / REPORT} and {out / RUNS}." if out else "For a report with charts, add --out DIR."
    )
    page.show()


def _rows(result: Result) -> Iterator[Row]:
    yield Row(result.policy, _cells(result.mean))
    if len(result.seeds) > 1:
        yield Row("  least", _cells(result.least), style="dim")
        yield Row("  most", _cells(result.most), style="dim")


def _cells(figures: Figures) -> list[str]:
    amounts = figures.lost / HOUR, figures.wait_mean, figures.wait_p95, figures.delay_mean
    counts = figures.kills, figures.futile_kills
    return [
        *(f"{amount:,.1f}" for amount in amounts),
        *(f"{count:,.1f}".removesuffix(".0") for count in counts),
    ]
