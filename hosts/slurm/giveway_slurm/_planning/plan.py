"""One round: from a view and the last record to the actions and the next record."""

import functools
import math
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence

import attrs

from giveway import Container, Decision, Reason, Victim
from giveway.plugin import Taken
from giveway_controller import Refusals, live
from giveway_slurm._mapping.cluster import ClusterMapping
from giveway_slurm._mapping.policy import Policy
from giveway_slurm._mapping.remarks import remarks_on
from giveway_slurm._objects.nodes import PREFIX
from giveway_slurm._objects.view import View
from giveway_slurm._options import Options
from giveway_slurm._planning.actions import Action, Evict, Reserve, Resume, Spare, Warn, unreserve_all_but
from giveway_slurm._planning.record import Kill, Record, uid_of
from giveway_slurm._planning.turns import with_turns

# Beyond KillWait, for the epilog.
EXIT_SECONDS = 5
# The most of its grace that a job may lose because its warning could not be written.
TELLING_SECONDS = 10
_NO_REQUEUE = Reason("no-requeue", "the job cannot be requeued, and such jobs are spared")

Plan = live.Plan[Record, Action]


def plan_round(view: View, policy: Policy, options: Options, last: Record, now: float) -> Plan:
    """Ask the engine who gives way, and return what to do about it."""
    return _Round(view, policy, options, last.model_copy(deep=True), now).plan()


@attrs.define
class _Round:
    view: View
    policy: Policy
    options: Options
    record: Record
    now: float

    def plan(self) -> Plan:
        view, record, now = self.view, self.record, self.now
        self._forget()
        self._pass_over_the_untold()
        mapping = ClusterMapping(
            view, self.policy.queues, now, self._exiting(), lambda job: record.passes_over(job, now)
        )
        caps = live.Caps(
            cluster=mapping.cluster,
            record=record,
            now=now,
            per_round=self.options.evictions_per_round,
            per_hour=self.options.evictions_per_hour,
            uid_of=functools.cache(self._uid_of),
        )

        def rule(container: Container, taken: Taken) -> Reason | None:
            if self.options.spare_no_requeue and not view.jobs[container.app].can_requeue:
                return _NO_REQUEUE
            return caps.rule(container, taken)

        engine, state, refusals = self.policy.engine_for(view), record.state(), Refusals(mapping.fits, rule)
        shown = with_turns(mapping.cluster, view, record, self.options.evictions_per_hour, now)
        decision = engine.decide(
            shown or mapping.cluster, now, state, fits=refusals.fits, rule=refusals.rule, explain=False
        )
        record.engine = decision.state.to_plain()

        victims = defaultdict[str, list[Victim]](list)
        for victim in decision.victims:
            victims[victim.container.app].append(victim)
        due = [each for each in victims.values() if all(victim.phase == "kill" for victim in each)]
        dying = {each[0].container.app: each for each in caps.first(due, len)}
        self._note_kills(dying, victims)
        rooms = self._rooms(decision)
        self._note_claimants(decision, dying)
        kept = {PREFIX + job for job in rooms}
        steps: list[Reserve | Warn | Evict] = [
            *self._reservations(rooms),
            *self._warnings(victims),
            *(self._eviction(job, each) for job, each in dying.items()),
        ]
        # A round may run out of time, so each claimant is served in full before the next.
        actions: list[Action] = [
            *unreserve_all_but(kept, view),
            *sorted(steps, key=lambda step: step.claimant or ""),
            *self._sparings(victims),
            *self._resumptions(rooms),
        ]
        # A reservation keeps others off its nodes, so it is watched closely once its claimant may start.
        may_start = kept - {PREFIX + each.claimant for each in decision.victims if each.claimant}
        return live.Plan(
            record=record,
            actions=[
                live.Action(
                    type(each).__name__.lower(),
                    each,
                    kills=dying[each.job.id] if isinstance(each, Evict) else (),
                )
                for each in actions
            ],
            cluster=mapping.cluster,
            engine=engine,
            state=state,
            decision=decision,
            refusals=refusals,
            shown=shown,
            wake=now if may_start & view.reservations.keys() else decision.wake,
            remarks=list(remarks_on(view, mapping)),
        )

    def _uid_of(self, container: str) -> str:
        job = self.view.jobs[container.partition("@")[0]]
        kill = self.record.kills.get(job.id)
        return uid_of(container, kill.restarts if kill and job.is_exiting else job.restarts)

    def _forget(self) -> None:
        """Drop from the record what has run its course."""
        jobs, record = self.view.jobs, self.record
        for name, kill in list(record.kills.items()):
            job = jobs.get(name)
            is_delayed = (
                job and job.is_waiting and job.restarts == kill.restarts + 1 and job.eligible > self.now
            )
            if not (job and (job.still_runs(kill.restarts) or job.is_exiting or is_delayed)):
                del record.kills[name]
        record.signalled = {
            name: run for name, run in record.signalled.items() if name in jobs and jobs[name].still_runs(run)
        }
        known = {uid for uid in record.refusals if uid.partition("@")[0] in jobs}
        record.prune(known, self.now)

    def _pass_over_the_untold(self) -> None:
        """Spare for a moment each job whose warning never reached it, so that its grace begins anew."""
        record = self.record
        for name, deadline in list(record.untold.items()):
            job = self.view.jobs.get(name)
            if not (job and job.is_running and job.kill_at is None):
                del record.untold[name]
            elif deadline <= self.now:
                del record.untold[name]
                for node in job.places:
                    record.pass_over(uid_of(f"{name}@{node}", job.restarts), self.now, 1)

    def _exiting(self) -> dict[str, list[Container]]:
        exiting = {}
        for name, kill in self.record.kills.items():
            if (job := self.view.jobs[name]).is_exiting:
                containers = kill.containers(name, kill.at + self.view.config.kill_wait + EXIT_SECONDS)
                exiting[name] = [each for each in containers if each.node in job.nodes]
        return exiting

    def _note_kills(self, dying: Mapping[str, Sequence[Victim]], victims: Collection[str]) -> None:
        """Record the kills before they are made, and strike those that were never made."""
        record, jobs = self.record, self.view.jobs
        for name, kill in list(record.kills.items()):
            if jobs[name].still_runs(kill.restarts) and name not in victims:
                del record.kills[name]
                for node in kill.sizes:
                    record.evictions.pop(uid_of(f"{name}@{node}", kill.restarts), None)
        for name, each in dying.items():
            job = jobs[name]
            sizes = {node: dict(size.items()) for node, size in job.places.items()}
            record.kills[name] = Kill(
                restarts=job.restarts,
                claimant=each[0].claimant,
                at=self.now,
                started=job.started,
                sizes=sizes,
            )
            record.evictions |= {uid_of(victim.container.id, job.restarts): self.now for victim in each}

    def _note_claimants(self, decision: Decision, dying: Mapping[str, Sequence[Victim]]) -> None:
        """Record who is being served, and pass over each claimant that has left its room unused."""
        record, jobs = self.record, self.view.jobs
        claimants = {each.claimant for each in decision.victims} | {each.app for each in decision.holds}
        for name in set(record.freed) - claimants:
            if name in jobs and jobs[name].is_waiting and PREFIX + name in self.view.reservations:
                # Something that we cannot see may keep it from starting, and more kills would not help.
                record.pass_over(name, self.now, self.policy.claim_seconds)
        record.claimants = sorted(filter(None, claimants))
        record.freed = sorted({each.app for each in decision.holds if each.app and each.expires is not None})
        record.warned = len(decision.victims) - sum(map(len, dying.values()))

    def _rooms(self, decision: Decision) -> dict[str, frozenset[str]]:
        """Return the nodes to keep for each claimant.

        They are kept from the warning on, since a victim may then leave by itself at any moment.
        """
        rooms = defaultdict[str, frozenset[str]](frozenset)
        for hold in decision.holds:
            reservation = self.view.reservations.get(f"{PREFIX}{hold.app}")
            # One that has run out is deleted now, and made anew in the next round.
            if hold.app and not (reservation and reservation.end <= self.now):
                rooms[hold.app] |= {hold.node}
        return dict(rooms)

    def _reservations(self, rooms: Mapping[str, frozenset[str]]) -> Iterator[Reserve]:
        minutes = math.ceil((self.policy.claim_seconds + self.view.config.kill_wait) / 60) + 1
        for name, nodes in rooms.items():
            job, reservation = self.view.jobs[name], self.view.reservations.get(PREFIX + name)
            reserved = reservation.nodes if reservation else None
            if reserved != nodes or job.reservation != PREFIX + name:
                yield Reserve(job, nodes, reserved, minutes)

    def _warnings(self, victims: Mapping[str, Sequence[Victim]]) -> Iterator[Warn]:
        for name, each in victims.items():
            job, warned = self.view.jobs[name], [victim for victim in each if victim.phase == "warned"]
            if warned and job.is_running:
                kill_at = math.floor(max(victim.kill_at for victim in warned))
                signal = None if name in self.record.signalled else job.signal
                if job.kill_at is None:
                    self.record.untold.setdefault(name, min(kill_at, self.now + TELLING_SECONDS))
                if kill_at != job.kill_at or signal:
                    yield Warn(job, warned[0].claimant, kill_at, signal, str(warned[0].reason))

    def _sparings(self, victims: Collection[str]) -> Iterator[Spare]:
        for job in self.view.jobs.values():
            is_free = job.id not in victims and (job.is_running or job.is_waiting)
            if is_free and job.admin_comment and job.kill_at is not None:
                yield Spare(job)

    def _eviction(self, job: str, victims: Sequence[Victim]) -> Evict:
        containers = [victim.container.id for victim in victims]
        return Evict(self.view.jobs[job], victims[0].claimant, containers, str(victims[0].reason))

    def _resumptions(self, rooms: Collection[str]) -> Iterator[Resume]:
        for name, kill in self.record.kills.items():
            if self.view.jobs[name].is_waiting and kill.claimant not in rooms:
                yield Resume(self.view.jobs[name])
