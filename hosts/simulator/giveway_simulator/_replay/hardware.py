"""The nodes of a replay, and how each job is split to fit them."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence

import attrs

from giveway import InputError, Node, Request, Resource
from giveway_simulator._model import Job, Scenario

Needs = Mapping[str, Sequence[str]]


def nodes_of(scenario: Scenario) -> list[Node]:
    """Return a scenario's nodes, in their racks."""
    if scenario.rack_size < 0:
        raise InputError(f"expected 0 for no racks, or more, found {scenario.rack_size}", "rack_size")
    digits = len(str(scenario.nodes))
    nodes = list(scenario.cluster) or [
        Node(f"n{number:0{digits}}", scenario.node) for number in range(1, scenario.nodes + 1)
    ]
    if not scenario.rack_size:
        return nodes
    loose = [position for position, node in enumerate(nodes) if not node.rack]
    taken = {node.rack for node in nodes}
    racks = (name for number in range(1, len(nodes) + len(taken) + 1) if (name := f"r{number}") not in taken)
    for first, rack in zip(range(0, len(loose), scenario.rack_size), racks, strict=False):
        for position in loose[first : first + scenario.rack_size]:
            nodes[position] = attrs.evolve(nodes[position], rack=rack)
    return nodes


def is_of_kind(node: Node, needs: Needs) -> bool:
    """Say whether a node has one of the values that a job needs of each label."""
    return all(node.labels.get(label) in values for label, values in needs.items())


class Splitter:
    """Turns each job into a request for the fewest equal containers that the nodes can hold at once."""

    def __init__(self, nodes: Iterable[Node]) -> None:
        self._nodes = [node for node in nodes if node.schedulable]
        # A label that no node has says nothing about these nodes, which then stand for any kind.
        self._labels = {label for node in self._nodes for label in node.labels}
        sizes = Counter(node.partition for node in self._nodes)
        self._partitions = sorted(sizes, key=lambda name: (name != "", -sizes[name], name))
        self._shapes: dict[object, Counter[Resource]] = {}
        self._requests: dict[object, Request | None] = {}

    def needs_of(self, job: Job) -> Needs:
        """Return those of a job's needs that can tell these nodes apart."""
        return {
            label: (values,) if isinstance(values, str) else values  # a text is one value, not its letters
            for label, values in job.needs.items()
            if label in self._labels
        }

    def request_for(self, job: Job) -> Request | None:
        """Return a job's request in its own partition, else the default, else the largest that holds it."""
        needs = self.needs_of(job) if job.needs else job.needs
        kind = tuple((label, tuple(values)) for label, values in needs.items())
        key = job.size, job.partition, kind
        if key not in self._requests:
            partitions = (
                [job.partition] if job.partition and job.partition in self._partitions else self._partitions
            )
            found = (_split(job.size, self._shapes_in(name, kind), name) for name in partitions)
            self._requests[key] = next(filter(None, found), None)
        return self._requests[key]

    def _shapes_in(self, partition: str, kind: tuple[tuple[str, Sequence[str]], ...]) -> Counter[Resource]:
        """Count the nodes of a kind in a partition by their capacity."""
        if (partition, kind) not in self._shapes:
            usable = (
                node for node in self._nodes if node.partition == partition and is_of_kind(node, dict(kind))
            )
            self._shapes[partition, kind] = Counter(node.capacity for node in usable)
        return self._shapes[partition, kind]


def _split(size: Resource, shapes: Counter[Resource], partition: str) -> Request | None:
    """Split a size so that the containers just fit some shape of node. Return None if no such split fits."""
    usable = (shape for shape in shapes if size and all(shape[name] for name in size))
    for count in sorted(
        {max(-(-amount // shape[name]) for name, amount in size.items()) for shape in usable}
    ):
        each = Resource({name: -(-amount // count) for name, amount in size.items()})
        if count <= sum(nodes * each.times_in(shape, count) for shape, nodes in shapes.items()):
            return Request(each, count, id="0", partition=partition)
    return None
