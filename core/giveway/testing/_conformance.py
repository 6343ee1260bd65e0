"""Checks the properties that every plugin must have."""

import sys
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from giveway import Container, InputError, PluginError, Reason
from giveway.plugin import Rule, Taken, hookimpl, installed_plugins
from giveway.testing._history import History, RoundFailed, record, record_in_subprocess
from giveway.testing._kinds import is_plugin_object, kind_of, kind_with_hooks
from giveway.testing._loops import find_loop
from giveway.testing._samples import QUEUES
from giveway.testing._stand_ins import engine_with


def check_plugin(name: str, settings: object = None) -> None:
    """Check an installed plugin with these settings, or a plugin object given in their place.

    The plugin runs on empty, odd and busy clusters. It must not fail or go on without end, and it must obey
    guards. It must make the same decisions in a second run, with the input in another order, after a restart
    from a saved state and, if it is installed, in another process. It must also work beside each installed
    plugin of another kind. One that adds to a policy must work beside its own kind too.

    An `AssertionError` names the property that does not hold, the cluster and the round. A hook that will
    never be called gives a warning. So does a plugin that, without the engine's back-off, goes on killing
    when its victims ask again.
    """
    __tracebackhide__ = True
    if not isinstance(name, str):
        raise TypeError(f"the plugin's name comes first, as in check_plugin('mine', Mine()); found {name!r}")
    plugin = {name: settings}
    engine_with(plugin, queues=QUEUES)  # This load gives its warnings. The many that follow are silent.
    with _failing_as(f"{name!r} does not cope"):
        expected = record(plugin, watched=True)
    with _failing_as(f"{name!r} does not obey guards"):
        guarded = {**plugin, "stand-in-guard": _StandInGuard()}
        record(guarded, watched=True)
        if sys.gettrace() is not None:  # A coverage tool or a debugger has missed the watched run.
            record(guarded)
    with _failing_as(f"{name!r} is not deterministic"):
        _check_same(expected, record(plugin), "in a second run")
        _check_same(expected, record(plugin, backwards=True), "with the cluster's lists in another order")
        if not is_plugin_object(settings):
            _check_same(expected, record_in_subprocess(name, settings), "in another process")
    with _failing_as(f"{name!r} does not survive a saved state"):
        _check_same(expected, record(plugin, restarts=True), "after a restart")
    for other in _plugins_of_other_kinds(name, settings):
        with _failing_as(f"{name!r} does not work with {other!r}"):
            _check_pairing(plugin, other)
    _warn_of_loop(name, plugin)


@contextmanager
def _failing_as(summary: str) -> Iterator[None]:
    """Turn a failed round into an `AssertionError` that begins with `summary`."""
    try:
        yield
    except RoundFailed as failure:
        raise AssertionError(f"{summary}: {failure}") from failure.__cause__


def _check_same(expected: History, actual: History, circumstance: str) -> None:
    """Raise `RoundFailed` for the first part of a decision that differs."""
    for where, decision in expected.items():
        for part, value in decision.items():
            other = actual[where][part]
            if value != other:
                raise RoundFailed(f"{where}, {part!r} is\n  {value}\nbut {circumstance} it is\n  {other}")


def _plugins_of_other_kinds(name: str, settings: object) -> Iterator[str]:
    """Yield the names of the installed plugins that play another part than this one, or add to it."""
    kind = kind_of(name, settings)
    for other in installed_plugins():
        if other.name == name:
            continue
        try:
            hooks = other.describe().hooks
        except PluginError as error:
            _warn_left_out(other.name, error)
            continue
        if kind == "addition" or kind_with_hooks(hooks) != kind:
            yield other.name


def _check_pairing(plugin: Mapping[str, object], other: str) -> None:
    """Run a plugin beside another. A failure counts only if the other works by itself."""
    try:
        record({**plugin, other: None})
    except (RoundFailed, InputError, PluginError):
        try:
            record({other: None})
        except (RoundFailed, InputError, PluginError) as error:
            _warn_left_out(other, error)
        else:
            raise


def _warn_of_loop(name: str, plugin: Mapping[str, object]) -> None:
    """Warn the caller of `check_plugin` if the killing does not stop by itself in a closed loop."""
    try:
        loop = find_loop(plugin)
    except RoundFailed as failure:
        warnings.warn(f"{name!r} fails in a closed loop: {failure}", stacklevel=3)
        return
    if loop is not None:
        warnings.warn(f"{name!r} does not stop killing without the back-off: {loop}", stacklevel=3)


def _warn_left_out(other: str, error: Exception) -> None:
    """Warn of a plugin that is broken or needs settings. It shows nothing about the one under test."""
    warnings.warn(f"{other!r} is left out, as it fails by itself: {error}", stacklevel=1)


class _StandInGuard:
    """Vetoes about a third of the containers outright, and any victim after the second, as a budget does."""

    @hookimpl
    def giveway_guard(self) -> Rule:
        def rule(container: Container, taken: Taken) -> Reason | None:
            if sum(container.id.encode()) % 3 == 0 or len(taken) >= 2:
                return Reason("vetoed", "a guard spares it")
            return None

        return rule
