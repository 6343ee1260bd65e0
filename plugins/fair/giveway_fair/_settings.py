"""What a policy can say to `fair`."""

import functools
from collections.abc import Mapping
from typing import Literal

import attrs

from giveway import Resource, Setting
from giveway.plugin import setting

Policy = Literal["drf", "fair", "fifo"]


@attrs.frozen(eq=False, kw_only=True)
class Settings:
    policy: Policy = setting(
        "drf",
        "How a queue divides its share: in every dimension, in memory alone, or all to its oldest app.",
        scope="queue",
    )
    max_apps: int | None = setting(
        None, "How many apps may run in and below a queue.", scope="queue", least=0
    )
    max_apps_per_user: int | None = setting(None, "How many apps one user may run.", least=0)
    max_apps_of_users: Mapping[str, int] = setting({}, "The same for particular users.", least=0)
    size_based_weight: bool = setting(False, "Weigh an app by the logarithm of its demand for memory.")
    master_share: float = setting(
        -1,
        "The fraction of a leaf's share that masters may hold; -1 is any.",
        scope="queue",
        least=-1,
        most=1,
    )
    scale_guarantees: bool = setting(True, "Scale minimum shares down if they add up to more than there is.")

    preemption: bool = setting(True, "If false, nobody counts as starved.")
    per_app: bool = setting(
        False, "Judge starvation and victims by each app's share, as Hadoop does, and not by its leaf's."
    )
    threshold: float = setting(
        1, "The fraction of a fair share that preemption restores.", scope="subtree", least=0, most=1
    )
    fair_timeout: float = setting(
        0, "Seconds below that before preempting; -1 is never.", scope="subtree", least=-1
    )
    min_timeout: float = setting(
        0, "Seconds below the guarantee before preempting; -1 is never.", scope="subtree", least=-1
    )
    utilisation_gate: float | None = setting(
        None, "Nobody is starved unless more than this fraction of some dimension is in use.", least=0
    )
    gate_dimensions: tuple[str, ...] = setting(
        (), "The dimensions that can open that gate; all, unless given."
    )
    cool_down: float = setting(0, "Seconds for which an app is passed over once it has been served.", least=0)
    spare_masters: bool = setting(False, "Never take a master of this leaf.", scope="queue")
    avoid_reserved_nodes: bool = setting(False, "Take nothing on a node that another app has reserved.")
    reuse_surplus: bool = setting(
        True, "Count what a victim frees beyond its claimant's need towards the next container."
    )

    containers_per_offer: int = setting(
        0, "How many containers one offer of a node may place; 0 is any.", least=0
    )
    half_node_per_offer: bool = setting(False, "Stop placing on a node once half its free room is given out.")
    first_request_only: bool = setting(
        False, "An app whose first possible request does not fit a node does not try its later ones there."
    )
    node_offers: float | None = setting(
        None, "Offers that a request lets pass to get one of its nodes, as a fraction of all nodes.", least=0
    )
    rack_offers: float | None = setting(None, "The same for one of its racks; give both or neither.", least=0)
    node_wait: float | None = setting(None, "Seconds that it waits for a node, in place of offers.", least=0)
    rack_wait: float | None = setting(None, "The same for a rack; give both or neither.", least=0)
    reservable_nodes: float = setting(
        0, "The fraction of the nodes that one starved app may reserve.", least=0
    )
    reserve_from: Resource = setting(Resource(), "The smallest size for which a node is reserved.")

    hadoop_rounding: bool = setting(
        False,
        "As in Hadoop: 32-bit floats, containers counted by memory, limits as parts of the cluster.",
    )


@functools.lru_cache(maxsize=16384, typed=True)
def named(name: str, queue: str | None = None, *, worth_trying: bool | float | str | None = None) -> Setting:
    return Setting(name, "fair", queue, worth_trying=worth_trying)
