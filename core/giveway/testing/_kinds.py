"""Tells which part a plugin plays in a round."""

from collections.abc import Collection, Mapping
from typing import Literal

from giveway.plugin import installed_plugins

Kind = Literal["entitlement", "selector", "addition", "other"]

_ADDING = {"giveway_adjust", "giveway_domains", "giveway_holds", "giveway_more_claims"}


def is_plugin_object(settings: object) -> bool:
    """Tell whether a plugin object stands where an installed plugin's settings would."""
    return not isinstance(settings, Mapping | None)


def kind_of(name: str, settings: object) -> Kind:
    """Return the kind of a plugin, which is given as it would be to an `Engine`."""
    if is_plugin_object(settings):
        return kind_with_hooks(dir(settings))
    for plugin in installed_plugins():
        if plugin.name == name:
            return kind_with_hooks(plugin.describe().hooks)
    return "other"  # It is not installed, which the engine will report.


def kind_with_hooks(hooks: Collection[str]) -> Kind:
    """Return the kind of a plugin that has these hooks."""
    if "giveway_claims" in hooks:
        return "entitlement"
    if "giveway_select" in hooks:
        return "selector"
    return "addition" if _ADDING.intersection(hooks) else "other"
