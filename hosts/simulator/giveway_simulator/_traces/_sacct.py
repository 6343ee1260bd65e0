"""What Slurm's `sacct --parsable2` or `--parsable` prints."""

import re
from collections.abc import Mapping, Sequence

import attrs

from giveway import InputError
from giveway_simulator._traces._table import Column, Table, folded

# Each role's fields, best first. The sizes that only a TRES list has are added as columns.
_FIELDS = {
    "id": ("jobid", "jobidraw", "job_id"),
    "submitted": ("submit", "eligible"),
    "duration": ("elapsedraw", "elapsed"),
    "started": ("start",),
    "ended": ("end",),
    "cpu": ("alloccpus", "ncpus", "cpu", "reqcpus"),
    "gpu": ("gpu",),
    "memory": ("memory",),
    "nodes": ("node", "nnodes", "allocnodes"),
    "account": ("account",),
    "group": ("group", "gid"),
    "user": ("user", "uid"),
}
_TRES = ("alloctres", "reqtres")
_TIMES = ("submit", "eligible", "start", "end")
_COUNTS = ("alloccpus", "ncpus", "reqcpus", "nnodes", "allocnodes")
_UNFINISHED = ("RUNNING", "SUSPENDED")
_SCALED = re.compile(r"(\d{1,20}(?:\.\d{1,20})?)([KMGTP])")
_OWN_NAMES = frozenset(["jobid", "jobidraw", "submit", "elapsed", "elapsedraw", "alloccpus", "ncpus", *_TRES])
_SACCT_COMMAND = (
    "sacct --allusers --allocations --parsable2 --format JobID,Account,User,Submit,Elapsed,State,AllocTRES"
)


def looks_like_sacct(text: str) -> bool:
    """Say whether the first line is split by bars, and is either sacct's header or a job with its times."""
    first, _, rest = text[:100_000].lstrip().partition("\n")
    if "jobid" in first.lower().split() and rest.startswith("---"):
        raise InputError(
            f"is sacct's padded output, which cuts long values short; make it with: {_SACCT_COMMAND}"
        )
    cells = list(map(folded, first.split("|")))
    return len(cells) > 2 and (not _OWN_NAMES.isdisjoint(cells) or bool(re.search(r"\dT\d\d:", first)))


def read_sacct(text: str, fields: Sequence[str]) -> Table:
    """Read the lines, in which nothing is quoted. `fields` stand in for a missing header."""
    numbered = [(line, content) for line, content in enumerate(text.split("\n"), 1) if content.strip()]
    first = list(map(folded, numbered[0][1].removesuffix("|").split("|")))
    if len(first) == 1:
        raise InputError("is not split by '|' as sacct's output is, so --columns takes ROLE=COLUMN pairs")
    if not _OWN_NAMES.isdisjoint(first):
        names, numbered = first, numbered[1:]
    elif fields:
        names = [folded(field.partition("%")[0]) for field in fields]
    else:
        raise InputError(
            f"looks like sacct's output, but lacks a header. Name its {len(first)} fields in their order, "
            "as in --columns jobid,account,user,submit,elapsed,ncpus"
        )

    rows = [_split(content, names, line) for line, content in numbered]
    return with_sacct_fields(Table(names=names, rows=rows, lines=[line for line, _ in numbered], layout={}))


def has_sacct_fields(table: Table) -> bool:
    """Say whether a table is sacct's output, which may have been through a spreadsheet."""
    names = set(map(folded, table.names))
    return "submit" in names and len(names & _OWN_NAMES) > 1


def with_sacct_fields(table: Table) -> Table:
    """Return the table of the jobs that have ended, with the layout that sacct's fields have."""
    names = list(map(folded, table.names))
    jobs, lines, dropped = [], [], table.dropped.copy()
    for line, row in zip(table.lines, table.rows, strict=True):
        job = dict(zip(names, map(str.strip, row), strict=False))
        why = _reason_to_drop(job)
        if why:
            dropped[why] += 1
        else:
            jobs.append(_plain(job))
            lines.append(line)
    names = list(dict.fromkeys([*names, *(name for job in jobs for name in job)]))
    layout = {}
    for role, choices in _FIELDS.items():
        present = [choice for choice in choices if choice in names]
        if present:
            layout[role] = Column(present[0])
    if not jobs:
        layout.setdefault("cpu", Column(names[0]))  # With no job there is no TRES list to find sizes in.
    rows = [[job.get(name, "") for name in names] for job in jobs]
    return attrs.evolve(table, names=names, rows=rows, lines=lines, layout=layout, dropped=dropped)


def _split(content: str, names: Sequence[str], line: int) -> list[str]:
    cells = content.split("|")
    if len(cells) > len(names) and not cells[-1].strip():
        cells.pop()
    extra = len(cells) - len(names)
    if extra > 0 and "jobname" in names:
        # sacct does not escape a bar in a job's name.
        at = names.index("jobname")
        cells[at : at + extra + 1] = ["|".join(cells[at : at + extra + 1])]
    if len(cells) != len(names):
        raise InputError(f"has {len(cells)} fields, but {len(names)} are named", f"line {line}")
    return cells


def _reason_to_drop(job: Mapping[str, str]) -> str | None:
    state = job.get("state", "").upper()
    if any("." in job.get(name, "") for name in _FIELDS["id"]):
        return "a step of a job"
    if (
        state == "PENDING"
        or job.get("start") in ("None", "Unknown")
        or job.get("nodelist") == "None assigned"
    ):
        return "never started"
    if state in _UNFINISHED or job.get("end") == "Unknown":
        return "not ended"
    return None


def _plain(job: dict[str, str]) -> dict[str, str]:
    """Write a job's figures as plain numbers, and give each size of its TRES list a field."""
    job.update({name: "" for name in _TIMES if job.get(name) in ("None", "Unknown")})
    job.update({name: _unscaled(job[name]) for name in _COUNTS if name in job})
    if job.get("elapsed", "").count(":") == 1:
        job["elapsed"] = "00:" + job["elapsed"]
    listed = next(filter(None, map(job.get, _TRES)), "")
    tres = dict(item.partition("=")[::2] for item in listed.lower().split(","))
    job.update({name: _unscaled(tres[name]) for name in ("cpu", "node") if name in tres})
    if "mem" in tres:
        job["memory"] = _unscaled(tres["mem"], per=2**20)
    # The count without a type is of all types; a site may track only the typed ones.
    typed = [
        int(n) for name, n in tres.items() if name.startswith("gres/gpu:") and n.isdecimal() and len(n) < 10
    ]
    if "gres/gpu" in tres or typed:
        job["gpu"] = tres.get("gres/gpu", str(sum(typed)))
    return job


def _unscaled(text: str, per: int = 1) -> str:
    """Multiply out a suffix such as K or G, and divide by `per`. Other text is returned as it is."""
    scaled = _SCALED.fullmatch(text.upper())
    if not scaled:
        return text
    factor = 1024 ** ("KMGTP".index(scaled[2]) + 1)
    return str(round(float(scaled[1]) * factor / per))
