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
from collections.abc import Iterable, Sequence, Set
from contextlib import nullcontext

import attrs

from giveway._base.errors import PluginError
from giveway._base.frozen import frozen
from giveway._base.plugin_errors import HOST, as_plugin_error, checked_results
from giveway._cluster.cluster import Cluster, ClusterView, ledger_of
from giveway._cluster.fit import Fit, HostFit
from giveway._cluster.ledger import Ledger
from giveway._cluster.room import Room
from giveway._cluster.taken import Rule, TakenSet
from giveway._model.decision import Decision, Victim
from giveway._model.entities import Node
from giveway._model.proposals import Owed, Pick, Release, Share, Waiting
from giveway._model.resource import NOTHING, Resource
from giveway._model.start import Start
from giveway._model.state import SavedState, State, contents_of
from giveway._plugins.loader import Plugins
from giveway._plugins.memory import Memories
from giveway._plugins.validation import check_claim
from giveway._round.round import Claim, view_of
from giveway._round.soft_holds import SoftHolds
from giveway._round.state import RoundState, ServedClaim, Wakeups
from giveway._steps import additions
from giveway._steps.backoff import Backoffs
from giveway._steps.free_domains import drop_warnings_for_free_domains
from giveway._steps.holds import held_under_limits, residents
from giveway._steps.lazy_kills import LazyKiller
from giveway._steps.lifecycle import Timing, events
from giveway._steps.moves import allows_moves
from giveway._steps.needless import spare_needless
from giveway._steps.picks import ClaimHandler
from giveway._steps.placement import Placer, default_starts, held_starts
from giveway._steps.preemptions import Preemptions
from giveway._steps.renewal import drop_warnings_covered_by_idle_room, renew
from giveway._steps.resolve_queues import QueueResolver
from giveway._steps.restore import restore
from giveway._steps.waiting import WaitingReasons
from giveway._victims.filter import Vetoes, VictimFilter
from giveway._victims.sharing import Shares


class Cycle:
    """Runs one round. Making it runs the first two steps."""

    _reasons: WaitingReasons  # once the entitlement has answered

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
        self._released: dict[str, Victim] = {}
        self._shares: dict[tuple[str, str], Share] = {}
        self._owed: dict[str, Resource] = {}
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
        entitlement, others = self._plugins.entitlement, self._plugins.having("giveway_more_claims")
        answers = entitlement.call("giveway_claims", self._memories, round=self._round)
        if answers or others:
            self._reasons = reasons or WaitingReasons(state)
            dying, restored = state.taken.copy(), len(preemptions.active)
            kinds = Claim, Share, Owed, Waiting
            self._take(
                entitlement.name,
                checked_results(entitlement.name, "giveway_claims", answers or (), *kinds),
                dying,
            )
            for plugin in others:
                answers = plugin.call("giveway_more_claims", self._memories, round=self._round) or ()
                self._take(
                    plugin.name,
                    checked_results(plugin.name, "giveway_more_claims", answers, Claim, Waiting),
                    dying,
                )
            spare_needless(preemptions, restored)
        if preemptions.unrenewed:
            preemptions.drop_unrenewed()
        self._backoffs.wake_when_over()
        if reasons:
            self._waiting = reasons.rows(preemptions.active, self._soft_holds)

    def decision(self) -> Decision:
        """Return the result of the round, with the state for the next."""
        preemptions = self._preemptions
        preemptions.keep_unrenewed()
        victims = self._released | preemptions.victims() if preemptions.active else self._released
        return Decision(
            victims=tuple(victims.values()),
            starts=self._starts,
            holds=preemptions.holds(),
            shares=tuple(self._shares.values()),
            owed=tuple(map(Owed, self._owed, self._owed.values())),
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
                    self._release(entitlement, answer)
                    placer.release(answer.reservation)
                if placer.is_done:
                    break
        except Exception as error:
            raise as_plugin_error(entitlement, "a start", error) from error

    def _take(self, plugin: str, answers: Iterable[Claim | Share | Owed | Waiting], dying: TakenSet) -> None:
        """Serve each of a plugin's claims, and note its other answers."""
        for answer in answers:
            if isinstance(answer, Claim):
                with self._state.room.confined() if answer.confined else nullcontext():
                    self._serve(plugin, answer, dying)
            elif isinstance(answer, Share):
                self._shares[answer.queue, answer.partition] = answer
            elif isinstance(answer, Owed):
                self._owed[answer.app] = self._owed.get(answer.app, NOTHING) + answer.amount
            elif plugin == self._plugins.entitlement.name:
                self._reasons.add(answer)
            else:
                self._reasons.add_further(answer)

    def _serve(self, plugin: str, claim: Claim, dying: TakenSet) -> None:
        """Renew the warnings that a claim still needs, and have a selector pick victims for the rest."""
        try:
            handler = self._begin(plugin, claim, dying)
            rest = renew(handler)
            if claim.sources:
                self._accept_picks(*self._ask_selectors(plugin, rest), "giveway_select", handler)
            elif handler.served.allows_moves and not claim.pinned:
                self._offer_to_movers(rest, handler)
            self._state.claim = None
            if self._state.explains:
                self._reasons.note_claim(handler, is_further=plugin != self._plugins.entitlement.name)
        except PluginError:
            raise
        except Exception as error:
            raise as_plugin_error(plugin, "a claim", error) from error

    def _begin(self, plugin: str, claim: Claim, dying: TakenSet) -> ClaimHandler:
        """Check a claim, and make it the one that trials are for."""
        state = self._state
        if mistake := check_claim(claim):
            raise TypeError(mistake)
        if claim.terms.wait is None:
            claim = attrs.evolve(claim, terms=attrs.evolve(claim.terms, wait=self._preemptions.timing.grace))
        if self._backoffs.waiting:
            claim = self._without_backing_off(claim)
        victim_filter = VictimFilter(state.ledger, claim.sources, claim.rule, plugin, state.vetoes)
        shares = None
        if claim.sharing:
            apps = state.ledger.apps
            if unknown := [want.app for want in claim.sharing.wants if want.app not in apps]:
                raise ValueError(f"its sharing has a want of {min(unknown)!r}, which is no app")
            leaves = {apps[app].queue for app in victim_filter.source_of if app in apps}
            shares = Shares(
                claim.sharing,
                plugin,
                state.cluster,
                state.queues,
                state.room,
                state.taken,
                leaves,
                dying,
            )
        barred: Set[str] = self._backoffs.waiting
        if plugin != self._plugins.entitlement.name:
            barred = self._reasons.barred.union(barred)
        state.claim = ServedClaim(
            victim_filter, shares, len(state.taken.own), barred, allows_moves(claim, self._preemptions.timing)
        )
        return ClaimHandler(claim, state.claim, self._preemptions)

    def _without_backing_off(self, claim: Claim) -> Claim:
        """Return a claim without the wants of the apps that may not claim yet, and explain their wait."""
        waiting = self._backoffs.waiting
        for want in (*claim.wants, *(claim.sharing.wants if claim.sharing else ())):
            if want.app in waiting:
                self._reasons.add(Waiting(want.app, self._backoffs.reason(want.app)))
        return attrs.evolve(claim, wants=[want for want in claim.wants if want.app not in waiting])

    def _offer_to_movers(self, claim: Claim, handler: ClaimHandler) -> None:
        """Let the first plugin that takes it serve a claim for which nobody may lose."""
        for plugin in self._plugins.having("giveway_move"):
            answers = plugin.call("giveway_move", self._memories, round=self._round, claim=claim)
            if answers is not None:
                self._accept_picks(plugin.name, answers, "giveway_move", handler)
                return

    def _accept_picks(
        self, selector: str, answers: Iterable[object], hook: str, handler: ClaimHandler
    ) -> None:
        try:
            for answer in checked_results(selector, hook, answers, Pick, Release, Waiting):
                if isinstance(answer, Pick):
                    handler.accept(selector, answer)
                elif isinstance(answer, Waiting):
                    self._reasons.add(answer)
                elif self._state.vetoes.refusal([answer.reservation], self._state.taken) is None:
                    self._release(selector, answer)
        except Exception as error:
            raise as_plugin_error(selector, "a pick", error) from error

    def _ask_selectors(self, owner: str, claim: Claim) -> tuple[str, Iterable[object]]:
        """Return the name and the answers of the first listed selector that takes a claim.

        If none does, or the claim is pinned, its own selector answers in the name of the claim's `owner`.
        """
        if not claim.pinned:
            for plugin in self._plugins.having("giveway_select"):
                answers = plugin.call("giveway_select", self._memories, round=self._round, claim=claim)
                if answers is not None:
                    return plugin.name, answers
        if claim.selector is None:
            cause = "needs a selector to choose its victims; list one, such as leastloss or fifo"
            raise PluginError(owner, cause)
        try:
            return owner, claim.selector(self._round, claim)
        except Exception as error:
            raise as_plugin_error(owner, "its selector", error) from error

    def _release(self, plugin: str, release: Release) -> None:
        """Tell the host to cancel a reservation."""
        state, reservation = self._state, release.reservation
        if state.ledger.reservations.get(reservation.id) != reservation:
            raise PluginError(plugin, f"released {reservation.id!r}, which is not a reservation")
        self._released[reservation.id] = Victim(reservation, "kill", state.now, None, plugin, release.reason)
