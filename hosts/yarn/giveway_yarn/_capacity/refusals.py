"""Faults that stop a ResourceManager, in settings that play no part in preemption. Each is a warning."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence

from giveway_yarn._capacity.tree import LABELS, WrittenQueue
from giveway_yarn._common.text import quoted
from giveway_yarn._files.keys import PREFIX
from giveway_yarn._files.properties import Properties
from giveway_yarn._files.resource_types import DIMENSION_OF, maximum_allocation

MAPPINGS = PREFIX + "queue-mappings"
GIVE_ACCESS = "add the label to that queue's accessible-node-labels, or take it out here"

_WHOLE_ENTRY = re.compile(r"([\w./-]+)=([0-9]{1,19})\b")


def warn_of_refusals(properties: Properties, queues: Mapping[str, WrittenQueue]) -> None:
    """Check the queues' states, maximum allocations, access to labels and mappings."""
    largest = maximum_allocation(properties)
    for queue in queues.values():
        _check_state(properties, queue)
        _check_allocation(properties, queue, largest)
        _check_access(properties, queue)
    if properties.text(PREFIX + "mapping-rule-format", "legacy") == "legacy":
        _check_mappings(properties, queues)


def _check_state(properties: Properties, queue: WrittenQueue) -> None:
    key = queue.key("state")
    state = properties.text(key)
    if state.upper() == "RUNNING":
        for ancestor in queue.lineage():
            if properties.text(ancestor.key("state")).upper() == "STOPPED":
                properties.note_refused(key, f"a queue cannot be RUNNING while {ancestor.path} is STOPPED")
                break
    elif state and state.upper() != "STOPPED":
        properties.note_refused(key, f"{quoted(state)} is neither RUNNING nor STOPPED")


def _check_allocation(properties: Properties, queue: WrittenQueue, cluster: Mapping[str, int]) -> None:
    vector_key = queue.key("maximum-allocation")
    if vector_key in properties:
        entries = _WHOLE_ENTRY.findall(properties.text(vector_key))
        written = {DIMENSION_OF.get(name, name): (vector_key, int(digits)) for name, digits in entries}
    else:
        keys = {"memory": f"{vector_key}-mb", "vcores": f"{vector_key}-vcores"}
        written = {name: (key, properties.integer(key, 0)) for name, key in keys.items()}
    for name, (key, own) in written.items():
        if own > cluster.get(name, own):
            cause = f"{own} is above the cluster's maximum allocation, {cluster[name]}"
            properties.note_refused(key, cause, "lower it, or raise the maximum")


def _check_access(properties: Properties, queue: WrittenQueue) -> None:
    if not queue.parent:
        return
    own = _accessible(properties, queue)
    if beyond := _outside(own, _accessible(properties, queue.parent)):
        properties.note_refused(
            queue.key(LABELS), f"{queue.parent.path} has no access to {beyond}", GIVE_ACCESS
        )
    key = queue.key("default-node-label-expression")
    wanted = {label.strip() for label in properties.text(key).split("&&")} - {""}
    if queue.runs_apps and (beyond := _outside(wanted, own)):
        properties.note_refused(key, f"{queue.path} has no access to {beyond}", GIVE_ACCESS)


def _accessible(properties: Properties, queue: WrittenQueue) -> set[str]:
    """Return the labels that a queue may use, which it inherits unless it lists its own."""
    for ancestor in queue.lineage()[:-1]:
        if ancestor.key(LABELS) in properties:
            return set(properties.names(ancestor.key(LABELS)))
    return {"*"}


def _outside(labels: set[str], allowed: set[str]) -> str:
    """Return the labels that are not allowed, as text for a message."""
    return "" if "*" in allowed else ", ".join(map(quoted, sorted(labels - allowed)))


def _check_mappings(properties: Properties, queues: Mapping[str, WrittenQueue]) -> None:
    by_name = defaultdict(list)
    for queue in queues.values():
        by_name[queue.name].append(queue)

    for mapping in properties.names(MAPPINGS):
        parts = [part.strip() for part in mapping.split(":")]
        if len(parts) != 3 or parts[0] not in ("u", "g"):
            properties.note_refused(MAPPINGS, f"{quoted(mapping)} is neither u:USER:QUEUE nor g:GROUP:QUEUE")
            continue
        first, *rest = parts[2].split(".")  # A target may start at any queue's short name.
        if "%" not in first and not any(_leads_to_a_leaf(queues, start, rest) for start in by_name[first]):
            cause = f"there is no leaf queue {quoted(parts[2])}"
            properties.note_refused(MAPPINGS, cause, "declare that queue, or remove the mapping")


def _leads_to_a_leaf(queues: Mapping[str, WrittenQueue], queue: WrittenQueue, names: Sequence[str]) -> bool:
    """Say whether following these names down from a queue can end at a leaf."""
    for name in names:
        if "%" in name or queue.creates_leaves or queue.reservable:
            return True  # Only a submission can tell.
        if f"{queue.path}.{name}" not in queues:
            return False
        queue = queues[f"{queue.path}.{name}"]
    return queue.runs_apps
