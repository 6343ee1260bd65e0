"""Putting a plugin's name to its faults."""

from collections.abc import Iterable, Iterator
from typing import Any

from giveway._base.errors import PluginError, shown

HOST = "the host"


def blame(plugin: str, where: str, error: Exception) -> PluginError:
    """Name the plugin for an exception, unless it came from another's rule and has a name already."""
    if isinstance(error, PluginError):
        return PluginError(error.plugin, error.cause)
    return PluginError(plugin, f"failed in {where}: {type(error).__name__}: {error}")


def drain(plugin: str, hook: str, answers: Iterable[object], *kinds: type) -> Iterator[Any]:
    """Pass on what a hook yields. A generator fails here, and not in the call that made it."""
    try:
        for answer in answers:
            if not isinstance(answer, kinds):
                allowed = ", ".join(kind.__name__ for kind in kinds)
                raise PluginError(plugin, f"gave {shown(answer)} in {hook}, which takes {allowed}")
            yield answer
    except Exception as error:
        raise blame(plugin, hook, error) from error
