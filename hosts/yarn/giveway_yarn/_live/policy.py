"""The policy in force: Hadoop's, with the operator's file laid over it."""

from collections.abc import Iterator, Mapping
from typing import Any

import attrs

from giveway import Engine, InputError
from giveway.plugin import installed_plugins
from giveway_yarn._live.conf import ConfInForce

Plain = Mapping[str, Any]

_WITHOUT_EFFECT = ("backfill", "topology")


@attrs.frozen
class Policy:
    """An engine, and what to tell the operator about it."""

    engine: Engine
    remarks: list[str]


def policy_of(conf: ConfInForce, own: Plain) -> Policy:
    """Combine the two. A fault raises `InputError` or `PluginError`."""
    for key in "plugins", "queues":
        if not isinstance(own.get(key, {}), Mapping):
            raise InputError("expected a table", key)
    hadoop = _without_plugins(conf.policy, _replaced(conf.policy["plugins"], own.get("plugins", {})))
    del hadoop["backoff"]
    # Any other selector frees room for one request, so its warnings stand and its room is held.
    if "fifo" not in hadoop["plugins"]:
        hadoop.pop("hold", None)
        if "capacity" in hadoop["plugins"]:
            hadoop = _merged(hadoop, {"plugins": {"capacity": {"firm": True}}})
    engine = Engine.from_plain(merged := _merged(hadoop, own))
    if idle := engine.plugins.keys() & _WITHOUT_EFFECT:  # they could bar a claim, and Hadoop ignores them
        engine = Engine.from_plain(_without_plugins(merged, idle))
    _refuse_unsupported(engine)
    return Policy(engine, [*conf.remarks, *_remarks(conf, own)])


def _replaced(hadoop: Plain, own: Plain) -> set[str]:
    """Return those of Hadoop's plugins whose job one of the operator's takes over."""
    added = (plugin for plugin in installed_plugins() if plugin.name in own.keys() - hadoop.keys())
    hooks = {hook for plugin in added for hook in plugin.describe().hooks}
    replaced = {"fifo"} if "giveway_select" in hooks else set()
    if "giveway_claims" in hooks:
        replaced = set(hadoop)
    return replaced - own.keys()


def _without_plugins(policy: Plain, names: set[str]) -> dict[str, Any]:
    def without(table: Plain) -> dict[str, Any]:
        return {key: value for key, value in table.items() if key not in names}

    queues = {path: without(table) for path, table in policy["queues"].items()}
    return {**policy, "plugins": without(policy["plugins"]), "queues": queues}


def _merged(below: Plain, above: Plain) -> dict[str, Any]:
    merged = dict(below)
    for key, value in above.items():
        are_tables = isinstance(value, Mapping) and isinstance(below.get(key), Mapping)
        merged[key] = _merged(below[key], value) if are_tables else value
    return merged


def _refuse_unsupported(engine: Engine) -> None:
    """Refuse what cannot work here. Reserving and waiting for locality can, as Hadoop does those itself."""
    has_selector = any(hasattr(plugin, "giveway_select") for plugin in engine.plugins.values())
    for need in engine.needs():
        if need.code == "selector" and not has_selector:
            raise InputError("none of them chooses victims; add a selector, such as leastloss", "plugins")
        if need.code == "lazy-kills":
            place = str(need.settings[0]) if need.settings else "plugins"
            raise InputError("not for YARN, where no container starts before its victims have exited", place)
    if engine.to_plain()["plugins"].get("leastloss", {}).get("move_within") is not None:
        raise InputError(
            "not for YARN, where the engine cannot place a moved container", "plugins.leastloss.move_within"
        )


def _remarks(conf: ConfInForce, own: Plain) -> Iterator[str]:
    plugins, queues = own.get("plugins", {}), own.get("queues", {})
    if not (queues or plugins.get("capacity") or plugins.get("fair")):  # which may have removed the obstacles
        yield from conf.obstacles
    for name in _WITHOUT_EFFECT:
        if name in plugins:
            yield f"{name} has no effect on YARN, whose own scheduler places containers"
    for path in sorted(queues.keys() - conf.policy["queues"].keys() - {"root"}):
        yield f"the policy has the queue {path}, which Hadoop's configuration does not declare"
