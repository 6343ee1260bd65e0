"""From a table's text to jobs' figures, leaving out the rows that cannot be replayed."""

from collections import Counter
from collections.abc import Callable, Collection, Mapping, Sequence
from functools import partial
from typing import NamedTuple, TypeVar

import attrs

from giveway import InputError
from giveway_simulator._traces import _cells
from giveway_simulator._traces._layouts import LABEL, OWNERS, dimension, is_dimension, lacks
from giveway_simulator._traces._table import Column, Layout, Table, folded, listed

T = TypeVar("T")

_DAY_OF_1990, _DAY_OF_2050 = 32874, 54789


class Record(NamedTuple):
    """One job. `amounts` go with the trace's `dimensions`, and `owners` with its `groupings`."""

    id: str
    submitted: float
    duration: float
    amounts: tuple[int, ...]
    owners: tuple[str, ...]
    nodes: int | None = None
    user: str = ""
    priority: int = 0
    labels: Mapping[str, str] | None = None


@attrs.frozen(kw_only=True)
class Trace:
    """A trace's jobs in the file's order. `groupings` name the columns that could give queues, best first."""

    records: Sequence[Record]
    dimensions: Sequence[str]
    groupings: Sequence[str]
    queues_are_chosen: bool
    dropped: Counter[str] = attrs.Factory(Counter)


def trace_of(table: Table, mapping: Layout, queue_by: str | None, dimensions: Collection[str]) -> Trace:
    """Read the table's jobs, with the user's `mapping` over the format's own layout."""
    layout = _layout(table, mapping, dimensions)
    sizes = [role for role in layout if is_dimension(role)]
    groupings = _groupings(table, layout, queue_by, "queue" in mapping)
    nothing = [None] * len(table.rows)

    def texts(role: str) -> list[str]:
        return table.cells(layout[role].name) if role in layout else [""] * len(table.rows)

    def wholes(role: str) -> Sequence[int | None]:
        return _numbers(table, layout[role].name, _cells.whole) if role in layout else nothing

    submitted = _times(table, layout["submitted"])
    amounts = zip(*[_amounts(table, layout[size]) for size in sizes], strict=True)
    owners = zip(*map(table.cells, groupings), strict=True) if groupings else [()] * len(table.rows)
    labels = {role.removeprefix(LABEL): texts(role) for role in layout if role.startswith(LABEL)}
    ids, users = texts("id"), texts("user")
    workers, nodes, priorities = wholes("workers"), wholes("nodes"), wholes("priority")

    records, dropped = [], table.dropped.copy()
    rows = zip(submitted, _durations(table, layout, submitted), amounts, owners, strict=True)
    for row, (time, duration, size, owner) in enumerate(rows):
        if time is None:
            dropped["no submission time"] += 1
        elif isinstance(duration, str):
            dropped[duration] += 1
        elif duration is None or duration <= 0:
            dropped["no run time"] += 1
        else:
            count = workers[row]
            record = Record(
                id=ids[row] or str(row + 1),
                submitted=time,
                duration=duration,
                amounts=size if count is None else tuple(max(count, 0) * part for part in size),
                owners=owner,
                nodes=nodes[row] or count,
                user=users[row],
                priority=priorities[row] or 0,
                labels={name: cells[row] for name, cells in labels.items() if cells[row]} if labels else None,
            )
            records.append(record)
    chosen = queue_by is not None or "queue" in mapping
    return Trace(
        records=records, dimensions=sizes, groupings=groupings, queues_are_chosen=chosen, dropped=dropped
    )


def _layout(table: Table, mapping: Layout, dimensions: Collection[str]) -> Layout:
    """Return the column for each role: the user's choice, else the format's, else one of that name."""
    wanted = {dimension(name) for name in dimensions}
    layout = {
        role: Column(role) for role in map(folded, table.names) if role in wanted and is_dimension(role)
    }
    layout.update(table.layout)
    if "ended" in mapping:
        layout.pop("duration", None)
    # Naming a known column again must not lose its known unit.
    known = {(role, column.name): column for role, column in table.layout.items()}
    for role, column in mapping.items():
        layout[role] = known.get((role, folded(column.name)), column) if column.scale is None else column
    if missing := lacks(layout):
        raise InputError(
            f"lacks {', '.join(missing)} under any name that is known. If they are there, name them with "
            f"--columns submitted=COLUMN,duration=COLUMN,gpu=COLUMN. Its columns are: {listed(table.names)}"
        )
    return layout


def _groupings(table: Table, layout: Layout, queue_by: str | None, mapped: bool) -> list[str]:
    """Return the names of the columns that could give the queues, best first."""
    if queue_by is None:
        roles = ["queue"] if mapped else OWNERS
        return [layout[role].name for role in roles if role in layout]
    role = folded(queue_by)
    if role in layout and role not in map(folded, table.names):
        return [layout[role].name]
    return [queue_by]


def _numbers(table: Table, name: str, parse: Callable[[str], T]) -> list[T | None]:
    """Parse a column of numbers, whose decimal mark may be a comma."""
    cells = table.cells(name)
    with_commas = [cell for cell in cells if "," in cell]
    # Semicolons are what a spreadsheet writes where the comma is the decimal mark.
    if with_commas and (table.has_semicolons or not all(map(_cells.may_be_thousands, with_commas))):
        return table.parsed(name, cells, lambda cell: parse(_cells.with_decimal_point(cell)))
    return table.parsed(name, cells, parse)


def _amounts(table: Table, column: Column) -> list[int]:
    amounts = _numbers(table, column.name, partial(_cells.amount, scale=column.scale or 1))
    return [amount if amount and amount > 0 else 0 for amount in amounts]


def _times(table: Table, column: Column) -> list[float | None]:
    """Parse a column of dates or of numbers, as seconds."""
    cells = table.cells(column.name)
    if _cells.is_date(next(filter(None, cells), "")):
        return table.parsed(column.name, cells, _cells.moment)
    times = _numbers(table, column.name, partial(_cells.seconds, scale=column.scale or 1))
    if column.scale is None and _look_like_day_numbers([time for time in times if time is not None]):
        name = listed([column.name])
        raise InputError(
            f"{name} may hold a spreadsheet's day numbers rather than seconds; "
            f"give its unit, as in --columns submitted={name}:d or submitted={name}:s"
        )
    return times


def _look_like_day_numbers(times: Sequence[float]) -> bool:
    return all(_DAY_OF_1990 < time < _DAY_OF_2050 for time in times) and any(time % 1 for time in times)


def _durations(
    table: Table, layout: Layout, submitted: Sequence[float | None]
) -> Sequence[float | str | None]:
    """Return each row's run time, or why it has none."""
    if "duration" in layout:
        column = layout["duration"]
        return _numbers(table, column.name, partial(_cells.length, scale=column.scale or 1))
    starts = _times(table, layout["started"]) if "started" in layout else submitted
    ends = _times(table, layout["ended"])
    return [_duration(start, end) for start, end in zip(starts, ends, strict=True)]


def _duration(start: float | None, end: float | None) -> float | str:
    if start is None:
        return "never started"
    if end is None:
        return "not ended"
    return round(end - start, 6)
