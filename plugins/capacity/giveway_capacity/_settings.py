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
        None, "The largest fraction of the cluster that one round may take.", least=0, most=1000
    )
    damping: float = setting(1, "The fraction of a queue's excess that one round takes.", least=0, most=1000)
    dead_zone: float = setting(
        0, "A queue loses nothing until it is this fraction above its guarantee.", least=0, most=1000
    )
    balance: bool = setting(
        False, "Also preempt to share out what no queue is guaranteed, or idle queues leave."
    )
    balance_wait: float | None = setting(
        None, "Seconds from warning to kill when balancing; the engine's grace unless given.", least=0
    )
    reserved: bool = setting(False, "First make room for reservations on their own nodes.")
    reservation_aware: bool = setting(False, "Count a reserved request as still waiting, and do not damp.")
    queue_priority: bool = setting(False, "Let a reservation take from queues of a lower priority.")
    queue_priority_delay: float = setting(60, "Seconds for which it must have waited.", least=0)
    intra_queue: bool = setting(False, "Also preempt between the apps of a leaf.", scope="subtree")
    intra_queue_order: Literal["priority", "user_limit"] = setting(
        "priority", "With user_limit, no user is brought down to the user limit, whatever the priorities."
    )
    intra_queue_threshold: float = setting(
        0, "The fraction of its guarantee that a leaf must use for that.", least=0
    )
    intra_queue_limit: float | None = setting(
        None, "The fraction of a leaf's guarantee that it may take in one round.", least=0
    )
    intra_queue_conservative: bool = setting(False, "It stops as soon as any one dimension is met.")
    lazy: bool = setting(
        False, "A victim that is due becomes killable, and dies when a start needs its room."
    )
    firm: bool = setting(True, "If false, a victim dies only if it is picked again after its wait.")
    observe_only: bool = setting(False, "Work out the shares, but take nothing.")

    order: Literal["fifo", "fair"] = setting(
        "fifo", "Serve a leaf's apps by priority and age, or those that use the least first.", scope="subtree"
    )
    priority: int = setting(0, "Among siblings, a higher one is served first.", scope="queue")
    user_limit_factor: float = setting(
        -1, "One user may hold this multiple of the leaf's guarantee; -1 is any.", scope="subtree", least=-1
    )
    min_user_percent: float | None = setting(
        None,
        "Active users share a leaf equally, but each may hold at least this percentage.",
        scope="subtree",
        least=0,
        most=100,
    )
    user_weights: Mapping[str, float] = setting({}, "Multiplies a user's limit.", scope="subtree", least=0)
    master_limit: float | None = setting(
        None,
        "The fraction of a leaf that masters may hold. Further apps wait, and masters within it are spared.",
        scope="subtree",
        least=0,
    )
    step: Resource = setting(
        Resource(), "The smallest allocation, to which user and master limits are rounded."
    )

    best_fit: bool = setting(True, "Start on the fullest offered node that fits, and not on each in turn.")
    reserve_from: Resource | None = setting(
        None, "A request of at least this size, within its guarantee, reserves a node if it fits nowhere."
    )

    hadoop_rounding: bool = setting(
        False, "Calculate as Hadoop does: in 32-bit floats, comparing whole amounts by their dominant share."
    )
    explicit_partitions: bool = setting(
        False, "With hadoop_rounding: a queue has nothing in a labelled partition that it does not list."
    )
    vectors: bool = setting(
        False,
        "With hadoop_rounding: in each dimension, serve amounts, then percentages of the rest, then weights.",
    )
    vector_weights: Mapping[str, float] = setting(
        {},
        "With vectors: a weight in place of the guarantee, by DIMENSION or PARTITION:DIMENSION.",
        scope="queue",
        least=0,
    )
    child_order: Sequence[str] = setting(
        (), "With vectors: the children that are served first if there is too little for all.", scope="queue"
    )
    overpick: bool = setting(
        False, "As in Hadoop, a later pass does not deduct an earlier pick that would use its target up."
    )


@functools.lru_cache(maxsize=16384, typed=True)
def setting_ref(
    name: str, queue: str | None = None, *, worth_trying: bool | float | str | None = None
) -> Setting:
    """Return a reference to one of these settings, for a reason to name."""
    return Setting(name, "capacity", queue, worth_trying=worth_trying)
