"""The slips of a first plugin, in words that say how to mend them; or None, if all is well."""

import inspect
from collections.abc import Callable, Iterable, Iterator, Sequence

import attrs

from giveway._base.errors import nearest, shown
from giveway._model.proposals import Source, Want
from giveway._round.round import Claim

_UNREAD_FIELD = type(attrs.field())
_YIELDS = {"giveway_claims": "Claim", "giveway_select": "Pick", "giveway_place": "Start"}
_USE_ATTRS = "mark its class with @attrs.frozen(eq=False)"


def slip_in_class(cls: type) -> str | None:
    for name, value in inspect.getmembers_static(cls):
        if isinstance(value, _UNREAD_FIELD):
            return f"has the setting {name!r}, which only attrs can read; {_USE_ATTRS}"
    return None


def slip_in_constructor(cls: type, table: object) -> str | None:
    """A class that is not of attrs will do, so long as it needs no settings and is given none."""
    if attrs.has(cls) or not inspect.isfunction(constructor := inspect.getattr_static(cls, "__init__")):
        return None
    _, *arguments = inspect.signature(constructor).parameters.values()
    for argument in arguments:
        is_named = argument.kind not in (argument.VAR_POSITIONAL, argument.VAR_KEYWORD)
        if is_named and (table or argument.default is argument.empty):
            return f"takes {argument.name!r}, but only fields of attrs are settings; {_USE_ATTRS}"
    return None


def slip_in_arguments(hook: str, function: Callable[..., object], offered: Sequence[str]) -> str | None:
    if inspect.ismethod(function):
        first = next(iter(inspect.signature(function.__func__).parameters), None)
        if first is None or first in offered:
            return f"lacks self as the first argument of {hook}"
    for name, argument in inspect.signature(function).parameters.items():
        if argument.kind in (argument.VAR_POSITIONAL, argument.VAR_KEYWORD):
            continue
        is_required = argument.default is argument.empty
        if is_required and name not in offered:
            return f"names the unknown argument {name!r} in {hook}{nearest(name, offered)}"
        # pluggy never fills one that is keyword-only, and before 1.7 not one that has a default.
        if name in offered and (not is_required or argument.kind is argument.KEYWORD_ONLY):
            return f"must take {name!r} in {hook} as a plain argument, with no default and no * before it"
    return None


def slip_in_answer(hook: str, answer: object) -> str | None:
    if answer is None:
        return None
    if hook == "giveway_guard" and not callable(answer):
        return f"it returned {shown(answer)}; return a function of (container, taken), or None"
    if hook in _YIELDS and not isinstance(answer, Iterable):
        return f"it returned {shown(answer)}; yield each {_YIELDS[hook]}, or return a list of them"
    return None


def slip_in_claim(claim: Claim) -> str | None:
    for field, listed, kind in ("wants", claim.wants, Want), ("sources", claim.sources, Source):
        if not isinstance(listed, Sequence) or not set(map(type, listed)) <= {kind}:
            return f"its {field} must be a list of {kind.__name__}"
    for source in claim.sources:
        if isinstance(source.apps, str | Iterator) or not all(isinstance(app, str) for app in source.apps):
            return "a Source takes a list of the ids of apps"
    return None
