"""What to take for the cluster and the queues when the user does not say."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence

import attrs

from giveway import InputError
from giveway_simulator._model import Job
from giveway_simulator._traces import Record, Trace, dimension

_GPUS = 8
_LOAD = 0.75
_MOST_OWNED = 0.9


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
    alone = max((record.amounts[index] for record in trace.records if record.nodes == 1), default=0)
    size = alone or max(1, *(record.amounts[index] for record in trace.records))
    which = "the largest one-node job" if alone else "the largest job"
    sentence = f"Each node has {name}={size}, the size of {which}."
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


def assume_nodes(jobs: Sequence[Job], node: Mapping[str, int]) -> tuple[int, Assumption]:
    """Take enough nodes for the mean load in every dimension, and for the largest job."""
    # The work arrives until the last submission, but cannot be spread over less than the longest job.
    span = max(jobs[-1].submitted, max(job.duration for job in jobs))
    busy = max(sum(job.size[name] * job.duration for job in jobs) / span / has for name, has in node.items())
    for_load = math.ceil(busy / _LOAD)
    for_largest = max(
        -(-size[name] // has) for size in {job.size for job in jobs} for name, has in node.items()
    )
    nodes = max(for_load, for_largest)
    why = "the largest job" if for_largest > for_load else f"a mean load of at most {_LOAD:.0%}"
    count = "is 1 node" if nodes == 1 else f"are {nodes:,} nodes"
    sentence = f"There {count}, enough for {why}; the load is {busy / nodes:.0%}."
    return nodes, Assumption(sentence=sentence, flag="--nodes")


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
