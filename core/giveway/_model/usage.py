"""Totals of containers and requests, and the accounts that they count towards."""

import functools
from collections.abc import Iterable

import attrs

from giveway._model.entities import App, Container, lineage
from giveway._model.resource import NOTHING, Resource

Account = tuple[str, ...]


@attrs.frozen
class Usage:
    """The totals of an app, a user or a queue in one partition.

    `used` is of running containers, and `masters` is the part of it that masters hold. `asked` is of
    requests, which still count what is `reserved` for them.
    """

    used: Resource = NOTHING
    masters: Resource = NOTHING
    reserved: Resource = NOTHING
    asked: Resource = NOTHING

    @property
    def held(self) -> Resource:
        """What is used or reserved."""
        return self.used if self.reserved is NOTHING else self.used + self.reserved

    def __add__(self, other: "Usage") -> "Usage":
        if other is UNUSED:
            return self
        if self is UNUSED:
            return other
        # Most changes are to one total, and a call costs more than a test.
        return Usage(
            self.used if other.used is NOTHING else self.used + other.used,
            self.masters if other.masters is NOTHING else self.masters + other.masters,
            self.reserved if other.reserved is NOTHING else self.reserved + other.reserved,
            self.asked if other.asked is NOTHING else self.asked + other.asked,
        )

    def __sub__(self, other: "Usage") -> "Usage":
        used = self.used if other.used is NOTHING else self.used - other.used
        masters = self.masters if other.masters is NOTHING else self.masters - other.masters
        reserved = self.reserved if other.reserved is NOTHING else self.reserved - other.reserved
        asked = self.asked if other.asked is NOTHING else self.asked - other.asked
        if used is masters is reserved is asked is NOTHING:
            return UNUSED
        return Usage(used, masters, reserved, asked)


UNUSED = Usage()


def with_container(usage: Usage, container: Container) -> Usage:
    """Return the totals with one more container."""
    size = container.size
    if container.reserved:
        return Usage(usage.used, usage.masters, usage.reserved + size, usage.asked)
    masters = usage.masters + size if container.master else usage.masters
    return Usage(usage.used + size, masters, usage.reserved, usage.asked)


def usage_of(containers: Iterable[Container]) -> Usage:
    """Add up some containers."""
    used, masters, reserved = [], [], []
    for container in containers:
        if container.reserved:
            reserved.append(container.size)
        else:
            used.append(container.size)
            if container.master:
                masters.append(container.size)
    return Usage(total_of(used), total_of(masters), total_of(reserved))


def total_of(sizes: list[Resource]) -> Resource:
    """Add up some sizes. Most lists have one or none, which needs no arithmetic."""
    if len(sizes) > 1:
        return Resource.sum(sizes)
    return sizes[0] if sizes else NOTHING


def accounts(app: App, partition: str) -> tuple[Account, ...]:
    """List every total that a container or a request of `app` counts towards."""
    return (
        ("app", app.id, partition),
        ("user", app.queue, app.user, partition),
        *_of_queues(app.queue, partition),
    )


@functools.lru_cache(maxsize=16384)
def _of_queues(leaf: str, partition: str) -> tuple[Account, ...]:
    return tuple(("queue", queue, partition) for queue in lineage(leaf))
