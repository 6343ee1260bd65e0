"""The settings of `fair`."""

import functools
from collections.abc import Mapping
from typing import Literal

import attrs

from giveway import Resource, Setting
from giveway.plugin import setting

Policy = Literal["drf", "fair", "fifo"]


@attrs.frozen(eq=False, kw_only=True)
class Settings:
    """The settings as a policy gives them. `Shares.options` returns those in force for one queue."""

    policy: Policy = setting(
        "drf",
        "A queue divides its share in every dimension (drf) or in memory alone (fair), or gives all of it "
        "to its oldest app (fifo).",
        scope="queue",
    )
    max_apps: int | None = setting(
        None, "At most this many apps may run in a queue and the queues below it.", scope="queue", least=0
    )
    max_apps_per_user: int | None = setting(None, "Each user may run at most this many apps.", least=0)
    max_apps_of_users: Mapping[str, int] = setting(
        {}, "Each user named here may run at most this many apps, in place of max_apps_per_user.", least=0
    )
    size_based_weight: bool = setting(
        False, "If true, an app's weight is the logarithm of its demand for memory."
    )
    master_share: float = setting(
        -1,
        "Masters may hold at most this fraction of a leaf's share. With -1 there is no limit.",
        scope="queue",
        least=-1,
        most=1,
    )
    scale_guarantees: bool = setting(
        True, "If true, guarantees are scaled down when they add up to more than there is."
    )

    preemption: bool = setting(True, "If false, no app counts as starved, so nothing is preempted.")
    per_app: bool = setting(
        False,
        "If true, each app's own share decides who is starved and who may lose, as in Hadoop. If false, its "
        "leaf's share decides.",
    )
    threshold: float = setting(
        1, "Preemption restores this fraction of a fair share.", scope="subtree", least=0, most=1
    )
    fair_timeout: float = setting(
        0,
        "A leaf or an app preempts after it has been below the threshold of its fair share for this many "
        "seconds. With -1 it never does.",
        scope="subtree",
        least=-1,
    )
    min_timeout: float = setting(
        0,
        "A leaf preempts after it has been below its guarantee for this many seconds. With -1 it never does.",
        scope="subtree",
        least=-1,
    )
    utilisation_gate: float | None = setting(
        None, "Nothing is preempted unless more than this fraction of some dimension is in use.", least=0
    )
    gate_dimensions: tuple[str, ...] = setting(
        (),
        "Only these dimensions count for utilisation_gate. If none is given, all count.",
        names_dimensions=True,
    )
    cool_down: float = setting(
        0,
        "After an app has been served by preemption, it gets no new victims for this many seconds.",
        least=0,
    )
    spare_masters: bool = setting(
        False, "If true, the masters of this leaf are never preempted.", scope="queue"
    )
    avoid_reserved_nodes: bool = setting(
        False, "If true, nothing is preempted on a node that another app has reserved."
    )
    reuse_surplus: bool = setting(
        True,
        "If true and a victim frees more room than was needed, the rest counts towards the next container.",
    )

    containers_per_offer: int = setting(
        0, "One offer of a node places at most this many containers. With 0 there is no limit.", least=0
    )
    half_node_per_offer: bool = setting(
        False, "If true, an offer of a node ends once more than half of its free room has been given out."
    )
    first_request_only: bool = setting(
        False,
        "If true and an app's first possible request does not fit a node, its later requests are not tried "
        "there.",
    )
    node_offers: float | None = setting(
        None,
        "A request lets this many offers pass while it waits for one of its nodes. The number is a fraction "
        "of all nodes.",
        least=0,
    )
    rack_offers: float | None = setting(
        None,
        "A request then lets this many offers pass while it waits for one of its racks. Give both this and "
        "node_offers, or neither.",
        least=0,
    )
    node_wait: float | None = setting(
        None, "A request waits this many seconds for one of its nodes. Offers are then not counted.", least=0
    )
    rack_wait: float | None = setting(
        None,
        "A request then waits this many seconds for one of its racks. Give both this and node_wait, or "
        "neither.",
        least=0,
    )
    reservable_nodes: float = setting(
        0, "One starved app may reserve at most this fraction of the nodes.", least=0
    )
    reserve_from: Resource = setting(Resource(), "Only a request of at least this size may reserve a node.")

    hadoop_rounding: bool = setting(
        False,
        "If true, the arithmetic is Hadoop's: floats have 32 bits, owed containers are counted by memory, "
        "and a limit in percent is a part of the whole cluster.",
    )


@functools.lru_cache(maxsize=16384, typed=True)
def setting_ref(
    name: str, queue: str | None = None, *, worth_trying: bool | float | str | None = None
) -> Setting:
    """Return a reference to one of these settings, for a reason to name."""
    return Setting(name, "fair", queue, worth_trying=worth_trying)
