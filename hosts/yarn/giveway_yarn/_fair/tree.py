"""What an allocation file declares: defaults, users, and the queues that Hadoop creates from it."""

import difflib
import functools
from collections.abc import Mapping, Sequence

import attrs

from giveway_yarn._common.text import quoted
from giveway_yarn._conversion import MAX_DEPTH
from giveway_yarn._fair.amounts import read_amounts
from giveway_yarn._fair.placement_rules import check_placement_rules
from giveway_yarn._fair.values import AT_THE_TOP, IN_A_QUEUE, OLD_DEFAULT_TIMEOUT, Written, read_value
from giveway_yarn._files.elements import FILL_IT, Element

QUEUE_TAGS = ("queue", "pool")
# Hadoop reads these, but they play no part in shares, preemption or placement on nodes.
OTHERS_IN_A_QUEUE = (
    "aclSubmitApps",
    "aclAdministerApps",
    "aclAdministerReservations",
    "aclListReservations",
    "aclSubmitReservations",
)
OTHERS_AT_THE_TOP = ("reservation-agent", "reservation-planner", "reservation-policy")


@attrs.define
class FairQueue:
    """A declared queue, and the values written in it by the names of our settings."""

    element: Element
    is_parent: bool = False
    written: dict[str, Written] = attrs.Factory(dict)


class Allocations:
    """The content of an allocation file.

    `defaults` is keyed by the names of our settings. In `queues`, parents come before their children.
    """

    def __init__(self, top: Element, types: Mapping[str, str]) -> None:
        self.defaults: dict[str, Written] = {}
        self.user_limits: dict[str, int] = {}
        self.queues = {"root": FairQueue(top, is_parent=True)}
        self._types = types

        for element in sorted(top.children, key=lambda element: element.tag != OLD_DEFAULT_TIMEOUT):
            self._read_top_level(element)
        if (policy := self.defaults.get("policy")) and policy.value == "fifo":
            raise policy.element.error(
                "fifo is for leaves only, so it cannot be the default",
                "write fair or drf, and set fifo in the leaves",
            )
        self._read_queues([element for element in top.children if element.tag in QUEUE_TAGS])
        self._drop_rejected_queues()

    def _read_top_level(self, element: Element) -> None:
        if setting := AT_THE_TOP.get(element.tag):
            self.defaults[setting] = read_value(setting, element, self._types)
        elif element.tag == "user":
            self._read_user(element)
        elif element.tag == "queuePlacementPolicy":
            check_placement_rules(element)
        elif element.tag in OTHERS_AT_THE_TOP:
            _check_not_empty(element)
        elif element.tag not in QUEUE_TAGS:
            _note_unknown(element)

    def _read_user(self, user: Element) -> None:
        for element in user.children:
            if element.tag == "maxRunningApps":
                limit = read_value("max_apps", element, self._types)
                self.user_limits[user.attributes.get("name", "")] = limit.value
            else:
                _note_unknown(element)

    def _read_queues(self, top_level: Sequence[Element]) -> None:
        for element in top_level:
            if element.attributes.get("name") != "root":
                self._read_queue(f"root.{_name(element)}", element)
            elif len(top_level) == 1:
                self._read_queue("root", element)
            else:
                raise element.error("root cannot stand beside other queues", advice="move them into it")

    def _read_queue(self, path: str, declaration: Element) -> None:
        if path.count(".") > MAX_DEPTH:
            raise declaration.error(f"queues are nested deeper than the limit of {MAX_DEPTH}")
        queue = self.queues.setdefault(path, FairQueue(declaration))
        is_parent = declaration.attributes.get("type") == "parent" or any(
            element.tag in QUEUE_TAGS for element in declaration.children
        )
        queue.is_parent |= is_parent
        for element in declaration.children:
            if is_parent and element.tag in ("maxAMShare", "reservation"):
                element.note_refused(f"this is not for a parent, and {path} is one", "move it to the leaves")
            elif element.tag in QUEUE_TAGS:
                self._read_queue(f"{path}.{_name(element)}", element)
            elif setting := IN_A_QUEUE.get(element.tag):
                written = read_value(setting, element, self._types)
                if setting != "preemptable" or not written.value:  # no `true` undoes a `false`
                    queue.written[setting] = written
            elif element.tag == "reservation":
                queue.is_parent = True
            elif element.tag == "maxContainerAllocation":
                read_amounts(element, self._types)  # for its refusals
            elif element.tag in OTHERS_IN_A_QUEUE:
                _check_not_empty(element)
            else:
                _note_unknown(element)

    def _drop_rejected_queues(self) -> None:
        """Drop the queues that Hadoop leaves out because their policy conflicts."""
        for path, queue in list(self.queues.items())[1:]:
            parent = path.rpartition(".")[0]
            if parent not in self.queues:
                del self.queues[path]
            elif conflict := self._policy_conflict(queue, self.queues[parent]):
                cause, remedy = conflict
                queue.element.note_ignored(
                    f"Hadoop leaves out {path} and all below it, because {cause}", remedy
                )
                del self.queues[path]

    def _policy_conflict(self, queue: FairQueue, parent: FairQueue) -> tuple[str, str] | None:
        """Return the cause and the remedy if a queue's policy cannot stand below its parent's."""
        own, above = self._policy(queue), self._policy(parent)
        if above == "fifo" or (own == "fifo" and queue.is_parent):
            return "a parent's policy cannot be fifo", "give the parent the schedulingPolicy fair or drf"
        if (above, own) == ("fair", "drf"):
            return "drf cannot stand below fair", "give every queue above it the schedulingPolicy drf"
        return None

    def _policy(self, queue: FairQueue) -> str:
        written = queue.written.get("policy") or self.defaults.get("policy")
        return written.value if written else "fair"


def _name(queue: Element) -> str:
    name = queue.attributes.get("name", "").strip()
    if not name:
        raise queue.error("needs a name")
    if "." in name:
        raise queue.error(f"the name {quoted(name)} has a dot", advice="nest one queue in another instead")
    if name == "*":
        raise queue.error("the name '*' is not supported")
    return name


def _check_not_empty(element: Element) -> None:
    if not element.chunks:
        element.note_refused("the element is empty", FILL_IT)


def _note_unknown(element: Element) -> None:
    element.note_ignored("Hadoop knows no such element here, and ignores it", _remedy_for(element.tag[:120]))


@functools.lru_cache  # a file may repeat a tag thousands of times
def _remedy_for(tag: str) -> str:
    """Return the remedy for an element that is misplaced or unknown."""
    in_a_queue = [*IN_A_QUEUE, *OTHERS_IN_A_QUEUE, "maxContainerAllocation", "reservation", "queue"]
    at_the_top = [*AT_THE_TOP, *OTHERS_AT_THE_TOP, "user", "queuePlacementPolicy"]
    if tag in in_a_queue:
        return "move it into a <queue>"
    if tag in at_the_top:
        return "move it right under <allocations>"
    known = {name.lower(): name for name in in_a_queue + at_the_top}
    matches = difflib.get_close_matches(tag.lower(), known, n=1, cutoff=0.85)
    return f"write <{known[matches[0]]}>" if matches else "remove it"
