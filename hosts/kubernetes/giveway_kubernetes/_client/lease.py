"""Leader election. The client's own has no timeouts, cannot be stopped and never hands the lease on."""

import math
import threading
import time
from contextlib import suppress

from giveway_kubernetes._client.api import Api, ApiError
from giveway_kubernetes._log import log
from giveway_kubernetes._objects.keys import Json, stamp


def lease_path(home: str) -> str:
    return f"/apis/coordination.k8s.io/v1/namespaces/{home}/leases/giveway"


class Lease:
    """A rival's lease has run out once it has been seen unchanged for its length, so no clocks need agree."""

    def __init__(self, api: Api, home: str, identity: str, seconds: int) -> None:
        self._api = api
        self._path = lease_path(home)
        self._identity = identity
        self._seconds = seconds
        self._held_until = -math.inf
        self._seen: Json = {}
        self._seen_since = -math.inf
        self._closed = threading.Event()
        self._thread = threading.Thread(target=self._campaign, name="lease", daemon=True)
        self._thread.start()

    @property
    def is_held(self) -> bool:
        return time.monotonic() < self._held_until

    def close(self) -> None:
        """Hand the lease on, so that a standby need not wait for it to run out."""
        self._closed.set()
        self._thread.join()
        self._held_until = -math.inf
        with suppress(ApiError):
            lease = self._call("GET")
            if lease["spec"].get("holderIdentity") == self._identity:
                self._call("PUT", {**lease, "spec": {}})

    def _campaign(self) -> None:
        while not self._closed.is_set():
            try:
                self._take_or_renew()
            except Exception as error:  # whatever a server sends, this thread must go on
                log.warning("%s; the lease is not renewed", error)
            self._closed.wait(self._seconds / 8)

    def _take_or_renew(self) -> None:
        began, lease = time.monotonic(), self._call("GET")
        spec, holder = lease["spec"], lease["spec"].get("holderIdentity")
        is_rivals = holder and holder != self._identity
        if is_rivals and holder != self._seen.get("holderIdentity"):
            log.info("standing by while %s leads", holder)
        if spec != self._seen:
            self._seen, self._seen_since = spec, time.monotonic()
        if is_rivals and began < self._seen_since + spec.get("leaseDurationSeconds", 0):
            self._held_until = -math.inf
            return
        now = stamp(time.time(), "microseconds")
        ours = {
            "holderIdentity": self._identity,
            "leaseDurationSeconds": self._seconds,
            "acquireTime": spec.get("acquireTime") if holder == self._identity else now,
            "renewTime": now,
        }
        try:
            self._call("PUT", {**lease, "spec": ours})
        except ApiError as error:
            if error.status == 409:
                return  # a rival was quicker
            raise
        # The last third is for a call under way to end before a rival can begin.
        self._held_until = began + self._seconds * 2 / 3

    def _call(self, method: str, body: Json | None = None) -> Json:
        return self._api.call(method, self._path, body, timeout=self._seconds / 3)
