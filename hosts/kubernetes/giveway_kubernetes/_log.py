"""The host's logger."""

import logging
import threading

QUIET_SECONDS = 60


class _NoRepeats(logging.Filter):
    """Drops a warning or error that was logged in the last minute, as a fault recurs in every round."""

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


log = logging.getLogger("giveway_kubernetes")
log.addFilter(_NoRepeats())
