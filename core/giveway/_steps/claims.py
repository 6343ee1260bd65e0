"""Serves a round's claims in turn: renews the warnings that each needs, and asks a selector for the rest."""

from collections.abc import Iterable, Set
from contextlib import nullcontext

import attrs

from giveway._base.errors import PluginError
from giveway._base.plugin_errors import as_plugin_error, checked_results
from giveway._model.proposals import Owed, Pick, Release, Share, Waiting
from giveway._model.resource import NOTHING, Resource
from giveway._plugins.loader import Plugins
from giveway._plugins.memory import Memories
from giveway._plugins.validation import check_claim
from giveway._round.round import Claim, Round
from giveway._round.state import ServedClaim
from giveway._steps.backoff import Backoffs
from giveway._steps.moves import allows_moves
from giveway._steps.picks import ClaimHandler
from giveway._steps.preemptions import Preemptions
from giveway._steps.renewal import renew
from giveway._steps.waiting import WaitingReasons
from giveway._victims.filter import VictimFilter
from giveway._victims.sharing import Shares


class ClaimServer:
    """Takes the answers of the plugins that make claims, and keeps the shares and amounts owed among them."""

    def __init__(
        self,
        plugins: Plugins,
        memories: Memories,
        round: Round,
        preemptions: Preemptions,
        backoffs: Backoffs,
        reasons: WaitingReasons,
    ) -> None:
        self.shares: dict[tuple[str, str], Share] = {}  # by queue and partition
        self.owed: dict[str, Resource] = {}  # by app
        self._plugins = plugins
        self._memories = memories
        self._round = round
        self._preemptions = preemptions
        self._state = preemptions.state
        self._backoffs = backoffs
        self._reasons = reasons
        self._dying = preemptions.state.taken.copy()

    def take(self, plugin: str, answers: Iterable[Claim | Share | Owed | Waiting]) -> None:
        """Serve each of a plugin's claims, and note its other answers."""
        for answer in answers:
            if isinstance(answer, Claim):
                with self._state.room.confined() if answer.confined else nullcontext():
                    self._serve(plugin, answer)
            elif isinstance(answer, Share):
                self.shares[answer.queue, answer.partition] = answer
            elif isinstance(answer, Owed):
                self.owed[answer.app] = self.owed.get(answer.app, NOTHING) + answer.amount
            elif plugin == self._plugins.entitlement.name:
                self._reasons.add(answer)
            else:
                self._reasons.add_further(answer)

    def _serve(self, plugin: str, claim: Claim) -> None:
        """Renew the warnings that a claim still needs, and have a selector pick victims for the rest."""
        try:
            handler = self._begin(plugin, claim)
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

    def _begin(self, plugin: str, claim: Claim) -> ClaimHandler:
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
                self._dying,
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
                    self._preemptions.release(selector, answer)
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
