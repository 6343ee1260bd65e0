"""What a policy can say to `capacity`."""

import functools
from collections.abc import Mapping, Sequence
from typing import Literal

import attrs

from giveway import Resource, Setting
from giveway.plugin import setting


@attrs.frozen(eq=False, kw_only=True)
class Settings:
    """The settings of `capacity`. `QueueTree.options` returns them as they apply to one queue."""

    budget: float | None = setting(
        None, "One round may preempt at most this fraction of the cluster.", least=0, most=1000
    )
    damping: float = setting(
        1, "One round takes this fraction of what a queue holds beyond its ideal share.", least=0, most=1000
    )
    dead_zone: float = setting(
        0, "A queue loses nothing until it exceeds its guarantee by this fraction.", least=0, most=1000
    )
    balance: bool = setting(
        False,
        "If true, preemption also shares out the room that is guaranteed to no queue, or that idle queues "
        "leave.",
    )
    balance_wait: float | None = setting(
        None,
        "A victim of balancing is killed this many seconds after its warning. The default is the engine's "
        "grace.",
        least=0,
    )
    reserved: bool = setting(
        False, "If true, a round first makes room for each reservation on the node that it has reserved."
    )
    reservation_aware: bool = setting(
        False, "If true, a reserved request counts as still waiting, and damping is not applied."
    )
    queue_priority: bool = setting(
        False, "If true, a reservation may preempt containers of queues that have a lower priority."
    )
    queue_priority_delay: float = setting(
        60, "A reservation must have waited this many seconds before it preempts by queue priority.", least=0
    )
    intra_queue: bool = setting(
        False, "If true, the apps of a leaf may also preempt each other.", scope="subtree"
    )
    intra_queue_order: Literal["priority", "user_limit"] = setting(
        "priority",
        "This decides what comes first in preemption within a leaf. With user_limit, no user is brought "
        "down to the user limit, whatever the priorities are.",
    )
    intra_queue_threshold: float = setting(
        0, "Preemption within a leaf begins once the leaf uses this fraction of its guarantee.", least=0
    )
    intra_queue_limit: float | None = setting(
        None,
        "Preemption within a leaf takes at most this fraction of the leaf's guarantee in one round.",
        least=0,
    )
    intra_queue_conservative: bool = setting(
        False, "If true, preemption within a leaf stops as soon as it has taken enough of any one dimension."
    )
    lazy: bool = setting(
        False,
        "If true, a victim keeps running after its wait, and is killed only when a starting container needs "
        "its room.",
    )
    firm: bool = setting(
        True,
        "If true, a warning stands for as long as it is needed. If false, a victim is killed only if it is "
        "picked again after its wait.",
    )
    observe_only: bool = setting(False, "If true, the shares are calculated but nothing is preempted.")

    order: Literal["fifo", "fair"] = setting(
        "fifo",
        "A leaf serves its apps by priority and then by age (fifo), or serves first those that use the "
        "least (fair).",
        scope="subtree",
    )
    priority: int = setting(
        0, "Among sibling queues, the one with the higher priority is served first.", scope="queue"
    )
    user_limit_factor: float = setting(
        -1,
        "One user may hold at most this multiple of the leaf's guarantee. With -1 there is no such limit.",
        scope="subtree",
        least=-1,
    )
    min_user_percent: float | None = setting(
        None,
        "The active users share a leaf equally, but each may hold at least this percentage of it.",
        scope="subtree",
        least=0,
        most=100,
    )
    user_weights: Mapping[str, float] = setting(
        {}, "The limit of each user named here is multiplied by this weight.", scope="subtree", least=0
    )
    master_limit: float | None = setting(
        None,
        "Masters may hold at most this fraction of a leaf. Further apps wait, and the masters within the "
        "limit are not preempted.",
        scope="subtree",
        least=0,
    )
    step: Resource = setting(
        Resource(),
        "This is the size of the smallest allocation. User limits and master limits are rounded to "
        "multiples of it.",
    )

    best_fit: bool = setting(
        True,
        "If true, a container starts on the fullest offered node that it fits. If false, the nodes are "
        "filled in the order offered.",
    )
    reserve_from: Resource | None = setting(
        None,
        "A request of at least this size reserves a node if it fits nowhere and is within its queue's "
        "guarantee.",
    )

    hadoop_rounding: bool = setting(
        False,
        "If true, the arithmetic is Hadoop's: floats have 32 bits, and whole amounts are compared by their "
        "dominant share.",
    )
    explicit_partitions: bool = setting(
        False,
        "If true, a queue gets nothing in a labelled partition that it does not list. This needs "
        "hadoop_rounding.",
    )
    vectors: bool = setting(
        False,
        "If true, each dimension is divided by itself: absolute amounts come first, then percentages of the "
        "rest, and then weights. This needs hadoop_rounding.",
    )
    vector_weights: Mapping[str, float] = setting(
        {},
        "A queue has these weights in place of its guarantee. Each key is DIMENSION or PARTITION:DIMENSION. "
        "This needs vectors.",
        scope="queue",
        least=0,
        names_dimensions=True,
    )
    child_order: Sequence[str] = setting(
        (),
        "These children are served first, in this order, when there is too little for all. This needs "
        "vectors.",
        scope="queue",
    )
    overpick: bool = setting(
        False,
        "If true, an earlier pass's victim does not count towards a queue's target when it would use that "
        "target up. Hadoop does the same, and so preempts more.",
    )


@functools.lru_cache(maxsize=16384, typed=True)
def setting_ref(
    name: str, queue: str | None = None, *, worth_trying: bool | float | str | None = None
) -> Setting:
    """Return a reference to one of these settings, for a reason to name."""
    return Setting(name, "capacity", queue, worth_trying=worth_trying)


def has_user_limits(options: Settings) -> bool:
    """Say whether the settings of a leaf limit its users at all."""
    return options.user_limit_factor >= 0 or options.min_user_percent is not None
