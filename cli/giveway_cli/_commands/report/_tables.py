"""The sentences and tables of a report, which the terminal and the page both show."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from giveway_cli._commands.report._times import figure, moment, span
from giveway_cli._text import counted

HOUR = 3600

Plain = Mapping[str, Any]


class Table(NamedTuple):
    """Rows that each have a name and then figures."""

    title: str
    note: str
    headers: Sequence[str]
    rows: Sequence[Sequence[str]]


class Contents(NamedTuple):
    """A report in one dimension. `kills` has the costliest, each as a sentence with its reason."""

    dimension: str
    headline: str
    notes: Sequence[str]
    tables: Sequence[Table]
    kills: Sequence[tuple[str, str]]


def contents_of(summary: Plain, dimension: str) -> Contents:
    """Put a summary into words."""
    if summary["since"] is None:
        return Contents(dimension, "The journal has nothing in this period.", [], [], [])
    unit = "MiB-hours" if dimension == "memory" else f"{dimension}-hours"
    queues, observed = summary["queues"], summary["observed"]
    tables = [_usage(queues, dimension), _waits(queues)]
    if summary["kills"] or summary["warnings"]:
        tables += _costs(summary, {row["queue"]: row for row in queues}, dimension, unit, "")
    if observed["kills"] or observed["warnings"]:
        rows = {row["queue"]: row["observed"] for row in queues}
        tables += _costs(observed, rows, dimension, unit, ", had the host enforced")
    headline = f"{counted(summary['kills'], 'kill')} lost {_hours(summary, dimension)} {unit}."
    if observed["kills"]:
        would = f"{counted(observed['kills'], 'kill')} would have lost {_hours(observed, dimension)} {unit}."
        headline = f"{headline if summary['kills'] else 'Nothing was killed.'} While observing, {would}"
    costliest = summary["costliest"].get(dimension) or observed["costliest"].get(dimension, [])
    kills = [(f"{moment(line['time'])}: {kill_sentence(line)}", line["reason"]) for line in costliest]
    return Contents(dimension, headline, list(_notes(summary)), [each for each in tables if each.rows], kills)


def kill_sentence(line: Plain) -> str:
    """Say who was killed, for whom, and at what cost."""
    was = "would have been" if line.get("observed") else "was"
    fate = f"moved to {line['moves_to']}" if "moves_to" in line else f"killed on {line['node']}"
    return f"{line['id']} of {line['app']} {was} {fate}{for_whom(line)}, losing {span(line['lost'])} of work"


def for_whom(line: Plain) -> str:
    """Name a victim's claimant, if it has one."""
    if "for" not in line:
        return ""
    return f" for {line['for']}" + (f" in {line['for_queue']}" if "for_queue" in line else "")


def _notes(summary: Plain) -> Iterator[str]:
    yield f"From {moment(summary['since'])} to {moment(summary['until'])}."
    if silences := summary["silences"]:
        length = span(sum(end - start for start, end in silences))
        yield f"No host wrote for {length}, in {counted(len(silences), 'gap')}. Usage leaves that out."
    if any((dropped := summary["dropped"]).values()):
        yield f"A host could not write, so up to {counted(dropped['kills'], 'kill')} may be missing."
    if inferred := sum(row["inferred"] for row in summary["queues"]):
        yield f"For {counted(inferred, 'kill')}, the host only saw the container gone after its order."


def _usage(queues: Sequence[Plain], dimension: str) -> Table:
    kinds = "guarantee", "used", "borrowed", "short"
    return Table(
        f"Mean usage of {dimension}" + (", in MiB" if dimension == "memory" else ""),
        "Borrowed is above the guarantee. Short is asked for within the guarantee, and not had.",
        ["queue", *kinds],
        [[row["queue"], *(figure(row[kind].get(dimension, 0)) for kind in kinds)] for row in queues],
    )


def _waits(queues: Sequence[Plain]) -> Table:
    return Table(
        "Waits",
        "From an app's submission to its first start. The last two columns are of those not yet started.",
        ["queue", "arrived", "started", "mean", "95% within", "waiting", "longest"],
        [
            [
                *(row["queue"], f"{row['arrived']:,}", f"{row['started']:,}"),
                *(span(row["wait_mean"]), span(row["wait_p95"])),
                *(f"{row['waiting']:,}", span(row["waiting_longest"])),
            ]
            for row in queues
            if row["arrived"] or row["started"] or row["waiting"]
        ],
    )


def _costs(overall: Plain, queues: Mapping[str, Plain], dimension: str, unit: str, case: str) -> list[Table]:
    def loss(row: Plain) -> list[str]:
        return [f"{row['kills']:,}", _hours(row, dimension)]

    def dearest(rows: Sequence[Plain]) -> list[Plain]:
        return sorted(rows, key=lambda row: -row["lost"].get(dimension, 0))

    counts, losses = ("warnings", "spared", "left"), ["kills", f"lost {unit}"]
    by_queue = [
        [row["queue"], *(f"{row[name]:,}" for name in counts), *loss(row)]
        for row in dearest([{**row, "queue": queue} for queue, row in queues.items()])
        if row["kills"] or any(row[name] for name in counts)
    ]
    takings = [
        [f"{row['by'] or 'no named app'} from {row['from']}", *loss(row)]
        for row in dearest(overall["takings"])
    ]
    reasons = [[row["code"], *loss(row)] for row in dearest(overall["reasons"])]
    note = "Counts are of containers. Those that left went by themselves after a warning."
    return [
        Table(f"Who gave way{case}", note, ["queue", *counts, *losses], by_queue),
        Table(f"Who took from whom{case}", "", ["queues", *losses], takings),
        Table(f"Reasons{case}", "", ["code", *losses], reasons),
    ]


def _hours(row: Plain, dimension: str) -> str:
    return figure(row["lost"].get(dimension, 0) / HOUR)
