"""A host whose cluster is a trace: it jumps from event to event, and does whatever the engine says."""

import math
from collections.abc import Mapping, Sequence

from giveway import App, Cluster, Decision, InputError, Node, Reason, Request, State
from giveway_simulator._model import Job, Replay, Scenario, check_scenario
from giveway_simulator._policy import engine_of
from giveway_simulator._replay.active import ActiveJobs
from giveway_simulator._replay.arrivals import arrivals_of
from giveway_simulator._replay.hardware import Splitter, is_of_kind, nodes_of
from giveway_simulator._replay.job import JobProgress
from giveway_simulator._replay.livelock import SUSPECT_AFTER, LivelockDetector, StallDetector
from giveway_simulator._replay.recorder import Recorder

_OTHER_KIND = Reason("other-kind", "the node is not of a kind that the job needs")


def replay(jobs: Sequence[Job], scenario: Scenario) -> Replay:
    """Run the jobs to their end under one policy. Those that can never start are left unfinished.

    Raises:
        InputError: If the policy is wrong, has no leaf for a job, or kills for ever.
        PluginError: If a plugin is at fault.
    """
    check_scenario(scenario)
    nodes = nodes_of(scenario)
    arrivals = arrivals_of(jobs, Splitter(nodes), scenario)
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

        self._now = -math.inf
        self._state: State | None = None
        self._wake = math.inf
        self._has_victims = False
        self._livelock = LivelockDetector()
        self._stall = StallDetector()
        self._active = ActiveJobs(scenario, self._cluster, self.recorder, self._livelock)

    def run(self) -> None:
        """Jump from each arrival, completion, save or wakeup to the next, while any job could finish."""
        arrivals, active = self._arrivals, self._active
        while arrivals or active.by_id:
            next_event = min(arrivals[-1].submitted if arrivals else math.inf, active.next_time())
            is_wakeup = self._wake <= next_event
            now = self._now = self._wake if is_wakeup else next_event
            if next_event < math.inf:
                self._stall.reset(now)
            elif self._stall.is_stalled(now):
                return
            active.advance(now)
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
            has_killed = self._carry_out(decision)
            # A save that takes no time ends here, so that it counts towards the limit on rounds.
            has_saved = self._active.end_saves(self._now)
            if not has_killed and not has_saved and decision.wake != self._now:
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
            self._active.report_checkpoints(self._now)
        decision = self._engine.decide(self._cluster, self._now, self._state, fits=self._fits, explain=False)
        return self._decide(True) if decision.victims and not is_current else decision

    def _carry_out(self, decision: Decision) -> bool:
        """Apply a decision. Return whether it had any kill."""
        self._state = decision.state
        if decision.wake is not None and self._now < decision.wake < self._wake:
            self._wake = decision.wake
        has_killed = self._active.carry_out(decision, self._now)
        # Any job that is still to arrive could end a livelock.
        if has_killed and not self._arrivals and self._livelock.is_livelocked(self._active.running()):
            raise self._livelock_error()
        return has_killed

    def _has_room(self) -> bool:
        totals = self._cluster.partitions.items()
        return any(self._cluster.queue_usage("root", name).used != total for name, total in totals)

    def _kind_refusal(self, app: App, request: Request, node: Node) -> Reason | None:
        return None if is_of_kind(node, self._active.by_id[app.id].needs) else _OTHER_KIND

    def _submit(self, progress: JobProgress) -> None:
        queue = progress.job.queue
        self._active.submit(progress)
        partition = progress.request.partition
        usage, guarantee = self._cluster.queue_usage(queue, partition), self.guarantees[queue][partition]
        progress.is_within_guarantee = bool(guarantee) and all(
            usage.used[name] + usage.asked[name] <= amount for name, amount in guarantee.items()
        )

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
