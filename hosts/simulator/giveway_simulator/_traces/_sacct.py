"""What the fields of Slurm's `sacct` mean, in whatever form of table they come."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence

import attrs

from giveway_simulator._traces._layouts import layout_of
from giveway_simulator._traces._table import REPEATED, Column, Guess, Table, folded, listed, quoted
from giveway_simulator._traces._tres import count_gres, plain_count, read_tres

_IDS = ("jobid", "jobidraw", "job_id")
_TRES = ("alloctres", "reqtres")
_GRES = ("allocgres", "reqgres", "gres", "tres_per_node", "trespernode")
_COUNTS = ("alloccpus", "ncpus", "reqcpus", "nnodes", "allocnodes")
_LENGTHS = ("elapsed", "timelimit")
SACCT_NAMES = frozenset(
    ["jobid", "jobidraw", "submit", "elapsed", "elapsedraw", "timelimitraw", *_COUNTS, *_TRES, *_GRES]
)
_MINUTES = re.compile(r"\d\d?:[\d.]+")
_UNFINISHED = ("RUNNING", "SUSPENDED")
_NO_TIME = ("none", "unknown")
_STEPS = ("batch", "extern", "interactive")


def has_sacct_fields(names: Iterable[str]) -> bool:
    """Say whether a table has fields that only Slurm has, or several of the names that it uses."""
    own = SACCT_NAMES.intersection(map(folded, names))
    return len(own) > 1 or not own.isdisjoint(_TRES + _GRES)


def has_steps(table: Table) -> bool:
    """Say whether a table has the steps of Slurm's jobs, however its other columns were renamed."""
    ids = (cell for name in _present(table, _IDS) for cell in table.cells(name))
    return any(cell.partition(".")[2] in _STEPS for cell in ids)


def with_sacct_fields(table: Table) -> Table:
    """Return the table of the jobs that have ended, with plain figures and a column for each size."""
    table = _only_ended(table)
    layout = layout_of([name for name in table.names if folded(name) not in ("jobname", "cluster", "qos")])
    guesses = [*table.guesses, *_guess_lengths(table)]
    for names, rewrite in ((_COUNTS, plain_count), (_LENGTHS, _plain_length)):
        for name in _present(table, names):
            table = _with_column(table, name, list(map(rewrite, table.cells(name))))

    for name in _present(table, _TRES + _GRES):
        table.require_whole(name)
    lists = _first_filled(table, _TRES)
    sizes = {cell: read_tres(cell) for cell in set(lists)}
    columns = {
        role: [sizes[cell].get(role, "") for cell in lists] for role in ("cpu", "gpu", "memory", "nodes")
    }
    if "nodes" in layout:
        columns["nodes"] = table.cells(layout["nodes"].name)
    for name in _present(table, _GRES):
        columns["gpu"], guess = _with_gres(table, name, columns["gpu"], columns["nodes"])
        guesses += guess
    for role, cells in columns.items():
        is_better = role not in layout or folded(layout[role].name) == "reqcpus"
        # With no job there is no list to find sizes in, but the file does not lack them.
        if is_better and (any(cells) or not table.rows):
            layout[role] = Column(f"TRES {role}", 1)
            table = _with_column(table, layout[role].name, cells)
    return attrs.evolve(table, layout=layout, guesses=guesses, has_unique_ids=bool(_present(table, _IDS)))


def _present(table: Table, fields: Sequence[str]) -> list[str]:
    """Return the table's own spelling of those of the fields that it has, in their order."""
    return [name for field in fields for name in table.names if folded(name) == field]


def _first_filled(table: Table, fields: Sequence[str]) -> list[str]:
    """Return each row's value of the first of the fields in which it has one."""
    columns = [table.cells(name) for name in _present(table, fields)] or [[""] * len(table.rows)]
    return [next(filter(None, cells), "") for cells in zip(*columns, strict=True)]


def _with_column(table: Table, name: str, cells: Sequence[str]) -> Table:
    """Replace a column, or add one."""
    names = list(table.names) if name in table.names else [*table.names, name]
    at = names.index(name)
    rows = [[*row[:at], cell, *row[at + 1 : len(names)]] for row, cell in zip(table.rows, cells, strict=True)]
    return attrs.evolve(table, names=names, rows=rows)


def _only_ended(table: Table) -> Table:
    def values(field: str) -> list[str]:
        # A dump that lacks one of these says nothing by it, which is no fault.
        return _first_filled(attrs.evolve(table, lacking={}), [field])

    ids = _first_filled(table, _IDS)
    causes = list(map(_why_not_ended, values("state"), values("start"), values("end"), values("nodelist")))
    jobs = list(zip(ids, values("submit"), strict=True))
    ended = {job for job, cause in zip(jobs, causes, strict=True) if job[0] and not cause}
    rows, lines, dropped = [], [], table.dropped.copy()
    for row, line, job, cause, is_step in zip(
        table.rows, table.lines, jobs, causes, _are_steps(ids, values), strict=True
    ):
        if is_step:
            dropped["a step of a job"] += 1
        elif cause:
            dropped[REPEATED if job in ended else cause] += 1
        else:
            rows.append(row)
            lines.append(line)
    return attrs.evolve(table, rows=rows, lines=lines, dropped=dropped)


def _are_steps(ids: Sequence[str], values: Callable[[str], list[str]]) -> list[bool]:
    if any(ids):
        # Other schedulers' ids have dots too, as in 17.server.
        known, parts = set(ids), (name.partition(".") for name in ids)
        return [bool(dot) and (job in known or step in _STEPS) for job, dot, step in parts]
    # sacct prints no user for a step.
    users = values("user")
    has_users = any(users)
    return [
        not user if has_users else name in _STEPS for user, name in zip(users, values("jobname"), strict=True)
    ]


def _why_not_ended(state: str, start: str, end: str, nodes: str) -> str:
    if state.upper() == "PENDING" or start.lower() in _NO_TIME or nodes.startswith("None assi"):
        return "never started"
    return "not ended" if state.upper() in _UNFINISHED or end.lower() == "unknown" else ""


def _plain_length(length: str) -> str:
    if length == "INVALID":
        return ""
    return "00:" + length if _MINUTES.fullmatch(length) else length


def _guess_lengths(table: Table) -> Iterator[Guess]:
    """Slurm leaves out the hours of a short time, but a spreadsheet leaves out the seconds."""
    for name in _present(table, _LENGTHS) if table.separator else ():
        if short := next(filter(_MINUTES.fullmatch, table.cells(name)), None):
            yield Guess(f"{listed([name])} {quoted(short)} is minutes and seconds, as Slurm writes.", "TRACE")


def _with_gres(
    table: Table, name: str, gpus: Sequence[str], nodes: Sequence[str]
) -> tuple[list[str], list[Guess]]:
    """Take from a list of generic resources the GPUs of the jobs that have none so far."""
    cells = table.cells(name)
    counts = table.parsed(name, dict.fromkeys(cells), count_gres)
    # sacct's own fields are of the whole job, and those named after sbatch's option of each node.
    by_node = folded(name) not in ("allocgres", "reqgres")
    filled, matters = [], False
    for cell, known, width in zip(cells, gpus, nodes, strict=True):
        count, per_node = counts[cell]
        if count and not known:
            matters |= width != "1" and (per_node is None or (per_node and not width))
            times = int(width[:9]) if width.isdecimal() and (by_node if per_node is None else per_node) else 1
            known = str(count * times)
        filled.append(known)
    if not matters or folded(name) == "allocgres":
        return filled, []
    whose = "each of a job's nodes" if by_node and any(nodes) else "the whole job, not those of each node"
    return filled, [Guess(f"{listed([name])} counts the GPUs of {whose}.", "TRACE", "gpu")]
