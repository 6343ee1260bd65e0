"""A plugin that keeps a gang within one rack or block."""

import attrs

from giveway.plugin import hookimpl


@attrs.frozen(eq=False)
class Topology:
    """To be written."""

    @hookimpl
    def giveway_adjust(self) -> None:
        return None


__all__ = ["Topology"]
