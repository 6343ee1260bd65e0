"""What entitlements and selectors say to the engine, and to each other."""

from collections.abc import Mapping, Sequence
from typing import Any

import attrs

from giveway._base.errors import LARGEST
from giveway._base.frozen import EMPTY
from giveway._model.entities import Container, Request
from giveway._model.reason import Reason, Setting
from giveway._model.resource import Resource
from giveway._model.start import Place


def _not_a_bool(_: object, field: "attrs.Attribute[Any]", number: float) -> None:
    if isinstance(number, bool):  # it would be saved as true or false, and then could not be read
        raise TypeError(f"{field.name!r} must be a number of seconds, not {number}")


_TIME = attrs.validators.and_(_not_a_bool, attrs.validators.ge(-LARGEST), attrs.validators.le(LARGEST))
_SECONDS = attrs.validators.and_(_TIME, attrs.validators.ge(0))
_TEXT = attrs.validators.instance_of(str)
_MOVES = attrs.validators.deep_mapping(_TEXT, _TEXT, attrs.validators.instance_of(Mapping))  # type: ignore[type-abstract]
_OPTIONAL_REASON = attrs.validators.optional(attrs.validators.instance_of(Reason))


def _moves(pick: "Pick", field: "attrs.Attribute[Any]", moves: Mapping[str, str]) -> None:
    if moves is not EMPTY:  # most picks have none, and a selector may make thousands
        _MOVES(pick, field, moves)


def _by_partition(amounts: Mapping[str, Mapping[str, int]] | None) -> Mapping[str, Resource] | None:
    return None if amounts is None else {partition: Resource(each) for partition, each in amounts.items()}


def _resource(amounts: Mapping[str, int]) -> Resource:
    return amounts if type(amounts) is Resource else Resource(amounts)


@attrs.frozen
class Want:
    """An app is owed `count` containers of one request. With a count of 0, it is owed a part of one."""

    app: str
    request: Request
    count: int


@attrs.frozen
class Source:
    """Apps that may lose containers, the first to lose first.

    `amounts` is how much they should lose in each partition. It guides selectors that do not look at
    nodes, and is not enforced. `reason` begins the reason of each of their victims.
    """

    apps: Sequence[str]
    amounts: Mapping[str, Resource] | None = attrs.field(default=None, converter=_by_partition)
    reason: Reason | None = attrs.field(default=None, kw_only=True, validator=_OPTIONAL_REASON)


@attrs.frozen(kw_only=True)
class Terms:
    """How a claim's victims are treated.

    They are killed `wait` seconds after their warning, and `setting` says where that number comes from.
    By default it is the engine's grace.

    The engine renews a `firm` warning for as long as a claim of the same kind needs it and allows it. If
    the warning is not firm, the victim dies only if the selector picks it again after the wait, and it is
    spared `lapse` seconds after it was last picked.

    A `lazy` victim only becomes killable after the wait, and dies when `giveway_place` picks it.
    """

    wait: float | None = attrs.field(default=None, validator=attrs.validators.optional(_SECONDS))
    setting: Setting = attrs.field(default=Setting("grace"), validator=attrs.validators.instance_of(Setting))
    firm: bool = attrs.field(default=True, converter=bool)
    lapse: float = attrs.field(default=30, validator=_SECONDS)
    lazy: bool = attrs.field(default=False, converter=bool)


@attrs.frozen
class Pick:
    """Containers that give way together, in the order in which the rules allow them.

    With `places`, the engine checks that those then fit, and holds the room for them; idle room needs
    no victims. Without, the victims' room is held for any app that the claim names, and `claimant` may
    say whom they die for. `not_before` puts the kill off beyond the claim's wait.

    `moves` gives, by id, the victims that are to restart elsewhere, and the node to hold for each.
    """

    victims: Sequence[Container]
    reason: Reason
    places: Sequence[Place] = ()
    claimant: str | None = attrs.field(default=None, kw_only=True)
    not_before: float | None = attrs.field(
        default=None, kw_only=True, validator=attrs.validators.optional(_TIME)
    )
    moves: Mapping[str, str] = attrs.field(default=EMPTY, kw_only=True, hash=False, validator=_moves)


@attrs.frozen
class Release:
    """A reservation to cancel. No work is lost, so no claim's rule applies and it is not counted as taken."""

    reservation: Container
    reason: Reason = attrs.field(validator=attrs.validators.instance_of(Reason))


@attrs.frozen
class Share:
    """What a leaf is due in one partition."""

    queue: str = attrs.field(validator=_TEXT)
    partition: str = attrs.field(validator=_TEXT)
    due: Resource = attrs.field(converter=_resource)


@attrs.frozen
class Owed:
    """How much a starved app is owed."""

    app: str = attrs.field(validator=_TEXT)
    amount: Resource = attrs.field(converter=_resource)


@attrs.frozen
class Waiting:
    """Why nothing is preempted for an app. The first reason given in a round stands.

    If any row of an app is `final`, nobody is killed for it by a later plugin's claim either.
    """

    app: str = attrs.field(validator=_TEXT)
    reason: Reason = attrs.field(validator=attrs.validators.instance_of(Reason))
    final: bool = attrs.field(default=False, kw_only=True, eq=False, repr=False)
