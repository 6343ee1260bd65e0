"""Decides whether a container may be a victim."""

import functools
from collections.abc import Collection, Sequence

from giveway._base.errors import PluginError, describe
from giveway._base.plugin_errors import as_plugin_error
from giveway._cluster.ledger import Ledger
from giveway._cluster.taken import Rule, Taken, TakenSet
from giveway._model.entities import Container
from giveway._model.proposals import Source
from giveway._model.reason import Reason, Setting
from giveway._victims.candidates import Candidates

_ALREADY_TAKEN = Reason("already-taken", "it is already on its way out")
_NOT_EVICTABLE = Reason("out-of-reach", "a container has yet to start, or has not exited since its kill")
_NOT_A_SOURCE = Reason("not-a-source", "its app has nothing to give up")


class Vetoes:
    """The tests that no claim can overrule: a queue's `preemptable`, the guards and the host's rule."""

    def __init__(self, ledger: Ledger, not_preemptable: Collection[str]) -> None:
        self._ledger = ledger
        self._not_preemptable = not_preemptable
        self.rules: list[tuple[str, Rule]] = []  # each with the name of its plugin
        # The containers that this round has only proposed to start, and those that outlast their kill.
        self.not_evictable: set[str] = set()

    def are_any(self) -> bool:
        """Say whether anything could be vetoed."""
        return bool(self.rules or self.not_evictable or self._not_preemptable)

    def refusal(self, victims: Sequence[Container], taken: TakenSet) -> Reason | None:
        """Return the first veto of any victim. Each is tested as if those before it were taken."""
        if len(victims) == 1:
            return self._refusal(victims[0], taken)
        taken = TakenSet(self._ledger, taken)
        for victim in victims:
            if refusal := self._refusal(victim, taken):
                return refusal
            taken.add(victim)
        return None

    def _refusal(self, container: Container, taken: TakenSet) -> Reason | None:
        if container.id in self.not_evictable:
            return _NOT_EVICTABLE
        queue = self._ledger.apps[container.app].queue
        if queue in self._not_preemptable:
            return _not_preemptable(queue)
        for plugin, rule in self.rules:
            if refusal := _apply_rule(plugin, rule, container, taken):
                return refusal
        return None


class VictimFilter:
    """The tests of a victim that do not depend on whom it goes for. It counts refusals, to explain a wait."""

    def __init__(
        self, ledger: Ledger, sources: Sequence[Source], rule: Rule | None, entitlement: str, vetoes: Vetoes
    ) -> None:
        self.source_of: dict[str, Source] = {app: source for source in sources for app in source.apps}
        self.rule = rule
        self._ledger = ledger
        self._entitlement = entitlement
        self._vetoes = vetoes if vetoes.are_any() else None
        self._refusals: dict[str, tuple[int, Reason]] = {}  # by code: how many, and the first
        self._by_floor: Reason | None = None

    @functools.cached_property
    def candidates(self) -> Candidates:
        """The running containers of the claim's sources."""
        return Candidates(self._ledger, self.source_of)

    @property
    def has_refused(self) -> bool:
        """Whether a rule or a guard has refused any victim of this claim."""
        return bool(self._refusals)

    def not_a_candidate(self, container: Container, taken: TakenSet) -> Reason | None:
        """Say why a container is not even worth testing, or return None."""
        if container in taken or container.stopping is not None:
            return _ALREADY_TAKEN
        return None if container.app in self.source_of else _NOT_A_SOURCE

    def refusal(self, victims: Sequence[Container], taken: TakenSet, rule: Rule | None) -> Reason | None:
        """Say why a container, or a whole gang, may not go. Return None if it may.

        `rule` is the entitlement's, and sees only what was taken before the gang.
        """
        refusal = None
        if rule:
            for victim in victims:
                if refusal := _apply_rule(self._entitlement, rule, victim, taken):
                    break
        if self._vetoes and not refusal:
            # An app does not outlive its master, so a guard on any of its containers also spares that.
            refusal = self._vetoes.refusal(
                taken.dying_with(victims) if self._vetoes.rules else victims, taken
            )
        if refusal:
            self.count(refusal)
        return refusal

    def not_evictable(self, victims: Sequence[Container]) -> Reason | None:
        """Return a refusal if any of these containers has yet to start, or has outlasted its kill."""
        if self._vetoes and any(victim.id in self._vetoes.not_evictable for victim in victims):
            self.count(_NOT_EVICTABLE)
            return _NOT_EVICTABLE
        return None

    def count(self, refusal: Reason) -> None:
        """Note that a victim was refused."""
        count, earliest = self._refusals.get(refusal.code, (0, refusal))
        self._refusals[refusal.code] = count + 1, earliest

    def note_floor(self, refusal: Reason) -> None:
        """Note that a queue could not lose. This explains a wait only if no other victim was refused."""
        self._by_floor = self._by_floor or refusal

    def commonest_refusal(self) -> Reason | None:
        """Return the first of the refusals whose code came up most, or None if there were none."""
        if not self._refusals:
            return self._by_floor
        return max(self._refusals.values(), key=lambda tally: tally[0])[1]


def _apply_rule(plugin: str, rule: Rule, container: Container, taken: TakenSet) -> Reason | None:
    try:
        refusal = rule(container, Taken(taken))
    except Exception as error:
        raise as_plugin_error(plugin, "its rule", error) from error
    if refusal is not None and not isinstance(refusal, Reason):
        raise PluginError(plugin, f"has a rule that gave {describe(refusal)}, not a Reason or None")
    return refusal


@functools.lru_cache(maxsize=16384)
def _not_preemptable(queue: str) -> Reason:
    setting = Setting("preemptable", queue=queue, worth_trying=True)
    return Reason("not-preemptable", "{queue} is not preemptable", {"queue": queue}, (setting,))
