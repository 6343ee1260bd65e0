"""What a host says about its cluster. Times are seconds; a higher priority is more important."""

import functools
from collections.abc import Iterable, Mapping
from typing import Any, ClassVar

import attrs

from giveway._base.errors import InputError, describe, nested_in
from giveway._base.frozen import EMPTY, frozen
from giveway._base.plain import read
from giveway._model.resource import Resource

ROOT = "root"
DEEPEST = 32
LARGEST_COUNT = 10**15


@functools.lru_cache(maxsize=16384)
def lineage(queue: str) -> tuple[str, ...]:
    """Return a queue's name and those of its ancestors, upwards."""
    parts = queue.split(".", DEEPEST)
    if len(parts) > DEEPEST:
        raise InputError(f"queues nest at most {DEEPEST} deep")
    return tuple(".".join(parts[:depth]) for depth in range(len(parts), 0, -1))


def _size(amounts: Mapping[str, int]) -> Resource:
    if type(amounts) is Resource and amounts.positive() is amounts:
        return amounts
    return read(Resource, amounts)


def _labels(labels: Mapping[str, str]) -> Mapping[str, str]:
    return labels if labels is EMPTY else frozen(labels)


def names(given: Iterable[str]) -> tuple[str, ...]:
    """Return names as a tuple. A single string is one name, and not its letters."""
    return (given,) if isinstance(given, str) else tuple(given)


def _countable(_: object, field: "attrs.Attribute[Any]", count: int) -> None:
    if type(count) is not int or not 0 <= count <= LARGEST_COUNT:
        raise InputError(f"expected a whole number from 0 to 10^15, found {describe(count)}", field.name)


def not_negative(_: object, field: "attrs.Attribute[Any]", number: float | None) -> None:
    """Refuse a negative number. This is a validator for attrs."""
    if number is not None and not number >= 0:
        raise InputError(f"expected 0 or more, found {describe(number)}", field.name)


@attrs.frozen
class Node:
    """A machine. On one that is not `schedulable`, containers run on but nothing new starts."""

    id: str
    capacity: Resource = attrs.field(converter=_size)
    rack: str = attrs.field(default="", kw_only=True)
    partition: str = attrs.field(default="", kw_only=True)
    schedulable: bool = attrs.field(default=True, kw_only=True)
    labels: Mapping[str, str] = attrs.field(default=EMPTY, converter=_labels, kw_only=True)


@attrs.frozen
class Request:
    """An app's wish for `count` more containers of one size.

    It prefers `nodes` and `racks`, and with `strict` runs nowhere else. Its `id` is its position in the
    app unless given, and should stay the same from round to round.
    """

    size: Resource = attrs.field(converter=_size)
    count: int = attrs.field(default=1, validator=_countable)
    id: str = attrs.field(default="", kw_only=True)
    priority: int = attrs.field(default=0, kw_only=True)
    partition: str = attrs.field(default="", kw_only=True)
    master: bool = attrs.field(default=False, kw_only=True)
    nodes: tuple[str, ...] = attrs.field(default=(), converter=names, kw_only=True)
    racks: tuple[str, ...] = attrs.field(default=(), converter=names, kw_only=True)
    strict: bool = attrs.field(default=False, kw_only=True)
    labels: Mapping[str, str] = attrs.field(default=EMPTY, converter=_labels, kw_only=True)


def _numbered(requests: Iterable[Request]) -> tuple[Request, ...]:
    """Give each request without an id its position as one, and refuse an id that is used twice."""
    if type(requests) is tuple and len(requests) == 1 and requests[0].id:
        return requests
    by_id: dict[str, Request] = {}
    for position, given in enumerate(requests):
        request = given if given.id else attrs.evolve(given, id=str(position))
        if request.id in by_id:
            raise nested_in(InputError(f"the id {describe(request.id)} is used twice"), "requests", position)
        by_id[request.id] = request
    return tuple(by_id.values())


@attrs.frozen
class App:
    """A job in a leaf queue: the owner of containers and of requests for more.

    It makes progress only with at least `gang` containers, and a killed one needs `restart` seconds to
    get going again. `duration` is the most seconds that a run is declared to take. If it is `elastic`, the
    containers beyond its `gang` can go without losing work, and each costs only the `restart`.
    """

    id: str
    queue: str = attrs.field()
    requests: tuple[Request, ...] = attrs.field(default=(), converter=_numbered)
    user: str = attrs.field(default="", kw_only=True)
    priority: int = attrs.field(default=0, kw_only=True)
    submitted: float = attrs.field(default=0, kw_only=True)
    gang: int = attrs.field(default=0, validator=_countable, kw_only=True)
    restart: float = attrs.field(default=0, validator=not_negative, kw_only=True)
    duration: float | None = attrs.field(default=None, validator=not_negative, kw_only=True)
    elastic: bool = attrs.field(default=False, kw_only=True)
    labels: Mapping[str, str] = attrs.field(default=EMPTY, converter=_labels, kw_only=True)

    @queue.validator
    def _not_too_deep(self, _: object, queue: str) -> None:
        try:
            lineage(queue)
        except InputError as error:
            raise nested_in(error, "queue") from None


@attrs.frozen
class Container:
    """Room on one node that an app holds.

    `partition` is the one that it asked for, if not its node's. A `reserved` one keeps a place but does
    not run yet. Work done before `checkpointed` survives a kill. One that is `stopping` is already on
    its way out, and should be gone by that time. One that is `ready` has saved its work, so a kill need not
    wait for it.
    """

    _comes_in_bulk: ClassVar[bool] = True  # so `plain_columns` may make it without `__init__`

    id: str
    app: str
    node: str
    size: Resource = attrs.field(converter=_size)
    started: float = attrs.field(default=0, kw_only=True)
    priority: int = attrs.field(default=0, kw_only=True)
    master: bool = attrs.field(default=False, kw_only=True)
    partition: str | None = attrs.field(default=None, kw_only=True)
    reserved: bool = attrs.field(default=False, kw_only=True)
    checkpointed: float | None = attrs.field(default=None, kw_only=True)
    next_checkpoint: float | None = attrs.field(default=None, kw_only=True)
    stopping: float | None = attrs.field(default=None, kw_only=True)
    ready: bool = attrs.field(default=False, kw_only=True)
    labels: Mapping[str, str] = attrs.field(default=EMPTY, converter=_labels, kw_only=True)


def running(containers: Iterable[Container]) -> list[Container]:
    """Return the containers that are neither reserved nor stopping."""
    return [each for each in containers if not each.reserved and each.stopping is None]
