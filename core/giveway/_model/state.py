"""What the engine remembers between rounds."""

from collections.abc import Iterator, Mapping
from typing import Any, Literal

import attrs

from giveway._base.errors import InputError
from giveway._base.frozen import EMPTY
from giveway._base.plain import read_versioned, write
from giveway._model.entities import Container
from giveway._model.proposals import Terms
from giveway._model.reason import Reason
from giveway._model.resource import Resource

Phase = Literal["warned", "killable", "kill"]


@attrs.frozen(kw_only=True)
class Mark:
    """What stands against one container, known by its id and its `started`.

    It was first warned at `warned` and is due at `kill_at`. `killed` is when its kill was ordered.
    """

    container: str
    started: float
    app: str
    queue: str
    size: Resource
    reserved: bool = False
    phase: Phase
    warned: float
    kill_at: float
    killed: float | None = None

    def is_of(self, container: Container | None) -> bool:
        """A job that was restarted under the same id inherits no mark."""
        return container is not None and (container.started, container.app) == (self.started, self.app)


@attrs.frozen
class Hold:
    """Room on a node that is kept for `count` containers of `size`.

    It is for one `app` and `request`, or if they are None, for any app that was owed when the room was
    taken. It `expires` some time after its last victim is gone.
    """

    node: str
    size: Resource
    count: int = 1
    app: str | None = None
    request: str | None = None
    expires: float | None = None


@attrs.frozen
class Order:
    """A pick that stands: its victims that are still there, and the room that it holds."""

    plugin: str
    reason: Reason
    picked: float
    marks: tuple[Mark, ...] = ()
    holds: tuple[Hold, ...] = ()
    claimant: str | None = None
    not_before: float | None = None


@attrs.frozen(eq=False)
class Cause:
    """What the orders of one claim have in common."""

    kind: str
    terms: Terms
    claimants: tuple[str, ...]
    confined: bool = False


@attrs.frozen
class Case:
    cause: Cause = attrs.field(eq=attrs.astuple)
    orders: tuple[Order, ...]


@attrs.frozen
class State:
    """The engine's warnings, holds and plugins' memories. Pass it to the next round, and save it first.

    It is opaque. Its plain form has a version, and later releases read it.
    """

    _version: int = 1
    _cases: tuple[Case, ...] = ()
    # The claimants' containers on each held node, by which new ones are known to have used the hold.
    _residents: Mapping[str, tuple[str, ...]] = EMPTY
    _memories: Mapping[str, Mapping[str, str | bool | float | None]] = EMPTY

    @classmethod
    def from_plain(cls, data: object) -> "State":
        """Read what `to_plain` gave."""
        if isinstance(data, Mapping) and "nodes" in data:
            raise InputError("this is a cluster's state file, not a saved state of the engine")
        return read_versioned(cls, data)

    def to_plain(self) -> dict[str, Any]:
        """Return the state, ready for `json.dump`."""
        cases = tuple(Case(case.cause, tuple(map(_spelled_out, case.orders))) for case in self._cases)
        return {"version": self._version, **write(attrs.evolve(self, cases=cases))}

    def _marks(self) -> Iterator[Mark]:
        return (mark for case in self._cases for order in case.orders for mark in order.marks)


def _spelled_out(order: Order) -> Order:
    reason = order.reason
    return attrs.evolve(order, reason=Reason(reason.code, str(reason), settings=tuple(reason.settings)))
