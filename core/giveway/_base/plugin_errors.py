"""Turns whatever goes wrong in a plugin into a `PluginError` that names it."""

from collections.abc import Iterable, Iterator
from typing import Any

import attrs

from giveway._base.errors import PluginError, describe

HOST = "the host"


def as_plugin_error(plugin: str, where: str, error: Exception) -> PluginError:
    """Return an exception as a `PluginError`. One that came from another plugin's rule keeps that name."""
    if isinstance(error, PluginError):
        return PluginError(error.plugin, error.cause)
    # The validators of attrs raise a message and then its parts.
    has_parts = len(error.args) > 1 and isinstance(error.args[1], attrs.Attribute)
    message = " ".join(str(error.args[0] if has_parts else error).splitlines())
    return PluginError(plugin, f"failed in {where}: {type(error).__name__}: {message}")


def checked_results(plugin: str, hook: str, answers: Iterable[object], *kinds: type) -> Iterator[Any]:
    """Yield a hook's results, checking that each is of one of `kinds`.

    A hook that is a generator runs here, and not in the call that made it, so its errors are caught here.
    """
    try:
        for answer in answers:
            if not isinstance(answer, kinds):
                allowed = ", ".join(kind.__name__ for kind in kinds)
                raise PluginError(plugin, f"gave {describe(answer)} in {hook}, which takes {allowed}")
            yield answer
    except Exception as error:
        raise as_plugin_error(plugin, hook, error) from error
