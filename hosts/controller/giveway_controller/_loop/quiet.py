"""Keeping the log readable, as a fault recurs in every round."""

import logging
import threading
from collections.abc import Iterator
from contextlib import contextmanager

QUIET_SECONDS = 60


class _NoRepeats(logging.Filter):
    def __init__(self) -> None:
        super().__init__()
        self._lock = threading.Lock()
        self._logged: dict[str, float] = {}

    def filter(self, record: logging.LogRecord) -> bool:
        if record.levelno < logging.WARNING:
            return True
        with self._lock:
            self._logged = {
                text: at for text, at in self._logged.items() if record.created < at + QUIET_SECONDS
            }
            message = record.getMessage()
            if message in self._logged:
                return False
            self._logged[message] = record.created
            return True


@contextmanager
def without_repeats(log: logging.Logger) -> Iterator[None]:
    """Drop each warning or error that was logged in the last minute, for the length of the block."""
    no_repeats = _NoRepeats()
    log.addFilter(no_repeats)
    try:
        yield
    finally:
        log.removeFilter(no_repeats)
