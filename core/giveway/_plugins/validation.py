"""Finds the common mistakes in a plugin. Each check returns a message that says how to mend one, or None."""

import inspect
from collections.abc import Callable, Iterable, Iterator, Sequence

import attrs

from giveway._base.errors import describe, did_you_mean
from giveway._model.entities import Request
from giveway._model.proposals import Source, Terms, Want
from giveway._round.round import Claim
from giveway._victims.sharing import Sharing

_UNREAD_FIELD = type(attrs.field())
_YIELDS = {
    "giveway_claims": "Claim",
    "giveway_select": "Pick",
    "giveway_move": "Pick",
    "giveway_place": "Start",
    "giveway_adjust": "Weight or Priority",
    "giveway_holds": "SoftHold",
    "giveway_more_claims": "Claim",
}
_USE_ATTRS = "mark its class with @attrs.frozen(eq=False)"


def check_class(cls: type) -> str | None:
    """Find a setting on a class that is not of attrs."""
    for name, value in inspect.getmembers_static(cls):
        if isinstance(value, _UNREAD_FIELD):
            return f"has the setting {name!r}, which only attrs can read; {_USE_ATTRS}"
    return None


def check_constructor(cls: type, table: object) -> str | None:
    """Find an argument of a plain class that was meant as a setting. A plain class without any will do."""
    if attrs.has(cls) or not inspect.isfunction(constructor := inspect.getattr_static(cls, "__init__")):
        return None
    _, *arguments = inspect.signature(constructor).parameters.values()
    for argument in arguments:
        is_named = argument.kind not in (argument.VAR_POSITIONAL, argument.VAR_KEYWORD)
        if is_named and (table or argument.default is argument.empty):
            return f"takes {argument.name!r}, but only fields of attrs are settings; {_USE_ATTRS}"
    return None


def check_arguments(hook: str, function: Callable[..., object], offered: Sequence[str]) -> str | None:
    """Find an argument of a hook's implementation that pluggy would not fill."""
    if inspect.ismethod(function):
        first = next(iter(inspect.signature(function.__func__).parameters), None)
        if first is None or first in offered:
            return f"lacks self as the first argument of {hook}"
    for name, argument in inspect.signature(function).parameters.items():
        if argument.kind in (argument.VAR_POSITIONAL, argument.VAR_KEYWORD):
            continue
        is_required = argument.default is argument.empty
        if is_required and name not in offered:
            return f"names the unknown argument {name!r} in {hook}{did_you_mean(name, offered)}"
        # pluggy never fills one that is keyword-only, and before 1.7 not one that has a default.
        if name in offered and (not is_required or argument.kind is argument.KEYWORD_ONLY):
            return f"must take {name!r} in {hook} as a plain argument, with no default and no * before it"
    return None


def check_answer(hook: str, answer: object) -> str | None:
    """Find a return value of the wrong kind."""
    if answer is None:
        return None
    if hook == "giveway_guard" and not callable(answer):
        return f"it returned {describe(answer)}; return a function of (container, taken), or None"
    if hook == "giveway_domains" and not callable(answer):
        return f"it returned {describe(answer)}; return a function of an app, or None"
    if hook in _YIELDS and not isinstance(answer, Iterable):
        return f"it returned {describe(answer)}; yield each {_YIELDS[hook]}, or return a list of them"
    return None


def check_claim(claim: Claim) -> str | None:
    """Find a field of a claim that has the wrong type."""
    if not isinstance(claim.kind, str):
        return f"its kind must be text, not {describe(claim.kind)}"
    if not isinstance(claim.terms, Terms):
        return f"its terms must be Terms, not {describe(claim.terms)}"
    if not isinstance(claim.sharing, Sharing | None):
        return f"its sharing must be a Sharing, not {describe(claim.sharing)}"
    shared = claim.sharing.wants if claim.sharing else ()
    lists = ("wants", claim.wants, Want), ("wants", shared, Want), ("sources", claim.sources, Source)
    for field, listed, kind in lists:
        if not isinstance(listed, Sequence) or not set(map(type, listed)) <= {kind}:
            return f"its {field} must be a list of {kind.__name__}"
    for want in (*claim.wants, *shared):
        if not (
            isinstance(want.app, str) and isinstance(want.request, Request) and isinstance(want.count, int)
        ):
            return "a Want takes the id of an app, one of its requests and a whole number"
    for source in claim.sources:
        if isinstance(source.apps, str | Iterator) or not all(map(str.__instancecheck__, source.apps)):
            return "a Source takes a list of the ids of apps"
    return None
