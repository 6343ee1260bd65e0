"""Choosing the column of each role, and those that could give the queues."""

from collections.abc import Collection, Iterator, Sequence

from giveway import InputError
from giveway_simulator._traces._layouts import OWNERS, dimension, is_dimension, lacks, layout_of, role_of
from giveway_simulator._traces._options import Options
from giveway_simulator._traces._table import Column, Guess, Layout, Table, folded, listed, quoted

_NEEDED = ("id", "submitted", "duration", "started", "ended", "workers")


def cast_roles(
    table: Table, options: Options, queue_by: str | None, dimensions: Collection[str]
) -> tuple[Layout, list[str], list[Guess]]:
    """Return the layout, the names of the columns that could give the queues, and what was assumed."""
    layout = _layout(table, options, dimensions)
    groupings = _groupings(table, layout, queue_by, "queue" in options.mapping)
    guesses = [*_passed_over(table, layout, options), *_cut_short(table, layout, groupings)]
    # In Alibaba's spot trace, a job's type is its priority.
    if "priority" not in {*layout, *options.unread} and (types := layout.get("label.job_type")):
        found = set(map(str.lower, table.cells(types.name))) - {""}
        if found <= {"hp", "spot"}:
            layout["priority"] = types
        elif "hp" in found:
            other = quoted(min(found - {"hp", "spot"}))
            guesses.append(Guess(f"Jobs have no priority, as {listed([types.name])} has {other} beside HP."))
    return layout, groupings, guesses


def _layout(table: Table, options: Options, dimensions: Collection[str]) -> dict[str, Column]:
    """Return the column for each role: the user's choice, else the format's, else one of that name."""
    wanted = {dimension(name) for name in dimensions}
    named = {role: Column(role) for role in map(folded, table.names) if role in wanted and is_dimension(role)}
    own = table.layout or layout_of(table.names)
    layout = {**named, **own}
    for role, column in options.mapping.items():
        # Naming a known column again must not lose its known unit.
        is_own = role in own and folded(own[role].name) == folded(column.name) and column.scale is None
        layout[role] = own[role] if is_own else column
    unread = options.unread | ({"duration"} if "ended" in options.mapping else set()) - options.mapping.keys()
    layout = {role: column for role, column in layout.items() if role not in unread}
    if "duration" in layout:
        layout = {role: column for role, column in layout.items() if role not in ("started", "ended")}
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
        return [folded(layout[role].name) for role in roles if role in layout]
    role = folded(queue_by)
    if role in layout and role not in map(folded, table.names):
        return [layout[role].name]
    return [queue_by]


def _passed_over(table: Table, layout: Layout, options: Options) -> Iterator[Guess]:
    """Say where a time or a size was taken from one of two columns whose names would both do."""
    used = {folded(column.name) for column in layout.values()}
    for name in () if table.layout else table.names:
        role, _ = role_of(name) or ("id", 0)
        matters = role in ("submitted", "duration") or is_dimension(role)
        if matters and role in layout and role not in options.mapping and folded(name) not in used:
            yield Guess(
                f"The role {role} is read from {listed([layout[role].name])}, not {listed([name])}.",
                role=role,
            )


def _cut_short(table: Table, layout: Layout, groupings: Sequence[str]) -> Iterator[Guess]:
    """Refuse values that were cut short where the replay rests on them, and mention the others."""
    for role, column in layout.items():
        if role in _NEEDED or is_dimension(role):
            table.require_whole(column.name)
    for name in table.names:
        if groupings and folded(name) == folded(groupings[0]):
            table.require_whole(name)
    for role, column in layout.items():
        cell = table.first_cut(column.name)
        if cell and not (role == "estimate" and cell.startswith("Partition")):
            taken = "left out" if role in ("estimate", "priority", "nodes") else "taken as they are"
            yield Guess(
                f"Values of {listed([column.name])} that are cut short, such as {quoted(cell)}, are {taken}.",
                "TRACE",
            )
