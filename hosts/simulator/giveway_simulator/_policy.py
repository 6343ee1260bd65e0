"""Makes an engine of a policy in its plain form, in which plugin objects may stand for settings."""

from collections.abc import Mapping
from typing import Any

from giveway import Engine, InputError

_KEYWORDS = ("queues", "dimensions", "grace", "hold", "patience", "backoff")


def engine_of(policy: Mapping[str, Any]) -> Engine:
    """Return the engine of a policy, or raise an `InputError` that names what is wrong with it."""
    plugins = policy.get("plugins") if isinstance(policy, Mapping) else None
    if not isinstance(plugins, Mapping) or not any(map(_is_plugin, plugins.values())):
        return Engine.from_plain(policy)
    keywords = {key: policy[key] for key in _KEYWORDS if key in policy}
    if unknown := policy.keys() - {"version", "plugins", *_KEYWORDS}:
        raise InputError(f"unknown field {min(unknown)!r}; the fields are plugins, {', '.join(_KEYWORDS)}")
    return Engine(plugins, **keywords)


def _is_plugin(value: object) -> bool:
    return any(name.startswith("giveway_") for name in dir(value))
