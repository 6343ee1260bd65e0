"""A trace made ready to replay: its jobs, the cluster that they run on, and their queues."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from fractions import Fraction
from functools import cache
from operator import attrgetter
from pathlib import Path
from typing import Any, Literal
from urllib.parse import quote

import attrs

from giveway import InputError, Node, Resource
from giveway_simulator._model import Job
from giveway_simulator._traces import Record, Trace, dimension, read_trace
from giveway_simulator._workload.assumptions import (
    Assumption,
    assume_dimensions,
    assume_grouping,
    assume_node,
    assume_nodes,
)
from giveway_simulator._workload.outliers import largest_usual
from giveway_simulator._workload.synthetic import synthetic_trace

_NO_OWNER = "(none)"
_DIGITS = 12
_YEAR = 365 * 86400


@attrs.frozen(kw_only=True)
class Workload:
    """A trace and its cluster. `load_workload` makes one.

    Attributes:
        jobs: In order of submission, from time 0.
        node: What each node has. With a `cluster`, the most that any has of each dimension that is counted.
        nodes: How many there are.
        dropped: How many rows of the trace were left out, by cause.
        assumptions: What was not given, and so was assumed.
        cluster: The nodes themselves, if they were given.
    """

    jobs: Sequence[Job]
    node: Mapping[str, int]
    nodes: int
    dropped: Mapping[str, int]
    assumptions: Sequence[Assumption]
    cluster: Sequence[Node] = ()

    @property
    def unit(self) -> str:
        """The node's first dimension, in which all figures are."""
        return next(iter(self.node))

    def queues(self, guarantees: Literal["work", "equal"] = "work") -> dict[str, dict[str, Any]]:
        """Return a policy's `queues` table, in which each leaf has its share of the work or an equal one.

        One absurd cell must not win a queue all of it. So a job that is far larger than the others and than
        the cluster is not counted, and one that is far longer than the others and than a year is cut short.
        """
        sizes, lengths = [job.size[self.unit] for job in self.jobs], [job.duration for job in self.jobs]
        capacity = self.node[self.unit] * self.nodes
        largest = largest_usual(sizes or [0], factor=100, least=capacity)
        longest = largest_usual(lengths or [0], factor=100, least=_YEAR)
        work: defaultdict[str, float] = defaultdict(float)
        for job, size in zip(self.jobs, sizes, strict=True):
            work[job.queue] += size * min(job.duration, longest) if size <= largest else 0
        by_work = guarantees == "work" and any(work.values())
        shares = {name: Fraction(work[name] if by_work else 1) for name in sorted(work)}
        total = sum(shares.values())
        return {name: {"guarantee": _percentage(share / total)} for name, share in shares.items()}


def load_workload(
    path: Path | str | None = None,
    *,
    columns: str | None = None,
    queue_by: str | None = None,
    node: Mapping[str, int] | None = None,
    nodes: int | None = None,
    cluster: Sequence[Node] | None = None,
) -> Workload:
    """Read a trace, or make one up if there is no path, and assume whatever is not given.

    The keywords are the flags of `giveway simulate` with the same names. With a `cluster`, `node` only names
    the dimensions that are counted.

    Raises:
        InputError: With the file, the line and the cause.
    """
    path = None if path is None else Path(path)
    if nodes is not None and nodes < 1:
        raise InputError(f"expected 1 or more, found {nodes}", "--nodes")
    if cluster is not None and nodes is not None:
        raise InputError("cannot be given with --cluster, whose nodes are counted", "--nodes")
    most = {} if cluster is None else _most_of_each(cluster)
    assumptions = []
    if path is None:
        source, trace = "the synthetic trace", synthetic_trace(columns, queue_by)
        sentence = "The jobs are synthetic: two weeks of five teams' bursts."
        assumptions.append(Assumption(sentence=sentence, flag="TRACE"))
    else:
        source, trace = str(path), read_trace(path, columns, queue_by, node or most)
    _require_jobs(trace.records, trace.dropped, source)

    if not node:
        node, assumption = assume_dimensions(trace, most) if cluster else assume_node(trace)
        assumptions.append(assumption)
    elif cluster:
        node = _counted(node, most)
    indices = _indices(trace, node, source)
    uncounted = {name for index, name in enumerate(trace.dimensions) if index not in indices.values()}
    assumptions += [
        Assumption(sentence=guess.sentence, flag=guess.flag)
        for guess in trace.guesses
        if guess.role not in uncounted
    ]
    amounts = {record.amounts for record in trace.records}
    sizes = {each: Resource({name: each[index] for name, index in indices.items()}) for each in amounts}
    asking = {each for each, size in sizes.items() if size}
    records = sorted(
        (record for record in trace.records if record.amounts in asking), key=attrgetter("submitted")
    )
    dropped = trace.dropped + Counter({f"asks for no {' or '.join(node)}": len(trace.records) - len(records)})
    _require_jobs(records, dropped, source)

    grouping: int | None = 0
    if not trace.queues_are_chosen:
        grouping, assumption = assume_grouping(trace.groupings, records)
        assumptions.append(assumption)
    jobs = _jobs(records, sizes, grouping)
    if cluster:
        nodes = len(cluster)
    elif nodes is None:
        nodes, fitting, assumption = assume_nodes(jobs, node)
        assumptions.append(assumption)
        # Left in, such a job would never run, and yet win its queue nearly all of the guarantees.
        dropped += Counter({"far larger than any other job": len(jobs) - len(fitting)})
        jobs = fitting
    return Workload(
        jobs=jobs,
        node=dict(node),
        nodes=nodes,
        dropped=dict(dropped),
        assumptions=assumptions,
        cluster=tuple(cluster or ()),
    )


def _most_of_each(cluster: Sequence[Node]) -> dict[str, int]:
    """Return the largest amount that any node has of each dimension."""
    most: dict[str, int] = {}
    for node in cluster:
        for name, amount in node.capacity.items():
            most[name] = max(amount, most.get(name, 0))
    if not most:
        raise InputError("has no node with anything to run a job on", "--cluster")
    spellings: dict[str, str] = {}
    for name in most:
        if (other := spellings.setdefault(dimension(name), name)) != name:
            raise InputError(f"calls one dimension both {other!r} and {name!r}; use one name", "--cluster")
    return most


def _counted(names: Iterable[str], most: Mapping[str, int]) -> dict[str, int]:
    """Find the dimensions that the user names among the cluster's, in its spelling."""
    spellings = {dimension(name): name for name in most}
    counted = {}
    for name in names:
        if dimension(name) not in spellings:
            raise InputError(f"no node of the cluster has {name!r}; they have {', '.join(most)}", "--node")
        spelling = spellings[dimension(name)]
        counted[spelling] = most[spelling]
    return counted


def _require_jobs(records: Sequence[Record], dropped: Mapping[str, int], source: str) -> None:
    if not records:
        causes = ", ".join(f"{count:,} ({why})" for why, count in dropped.items())
        raise InputError("has no job to replay" + (f"; rows dropped: {causes}" if causes else ""), source)


def _indices(trace: Trace, node: Mapping[str, int], source: str) -> dict[str, int]:
    """Find each dimension of the node among the trace's."""
    asked = [
        name
        for index, name in enumerate(trace.dimensions)
        if any(record.amounts[index] for record in trace.records)
    ]
    indices: dict[str, int] = {}
    for name, amount in node.items():
        if amount < 1:
            raise InputError(f"expected 1 or more of {name!r}, found {amount}", "--node")
        if dimension(name) not in asked:
            others = f"they ask for {', '.join(asked)}" if asked else "they ask for nothing"
            raise InputError(f"no job asks for {name!r}, which each node has (--node); {others}", source)
        index = trace.dimensions.index(dimension(name))
        if index in indices.values():
            raise InputError(f"{name!r} names a dimension that is already given", "--node")
        indices[name] = index
    return indices


def _jobs(
    records: Sequence[Record], sizes: Mapping[tuple[int, ...], Resource], grouping: int | None
) -> list[Job]:
    first, leaf = records[0].submitted, cache(_leaf)
    return [
        Job(
            id=name,
            submitted=round(float(record.submitted - first), 6),
            duration=float(record.duration),
            size=sizes[record.amounts],
            queue="root.default" if grouping is None else leaf(record.owners[grouping]),
            user=record.user,
            priority=record.priority,
            labels=record.labels,
            estimate=record.estimate,
            needs=record.needs,
            partition=record.partition,
        )
        for name, record in zip(_unique([record.id for record in records]), records, strict=True)
    ]


def _unique(ids: Sequence[str]) -> Iterable[str]:
    """Number the repeats of an id: `7`, `7#2`, `7#3`."""
    taken = set(ids)
    if len(taken) == len(ids):
        return ids
    unique = []
    repeats: dict[str, int] = {}
    for name in ids:
        count = repeats.get(name, 0) + 1
        while count > 1 and f"{name}#{count}" in taken:
            count += 1
        repeats[name] = count
        unique.append(name if count == 1 else f"{name}#{count}")
    return unique


def _leaf(owner: str) -> str:
    """Name an owner's queue. What a name cannot hold is escaped as in a URL, so no two owners share one."""
    escaped = quote(owner) if owner == _NO_OWNER else "".join(map(_escaped, owner))
    return "root." + (escaped or _NO_OWNER)


def _escaped(char: str) -> str:
    if char == ".":  # which a URL allows
        return "%2E"
    return char if char.isprintable() and char not in "%*" else quote(char, errors="surrogatepass")


def _percentage(share: Fraction) -> str:
    # Amounts are rounded down, so rounding down here too would make a third of 24 GPUs 7.
    whole, part = divmod(math.ceil(share * 100 * 10**_DIGITS), 10**_DIGITS)
    return f"{whole}.{part:0{_DIGITS}}".rstrip("0").rstrip(".") + "%"
