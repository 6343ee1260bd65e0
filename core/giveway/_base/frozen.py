"""A mapping that can be a field of a frozen value."""

from collections.abc import Mapping
from typing import Any, NoReturn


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
