"""Converts between attrs values and the plain data of JSON or TOML, by the types of their fields."""

import functools
import math
import types
import typing
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Literal, TypeVar

import attrs

from giveway._base.errors import LARGEST, InputError, describe, did_you_mean, nested_in
from giveway._base.frozen import frozen
from giveway._base.plain_columns import read_columns

T = TypeVar("T")
Reader = Callable[[Any], Any]

_WORTH_READING_IN_BULK = 100
_SCALARS = str, int, float, type(None)


def read(cls: type[T], data: object) -> T:
    """Make a `cls` of plain data, or raise an `InputError` that names the place of the fault."""
    hint: Any = cls
    return typing.cast("T", reader(hint)(data))


def read_versioned(cls: type[T], data: object) -> T:
    """Read a stored file. A later version is refused as such, before any of its unknown fields is."""
    if isinstance(data, Mapping) and (version := data.get("version")) not in (None, 1):
        raise InputError(f"this release reads version 1, not {describe(version)}", "version")
    return read(cls, data)


def write(value: Any) -> Any:
    """Return the plain form of a value, without the fields that have their default."""
    if isinstance(value, _SCALARS):
        return value
    cls: Any = type(value)
    if (fields := _written_fields(cls)) is not None:
        return {
            key: write(item) for key, name, default in fields if (item := getattr(value, name)) != default
        }
    if isinstance(value, Mapping):
        return {key: write(item) for key, item in sorted(value.items())}
    return [write(item) for item in value]


@functools.cache
def _written_fields(cls: Any) -> list[tuple[str, str, Any]] | None:
    """Return the key, the name and the default of each field, or None if this is no attrs class."""
    if not attrs.has(cls):
        return None
    return [(field.alias, field.name, field.default) for field in attrs.fields(cls) if field.init]


def field_readers(cls: Any) -> Mapping[str, Reader]:
    """Return a reader for each field of an attrs class, by its name in plain data."""
    hint: Any = cls
    return _field_readers(hint) if attrs.has(cls) else {}


@functools.cache
def _field_readers(cls: Any) -> Mapping[str, Reader]:
    hints = typing.get_type_hints(cls)
    return {field.alias: reader(hints.get(field.name, Any)) for field in attrs.fields(cls) if field.init}


def read_fields(readers: Mapping[str, Reader], data: object, noun: str = "field") -> dict[str, Any]:
    """Read the fields that `data` has. Null stands for the default."""
    fields = {}
    for name, item in _table(data).items():
        if name not in readers:
            raise InputError(f"unknown {noun} {describe(name)}{did_you_mean(str(name), readers)}")
        if item is not None:
            try:
                fields[name] = readers[name](item)
            except InputError as error:
                raise nested_in(error, name) from None
    return fields


@functools.cache
def reader(hint: Any) -> Reader:
    """Return the function that reads plain data as the type `hint`."""
    origin, arguments = typing.get_origin(hint), typing.get_args(hint)
    if hint in _SIMPLE:
        return _SIMPLE[hint]
    if attrs.has(hint):
        return _record_reader(hint)
    if origin is Literal:
        return _choice_reader(arguments)
    if origin in (types.UnionType, typing.Union):
        return _union_reader(arguments)
    if origin in (tuple, list, Sequence):
        if getattr(arguments[0], "_comes_in_bulk", False):
            return _bulk_reader(arguments[0])
        return _sequence_reader(reader(arguments[0]))
    if origin in (dict, Mapping):
        return mapping_reader(reader(arguments[1]))
    raise TypeError(f"{hint} has no plain form")


def expected(what: str, data: object) -> InputError:
    """Return the error for data that is not `what` it should be."""
    return InputError(f"expected {what}, found {describe(data)}")


def _table(data: object) -> Mapping[Any, Any]:
    if type(data) is dict or isinstance(data, Mapping):
        return data
    raise expected("a table of names and values", data)


def _text(data: object) -> str:
    if type(data) is str:
        return data
    raise expected("text", data)


def _flag(data: object) -> bool:
    if type(data) is bool:
        return data
    raise expected("true or false", data)


def _number(data: object) -> float:
    if type(data) is not int and not (type(data) is float and math.isfinite(data)):
        raise expected("a number", data)
    if not -LARGEST <= data <= LARGEST:
        raise expected("a number below 2^63", data)
    return data


def whole_number(data: object) -> int:
    """Read a whole number, which may be written as 1024.0."""
    if type(data) is int or (type(data) is float and data.is_integer()):
        return int(_number(data))
    raise expected("a whole number", data)


def _choice_reader(choices: tuple[object, ...]) -> Reader:
    def read_choice(data: object) -> object:
        if data not in choices:
            raise expected(" or ".join(map(describe, choices)), data)
        return data

    return read_choice


def _union_reader(hints: tuple[Any, ...]) -> Reader:
    options = [reader(hint) for hint in hints if hint is not types.NoneType]

    def read_union(data: object) -> object:
        if data is None and types.NoneType in hints:
            return None
        errors = []
        for option in options:
            try:
                return option(data)
            except InputError as error:
                errors.append(error)
        if deeper := [error for error in errors if error.place]:
            raise deeper[0]
        kinds = (error.cause.removeprefix("expected ").partition(", found ")[0] for error in errors)
        raise errors[0] if len(errors) == 1 else expected(" or ".join(kinds), data)

    return read_union


def _sequence_reader(read_item: Reader) -> Reader:
    def read_sequence(data: object) -> tuple[object, ...]:
        if not isinstance(data, list | tuple):
            raise expected("a list", data)
        items: list[object] = []
        try:
            for item in data:
                items.append(read_item(item))  # on a fault, its length is the place
        except InputError as error:
            raise nested_in(error, len(items)) from None
        return tuple(items)

    return read_sequence


def _bulk_reader(cls: type[Any]) -> Reader:
    one_by_one, hints = _sequence_reader(_record_reader(cls)), typing.get_type_hints(cls)

    def read_records(data: object) -> object:
        if type(data) is not list or len(data) < _WORTH_READING_IN_BULK:
            return one_by_one(data)
        return read_columns(cls, field_readers(cls), hints, data) or one_by_one(data)

    return read_records


def mapping_reader(read_item: Reader) -> Reader:
    """Return a reader of tables whose values `read_item` reads."""

    def read_mapping(data: object) -> Mapping[str, object]:
        items = {}
        for key, item in _table(data).items():
            try:
                items[_text(key)] = read_item(item)
            except InputError as error:
                raise nested_in(error, str(key)) from None
        return frozen(items)

    return read_mapping


def _record_reader(cls: type[Any]) -> Reader:
    readers = field_readers(cls)
    required = {field.alias for field in attrs.fields(cls) if field.init and field.default is attrs.NOTHING}

    def read_record(data: object) -> object:
        if type(data) is cls:
            return data
        fields = read_fields(readers, data)
        if not required <= fields.keys():
            raise InputError(f"{min(required - fields.keys())!r} is missing")
        try:
            return cls(**fields)
        except InputError:
            raise
        except ValueError as error:  # from one of attrs' own validators
            raise InputError(str(error.args[0])) from None

    return read_record


_SIMPLE: dict[object, Reader] = {
    str: _text,
    bool: _flag,
    int: whole_number,
    float: _number,
    Any: lambda data: data,
    object: lambda data: data,
}


def register(cls: type, read_one: Reader) -> None:
    """Give a class that is not of attrs a plain form."""
    _SIMPLE[cls] = read_one
