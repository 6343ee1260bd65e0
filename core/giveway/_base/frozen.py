"""Helpers for frozen values: a mapping that can be a field of one, and a quick changed copy."""

import functools
import operator
from collections.abc import Callable, Mapping
from typing import Any, NoReturn, TypeVar

import attrs

T = TypeVar("T")


class _FrozenDict(dict[Any, Any]):
    """Unlike `MappingProxyType`, this can be hashed and pickled."""

    __slots__ = ()

    def _refuse(self, *args: object, **kwargs: object) -> NoReturn:
        raise TypeError("this mapping is read-only")

    __setitem__ = __delitem__ = __ior__ = clear = pop = popitem = setdefault = update = _refuse

    def __hash__(self) -> int:  # type: ignore[override]
        return hash(frozenset(self.items()))

    def __reduce__(self) -> tuple[Any, ...]:
        return _FrozenDict, (dict(self),)


EMPTY: Mapping[Any, Any] = _FrozenDict()


def frozen(mapping: Mapping[str, Any]) -> Mapping[str, Any]:
    """Return a read-only copy of a mapping, or the mapping itself if it is one already."""
    return mapping if type(mapping) is _FrozenDict else _FrozenDict(mapping)


def replaced(value: T, **changes: object) -> T:
    """Do as `attrs.evolve` for a class with slots, but faster, as nothing is converted or validated."""
    cls: type = type(value)
    copy: T = object.__new__(cls)
    read_all, setters = _slots_of(cls)
    for setter, field in zip(setters.values(), read_all(value), strict=False):
        setter(copy, field)
    for name, field in changes.items():
        setters[name](copy, field)
    return copy


@functools.cache
def _slots_of(cls: type) -> tuple[Callable[[object], tuple[object, ...]], dict[str, Any]]:
    """Return a function that reads all the fields of a class, and by name one that sets each."""
    names = [field.name for field in attrs.fields(cls)]
    return operator.attrgetter(*names), {name: getattr(cls, name).__set__ for name in names}
