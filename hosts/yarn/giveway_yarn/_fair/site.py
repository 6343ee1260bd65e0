"""The settings of `fair` that come from `yarn-site.xml`."""

from collections.abc import Mapping
from typing import Any

from giveway_yarn._common.text import quoted
from giveway_yarn._common.units import AMOUNT, LARGEST, MIB, UNITS, seconds
from giveway_yarn._fair import keys
from giveway_yarn._files.keys import PREEMPTION
from giveway_yarn._files.properties import Properties
from giveway_yarn._files.resource_types import RESOURCE_TYPES

_DEFAULT_INCREMENTS = {"memory": 1024, "vcores": 1}


def kill_wait(site: Properties) -> int:
    """Return the time from a warning to its kill, in milliseconds."""
    return site.integer(keys.GRACE, 15_000, least=0)


def site_settings(site: Properties, types: Mapping[str, str]) -> dict[str, Any]:
    continuous = site.flag(keys.CONTINUOUS)
    return {
        "preemption": site.flag(PREEMPTION),
        "utilisation_gate": max(0, site.number(keys.GATE, 0.8, least=-LARGEST)),
        "cool_down": _cool_down(site, continuous=continuous),
        "spare_masters": not site.flag(keys.MASTER_PREEMPTION, True),
        "size_based_weight": site.flag(keys.SIZE_BASED_WEIGHT),
        **_per_offer(site),
        **(_locality_by_time(site) if continuous else _locality_by_offers(site)),
        "reservable_nodes": site.number(keys.RESERVABLE_NODES, 0.05),
        "reserve_from": _reserve_from(site, types),
    }


def _cool_down(site: Properties, *, continuous: bool) -> float:
    """Return the seconds for the kill, for the scheduler to hand out the room, and for a margin."""
    if continuous:
        handing_out = 10 * site.integer(keys.SLEEP, 5, least=0)
    else:
        handing_out = 4 * site.integer(keys.HEARTBEAT, 1000, least=0)
    return seconds(
        kill_wait(site) + handing_out + site.integer(keys.NEXT_CHECK, keys.DEFAULT_NEXT_CHECK, least=0)
    )


def _per_offer(site: Properties) -> dict[str, Any]:
    """Return the settings for how much one heartbeat of a node places."""
    if not site.flag(keys.ASSIGN_MULTIPLE):
        return {"containers_per_offer": 1}
    if site.flag(keys.DYNAMIC_ASSIGN, True):
        return {"containers_per_offer": 0, "half_node_per_offer": True}
    return {"containers_per_offer": max(0, site.integer(keys.MAX_ASSIGN, -1))}


def _locality_by_offers(site: Properties) -> dict[str, float]:
    node, rack = (site.number(key, -1, least=-LARGEST) for key in (keys.NODE_OFFERS, keys.RACK_OFFERS))
    return {"node_offers": min(node, 1), "rack_offers": min(rack, 1)} if min(node, rack) >= 0 else {}


def _locality_by_time(site: Properties) -> dict[str, float]:
    node, rack = (site.integer(key, -1) for key in (keys.NODE_WAIT, keys.RACK_WAIT))
    return {"node_wait": seconds(node), "rack_wait": seconds(rack)} if min(node, rack) >= 0 else {}


def _reserve_from(site: Properties, types: Mapping[str, str]) -> dict[str, int]:
    """Return the smallest size that reserves a node: a multiple of the allocation increment."""
    increments = {
        dimension: site.integer(key, _DEFAULT_INCREMENTS[dimension], least=0)
        for dimension, key in keys.INCREMENTS.items()
    }
    for name, dimension in types.items():
        if name != "memory" and (key := f"{RESOURCE_TYPES}.{name}.increment-allocation") in site:
            increments[dimension] = _increment(site, key, dimension)
    multiple = site.number(keys.INCREMENT_MULTIPLE, 2)
    return {dimension: min(int(amount * multiple), LARGEST) for dimension, amount in increments.items()}


def _increment(site: Properties, key: str, dimension: str) -> int:
    parts = AMOUNT.fullmatch(site.text(key).replace(" ", "").strip())
    if dimension != "memory" or not parts or not parts["unit"]:
        return site.integer(key, 0, least=0)
    if parts["unit"] not in UNITS:
        raise site.error(key, f"{quoted(parts['unit'])} is not a unit", advice="write Mi or Gi, for example")
    return int(parts["digits"]) * UNITS[parts["unit"]] // MIB
