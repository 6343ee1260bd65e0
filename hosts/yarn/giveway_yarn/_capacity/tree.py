"""The Capacity Scheduler's queue tree, as it is written."""

from collections import Counter
from collections.abc import Mapping, Sequence

import attrs

from giveway_yarn._capacity.amounts import Maximum, Minimum, Weight, read_maximum, read_minimum
from giveway_yarn._capacity.templates import (
    AUTO_CREATE_V1,
    AUTO_CREATE_V2,
    LEAF_TEMPLATE,
    V1_TEMPLATE,
    creation_depth,
    v2_templates,
)
from giveway_yarn._capacity.vectors import read_vector_maximum, read_vector_minimum
from giveway_yarn._common.text import quoted
from giveway_yarn._common.units import Percent
from giveway_yarn._conversion import MAX_DEPTH
from giveway_yarn._files.keys import PREFIX
from giveway_yarn._files.properties import Properties

LABELS = "accessible-node-labels"


@attrs.frozen
class Share:
    """A queue's part of one partition."""

    minimum: Minimum
    maximum: Maximum = None


@attrs.define(eq=False)
class WrittenQueue:
    """A queue as the configuration declares it."""

    path: str
    parent: "WrittenQueue | None" = attrs.field(default=None, repr=False)
    children: "list[WrittenQueue]" = attrs.field(factory=list, repr=False)
    shares: dict[str, Share] = attrs.Factory(dict)  # "" and each label that it has a key for
    creates_leaves: bool = False
    reservable: bool = False
    auto_created: "dict[str, AutoCreatedQueue]" = attrs.field(factory=dict, repr=False)  # by pattern

    @property
    def name(self) -> str:
        return self.path.rpartition(".")[2]

    @property
    def runs_apps(self) -> bool:
        """Whether it is a leaf. A reservable queue counts, as its default child has its settings."""
        return not self.children and not self.creates_leaves

    def share(self, label: str) -> Share:
        return self.shares.get(label) or Share(Percent(0))

    def key(self, name: str, label: str = "") -> str:
        return queue_key(self.path, name, label)

    def keys_below(self, properties: Properties, start: str) -> dict[str, str]:
        """Return the queue's keys that begin with `start`, by the rest of each key."""
        return {tail: self.key(start + tail) for tail in properties.below(self.key(start))}

    def lineage(self) -> "list[WrittenQueue]":
        """Return this queue and its ancestors, the nearest first."""
        return [self, *self.parent.lineage()] if self.parent else [self]


@attrs.define(eq=False)
class AutoCreatedQueue(WrittenQueue):
    """Stands for any leaf that is created on demand. A key comes from the first template that has it."""

    properties: Properties = attrs.field(repr=False, kw_only=True)
    templates: Sequence[str] = attrs.field(kw_only=True)
    flexible: bool = attrs.field(kw_only=True)  # created by auto-queue-creation-v2

    def key(self, name: str, label: str = "") -> str:
        keys = [template + _in_label(name, label) for template in self.templates]
        return next((key for key in keys if key in self.properties), keys[0])

    def keys_below(self, properties: Properties, start: str) -> dict[str, str]:
        tails = (tail for template in self.templates for tail in properties.below(template + start))
        return {tail: self.key(start + tail) for tail in tails}


def queue_key(path: str, name: str, label: str = "") -> str:
    return f"{PREFIX}{path}.{_in_label(name, label)}"


def _in_label(name: str, label: str) -> str:
    return f"{LABELS}.{label}.{name}" if label else name


def read_tree(properties: Properties, types: Mapping[str, str], *, legacy: bool) -> dict[str, WrittenQueue]:
    """Return the queues by path, each before its children."""
    queues = {}
    unread = [WrittenQueue("root")]
    while unread:
        queue = unread.pop()
        queues[queue.path] = queue
        _read_children(properties, queue)
        _add_auto_created_queues(properties, queue)
        for each in (queue, *queue.auto_created.values()):
            for label in ["", *_labels(properties, each)]:
                each.shares[label] = _read_share(properties, each, label, types, legacy=legacy)
        unread.extend(reversed(queue.children))
    return queues


def _read_children(properties: Properties, queue: WrittenQueue) -> None:
    key = queue.key("queues")
    if any(name.isspace() for name in properties.text(key).split(",")):
        properties.note_refused(key, "one of the names is only white space")
    for name, count in Counter(properties.names(key)).items():
        if count > 1:
            raise properties.error(key, f"the queue {quoted(name)} is listed {count} times")
        if "." in name or name == "*" or not name.isprintable():
            raise properties.error(key, f"{quoted(name)} is not supported as the name of a queue")
        queue.children.append(WrittenQueue(f"{queue.path}.{name}", queue))
    if queue.children and queue.path.count(".") >= MAX_DEPTH:
        raise properties.error(key, f"queues are nested deeper than the limit of {MAX_DEPTH}")

    queue.creates_leaves = any(properties.flag(queue.key(name)) for name in (AUTO_CREATE_V1, AUTO_CREATE_V2))
    queue.reservable = properties.flag(queue.key("reservable"))
    if queue.runs_apps and not queue.parent:
        raise properties.error(
            key, "is not set, so there are no queues", "list the top-level queues here, with commas"
        )
    if queue.reservable and not queue.runs_apps:
        raise properties.error(queue.key("reservable"), "only a leaf queue can be reservable")


def _add_auto_created_queues(properties: Properties, parent: WrittenQueue) -> None:
    """Give a parent the patterns `*` and `**` for the queues that it creates on demand."""

    def add(pattern: str, templates: Sequence[str], *, flexible: bool = True) -> None:
        parent.auto_created[pattern] = AutoCreatedQueue(
            f"{parent.path}.{pattern}", parent, properties=properties, templates=templates, flexible=flexible
        )

    if properties.flag(parent.key(AUTO_CREATE_V1)):
        add("*", [parent.key(V1_TEMPLATE)], flexible=False)
    elif parent.creates_leaves:
        add("*", v2_templates(properties, PREFIX, parent.path, LEAF_TEMPLATE))
        if creation_depth(properties, PREFIX, parent.path) > 1:
            add("**", v2_templates(properties, PREFIX, f"{parent.path}.*", LEAF_TEMPLATE))


def _labels(properties: Properties, queue: WrittenQueue) -> list[str]:
    """Return the labels for which a queue has keys."""
    if queue.parent:
        tails = list(queue.keys_below(properties, f"{LABELS}."))
    else:  # Root is in every partition that any key names, even a key of a queue that is gone.
        tails = [f".{rest}".partition(f".{LABELS}.")[2] for rest in properties.below(queue.key(""))]
    return sorted({tail.partition(".")[0] for tail in tails if "." in tail} - {""})


def _read_share(
    properties: Properties, queue: WrittenQueue, label: str, types: Mapping[str, str], *, legacy: bool
) -> Share:
    """Return a queue's minimum and maximum in one partition."""
    minimum_key, maximum_key = queue.key("capacity", label), queue.key("maximum-capacity", label)
    minimum_of = read_minimum if legacy else read_vector_minimum
    maximum_of = read_maximum if legacy else read_vector_maximum

    def is_read(key: str) -> bool:
        return bool(queue.parent) or properties.text(key).startswith("[")

    minimum: Minimum | None = Percent(100)
    if isinstance(queue, AutoCreatedQueue) and minimum_key not in properties:
        minimum = Weight(1) if queue.flexible else Percent(0)
    elif is_read(minimum_key):
        minimum = minimum_of(properties, minimum_key, types)
    # Of root's percentages, Hadoop reads only the maximum in the default partition.
    has_maximum = not label or is_read(maximum_key)
    maximum = maximum_of(properties, maximum_key, types, labelled=bool(label)) if has_maximum else None
    return Share(Percent(0), Percent(0)) if minimum is None else Share(minimum, maximum)
