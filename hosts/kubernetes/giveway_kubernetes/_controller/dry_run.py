"""Logging what would be done. Nothing is kept, so every round is a first one."""

import time
from collections.abc import Hashable, Iterator

from giveway_kubernetes._log import log
from giveway_kubernetes._planning.actions import Action, Admit, Evict, Spare, Tell, Warn
from giveway_kubernetes._planning.plan import Plan
from giveway_kubernetes._planning.record import Record


class Observer:
    def __init__(self) -> None:
        self.record = Record()
        self._said: set[Hashable] = set()

    def follow(self, plan: Plan) -> bool:
        lines = dict(line for action in plan.actions for line in _lines(action))
        for topic, line in lines.items():
            if topic not in self._said:
                log.info("%s", line)
        self._said = set(lines)
        return False


def _lines(action: Action) -> Iterator[tuple[Hashable, str]]:
    match action:
        case Warn(pod, deadline, reason):
            wait = max(deadline - time.time(), 0)
            yield (pod.uid, Warn), f"would warn {pod.id}, and evict it in {wait:.0f} s, {reason}"
        case Spare(pod):
            yield (pod.uid, Spare), f"would spare {pod.id}"
        case Evict(pods, reason):
            yield from (((pod.uid, Evict), f"would evict {pod.id}, {reason}") for pod in pods)
        case Admit(places):
            yield from (((pod.uid, Admit), f"would admit {pod.id} to {node}") for pod, node in places)
        case Tell(pod, kind, topic, note):
            yield (pod.uid, kind, topic), f"would tell {pod.id}: {note}"
