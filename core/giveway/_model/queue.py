"""A queue as it is written in a policy."""

import re
from collections.abc import Mapping
from fractions import Fraction
from typing import Any

import attrs

from giveway._base.errors import InputError, describe, nested_in
from giveway._base.frozen import EMPTY, frozen
from giveway._model.entities import ROOT, lineage, not_negative
from giveway._model.resource import Resource

Written = str | Mapping[str, int | str] | None

PATTERNS = frozenset(["*", "**"])

_PERCENT = re.compile(r"(\d{1,20}(\.\d{0,30})?|\.\d{1,30})(e-?\d\d?)? ?%", re.ASCII)


def _frozen_amount(written: Written) -> Written:
    return frozen(written) if isinstance(written, Mapping) else written


def _check_amount(_: object, field: "attrs.Attribute[Any]", written: Written) -> None:
    if written is None or _is_percent(written):
        return
    if not isinstance(written, Mapping):
        raise InputError(
            f'expected a percentage such as "40%", or amounts, found {describe(written)}', field.name
        )
    for dimension, amount in written.items():
        if not (type(amount) is int and amount >= 0) and not _is_percent(amount):
            error = InputError(f"expected 0 or more, or a percentage, found {describe(amount)}")
            raise nested_in(error, field.name, dimension)


def _is_percent(value: object) -> bool:
    return isinstance(value, str) and _PERCENT.fullmatch(value) is not None


def _amounts(written: Written, whole: Mapping[str, int]) -> dict[str, int]:
    parts = dict.fromkeys(whole, written) if isinstance(written, str) else written or {}
    return {
        dimension: whole.get(dimension, 0) * Fraction(part[:-1]) // 100 if isinstance(part, str) else part
        for dimension, part in parts.items()
    }


def _percentages(written: Written) -> Written:
    if not isinstance(written, Mapping):
        return written
    return {dimension: part for dimension, part in written.items() if isinstance(part, str)}


@attrs.frozen
class Allotment:
    """What is written for a queue in one partition: each an amount, a percentage, or absent."""

    guarantee: Written = attrs.field(default=None, converter=_frozen_amount, validator=_check_amount)
    limit: Written = attrs.field(default=None, converter=_frozen_amount, validator=_check_amount)
    weight: float | None = attrs.field(default=None, validator=not_negative)

    def guarantee_of(self, whole: Mapping[str, int]) -> dict[str, int]:
        """Return the dimensions that the guarantee names, with percentages of `whole` rounded down."""
        return _amounts(self.guarantee, whole)

    def limit_of(self, whole: Mapping[str, int]) -> dict[str, int]:
        """Return the dimensions that the limit names, with percentages of `whole` rounded down."""
        return _amounts(self.limit, whole)


@attrs.frozen
class Queue:
    """A branch or a leaf of the policy, named by its path, such as `root.research.vision`.

    `guarantee` and `limit` are amounts (`{"gpu": 8}`) or a percentage of the parent's (`"25%"`).
    `grace` is the seconds from the warning of a victim in it to the kill, whatever the engine or a claim
    says. That and `preemptable` are the parent's unless given. `options` has a table for each plugin that is
    to treat this queue differently. A name that ends in `.*` is the pattern for leaves that are not listed,
    and one that ends in `.**` also makes the parents that they need.
    """

    name: str = attrs.field()
    guarantee: Written = attrs.field(default=None, converter=_frozen_amount, validator=_check_amount)
    limit: Written = attrs.field(default=None, converter=_frozen_amount, validator=_check_amount)
    weight: float = attrs.field(default=1, validator=not_negative, kw_only=True)
    preemptable: bool | None = attrs.field(default=None, kw_only=True)
    grace: float | None = attrs.field(default=None, validator=not_negative, kw_only=True)
    partitions: Mapping[str, Allotment] = attrs.field(default=EMPTY, converter=frozen, kw_only=True)
    options: Mapping[str, Mapping[str, Any]] = attrs.field(
        default=EMPTY, converter=frozen, kw_only=True, hash=False
    )

    @name.validator
    def _is_a_path(self, _: object, name: str) -> None:
        if lineage(name)[-1] != ROOT:
            raise InputError(f"a queue's name begins with {ROOT!r}, as in {describe(f'{ROOT}.{name}')}")
        parts = name.split(".")
        if "" in parts or not PATTERNS.isdisjoint(parts[:-1]):
            raise InputError("no part of a queue's name may be empty, and only the last may be '*' or '**'")

    @property
    def parent(self) -> str:
        """The parent's name; empty for the root."""
        return self.name.rpartition(".")[0]

    def allotment(self, partition: str) -> Allotment:
        """Return what applies in a partition. Percentages apply in all, amounts in the default one."""
        own = self.partitions.get(partition)
        if partition:
            guarantee, limit = _percentages(self.guarantee), _percentages(self.limit)
        else:
            guarantee, limit = self.guarantee, self.limit
        if own is None:
            return Allotment(guarantee, limit, self.weight)
        return Allotment(
            guarantee if own.guarantee is None and own.weight is None else own.guarantee,
            limit if own.limit is None else own.limit,
            self.weight if own.weight is None else own.weight,
        )


@attrs.frozen
class Quota:
    """A queue's guarantee and limit in one partition, as they are in force.

    A dimension that the guarantee does not name does not count; one that the limit does not name has
    no limit. `steady` is what the queue would get if all were busy, where that is not its guarantee.
    """

    guarantee: Mapping[str, int] = attrs.field(default=EMPTY, converter=frozen)
    limit: Mapping[str, int] = attrs.field(default=EMPTY, converter=frozen)
    steady: Resource | None = None
