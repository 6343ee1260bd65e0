"""Amounts of named dimensions."""

import functools
from collections.abc import Collection, ItemsView, Iterable, Iterator, KeysView, Mapping, ValuesView
from typing import Any

from giveway._base.errors import InputError, describe
from giveway._base.plain import expected, mapping_reader, register, whole_number


# Every round does this arithmetic many thousand times, so it is in plain loops: for so few
# dimensions they take half as long as `all`, `min` or a comprehension.
class Resource(Mapping[str, int]):
    """Whole amounts of any dimensions, such as `Resource(gpu=2, memory=4096)`.

    It is immutable. A missing dimension is 0 and zeros are not stored, so nothing at all is false.
    `+`, `-` and `* int` go dimension by dimension, as do `&` (the lesser) and `|` (the greater).
    """

    __slots__ = ("_amounts", "_hash")
    _amounts: dict[str, int]
    _hash: int

    def __init__(self, amounts: Mapping[str, int] | None = None, /, **more: int) -> None:
        given = {**(amounts or {}), **more} if more or amounts is None else amounts
        self._amounts = kept = {}
        for name, amount in given.items():
            if type(name) is not str or type(amount) is not int:
                raise InputError(
                    f"a resource maps names to whole numbers, not {name!r} to {describe(amount)}"
                )
            if amount:
                kept[name] = amount

    @staticmethod
    def sum(resources: Iterable["Resource"]) -> "Resource":
        """Add up any number of resources."""
        total: dict[str, int] = {}
        for resource in resources:
            for name, amount in resource._amounts.items():
                total[name] = total.get(name, 0) + amount
        return Resource(total) if 0 in total.values() else _unchecked(total)

    def fits(self, room: "Resource") -> bool:
        """Say whether `room` has enough of every dimension that this asks for."""
        available = room._amounts
        for name, amount in self._amounts.items():  # noqa: SIM110
            if amount > available.get(name, 0):
                return False
        return True

    def times_in(self, room: "Resource", most: int) -> int:
        """Count how many of this fit in `room`, up to `most`."""
        for name, amount in self._amounts.items():
            if (times := room._amounts.get(name, 0) // amount) < most:
                most = times
        return most if most > 0 else 0

    def helps(self, lack: "Resource") -> bool:
        """Say whether this has some of a dimension in which `lack` is positive."""
        lacking = lack._amounts
        for name in self._amounts:  # noqa: SIM110
            if lacking.get(name, 0) > 0:
                return True
        return False

    def positive(self) -> "Resource":
        """Return this with negative amounts raised to 0."""
        kept = {}
        for name, amount in self._amounts.items():
            if amount > 0:
                kept[name] = amount
        return self if len(kept) == len(self._amounts) else _unchecked(kept)

    def only(self, dimensions: Collection[str]) -> "Resource":
        """Return this without any other dimension."""
        kept = {}
        for name, amount in self._amounts.items():
            if name in dimensions:
                kept[name] = amount
        return self if len(kept) == len(self._amounts) else _unchecked(kept)

    def beyond(self, room: "Resource") -> "Resource":
        """Return how much `room` lacks for this to fit."""
        available, lack = room._amounts, {}
        for name, amount in self._amounts.items():
            if (missing := amount - available.get(name, 0)) > 0:
                lack[name] = missing
        if not lack:
            return NOTHING
        result = _new(Resource)  # as in `_unchecked`
        result._amounts = lack
        return result

    def dominant_share(self, total: Mapping[str, int]) -> float:
        """Return the largest fraction of `total` that this is, in the dimensions that `total` has."""
        amounts, largest = self._amounts, None
        for name, whole in total.items():
            if whole:
                share = amounts.get(name, 0) / whole
                if largest is None or share > largest:
                    largest = share
        return largest or 0.0

    def __add__(self, other: "Resource") -> "Resource":
        if not other._amounts:
            return self
        if not self._amounts:
            return other
        amounts = self._amounts.copy()
        for name, amount in other._amounts.items():
            if total := amounts.get(name, 0) + amount:
                amounts[name] = total
            else:
                del amounts[name]
        if not amounts:
            return NOTHING
        result = _new(Resource)  # as in `_unchecked`
        result._amounts = amounts
        return result

    def __sub__(self, other: "Resource") -> "Resource":
        if not other._amounts:
            return self
        amounts = self._amounts.copy()
        for name, amount in other._amounts.items():
            if rest := amounts.get(name, 0) - amount:
                amounts[name] = rest
            else:
                del amounts[name]
        if not amounts:
            return NOTHING
        result = _new(Resource)  # as in `_unchecked`
        result._amounts = amounts
        return result

    def __mul__(self, times: int) -> "Resource":
        if type(times) is not int:
            return NotImplemented
        if times == 1:
            return self
        return _unchecked({name: amount * times for name, amount in self._amounts.items()} if times else {})

    def __and__(self, other: "Resource") -> "Resource":
        mine, theirs, lesser = self._amounts, other._amounts, {}
        names = mine if mine.keys() == theirs.keys() else mine | theirs
        for name in names:
            a, b = mine.get(name, 0), theirs.get(name, 0)
            if low := a if a < b else b:
                lesser[name] = low
        return self if lesser == mine else _unchecked(lesser)

    def __or__(self, other: "Resource") -> "Resource":
        mine, theirs, greater = self._amounts, other._amounts, {}
        names = mine if mine.keys() == theirs.keys() else mine | theirs
        for name in names:
            a, b = mine.get(name, 0), theirs.get(name, 0)
            if high := a if a > b else b:
                greater[name] = high
        return self if greater == mine else _unchecked(greater)

    def __getitem__(self, name: str) -> int:
        return self._amounts.get(name, 0)

    def get(self, name: str, default: Any = None) -> Any:
        return self._amounts.get(name, default)

    def __contains__(self, name: object) -> bool:
        return name in self._amounts

    def __iter__(self) -> Iterator[str]:
        return iter(self._amounts)

    def __len__(self) -> int:
        return len(self._amounts)

    def keys(self) -> KeysView[str]:
        return self._amounts.keys()

    def items(self) -> ItemsView[str, int]:
        return self._amounts.items()

    def values(self) -> ValuesView[int]:
        return self._amounts.values()

    def __eq__(self, other: object) -> bool:
        if type(other) is Resource:
            return self._amounts == other._amounts
        if isinstance(other, Mapping):
            return self._amounts == {name: amount for name, amount in other.items() if amount != 0}
        return NotImplemented

    def __hash__(self) -> int:
        try:
            return self._hash
        except AttributeError:
            self._hash = hash(frozenset(self._amounts.items()))
            return self._hash

    def __reduce__(self) -> tuple[type["Resource"], tuple[dict[str, int]]]:
        # The cached hash is of this process alone.
        return Resource, (self._amounts,)

    def __repr__(self) -> str:
        return f"Resource({dict(sorted(self.items()))})"

    def __str__(self) -> str:
        return ", ".join(f"{name}={amount}" for name, amount in sorted(self.items())) or "nothing"


_new = object.__new__


def _unchecked(amounts: dict[str, int]) -> Resource:
    """Wrap amounts that are known to be whole and not zero, without copying them."""
    if not amounts:
        return NOTHING
    resource = _new(Resource)
    resource._amounts = amounts
    return resource


NOTHING = Resource()


def _read_amount(data: object) -> int:
    if (amount := whole_number(data)) < 0:
        raise expected("an amount of 0 or more", data)
    return amount


def _read_resource(data: object) -> Resource:
    if type(data) is dict and all(type(amount) is int for amount in data.values()):
        return _shared_resource(tuple(data.items()))
    return Resource(_read_amounts(data))


@functools.lru_cache(maxsize=4096)
def _shared_resource(items: tuple[tuple[str, int], ...]) -> Resource:
    """Read a size once and share it, since a cluster has few distinct sizes."""
    return Resource(_read_amounts(dict(items)))


def _read_amounts(data: object) -> Mapping[str, int]:
    amounts: Mapping[str, int] = mapping_reader(lambda item: 0 if item is None else _read_amount(item))(data)
    return amounts


register(Resource, _read_resource)
