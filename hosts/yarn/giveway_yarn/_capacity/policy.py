"""Turn a Capacity Scheduler's configuration into a policy for the `capacity` and `fifo` plugins."""

from collections.abc import Sequence
from functools import partial
from typing import Any

from giveway_yarn._capacity import keys
from giveway_yarn._capacity.auto_created import warn_of_auto_created_queues
from giveway_yarn._capacity.caveats import CapacityCaveats
from giveway_yarn._capacity.legacy import LegacyRules
from giveway_yarn._capacity.obstacles import capacity_obstacles
from giveway_yarn._capacity.overrides import CapacityOverrides
from giveway_yarn._capacity.refusals import warn_of_refusals
from giveway_yarn._capacity.tables import QueueTables, read_leaf_limits
from giveway_yarn._capacity.tree import queue_key, read_tree
from giveway_yarn._common.diagnostics import ConfError, Place
from giveway_yarn._common.text import quoted
from giveway_yarn._common.units import seconds
from giveway_yarn._conversion import Conversion
from giveway_yarn._files.keys import PREFIX
from giveway_yarn._files.properties import Properties
from giveway_yarn._files.property_file import read_property_file
from giveway_yarn._files.resource_types import RESOURCE_TYPES, minimum_allocation, read_types
from giveway_yarn._files.sources import Sources
from giveway_yarn._files.stores import ASK_THE_STORE, queue_store, warn_of_queue_store
from giveway_yarn._files.xml import PUT_IT_THERE

LEGACY_MODE = PREFIX + "legacy-queue-mode.enabled"
CALCULATORS = "org.apache.hadoop.yarn.util.resource."
MEMORY_ONLY, DOMINANT = "DefaultResourceCalculator", "DominantResourceCalculator"
MAX_FACTOR = 1000  # the plugin's bound, checked here so that the fault has Hadoop's key


def read_capacity(sources: Sources, properties: Properties) -> Conversion:
    """Convert the configuration. `properties` has the site's files, and this loads the scheduler's own."""
    monitor_started = properties.flag(keys.MONITOR)
    _load_own_file(sources, properties)
    legacy = properties.flag(LEGACY_MODE, True)
    monitor_enabled = properties.flag(keys.MONITOR)
    if monitor_enabled and not monitor_started:
        problem = "this starts preemption only in yarn-site.xml, so nothing is preempted"
        properties.note_ignored(keys.MONITOR, problem, "move it to yarn-site.xml")
    monitor_runs = monitor_enabled and monitor_started

    types = read_types(properties)
    all_dimensions = list(dict.fromkeys(types.values()))
    dimensions = _compared_dimensions(properties, all_dimensions)
    queues = read_tree(properties, types, legacy=legacy)
    LegacyRules(properties, dimensions).check(queues.values(), legacy=legacy)
    warn_of_refusals(properties, queues)
    warn_of_auto_created_queues(properties, queues)

    leaf_limits = read_leaf_limits(properties)
    capacity = _capacity_settings(properties) | leaf_limits
    if monitor_runs:
        capacity |= _optional_passes(properties)
    if not legacy:
        capacity["vectors"] = True
    if monitor_enabled and not monitor_started:
        capacity["observe_only"] = True
    tables = QueueTables(properties, all_dimensions, leaf_limits, monitor_enabled, legacy)
    policy = {
        "grace": seconds(properties.integer(keys.GRACE, 15_000, least=0)),
        "hold": 0,
        "backoff": 0,  # Hadoop lets an app claim again at once
        "dimensions": dimensions,
        "plugins": {"capacity": capacity, "fifo": {"conservative": properties.flag(keys.CONSERVATIVE)}},
        "queues": tables.of(queues.values()),
    }
    keys_for = keys.CapacityKeys(properties, queues, monitor_runs)
    return Conversion(
        policy=policy,
        remarks=properties.remarks,
        properties=properties,
        keys_for=keys_for,
        override_for=CapacityOverrides(keys_for, types, legacy),
        caveats=lambda cluster, tree: CapacityCaveats(policy, properties, cluster, tree).sentences(),
        obstacles=partial(capacity_obstacles, policy, properties),
    )


def _load_own_file(sources: Sources, properties: Properties) -> None:
    """Load the scheduler's own file, and warn if a store may have other queues than that."""
    store, own_file = queue_store(properties), sources.folder / "capacity-scheduler.xml"
    if sources.capacity or own_file.exists():
        properties.load(sources.capacity or read_property_file(own_file))
    elif queue_key("root", "queues") not in properties:
        read = next(iter(sources.given.values())).path.name if sources.given else "yarn-site.xml"
        cause = f"cannot be read: there is no such file, and {read} has no queues"
        advice = f"those in force are in the {store} store, so {ASK_THE_STORE}" if store else ""
        raise ConfError(Place(own_file), cause, PUT_IT_THERE, advice)
    if store and not (sources.capacity and sources.capacity.from_store):
        warn_of_queue_store(properties, store)


def _capacity_settings(properties: Properties) -> dict[str, Any]:
    """Return the settings of `capacity` that apply whichever optional passes are on."""
    step = minimum_allocation(properties, least=1)
    settings = {
        "hadoop_rounding": True,
        "explicit_partitions": True,
        "overpick": True,
        "firm": False,
        "step": step,
        "best_fit": False,
        "reserve_from": {name: step[name] for name in ("memory", "vcores")},
        "budget": properties.number(keys.BUDGET, 0.1, most=MAX_FACTOR),
        "damping": properties.number(keys.DAMPING, 0.2, most=MAX_FACTOR),
        "dead_zone": properties.number(keys.DEAD_ZONE, 0.1, most=MAX_FACTOR),
        "observe_only": properties.flag(keys.OBSERVE_ONLY),
        "balance": properties.flag(keys.BALANCE),
    }
    if (wait := properties.integer(keys.BALANCE_WAIT, 300_000)) > 0:
        settings["balance_wait"] = seconds(wait)
    return settings


def _compared_dimensions(properties: Properties, dimensions: Sequence[str]) -> list[str]:
    """Return the dimensions that the configured resource calculator compares."""
    written = properties.text(keys.CALCULATOR, CALCULATORS + MEMORY_ONLY).strip()
    name = written.rpartition(".")[2]
    if name not in (MEMORY_ONLY, DOMINANT):
        advice = f"use {CALCULATORS}{MEMORY_ONLY} or {DOMINANT}"
        raise properties.error(keys.CALCULATOR, f"{quoted(written)} is not supported", advice=advice)
    if written != CALCULATORS + name:
        cause = f"the class's full name is {CALCULATORS}{name}"
        properties.note_refused(keys.CALCULATOR, cause, "write the full name")
    if name == DOMINANT:
        return list(dimensions)
    if len(dimensions) > 2:
        cause = f"with a third resource type, {keys.CALCULATOR} must be {DOMINANT}"
        properties.note_refused(RESOURCE_TYPES, cause, f"switch to the {DOMINANT}")
    return ["memory"]


def _optional_passes(properties: Properties) -> dict[str, Any]:
    """Return the switches of the optional passes that are on, and the settings of those passes."""
    settings: dict[str, Any] = {name: True for name, key in keys.SWITCHES.items() if properties.flag(key)}
    if "queue_priority" in settings:
        settings["queue_priority_delay"] = seconds(max(0, properties.integer(keys.PRIORITY_DELAY, 60_000)))
        if properties.flag(keys.MOVE_RESERVATION):
            properties.note_unmodelled(
                keys.MOVE_RESERVATION, "moving reservations is not supported, and the answer ignores it"
            )
    order = properties.text(keys.INTRA_QUEUE_ORDER, "userlimit_first")
    if order.lower() not in keys.INTRA_QUEUE_ORDERS:
        properties.note_refused(
            keys.INTRA_QUEUE_ORDER, f"{quoted(order)} is neither userlimit_first nor priority_first"
        )
    if "intra_queue" in settings:
        settings["intra_queue_order"] = keys.INTRA_QUEUE_ORDERS.get(order.lower(), "user_limit")
        settings["intra_queue_threshold"] = properties.number(keys.INTRA_QUEUE_THRESHOLD, 0.5)
        settings["intra_queue_limit"] = properties.number(keys.INTRA_QUEUE_LIMIT, 0.2)
        settings["intra_queue_conservative"] = properties.flag(keys.INTRA_QUEUE_CONSERVATIVE, True)
    return settings
