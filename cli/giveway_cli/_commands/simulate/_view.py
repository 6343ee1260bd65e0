"""The text that `giveway simulate` prints."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from giveway_cli._commands.simulate._choices import Choice
from giveway_cli._commands.simulate._folder import REPORT, RUNS, PolicyFiles
from giveway_cli._output.page import Page, Row
from giveway_cli._text import counted
from giveway_simulator import Assumption, Figures, Result

HEADERS = ["lost", "wait", "wait p95", "delay", "kills", "futile"]
MOVE_HEADERS = ["moves", "lost in moves"]
HOUR = 3600


def show_results(
    choices: Sequence[Choice],
    results: Sequence[Result],
    policy_files: PolicyFiles,
    *,
    unit: str,
    notes: Sequence[str],
    assumed: Sequence[Assumption],
    out: Path | None,
) -> None:
    """Print the notes, a table for each size of cluster, what was assumed, and what was written."""
    page = Page()
    for note in notes:
        page.paragraph(note)
    # One policy with many values is named once, so that each row fits on a line.
    is_one_policy = bool(choices[0].changes) and len({choice.base for choice in choices}) == 1
    names = {
        choice.fitted.name: " ".join([*([] if is_one_policy else [choice.base]), *_short(choice.changes)])
        for choice in choices
    }
    is_marked = len(names) > 1
    for nodes in dict.fromkeys(result.nodes for result in results):
        page.heading(f"On {counted(nodes, 'node')}" + (f", under {choices[0].base}" if is_one_policy else ""))
        _table(page, [result for result in results if result.nodes == nodes], names, is_marked=is_marked)
    page.paragraph(
        f"Lost work is in {unit}-hours, and times in seconds. "
        "Waits are of jobs that arrived within their queue's guarantee; delay is of all."
        + (
            " * marks the best: no other row of its table beats it in both lost and wait."
            if is_marked
            else ""
        ),
        style="dim",
    )
    if assumed:
        page.heading("Assumed")
        width = max(len(each.flag) for each in assumed) + 2
        for each in assumed:
            page.paragraph(each.flag.ljust(width) + each.sentence, indent=2, hang=width)
    page.blank()
    if not out:
        page.paragraph("For a report with charts, add --out DIR.")
    else:
        page.paragraph(f"Wrote {out / REPORT} and {out / RUNS}.")
        for (policy, nodes), name in policy_files.items():
            page.paragraph(f"Wrote {out / name}: {names[policy]}, on {counted(nodes, 'node')}.", hang=2)
    page.show()


def _short(changes: Mapping[str, str]) -> list[str]:
    """Write each change with the last part of its key, or with all of it where that is not enough."""
    ends = [key.rpartition(".")[2] for key in changes]
    return [
        f"{end if ends.count(end) == 1 and key.startswith(('plugins.', 'yarn.')) else key}={value}"
        for end, (key, value) in zip(ends, changes.items(), strict=True)
    ]


def _table(page: Page, results: Sequence[Result], names: Mapping[str, str], *, is_marked: bool) -> None:
    has_unfinished = any(result.least.finished < result.jobs for result in results)
    has_moves = any(result.most.moves for result in results)
    headers = ["policy", *HEADERS, *MOVE_HEADERS * has_moves]
    headers += [*["finished"] * has_unfinished, *["best"] * is_marked]
    rows = []
    for result in results:
        for label, figures in _lines(result):
            amounts = figures.lost / HOUR, figures.wait_mean, figures.wait_p95, figures.delay_mean
            cells = [f"{amount:,.1f}" for amount in amounts]
            cells += [_count(figures.kills), _count(figures.futile_kills)]
            cells += [_count(figures.moves), f"{figures.lost_in_moves / HOUR:,.1f}"] * has_moves
            cells += [_count(figures.finished)] * has_unfinished
            cells += ["*" if result.best and not label else ""] * is_marked
            rows.append(Row(label or names[result.policy], cells, style="dim" if label else ""))
    page.table(headers, rows)


def _count(mean: float) -> str:
    return f"{mean:,.1f}".removesuffix(".0")


def _lines(result: Result) -> Iterator[tuple[str, Figures]]:
    yield "", result.mean
    if len(result.seeds) > 1:
        yield "  least", result.least
        yield "  most", result.most
