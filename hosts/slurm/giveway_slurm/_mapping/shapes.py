"""Turning a waiting job's totals into so many nodes with so much on each."""

import math
from collections import defaultdict
from collections.abc import Mapping
from typing import NamedTuple

import attrs

from giveway import Resource
from giveway_slurm._mapping.features import feature_test
from giveway_slurm._objects.jobs import Ask, Where
from giveway_slurm._objects.view import View

# Each node has one of this, and no running job uses any. It keeps a claimant's containers on different nodes.
NODE = "node"
_TOO_LARGE = "no open nodes could hold it"


@attrs.frozen
class Shape:
    """`count` containers of one `size`, each on another of the `nodes`, in which Slurm can start a job."""

    size: Resource
    count: int
    nodes: frozenset[str]


class _Kind(NamedTuple):
    capacity: Resource
    threads: int
    is_exclusive: bool


class _Choice(NamedTuple):
    """The nodes that a job accepts, and the same by their kinds."""

    nodes: frozenset[str]
    kinds: Mapping[_Kind, frozenset[str]]


class Shapes:
    """Works out the shapes of one round. `capacities` has the nodes on which something may start."""

    def __init__(self, view: View, capacities: Mapping[str, Resource], now: float) -> None:
        self._view = view
        self._capacities = capacities
        self._now = now
        coming = (each for each in view.reservations.values() if not each.is_ours and each.start > now)
        self._coming = sorted(coming, key=lambda each: each.start)
        self._choices: dict[tuple[Where, int], _Choice | None] = {}
        self._shapes: dict[tuple[Ask, int], Shape | str] = {}

    def of(self, ask: Ask, duration: int | None) -> Shape | str:
        """Return a job's shape, or why it has none."""
        # Slurm starts no job on a node that is reserved before the job would end.
        clashes = sum(duration is None or each.start < self._now + duration for each in self._coming)
        if (ask, clashes) not in self._shapes:
            self._shapes[ask, clashes] = self._shape(ask, clashes)
        return self._shapes[ask, clashes]

    def _shape(self, ask: Ask, clashes: int) -> Shape | str:
        if (ask.where, clashes) not in self._choices:
            self._choices[ask.where, clashes] = self._choice(ask.where, clashes)
        choice = self._choices[ask.where, clashes]
        if choice is None:
            return "its constraint has counts, brackets or mixed operators"
        if 0 < len(ask.where.required) < ask.least_nodes:
            return "it names only some of its nodes"
        most = min(ask.most_nodes or _most_nodes(ask), len(choice.nodes))
        for count in range(ask.least_nodes, most + 1):
            if shape := self._spread(ask, count, choice):
                is_plain = count == 1 or len(ask.where.partitions) == 1
                return shape if is_plain else self._in_one_partition(ask, clashes)
        return _TOO_LARGE

    def _in_one_partition(self, ask: Ask, clashes: int) -> Shape | str:
        """Return a job's shape in the first partition that can hold it, as it cannot run across several."""
        asks = (ask._replace(where=ask.where._replace(partitions=(name,))) for name in ask.where.partitions)
        shapes = (self._shape(each, clashes) for each in asks)
        return next((each for each in shapes if isinstance(each, Shape)), _TOO_LARGE)

    def _choice(self, where: Where, clashes: int) -> _Choice | None:
        test = feature_test(where.features)
        if test is None:
            return None
        view = self._view
        named = [view.partitions[name] for name in where.partitions if name in view.partitions]
        up = {each.name for each in named if each.is_up}
        is_exclusive = view.config.gives_whole_nodes or any(each.is_exclusive for each in named)
        barred = where.excluded.union(*(each.nodes for each in self._coming[:clashes]))
        kinds = defaultdict[_Kind, set[str]](set)
        for name in (where.required or self._capacities.keys()) - barred:
            node = view.nodes.get(name)
            if node and name in self._capacities and node.partitions & up and test(node.features):
                kinds[_Kind(self._capacities[name], node.threads, is_exclusive)].add(name)
        return _Choice(
            frozenset().union(*kinds.values()), {kind: frozenset(each) for kind, each in kinds.items()}
        )

    def _spread(self, ask: Ask, count: int, choice: _Choice) -> Shape | None:
        """Return the shape of a job that is spread evenly over so many nodes, if there are enough."""
        sizes = {kind: self._size(ask, count, kind) for kind in choice.kinds}
        by_size = defaultdict[Resource, list[_Kind]](list)
        for kind, size in sizes.items():
            if size.fits(kind.capacity):
                by_size[size].append(kind)
        # A whole node or a whole core differs by the kind of node. The smallest size has the least victims.
        for size in sorted(by_size, key=lambda each: (each.get("gpu", 0), sorted(each.items()))):
            kinds = [kind for kind in choice.kinds if sizes[kind].fits(size) and size.fits(kind.capacity)]
            if sum(len(choice.kinds[kind]) for kind in kinds) < count:
                continue
            is_all = len(kinds) == len(choice.kinds)
            nodes = choice.nodes if is_all else frozenset().union(*(choice.kinds[kind] for kind in kinds))
            if count > 1 and any((size * 2).fits(kind.capacity) for kind in kinds):
                size += Resource({NODE: 1})
            return Shape(size, count, nodes)
        return None

    def _size(self, ask: Ask, count: int, kind: _Kind) -> Resource:
        tasks = ask.tasks_per_node or math.ceil(ask.tasks / count)
        of_job = Resource({name: math.ceil(total / count) for name, total in ask.gpus_per_job.items()})
        gpus = ask.gpus_per_node | of_job | ask.gpus_per_task * tasks
        gpu_count = gpus.get("gpu", 0)
        cpus = max(
            math.ceil(ask.cpus / count),
            ask.cpus_per_node,
            tasks * ask.cpus_per_task,
            gpu_count * ask.cpus_per_gpu,
        )
        size = gpus + Resource(cpu=math.ceil(cpus / kind.threads) * kind.threads)
        if ask.is_exclusive or kind.is_exclusive:
            size |= kind.capacity.only([name for name in kind.capacity if name != "memory"])
        if not self._view.config.counts_memory:
            return size
        if ask.memory_per_gpu:
            memory = ask.memory_per_gpu * size.get("gpu", 0)
        elif ask.memory_per_cpu:
            memory = ask.memory_per_cpu * size["cpu"]
        else:
            memory = ask.memory_per_node or kind.capacity.get("memory", 0)
        return size + Resource(memory=memory)


def _most_nodes(ask: Ask) -> int:
    """Return the most nodes over which Slurm would spread a job that sets no such limit."""
    if ask.where.required:
        return ask.least_nodes
    return max(ask.least_nodes, ask.tasks, ask.gpus_per_job.get("gpu", 0))
