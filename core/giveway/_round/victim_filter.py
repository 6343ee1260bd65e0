"""Whether a container may be taken."""

import functools
from collections.abc import Sequence

from giveway._base.errors import PluginError, shown
from giveway._base.plugin_errors import blame
from giveway._cluster.cluster import ClusterView
from giveway._cluster.taken import Rule, Taken
from giveway._model.entities import Container
from giveway._model.proposals import Source
from giveway._model.reason import Reason, Setting
from giveway._policy.tree import QueueTree
from giveway._round.candidates import Candidates

_ALREADY_TAKEN = Reason("already-taken", "it is already on its way out")
_OUT_OF_REACH = Reason("out-of-reach", "a container has yet to start, or has not exited since its kill")
_NOT_A_SOURCE = Reason("not-a-source", "its app has nothing to give up")


def ask(plugin: str, rule: Rule, container: Container, taken: Taken) -> Reason | None:
    try:
        refusal = rule(container, taken)
    except Exception as error:
        raise blame(plugin, "its rule", error) from error
    if refusal is not None and not isinstance(refusal, Reason):
        raise PluginError(plugin, f"has a rule that gave {shown(refusal)}, not a Reason or None")
    return refusal


class Allowed(tuple[Container, ...]):
    """A trial's victims. Rules are pure, so they need not be asked again while nothing else is taken."""

    under: tuple["Gate", int]  # and so many taken


class Vetoes:
    """What no claim can overrule: the queue's `preemptable`, the guards and the host's rule."""

    def __init__(self, cluster: ClusterView, queues: QueueTree) -> None:
        self._cluster = cluster
        self._not_preemptable = queues._not_preemptable
        self.rules: list[tuple[str, Rule]] = []
        self.out_of_reach: set[str] = set()

    def are_any(self) -> bool:
        return bool(self.rules or self.out_of_reach or self._not_preemptable)

    def refusal(self, victims: Sequence[Container], taken: Taken) -> Reason | None:
        """Each victim must pass, with those before it taken."""
        if len(victims) == 1:
            return self._refusal(victims[0], taken)
        taken = Taken(self._cluster, taken)
        for victim in victims:
            if refusal := self._refusal(victim, taken):
                return refusal
            taken._add(victim)
        return None

    def _refusal(self, container: Container, taken: Taken) -> Reason | None:
        if container.id in self.out_of_reach:
            return _OUT_OF_REACH
        queue = self._cluster.app_of(container).queue
        if queue in self._not_preemptable:
            setting = Setting("preemptable", queue=queue, worth_trying=True)
            return Reason("not-preemptable", "{queue} is not preemptable", {"queue": queue}, (setting,))
        for plugin, rule in self.rules:
            if refusal := ask(plugin, rule, container, taken):
                return refusal
        return None


class Gate:
    """Every test that a victim of one claim must pass, and a tally of the refusals."""

    def __init__(
        self,
        cluster: ClusterView,
        sources: Sequence[Source],
        rule: Rule | None,
        entitlement: str,
        vetoes: Vetoes,
    ) -> None:
        self._cluster = cluster
        self.source_of: dict[str, Source] = {app: source for source in sources for app in source.apps}
        self._rule = rule
        self._entitlement = entitlement
        self._vetoes = vetoes if vetoes.are_any() else None
        self._refusals: dict[str, tuple[int, Reason]] = {}

    def refusal(self, victims: Sequence[Container], taken: Taken) -> Reason | None:
        """Test a container, or a whole gang. The claim's rule sees only what was taken before the gang."""
        first, vetoes, refusal = victims[0], self._vetoes, None
        if first in taken or first.stopping is not None:
            return _ALREADY_TAKEN
        if first.app not in self.source_of:
            return _NOT_A_SOURCE
        for victim in victims:
            if self._rule and (refusal := ask(self._entitlement, self._rule, victim, taken)):
                break
        if vetoes and not refusal:
            # An app does not outlive its master, so a guard on any of its containers also spares that.
            refusal = vetoes.refusal(taken.dying_with(victims) if vetoes.rules else victims, taken)
        if refusal:
            count, earliest = self._refusals.get(refusal.code, (0, refusal))
            self._refusals[refusal.code] = count + 1, earliest
        return refusal

    @functools.cached_property
    def candidates(self) -> Candidates:
        return Candidates(self._cluster, self.source_of)

    def usual_refusal(self) -> Reason | None:
        return max(self._refusals.values(), key=lambda tally: tally[0])[1] if self._refusals else None
