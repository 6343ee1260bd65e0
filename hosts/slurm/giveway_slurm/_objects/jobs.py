"""A job, from the JSON of `squeue` or `scontrol show job`."""

import functools
import itertools
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

import attrs
import msgspec

from giveway import InputError, Resource
from giveway_slurm._objects.amounts import gpu_amounts, gres_amounts, is_gpu, tres_amounts
from giveway_slurm._objects.comments import signal_in, times_in, warning_in
from giveway_slurm._objects.lists import node_names, task_numbers
from giveway_slurm._objects.replies import Number, read_item

# The rest of a waiting array is read as these start.
TASKS_OF_AN_ARRAY = 16
# Slurm may give this limit to a job that has none.
_ENDLESS_MINUTES = 365 * 24 * 60
_ROOM_REASONS = {"None", "Resources", "Priority", "ReqNodeNotAvail", "Reservation"}


class _Cpus(msgspec.Struct, gc=False):
    count: int


class _Memory(msgspec.Struct, gc=False):
    allocated: int


class _Place(msgspec.Struct, gc=False):
    name: str
    cpus: _Cpus
    memory: _Memory


class _Places(msgspec.Struct, gc=False):
    allocation: list[_Place] = []


class _Resources(msgspec.Struct, gc=False):
    nodes: _Places | None = None


class _Id(msgspec.Struct):
    job_id: int


class _Job(msgspec.Struct, gc=False):
    job_id: int
    array_job_id: Number
    array_task_id: Number
    array_task_string: str
    array_max_tasks: Number
    het_job_id: Number
    user_name: str
    user_id: int
    account: str
    association_id: int
    qos: str
    partition: str
    job_state: list[str]
    state_reason: str
    hold: bool
    dependency: str
    restart_cnt: int
    requeue: bool
    batch_flag: bool
    resv_name: str
    comment: str
    admin_comment: str
    submit_time: Number
    eligible_time: Number
    start_time: Number
    time_limit: Number
    nodes: str
    job_resources: _Resources | None
    gres_detail: list[str]
    tres_alloc_str: str
    tres_req_str: str
    tres_per_job: str
    tres_per_node: str
    tres_per_task: str
    tres_per_socket: str
    cpus_per_tres: str
    memory_per_tres: str
    memory_per_cpu: Number
    memory_per_node: Number
    minimum_cpus_per_node: Number
    cpus_per_task: Number
    tasks: Number
    tasks_per_node: Number
    max_nodes: Number
    shared: list[str]
    features: str
    required_nodes: str
    excluded_nodes: str
    licenses: str
    contiguous: bool
    required_switches: int


class Where(NamedTuple):
    """The nodes that a waiting job accepts."""

    partitions: tuple[str, ...]
    features: str
    required: frozenset[str]
    excluded: frozenset[str]


class Ask(NamedTuple):
    """What a waiting job asks for. Slurm gives totals, and not a size for each node."""

    where: Where
    least_nodes: int
    most_nodes: int | None
    cpus: int
    cpus_per_node: int
    cpus_per_task: int
    cpus_per_gpu: int
    tasks: int
    tasks_per_node: int
    memory_per_cpu: int
    memory_per_gpu: int
    memory_per_node: int | None  # 0 is all of it
    gpus_per_job: Resource
    gpus_per_node: Resource
    gpus_per_task: Resource
    is_exclusive: bool


@attrs.frozen(kw_only=True)
class Job:
    """A job, a task of an array, or a whole heterogeneous job.

    `id` is what Slurm's commands take. A task's is `ARRAY_TASK`, as an array's bare id means all its tasks.
    A waiting job has an `ask`, or else the `obstacle` that more room would not remove.
    """

    id: str
    order: tuple[int, int]
    user: str
    uid: int
    account: str
    association: int
    qos: str
    partitions: tuple[str, ...]
    array: int
    throttle: int
    states: frozenset[str]
    restarts: int
    can_requeue: bool
    reservation: str
    submitted: int
    eligible: int
    started: int
    duration: int | None
    nodes: frozenset[str]
    places: Mapping[str, Resource]
    totals: Mapping[str, int]
    ask: Ask | None
    obstacle: str | None
    admin_comment: str
    reported: Mapping[str, int]
    signal: str | None

    @property
    def is_exiting(self) -> bool:
        return "COMPLETING" in self.states

    @property
    def is_running(self) -> bool:
        """Whether it holds room. A suspended job keeps its GPUs and its memory."""
        return not self.is_exiting and not self.states.isdisjoint(("RUNNING", "SUSPENDED"))

    @property
    def is_waiting(self) -> bool:
        return not self.is_exiting and "PENDING" in self.states

    @property
    def kill_at(self) -> int | None:
        return warning_in(self.admin_comment)

    def still_runs(self, restarts: int) -> bool:
        """Say whether it is in the run that it began after so many restarts."""
        return self.is_running and self.restarts == restarts


def read_jobs(items: Iterable[msgspec.Raw]) -> tuple[dict[str, Job], list[str]]:
    """Return the jobs by their ids, and a line on each that cannot be read."""
    jobs: dict[str, Job] = {}
    faults: list[str] = []
    components: list[tuple[str, Job]] = []
    for item in items:
        try:
            raw = read_item(item, _Job)
            job = _job(raw)
        except (ValueError, InputError) as error:
            faults.append(f"{_name_of(item)} cannot be read, and is left alone: {error}")
            continue
        if raw.het_job_id.value not in (None, 0, raw.job_id):
            components.append((str(raw.het_job_id.value), job))
        else:
            jobs.update((each.id, each) for each in _tasks(job, raw))
    for leader, component in components:
        if leader in jobs:
            jobs[leader] = _joined(jobs[leader], component)
    return jobs, faults


def _name_of(item: msgspec.Raw) -> str:
    try:
        return f"job {read_item(item, _Id).job_id}"
    except ValueError:
        return "a job"


def _tasks(job: Job, raw: _Job) -> Iterator[Job]:
    """Yield the job, or the first tasks of an array that Slurm still keeps as one record."""
    if not job.array:
        yield job
        return
    own = raw.array_task_id.value
    for task in itertools.islice(
        task_numbers(raw.array_task_string) if own is None else [own], TASKS_OF_AN_ARRAY
    ):
        yield attrs.evolve(job, id=f"{job.array}_{task}", order=(job.array, task))


def _joined(leader: Job, component: Job) -> Job:
    """Add a component to its leader, since a heterogeneous job can only be requeued whole."""
    places = dict(leader.places)
    for node, size in component.places.items():
        places[node] = places.get(node, Resource()) + size
    totals = Resource(leader.totals) + Resource(component.totals)
    return attrs.evolve(
        leader, places=places, totals=dict(totals.items()), nodes=leader.nodes | component.nodes
    )


def _job(raw: _Job) -> Job:
    is_waiting = "PENDING" in raw.job_state
    obstacle = _obstacle(raw) if is_waiting else None
    minutes = raw.time_limit.value
    return Job(
        id=str(raw.job_id),
        order=(raw.job_id, 0),
        user=raw.user_name,
        uid=raw.user_id,
        account=raw.account,
        association=raw.association_id,
        qos=raw.qos,
        partitions=tuple(raw.partition.split(",")),
        array=raw.array_job_id.value or 0,
        throttle=raw.array_max_tasks.value or 0,
        states=frozenset(raw.job_state),
        restarts=raw.restart_cnt,
        can_requeue=raw.requeue and raw.batch_flag,
        reservation=raw.resv_name,
        submitted=raw.submit_time.value or 0,
        eligible=raw.eligible_time.value or 0,
        started=raw.start_time.value or 0,
        duration=minutes * 60 if minutes and minutes != _ENDLESS_MINUTES else None,
        nodes=node_names(raw.nodes),
        places=_places(raw) if raw.job_state[:1] in (["RUNNING"], ["SUSPENDED"]) else {},
        totals=tres_amounts(raw.tres_req_str if is_waiting else raw.tres_alloc_str),
        ask=_ask(raw) if is_waiting and obstacle is None else None,
        obstacle=obstacle,
        admin_comment=raw.admin_comment,
        reported=times_in(raw.comment),
        signal=signal_in(raw.comment),
    )


def _places(raw: _Job) -> dict[str, Resource]:
    if not (raw.job_resources and raw.job_resources.nodes and raw.job_resources.nodes.allocation):
        raise ValueError("it runs on no node")
    places = raw.job_resources.nodes.allocation
    if len(raw.gres_detail) not in (0, len(places)):
        raise ValueError(f"it has {len(places)} nodes, and GPUs for {len(raw.gres_detail)}")
    return {
        place.name: _size(place.cpus.count, place.memory.allocated, gres)
        for place, gres in itertools.zip_longest(places, raw.gres_detail)
    }


@functools.lru_cache(maxsize=4096)
def _size(cpus: int, memory: int, gres: str | None) -> Resource:
    if min(cpus, memory) < 0:
        raise ValueError("it holds a negative amount")
    return Resource({"cpu": cpus, "memory": memory, **gpu_amounts(gres or "")})


@functools.lru_cache(maxsize=4096)
def _gpus(text: str) -> Resource:
    return Resource(gpu_amounts(text))


def _obstacle(raw: _Job) -> str | None:
    if raw.hold:
        return "it is held"
    if raw.dependency:
        return "it has a dependency"
    if raw.state_reason not in _ROOM_REASONS:
        return f"Slurm gives the reason {raw.state_reason}"
    if raw.het_job_id.value:
        return "it is heterogeneous"
    if raw.licenses:
        return "it needs licenses"
    if raw.contiguous or raw.required_switches or raw.tres_per_socket:
        return "it asks for switches, contiguous nodes or GPUs by socket"
    if {"user", "mcs", "topo"}.intersection(raw.shared):
        return "it shares nodes only with its like"
    asked = gres_amounts(f"{raw.tres_per_job},{raw.tres_per_node},{raw.tres_per_task}")
    if not all(name == "cpu" or is_gpu(name) for name in asked):
        return "it asks for a generic resource other than GPUs"
    return None


def _ask(raw: _Job) -> Ask:
    totals = tres_amounts(raw.tres_req_str)
    required, excluded = node_names(raw.required_nodes), node_names(raw.excluded_nodes)
    return Ask(
        where=Where(tuple(raw.partition.split(",")), raw.features, required, excluded),
        least_nodes=max(totals.get("node", 1), len(required), 1),
        most_nodes=raw.max_nodes.value or None,
        cpus=totals.get("cpu", 1),
        cpus_per_node=raw.minimum_cpus_per_node.value or 1,
        cpus_per_task=raw.cpus_per_task.value or 1,
        cpus_per_gpu=_gpus(raw.cpus_per_tres).get("gpu", 0),
        tasks=raw.tasks.value or 1,
        tasks_per_node=raw.tasks_per_node.value or 0,
        memory_per_cpu=raw.memory_per_cpu.value or 0,
        memory_per_gpu=_gpus(raw.memory_per_tres).get("gpu", 0),
        memory_per_node=raw.memory_per_node.value,
        gpus_per_job=_gpus(raw.tres_per_job),
        gpus_per_node=_gpus(raw.tres_per_node),
        gpus_per_task=_gpus(raw.tres_per_task),
        is_exclusive="none" in raw.shared,
    )
