"""What the engine remembers between rounds."""

from collections.abc import Mapping
from typing import Any, Literal

import attrs

from giveway._base.errors import InputError
from giveway._base.frozen import EMPTY
from giveway._base.plain import read_versioned, write
from giveway._model.entities import Container
from giveway._model.proposals import Terms
from giveway._model.reason import Reason
from giveway._model.resource import NOTHING, Resource

Phase = Literal["warned", "killable", "kill"]

MOVE = "giveway.move"
"""The kind of claim under which room is held for a container that has moved."""


@attrs.frozen(kw_only=True)
class Mark:
    """The record of one victim, which is known by its id and its `started`.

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
        """Say whether this marks a container. One that was restarted under the same id inherits no mark."""
        return container is not None and container.started == self.started and container.app == self.app


@attrs.frozen
class Hold:
    """Room on a node that is kept for `count` containers of `size`.

    It is for one `app` and `request`, or if they are None, for any app that was owed when the room was
    taken. With an `app` alone, it is for the replacement of a container that moves, which is not asked for
    yet. It `expires` some time after its last victim is gone.
    """

    node: str
    size: Resource
    count: int = 1
    app: str | None = None
    request: str | None = None
    expires: float | None = None


@attrs.frozen(eq=False)
class ClaimKey:
    """What is kept of a claim for its preemptions: its kind and terms, and the apps that it was for."""

    kind: str
    terms: Terms
    claimants: tuple[str, ...]
    confined: bool = False
    whole_apps: bool = False  # a master's whole app counts as taken with it


@attrs.frozen
class SavedPreemption:
    """An accepted pick: the marks of its victims that have not gone yet, and the room that it holds."""

    plugin: str
    reason: Reason
    picked: float
    marks: tuple[Mark, ...] = ()
    holds: tuple[Hold, ...] = ()
    claimant: str | None = None
    not_before: float | None = None
    other_reasons: Mapping[str, Reason] = EMPTY  # by app, for victims whose source has another reason
    moves: Mapping[str, Hold] = EMPTY  # by container: the room for its replacement


@attrs.frozen
class SavedClaim:
    """The preemptions that one claim led to."""

    key: ClaimKey = attrs.field(eq=attrs.astuple, alias="cause")
    preemptions: tuple[SavedPreemption, ...] = attrs.field(alias="orders")


@attrs.frozen
class Backoff:
    """The record of an app for which others were killed.

    `undone` counts how often it was then killed itself. If it `is_served`, that has not happened since others
    were last killed for it. `since` is when `is_served` last changed, and `running_since` is when the app
    first ran after that. `level` is what it was to hold once its latest claim was met.
    """

    since: float
    undone: int = 0
    is_served: bool = True
    running_since: float | None = None
    level: Resource = NOTHING


@attrs.frozen
class SavedState:
    """The contents of a `State`. The fields' names here, or their aliases, are the stored format."""

    version: int = 1
    claims: tuple[SavedClaim, ...] = attrs.field(default=(), alias="cases")
    # The claimants' containers on each held node. Any other of theirs is new, and has used the hold.
    residents: Mapping[str, tuple[str, ...]] = EMPTY
    memories: Mapping[str, Mapping[str, str | bool | float | None]] = EMPTY
    backoffs: Mapping[str, Backoff] = EMPTY  # by app
    moved: Mapping[str, tuple[Hold, ...]] = EMPTY  # by claimant: where containers have moved for it

    def marks(self) -> dict[str, Mark]:
        """Return all marks, by the id of their container."""
        return {
            mark.container: mark
            for claim in self.claims
            for preemption in claim.preemptions
            for mark in preemption.marks
        }


@attrs.frozen
class State:
    """The engine's warnings, holds and plugins' memories. Pass it to the next round, and save it first.

    It is opaque. Its plain form has a version, and later releases read it.
    """

    _saved: SavedState = SavedState()

    @classmethod
    def from_plain(cls, data: object) -> "State":
        """Read what `to_plain` gave."""
        if isinstance(data, Mapping) and "nodes" in data:
            raise InputError("this is a cluster's state file, not a saved state of the engine")
        return cls(read_versioned(SavedState, data))

    def to_plain(self) -> dict[str, Any]:
        """Return the state, ready for `json.dump`."""
        claims = tuple(
            SavedClaim(claim.key, tuple(map(_with_reason_as_text, claim.preemptions)))
            for claim in self._saved.claims
        )
        return {"version": self._saved.version, **write(attrs.evolve(self._saved, cases=claims))}


def contents_of(state: State) -> SavedState:
    """Return what a state hides from hosts."""
    return state._saved  # noqa: SLF001


def _with_reason_as_text(preemption: SavedPreemption) -> SavedPreemption:
    """Fill in the templates of a preemption's reasons, since their facts may have no plain form."""

    def as_text(reason: Reason) -> Reason:
        return Reason(reason.code, str(reason), settings=reason.settings)

    others = {app: as_text(reason) for app, reason in preemption.other_reasons.items()}
    return attrs.evolve(preemption, reason=as_text(preemption.reason), other_reasons=others)
