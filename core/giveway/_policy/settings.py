"""Reads and describes the settings of a plugin, which are the fields of its attrs class."""

import contextlib
import types
import typing
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, Literal, TypeVar, cast

import attrs

from giveway._base.errors import InputError, describe, did_you_mean
from giveway._base.plain import field_readers, read_fields, write
from giveway._model.resource import Resource

T = TypeVar("T")
Scope = Literal["plugin", "subtree", "queue"]

_HELP, _SCOPE, _NAMES_DIMENSIONS = "giveway.help", "giveway.scope", "giveway.names_dimensions"


def setting(
    default: T,
    help: str,
    *,
    scope: Scope = "plugin",
    least: float | None = None,
    most: float | None = None,
    names_dimensions: bool = False,
) -> T:
    """Declare a field of a plugin's class as a setting, with its help and its bounds.

    With the scope `queue`, a policy can give each queue its own value; with `subtree`, that value also
    holds for the queues below.

    With `names_dimensions`, each key of the table or item of the list is DIMENSION or PARTITION:DIMENSION,
    and `Engine.remarks` reports those that no node has. A `Resource` is checked without this.
    """
    if scope not in typing.get_args(Scope):
        raise ValueError(f"unknown scope {scope!r}{did_you_mean(str(scope), typing.get_args(Scope))}")

    def check(_: object, field: "attrs.Attribute[Any]", value: Any) -> None:
        numbers = value.values() if isinstance(value, Mapping) else [value]
        for number in numbers:
            if number is not None and least is not None and not number >= least:
                raise InputError(f"expected {least} or more, found {describe(number)}", field.name)
            if number is not None and most is not None and not number <= most:
                raise InputError(f"expected {most} or less, found {describe(number)}", field.name)

    bounded = least is not None or most is not None
    metadata = {_HELP: help, _SCOPE: scope, _NAMES_DIMENSIONS: names_dimensions}
    return attrs.field(default=default, validator=check if bounded else None, metadata=metadata)


@attrs.frozen
class SettingHelp:
    """One setting of a plugin, described for people."""

    name: str
    type: str
    default: object
    help: str
    scope: Scope


def describe_settings(cls: type) -> tuple[SettingHelp, ...]:
    """Describe each setting of a plugin's class."""
    hints = typing.get_type_hints(cls)
    return tuple(
        SettingHelp(
            field.alias,
            _in_words(hints.get(field.name, Any)),
            write(_default(field)),
            field.metadata.get(_HELP, ""),
            _scope(field),
        )
        for field in _fields(cls)
    )


def with_settings(cls: type[T], table: object) -> T:
    """Make a plugin from its table in the policy."""
    settings = read_fields(field_readers(cls), table, "setting")
    for field in _fields(cls):
        if field.default is attrs.NOTHING and field.alias not in settings:
            raise InputError(f"the setting {field.alias!r} is missing")
    return _made(cls, settings)


def with_queue_options(plugin: T, table: object) -> T:
    """Return a plugin as one queue's table changes it."""
    cls = type(plugin)
    options = read_fields(field_readers(cls), table, "setting")
    for field in _fields(cls):
        if field.alias not in options:
            options[field.alias] = getattr(plugin, field.name)
        elif _scope(field) == "plugin":
            raise InputError("this is a setting of the whole plugin, not of one queue", field.alias)
    return _made(cls, options)


def inherited_by_children(options: Any, plugin: object) -> object:
    """Return a queue's options without those that hold for that queue alone."""
    reset = {
        field.alias: getattr(plugin, field.name)
        for field in _fields(type(plugin))
        if _scope(field) == "queue" and getattr(options, field.name) != getattr(plugin, field.name)
    }
    return attrs.evolve(options, **reset) if reset else options


def settings_table(plugin: object) -> dict[str, Any]:
    """Return a plugin's settings as its table in a policy file, less any that have no plain form."""
    table = {}
    for field in _fields(type(plugin)):
        value = getattr(plugin, field.name)
        if value != field.default:
            with contextlib.suppress(TypeError):  # such as a callback, in a plugin that is given as an object
                table[field.alias] = write(value)
    return table


def dimensions_in(plugin: object) -> Iterator[tuple[str, str, str]]:
    """Yield the setting, the partition and the name of each dimension in a plugin's settings.

    Defaults are left out, as the policy did not write them.
    """
    for field in _fields(type(plugin)):
        value = getattr(plugin, field.name)
        is_resource = isinstance(value, Resource)
        if not (is_resource or field.metadata.get(_NAMES_DIMENSIONS)) or value in (None, _default(field)):
            continue
        for name in value:
            if is_resource:
                yield field.alias, "", name
            else:
                partition, _, dimension = name.rpartition(":")
                yield field.alias, partition, dimension


def _made(cls: type[T], settings: Mapping[str, Any]) -> T:
    try:
        return cls(**settings)
    except InputError:
        raise
    except ValueError as error:  # from a validator of the plugin's own
        raise InputError(str(error.args[0] if error.args else error)) from None


def _fields(cls: type) -> Sequence[Any]:
    return [field for field in attrs.fields(cls) if field.init] if attrs.has(cls) else []


def _scope(field: Any) -> Scope:
    return cast("Scope", field.metadata.get(_SCOPE, "plugin"))


def _default(field: Any) -> object:
    if factory := getattr(field.default, "factory", None):
        return None if field.default.takes_self else factory()
    return None if field.default is attrs.NOTHING else field.default


def _in_words(hint: Any) -> str:
    origin, arguments = typing.get_origin(hint), typing.get_args(hint)
    if origin is Literal:
        return " or ".join(f'"{choice}"' for choice in arguments)
    if origin in (types.UnionType, typing.Union):
        return " or ".join(_in_words(option) for option in arguments if option is not types.NoneType)
    if origin in (tuple, list, Sequence):
        return "list"
    words = {bool: "true or false", int: "whole number", float: "number", str: "text", Resource: "amounts"}
    return "anything" if hint is Any else words.get(hint, "table")
