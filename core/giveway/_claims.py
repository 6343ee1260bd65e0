"""What entitlements and selectors say to the engine, and to each other."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING

import attrs

from giveway._errors import LARGEST
from giveway._reasons import Reason, Setting
from giveway._resource import Resource
from giveway._starts import Place
from giveway._taken import Taken
from giveway._values import Container, Request

if TYPE_CHECKING:
    from giveway._round import Round

Rule = Callable[[Container, Taken], Reason | None]
"""Says why a container may not go, given what is already taken, or None if it may.

It must be pure, and what it refuses it must also refuse once more is taken.
"""
Selector = Callable[["Round", "Claim"], Iterable["Pick | Release | Waiting"]]


_TIME = [attrs.validators.ge(-LARGEST), attrs.validators.le(LARGEST)]
_SECONDS = [attrs.validators.ge(0), attrs.validators.le(LARGEST)]


def _by_partition(amounts: Mapping[str, Mapping[str, int]] | None) -> Mapping[str, Resource] | None:
    return None if amounts is None else {partition: Resource(each) for partition, each in amounts.items()}


@attrs.frozen
class Want:
    """So many containers of one request that an app is owed. With 0, it is owed a part of one."""

    app: str
    request: Request
    count: int


@attrs.frozen
class Source:
    """Apps that may lose containers, the first to lose first.

    `amounts` is how much they should lose in each partition. It is a pace for selectors that do not
    look at nodes, and binds nobody. `reason` begins the reason of each of their victims.
    """

    apps: Sequence[str]
    amounts: Mapping[str, Resource] | None = attrs.field(default=None, converter=_by_partition)
    reason: Reason | None = attrs.field(default=None, kw_only=True)


@attrs.frozen(kw_only=True)
class Terms:
    """How a claim's victims are treated.

    They die `wait` seconds after their warning: the engine's grace, unless given, and then `setting`
    says where it comes from. A `firm` warning is renewed by the engine for as long as a claim of the
    same kind needs it and allows it. Any other victim dies only if the selector picks it again after
    the wait, and is spared `lapse` seconds after it was last picked. A `lazy` victim only becomes
    killable, and dies when `giveway_place` picks it.
    """

    wait: float | None = attrs.field(default=None, validator=attrs.validators.optional(_SECONDS))
    setting: Setting = Setting("grace")  # noqa: RUF009 - it is frozen
    firm: bool = True
    lapse: float = attrs.field(default=30, validator=_SECONDS)
    lazy: bool = False


@attrs.frozen
class Claim:
    """One pass of an entitlement: who is owed, the most deserving first, and who may lose.

    `rule` binds every selector. `selector` serves the claim if no listed plugin does, or always if it is
    `pinned`. A claim is made afresh in every round, as if nobody had been warned yet.

    The wants of a `confined` claim are at a limit that they share with its sources. Idle room is of no use
    to them, so selectors see none, and the victims free their whole size.
    """

    kind: str
    wants: Sequence[Want]
    sources: Sequence[Source]
    rule: Rule | None = attrs.field(default=None, kw_only=True)
    terms: Terms = attrs.field(default=Terms(), kw_only=True)
    selector: Selector | None = attrs.field(default=None, kw_only=True)
    pinned: bool = attrs.field(default=False, kw_only=True)
    confined: bool = attrs.field(default=False, kw_only=True)


@attrs.frozen
class Pick:
    """Containers that give way together, in the order in which the rules allow them.

    With `places`, the engine checks that those then fit, and holds the room for them; idle room needs
    no victims. Without, the victims' room is held for any app that the claim names, and `claimant` may
    say whom they die for. `not_before` puts the kill off beyond the claim's wait.
    """

    victims: Sequence[Container]
    reason: Reason
    places: Sequence[Place] = ()
    claimant: str | None = attrs.field(default=None, kw_only=True)
    not_before: float | None = attrs.field(
        default=None, kw_only=True, validator=attrs.validators.optional(_TIME)
    )


@attrs.frozen
class Release:
    """A reservation to cancel. No work is lost, so no claim's rule applies and it is not counted as taken."""

    reservation: Container
    reason: Reason = attrs.field(validator=attrs.validators.instance_of(Reason))


@attrs.frozen
class Share:
    """What a leaf is due in one partition."""

    queue: str
    partition: str
    due: Resource


@attrs.frozen
class Owed:
    """How much a starved app is owed."""

    app: str
    amount: Resource


@attrs.frozen
class Waiting:
    """Why nothing is preempted for an app. The first reason given in a round stands."""

    app: str
    reason: Reason = attrs.field(validator=attrs.validators.instance_of(Reason))
