"""Finds plugins through entry points. Only those that are named are ever imported."""

import inspect
from collections.abc import Sequence

import attrs

from giveway._base.errors import PluginError, did_you_mean
from giveway._plugins.hookspecs import PROJECT
from giveway._policy.settings import SettingHelp, describe_settings


@attrs.frozen
class PluginHelp:
    """A plugin, described for people."""

    summary: str
    hooks: tuple[str, ...]
    settings: tuple[SettingHelp, ...]


@attrs.frozen(order=True)
class InstalledPlugin:
    """An entry point of the group `giveway`."""

    name: str
    distribution: str
    version: str
    _target: str

    def describe(self) -> PluginHelp:
        """Import the plugin, and return its summary, its hooks and its settings."""
        cls = _class_of(self)
        try:
            settings = describe_settings(cls)
        except Exception as error:
            raise PluginError(self.name, f"has settings that cannot be described: {error!r}") from error
        hooks = tuple(name for name in dir(cls) if name.startswith(f"{PROJECT}_"))
        return PluginHelp(inspect.cleandoc(cls.__doc__ or "").partition("\n")[0], hooks, settings)


def _class_of(plugin: InstalledPlugin) -> type:
    """Import the class that an entry point names."""
    from importlib.metadata import EntryPoint  # slow to import

    name, owner, target = plugin.name, plugin.distribution, plugin._target  # noqa: SLF001
    try:
        cls = EntryPoint(name, target, PROJECT).load()
    except Exception as error:
        raise PluginError(name, f"of {owner} cannot be imported: {type(error).__name__}: {error}") from error
    if not isinstance(cls, type):
        raise PluginError(name, f"of {owner} must be a class; {target} is not")
    return cls


def installed_plugins() -> Sequence[InstalledPlugin]:
    """List the plugins that a policy can name, without importing them."""
    from importlib.metadata import entry_points  # slow to import

    return sorted(
        InstalledPlugin(point.name, metadata["Name"], metadata["Version"], point.value)
        for point in entry_points(group=PROJECT)
        if point.dist and (metadata := point.dist.metadata)
    )


def plugin_class(name: str, installed: Sequence[InstalledPlugin]) -> type:
    """Import the class of the one installed plugin with this name."""
    found = [plugin for plugin in installed if plugin.name == name]
    if len(found) > 1:
        owners = " and ".join(plugin.distribution for plugin in found)
        raise PluginError(name, f"is offered by both {owners}; uninstall one of them")
    if not found:
        names = sorted({plugin.name for plugin in installed})
        guess = did_you_mean(name, names)
        cause = f"is not installed (installed: {', '.join(names) or 'none'})"
        raise PluginError(name, cause + (guess if guess.endswith("?") else ""))
    return _class_of(found[0])
