"""A plugin that gives more of the spare room to the queues that have used less lately."""

import attrs

from giveway.plugin import hookimpl


@attrs.frozen(eq=False)
class Decay:
    """To be written."""

    @hookimpl
    def giveway_adjust(self) -> None:
        return None


__all__ = ["Decay"]
