"""`--set KEY=VALUE` on a policy file. The key and the value are written as in the file."""

import copy
from collections.abc import Mapping
from typing import Any

from giveway import InputError
from giveway_cli._inputs.files import parse_toml

_QUEUE_KEYS = {"guarantee", "limit", "weight", "preemptable", "grace", "partitions"}


def overridden(policy: Mapping[str, Any], changes: Mapping[str, str]) -> dict[str, Any]:
    """Return a copy of a plain policy with the changes made."""
    changed = copy.deepcopy(dict(policy))
    for key, text in changes.items():
        *path, name = key_path(key, changed)
        table = changed
        for step in path:
            table = table.setdefault(step, {})
            if not isinstance(table, dict):
                raise InputError(f"{step!r} is not a table", key)
        table[name] = _value(text)
    return changed


def key_path(key: str, policy: Mapping[str, Any]) -> list[str]:
    """Split a key into the names of its tables and of the setting."""
    try:
        nested = parse_toml(f"{key} = 0".encode())
    except ValueError:
        nested = {}
    path = []
    while isinstance(nested, dict) and nested:
        name, nested = nested.popitem()
        path.append(name)
    if not path:
        raise InputError("this is not a key such as plugins.capacity.balance", key)
    if path[:2] != ["queues", "root"] or len(path) < 3:
        return path
    # A shell takes the quotes off queues."root.a".weight, so the name ends where a queue's own keys begin.
    ends = [at for at in range(2, len(path)) if path[at] in {*_QUEUE_KEYS, *policy.get("plugins", ())}]
    listed = [at for at in ends if ".".join(path[1:at]) in policy.get("queues", ())]
    end = max(listed, default=min(ends, default=len(path) - 1))
    return ["queues", ".".join(path[1:end]), *path[end:]]


def _value(text: str) -> object:
    """Read a TOML value. Anything else, such as 50%, is taken as text."""
    try:
        return parse_toml(f"value = {text}".encode())["value"]
    except (ValueError, RecursionError):
        return text
