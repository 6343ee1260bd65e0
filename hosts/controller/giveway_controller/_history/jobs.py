"""The jobs, the nodes and the policy of a journal, for a replay."""

from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import attrs

from giveway import InputError, Node, Snapshot
from giveway_controller._journal.known import Known
from giveway_controller._journal.lines import Line
from giveway_controller._journal.reading import OnDamage, placed_lines


@attrs.frozen(kw_only=True)
class PastJob:
    """An app that ran.

    Attributes:
        app: The app, as a state file has it.
        submitted: When it was, or when the journal begins if that is later.
        containers: The most that it ran at once.
        size: What those had together.
        duration: The seconds that those would need for its work, without what kills cost it.
        partition: That of its first node.
        has_ended: Whether it left before the journal ends.
    """

    app: Mapping[str, Any]
    submitted: float
    containers: int
    size: Mapping[str, int]
    duration: float
    partition: str
    has_ended: bool


@attrs.frozen(kw_only=True)
class Past:
    """A journal's jobs in order of submission, how many apps never started, and its last nodes and policy."""

    jobs: Sequence[PastJob]
    unstarted: int
    nodes: Sequence[Node]
    policy: Mapping[str, Any]


@attrs.define
class _Run:
    app: Line
    submitted: float
    partition: str = ""
    running: dict[str, tuple[float, Line]] = attrs.field(factory=dict)  # at work since when, and the size
    size: Counter[str] = attrs.field(factory=Counter)
    most: tuple[int, Mapping[str, int]] = (0, {})
    seconds: float = 0
    restarts: int = 0  # the killed containers that have yet to be replaced

    def start(self, name: str, size: Line, now: float) -> None:
        if self.restarts:
            self.restarts -= 1
            now += self.app.get("restart", 0)
        self.running[name] = now, size
        self.size.update(size)
        if len(self.running) > self.most[0]:
            self.most = len(self.running), dict(+self.size)

    def end(self, name: str, now: float) -> None:
        if name in self.running:
            since, size = self.running.pop(name)
            self.seconds += max(now - since, 0)
            self.size.subtract(size)

    def kill(self, name: str, now: float, lost: float) -> None:
        """End a container at its last checkpoint. What it lost from before the journal was never counted."""
        if name in self.running:
            self.end(name, now - max(lost - self.app.get("restart", 0), 0))
            self.restarts += 1

    def as_job(self, now: float, *, has_ended: bool) -> PastJob | None:
        for name in list(self.running):
            self.end(name, now)
        count, size = self.most
        if not count:
            return None
        return PastJob(
            app=self.app,
            submitted=self.submitted,
            containers=count,
            size=size,
            duration=round(max(self.seconds / count, 1), 3),
            partition=self.partition,
            has_ended=has_ended,
        )


class _Collector:
    def __init__(self) -> None:
        self.known = Known()
        self.runs: dict[str, _Run] = {}
        self.jobs: list[PastJob | None] = []
        self.first: float | None = None
        self.now: float = 0

    def take(self, line: Line) -> None:
        if self.first is None:
            self.first = self.now = line["time"]
        self.now = max(self.now, line["time"])
        event = line["event"]
        if event == "journal":
            self._forget_the_gone()
            self.known = Known()
        self.known.take(line)
        match event:
            case "arrive" | "app":
                app = line["app"]
                submitted = min(max(app.get("submitted", 0), self.first), self.now)
                self.runs.setdefault(app["id"], _Run(app, submitted)).app = app
            case "start" | "container" if not line["container"].get("reserved"):
                self._start(line["container"], has_just_started=event == "start")
            case "end" if line["app"] in self.runs:
                self.runs[line["app"]].end(line["id"], self.now)
            case "kill" if line["app"] in self.runs and not line.get("observed"):
                self.runs[line["app"]].kill(line["id"], line["time"], line["lost"])
            case "leave" if line["id"] in self.runs:
                self.jobs.append(self.runs.pop(line["id"]).as_job(self.now, has_ended=True))

    def _start(self, container: Line, *, has_just_started: bool) -> None:
        name, run = container["id"], self.runs.get(container["app"])
        is_stopping = "stopping" in container and not has_just_started
        if run is None or name in run.running or is_stopping:
            return
        if not run.most[0]:
            run.partition = self.known.nodes.get(container["node"], {}).get("partition", "")
        started = min(max(container.get("started", 0), run.submitted), self.now)
        run.start(name, container["size"], started if has_just_started else self.now)

    def _forget_the_gone(self) -> None:
        """End what the last file never had, and so left while lines were lost."""
        for name, run in list(self.runs.items()):
            for container in run.running.keys() - self.known.containers.keys():
                run.end(container, self.now)
            if name not in self.known.apps:
                self.jobs.append(self.runs.pop(name).as_job(self.now, has_ended=True))


def read_past(path: Path | str, *, on_damage: OnDamage = None) -> Past:
    """Read what a replay needs of a journal."""
    collector = _Collector()
    for _, _, line in placed_lines(Path(path), on_damage):
        collector.take(line)
    every = collector.jobs + [run.as_job(collector.now, has_ended=False) for run in collector.runs.values()]
    jobs = sorted(filter(None, every), key=lambda job: job.submitted)
    try:
        nodes = Snapshot.from_plain({"nodes": list(collector.known.nodes.values())}).cluster.nodes
    except InputError as error:
        raise InputError(str(error), str(path)) from error
    policy = collector.known.policy.get("policy", {})
    return Past(jobs=jobs, unstarted=len(every) - len(jobs), nodes=list(nodes.values()), policy=policy)
