"""The switches that an entitlement offers for one queue.

A reason names only the settings of the rule that decided. A switch can turn on another way to get room, such
as preemption within a leaf, which that rule knows nothing about.
"""

from collections.abc import Iterator

from giveway import Engine, PluginError, Setting
from giveway.plugin import QueueTree, installed_plugins


def switches_off(engine: Engine, tree: QueueTree, leaf: str) -> Iterator[Setting]:
    """Yield the settings of an installed entitlement that can be true for one leaf, and are false there."""
    for installed in installed_plugins():
        if installed.name not in engine.plugins:
            continue
        try:
            described = installed.describe()
        except PluginError:
            continue  # a plugin object runs under the name of a broken installation
        if "giveway_claims" not in described.hooks:
            continue
        options = tree.options(engine.plugins[installed.name], leaf)
        for setting in described.settings:
            if setting.scope != "plugin" and getattr(options, setting.name, None) is False:
                yield Setting(setting.name, installed.name, leaf)
