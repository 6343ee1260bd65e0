"""Turns a hook that never ends into an error. It counts answers and steps, so it needs no timer."""

import functools
import inspect
import os
import sys
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager
from types import FrameType, SimpleNamespace
from typing import Any

import attrs

import giveway
from giveway.plugin import Claim

# On the sample clusters, our own plugins stay below a twentieth of each.
_MOST_ANSWERS = 5_000
_MOST_STEPS = 3_000_000

_CORE = os.path.dirname(giveway.__file__) + os.sep


class Endless(Exception):
    """A plugin goes on and on. This is raised within its hook, so the engine names both."""


def with_few_answers(plugin: object) -> object:
    """Return a plugin whose hooks fail if they yield without end. The one that is passed in may change."""
    hooks = {
        name: _limited(getattr(plugin, name))
        for name in dir(plugin)
        if name.startswith("giveway_") and inspect.isroutine(getattr(plugin, name))
    }
    cls = type(plugin)
    if not attrs.has(cls):
        return SimpleNamespace(**hooks)
    # The engine finds a queue's settings by a plugin's fields and its identity, so both have to stay.
    methods = {name: staticmethod(hook) for name, hook in hooks.items()}
    object.__setattr__(plugin, "__class__", type(cls.__name__, (cls,), {**methods, "__slots__": ()}))
    return plugin


def _limited(hook: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(hook)
    def limited(*arguments: object) -> Any:
        answer = hook(*arguments)
        if isinstance(answer, list | tuple):
            return list(map(_with_limited_selector, answer)) if Claim in map(type, answer) else answer
        return _few(answer) if isinstance(answer, Iterable) and not isinstance(answer, Collection) else answer

    return limited


def _few(answers: Iterable[object]) -> Iterator[object]:
    for count, answer in enumerate(answers):
        if count == _MOST_ANSWERS:
            kind = type(answer).__name__
            raise Endless(f"it never ends: after {count:,} answers to one call, it yields another {kind}")
        yield _with_limited_selector(answer)


def _with_limited_selector(answer: object) -> object:
    if isinstance(answer, Claim) and callable(answer.selector):
        return attrs.evolve(answer, selector=_limited(answer.selector))
    return answer


@contextmanager
def few_steps() -> Iterator[None]:
    """Within the block, make a plugin fail if it loops, even without yielding.

    A step is a call, or a line outside the core. A debugger or a coverage tool sees nothing meanwhile.
    """
    steps = 0

    def on_call(frame: FrameType, event: str, argument: object) -> Any:
        nonlocal steps
        steps += 1
        return None if frame.f_code.co_filename.startswith(_CORE) else on_line

    def on_line(frame: FrameType, event: str, argument: object) -> Any:
        nonlocal steps
        steps += 1
        if steps > _MOST_STEPS:
            raise Endless(f"it never ends: it is still running after {_MOST_STEPS:,} steps in one round")
        return on_line

    earlier = sys.gettrace()
    sys.settrace(on_call)
    try:
        yield
    finally:
        sys.settrace(earlier)
