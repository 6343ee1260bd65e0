"""The child's loop: one answer for each question of the jar."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import attrs

from giveway import InputError, PluginError, State
from giveway_controller import Journal
from giveway_yarn._live.lines import Answer, Question, read_question
from giveway_yarn._live.log import Remarks, log, log_victims
from giveway_yarn._live.mirror import Changes, Mirror
from giveway_yarn._live.plan import Plan, Round
from giveway_yarn._live.policy import Policy
from giveway_yarn._live.policy_source import PolicySource
from giveway_yarn._live.record import Record
from giveway_yarn._live.rehearsal import Rehearsal


def serve(
    questions: Iterable[bytes],
    read_policy: Callable[[], Mapping[str, Any]] = dict,
    *,
    enforce: bool = False,
    policy_name: str = "the policy",
    evictions_per_hour: int = 10_000,
    journal: Path | str | None = None,
    journal_megabytes: int = 1024,
) -> Iterator[str]:
    """Yield the answer to each line of the jar's, without its line break.

    `read_policy` gives the parsed file to lay over Hadoop's configuration, or raises `InputError`. It is
    called again in every round. A line that makes no sense raises `InputError`, and so does a file that
    cannot be read at the start. Other faults go to the logger `giveway_yarn`, and their round does nothing.
    """
    writer = Journal(journal, max_bytes=journal_megabytes * 2**20) if journal else None
    server = _Server(PolicySource(policy_name, read_policy), writer, enforce, evictions_per_hour)
    try:
        for number, line in enumerate(questions, 1):
            try:
                answer = server.answer(read_question(line))
            except InputError as error:
                raise InputError(str(error), f"line {number} from the ResourceManager") from error
            yield answer.model_dump_json()
    finally:
        if writer:
            writer.close()


@attrs.define
class _Server:
    source: PolicySource
    journal: Journal | None
    enforce: bool
    per_hour: int
    _mirror: Mirror = attrs.field(factory=Mirror)
    _remarks: Remarks = attrs.field(factory=Remarks)
    _record: Record = attrs.field(factory=Record)
    _state: State | None = None
    _rehearsal: Rehearsal | None = None
    _ordered: Sequence[str] = ()
    _is_loaded: bool = False
    _follows_a_gap: bool = True

    def answer(self, question: Question) -> Answer:
        is_first, self._is_loaded = not self._is_loaded, True
        if is_first:
            self._resume(question)
        self._confirm(question.killed)
        changes = self._mirror.update(question)
        self.source.update(question.conf)
        self._choose_mode(changes, is_first=is_first)

        policy, remarks, plan = self.source.policy, list(self._remarks_on_setup()), None
        # Loading a large cluster takes seconds, by which a decision would be out of date.
        if policy and not is_first:
            try:
                plan = self._play(policy, question)
            except (InputError, PluginError) as error:
                remarks.append(f"this round does nothing: {error}")
            else:
                remarks += map(
                    str, policy.engine.remarks(self._mirror.cluster, question.now / 1000, self._state)
                )
        self._follows_a_gap = plan is None
        if plan and not plan.kill and any(victim.phase == "kill" for victim in plan.warn):
            remarks.append("kills are put off by the hourly cap, or by that on held nodes")
        self._remarks.update(remarks)

        answer = Answer(round=question.round, record=self._record.pack())
        if plan and self._record.enforcing:
            answer.warn = [victim.container.id for victim in plan.warn]
            answer.kill = self._ordered = [victim.container.id for victim in plan.kill]
            answer.holds = {node: sorted(claimants) for node, claimants in plan.record.held.items()}
        return answer

    def _resume(self, question: Question) -> None:
        """Go on from where an earlier child left off."""
        if self.journal:
            self.journal.open()
        self._ordered = sorted(question.killed)
        try:
            self._record = Record.unpack(question.record) if question.record else Record()
        except InputError as error:
            log.warning("the last record cannot be read, so all warnings begin anew: %s", error)
        self._state = self._record.state()

    def _confirm(self, killed: frozenset[str]) -> None:
        """Note how the kills of the last answer went."""
        for name in self._ordered:
            if self.journal:
                self.journal.confirm(name, killed=name in killed)
            if name not in killed:
                self._record.evictions.pop(name, None)
        self._ordered = ()

    def _choose_mode(self, changes: Changes, *, is_first: bool) -> None:
        enforcing, real = self.enforce and not self.source.bars, self._mirror.cluster
        if is_first or enforcing != self._record.enforcing:
            log.info("enforcing" if enforcing else "observing; nothing is changed")
        if enforcing != self._record.enforcing:
            # Nobody has heard the warnings of an observer, so no kill may follow from them.
            self._record, self._state = Record(enforcing=enforcing), None
        if enforcing:
            self._rehearsal = None
        elif self._rehearsal and self._rehearsal.real is real:
            self._rehearsal.follow(changes)
        else:
            self._rehearsal = Rehearsal(real)

    def _remarks_on_setup(self) -> Iterator[str]:
        source = self.source
        for bar in source.bars:
            yield f"{'cannot enforce' if self.enforce else 'this could not be enforced'}: {bar}"
        if source.fault:
            outcome = "the last good policy stays in force" if source.policy else "nothing is done"
            yield f"{source.fault}; {outcome}"
        if source.policy:
            yield from source.policy.remarks

    def _play(self, policy: Policy, question: Question) -> Plan:
        """Plan a round, and note it in the journal and the log."""
        real, now, rehearsal = self._mirror.cluster, question.now / 1000, self._rehearsal
        plan = Round(
            engine=policy.engine,
            cluster=rehearsal.cluster if rehearsal else real,
            blacklists=self._mirror.blacklists,
            last=self._record,
            state=self._state,
            now=now,
            per_round=question.max_kills,
            per_hour=self.per_hour,
            follows_a_gap=self._follows_a_gap,
        ).plan()
        if self.journal:
            self.journal.write(
                now,
                real,
                policy.engine,
                self._state,
                plan.decision,
                enforcing=rehearsal is None,
                killing=plan.kill,
                refusals=plan.refusals,
                shown=rehearsal.cluster if rehearsal else None,
            )
        self._record, self._state = plan.record, plan.decision.state
        if rehearsal:
            rehearsal.kill(plan.kill)
        _log_plan(plan)
        return plan


def _log_plan(plan: Plan) -> None:
    warn, kill = ("warning", "killing") if plan.record.enforcing else ("would warn", "would kill")
    log_victims(
        warn, (event.victim for event in plan.decision.events if event.kind == "warned" and event.victim)
    )
    log_victims(kill, plan.kill)
    for app in plan.passed_over:
        log.warning("%s has not used the room that was freed for it, and gets no more for a while", app)
