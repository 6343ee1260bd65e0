"""report.html: a sweep as one page that opens offline."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from statistics import fmean
from typing import Any

from giveway_simulator._results.details import MAX_CHARTED_QUEUES
from giveway_simulator._results.summary import Result, kept_details, require_details
from giveway_simulator._text import HOUR, duration, number, printable
from giveway_simulator._workload.assumptions import Assumption


def write_report(
    path: Path | str,
    results: Sequence[Result],
    *,
    title: str,
    unit: str,
    notes: Sequence[str] = (),
    assumptions: Sequence[Assumption] = (),
    policy_files: Mapping[tuple[str, int], str] | None = None,
) -> None:
    """Write the page for a sweep that kept its details.

    `unit` is the nodes' first dimension. `notes` are sentences for the head of the page. `policy_files`
    names the files in which policies were saved, by a result's `policy` and `nodes`.
    """
    require_details(results)
    import jinja2  # here, like matplotlib, so that a sweep's workers need not load it

    templates = jinja2.Environment(
        loader=jinja2.PackageLoader("giveway_simulator", "."),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        finalize=lambda value: printable(value) if type(value) is str else value,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters.update(number=number, duration=duration, hours=lambda seconds: number(seconds / HOUR))
    sizes = dict.fromkeys(result.nodes for result in results)
    clusters = [
        _cluster_section([result for result in results if result.nodes == nodes], unit) for nodes in sizes
    ]
    page = templates.get_template("report.html.jinja").render(
        title=title,
        unit=unit,
        notes=notes,
        assumptions=assumptions,
        clusters=clusters,
        policy_files=policy_files or {},
        seeds=len(results[0].seeds),
        most_queues=MAX_CHARTED_QUEUES,
    )
    Path(path).write_text(page, encoding="utf-8")


def _cluster_section(everyone: Sequence[Result], unit: str) -> dict[str, Any]:
    """Return what the template shows for one size of cluster."""
    from giveway_simulator._report import charts

    # Charts tell policies apart by colour. If there are too few colours, the best policies get them.
    has_colours_for_all = len(everyone) <= len(charts.COLOURS)
    chosen = [at for at, result in enumerate(everyone) if result.best or has_colours_for_all] or [0]
    colours = dict(zip(chosen, charts.COLOURS, strict=False))
    results = [everyone[at] for at in colours]
    rows = [(result, colours.get(at, charts.GREY)) for at, result in enumerate(everyone)]
    queues = sorted({queue for result in results for queue in kept_details(result)[0].lost})
    losses = {
        queue: [fmean(details.lost.get(queue, 0) for details in kept_details(result)) for result in results]
        for queue in queues
    }
    losing_queues = sorted(
        (queue for queue in queues if any(losses[queue])), key=lambda queue: -sum(losses[queue])
    )
    charted = {queue: losses[queue] for queue in losing_queues[:MAX_CHARTED_QUEUES]}
    coloured = list(zip(results, charts.COLOURS, strict=False))
    firsts = [(result, colour, kept_details(result)[0]) for result, colour in coloured]
    return {
        "nodes": results[0].nodes,
        "rows": rows,
        "has_moves": any(result.most.moves for result in everyone),
        "results": coloured,
        "kills": [(result, colour, details.costliest) for result, colour, details in firsts],
        "splits": [(result, colour, details.splits) for result, colour, details in firsts if details.splits],
        "unstarted": max(sum(each.jobs - each.started for each in details.sizes) for _, _, details in firsts),
        "queues": len(queues),
        "losers": len(losing_queues),
        "trade_off": charts.as_svg(charts.loss_against_wait, rows, unit),
        "waits": charts.as_svg(charts.wait_distribution, results),
        "usage": charts.as_svg(charts.usage, results, unit) if queues else "",
        "shares": charts.as_svg(charts.usage_against_share, results) if len(queues) > 1 else "",
        "sizes": charts.as_svg(charts.waits_by_size, results, unit) if queues else "",
        "losses": charts.as_svg(charts.loss_per_queue, charted, unit) if losing_queues else "",
    }
