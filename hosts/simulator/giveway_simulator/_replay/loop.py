"""A host whose cluster is a trace: it jumps from event to event, and does whatever the engine says."""

import math
import random
from collections.abc import Iterator, Mapping, Sequence
from typing import get_args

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
from giveway_simulator._replay.livelock import SUSPECT_AFTER, LivelockDetector, StallDetector
from giveway_simulator._replay.recorder import Recorder
from giveway_simulator._replay.timers import Timers

LARGEST_SHIFT = 60

_OTHER_KIND = Reason("other-kind", "the node is not of a kind that the job needs")


def replay(jobs: Sequence[Job], scenario: Scenario) -> Replay:
    """Run the jobs to their end under one policy. Those that can never start are left unfinished.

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
        self._ends = Timers()
        self._checkpoints = Timers()
        self._now = -math.inf
        self._state: State | None = None
        self._wake = math.inf
        self._has_victims = False
        self._livelock = LivelockDetector()
        self._stall = StallDetector()

    def run(self) -> None:
        """Jump from each arrival, completion or wakeup to the next, while any job could still finish."""
        arrivals = self._arrivals
        while arrivals or self._active:
            next_event = min(arrivals[-1].submitted if arrivals else math.inf, self._ends.next_time())
            is_wakeup = self._wake <= next_event
            now = self._now = self._wake if is_wakeup else next_event
            if next_event < math.inf:
                self._stall.reset(now)
            elif self._stall.is_stalled(now):
                return
            for progress in self._ends.due(now):
                self._finish(progress)
            while arrivals and arrivals[-1].submitted <= now:
                self._submit(arrivals.pop())
            self._run_rounds(is_wakeup)

    def _run_rounds(self, is_wakeup: bool) -> None:
        """Place and preempt in turn, until the engine has nothing more to do at this moment."""
        self._wake = math.inf
        for _ in range(SUSPECT_AFTER):
            self._place()
            decision = self._decide(is_wakeup)
            self._has_victims = bool(decision.victims)
            if not self._carry_out(decision) and decision.wake != self._now:
                return
        raise self._livelock_error()

    def _place(self) -> None:
        """Start waiting jobs for as long as more of them may fit."""
        cluster = self._cluster
        while cluster.asking or cluster.reservations:
            decision = self._engine.place(cluster, self._now, self._state, fits=self._fits)
            has_killed = self._carry_out(decision)
            if not has_killed and not (decision.starts and cluster.asking and self._has_room()):
                return

    def _decide(self, is_wakeup: bool) -> Decision:
        """Ask who gives way. Checkpoints are many, so they are reported only if somebody might have to."""
        is_current = is_wakeup or self._has_victims or bool(self._cluster.asking)
        if is_current:
            self._report_checkpoints()
        decision = self._engine.decide(self._cluster, self._now, self._state, fits=self._fits, explain=False)
        return self._decide(True) if decision.victims and not is_current else decision

    def _carry_out(self, decision: Decision) -> bool:
        """Apply a decision's kills and starts. Return whether it had any kill."""
        self._state = decision.state
        if decision.wake is not None and self._now < decision.wake < self._wake:
            self._wake = decision.wake
        has_killed = False
        for event in decision.events:
            if event.kind == "kill" and event.victim:
                has_killed = True
                if event.container.reserved:
                    self._cluster.remove(event.container)
                elif event.container.id in self._cluster.containers:
                    self._kill(self._active[event.container.app], event.victim)
        for start in decision.starts:
            containers = self._cluster.start(start, self._now)
            if not start.reserve:
                self._begin(self._active[start.app], containers)
        return has_killed

    def _has_room(self) -> bool:
        totals = self._cluster.partitions.items()
        return any(self._cluster.queue_usage("root", name).used != total for name, total in totals)

    def _kind_refusal(self, app: App, request: Request, node: Node) -> Reason | None:
        return None if is_of_kind(node, self._active[app.id].needs) else _OTHER_KIND

    def _submit(self, progress: JobProgress) -> None:
        queue = progress.job.queue
        if self._active.setdefault(progress.job.id, progress) is not progress:
            raise InputError(f"two that run or wait at once have the id {progress.job.id!r}", "jobs")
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
        self._ends.set(progress.begin(containers, self._now, self._scenario), progress)
        self._checkpoints.set(self._now, progress)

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
        return ((progress.containers[0].started, end) for end, progress in self._ends)

    def _report_checkpoints(self) -> None:
        """Tell the engine of the checkpoints since it was last told."""
        scenario, now = self._scenario, self._now
        updated: list[Container] = []
        for progress in self._checkpoints.due(now):
            if progress.containers:
                last = progress.last_checkpoint(now, scenario)
                upcoming = last + scenario.checkpoint if scenario.checkpoint else None
                updated += progress.saved_at(last, upcoming)
                if upcoming is not None:
                    self._checkpoints.set(upcoming, progress)
        if updated:
            self._cluster.put(*updated)

    def _livelock_error(self) -> InputError:
        if not self.recorder.kills:
            return InputError(f"the policy {self._scenario.name!r} never settles at {self._now:.0f} s")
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
