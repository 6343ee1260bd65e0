"""What a plugin says to the engine when it adds to the policy of an entitlement."""

from collections.abc import Iterable, Sequence
from typing import Any

import attrs
from attrs import validators

from giveway._base.errors import LARGEST
from giveway._model.reason import Reason
from giveway._model.start import Place

_TEXT = validators.instance_of(str)
_REASON = validators.instance_of(Reason)
_NUMBER: Any = validators.instance_of((int, float))


def _node_ids(nodes: Iterable[str]) -> frozenset[str]:
    if isinstance(nodes, str):
        raise TypeError("a Domain takes a collection of the ids of nodes, and not one id")
    return frozenset(nodes)


def _places(places: Iterable[Place]) -> tuple[Place, ...]:
    return tuple(places)


@attrs.frozen
class Weight:
    """Scales a queue's part of the room that its siblings and it use beyond their guarantees.

    The `reason` is added to that of each victim and each waiting app in or below the queue.
    """

    queue: str = attrs.field(validator=_TEXT)
    factor: float = attrs.field(validator=[_NUMBER, validators.ge(1e-6), validators.le(1e6)])
    reason: Reason | None = attrs.field(default=None, validator=validators.optional(_REASON))


@attrs.frozen
class Priority:
    """Gives an app another priority for one round. The `reason` is added to its own, if it loses or waits."""

    app: str = attrs.field(validator=_TEXT)
    priority: int = attrs.field(
        validator=[validators.instance_of(int), validators.ge(-LARGEST), validators.le(LARGEST)]
    )
    reason: Reason | None = attrs.field(default=None, validator=validators.optional(_REASON))


@attrs.frozen(eq=False)
class Domain:
    """Some nodes, such as those of a rack, that could hold all of an app. `reason` explains a wait for it."""

    nodes: frozenset[str] = attrs.field(converter=_node_ids)
    reason: Reason = attrs.field(validator=_REASON)


@attrs.frozen
class SoftHold:
    """Keeps room for one app's places as it comes free, for one round. Nobody is killed for it.

    It does not bind a claim. A start that fits nowhere else may use the room if it is of a more important app
    of the same leaf, or is within another leaf's guarantee or steady share.
    `reason` explains the wait of its app, and is added to that of the apps that it keeps from idle room.
    """

    places: Sequence[Place] = attrs.field(
        converter=_places,
        validator=[validators.min_len(1), validators.deep_iterable(validators.instance_of(Place))],
    )
    reason: Reason = attrs.field(validator=_REASON)


@attrs.frozen
class Loan:
    """Opens the room that is held for an app to those whose `duration` ends by a time.

    If the room is held for a kill, the loan ends no later than that is due. Their starts get the `reason`.
    """

    app: str = attrs.field(validator=_TEXT)
    until: float = attrs.field(validator=[_NUMBER, validators.ge(-LARGEST)])
    reason: Reason = attrs.field(validator=_REASON)
