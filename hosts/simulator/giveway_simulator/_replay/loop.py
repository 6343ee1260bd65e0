"""A host whose cluster is a trace: it jumps from event to event, and does whatever the engine says."""

import functools
import heapq
import itertools
import math
import random
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import attrs

from giveway import Cluster, Container, Decision, Engine, InputError, Node, Resource, State, Victim
from giveway_simulator._model import Job, Replay, Scenario
from giveway_simulator._replay.job import Progress, as_gang
from giveway_simulator._replay.livelock import LONG, Streak
from giveway_simulator._replay.recorder import Journal

LARGEST_SHIFT = 60


class _Timer(NamedTuple):
    time: float
    serial: int  # breaks ties
    progress: Progress
    kills: int  # of the job, when the timer was set

    @property
    def is_void(self) -> bool:
        return self.kills != self.progress.kills


def replay(jobs: Sequence[Job], scenario: Scenario) -> Replay:
    """Run the jobs to their end under one policy.

    Raises:
        InputError: If the policy is wrong, has no leaf for a job, or kills for ever.
        PluginError: If a plugin is at fault.
    """
    if 0 < scenario.checkpoint < 0.001:
        raise InputError("expected 0 for never, or at least 0.001 seconds", "checkpoint")
    node, shifts = Resource(scenario.node), random.Random(scenario.seed)
    request_for = functools.cache(lambda size: as_gang(size, node, scenario.nodes))
    arrivals = [
        Progress(job, request, job.submitted + (shifts.uniform(0, LARGEST_SHIFT) if scenario.seed else 0))
        for job in jobs
        if (request := request_for(job.size))
    ]
    host = _Host(scenario, sorted(arrivals, key=lambda each: each.submitted))
    host.run()
    journal = host.journal
    return Replay(
        scenario=scenario,
        jobs=len(arrivals),
        never_fit=len(jobs) - len(arrivals),
        finished=len(journal.delays),
        stays=journal.stays,
        kills=journal.kills,
        waits=journal.waits,
        delays=journal.delays,
        guarantees={leaf: guarantee.get(host.unit, 0) for leaf, guarantee in host.guarantees.items()},
    )


class _Host:
    def __init__(self, scenario: Scenario, arrivals: list[Progress]) -> None:
        self._scenario = scenario
        self._arrivals = arrivals[::-1]
        self._engine = Engine.from_plain(scenario.policy)
        digits = len(str(scenario.nodes))
        self._cluster = Cluster(Node(f"n{n:0{digits}}", scenario.node) for n in range(1, scenario.nodes + 1))
        self.unit = next(iter(scenario.node))
        self.journal = Journal(self.unit)
        self.guarantees = self._read_guarantees(arrivals)

        self._present: dict[str, Progress] = {}
        self._ends: list[_Timer] = []
        self._checkpoints: list[_Timer] = []
        self._serial = itertools.count()
        self._now = -math.inf
        self._state: State | None = None
        self._wake = math.inf
        self._is_unsettled = False
        self._streak = Streak()

    def run(self) -> None:
        arrivals, ends = self._arrivals, self._ends
        while True:
            while ends and ends[0].is_void:
                heapq.heappop(ends)
            self._now = now = min(
                arrivals[-1].submitted if arrivals else math.inf,
                ends[0].time if ends else math.inf,
                self._wake,
            )
            if now == math.inf:
                return
            while ends and ends[0].time <= now:
                if not (timer := heapq.heappop(ends)).is_void:
                    self._finish(timer.progress)
            while arrivals and arrivals[-1].submitted <= now:
                self._submit(arrivals.pop())
            self._settle()

    def _settle(self) -> None:
        """Ask the engine until it has no more to say at this moment. With nobody waiting it has nothing."""
        cluster, self._wake = self._cluster, math.inf
        for _ in range(LONG):
            has_killed = False
            while cluster.asking or cluster.reservations:
                decision = self._engine.place(cluster, self._now, self._state)
                has_killed = self._carry_out(decision)
                if not has_killed and not (decision.starts and self._has_room()):
                    break
            if not cluster.asking and not self._is_unsettled:
                return
            self._save_work()
            decision = self._engine.decide(cluster, self._now, self._state, explain=False)
            self._is_unsettled = bool(cluster.asking or decision.victims)
            if not self._carry_out(decision) and decision.wake != self._now:
                return
        raise self._endless()

    def _carry_out(self, decision: Decision) -> bool:
        """Say whether anything was killed."""
        self._state = decision.state
        if decision.wake is not None and decision.wake > self._now:
            self._wake = min(self._wake, decision.wake)
        doomed = [victim for victim in decision.victims if victim.phase == "kill"]
        for victim in doomed:
            if victim.container.reserved:
                self._cluster.remove(victim.container)
            elif victim.container.id in self._cluster.containers:
                self._kill(self._present[victim.container.app], victim)
        for start in decision.starts:
            containers = self._cluster.start(start, self._now)
            if not start.reserve:
                self._begin(self._present[start.app], containers)
        return bool(doomed)

    def _has_room(self) -> bool:
        return self._cluster.queue_usage("root").used != self._cluster.partitions[""]

    def _submit(self, progress: Progress) -> None:
        queue = progress.job.queue
        self._present[progress.job.id] = progress
        self._cluster.put(progress.as_app(self._scenario))
        usage, guarantee = self._cluster.queue_usage(queue), self.guarantees[queue]
        progress.is_within_guarantee = bool(guarantee) and all(
            usage.used[name] + usage.asked[name] <= amount for name, amount in guarantee.items()
        )
        self._streak.end()

    def _begin(self, progress: Progress, containers: Sequence[Container]) -> None:
        if progress.is_within_guarantee and not progress.kills:
            self.journal.waits.append(self._now - progress.submitted)
        self.journal.note_start(progress.job, containers, self._now)
        self._set_timer(self._ends, progress.begin(containers, self._now, self._scenario), progress)
        self._set_timer(self._checkpoints, self._now, progress)

    def _finish(self, progress: Progress) -> None:
        job = progress.job
        self.journal.note_done(job, progress.containers, self._now)
        self.journal.delays.append(max(self._now - progress.submitted - job.duration, 0))
        self._cluster.remove(self._cluster.apps[job.id])
        del self._present[job.id]
        progress.containers = ()
        self._streak.end()

    def _kill(self, progress: Progress, victim: Victim) -> None:
        containers, saved = progress.containers, progress.saved
        seconds = progress.interrupt(self._now, self._scenario)
        self.journal.note_kill(progress.job, containers, victim, self._now, seconds)
        self._cluster.remove(*containers)
        self._cluster.put(progress.as_app(self._scenario))
        if progress.saved > saved:
            self._streak.end()
        self._streak.note_kill(self._now)
        if not self._arrivals and self._streak.is_endless(self._running()):  # any arrival could end it
            raise self._endless()

    def _running(self) -> Iterator[tuple[float, float]]:
        return ((end.progress.containers[0].started, end.time) for end in self._ends if not end.is_void)

    def _save_work(self) -> None:
        """Tell the engine of the checkpoints since it was last asked for victims."""
        scenario, now = self._scenario, self._now
        updated: list[Container] = []
        while self._checkpoints and self._checkpoints[0].time <= now:
            timer = heapq.heappop(self._checkpoints)
            if (progress := timer.progress).containers and not timer.is_void:
                last = progress.last_checkpoint(now, scenario)
                upcoming = last + scenario.checkpoint if scenario.checkpoint else None
                updated += [
                    attrs.evolve(c, checkpointed=last, next_checkpoint=upcoming) for c in progress.containers
                ]
                if upcoming is not None:
                    self._set_timer(self._checkpoints, upcoming, progress)
        if updated:
            self._cluster.put(*updated)

    def _set_timer(self, timers: list[_Timer], time: float, progress: Progress) -> None:
        heapq.heappush(timers, _Timer(time, next(self._serial), progress, progress.kills))

    def _endless(self) -> InputError:
        latest = self.journal.kills[-1]
        return InputError(
            f"the policy {self._scenario.name!r} kills for ever: at {self._now:.0f} s it has killed"
            f" at least {LONG} times with no victim getting any further and no job about to finish;"
            f" the last was {latest.job!r}: {latest.reason}"
        )

    def _read_guarantees(self, arrivals: Sequence[Progress]) -> dict[str, Mapping[str, int]]:
        """Leaves may be made on demand, so ask with a job in each."""
        samples = {each.job.queue: each for each in arrivals}
        crowded = Cluster(
            self._cluster.nodes.values(), (each.as_app(self._scenario) for each in samples.values())
        )
        tree = self._engine.queues(crowded, 0)
        return {leaf: tree.quota(leaf).guarantee for leaf in tree.leaves}
