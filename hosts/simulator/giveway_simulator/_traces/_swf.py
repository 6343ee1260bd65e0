"""The Standard Workload Format of the Parallel Workloads Archive."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice

from giveway import InputError
from giveway_simulator._traces._numbers import is_number
from giveway_simulator._traces._table import Table, plain_layout

_FIELDS = (
    *("job", "submit", "wait", "run", "processors", "cpu_time", "used_memory", "requested_processors"),
    *("requested_time", "requested_memory", "status", "user", "group", "executable", "queue", "partition"),
    *("preceding_job", "think_time"),
)
_JOB, _SUBMIT, _RUN, _STATUS = map(_FIELDS.index, ("job", "submit", "run", "status"))
_PROCESSORS, _REQUESTED, _QUEUE = map(_FIELDS.index, ("processors", "requested_processors", "queue"))
_LAYOUT = {
    **plain_layout(id="job", submitted="submit", duration="run", estimate="requested_time"),
    **plain_layout(cpu="processors", nodes="nodes", group="group", user="user"),
}
_PARTIAL = ("2", "3", "4")
_START = re.compile(r"\s*;\s*UnixStartTime:\s*(\d{1,12})\s*", re.IGNORECASE)

_Line = tuple[int, int, list[str]]  # its number, the time at which its log starts, and its fields


def looks_like_swf(text: str) -> bool:
    """Say whether one of the first lines that are no comments begins with five numbers, split by spaces."""
    lines = islice(re.finditer(r"^[ \t]*[^;\s].*", text, re.MULTILINE), 20)
    return any(_is_job(line[0]) for line in lines)


def _is_job(content: str) -> bool:
    fields = content.split(maxsplit=5)[:5]
    return len(fields) == 5 and all(map(is_number, fields))


def read_swf(text: str) -> Table:
    """Read the 18 standard fields, and the node ids and queue name that MetaCentrum's logs add."""
    found = list(_lines(text))
    jobs = _without_parts(found)
    first = found[0][1]
    for line, start, row in jobs:
        # Each of several joined logs counts from its own start.
        if start != first and row[_SUBMIT]:
            row[_SUBMIT] = str(_number(row[_SUBMIT], line) + start - first)
    return Table(
        names=[*_FIELDS, "nodes"],
        rows=[row for _, _, row in jobs],
        lines=[line for line, _, _ in jobs],
        layout=_LAYOUT,
        has_unique_ids=True,
        dropped=+Counter({"a part of a job's run": len(found) - len(jobs)}),
    )


def _lines(text: str) -> Iterator[_Line]:
    lines = text.split("\n")
    titles = next(index for index, content in enumerate(lines) if _is_job(content))
    start = 0
    for line, content in enumerate(lines, 1):
        fields = content.partition(";")[0].split()
        if not fields and (stated := _START.fullmatch(content)):
            start = int(stated[1])
        if not fields or line <= titles or fields[0].startswith(("#", "```")):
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
        yield line, start, [*row, nodes]


def _without_parts(found: Sequence[_Line]) -> Sequence[_Line]:
    """Keep one line of a job that ran in parts: its summary, or else its first part with the time of all."""
    if not any(row[_STATUS] in _PARTIAL for _, _, row in found):
        return found
    summed = {(start, row[_JOB]) for _, start, row in found if row[_STATUS] not in _PARTIAL}
    jobs: list[_Line] = []
    unfinished: dict[tuple[int, str], list[str]] = {}
    for line, start, row in found:
        job = start, row[_JOB]
        if row[_STATUS] not in _PARTIAL:
            jobs.append((line, start, row))
        elif job not in summed:
            whole = unfinished.setdefault(job, row)
            if whole is row:
                jobs.append((line, start, row))
            else:
                whole[_RUN] = str(_number(whole[_RUN], line) + _number(row[_RUN], line))
            if row[_STATUS] != "2":  # It was the last part.
                del unfinished[job]
    return jobs


def _number(text: str, line: int) -> float:
    try:
        return float(text or 0)
    except ValueError:
        raise InputError("expected numbers of seconds", f"line {line}") from None
