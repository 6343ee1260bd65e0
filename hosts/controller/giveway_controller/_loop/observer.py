"""Logging what would be done. The record is kept in memory, so that warnings run out as they would."""

from collections.abc import Hashable
from logging import Logger
from typing import Any

from giveway_controller._loop.history import History
from giveway_controller._loop.host import Host, Plan
from giveway_controller._loop.record import Record


class Observer:
    """Takes the place of the `Leader` when the policy is not enforced."""

    def __init__(self, host: Host[Any, Any, Any], history: History, log: Logger) -> None:
        self.record: Record | None = None
        self._host = host
        self._history = history
        self._log = log
        self._logged: set[Hashable] = set()

    def apply(self, plan: Plan[Any, Any], now: float) -> bool:
        """Log the actions that the last plan did not have. Return whether there were any."""
        self.record = plan.record
        self._history.write(plan, plan.actions, now)
        lines = {
            line if action.topic is None else action.topic: line
            for action in plan.actions
            for line in self._host.pretend(action.what, plan.record, now)
        }
        news = [line for topic, line in lines.items() if topic not in self._logged]
        for line in news:
            self._log.info("%s", line)
        self._logged = set(lines)
        return bool(news)
