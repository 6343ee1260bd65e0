"""The Capacity Scheduler's queue tree, as it is written."""

from collections import Counter
from collections.abc import Mapping

import attrs

from giveway_yarn._capacity_amounts import Maximum, Minimum, read_maximum, read_minimum
from giveway_yarn._conf import MAX_DEPTH
from giveway_yarn._properties import Properties, quoted
from giveway_yarn._units import Percent

PREFIX = "yarn.scheduler.capacity."
LABELS = "accessible-node-labels"
AUTO_CREATE_V1 = "auto-create-child-queue.enabled"
AUTO_CREATE_V2 = "auto-queue-creation-v2.enabled"


@attrs.frozen
class Share:
    """A queue's part of one partition."""

    minimum: Minimum
    maximum: Maximum = None


@attrs.define(eq=False)
class WrittenQueue:
    path: str
    parent: "WrittenQueue | None" = attrs.field(default=None, repr=False)
    children: "list[WrittenQueue]" = attrs.field(factory=list, repr=False)
    shares: dict[str, Share] = attrs.Factory(dict)  # "" and each label that it has a key for
    creates_leaves: bool = False
    reservable: bool = False

    @property
    def name(self) -> str:
        return self.path.rpartition(".")[2]

    @property
    def runs_apps(self) -> bool:
        """A reservable queue does, in a child that takes all its settings from it."""
        return not self.children and not self.creates_leaves

    def share(self, label: str) -> Share:
        return self.shares.get(label) or Share(Percent(0))

    def key(self, name: str, label: str = "") -> str:
        return queue_key(self.path, name, label)

    def lineage(self) -> "list[WrittenQueue]":
        """This queue and its ancestors, nearest first."""
        return [self, *self.parent.lineage()] if self.parent else [self]


def queue_key(path: str, name: str, label: str = "") -> str:
    return f"{PREFIX}{path}.{LABELS}.{label}.{name}" if label else f"{PREFIX}{path}.{name}"


def read_tree(properties: Properties, types: Mapping[str, str]) -> dict[str, WrittenQueue]:
    """The queues by path, each before its children."""
    queues = {}
    unread = [WrittenQueue("root")]
    while unread:
        queue = unread.pop()
        queues[queue.path] = queue
        _read_children(properties, queue)
        for label in ["", *_labels(properties, queue)]:
            queue.shares[label] = _read_share(properties, queue, label, types)
        unread.extend(reversed(queue.children))
    return queues


def _read_children(properties: Properties, queue: WrittenQueue) -> None:
    key = queue.key("queues")
    if any(name.isspace() for name in properties.text(key).split(",")):
        properties.tolerate(key, "one of the names is only white space")
    for name, count in Counter(properties.names(key)).items():
        if count > 1:
            raise properties.fault(key, f"the queue {quoted(name)} is listed {count} times")
        if "." in name or name == "*" or not name.isprintable():
            raise properties.fault(key, f"{quoted(name)} is not supported as the name of a queue")
        queue.children.append(WrittenQueue(f"{queue.path}.{name}", queue))
    if queue.children and queue.path.count(".") >= MAX_DEPTH:
        raise properties.fault(key, f"queues are nested deeper than the limit of {MAX_DEPTH}")

    queue.creates_leaves = any(properties.flag(queue.key(name)) for name in (AUTO_CREATE_V1, AUTO_CREATE_V2))
    queue.reservable = properties.flag(queue.key("reservable"))
    if queue.runs_apps and not queue.parent:
        raise properties.fault(key, "is not set, so there are no queues")
    if queue.reservable and not queue.runs_apps:
        raise properties.fault(queue.key("reservable"), "only a leaf queue can be reservable")


def _labels(properties: Properties, queue: WrittenQueue) -> list[str]:
    if queue.parent:
        tails = list(properties.below(queue.key(f"{LABELS}.")))
    else:  # Root is in every partition that any key names, even a key of a queue that is gone.
        tails = [f".{rest}".partition(f".{LABELS}.")[2] for rest in properties.below(queue.key(""))]
    return sorted({tail.partition(".")[0] for tail in tails if "." in tail} - {""})


def _read_share(properties: Properties, queue: WrittenQueue, label: str, types: Mapping[str, str]) -> Share:
    minimum_key, maximum_key = queue.key("capacity", label), queue.key("maximum-capacity", label)

    def counts(key: str) -> bool:
        return bool(queue.parent) or properties.text(key).startswith("[")

    # Of root's percentages, Hadoop reads only the maximum in the default partition.
    minimum = read_minimum(properties, minimum_key, types) if counts(minimum_key) else Percent(100)
    if label and not counts(maximum_key):
        return Share(minimum)
    return Share(minimum, read_maximum(properties, maximum_key, types, labelled=bool(label)))
