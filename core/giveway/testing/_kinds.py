"""Which part a plugin plays in a round."""

from collections.abc import Collection, Mapping
from typing import Literal

from giveway.plugin import installed_plugins

Kind = Literal["entitlement", "selector", "other"]


def is_named(settings: object) -> bool:
    """An engine takes either an installed plugin's settings, or a plugin object."""
    return isinstance(settings, Mapping | None)


def kind_of(name: str, settings: object) -> Kind:
    hooks: Collection[str] = dir(settings)
    if is_named(settings):
        # One that is not installed has no hooks here; the engine then says what is wrong.
        hooks = [hook for each in installed_plugins() if each.name == name for hook in each.describe().hooks]
    if "giveway_claims" in hooks:
        return "entitlement"
    return "selector" if "giveway_select" in hooks else "other"
