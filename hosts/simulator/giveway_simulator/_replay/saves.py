"""A job that saves its work when it is warned."""

import math

import attrs


@attrs.define(eq=False)
class Saves:
    """Where such a job stands in one run.

    A warning of any of its containers begins a save, which is finished even if the warning is withdrawn.
    From then on the job is ready for as long as one of them stands warned.
    """

    warned: set[str] = attrs.field(factory=set)  # containers
    ends_at: float | None = None  # of the save that is under way
    last: float = -math.inf
    is_ready: bool = False

    def follow_warnings(self, now: float, save_time: float) -> bool:
        """Begin a save, or stop being ready, as `warned` now requires. Return whether it did either."""
        if self.warned and not self.is_ready and self.ends_at is None:
            self.ends_at = now + save_time
            return True
        if self.is_ready and not self.warned:
            self.last, self.is_ready = now, False
            return True
        return False

    def finish(self, now: float) -> None:
        self.ends_at, self.last, self.is_ready = None, now, bool(self.warned)

    def saved_until(self, now: float) -> float:
        """Return the time up to which the work is safe. A job that is ready can go at any moment."""
        return now if self.is_ready else self.last
