"""One term as the leader: saving each plan, and acting on it for as long as that is safe."""

import time
from collections import deque
from collections.abc import Callable, Hashable, Sequence
from logging import Logger
from typing import Any

import attrs

from giveway_controller._loop.history import History
from giveway_controller._loop.host import Action, Host, HostError, Plan
from giveway_controller._loop.metrics import Metrics
from giveway_controller._loop.record import Record

# After this long a plan is too old to act on. What is left of it comes up again in the next round.
ACTING_SECONDS = 3
TELLING_SECONDS = 1
# A cluster may drop a message after an hour, and a job may wait for longer.
RETELL_SECONDS = 1800


@attrs.define(kw_only=True)
class Leader:
    """Applies plans to the cluster while this replica holds the lock. `record` is the stored one."""

    record: Record
    _host: Host[Any, Any, Any]
    _history: History
    _metrics: Metrics
    _log: Logger
    _may_act: Callable[[], bool]
    _is_live: Callable[[], bool]
    _told: dict[Hashable, float] = attrs.field(factory=dict, init=False)

    def apply(self, plan: Plan[Any, Any], now: float) -> bool:
        """Save the plan's record, and then carry out its actions. Return whether there was anything to do.

        Raises:
            HostError: If the record cannot be saved.
        """
        actions = self._without_repeats(plan.actions)
        if not self._may_act():
            return True
        saved = plan.record.to_json()
        # Even an unchanged record is saved before acting, as that fails if another replica has taken over.
        if actions or saved != self.record.to_json():
            self._host.save(plan.record)
        self.record = plan.record
        self._history.write(plan, actions, now)

        began, left = time.monotonic(), deque(actions)
        while left and self._is_safe(left[0], began):
            self._try(left.popleft())
        for victim in (victim for action in left for victim in action.kills):
            self._history.confirm(victim.container.id, False)
        if actions and saved != self.record.to_json():
            self._host.save(self.record)
        return bool(actions)

    def _is_safe(self, action: Action[Any], began: float) -> bool:
        allowed = ACTING_SECONDS if action.topic is None else TELLING_SECONDS
        return time.monotonic() <= began + allowed and self._may_act() and self._is_live()

    def _without_repeats(self, actions: Sequence[Action[Any]]) -> list[Action[Any]]:
        """Return the actions without what was told lately. Forget the topics that have lapsed."""
        topics, long_ago = {action.topic for action in actions}, time.monotonic() - RETELL_SECONDS
        self._told = {topic: at for topic, at in self._told.items() if topic in topics and at > long_ago}
        return [action for action in actions if action.topic not in self._told]

    def _try(self, action: Action[Any]) -> None:
        """Carry out an action, and count its outcome. A failure does not stop the other actions."""
        if action.topic is not None:  # one try only, or failing messages could crowd out the others
            self._told[action.topic] = time.monotonic()
        try:
            self._host.apply(action.what, self.record, self._history.confirm)
        except HostError as error:
            self._metrics.actions.labels(action.kind, "failed").inc()
            if not error.is_routine:
                self._log.warning("%s", error)
        else:
            self._metrics.actions.labels(action.kind, "done").inc()
