"""A live host's journal as the workload and the policy of `giveway simulate`."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from giveway import Engine, Node, Resource
from giveway_cli._errors import BadInput, reading
from giveway_cli._inputs.journal import reading_journal
from giveway_cli._text import counted, leading_dimension
from giveway_controller import Past, PastJob, read_past
from giveway_simulator import Assumption, Job, Workload

POLICY_NAME = "journal"


def read_history(folder: Path, *, skip_damaged: bool) -> Past:
    """Read a journal, and refuse one that has nothing to replay."""
    with reading_journal(skip_damaged=skip_damaged) as damage:
        past = read_past(folder, on_damage=damage.note)
    if not past.jobs:
        raise BadInput(f"{folder}: has no job to replay: no app has run since the journal began")
    return past


def policy_of(folder: Path, past: Past) -> dict[str, Any]:
    """Return the journal's last policy, with its grace even if that is the engine's default."""
    with reading(f"{folder}: its policy"):
        return {**past.policy, "grace": Engine.from_plain(past.policy).grace}


def workload_of(
    folder: Path, past: Past, *, node: Mapping[str, int], sizes: Sequence[int], cluster: Sequence[Node] | None
) -> Workload:
    """Return the journal's jobs on its last nodes, on those of a `cluster`, or on `sizes` equal ones."""
    nodes = cluster or past.nodes
    most: Counter[str] = Counter()
    for each in nodes:
        most |= Counter(dict(each.capacity) if each.schedulable else {})
    asked = {name for job in past.jobs for name in job.size}
    usable = sorted(asked if sizes and node else asked & most.keys())
    if not usable:
        raise BadInput(f"{folder}: no node has any of what its jobs ask for; give nodes with --cluster")
    if unknown := [name for name in node if name not in usable]:
        raise BadInput(f"--node: jobs and nodes have {', '.join(usable)} in common, but not {unknown[0]!r}")
    names = dict.fromkeys(node or [leading_dimension(usable), *usable])
    first, repeats = past.jobs[0].submitted, Counter[str]()
    jobs = [job for each in past.jobs for job in _jobs(each, list(names), first, repeats)]
    dropped = {
        "the app never started, so its run time is not known": past.unstarted,
        f"asks for no {' or '.join(names)}": sum(not job.size for job in jobs),
    }
    sentence = "Each container of an app that is no gang is a job, and runs for the mean of their work."
    if running := sum(not job.has_ended for job in past.jobs):
        sentence += f" The work of {counted(running, 'app')} still running ends where the journal does."
    return Workload(
        jobs=[job for job in jobs if job.size],
        node=dict(node) if sizes and node else {name: most[name] for name in names},
        nodes=max(sizes, default=len(nodes)),
        dropped={why: count for why, count in dropped.items() if count},
        assumptions=[Assumption(sentence=sentence, flag="TRACE")],
        cluster=() if sizes else tuple(nodes),
    )


def _jobs(past: PastJob, dimensions: Sequence[str], first: float, repeats: Counter[str]) -> Iterator[Job]:
    """Yield a gang as one job. Other containers start and are killed one by one, so each is a job."""
    app = past.app
    parts = 1 if app.get("gang", 0) > 1 else past.containers
    size = Resource({name: -(-past.size.get(name, 0) // parts) for name in dimensions})
    for _ in range(parts):
        repeats[app["id"]] += 1
        yield Job(
            id=f"{app['id']}#{repeats[app['id']]}",
            submitted=round(past.submitted - first, 6),
            duration=past.duration,
            size=size,
            queue=app["queue"],
            user=app.get("user", ""),
            priority=app.get("priority", 0),
            labels=app.get("labels", {}),
            estimate=app.get("duration"),
            partition=past.partition,
        )
