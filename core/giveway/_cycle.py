"""One round, from the saved state to the decision.

A round goes through these steps, of which `Engine.place` leaves out the fourth and `Engine.decide` the third:

1. `resolve_queues` works out the queues in force. Plugins adjust weights and priorities, and give their
   domains and rules.
2. `restore` compares the saved preemptions with the cluster as it is now. Plugins then give their soft holds.
3. `place` starts what fits: first on held room, then as the entitlement proposes.
4. `preempt` takes the entitlement's claims one by one, and then those of other plugins. For each, it renews
   the earlier warnings that the claim still needs, and asks a selector for the rest. Warnings that no claim
   renewed are then dropped.
5. `decision` collects the result.

The invariant is that plugins only propose. Each start and pick is verified against all that came before it,
and is counted before the plugin goes on. Nothing that the host passed in is changed, so if a plugin fails,
the error names it and the round has had no effect.

For example, `capacity` claims 4 GPUs for the app `tune`, and names `train` as a source. `leastloss` picks the
container `train-2`, with a place for `tune` on its node. The engine checks that every guard lets `train-2` go
and that `tune` then fits. It marks `train-2` as warned and holds the place. Only then does `leastloss` go on.

A new hook is declared in `_plugins/hookspecs.py` and is called from here, or from the step that it belongs
to.
"""

import math
from collections.abc import Iterable, Sequence

from giveway._base.frozen import frozen
from giveway._base.plugin_errors import HOST, as_plugin_error, checked_results
from giveway._cluster.cluster import Cluster, ClusterView, ledger_of
from giveway._cluster.fit import Fit, HostFit
from giveway._cluster.ledger import Ledger
from giveway._cluster.room import Room
from giveway._cluster.taken import Rule, TakenSet
from giveway._model.decision import Decision
from giveway._model.entities import Node
from giveway._model.proposals import Owed, Pick, Release, Share, Waiting
from giveway._model.start import Start
from giveway._model.state import SavedState, State, contents_of
from giveway._plugins.loader import Plugins
from giveway._plugins.memory import Memories
from giveway._round.round import Claim, view_of
from giveway._round.soft_holds import SoftHolds
from giveway._round.state import RoundState, Wakeups
from giveway._steps import additions
from giveway._steps.backoff import Backoffs
from giveway._steps.claims import ClaimServer
from giveway._steps.free_domains import drop_warnings_for_free_domains
from giveway._steps.holds import held_under_limits, residents
from giveway._steps.lazy_kills import LazyKiller
from giveway._steps.lifecycle import Timing, events
from giveway._steps.needless import spare_needless
from giveway._steps.placement import Placer, default_starts, held_starts
from giveway._steps.preemptions import Preemptions
from giveway._steps.renewal import drop_warnings_covered_by_idle_room
from giveway._steps.resolve_queues import QueueResolver
from giveway._steps.restore import restore
from giveway._steps.waiting import WaitingReasons
from giveway._victims.filter import Vetoes


class Cycle:
    """Runs one round. Making it runs the first two steps."""

    def __init__(
        self,
        plugins: Plugins,
        resolver: QueueResolver,
        timing: Timing,
        cluster: Cluster,
        now: float,
        state: State,
        fits: HostFit | None,
        rule: Rule | None,
        *,
        places: bool,
    ) -> None:
        saved = contents_of(state)
        self._saved = state
        self._places = places
        self._plugins = plugins
        self._hosts_cluster = cluster
        self._memories = Memories(saved.memories)
        self._starts: Sequence[Start] = ()
        self._shares: Sequence[Share] = ()
        self._owed: Sequence[Owed] = ()
        self._waiting: Sequence[Waiting] = ()

        ledger = ledger_of(cluster)
        if places or plugins.adds_to_policy:  # only starts and priorities change it
            ledger = ledger.fork()
        self._state = self._open(ledger, resolver, now, saved, fits)
        self._round = view_of(self._state)
        if plugins.adds_to_policy:
            additions.adjust(plugins, self._memories, self._round, self._state)
            additions.confine(plugins, self._memories, self._round, self._state)
        self._collect_vetoes(rule)
        self._preemptions = Preemptions(self._state, timing)
        restore(saved, self._preemptions)
        self._soft_holds: SoftHolds | None = None
        if places and plugins.having("giveway_holds"):
            self._soft_holds = additions.soft_holds(plugins, self._memories, self._round, self._preemptions)
        self._backoffs = Backoffs(saved.backoffs, self._state, timing.backoff)

    def place(self, nodes: Sequence[Node], *, ends_the_round: bool) -> None:
        """Start what fits on the nodes offered."""
        if self._soft_holds is None:
            self._place(nodes, ends_the_round)
        else:
            with self._soft_holds.applied():
                self._place(nodes, ends_the_round)

    def _place(self, nodes: Sequence[Node], ends_the_round: bool) -> None:
        state, preemptions = self._state, self._preemptions
        placer = Placer(state, self._soft_holds, ends_the_round=ends_the_round)
        if preemptions.active or preemptions.unrenewed:
            lazy_killer = LazyKiller(preemptions, self._backoffs.waiting)
            with preemptions.counting_unrenewed():
                self._accept(held_starts(state, nodes), placer, lazy_killer)
                if not placer.is_done:
                    state.held_under_limits = held_under_limits(preemptions)
                    self._accept(self._proposed_starts(nodes), placer, lazy_killer)
            lazy_killer.finish()
            state.held_under_limits = {}
        elif answers := self._proposed_starts(nodes):
            self._accept(answers, placer, None)
        self._starts = tuple(placer.starts)

    def preempt(self, *, explain: bool) -> None:
        """Serve the entitlement's claims, and spare the victims that none of them needs."""
        state, preemptions = self._state, self._preemptions
        state.explains = explain
        reasons = WaitingReasons(state) if explain else None
        if reasons:
            reasons.note_restored(preemptions.active)
            if not self._places and self._plugins.having("giveway_holds"):
                self._soft_holds = additions.preview(self._plugins, self._memories, self._round, preemptions)
        if preemptions.unrenewed:
            drop_warnings_covered_by_idle_room(preemptions)
            if state.fit.domains:
                drop_warnings_for_free_domains(preemptions, state.fit.domains)
            if self._plugins.having("giveway_holds"):
                additions.expect_borrowers_to_end(preemptions)
        self._serve_claims(reasons)
        if preemptions.unrenewed:
            preemptions.drop_unrenewed()
        self._backoffs.wake_when_over()
        if reasons:
            self._waiting = reasons.rows(preemptions.active, self._soft_holds)

    def _serve_claims(self, reasons: WaitingReasons | None) -> None:
        plugins, memories, preemptions = self._plugins, self._memories, self._preemptions
        entitlement, others = plugins.entitlement, plugins.having("giveway_more_claims")
        answers = entitlement.call("giveway_claims", memories, round=self._round)
        if not answers and not others:
            return
        reasons, restored = reasons or WaitingReasons(self._state), len(preemptions.active)
        server = ClaimServer(plugins, memories, self._round, preemptions, self._backoffs, reasons)
        kinds = Claim, Share, Owed, Waiting
        server.take(
            entitlement.name, checked_results(entitlement.name, "giveway_claims", answers or (), *kinds)
        )
        for plugin in others:
            answers = plugin.call("giveway_more_claims", memories, round=self._round) or ()
            server.take(
                plugin.name, checked_results(plugin.name, "giveway_more_claims", answers, Claim, Waiting)
            )
        spare_needless(preemptions, restored)
        self._shares = tuple(server.shares.values())
        self._owed = tuple(map(Owed, server.owed, server.owed.values()))

    def decision(self) -> Decision:
        """Return the result of the round, with the state for the next."""
        preemptions = self._preemptions
        preemptions.keep_unrenewed()
        victims = preemptions.victims()
        return Decision(
            victims=tuple(victims.values()),
            starts=self._starts,
            holds=preemptions.holds(),
            shares=self._shares,
            owed=self._owed,
            waiting=self._waiting,
            wake=preemptions.next_wakeup(),
            state=self._next_state(),
            events=events(self._state, victims) if victims or self._state.marks else (),
        )

    def _next_state(self) -> State:
        """Return the state for the next round. It is the one that was passed in if nothing has changed."""
        saved, active = contents_of(self._saved), self._preemptions.active
        memories, backoffs = self._memories.to_saved(), self._backoffs.to_saved(active)
        is_calm = not (active or saved.claims or saved.moved)
        if is_calm and memories is saved.memories and backoffs == saved.backoffs:
            return self._saved
        held = frozen(residents(self._hosts_cluster, active))
        return State(
            SavedState(
                cases=self._preemptions.to_saved(),
                residents=held,
                memories=memories,
                backoffs=backoffs,
                moved=frozen(self._state.moved),
            )
        )

    def _open(
        self, ledger: Ledger, resolver: QueueResolver, now: float, saved: SavedState, fits: HostFit | None
    ) -> RoundState:
        """Return the state of a round in which nothing is taken or held yet."""
        wakeups = Wakeups()
        queues = resolver.resolve(ledger, now, self._memories, wakeups)
        cluster = ClusterView(ledger)
        fit = Fit(cluster, fits)
        return RoundState(
            now=now,
            ledger=ledger,
            cluster=cluster,
            queues=queues.tree,
            dimensions=queues.dimensions,
            marks=saved.marks() if saved.claims else {},
            taken=TakenSet(ledger),
            fit=fit,
            room=Room(ledger, fit),
            vetoes=Vetoes(ledger, queues.hierarchy.not_preemptable),
            wakeups=wakeups,
        )

    def _collect_vetoes(self, hosts_rule: Rule | None) -> None:
        rules = self._state.vetoes.rules
        for guard in self._plugins.having("giveway_guard"):
            if rule := guard.call("giveway_guard", self._memories, round=self._round):
                rules.append((guard.name, rule))
        if hosts_rule:
            rules.append((HOST, hosts_rule))

    def _proposed_starts(self, nodes: Sequence[Node]) -> Iterable[object]:
        entitlement, answers = self._plugins.entitlement, None
        if "giveway_place" in entitlement.hooks:
            answers = entitlement.call("giveway_place", self._memories, round=self._round, nodes=nodes)
        return default_starts(self._state, nodes) if answers is None else answers

    def _accept(self, answers: Iterable[object], placer: Placer, lazy_killer: LazyKiller | None) -> None:
        """Verify and count the answers of placement one by one."""
        entitlement = self._plugins.entitlement.name
        # A generator looks at the cluster again after each answer, and a list does not.
        left = len(answers) if isinstance(answers, list | tuple) else math.inf
        try:
            for answer in checked_results(entitlement, "giveway_place", answers, Start, Release, Pick):
                left -= 1
                if isinstance(answer, Start):
                    placer.accept(entitlement, answer, is_last=not left)
                elif isinstance(answer, Pick):
                    (lazy_killer or LazyKiller(self._preemptions, self._backoffs.waiting)).kill(
                        entitlement, answer
                    )
                else:
                    self._preemptions.release(entitlement, answer)
                    placer.release(answer.reservation)
                if placer.is_done:
                    break
        except Exception as error:
            raise as_plugin_error(entitlement, "a start", error) from error
