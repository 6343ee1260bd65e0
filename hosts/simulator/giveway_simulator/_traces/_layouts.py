"""Which column plays which role: in the public traces, and as the user says with `--columns`."""

from collections.abc import Collection, Iterable

from giveway import InputError
from giveway_simulator._traces._table import Column, Layout, folded, plain_layout, quoted

OWNERS = ("queue", "tenant", "account", "group", "user")
ROLES = ("id", "submitted", "duration", "started", "ended", "workers", "nodes", "priority", *OWNERS)
LABEL = "label."

_SPELLINGS = {
    "gpu": ("gpu", "gpus", "yarn.io/gpu", "nvidia.com/gpu"),
    "cpu": ("cpu", "cpus", "vcores", "cores", "processors", "procs"),
    "memory": ("memory", "mem", "memory_mb"),
}
_DIMENSIONS = {spelling: name for name, spellings in _SPELLINGS.items() for spelling in spellings}
_UNITS = {"ns": 1e-9, "us": 1e-6, "ms": 1e-3, "s": 1, "min": 60, "h": 3600, "d": 86400}

_PHILLY = plain_layout(submitted="timestamp", duration="duration", gpu="num_gpus", tenant="cluster")
_HELIOS = plain_layout(
    id="job_id",
    submitted="submit_time",
    duration="duration",
    gpu="gpu_num",
    cpu="cpu_num",
    tenant="vc",
    user="user",
)
_HELIOS_SLICE = {
    **plain_layout(id="job_id", duration="duration_s", gpu="num_chips", tenant="tenant", user="user"),
    "submitted": Column("submit_time", 1e-6),
}
_ALIBABA_TIMES = plain_layout(submitted="creation_time", started="scheduled_time", ended="deletion_time")
_ALIBABA_PODS = {
    **_ALIBABA_TIMES,
    **plain_layout(id="name", gpu="num_gpu", memory="memory_mib", tenant="qos"),
    "cpu": Column("cpu_milli", 1e-3),
}
_ALIBABA_DLRM = {
    **_ALIBABA_TIMES,
    **plain_layout(id="instance_sn", gpu="gpu_request", cpu="cpu_request", tenant="app_name"),
    "memory": Column("memory_request", 1024),
}
_ALIBABA_SPOT = {
    **plain_layout(id="job_name", submitted="submit_time", duration="duration", tenant="organization"),
    **plain_layout(gpu="gpu_request", cpu="cpu_request", workers="worker_num"),
    "label.job_type": Column("job_type"),
}
_KNOWN = (_PHILLY, _HELIOS, _HELIOS_SLICE, _ALIBABA_PODS, _ALIBABA_DLRM, _ALIBABA_SPOT)


def dimension(name: str) -> str:
    """Return the one name that a dimension has in traces: `vcores` is `cpu`."""
    return _DIMENSIONS.get(folded(name), folded(name))


def is_dimension(role: str) -> bool:
    """Say whether a role of a layout is a part of the job's size."""
    return role not in ROLES and not role.startswith(LABEL)


def layout_of(header: Iterable[str]) -> Layout:
    """Return the layout of a public trace with these columns, or else the columns that are named as roles."""
    names = dict.fromkeys(map(folded, header))
    for known in _KNOWN:
        present = {role: column for role, column in known.items() if column.name in names}
        if present.keys() >= known.keys() - {"id", *OWNERS}:
            return {role: Column(role) for role in ("user", "priority") if role in names} | present
    return {dimension(name): Column(name) for name in names if name in ROLES or name in _DIMENSIONS}


def lacks(layout: Layout) -> list[str]:
    """Return what a replay needs and a layout does not give."""
    given = {
        "submission times": "submitted" in layout,
        "durations": "duration" in layout or "ended" in layout,
        "sizes": any(map(is_dimension, layout)),
    }
    return [what for what, is_given in given.items() if not is_given]


def parse_columns(text: str, dimensions: Collection[str]) -> tuple[list[str], Layout]:
    """Split `--columns` into sacct's field names and the `ROLE=COLUMN` pairs."""
    sizes = dict.fromkeys([*_SPELLINGS, *map(dimension, dimensions)])
    fields, mapping = [], {}
    for item in filter(None, map(str.strip, text.split(","))):
        key, equals, column = map(str.strip, item.partition("="))
        if not equals:
            fields.append(item)
            continue
        role = key if key.startswith(LABEL) and key != LABEL else dimension(key)
        if (is_dimension(role) and role not in sizes) or role == LABEL:
            roles = ", ".join([*ROLES, *sizes, "label.NAME"])
            raise InputError(f"{quoted(key)} is no dimension of --node and none of: {roles}", "--columns")
        if role in mapping or not column:
            raise InputError(f"{quoted(key)} needs exactly one column", "--columns")
        name, _, unit = column.rpartition(":")
        mapping[role] = Column(name, _UNITS[unit]) if name and unit in _UNITS else Column(column)
    return fields, mapping
