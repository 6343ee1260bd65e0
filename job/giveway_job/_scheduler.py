"""What `Job` needs of each kind of cluster."""

from typing import Protocol


class Scheduler(Protocol):
    """Carries a warning to the job, and the job's word back. Each method raises if it fails."""

    def deadline(self) -> float | None:
        """When the job must go, if it is warned. The job's own loop calls this, so it must never wait."""

    def report_saved(self, at: float) -> None:
        """Say when the job last saved. This runs in the background."""

    def report_ready(self, deadline: float) -> None:
        """Say that the job is ready, unless this warning no longer stands. This runs in the background."""
