"""The Standard Workload Format of the Parallel Workloads Archive."""

import re

from giveway import InputError
from giveway_simulator._traces._cells import is_number
from giveway_simulator._traces._table import Table, plain_layout

_FIELDS = (
    *("job", "submit", "wait", "run", "processors", "cpu_time", "used_memory", "requested_processors"),
    *("requested_time", "requested_memory", "status", "user", "group", "executable", "queue", "partition"),
    *("preceding_job", "think_time"),
)
_PROCESSORS, _REQUESTED, _QUEUE = map(_FIELDS.index, ("processors", "requested_processors", "queue"))
_LAYOUT = plain_layout(
    id="job", submitted="submit", duration="run", cpu="processors", nodes="nodes", group="group", user="user"
)
_FIRST_JOB = re.compile(r"^[ \t]*[^;\s].*", re.MULTILINE)


def looks_like_swf(text: str) -> bool:
    """Say whether the first line that is no comment begins with five numbers, split by spaces."""
    first = _FIRST_JOB.search(text)
    fields = first[0].split(maxsplit=5)[:5] if first else []
    return len(fields) == 5 and all(map(is_number, fields))


def read_swf(text: str) -> Table:
    """Read the 18 standard fields, and the node ids and queue name that MetaCentrum's logs add."""
    rows, lines = [], []
    for line, content in enumerate(text.split("\n"), 1):
        fields = content.partition(";")[0].split()
        if not fields:
            continue
        if len(fields) < len(_FIELDS):
            raise InputError(f"has {len(fields)} fields, but a job in SWF has {len(_FIELDS)}", f"line {line}")
        row = ["" if field == "-1" else field for field in fields[: len(_FIELDS)]]
        if row[_PROCESSORS] in ("", "0"):
            row[_PROCESSORS] = row[_REQUESTED]
        nodes = ""
        match fields[len(_FIELDS) :]:
            case [ids, queue, *_] if ids.startswith("{"):
                nodes = str(len(set(ids.strip("{}").split(","))))
                row[_QUEUE] = row[_QUEUE] or queue
        rows.append([*row, nodes])
        lines.append(line)
    return Table(names=[*_FIELDS, "nodes"], rows=rows, lines=lines, layout=_LAYOUT)
