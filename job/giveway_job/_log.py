"""Telling of faults without filling the job's log."""

import logging

log = logging.getLogger("giveway_job")


class Complaint:
    """Logs a fault once, and again only if it changes or has been away."""

    def __init__(self, subject: str) -> None:
        self._subject = subject
        self._last: str | None = None

    def make(self, error: Exception) -> None:
        if str(error) != self._last:
            self._last = str(error)
            log.warning("giveway: %s: %s", self._subject, error)

    def withdraw(self) -> None:
        self._last = None
