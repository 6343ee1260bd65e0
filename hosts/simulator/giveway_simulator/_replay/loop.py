"""A host whose cluster is a trace: it jumps from event to event, and does whatever the engine says."""

import heapq
import itertools
import math
import random
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple, get_args

import attrs

from giveway import (
    App,
    Cluster,
    Container,
    Decision,
    InputError,
    Node,
    Reason,
    Request,
    State,
    Victim,
)
from giveway_simulator._model import Estimates, Job, Replay, Scenario
from giveway_simulator._policy import engine_of
from giveway_simulator._replay.hardware import Splitter, is_of_kind, nodes_of
from giveway_simulator._replay.job import JobProgress
from giveway_simulator._replay.livelock import SUSPECT_AFTER, LivelockDetector
from giveway_simulator._replay.recorder import Recorder

LARGEST_SHIFT = 60

_OTHER_KIND = Reason("other-kind", "the node is not of a kind that the job needs")


class _Timer(NamedTuple):
    """When a running job will finish or reach a checkpoint. It is stale once the job has been killed."""

    time: float
    serial: int  # breaks ties
    progress: JobProgress
    kills: int  # of the job, when the timer was set

    @property
    def is_stale(self) -> bool:
        return self.kills != self.progress.kills


def replay(jobs: Sequence[Job], scenario: Scenario) -> Replay:
    """Run the jobs to their end under one policy.

    Raises:
        InputError: If the policy is wrong, has no leaf for a job, or kills for ever.
        PluginError: If a plugin is at fault.
    """
    if 0 < scenario.checkpoint < 0.001:
        raise InputError("expected 0 for never, or at least 0.001 seconds", "checkpoint")
    if scenario.estimates not in get_args(Estimates):
        raise InputError(f'expected "trace", "exact" or "none", found {scenario.estimates!r}', "estimates")
    nodes = nodes_of(scenario)
    arrivals = _arrivals(jobs, Splitter(nodes), scenario.seed)
    simulation = _Simulation(scenario, nodes, arrivals)
    simulation.run()
    recorder = simulation.recorder
    return Replay(
        scenario=scenario,
        jobs=len(arrivals),
        never_fit=len(jobs) - len(arrivals),
        finished=len(recorder.delays),
        stays=recorder.stays,
        kills=recorder.kills,
        waits=recorder.waits,
        delays=recorder.delays,
        guarantees={
            leaf: sum(guarantee.get(simulation.unit, 0) for guarantee in by_partition.values())
            for leaf, by_partition in simulation.guarantees.items()
        },
    )


def _arrivals(jobs: Sequence[Job], splitter: Splitter, seed: int) -> list[JobProgress]:
    """Return the jobs that fit the cluster, in order of submission after the seed's shifts."""
    shifts, arrivals = random.Random(seed), []
    for job in jobs:
        request = splitter.request_for(job)
        if request is not None:
            shift = shifts.uniform(0, LARGEST_SHIFT) if seed else 0
            needs = splitter.needs_of(job) if job.needs else job.needs
            arrivals.append(JobProgress(job, request, needs, job.submitted + shift))
    return sorted(arrivals, key=lambda each: each.submitted)


class _Simulation:
    """One replay: the cluster, the clock, and the jobs that are running or still to come."""

    def __init__(self, scenario: Scenario, nodes: Sequence[Node], arrivals: list[JobProgress]) -> None:
        self._scenario = scenario
        self._arrivals = arrivals[::-1]  # the next one is last
        self._engine = engine_of(scenario.policy)
        self._cluster = Cluster(nodes)
        self._fits = self._kind_refusal if any(each.needs for each in arrivals) else None
        self.unit = next(iter(scenario.node))
        self.recorder = Recorder(self.unit)
        self.guarantees = self._read_guarantees(arrivals)

        self._active: dict[str, JobProgress] = {}
        self._ends: list[_Timer] = []
        self._checkpoints: list[_Timer] = []
        self._serial = itertools.count()
        self._now = -math.inf
        self._state: State | None = None
        self._wake = math.inf
        self._needs_decision = False  # whether the last `decide` left victims or waiting jobs
        self._livelock = LivelockDetector()

    def run(self) -> None:
        """Jump from each arrival, completion or wakeup to the next, until there is none."""
        while True:
            self._now = self._next_time()
            if self._now == math.inf:
                return
            while self._ends and self._ends[0].time <= self._now:
                timer = heapq.heappop(self._ends)
                if not timer.is_stale:
                    self._finish(timer.progress)
            while self._arrivals and self._arrivals[-1].submitted <= self._now:
                self._submit(self._arrivals.pop())
            self._run_rounds()

    def _next_time(self) -> float:
        """Return when something next happens, or infinity."""
        while self._ends and self._ends[0].is_stale:
            heapq.heappop(self._ends)
        next_arrival = self._arrivals[-1].submitted if self._arrivals else math.inf
        next_end = self._ends[0].time if self._ends else math.inf
        return min(next_arrival, next_end, self._wake)

    def _run_rounds(self) -> None:
        """Place and preempt in turn, until the engine has nothing more to do at this moment."""
        self._wake = math.inf
        for _ in range(SUSPECT_AFTER):
            self._place()
            if not self._cluster.asking and not self._needs_decision:
                return
            self._report_checkpoints()
            decision = self._engine.decide(
                self._cluster, self._now, self._state, fits=self._fits, explain=False
            )
            self._needs_decision = bool(self._cluster.asking or decision.victims)
            has_killed = self._carry_out(decision)
            if not has_killed and decision.wake != self._now:
                return
        raise self._livelock_error()

    def _place(self) -> None:
        """Start waiting jobs for as long as more of them may fit."""
        while self._cluster.asking or self._cluster.reservations:
            decision = self._engine.place(self._cluster, self._now, self._state, fits=self._fits)
            has_killed = self._carry_out(decision)
            if not has_killed and not (decision.starts and self._has_room()):
                return

    def _carry_out(self, decision: Decision) -> bool:
        """Apply a decision's kills and starts. Return whether it had any kill."""
        self._state = decision.state
        if decision.wake is not None and decision.wake > self._now:
            self._wake = min(self._wake, decision.wake)
        kills = [event.victim for event in decision.events if event.kind == "kill" and event.victim]
        for victim in kills:
            if victim.container.reserved:
                self._cluster.remove(victim.container)
            elif victim.container.id in self._cluster.containers:
                self._kill(self._active[victim.container.app], victim)
        for start in decision.starts:
            containers = self._cluster.start(start, self._now)
            if not start.reserve:
                self._begin(self._active[start.app], containers)
        return bool(kills)

    def _has_room(self) -> bool:
        totals = self._cluster.partitions.items()
        return any(self._cluster.queue_usage("root", name).used != total for name, total in totals)

    def _kind_refusal(self, app: App, request: Request, node: Node) -> Reason | None:
        return None if is_of_kind(node, self._active[app.id].needs) else _OTHER_KIND

    def _submit(self, progress: JobProgress) -> None:
        queue = progress.job.queue
        self._active[progress.job.id] = progress
        self._cluster.put(progress.as_app(self._scenario))
        partition = progress.request.partition
        usage, guarantee = self._cluster.queue_usage(queue, partition), self.guarantees[queue][partition]
        progress.is_within_guarantee = bool(guarantee) and all(
            usage.used[name] + usage.asked[name] <= amount for name, amount in guarantee.items()
        )
        self._livelock.reset()

    def _begin(self, progress: JobProgress, containers: Sequence[Container]) -> None:
        if progress.is_within_guarantee and not progress.kills:
            self.recorder.waits.append(self._now - progress.submitted)
        self.recorder.note_start(progress.job, containers, self._now)
        self._set_timer(self._ends, progress.begin(containers, self._now, self._scenario), progress)
        self._set_timer(self._checkpoints, self._now, progress)

    def _finish(self, progress: JobProgress) -> None:
        job = progress.job
        self.recorder.note_done(job, progress.containers, self._now)
        self.recorder.delays.append(max(self._now - progress.submitted - job.duration, 0))
        self._cluster.remove(self._cluster.apps[job.id])
        del self._active[job.id]
        progress.containers = ()
        self._livelock.reset()

    def _kill(self, progress: JobProgress, victim: Victim) -> None:
        """Kill all of a job's containers, and have the job ask again."""
        containers, saved = progress.containers, progress.saved
        seconds = progress.interrupt(self._now, self._scenario)
        self.recorder.note_kill(progress.job, containers, victim, self._now, seconds)
        self._cluster.remove(*containers)
        self._cluster.put(progress.as_app(self._scenario))
        if progress.saved > saved:
            self._livelock.reset()
        self._livelock.note_kill(self._now)
        # Any job that is still to arrive could end a livelock.
        if not self._arrivals and self._livelock.is_livelocked(self._running()):
            raise self._livelock_error()

    def _running(self) -> Iterator[tuple[float, float]]:
        """Yield the start and the expected end of each running job."""
        return ((end.progress.containers[0].started, end.time) for end in self._ends if not end.is_stale)

    def _report_checkpoints(self) -> None:
        """Tell the engine of the checkpoints since it was last asked for victims."""
        scenario, now = self._scenario, self._now
        updated: list[Container] = []
        while self._checkpoints and self._checkpoints[0].time <= now:
            timer = heapq.heappop(self._checkpoints)
            progress = timer.progress
            if progress.containers and not timer.is_stale:
                last = progress.last_checkpoint(now, scenario)
                upcoming = last + scenario.checkpoint if scenario.checkpoint else None
                updated += [
                    attrs.evolve(c, checkpointed=last, next_checkpoint=upcoming) for c in progress.containers
                ]
                if upcoming is not None:
                    self._set_timer(self._checkpoints, upcoming, progress)
        if updated:
            self._cluster.put(*updated)

    def _set_timer(self, timers: list[_Timer], time: float, progress: JobProgress) -> None:
        heapq.heappush(timers, _Timer(time, next(self._serial), progress, progress.kills))

    def _livelock_error(self) -> InputError:
        latest = self.recorder.kills[-1]
        return InputError(
            f"the policy {self._scenario.name!r} kills for ever: at {self._now:.0f} s it has killed"
            f" at least {SUSPECT_AFTER} times with no victim getting any further and no job about to finish;"
            f" the last was {latest.job!r}: {latest.reason}"
        )

    def _read_guarantees(self, arrivals: Sequence[JobProgress]) -> dict[str, dict[str, Mapping[str, int]]]:
        """Return each leaf's guarantees by partition. Leaves may be made on demand, so each gets a job."""
        samples = {each.job.queue: each for each in arrivals}
        cluster = Cluster(
            self._cluster.nodes.values(), (each.as_app(self._scenario) for each in samples.values())
        )
        tree = self._engine.queues(cluster, 0)
        return {
            leaf: {name: tree.quota(leaf, name).guarantee for name in cluster.partitions}
            for leaf in tree.leaves
        }
