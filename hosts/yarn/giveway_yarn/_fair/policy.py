"""Turn a Fair Scheduler's configuration into a policy for the `fair` plugin."""

import copy
from collections.abc import Mapping
from pathlib import Path, PurePosixPath
from typing import Any

from giveway_yarn._common.text import quoted
from giveway_yarn._common.units import seconds
from giveway_yarn._conversion import Conversion
from giveway_yarn._fair import keys
from giveway_yarn._fair.caveats import FairCaveats
from giveway_yarn._fair.obstacles import fair_obstacles
from giveway_yarn._fair.overrides import FairOverrides, apply_overrides
from giveway_yarn._fair.site import kill_wait, site_settings
from giveway_yarn._fair.tree import Allocations
from giveway_yarn._fair.values import Written
from giveway_yarn._files.elements import read_allocations
from giveway_yarn._files.properties import Properties
from giveway_yarn._files.resource_types import minimum_allocation, read_types
from giveway_yarn._files.sources import Sources

OWN_FILE = "fair-scheduler.xml"
NEVER = -1

# Hadoop has no key for these.
FIXED = {
    "hadoop_rounding": True,
    "per_app": True,
    "first_request_only": True,
    "scale_guarantees": False,
    "reuse_surplus": False,
    "gate_dimensions": ["memory", "vcores"],
}
DEFAULTS = {
    "policy": "fair",
    "master_share": 0.5,
    "threshold": 0.5,
    "fair_timeout": NEVER,
    "min_timeout": NEVER,
}
# A queue's table has these for the engine, and the rest under the plugin's name.
OF_THE_ENGINE = ("guarantee", "limit", "weight", "preemptable")

Tables = dict[str, dict[str, Any]]


def read_fair(sources: Sources, site: Properties) -> Conversion:
    """Convert the site's properties and the allocation file."""
    types = read_types(site)
    minimum_allocation(site, least=0)  # for its refusals
    top = read_allocations(sources.allocations or _allocation_file(sources.folder, site))
    apply_overrides(top, site)
    allocations = Allocations(top, types)

    defaults = _values(allocations.defaults)
    default_limit = {"limit": defaults.pop("limit")} if "limit" in defaults else {}
    fair: dict[str, Any] = FIXED | DEFAULTS | site_settings(site, types) | defaults
    if allocations.user_limits:
        fair["max_apps_of_users"] = allocations.user_limits
    tables = _queue_tables(allocations, default_limit)
    _add_master_switches(tables, site)

    policy = {
        "grace": seconds(kill_wait(site)),
        "backoff": 0,  # Hadoop lets an app claim again at once
        "dimensions": list(dict.fromkeys(types.values())),
        "plugins": {"fair": copy.deepcopy(fair)},
        "queues": tables,
    }
    keys_for = keys.FairKeys(site, allocations)
    return Conversion(
        policy=policy,
        remarks=tuple(dict.fromkeys([*site.remarks, *top.remarks])),
        properties=site,
        keys_for=keys_for,
        override_for=FairOverrides(keys_for, types, fair["cool_down"]),
        caveats=lambda cluster, tree: FairCaveats(policy, cluster, tree).sentences(),
        obstacles=lambda cluster: fair_obstacles(policy, site, allocations),
    )


def _allocation_file(folder: Path, site: Properties) -> Path:
    """Return the allocation file in this folder.

    The configured path is on the ResourceManager's machine, so only its file name is used.
    """
    name = PurePosixPath(site.text(keys.ALLOCATION_FILE, OWN_FILE).strip()).name
    if name == OWN_FILE or any(path.name == name for path in folder.glob("*")):
        return folder / name
    site.note_unmodelled(
        keys.ALLOCATION_FILE, f"the folder has no {quoted(name)}, so {OWN_FILE} is read in its place"
    )
    return folder / OWN_FILE


def _values(written: Mapping[str, Written]) -> dict[str, Any]:
    return {setting: each.value for setting, each in written.items()}


def _queue_tables(allocations: Allocations, default_limit: Mapping[str, Any]) -> Tables:
    """Return the policy's table for each queue, and patterns for the queues that apps create."""
    tables = {}
    for path, queue in allocations.queues.items():
        values = {**default_limit, **_values(queue.written)}
        child_limit = values.pop("child_limit", None)
        tables[path] = {name: values.pop(name) for name in OF_THE_ENGINE if name in values}
        if values:
            tables[path]["fair"] = values
        if queue.is_parent:
            tables[f"{path}.*"] = {"limit": child_limit} if child_limit else dict(default_limit)
            if path == "root":  # Hadoop also makes the parents that an app's queue needs
                tables["root.**"] = dict(default_limit)
    return tables


def _add_master_switches(tables: Tables, site: Properties) -> None:
    """Set `spare_masters` for each leaf that has an `am.preemption` key of its own.

    A leaf that is not declared gets a table for this.
    """
    prefix = keys.MASTER_PREEMPTION + "."
    for path in site.below(prefix):
        parent, _, name = path.rpartition(".")
        if f"{parent}.*" not in tables or f"{path}.*" in tables or name in ("", "*"):
            problem = "this is not the full name of a leaf, so it has no effect"
            site.note_ignored(prefix + path, problem, "end the key with a leaf's full name, from root")
            continue
        allowed = site.flag(prefix + path, site.flag(keys.MASTER_PREEMPTION, True))
        table = tables.setdefault(path, dict(tables[f"{parent}.*"]))
        table.setdefault("fair", {})["spare_masters"] = not allowed
