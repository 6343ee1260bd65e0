"""The policy file, and the plain forms that `Engine` takes in place of values."""

from collections.abc import Collection, Mapping
from typing import Any

import attrs

from giveway._base.errors import InputError, describe, errors_at
from giveway._base.frozen import EMPTY
from giveway._base.plain import field_readers, read, read_fields, write
from giveway._model.entities import not_negative
from giveway._model.queue import Queue

GRACE, HOLD, PATIENCE, BACKOFF = 15, 60, 60, 300


@attrs.frozen(kw_only=True)
class PolicyFile:
    """The top level of a policy file."""

    version: int = 1
    grace: float = attrs.field(default=GRACE, validator=not_negative)
    hold: float = attrs.field(default=HOLD, validator=not_negative)
    patience: float = attrs.field(default=PATIENCE, validator=not_negative)
    backoff: float = attrs.field(default=BACKOFF, validator=not_negative)
    dimensions: tuple[str, ...] | None = attrs.field(default=None)
    plugins: Mapping[str, Mapping[str, Any]] = EMPTY
    queues: Mapping[str, Any] = EMPTY

    @dimensions.validator
    def _named_once(self, _: object, dimensions: tuple[str, ...] | None) -> None:
        if dimensions is not None and not 0 < len(dimensions) == len(set(dimensions)):
            raise InputError("name at least one, and each once; or leave this out for all", "dimensions")


def read_queues(tables: Mapping[str, object], plugins: Collection[str]) -> list[Queue]:
    """Read the tables of a policy's queues. In each, a plugin's options are under the plugin's name."""
    own = {name: reader for name, reader in field_readers(Queue).items() if name not in ("name", "options")}
    readers = {**dict.fromkeys(plugins, _options), **own, "guarantee": _written, "limit": _written}
    queues = []
    for name, table in tables.items():
        with errors_at("queues", name):
            _refuse_unquoted_path(name, table, readers)
            fields = read_fields(readers, table, "setting or unlisted plugin")
            options = {
                plugin: fields.pop(plugin) for plugin in plugins if plugin in fields.keys() - own.keys()
            }
            queues.append(Queue(name, **fields, options=options))
    return queues


def queue_table(queue: Queue) -> dict[str, Any]:
    """Return a queue as its table in a policy file."""
    table = write(queue)
    del table["name"]
    return {**table.pop("options", {}), **table}


def _written(data: object) -> object:
    """Read a guarantee or a limit."""
    if isinstance(data, int | float):
        example = f'"{describe(data)}%", or amounts such as {{ gpu = {describe(data)} }}'
        raise InputError(f"a bare number is ambiguous; write a percentage such as {example}")
    return field_readers(Queue)["guarantee"](data)


def _options(table: object) -> Mapping[str, Any]:
    options: Mapping[str, Any] = read(Mapping[str, Any], table)  # type: ignore[type-abstract]
    return options


def _refuse_unquoted_path(name: str, table: object, known: Collection[str]) -> None:
    """Refuse `[queues.root.a]`, which TOML reads as a table `a` within the queue `root`."""
    if name == "root" and isinstance(table, Mapping):
        for key, value in table.items():
            if key not in known and isinstance(value, Mapping):
                hint = f'if it is a queue, put its name in quotes: [queues."root.{key}"]'
                raise InputError(f"{describe(key)} is neither a setting nor a listed plugin; {hint}")
