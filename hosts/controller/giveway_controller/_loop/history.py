"""Passing each round and each kill on to the journal and to the queues' figures."""

from collections.abc import Iterable
from typing import Any

from giveway import Container
from giveway_controller._journal.victims import lost_seconds
from giveway_controller._journal.writer import Journal
from giveway_controller._loop.host import Action, Plan
from giveway_controller._loop.metrics import Metrics


class History:
    """What one term reports. It holds the journal's folder until it is closed."""

    def __init__(self, journal: Journal | None, metrics: Metrics, *, enforcing: bool) -> None:
        self._journal = journal
        self._metrics = metrics
        self._enforcing = enforcing
        self._ordered: dict[str, tuple[Container, str, float]] = {}  # with the queue and the seconds lost
        self._doubtful: set[str] = set()  # those that an earlier round may have killed
        if journal:
            # Reading a large journal takes seconds, by which the first plan would otherwise be out of date.
            journal.open()
        self._note_fault()

    def write(self, plan: Plan[Any, Any], actions: Iterable[Action[Any]], now: float) -> None:
        """Report a round, and the kills that its actions are about to make."""
        cluster, killing = plan.cluster, [victim for action in actions for victim in action.kills]
        dying = [victim.container for victim in killing]
        lost = lost_seconds(dying, cluster, now)
        self._doubtful = (self._doubtful | self._ordered.keys()) & lost.keys()
        self._ordered = {each.id: (each, cluster.apps[each.app].queue, lost[each.id]) for each in dying}
        if self._journal:
            self._journal.write(
                now,
                cluster,
                plan.engine,
                plan.state,
                plan.decision,
                enforcing=self._enforcing,
                killing=killing,
                call=plan.call,
                refusals=plan.refusals,
                shown=plan.shown,
            )
        self._note_fault()

    def confirm(self, container: str, killed: bool) -> None:
        """Report how a kill of the last round went."""
        ordered = self._ordered.pop(container, None)
        if ordered and killed:
            self._metrics.queues.count_kill(*ordered)
        # A second try finds nothing to kill if the first one worked. The journal then asks the host later.
        if self._journal and (killed or container not in self._doubtful):
            self._journal.confirm(container, killed=killed)
        self._note_fault()

    def close(self) -> None:
        if self._journal:
            self._journal.close()
        self._metrics.journal_sound.set(1)
        self._metrics.queues.clear()

    def _note_fault(self) -> None:
        self._metrics.journal_sound.set(self._journal is None or self._journal.fault is None)
