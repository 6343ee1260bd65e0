"""A sweep for a person: a table for each size of cluster, and what was assumed."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from giveway_simulator import Candidate, Figures, Result, Workload

from ._page import Page, Row
from ._simulate_outputs import REPORT, RUNS
from ._text import amounts, counted, seconds

HEADERS = ["policy", "lost", "wait", "wait p95", "delay", "kills", "futile"]
ENOUGH_KILLS = 30
HOUR = 3600


def show_results(
    results: Sequence[Result],
    *,
    unit: str,
    notes: Sequence[str],
    assumed: Sequence[tuple[str, str]],
    out: Path | None,
) -> None:
    page = Page()
    for note in notes:
        page.say(note)
    for nodes in dict.fromkeys(result.nodes for result in results):
        page.heading(f"On {counted(nodes, 'node')}")
        page.table(HEADERS, [row for result in results if result.nodes == nodes for row in _rows(result)])
    page.say(
        f"Lost work is in {unit}-hours, and times in seconds. "
        "Waits are of jobs that arrived within their queue's guarantee; delay is of all.",
        style="dim",
    )
    if assumed:
        page.heading("Assumed")
        width = max(len(flag) for _, flag in assumed) + 2
        for sentence, flag in assumed:
            page.say(flag.ljust(width) + sentence, indent=2, hang=width)
    page.blank()
    page.say(f"Wrote {out / REPORT} and {out / RUNS}." if out else "For a report with charts, add --out DIR.")
    page.show()


def notes_on(
    workload: Workload,
    candidates: Sequence[Candidate],
    results: Sequence[Result],
    *,
    checkpoint: float,
    restart: float,
) -> list[str]:
    """What was replayed, what was left out, and whether the figures are enough to judge by."""
    queues = counted(len(candidates[0].leaves), "queue")
    jobs = counted(max(result.jobs for result in results), "job")
    saving = f"a checkpoint every {seconds(checkpoint)} s" if checkpoint else "no checkpoints"
    graces = " or ".join(map(seconds, sorted({candidate.policy["grace"] for candidate in candidates})))
    return [
        f"{jobs} in {queues}, on nodes of {amounts(workload.node)}, with {saving}, {seconds(restart)} s to "
        f"restart, {graces} s of grace and {counted(len(results[0].seeds), 'seed')}.",
        *(f"Dropped {counted(count, 'row')}: {why}." for why, count in workload.dropped.items()),
        *dict.fromkeys(_cautions(results)),
    ]


def _cautions(results: Sequence[Result]) -> Iterator[str]:
    for result in results:
        nodes = counted(result.nodes, "node")
        if result.never_fit:
            yield f"{counted(result.never_fit, 'job')} can never fit on {nodes} under {result.policy}."
        if unfinished := result.jobs - int(result.least.finished):
            yield f"{counted(unfinished, 'job')} never finished on {nodes} under {result.policy}."
        if result.jobs and not result.most.entitled:
            yield f"No job arrived within its guarantee on {nodes} under {result.policy}: there are no waits."
    smallest = min(result.nodes for result in results)
    if smallest > 1 and max(result.mean.kills for result in results) < ENOUGH_KILLS:
        yield f"There are too few kills to judge by. Try a smaller cluster: --nodes {smallest * 3 // 4}."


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
