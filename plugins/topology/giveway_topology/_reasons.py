"""Why an app that names a level waits."""

from typing import NamedTuple

from giveway import Reason, Setting

_ANYWHERE = Reason("waits-for-domain", "it waits for room on any nodes")


class Wish(NamedTuple):
    """A level that an app requires or prefers, and the setting that says so, if no label does."""

    level: str
    settings: tuple[Setting, ...] = ()


def waits_in(required: Wish, value: str) -> Reason:
    """Explain a wait for one domain of the required level."""
    facts = {"level": required.level, "value": value}
    return Reason("waits-for-domain", "it waits for room in {level} {value}", facts, required.settings)


def prefers(preferred: Wish, value: str, within: Reason | None) -> Reason:
    """Explain a wait for a wider domain or for any nodes, where the app would like one of a level."""
    within = within or _ANYWHERE
    facts = {"within": within, "level": preferred.level, "value": value}
    return Reason(within.code, "{within}, and prefers {level} {value}", facts, within.settings)


def waits_anywhere(preferred: Wish, *, is_known: bool) -> Reason:
    """Explain the wait of an app that requires no level, and cannot have the one that it prefers."""
    template = "it waits for room on any nodes, as no node has a value of {level!r:.80}, which it prefers"
    if is_known:
        template = "it waits for room on any nodes, as no one {level} can have all of it"
    return Reason("waits-for-domain", template, {"level": preferred.level})


def no_such_level(required: Wish) -> Reason:
    """Explain why an app can never start that requires a level which no node has."""
    template = "it must run within one {level!r:.80}, and no node has a value of that"
    return Reason("no-such-level", template, {"level": required.level}, required.settings)


def too_large(required: Wish, members: int, most: int) -> Reason:
    """Explain why a gang can never start that is larger than every domain."""
    template = "it must run within one {level}, and none holds more than {most} of its {members} containers"
    facts = {"level": required.level, "members": members, "most": most}
    return Reason("larger-than-domain", template, facts, required.settings)
