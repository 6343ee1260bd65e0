"""Which of Hadoop's keys stands behind each of our settings."""

from collections.abc import Mapping, Sequence

import attrs

from giveway import Setting
from giveway_yarn._capacity.tree import WrittenQueue
from giveway_yarn._files import monitors
from giveway_yarn._files.keys import PREFIX
from giveway_yarn._files.properties import Properties
from giveway_yarn._files.resource_types import minimum_keys

MONITOR = monitors.MONITOR
PREEMPTION = "yarn.resourcemanager.monitor.capacity.preemption."

CALCULATOR = PREFIX + "resource-calculator"
GRACE = PREEMPTION + "max_wait_before_kill"
BUDGET = PREEMPTION + "total_preemption_per_round"
DAMPING = PREEMPTION + "natural_termination_factor"
DEAD_ZONE = PREEMPTION + "max_ignored_over_capacity"
OBSERVE_ONLY = PREEMPTION + "observe_only"
BALANCE = PREEMPTION + "preemption-to-balance-queue-after-satisfied.enabled"
BALANCE_WAIT = PREEMPTION + "preemption-to-balance-queue-after-satisfied.max-wait-before-kill"
CONSERVATIVE = PREEMPTION + "conservative-drf"
INTRA_QUEUE_ORDER = PREEMPTION + "intra-queue-preemption.preemption-order-policy"
INTRA_QUEUE_ORDERS = {"userlimit_first": "user_limit", "priority_first": "priority"}
INTRA_QUEUE_THRESHOLD = PREEMPTION + "intra-queue-preemption.minimum-threshold"
INTRA_QUEUE_LIMIT = PREEMPTION + "intra-queue-preemption.max-allowable-limit"
INTRA_QUEUE_CONSERVATIVE = PREEMPTION + "intra-queue-preemption.conservative-drf"
_PRIORITY = PREFIX + "ordering-policy.priority-utilization.underutilized-preemption."
PRIORITY_DELAY = _PRIORITY + "reserved-container-delay-ms"
MOVE_RESERVATION = _PRIORITY + "allow-move-reservation"
SWITCHES = {
    "reserved": PREEMPTION + "select_based_on_reserved_containers",
    "reservation_aware": PREEMPTION + "additional_res_balance_based_on_reserved_containers",
    "queue_priority": _PRIORITY + "enabled",
    "intra_queue": PREEMPTION + "intra-queue-preemption.enabled",
    "lazy": monitors.LAZY,
}

# These follow a queue's path.
DISABLE_INTRA_QUEUE = "intra-queue-preemption.disable_preemption"
DISABLE_PREEMPTION = "disable_preemption"
ORDERING = "ordering-policy"
USER_SETTINGS = "user-settings."
# A leaf that lacks one of these takes it from right under PREFIX, never from its parent.
LEAF_LIMITS = {
    "user_limit_factor": "user-limit-factor",
    "min_user_percent": "minimum-user-limit-percent",
    "master_limit": "maximum-am-resource-percent",
}

_OF_CLUSTER: dict[tuple[str | None, str], Sequence[str]] = {
    (None, "grace"): [GRACE],
    (None, "dimensions"): [CALCULATOR],
    ("capacity", "budget"): [BUDGET],
    ("capacity", "damping"): [DAMPING],
    ("capacity", "dead_zone"): [DEAD_ZONE],
    ("capacity", "observe_only"): [OBSERVE_ONLY],
    ("capacity", "balance"): [BALANCE],
    ("capacity", "balance_wait"): [BALANCE_WAIT],
    ("capacity", "queue_priority_delay"): [PRIORITY_DELAY],
    ("capacity", "intra_queue_order"): [INTRA_QUEUE_ORDER],
    ("capacity", "intra_queue_threshold"): [INTRA_QUEUE_THRESHOLD],
    ("capacity", "intra_queue_limit"): [INTRA_QUEUE_LIMIT],
    ("capacity", "intra_queue_conservative"): [INTRA_QUEUE_CONSERVATIVE],
    **{("capacity", name): [key] for name, key in SWITCHES.items()},
    ("fifo", "conservative"): [CONSERVATIVE],
}


@attrs.frozen
class CapacityKeys:
    """Returns Hadoop's keys for a setting when it is called, the most relevant first."""

    properties: Properties
    queues: Mapping[str, WrittenQueue]
    monitor_runs: bool

    def __call__(self, setting: Setting) -> Sequence[str]:
        holder, lineage = self._locate(setting.queue or "root")
        match setting.plugin, setting.name:
            case (None, "preemptable") | ("capacity", "observe_only") if not self.monitor_runs:
                return [MONITOR]
            case None, "preemptable":
                return [self._deciding_switch(lineage, DISABLE_PREEMPTION) or holder.key(DISABLE_PREEMPTION)]
            case "capacity", "intra_queue" if self.properties.flag(SWITCHES["intra_queue"]):
                own = self._deciding_switch(lineage, DISABLE_INTRA_QUEUE) or holder.key(DISABLE_INTRA_QUEUE)
                return [own, SWITCHES["intra_queue"]]
            case None, "guarantee" | "weight":
                return [holder.key("capacity", setting.partition)]
            case None, "limit":
                return [holder.key("maximum-capacity", setting.partition)]
            case "capacity", name if name in LEAF_LIMITS:
                shared, own = PREFIX + LEAF_LIMITS[name], holder.key(LEAF_LIMITS[name])
                if setting.queue is None:
                    return [shared]
                return [shared, own] if shared in self.properties and own not in self.properties else [own]
            case "capacity", "order" if setting.queue:
                return [holder.key(ORDERING)]
            case "capacity", "priority" if setting.queue:
                return [holder.key("priority")]
            case "capacity", "step":
                return list(minimum_keys(self.properties).values())
            case "capacity", "user_weights":
                return [key for queue in lineage for key in user_weight_keys(self.properties, queue).values()]
        return list(_OF_CLUSTER.get((setting.plugin, setting.name), []))

    def holder(self, path: str) -> WrittenQueue:
        """Return the queue or the template under which a queue's keys are written."""
        return self._locate(path)[0]

    def _locate(self, path: str) -> tuple[WrittenQueue, list[WrittenQueue]]:
        """Return the holder of a queue's keys, and the written queues from there up to root."""
        written = path
        while written and written not in self.queues:
            written = written.rpartition(".")[0]
        nearest = self.queues[written or "root"]
        if nearest.path == path or nearest.reservable:
            return nearest, nearest.lineage()
        pattern = "*" if path.rpartition(".")[0] == nearest.path else "**"
        holder = nearest.auto_created.get(pattern) or WrittenQueue(path, nearest)
        return holder, holder.lineage()

    def _deciding_switch(self, lineage: Sequence[WrittenQueue], suffix: str) -> str | None:
        """Return the nearest key with this suffix that is set to true or false, if any."""
        switches = (queue.key(suffix) for queue in lineage)
        return next((key for key in switches if self.properties.switch(key) is not None), None)


def user_weight_keys(properties: Properties, queue: WrittenQueue) -> dict[str, str]:
    """Return the key of each user who has a weight in this queue itself, not in an ancestor."""
    keys = queue.keys_below(properties, USER_SETTINGS)
    return {tail.removesuffix(".weight"): key for tail, key in keys.items() if tail.endswith(".weight")}
