"""One term as the leader: saving each plan, and acting on it for as long as that is safe."""

import time
from collections.abc import Callable, Sequence

from giveway_kubernetes._client.api import Api, ApiError
from giveway_kubernetes._client.informer import Informers
from giveway_kubernetes._client.store import Store
from giveway_kubernetes._controller.executor import Executor
from giveway_kubernetes._controller.metrics import ACTION_LABELS, Metrics
from giveway_kubernetes._log import log
from giveway_kubernetes._options import Options
from giveway_kubernetes._planning.actions import Action, EmitEvent
from giveway_kubernetes._planning.plan import Plan

# After this long a plan is too old to act on. What is left of it comes up again in the next round.
ACTING_SECONDS = 3
EVENT_SECONDS = 1
# The API server drops an Event after an hour, and a pod may wait for longer.
RESEND_SECONDS = 1800


class Leader:
    """Applies plans to the cluster while this replica holds the lease."""

    def __init__(
        self,
        api: Api,
        store: Store,
        informers: Informers,
        options: Options,
        metrics: Metrics,
        may_act: Callable[[], bool],
    ) -> None:
        self.record = store.loaded
        self._api = api
        self._store = store
        self._informers = informers
        self._options = options
        self._metrics = metrics
        self._may_act = may_act
        self._events_sent: dict[tuple[str, str, str], float] = {}

    def apply(self, plan: Plan) -> bool:
        """Save the plan's record, and then carry out its actions. Return whether there was anything to do.

        Raises:
            ApiError: If the record cannot be saved.
        """
        actions = self._without_repeated_events(plan.actions)
        if not self._may_act():
            return True
        if actions or not self._store.has(plan.record):
            self._store.save(plan.record)
        self.record = plan.record

        executor = Executor(
            self._api, self._informers, self._options, self.record, plan.pass_over_seconds, plan.workloads
        )
        began = time.monotonic()
        for action in actions:
            allowed = EVENT_SECONDS if isinstance(action, EmitEvent) else ACTING_SECONDS
            if time.monotonic() > began + allowed or not (self._may_act() and self._informers.is_live):
                break
            self._try(executor, action)
        if not self._store.has(self.record):
            self._store.save(self.record)
        return bool(actions)

    def _without_repeated_events(self, actions: Sequence[Action]) -> list[Action]:
        """Return the actions without the Events that were sent lately. Forget Events that have lapsed."""
        keys = {_event_key(action) for action in actions if isinstance(action, EmitEvent)}
        long_ago = time.monotonic() - RESEND_SECONDS
        self._events_sent = {
            key: at for key, at in self._events_sent.items() if key in keys and at > long_ago
        }
        return [
            action
            for action in actions
            if not (isinstance(action, EmitEvent) and _event_key(action) in self._events_sent)
        ]

    def _try(self, executor: Executor, action: Action) -> None:
        """Carry out an action, and count its outcome. A failure does not stop the other actions."""
        label = ACTION_LABELS[type(action)]
        if isinstance(action, EmitEvent):  # one try only, or failing Events could crowd out the others
            self._events_sent[_event_key(action)] = time.monotonic()
        try:
            executor.carry_out(action)
        except ApiError as error:
            self._metrics.actions.labels(label, "failed").inc()
            if error.status not in (404, 409):  # the pod has changed, as the next round will see
                log.warning("%s", error)
        else:
            self._metrics.actions.labels(label, "done").inc()


def _event_key(event: EmitEvent) -> tuple[str, str, str]:
    return event.subject.uid or event.subject.id, event.kind, event.topic
