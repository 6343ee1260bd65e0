"""One round, from the saved state to the decision."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import nullcontext
from types import MappingProxyType

import attrs

from giveway._base.errors import PluginError
from giveway._base.frozen import frozen
from giveway._base.plugin_errors import HOST, blame, drain
from giveway._cluster.cluster import Cluster, ClusterView
from giveway._cluster.fit import Fit, HostFit
from giveway._cluster.taken import Rule, Taken
from giveway._model.decision import Decision, Victim
from giveway._model.entities import Node
from giveway._model.proposals import Owed, Pick, Release, Share, Waiting
from giveway._model.resource import NOTHING, Resource
from giveway._model.start import Start
from giveway._model.state import State
from giveway._plugins.loader import Plugins
from giveway._plugins.memory import Memories
from giveway._plugins.validation import slip_in_claim
from giveway._round.room import Room
from giveway._round.round import Claim, Round
from giveway._round.victim_filter import Gate, Vetoes
from giveway._steps.holds import residents
from giveway._steps.lazy_kills import Reaper
from giveway._steps.lifecycle import Timing, events
from giveway._steps.picks import Hearing
from giveway._steps.placement import Placer, fallback_starts, held_starts
from giveway._steps.preemptions import Docket
from giveway._steps.renewal import renew, spare_what_idle_room_covers
from giveway._steps.resolve_queues import InForce
from giveway._steps.restore import carry_over
from giveway._steps.waiting import Explanations


class Arbiter:
    """Plugins propose and the arbiter verifies. It changes nothing that it was given."""

    def __init__(
        self,
        plugins: Plugins,
        in_force: InForce,
        timing: Timing,
        cluster: Cluster,
        now: float,
        state: State,
        fits: HostFit | None,
        rule: Rule | None,
    ) -> None:
        self._plugins = plugins
        self._memories = Memories(state._memories)
        self._shares: dict[tuple[str, str], Share] = {}
        self._owed: dict[str, Resource] = {}
        self._starts: Sequence[Start] = ()
        self._waiting: Sequence[Waiting] = ()
        self._cluster = cluster
        self._released: dict[str, Victim] = {}

        view = ClusterView(cluster._ledger)
        alarms: list[float] = []
        queues, dimensions = in_force.on(view, now, self._memories, alarms)
        marks = {mark.container: mark for mark in state._marks()}
        fit = Fit(view, fits)
        self._round = round = Round(
            now=now,
            cluster=view,
            queues=queues,
            dimensions=dimensions,
            marks=MappingProxyType(marks),
            taken=Taken(view),
            fit=fit,
            alarms=alarms,
            room=Room(view, fit),
        )
        self._vetoes = Vetoes(view, queues)
        for guard in plugins.having("giveway_guard"):
            if veto := guard.call("giveway_guard", round=round, memory=self._memories.of(guard.name)):
                self._vetoes.rules.append((guard.name, veto))
        if rule:
            self._vetoes.rules.append((HOST, rule))
        self._docket = Docket(round, timing)
        carry_over(state, self._docket, self._vetoes)
        self._explanations = Explanations(round)

    def place(self, nodes: Sequence[Node], *, ends_the_round: bool) -> None:
        entitlement = self._plugins.entitlement.name
        placer = Placer(self._round, self._vetoes, ends_the_round=ends_the_round)
        reaper = Reaper(self._docket)
        with self._docket.warnings_booked():
            try:
                for answer in self._proposals(nodes):
                    if isinstance(answer, Start):
                        placer.accept(entitlement, answer)
                    elif isinstance(answer, Pick):
                        reaper.kill(entitlement, answer)
                    else:
                        self._release(entitlement, answer)
                        placer.release(answer.reservation)
                    if placer.is_done:
                        break
            except Exception as error:
                raise blame(entitlement, "a start", error) from error
        reaper.finish()
        self._starts = tuple(placer.starts)

    def _proposals(self, nodes: Sequence[Node]) -> Iterator[Start | Release | Pick]:
        round, entitlement, answers = self._round, self._plugins.entitlement, None
        yield from held_starts(round, nodes)
        if "giveway_place" in entitlement.hooks:
            memory = self._memories.of(entitlement.name)
            answers = entitlement.call("giveway_place", round=round, nodes=nodes, memory=memory)
        if answers is None:
            answers = fallback_starts(round, nodes)
        yield from drain(entitlement.name, "giveway_place", answers, Start, Release, Pick)

    def hear_claims(self, *, explain: bool) -> None:
        self._round.explains = explain
        entitlement = self._plugins.entitlement
        self._explanations.note_carried(self._docket.orders)
        spare_what_idle_room_covers(self._docket)
        memory = self._memories.of(entitlement.name)
        answers = entitlement.call("giveway_claims", round=self._round, memory=memory)
        for answer in drain(entitlement.name, "giveway_claims", answers or (), Claim, Share, Owed, Waiting):
            if isinstance(answer, Claim):
                with self._round._room.confined() if answer.confined else nullcontext():
                    self._hear(answer)
            elif isinstance(answer, Share):
                self._shares[answer.queue, answer.partition] = answer
            elif isinstance(answer, Owed):
                self._owed[answer.app] = self._owed.get(answer.app, NOTHING) + answer.amount
            else:
                self._explanations.give(answer)
        self._docket.spare_the_rest(self._vetoes)
        if explain:
            self._waiting = self._explanations.waiting(self._docket.orders)

    def decision(self) -> Decision:
        docket = self._docket
        docket.orders += docket.warnings  # a round that only places leaves them as they are
        victims = self._released | docket.victims()
        return Decision(
            victims=tuple(victims.values()),
            starts=self._starts,
            holds=docket.holds(),
            shares=tuple(self._shares.values()),
            owed=tuple(Owed(app, amount) for app, amount in self._owed.items()),
            waiting=self._waiting,
            wake=docket.wake(),
            events=events(self._round, victims),
            state=State(
                cases=docket.cases(),
                residents=frozen(residents(self._cluster, docket.orders)),
                memories=self._memories.to_save(),
            ),
        )

    def _hear(self, claim: Claim) -> None:
        entitlement = self._plugins.entitlement.name
        try:
            if slip := slip_in_claim(claim):
                raise TypeError(slip)
            if claim.terms.wait is None:
                claim = attrs.evolve(claim, terms=attrs.evolve(claim.terms, wait=self._docket.timing.grace))
            gate = self._round._gate = Gate(
                self._round.cluster, claim.sources, claim.rule, entitlement, self._vetoes
            )
            self._round._taken_before_claim = len(self._round.taken)
            hearing = Hearing(claim, gate, self._docket)
            rest = renew(hearing)
        except Exception as error:
            raise blame(entitlement, "a claim", error) from error

        selector, answers = self._select(rest) if claim.sources else (entitlement, ())
        try:
            for answer in drain(selector, "giveway_select", answers, Pick, Release, Waiting):
                if isinstance(answer, Pick):
                    hearing.accept(selector, answer)
                elif isinstance(answer, Release):
                    if self._vetoes.refusal([answer.reservation], self._round.taken) is None:
                        self._release(selector, answer)
                else:
                    self._explanations.give(answer)
        except Exception as error:
            raise blame(selector, "a pick", error) from error
        self._round._gate = None
        if self._round.explains:
            self._explanations.note_heard(hearing)

    def _select(self, claim: Claim) -> tuple[str, Iterable[object]]:
        """A claim gets one selector: its own if pinned, else the first listed that answers, else its own."""
        entitlement = self._plugins.entitlement.name
        for plugin in () if claim.pinned else self._plugins.having("giveway_select"):
            memory = self._memories.of(plugin.name)
            answers = plugin.call("giveway_select", round=self._round, claim=claim, memory=memory)
            if answers is not None:
                return plugin.name, answers
        if claim.selector is None:
            cause = "needs a selector to choose its victims; list one, such as leastloss or fifo"
            raise PluginError(entitlement, cause)
        try:
            return entitlement, claim.selector(self._round, claim)
        except Exception as error:
            raise blame(entitlement, "its selector", error) from error

    def _release(self, plugin: str, release: Release) -> None:
        round, reservation = self._round, release.reservation
        if round.cluster.reservations.get(reservation.id) != reservation:
            raise PluginError(plugin, f"released {reservation.id!r}, which is not a reservation")
        self._released[reservation.id] = Victim(reservation, "kill", round.now, None, plugin, release.reason)
