"""Leader election. The client's own has no timeouts, cannot be stopped and never hands the lease on."""

import math
import threading
import time
from contextlib import suppress

from giveway_kubernetes._client.api import Api, ApiError
from giveway_kubernetes._log import log
from giveway_kubernetes._objects.keys import Json, format_time


def lease_path(home: str) -> str:
    return f"/apis/coordination.k8s.io/v1/namespaces/{home}/leases/giveway"


class Lease:
    """Takes and renews the leader's Lease, in a thread of its own.

    Another replica's lease has expired once it has been seen unchanged for its whole duration, so the
    replicas' clocks need not agree.
    """

    def __init__(self, api: Api, home: str, identity: str, seconds: int) -> None:
        self._api = api
        self._path = lease_path(home)
        self._identity = identity
        self._seconds = seconds
        self._held_until = -math.inf
        self._seen: Json = {}
        self._seen_since = -math.inf
        self._closed = threading.Event()
        self._thread = threading.Thread(target=self._keep_trying, name="lease", daemon=True)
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

    def _keep_trying(self) -> None:
        while not self._closed.is_set():
            try:
                self._take_or_renew()
            except Exception as error:  # whatever a server sends, this thread must go on
                log.warning("%s; the lease is not renewed", error)
            self._closed.wait(self._seconds / 8)

    def _take_or_renew(self) -> None:
        """Write the lease in our name, unless another replica holds it and it has not expired."""
        began, lease = time.monotonic(), self._call("GET")
        spec, holder = lease["spec"], lease["spec"].get("holderIdentity")
        held_by_other = holder and holder != self._identity
        if held_by_other and holder != self._seen.get("holderIdentity"):
            log.info("standing by while %s leads", holder)
        if spec != self._seen:
            self._seen, self._seen_since = spec, time.monotonic()
        if held_by_other and began < self._seen_since + spec.get("leaseDurationSeconds", 0):
            self._held_until = -math.inf
            return
        now = format_time(time.time(), "microseconds")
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
                return  # another replica wrote first
            raise
        # Stop acting a third early, so that any call under way ends before another replica can lead.
        self._held_until = began + self._seconds * 2 / 3

    def _call(self, method: str, body: Json | None = None) -> Json:
        return self._api.call(method, self._path, body, timeout=self._seconds / 3)
