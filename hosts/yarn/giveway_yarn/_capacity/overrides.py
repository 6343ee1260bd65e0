"""The one key of the Capacity Scheduler that gives a setting a value."""

from collections.abc import Mapping

import attrs

from giveway import Resource, Setting
from giveway_yarn._capacity import keys
from giveway_yarn._capacity.amounts import Weight
from giveway_yarn._common.format_value import Override, Value, format_amounts, format_override

_IN_MILLISECONDS = ("grace", "balance_wait", "queue_priority_delay")
_ORDERS = {ours: theirs for theirs, ours in keys.INTRA_QUEUE_ORDERS.items()}


@attrs.frozen
class CapacityOverrides:
    """Returns the override that gives a setting a value when it is called, or None."""

    keys_for: keys.CapacityKeys
    types: Mapping[str, str]
    legacy: bool

    def __call__(self, setting: Setting, value: Value) -> Override | None:
        if not (found := self.keys_for(setting)):
            return None
        key = found[0]
        match setting.name:
            case "preemptable" if key == keys.MONITOR:
                return format_override(key, bool(value))
            case "observe_only" if key == keys.MONITOR:
                return format_override(key, not value)
            case "preemptable":
                return format_override(key, not value)
            case "intra_queue" if key != keys.SWITCHES["intra_queue"]:
                return format_override(key, not value) if setting.queue else format_override(found[-1], value)
            case "intra_queue_order":
                return (key, _ORDERS[str(value)]) if str(value) in _ORDERS else None
            case "order":
                return key, str(value)
            case "guarantee" | "weight" | "limit":
                text = self._share_text(setting, value)
                return (key, text) if text else None
            case name if name in keys.LEAF_LIMITS:
                return format_override(found[-1], value)  # the queue's own, so that no other queue changes
            case name if name in _IN_MILLISECONDS:
                return format_override(key, value, times=1000)
        return format_override(key, value) if len(found) == 1 else None

    def _share_text(self, setting: Setting, value: Value) -> str | None:
        """Return Hadoop's text for a guarantee, a weight or a limit, or None.

        In legacy mode a queue cannot change its form of capacity alone, nor one percentage of a sum.
        """
        minimum = self.keys_for.holder(setting.queue or "root").share(setting.partition).minimum
        if isinstance(value, Mapping):
            fits = isinstance(minimum, Resource) or not self.legacy
            return f"[{format_amounts(value, self.types)}]" if fits else None
        if setting.name == "weight":
            return f"{value}w" if isinstance(minimum, Weight) else None
        bounds = setting.name == "limit" and (value == "100%" or not isinstance(minimum, Resource))
        return str(value).removesuffix("%") if bounds or not self.legacy else None
