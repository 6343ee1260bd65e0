"""Write the Capacity tree as a policy's `queues`, leaving out whatever a queue would inherit anyway."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

import attrs

from giveway import Resource
from giveway_yarn._capacity.amounts import Vector, Weight
from giveway_yarn._capacity.keys import (
    DISABLE_INTRA_QUEUE,
    DISABLE_PREEMPTION,
    LEAF_LIMITS,
    ORDERING,
    SWITCHES,
    user_weight_keys,
)
from giveway_yarn._capacity.tree import AutoCreatedQueue, Share, WrittenQueue
from giveway_yarn._common.text import quoted
from giveway_yarn._common.units import LARGEST, Percent
from giveway_yarn._files.keys import PREFIX
from giveway_yarn._files.properties import Properties

Table = dict[str, Any]

_HADOOP_LEAF_LIMITS = {"user_limit_factor": 1.0, "min_user_percent": 100.0, "master_limit": 0.1}
_OF_FLEXIBLE_LEAVES = {"user_limit_factor": -1, "master_limit": 1.0}
_POLICIES = "org.apache.hadoop.yarn.server.resourcemanager.scheduler.policy."
_APP_ORDERS = {
    "fifo": "fifo",
    "fair": "fair",
    _POLICIES + "FifoOrderingPolicy": "fifo",
    _POLICIES + "FairOrderingPolicy": "fair",
}
_QUEUE_ORDERS = ("utilization", "priority-utilization")


def read_leaf_limits(
    properties: Properties,
    key_of: Callable[[str], str] = PREFIX.__add__,
    defaults: Mapping[str, float] = _HADOOP_LEAF_LIMITS,
) -> dict[str, float]:
    """Return the limits on users and masters: the cluster's, or one queue's if given its `key_of`."""
    limits = {}
    for name, suffix in LEAF_LIMITS.items():
        key = key_of(suffix)
        uncapped = name == "user_limit_factor" and properties.number(key, 0, least=-1) == -1
        most = 100 if name == "min_user_percent" else LARGEST
        limits[name] = -1 if uncapped else properties.number(key, defaults[name], most=most)
    return limits


@attrs.frozen
class QueueTables:
    """Makes the table that a policy has for each queue."""

    properties: Properties
    dimensions: Sequence[str]
    leaf_limits: Mapping[str, float]  # what the plugin's own table says
    monitor_enabled: bool
    legacy: bool

    def of(self, queues: Iterable[WrittenQueue]) -> dict[str, Table]:
        """Return the tables by path, with those of auto-created and default reservation queues."""
        tables = {}
        for queue in queues:
            if table := self._table(queue):
                tables[queue.path] = table
            if queue.reservable:
                whole = {label: _all_of(share) for label, share in queue.shares.items()}
                tables[f"{queue.path}.{queue.name}-default"] = self._shares(whole)
            tables |= {
                auto_created.path: self._table(auto_created) for auto_created in queue.auto_created.values()
            }
        return tables

    def _table(self, queue: WrittenQueue) -> Table:
        table = self._shares(queue.shares, is_root=not queue.parent) | self._preemptable(queue)
        options = self._options(queue) | ({} if self.legacy else _vector_options(queue))
        return table | {"capacity": options} if options else table

    def _shares(self, shares: Mapping[str, Share], *, is_root: bool = False) -> Table:
        partitions = {label: self._share(share, is_root=is_root) for label, share in shares.items()}
        table = partitions.pop("")
        if is_root:
            del table["guarantee"]
        return table | {"partitions": partitions} if partitions else table

    def _share(self, share: Share, *, is_root: bool) -> Table:
        minimum, maximum = Percent(100) if is_root else share.minimum, share.maximum
        table: Table = (
            {"weight": minimum.value} if isinstance(minimum, Weight) else {"guarantee": self._amount(minimum)}
        )
        # Legacy mode ignores a maximum unless it and the minimum are both absolute, or neither. Not root's.
        alike = isinstance(maximum, Resource) == isinstance(minimum, Resource)
        applies = (is_root or alike) if self.legacy else not is_root
        if maximum is not None and applies:
            table["limit"] = self._amount(maximum)
        return table

    def _amount(self, written: Percent | Resource | Vector) -> str | dict[str, int | str]:
        if isinstance(written, Percent):
            return str(written)
        # A type that Hadoop's vector leaves out is 0, where a policy's would be unbounded.
        given = written.parts if isinstance(written, Vector) else written
        parts = {name: given.get(name, 0) for name in self.dimensions}
        return {
            name: part if isinstance(part, int) else str(part)
            for name, part in parts.items()
            if not isinstance(part, Weight)
        }

    def _preemptable(self, queue: WrittenQueue) -> Table:
        """Return a queue's `preemptable` entry, or nothing if it inherits the right value."""
        if not self.monitor_enabled:
            return {} if queue.parent else {"preemptable": False}
        disabled = self._disabled(queue)
        return {} if disabled == self._disabled(queue.parent) else {"preemptable": not disabled}

    def _disabled(self, queue: WrittenQueue | None, suffix: str = DISABLE_PREEMPTION) -> bool:
        """Return the value of a `disable_preemption` key that a queue sets or inherits."""
        if not queue:
            return False
        return self.properties.flag(queue.key(suffix), self._disabled(queue.parent, suffix))

    def _options(self, queue: WrittenQueue) -> Table:
        """Return a queue's settings for the `capacity` plugin."""
        options: Table = {}
        if queue.runs_apps:
            defaults = _OF_FLEXIBLE_LEAVES if isinstance(queue, AutoCreatedQueue) and queue.flexible else {}
            limits = read_leaf_limits(self.properties, queue.key, {**self.leaf_limits, **defaults})
            in_full = queue.name == "**"  # so that it inherits nothing from the pattern that made its parent
            options |= limits if in_full else self._differing_limits(limits)
            if (order := self._app_order(queue)) != "fifo" or in_full:
                options["order"] = order
            self._check_user_weights(queue, limits["min_user_percent"])
        else:
            self._check_queue_order(queue)
        if user_weight_keys(self.properties, queue):
            options["user_weights"] = {
                user: self.properties.number(key, 1) for user, key in self._users(queue)
            }
        if self.properties.flag(SWITCHES["intra_queue"]):
            disabled = self._disabled(queue, DISABLE_INTRA_QUEUE)
            if disabled != self._disabled(queue.parent, DISABLE_INTRA_QUEUE):
                options["intra_queue"] = not disabled
        priority = self.properties.integer(queue.key("priority"), 0)
        if priority and queue.parent and self._queue_order(queue.parent) == "priority-utilization":
            options["priority"] = priority
        return options

    def _differing_limits(self, limits: Mapping[str, float]) -> Table:
        """Return the limits that differ from those in the plugin's own table."""
        return {name: value for name, value in limits.items() if value != self.leaf_limits[name]}

    def _users(self, queue: WrittenQueue) -> Iterable[tuple[str, str]]:
        """Return each user who has a weight in a queue, with the nearest key that sets it."""
        keys: dict[str, str] = {}
        for ancestor in reversed(queue.lineage()):
            keys |= user_weight_keys(self.properties, ancestor)
        return keys.items()

    def _check_user_weights(self, leaf: WrittenQueue, min_user_percent: float) -> None:
        for _, key in self._users(leaf):
            if self.properties.number(key, 1) * min_user_percent > 100.00001:
                cause = f"in {leaf.path}, this weight times the minimum user limit percent is over 100"
                self.properties.note_refused(key, cause)

    def _app_order(self, leaf: WrittenQueue) -> str:
        key = leaf.key(ORDERING)
        written = self.properties.text(key, "fifo").strip()
        if written in _APP_ORDERS:
            if self.properties.flag(size_based := f"{key}.fair.enable-size-based-weight"):
                self.properties.note_unmodelled(
                    size_based, "this is not supported, and the answer ignores it"
                )
            return _APP_ORDERS[written]
        if written in ("fifo-with-partitions", "fifo-for-pending-apps") or "." in written:
            self.properties.note_unmodelled(
                key, f"{quoted(written)} is not supported, and the answer takes it as fifo"
            )
            return "fifo"
        raise self.properties.error(key, f"a leaf queue takes fifo or fair, not {quoted(written)}")

    def _queue_order(self, parent: WrittenQueue) -> str:
        orders = (self.properties.text(queue.key(ORDERING)).strip() for queue in parent.lineage())
        return next((order for order in orders if order in _QUEUE_ORDERS), "utilization")

    def _check_queue_order(self, parent: WrittenQueue) -> None:
        key = parent.key(ORDERING)
        written = self.properties.text(key, "utilization").strip()
        if "." in written:
            self.properties.note_unmodelled(
                key, f"{quoted(written)} is not supported, and the answer ignores it"
            )
        elif written not in _QUEUE_ORDERS:
            orders = " or ".join(_QUEUE_ORDERS)
            cause = f"a parent takes {orders}, not {quoted(written)}"
            self.properties.note_refused(key, cause, f"write {orders}, or move it to the leaves")


def _vector_options(queue: WrittenQueue) -> Table:
    """Return the settings that a queue needs only with legacy mode off."""
    weights = {
        f"{label}:{dimension}" if label else dimension: weight
        for label, share in queue.shares.items()
        if queue.parent and isinstance(share.minimum, Vector)
        for dimension, weight in share.minimum.weights.items()
    }
    names = [child.name for child in queue.children]
    options = {
        "vector_weights": weights,
        "child_order": names if names != sorted(names) or queue.auto_created else [],
    }
    return {name: value for name, value in options.items() if value}


def _all_of(share: Share) -> Share:
    """Return the share that gives an only child its parent's guarantee and limit."""
    return Share(share.minimum if isinstance(share.minimum, Resource) else Percent(100))
