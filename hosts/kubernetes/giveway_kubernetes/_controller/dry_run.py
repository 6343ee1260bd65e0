"""Logging what would be done. Nothing is kept, so every round is a first one."""

import time
from collections.abc import Hashable, Iterator

from giveway_kubernetes._log import log
from giveway_kubernetes._planning.actions import Action, Admit, EmitEvent, Evict, Expose, Resume, Spare, Warn
from giveway_kubernetes._planning.plan import Plan
from giveway_kubernetes._planning.record import Record


class DryRun:
    """Takes the place of the `Leader` without `--enforce`."""

    def __init__(self) -> None:
        self.record = Record()
        self._logged: set[Hashable] = set()

    def apply(self, plan: Plan) -> bool:
        """Log the actions that the last plan did not have. Return False, as nothing was done."""
        lines = dict(line for action in plan.actions for line in _lines(action))
        for topic, line in lines.items():
            if topic not in self._logged:
                log.info("%s", line)
        self._logged = set(lines)
        return False


def _lines(action: Action) -> Iterator[tuple[Hashable, str]]:
    """Yield the log lines of an action, each with a key by which a repeat is recognised."""
    match action:
        case Warn(pod, deadline, reason):
            wait = max(deadline - time.time(), 0)
            yield (pod.uid, Warn), f"would warn {pod.id}, and evict it in {wait:.0f} s, {reason}"
        case Spare(pod):
            yield (pod.uid, Spare), f"would spare {pod.id}"
        case Evict(pods, reason):
            yield from (((pod.uid, Evict), f"would evict {pod.id}, {reason}") for pod in pods)
        case Resume(workload) if workload.is_ours_to_resume:
            yield (workload.reference.uid, Resume), f"would resume {workload.reference.id}"
        case Expose(pods):
            yield from (((pod.uid, Expose), f"would ungate {pod.id}, which needs a new node") for pod in pods)
        case Admit(places):
            yield from (((pod.uid, Admit), f"would admit {pod.id} to {node}") for pod, node in places)
        case EmitEvent(subject, kind, topic, note):
            yield (subject.id, subject.uid, kind, topic), f"would tell {subject.id}: {note}"
