"""Reads a long list of records one column at a time, which takes a third as long as one by one."""

import math
from collections import deque
from collections.abc import Callable, Mapping, Sequence
from itertools import chain, repeat
from types import NoneType
from typing import Any

import attrs

from giveway._base.errors import LARGEST, InputError


def read_columns(
    cls: type[Any], readers: Mapping[str, Callable[[Any], Any]], hints: Mapping[str, Any], rows: Sequence[Any]
) -> tuple[object, ...] | None:
    """Return the records, or None if anything is wrong: reading them one by one then names the place.

    `cls` must have slots, no validators or factories, and only converters that leave read values alone.
    """
    if set(map(type, rows)) != {dict} or not (written := set().union(*rows)) <= readers.keys():
        return None
    records = tuple(map(object.__new__, repeat(cls, len(rows))))
    for field in attrs.fields(cls):
        column = list(map(dict.get, rows, repeat(field.name))) if field.name in written else [None]
        try:
            column = _read(column, field, hints[field.name], readers[field.name])
        except InputError:
            return None
        values = column if field.name in written else repeat(column[0])
        deque(map(getattr(cls, field.name).__set__, records, values), maxlen=0)
    return records


def _read(
    column: list[Any], field: "attrs.Attribute[Any]", hint: Any, read: Callable[[Any], Any]
) -> list[Any]:
    kinds = set(map(type, column))
    if NoneType in kinds and field.default is attrs.NOTHING:
        raise InputError("missing")
    if _needs_no_conversion(column, kinds, hint):
        # Equal names become one object. That saves memory, and a round looks them up much faster.
        return list(map(dict[str, str]().setdefault, column, column)) if hint is str else column
    if kinds == {dict} and set(map(type, chain.from_iterable(map(dict.values, column)))) == {int}:
        # A cluster has few distinct sizes.
        keys = list(map(tuple, map(dict.items, column)))
        distinct = {key: read(dict(key)) for key in set(keys)}
        return list(map(distinct.__getitem__, keys))
    default = field.default
    return [default if item is None else read(item) for item in column]


def _needs_no_conversion(column: list[Any], kinds: set[type], hint: Any) -> bool:
    if hint is float and kinds <= {int, float}:
        return min(column) >= -LARGEST and max(column) <= LARGEST and math.isfinite(sum(column))
    return hint is str and kinds == {str}
