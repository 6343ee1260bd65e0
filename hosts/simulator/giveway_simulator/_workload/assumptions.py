"""What to take for the cluster and the queues when the user does not say."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence

import attrs

from giveway import InputError
from giveway_simulator._model import Job
from giveway_simulator._traces import Record, Trace, dimension, quoted
from giveway_simulator._workload.outliers import largest_usual, without_stragglers

_GPUS = 8
_LOAD = 0.75
_MOST_OWNED = 0.9
_MOST_NODES = 100_000


@attrs.frozen(kw_only=True)
class Assumption:
    """Something taken for granted, and the flag of `giveway simulate` that changes it."""

    sentence: str
    flag: str


def assume_node(trace: Trace) -> tuple[dict[str, int], Assumption]:
    """Take 8 GPUs if most jobs ask for GPUs, or else the size of the largest job that ran on one node."""
    name = _unit(_asking(trace), len(trace.records))
    if name == "gpu":
        return {name: _GPUS}, Assumption(sentence=f"Each node has {_GPUS} GPUs.", flag="--node")
    index = trace.dimensions.index(name)
    asking = [record for record in trace.records if record.amounts[index]]
    alone = [record.amounts[index] for record in asking if record.nodes == 1]
    sizes = alone or [record.amounts[index] for record in asking] or [1]
    size = largest_usual(sizes, factor=4, least=256) if name == "cpu" else largest_usual(sizes, factor=100)
    which = "the largest one-node job" if alone else "the largest job"
    but = f" but for the few that are far larger, up to {max(sizes):,}" if size < max(sizes) else ""
    sentence = f"Each node has {name}={size}, the size of {which}{but}."
    return {name: size}, Assumption(sentence=sentence, flag="--node")


def assume_dimensions(trace: Trace, most: Mapping[str, int]) -> tuple[dict[str, int], Assumption]:
    """Count what a cluster's nodes have and the jobs ask for. `most` is the most that a node has of each."""
    spellings = {dimension(name): name for name in most}
    asked = {name: count for name, count in _asking(trace).items() if count}
    shared = {name: count for name, count in asked.items() if name in spellings}
    if not shared:
        wanted = ", ".join(asked) or "nothing"
        raise InputError(f"its nodes have {', '.join(most)}, but the jobs ask for {wanted}", "--cluster")
    names = [spellings[name] for name in dict.fromkeys([_unit(shared, len(trace.records)), *shared])]
    sentence = f"Jobs are sized by {', '.join(names)}, which the nodes have too; figures are in {names[0]}."
    return {name: most[name] for name in names}, Assumption(sentence=sentence, flag="--node")


def _asking(trace: Trace) -> dict[str, int]:
    """Count the jobs that ask for each dimension."""
    return {
        name: sum(record.amounts[index] > 0 for record in trace.records)
        for index, name in enumerate(trace.dimensions)
    }


def _unit(asking: Mapping[str, int], jobs: int) -> str:
    """Choose GPUs if most jobs ask for them, or else processors, or else what most jobs ask for."""
    if asking.get("cpu") and 2 * asking.get("gpu", 0) < jobs:
        return "cpu"
    return "gpu" if asking.get("gpu") else max(asking, key=asking.__getitem__)


def assume_nodes(jobs: list[Job], node: Mapping[str, int]) -> tuple[int, list[Job], Assumption]:
    """Take enough nodes for the mean load in every dimension, and for the largest job.

    The few jobs that are far from the others in time, length or size are not counted. Returns the nodes, and
    the jobs without those that are then too large.
    """
    # Jobs share their sizes, and it is far quicker to look one up by identity than by value.
    sizes = {id(job.size): job.size for job in jobs}
    spread = {key: max(-(-size[name] // has) for name, has in node.items()) for key, size in sizes.items()}
    widths = [spread[id(job.size)] for job in jobs]
    for_largest = largest_usual(widths, factor=4, least=8)
    usual = [job for job, width in zip(jobs, widths, strict=True) if width <= for_largest]
    usual = usual[without_stragglers([job.submitted for job in usual])]
    arriving = usual[-1].submitted - usual[0].submitted
    lengths = [job.duration for job in usual]
    longest = largest_usual(lengths, factor=3, least=arriving) if len(usual) > 4 else max(lengths)
    usual = [job for job in usual if job.duration <= longest]

    seconds = dict.fromkeys(sizes, 0.0)
    for job in usual:
        seconds[id(job.size)] += job.duration
    # The work arrives until the last submission, but cannot be spread over less than the longest job.
    span = max(arriving, longest)
    busy = max(
        sum(sizes[key][name] * total for key, total in seconds.items()) / span / has
        for name, has in node.items()
    )
    for_load = math.ceil(busy / _LOAD)
    nodes = max(for_load, for_largest)
    if nodes > _MOST_NODES:
        raise InputError(
            f"the jobs would need {nodes:,} nodes, which is over the limit of {_MOST_NODES:,}; "
            "check the units of the trace's sizes and times, or give --node and --nodes"
        )
    why = "the largest job" if for_largest > for_load else f"a mean load of at most {_LOAD:.0%}"
    count = "is 1 node" if nodes == 1 else f"are {nodes:,} nodes"
    sentence = f"There {count}, enough for {why}; the load is {busy / nodes:.0%}.{_not_counted(jobs, usual)}"
    fitting = [job for job, width in zip(jobs, widths, strict=True) if width <= nodes]
    return nodes, fitting, Assumption(sentence=sentence, flag="--nodes")


def _not_counted(jobs: Sequence[Job], counted: Sequence[Job]) -> str:
    if len(counted) == len(jobs):
        return ""
    ids = {job.id for job in counted}
    first = quoted(next(job.id for job in jobs if job.id not in ids))
    more = len(jobs) - len(counted) - 1
    which = f"job {first} and {more:,} more, which are" if more else f"job {first}, which is"
    return f" That does not count {which} far from the others in time, length or size."


def assume_grouping(names: Sequence[str], records: Sequence[Record]) -> tuple[int | None, Assumption]:
    """Take the first grouping in which nobody owns nearly all the jobs, or else the most even one."""
    largest = [
        max(Counter(record.owners[index] for record in records).values()) / len(records)
        for index in range(len(names))
    ]
    for index, share in enumerate(largest):
        if share < _MOST_OWNED:
            sentence = f"Queues are by {names[index]}, in which nobody owns {_MOST_OWNED:.0%} of the jobs."
            return index, Assumption(sentence=sentence, flag="--queue-by")
    if not names:
        sentence = "All jobs are in one queue, as no column names an owner."
        return None, Assumption(sentence=sentence, flag="--queue-by")
    index = largest.index(min(largest))
    sentence = f"Queues are by {names[index]}, though one owns {largest[index]:.0%} of the jobs."
    return index, Assumption(sentence=sentence, flag="--queue-by")
