"""A new value for a setting, and the engine that has it."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

import attrs

from giveway import Engine, InputError, Resource, Setting

Value = bool | float | str | Resource


@attrs.frozen
class Change:
    """A new `value` for a `setting`. The user would write it as `key` and `text`, in the policy file."""

    setting: Setting
    value: Value
    key: str
    text: str

    def __str__(self) -> str:
        return f"{self.key} = {self.text}"


def as_in_policy_file(setting: Setting, value: Value) -> tuple[str, str]:
    """Return the key of a setting and the text of a value, in TOML."""
    if isinstance(value, Resource):
        pairs = (f"{json.dumps(dimension)} = {amount}" for dimension, amount in sorted(value.items()))
        return str(setting), "{" + ", ".join(pairs) + "}"
    return str(setting), json.dumps(value)


def changed_engine(engine: Engine, changes: Sequence[Change]) -> Engine:
    """Return a new engine that is like this one, but for the changes.

    It is made from the plugin objects, not from their names, because they may not be installed.

    Raises:
        InputError: If there is no such setting, or it does not take the value.
    """
    try:
        arguments = engine.to_plain()
        del arguments["version"]
        arguments["plugins"] = dict(engine.plugins)
        for change in changes:
            _apply(change, arguments)
        return Engine(**arguments)
    except (TypeError, ValueError) as error:  # as a constructor refuses an argument
        raise InputError(str(error)) from error


def _apply(change: Change, arguments: dict[str, Any]) -> None:
    """Enter one change in the arguments of `Engine`."""
    setting = change.setting
    value = dict(change.value) if isinstance(change.value, Mapping) else change.value
    if setting.queue is not None:
        table = arguments["queues"].setdefault(setting.queue, {})
        if setting.plugin:
            table = table.setdefault(setting.plugin, {})
        if setting.partition:
            table = table.setdefault("partitions", {}).setdefault(setting.partition, {})
        table[setting.name] = value
    elif setting.plugin:
        plugins = arguments["plugins"]
        if setting.plugin not in plugins:
            raise InputError(f"{setting.plugin!r} is not a listed plugin")
        plugins[setting.plugin] = attrs.evolve(plugins[setting.plugin], **{setting.name: value})
    else:
        arguments[setting.name] = value
