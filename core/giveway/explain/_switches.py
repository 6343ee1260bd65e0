"""The settings that turn on another way to get room.

A reason names only the settings of the rule that decided. That rule knows nothing of other ways, such as
preemption within a leaf, or moves.
"""

from collections.abc import Iterator

from giveway import Engine, PluginError, Setting
from giveway.plugin import QueueTree, installed_plugins

_MOVES_WITHIN = 3600, 86_400, 10**9


def switches_off(engine: Engine, tree: QueueTree, leaf: str) -> Iterator[Setting]:
    """Yield, each with a value worth trying, the switches that are off for a leaf, and longer moves."""
    for installed in installed_plugins():
        if installed.name not in engine.plugins:
            continue
        try:
            described = installed.describe()
        except PluginError:
            continue  # a plugin object runs under the name of a broken installation
        options = tree.options(engine.plugins[installed.name], leaf)
        for setting in described.settings:
            value = getattr(options, setting.name, None)
            if "giveway_claims" in described.hooks and setting.scope != "plugin" and value is False:
                yield Setting(setting.name, installed.name, leaf, worth_trying=True)
            elif "giveway_move" in described.hooks and setting.name == "move_within":
                longer = (seconds for seconds in _MOVES_WITHIN if seconds > (value or 0))
                yield from (Setting(setting.name, installed.name, worth_trying=each) for each in longer)
