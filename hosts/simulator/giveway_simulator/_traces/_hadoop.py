"""The JSON of Hadoop's Scheduler Load Simulator (SLS), and the job histories that Rumen makes for it."""

import json
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import accumulate
from typing import Any, NamedTuple

from giveway import InputError
from giveway_simulator._traces._table import REPEATED, Column, Table, plain_layout

_NAMES = (
    *("job.id", "job.start.ms", "duration.ms", "vcores", "memory", "gpu"),
    *("job.queue.name", "job.user", "priority"),
)
_LAYOUT = {
    **plain_layout(id="job.id", cpu="vcores", memory="memory", gpu="gpu"),
    **plain_layout(queue="job.queue.name", user="job.user", priority="priority"),
    "submitted": Column("job.start.ms", 1e-3),
    "duration": Column("duration.ms", 1e-3),
}
_DEFAULT_MEMORY = 1024
_MOST_COPIES = 1_000_000
_BETWEEN = re.compile(r"(?:[\s,\[\]]+|(?://|#|```).*)*+")  # with any comments


class _Task(NamedTuple):
    start: float
    length: float
    vcores: float
    memory: float
    gpus: float = 0


def looks_like_hadoop(text: str) -> bool:
    """Say whether the text begins with a JSON object, or with a list of them."""
    gap = _BETWEEN.match(text)
    return gap is not None and text.startswith("{", gap.end())


def read_hadoop(text: str) -> Table:
    """Read each job as a gang as wide as its tasks ever were, which runs until it has done their work."""
    rows: list[list[str]] = []
    lines: list[int] = []
    copied, seen, dropped = 0, set(), Counter[str]()
    for line, job in _objects(text):
        try:
            if "job.tasks" in job or "job.start.ms" in job:
                row, count = _sls_job(job), int(max(_number(job, "job.count", 1), 1))
            elif "mapTasks" in job:
                row, count = _rumen_job(job), 1
            else:
                continue  # A trace may also describe its cluster.
            copied += count - 1
            if copied > _MOST_COPIES:
                raise InputError(f"job.count asks for over the limit of {_MOST_COPIES:,} copies in all")
        except InputError as error:
            raise InputError(error.cause, f"the job at line {line}") from None
        if row[0] and tuple(row) in seen:
            dropped[REPEATED] += 1
            continue
        seen.add(tuple(row))
        rows += [row] * count
        lines += [line] * count
    if not rows:
        raise InputError(
            "lacks jobs: no object has SLS's job.start.ms and job.tasks, or Rumen's mapTasks. "
            "A list of nodes or the settings of SLS's generator are not a trace"
        )
    return Table(names=_NAMES, rows=rows, lines=lines, layout=_LAYOUT, dropped=dropped)


def _objects(text: str) -> Iterator[tuple[int, dict[str, Any]]]:
    """Yield objects that follow one another, as Hadoop writes them, or are in a list."""
    decoder = json.JSONDecoder(parse_int=float)
    line, counted, end = 1, 0, 0
    while (gap := _BETWEEN.match(text, end)) and (start := gap.end()) < len(text):
        line, counted = line + text.count("\n", counted, start), start
        try:
            value, end = decoder.raw_decode(text, start)
        except json.JSONDecodeError as error:
            raise InputError(f"is not valid JSON: {error.msg}", f"line {error.lineno}") from None
        except RecursionError:
            raise InputError("is nested too deeply", f"line {line}") from None
        if not isinstance(value, dict):
            raise InputError("expected a JSON object", f"line {line}")
        yield line, value


def _sls_job(job: Mapping[str, Any]) -> list[str]:
    submitted = _number(job, "job.start.ms")
    tasks = []
    for task in _list(job, "job.tasks"):
        start = _number(task, "container.start.ms", submitted)
        key = next((key for key in ("container.duration.ms", "duration.ms") if key in task), None)
        length = _number(task, key) if key else _number(task, "container.end.ms") - start
        count = max(_number(task, "count", 1), 1)
        vcores = _number(task, "container.vcores", 1)
        memory = _number(task, "container.memory-mb", _DEFAULT_MEMORY)
        gpus = _number(task, "container.yarn.io/gpu", 0)
        tasks.append(_Task(start, length, count * vcores, count * memory, count * gpus))
    # A container's priority only orders the tasks of its own job.
    return [*_row(job, submitted, tasks, "job.id", "job.queue.name", "job.user"), ""]


def _rumen_job(job: Mapping[str, Any]) -> list[str]:
    tasks = []
    for kind, size in (("mapTasks", "jobMapMB"), ("reduceTasks", "jobReduceMB")):
        memory = _number(job, size, -1)
        if memory <= 0:
            memory = _DEFAULT_MEMORY
        for task in _list(job, kind):
            for attempt in _list(task, "attempts"):
                start = _number(attempt, "startTime")
                if start > 0:
                    tasks.append(_Task(start, _number(attempt, "finishTime") - start, 1, memory))
    priority = _text(job.get("priority")).replace("UNDEFINED_PRIORITY", "")
    return [*_row(job, _number(job, "submitTime"), tasks, "jobID", "queue", "user"), priority]


def _row(job: Mapping[str, Any], submitted: float, tasks: Sequence[_Task], *keys: str) -> list[str]:
    """Return a job's row. `keys` are those of its id, queue and user."""
    tasks = [task for task in tasks if task.length > 0]
    vcores = _peak(tasks, [task.vcores for task in tasks])
    memory = _peak(tasks, [task.memory for task in tasks])
    gpus = _peak(tasks, [task.gpus for task in tasks])
    length = sum(task.length * task.vcores for task in tasks) / vcores if vcores else 0
    name, queue, user = (_text(job.get(key)) for key in keys)
    return [name, *map(str, (submitted, length, vcores, memory, gpus)), queue, user]


def _peak(tasks: Sequence[_Task], amounts: Sequence[float]) -> float:
    """Return the largest total of the tasks' amounts at any one time."""
    changes = sorted(
        change
        for task, amount in zip(tasks, amounts, strict=True)
        for change in ((task.start, amount), (task.start + task.length, -amount))
    )
    return max(accumulate(amount for _, amount in changes), default=0)


def _text(value: object) -> str:
    if value is None:
        return ""
    return f"{value:.0f}" if isinstance(value, float) else str(value)


def _number(holder: Mapping[str, Any], key: str, default: float | None = None) -> float:
    value: Any = holder.get(key, default)
    try:
        number = float(value)  # SLS also takes numbers in quotes.
        if abs(number) < 1e15:
            return number
    except (TypeError, ValueError):
        pass
    raise InputError(f"{key} should be a number below 1e15" if key in holder else f"lacks {key}")


def _list(holder: Mapping[str, Any], key: str) -> list[dict[str, Any]]:
    items = holder.get(key) or []
    if not isinstance(items, list) or not all(isinstance(item, dict) for item in items):
        raise InputError(f"{key} should be a list of objects")
    return items
