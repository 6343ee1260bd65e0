"""Which column plays which role, and in which unit, as far as its name says."""

import re
from collections.abc import Collection, Mapping
from functools import lru_cache
from operator import itemgetter

from giveway_simulator._traces._table import Column, Layout, folded

OWNERS = ("queue", "tenant", "account", "group", "user")
MOMENTS = ("submitted", "started", "ended")
LENGTHS = ("duration", "estimate")
COUNTS = ("workers", "nodes", "priority")
ROLES = ("id", *MOMENTS, *LENGTHS, *COUNTS, "partition", *OWNERS)
LABEL, NEEDS = "label.", "needs."

SPELLINGS = {
    "gpu": ("gpu", "gpus", "yarn.io/gpu", "nvidia.com/gpu"),
    "cpu": ("cpu", "cpus", "vcores", "cores", "processors", "procs"),
    "memory": ("memory", "mem", "memory_mb"),
}
_DIMENSIONS = {spelling: name for name, spellings in SPELLINGS.items() for spelling in spellings}

# The names of each role's column, best first.
_NAMES = {
    "id": "id job_id jobidraw job job_name instance_sn name",
    "submitted": "submitted submit submit_time submitted_time submission_time submitted_at creation_time "
    "created created_at arrival arrival_time timestamp eligible",
    "duration": "duration elapsedraw elapsed elapsed_time run_time",
    "started": "started start start_time started_at scheduled_time",
    "ended": "ended end end_time ended_at finished finish_time finished_at deletion_time",
    "estimate": "estimate timelimitraw time_limit walltime_limit requested_time requested_walltime",
    "gpu": "num_gpus num_gpu gpu_num gpu_count ngpus num_chips gpu_request gpu gpus "
    "yarn.io/gpu nvidia.com/gpu",
    "cpu": "alloccpus ncpus num_cpus num_cpu cpu_num cpu_count cpu_request cpu cpus vcores cores processors "
    "procs reqcpus",
    "memory": "memory mem memory_request",
    "workers": "workers worker_num",
    "nodes": "nodes nnodes allocnodes num_nodes node_num",
    "priority": "priority",
    "partition": "partition",
    "queue": "queue queue_name",
    "tenant": "tenant vc organization app_name cluster qos",
    "account": "account project",
    "group": "group team gid",
    "user": "user user_name user_id uid",
    "needs.gpu_model": "gpu_model gpu_spec",
    "label.job_type": "job_type",
}
_RANKS = {
    name.replace("_", ""): (role, rank)
    for role, names in _NAMES.items()
    for rank, name in enumerate(names.split())
}
_RAW = {"elapsedraw": 1, "timelimitraw": 60}


def _units(scales: Mapping[str, float]) -> dict[str, float]:
    return {name: scale for names, scale in scales.items() for name in names.split()}


_SECONDS = _units(
    {
        "ns nanos nanoseconds": 1e-9,
        "us \N{GREEK SMALL LETTER MU}s micros microseconds": 1e-6,
        "ms msec millis milliseconds": 1e-3,
        "s sec secs seconds": 1,
        "min mins minutes": 60,
        "h hr hrs hours": 3600,
        "d days": 86400,
    }
)
_MEBIBYTES = _units({"b bytes": 2**-20, "kb kib": 2**-10, "mb mib": 1, "gb gib": 2**10, "tb tib": 2**20})
_UNITS = {**dict.fromkeys((*MOMENTS, *LENGTHS), _SECONDS), "memory": _MEBIBYTES, "cpu": {"milli": 1e-3}}
_LAST_WORD = re.compile(r"(.+?)(?:[\W_]+|(?<=[a-z])(?=[A-Z]))([^\W_]+)\W*")


def dimension(name: str) -> str:
    """Return the one name that a dimension has in traces: `vcores` is `cpu`."""
    return _DIMENSIONS.get(folded(name), folded(name))


def is_dimension(role: str) -> bool:
    """Say whether a role of a layout is a part of the job's size."""
    return role not in ROLES and not role.startswith((LABEL, NEEDS))


def scale_of(role: str, unit: str) -> float | None:
    """Return what turns a unit into that of a role, or None if it is no unit for that role."""
    return _UNITS.get(role, {}).get(unit.casefold())


def column_for(role: str, name: str) -> Column:
    """Return a column with the unit that ends its name, as in `run_ms` or `Run time (h)`, if one does."""
    words = _LAST_WORD.fullmatch(name[-80:])
    return Column(name, _RAW.get(_squeezed(name)) or (scale_of(role, words[2]) if words else None))


@lru_cache(maxsize=1024)
def role_of(name: str) -> tuple[str, int] | None:
    """Return the role that a column of this name can play, and its rank among the names of that role."""
    if len(name) > 80:
        return None
    if known := _RANKS.get(_squeezed(name)):
        return known
    words = _LAST_WORD.fullmatch(name)
    if words and (known := _RANKS.get(_squeezed(words[1]))) and scale_of(known[0], words[2]):
        return known
    return None


def layout_of(names: Collection[str]) -> dict[str, Column]:
    """Give each role the first column that has the best name for it."""
    ranked = sorted(((known, name) for name in names if (known := role_of(name))), key=itemgetter(0))
    layout: dict[str, Column] = {}
    for (role, _), name in ranked:
        layout.setdefault(role, column_for(role, name))
    # These say who owns a job only in a trace that has no better word for it.
    if (
        "tenant" in layout
        and folded(layout["tenant"].name) in ("cluster", "qos")
        and layout.keys() & {"account", "group"}
    ):
        del layout["tenant"]
    return _with_habits(layout, set(map(_squeezed, names)))


def _with_habits(layout: dict[str, Column], names: set[str]) -> dict[str, Column]:
    """Apply what public traces mean by a name that others use in another way."""
    if {"vc", "gpunum"} <= names:  # In Helios, `queue` is the time that a job waited.
        layout.pop("queue", None)
    if {"submittime", "numchips", "durations"} <= names and _squeezed(
        layout["submitted"].name
    ) == "submittime":
        is_sure = {"chiptype", "finalstatus"} <= names  # fleetsim's cut of Helios
        layout["submitted"] = Column(layout["submitted"].name, 1e-6 if is_sure else None, "us")
    if "memory" in layout and _squeezed(layout["memory"].name) == "memoryrequest":
        is_sure = "instancesn" in names  # Alibaba's DLRM trace
        layout["memory"] = Column(layout["memory"].name, 2**10 if is_sure else None, "GiB")
    return layout


def _squeezed(name: str) -> str:
    return folded(name).replace("_", "")


def lacks(layout: Layout) -> list[str]:
    """Return what a replay needs and a layout does not give."""
    given = {
        "submission times": "submitted" in layout,
        "durations": "duration" in layout or "ended" in layout,
        "sizes": any(map(is_dimension, layout)),
    }
    return [what for what, is_given in given.items() if not is_given]
