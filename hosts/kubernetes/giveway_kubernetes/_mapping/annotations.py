"""What a tenant says about a pod. It cannot be verified, so it is bounded, or ignored with a remark."""

import re
import reprlib

import attrs

from giveway_kubernetes._objects.keys import CHECKPOINTED, DURATION, ELASTIC, GANG, READY, RESTART, parse_time
from giveway_kubernetes._objects.pods import Pod
from giveway_kubernetes._objects.workloads import LARGEST_GANG

LONGEST_RESTART = 86_400
LONGEST_DURATION = 366 * 86_400


@attrs.frozen
class Hints:
    """The values of a pod's annotations, and a remark on each one that was ignored."""

    gang: int | None = None
    restart: int | None = None
    checkpointed: float | None = None
    duration: int | None = None
    elastic: bool | None = None
    ready: bool = False
    remarks: tuple[str, ...] = ()


_NONE = Hints()


def read_hints(pod: Pod, now: float) -> Hints:
    if not pod.annotations:
        return _NONE
    remarks = []

    def ignore(key: str, expected: str) -> None:
        found = reprlib.repr(pod.annotations[key])
        remarks.append(f"the annotation {key} is ignored: expected {expected}, found {found}")

    def number(key: str, most: int) -> int | None:
        if key not in pod.annotations:
            return None
        text = pod.annotations[key].strip()
        if re.fullmatch("[0-9]{1,9}", text) and int(text) <= most:
            return int(text)
        ignore(key, f"a whole number from 0 to {most}")
        return None

    def flag(key: str) -> bool | None:
        value = {"true": True, "false": False}.get(pod.annotations.get(key, "").strip())
        if value is None and key in pod.annotations:
            ignore(key, '"true" or "false"')
        return value

    gang, restart = number(GANG, LARGEST_GANG), number(RESTART, LONGEST_RESTART)
    duration = number(DURATION, LONGEST_DURATION)
    checkpointed = parse_time(pod.annotations.get(CHECKPOINTED, "").strip())
    if checkpointed is not None:
        checkpointed = max(pod.started, min(checkpointed, now))
    elif CHECKPOINTED in pod.annotations:
        ignore(CHECKPOINTED, "a time such as 2026-01-31T12:00:00Z")
    return Hints(gang, restart, checkpointed, duration, flag(ELASTIC), bool(flag(READY)), tuple(remarks))
