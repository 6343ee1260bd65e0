"""What plugins remember. Each round works on copies, so one that fails changes nothing."""

import math
from collections.abc import Mapping

from giveway._base.errors import LARGEST, PluginError, describe
from giveway._base.frozen import frozen

Scalar = str | bool | float | None


class Memories:
    """The memories of all plugins during one round."""

    def __init__(self, saved: Mapping[str, Mapping[str, Scalar]]) -> None:
        self._saved = saved
        self._copies: dict[str, dict[str, Scalar]] = {}

    def of(self, plugin: str) -> dict[str, Scalar]:
        """Return a plugin's memory, which it may change."""
        if plugin not in self._copies:
            self._copies[plugin] = dict(self._saved.get(plugin, {}))
        return self._copies[plugin]

    def to_saved(self) -> Mapping[str, Mapping[str, Scalar]]:
        """Return all memories, frozen, or raise a `PluginError` if one has no plain form."""
        if not self._copies:
            return self._saved
        for plugin, memory in self._copies.items():
            for key, value in memory.items():
                if type(key) is not str or not _can_be_saved(value):
                    what = f"{describe(value)} as {describe(key)}"
                    raise PluginError(plugin, f"remembered {what}; a memory maps text to JSON's scalars")
        memories = {**self._saved, **self._copies}
        return frozen({plugin: frozen(memory) for plugin, memory in memories.items() if memory})


def _can_be_saved(value: object) -> bool:
    if type(value) is int or type(value) is float:
        return abs(value) <= LARGEST and math.isfinite(value)
    return value is None or type(value) in (str, bool)
