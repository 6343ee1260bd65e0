"""One term as the leader: saving each plan, and acting on it for as long as that is safe."""

import time
from collections.abc import Callable

from giveway_kubernetes._client.api import Api, ApiError
from giveway_kubernetes._client.informer import View
from giveway_kubernetes._client.store import Store
from giveway_kubernetes._controller.executor import Enforcer
from giveway_kubernetes._controller.metrics import Metrics
from giveway_kubernetes._log import log
from giveway_kubernetes._options import Options
from giveway_kubernetes._planning.actions import Action, Tell
from giveway_kubernetes._planning.plan import Plan

# After this long a plan is too old to act on. What is left of it comes up again in the next round.
ACTING_SECONDS = 3
TELLING_SECONDS = 1
# The API server drops an Event after an hour, and a pod may wait for longer.
RETELLING_SECONDS = 1800


class Leader:
    def __init__(
        self,
        api: Api,
        store: Store,
        view: View,
        options: Options,
        metrics: Metrics,
        may_act: Callable[[], bool],
    ) -> None:
        self.record = store.loaded
        self._api = api
        self._store = store
        self._view = view
        self._options = options
        self._metrics = metrics
        self._may_act = may_act
        self._told: dict[tuple[str, str, str], float] = {}

    def follow(self, plan: Plan) -> bool:
        """Say whether there was anything to do. It raises if the record cannot be saved."""
        topics = {_topic(action) for action in plan.actions if isinstance(action, Tell)}
        long_ago = time.monotonic() - RETELLING_SECONDS
        self._told = {topic: at for topic, at in self._told.items() if topic in topics and at > long_ago}
        actions = [
            each for each in plan.actions if not (isinstance(each, Tell) and _topic(each) in self._told)
        ]
        if not self._may_act():
            return True
        if actions or not self._store.has(plan.record):
            self._store.save(plan.record)
        self.record = plan.record

        enforcer = Enforcer(self._api, self._view.pods, self._options, self.record, plan.pass_over_seconds)
        began = time.monotonic()
        for action in actions:
            allowed = TELLING_SECONDS if isinstance(action, Tell) else ACTING_SECONDS
            if time.monotonic() > began + allowed or not (self._may_act() and self._view.is_live):
                break
            self._try(enforcer, action)
        if not self._store.has(self.record):
            self._store.save(self.record)
        return bool(actions)

    def _try(self, enforcer: Enforcer, action: Action) -> None:
        kind = type(action).__name__.lower()
        if isinstance(action, Tell):  # it gets one try, or those that fail could crowd the others out
            self._told[_topic(action)] = time.monotonic()
        try:
            enforcer.carry_out(action)
        except ApiError as error:
            self._metrics.actions.labels(kind, "failed").inc()
            if error.status not in (404, 409):  # the pod has changed, as the next view will show
                log.warning("%s", error)
        else:
            self._metrics.actions.labels(kind, "done").inc()


def _topic(tell: Tell) -> tuple[str, str, str]:
    return tell.pod.uid, tell.kind, tell.topic
