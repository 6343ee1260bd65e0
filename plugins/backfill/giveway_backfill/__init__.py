"""A plugin that holds room for a large job, and lends it to jobs that end in time."""

import attrs

from giveway.plugin import hookimpl


@attrs.frozen(eq=False)
class Backfill:
    """To be written."""

    @hookimpl
    def giveway_adjust(self) -> None:
        return None


__all__ = ["Backfill"]
