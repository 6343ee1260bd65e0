"""Nodes, partitions and reservations, from the JSON of `scontrol show`."""

import attrs
import msgspec

from giveway import Resource
from giveway_slurm._objects.amounts import gpu_amounts
from giveway_slurm._objects.lists import node_names
from giveway_slurm._objects.replies import Number, read_item

# Our reservations are named by this and their claimant, so that a restart or a release finds them.
PREFIX = "giveway-"
_CLOSED = {
    *("DOWN", "DRAIN", "ERROR", "FAIL", "FUTURE", "INVALID_REG", "MAINTENANCE", "NOT_RESPONDING"),
    *("POWERING_DOWN", "REBOOT_ISSUED", "REBOOT_REQUESTED", "UNKNOWN"),
}


class _Node(msgspec.Struct):
    name: str
    state: list[str]
    effective_cpus: int
    alloc_cpus: int
    threads: int
    real_memory: int
    specialized_memory: int
    gres: str
    features: list[str]
    partitions: list[str]


@attrs.frozen(kw_only=True)
class SlurmNode:
    name: str
    capacity: Resource
    busy_cpus: int
    threads: int
    features: frozenset[str]
    partitions: frozenset[str]
    is_open: bool


def read_node(item: msgspec.Raw) -> SlurmNode:
    raw = read_item(item, _Node)
    memory = max(raw.real_memory - raw.specialized_memory, 0)
    return SlurmNode(
        name=raw.name,
        capacity=Resource({"cpu": raw.effective_cpus, "memory": memory, **gpu_amounts(raw.gres)}),
        busy_cpus=raw.alloc_cpus,
        threads=max(raw.threads, 1),
        features=frozenset(raw.features),
        partitions=frozenset(raw.partitions),
        is_open=_CLOSED.isdisjoint(raw.state) and bool(raw.partitions),
    )


class _State(msgspec.Struct):
    state: list[str]


class _Oversubscribe(msgspec.Struct):
    jobs: int


class _Maximums(msgspec.Struct):
    oversubscribe: _Oversubscribe


class _Qos(msgspec.Struct):
    assigned: str


class _Partition(msgspec.Struct):
    name: str
    partition: _State
    maximums: _Maximums
    qos: _Qos


@attrs.frozen(kw_only=True)
class Partition:
    name: str
    is_up: bool
    is_exclusive: bool
    qos: str


def read_partition(item: msgspec.Raw) -> Partition:
    raw = read_item(item, _Partition)
    return Partition(
        name=raw.name,
        is_up=not {"UP", "DRAIN"}.isdisjoint(raw.partition.state),  # a drained one starts what it has
        is_exclusive=raw.maximums.oversubscribe.jobs == 0,
        qos=raw.qos.assigned,
    )


class _Reservation(msgspec.Struct):
    name: str
    node_list: str
    start_time: Number
    end_time: Number


@attrs.frozen(kw_only=True)
class Reservation:
    name: str
    nodes: frozenset[str]
    start: int
    end: float

    @property
    def is_ours(self) -> bool:
        return self.name.startswith(PREFIX)


def read_reservation(item: msgspec.Raw) -> Reservation:
    raw = read_item(item, _Reservation)
    return Reservation(
        name=raw.name,
        nodes=node_names(raw.node_list),
        start=raw.start_time.value or 0,
        end=raw.end_time.value or float("inf"),
    )
