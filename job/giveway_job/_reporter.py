"""Sending a job's reports in the background."""

import os
import queue
import threading
import time
from collections.abc import Callable

from giveway_job._log import Complaint

SHORTEST_PAUSE = 1
LONGEST_PAUSE = 30

Send = Callable[[float], None]


class Reporter:
    """Sends the newest report of each kind, and tries again until it has been taken."""

    def __init__(self) -> None:
        self.process = os.getpid()
        # This queue takes no lock that a signal's handler could find held.
        self._inbox = queue.SimpleQueue[tuple[Send, float]]()
        threading.Thread(target=self._run, name="giveway-job", daemon=True).start()

    def submit(self, send: Send, value: float) -> None:
        self._inbox.put((send, value))

    def _run(self) -> None:
        unsent: dict[Send, float] = {}
        complaint, pause = Complaint("cannot report to the cluster"), SHORTEST_PAUSE
        while True:
            while not unsent or not self._inbox.empty():
                send, value = self._inbox.get()
                unsent[send] = value
            for send, value in list(unsent.items()):
                try:
                    send(value)
                except Exception as error:
                    complaint.make(error)
                else:
                    del unsent[send]
            if unsent:
                pause = min(2 * pause, LONGEST_PAUSE)
            else:
                pause = SHORTEST_PAUSE
                complaint.withdraw()
            time.sleep(pause)
