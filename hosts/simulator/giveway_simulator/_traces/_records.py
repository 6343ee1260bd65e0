"""From a table's text to jobs' figures, leaving out the rows that cannot be replayed."""

from bisect import bisect
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import compress, repeat
from typing import NamedTuple, TypeVar

import attrs

from giveway_simulator._traces._columns import LONGEST, Columns
from giveway_simulator._traces._epochs import is_never
from giveway_simulator._traces._layouts import LABEL, NEEDS, is_dimension
from giveway_simulator._traces._options import Options
from giveway_simulator._traces._roles import cast_roles
from giveway_simulator._traces._table import REPEATED, Guess, Layout, Table

T = TypeVar("T")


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
    labels: Mapping[str, str] = {}
    estimate: float | None = None
    needs: Mapping[str, Sequence[str]] = {}
    partition: str = ""


@attrs.frozen(kw_only=True)
class Trace:
    """A trace's jobs in the file's order. `groupings` name the columns that could give queues, best first."""

    records: Sequence[Record]
    dimensions: Sequence[str]
    groupings: Sequence[str]
    queues_are_chosen: bool
    dropped: Counter[str] = attrs.Factory(Counter)
    guesses: Sequence[Guess] = ()


def trace_of(table: Table, options: Options, queue_by: str | None, dimensions: Collection[str]) -> Trace:
    """Read the table's jobs, with what the user says over the format's own layout."""
    layout, groupings, guesses = cast_roles(table, options, queue_by, dimensions)
    columns, count = Columns(table, layout, options), len(table.rows)
    sizes = [role for role in layout if is_dimension(role)]

    submitted = columns.moments("submitted")
    durations = _durations(columns, layout, submitted)
    amounts = list(zip(*map(columns.amounts, sizes), strict=True))
    workers, nodes = columns.counts("workers"), columns.counts("nodes")
    if "workers" in layout:
        amounts = [
            size if n is None else tuple(max(n, 0) * part for part in size)
            for size, n in zip(amounts, workers, strict=True)
        ]
        nodes = [given or n for given, n in zip(nodes, workers, strict=True)]
    rows = zip(
        [name or str(row) for row, name in enumerate(columns.texts("id"), 1)],
        submitted,
        durations,
        amounts,
        zip(*map(table.spelled_alike, groupings), strict=True) if groupings else repeat((), count),
        nodes,
        columns.texts("user"),
        [priority or 0 for priority in columns.counts("priority")],
        _by_row(
            {role.removeprefix(LABEL): columns.texts(role) for role in layout if role.startswith(LABEL)},
            count,
        ),
        columns.lengths("estimate"),
        _by_row(
            {role.removeprefix(NEEDS): columns.choices(role) for role in layout if role.startswith(NEEDS)},
            count,
        ),
        columns.texts("partition"),
        strict=True,
    )
    causes = list(map(_why_dropped, submitted, durations))
    kept = [not cause for cause in causes]
    records = list(map(Record._make, compress(rows, kept)))
    dropped = table.dropped + Counter(filter(None, causes))

    guesses = [*table.guesses, *guesses, *columns.guesses]
    may_repeat = table.joints or table.has_unique_ids
    if may_repeat and ("id" not in layout or len({record.id for record in records}) < len(records)):
        dumps = [
            line if table.has_unique_ids else bisect(table.joints, line)
            for line in compress(table.lines, kept)
        ]
        once = _each_once(records, dumps, by_id="id" in layout)
        repeats = len(records) - len(once)
        if repeats and "id" in layout:
            records, dropped[REPEATED] = once, dropped[REPEATED] + repeats
        elif repeats:
            sentence = (
                f"The rows that equal one in an earlier dump ({repeats:,}) are other jobs, as none has an id."
            )
            guesses.append(Guess(sentence))
    return Trace(
        records=records,
        dimensions=sizes,
        groupings=groupings,
        queues_are_chosen=queue_by is not None or "queue" in options.mapping,
        dropped=dropped,
        guesses=guesses,
    )


def _durations(
    columns: Columns, layout: Layout, submitted: Sequence[float | None]
) -> Sequence[float | str | None]:
    """Return each row's run time, or why it has none."""
    if "duration" in layout:
        return columns.lengths("duration")
    starts = columns.moments("started") if "started" in layout else submitted
    return list(map(_duration, starts, columns.moments("ended")))


def _duration(start: float | None, end: float | None) -> float | str:
    if start is None or (end is not None and is_never(start, end)):
        return "never started"
    if end is None or end - start > LONGEST:  # Some databases end what still runs in the year 9999.
        return "not ended"
    return round(end - start, 6)


def _why_dropped(submitted: float | None, duration: float | str | None) -> str:
    if submitted is None:
        return "no submission time"
    if isinstance(duration, str):
        return duration
    return "no run time" if duration is None or duration <= 0 else ""


def _by_row(columns: Mapping[str, Sequence[T]], count: int) -> Iterator[Mapping[str, T]]:
    """Give each row its values by name, without the empty ones. Equal rows share one mapping."""
    if not columns:
        return repeat({}, count)
    rows = list(zip(*columns.values(), strict=True))
    named = {
        row: {name: value for name, value in zip(columns, row, strict=True) if value} for row in set(rows)
    }
    return map(named.__getitem__, rows)


def _each_once(records: Sequence[Record], dumps: Sequence[int], *, by_id: bool) -> list[Record]:
    """Keep one of a job's rows in different dumps: the longest, as an early dump has it unfinished."""
    counts: Counter[object] = Counter()
    jobs: dict[object, Record] = {}
    for record, dump in zip(records, dumps, strict=True):
        job = record.id if by_id else record.duration, record.submitted, record.amounts, record.owners
        counts[job, dump] += 1  # Equal rows within one dump are different jobs.
        key = job, counts[job, dump]
        if key not in jobs or record.duration > jobs[key].duration:
            jobs[key] = record
    return list(jobs.values())
