"""What must hold for every plugin."""

import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from giveway import Container, InputError, PluginError, Reason
from giveway.plugin import Rule, Taken, hookimpl, installed_plugins
from giveway.testing._histories import Histories, RoundFailed, histories, histories_elsewhere
from giveway.testing._kinds import is_named, kind_of


def check_plugin(name: str, settings: object = None) -> None:
    """Check an installed plugin with these settings, or a plugin object given in their place.

    On empty, odd and busy clusters it must not fail; must obey guards; must decide the same again, in any
    order of the input and, if it is installed, in another process; and must decide the same after a restart
    from a saved state. It must also work beside each installed plugin of another kind.

    An `AssertionError` names what does not hold, the cluster and the round.
    """
    __tracebackhide__ = True
    if not isinstance(name, str):
        raise TypeError(f"the plugin's name comes first, as in check_plugin('mine', Mine()); found {name!r}")
    plugin = {name: settings}
    with _failing_as(f"{name!r} does not cope"):
        usual = histories(plugin)
    with _failing_as(f"{name!r} does not obey guards"):
        histories({**plugin, **_GUARD})
    with _failing_as(f"{name!r} is not deterministic"):
        _compare(usual, histories(plugin), "in a second run")
        _compare(usual, histories(plugin, backwards=True), "with the cluster's lists in another order")
        if is_named(settings):
            _compare(usual, histories_elsewhere(name, settings), "in another process")
    with _failing_as(f"{name!r} does not survive a saved state"):
        _compare(usual, histories(plugin, restarts=True), "after a restart")
    for other in _counterparts(name, settings):
        with _failing_as(f"{name!r} does not work with {other!r}"):
            _pair(plugin, other)


@contextmanager
def _failing_as(verdict: str) -> Iterator[None]:
    try:
        yield
    except RoundFailed as failure:
        raise AssertionError(f"{verdict}: {failure}") from failure.__cause__


def _compare(usual: Histories, other: Histories, circumstance: str) -> None:
    for where, decision in usual.items():
        for part, said in decision.items():
            if said != other[where][part]:
                raise RoundFailed(
                    f"{where}, {part!r} is\n  {said}\nbut {circumstance} it is\n  {other[where][part]}"
                )


def _counterparts(name: str, settings: object) -> Iterator[str]:
    kind = kind_of(name, settings)
    for other in [plugin.name for plugin in installed_plugins() if plugin.name != name]:
        try:
            other_kind = kind_of(other, None)
        except PluginError as error:
            _leave_out(other, error)
        else:
            if other_kind != kind:
                yield other


def _pair(plugin: Mapping[str, object], other: str) -> None:
    try:
        histories({**plugin, other: None})
    except (RoundFailed, InputError, PluginError):
        try:
            histories({other: None})
        except (RoundFailed, InputError, PluginError) as error:
            _leave_out(other, error)
        else:
            raise


def _leave_out(other: str, error: Exception) -> None:
    """A counterpart that is broken, or that needs settings, says nothing about the plugin under test."""
    warnings.warn(f"{other!r} is left out, as it fails by itself: {error}", stacklevel=1)


class _Vetoes:
    """Spares some containers outright, and any beyond the first few, as a budget does."""

    @hookimpl
    def giveway_guard(self) -> Rule:
        def rule(container: Container, taken: Taken) -> Reason | None:
            is_spared = sum(container.id.encode()) % 3 == 0 or len(taken) >= 2
            return Reason("vetoed", "a guard spares it") if is_spared else None

        return rule


_GUARD = {"stand-in-guard": _Vetoes()}
