"""Calls to the API server, in plain JSON: the client's models take three times as long to read."""

import json
import math
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar
from urllib.parse import quote, urlencode

import urllib3

from giveway import InputError
from giveway_controller.live import HostError
from giveway_kubernetes._client.transport import Transport
from giveway_kubernetes._objects.keys import Json

T = TypeVar("T")

PODS = "/api/v1/pods"
NODES = "/api/v1/nodes"
BUDGETS = "/apis/policy/v1/poddisruptionbudgets"

PAGE = 500
TIMEOUT = 30
# The server ends each watch after this long, which shows that a quiet one was still alive.
WATCH_SECONDS = 10
LONGEST_SILENCE = WATCH_SECONDS + 5
# A watch that ends sooner than this, with no event, shows nothing.
SHORTEST_WATCH = 1
RETRIES = 10


class ApiError(HostError):
    """The API server refused a call with the HTTP `status`, or with None, gave no answer."""

    def __init__(self, message: str, status: int | None = None) -> None:
        super().__init__(message)
        self.status = status

    @property
    def is_routine(self) -> bool:
        """Whether the object has merely gone or changed, as the next round will see."""
        return self.status in (404, 409)


class BusyError(ApiError):
    """The API server cannot serve a call now, and asks for a pause of at least `seconds`."""

    def __init__(self, message: str, status: int, seconds: int) -> None:
        super().__init__(message, status)
        self.seconds = seconds


class Api:
    """A connection to the API server, which `cluster` names for a person. Every failure is an `ApiError`.

    A read is repeated if the server asks for that or drops the connection. A write is repeated only if the
    server asks, and only with `repeat_writes`: a controller would decide again, and may no longer lead.
    """

    def __init__(self, transport: Transport, cluster: str, *, repeat_writes: bool = False) -> None:
        self._transport = transport
        self._repeat_writes = repeat_writes
        self._closed = threading.Event()
        self.address = transport.address
        self.cluster = cluster

    def close(self) -> None:
        self._closed.set()
        self._transport.close()

    def call(
        self,
        method: str,
        path: str,
        body: Json | None = None,
        *,
        timeout: float = TIMEOUT,
        once: bool = False,
        **query: object,
    ) -> Json:
        """Send one request, and return the parsed reply. With `once` it is never repeated."""
        if self._repeat_writes and not once:
            patience = math.inf
        else:
            patience = timeout if method == "GET" and not once else -math.inf
        with self._reply(method, path, body, query, timeout, patience) as reply:
            return dict(json.loads(reply.data))

    def read_all(self, path: str, read: Callable[[Json], T]) -> tuple[dict[str, T], str]:
        """Return a collection by uid, and its version. Only one page at a time is held as it came."""
        values: dict[str, T] = {}
        query: dict[str, Any] = {"limit": PAGE}
        while True:
            try:
                with self._reply("GET", path, None, query, TIMEOUT) as reply:
                    page = dict(json.loads(reply.data))
            except ApiError as error:
                if error.status != 410 or "continue" not in query or "limit" not in query:
                    raise
                values, query = {}, {}  # the earlier pages' version is gone, so ask for all in one reply
                continue
            if "items" not in page:
                raise ApiError(f"{self.address}: GET {path}: the reply is not a list of Kubernetes objects")
            values.update((item["metadata"]["uid"], read(item)) for item in page["items"] or ())
            if not page["metadata"].get("continue"):
                return values, page["metadata"]["resourceVersion"]
            query["continue"] = page["metadata"]["continue"]

    def watch(self, path: str, version: str) -> Iterator[tuple[str, Json]]:
        """Yield the kind and the object of each change since a version, for some seconds."""
        query = {
            "watch": "true",
            "allowWatchBookmarks": "true",
            "resourceVersion": version,
            "timeoutSeconds": WATCH_SECONDS,
        }
        earliest_end, is_empty = time.monotonic() + SHORTEST_WATCH, True
        # It is not repeated here, as the caller must know at once that it sees no changes.
        with self._reply("GET", path, None, query, LONGEST_SILENCE, -math.inf) as reply:
            for event in map(json.loads, filter(bytes.strip, reply)):
                if event["type"] == "ERROR":
                    status = event["object"]
                    message = f"{self.address}: watch {path}: {status.get('message')}"
                    seconds = (status.get("details") or {}).get("retryAfterSeconds")
                    raise _refusal(message, status.get("code"), seconds)
                is_empty = False
                yield event["type"], event["object"]
        if (early_by := earliest_end - time.monotonic()) > 0:
            if is_empty:
                raise ApiError(f"{self.address}: watch {path}: closed at once, with no event")
            self._closed.wait(early_by)

    @contextmanager
    def _reply(
        self,
        method: str,
        path: str,
        body: Json | None,
        query: Json,
        timeout: float,
        patience: float = math.inf,
    ) -> Iterator[urllib3.BaseHTTPResponse]:
        """Yield the unread reply to a request, which is repeated for at most `patience` seconds."""
        # The default, a strategic patch, would merge lists and so could never take a gate off.
        content = "application/merge-patch+json" if method == "PATCH" else "application/json"
        headers = {"Accept": "application/json", "Content-Type": content, "User-Agent": "giveway"}
        if "watch" in query:
            headers["Accept-Encoding"] = "identity"  # a proxy that compresses would hold events back
        url = f"{path}?{urlencode(query, quote_via=quote)}" if query else path
        data = None if body is None else json.dumps(body).encode()
        call = f"{self.address}: {method} {path}"
        try:
            with self._repeat(
                lambda: self._transport.send(method, url, headers, data, timeout), method, patience
            ) as reply:
                if not 200 <= reply.status < 300:
                    message = f"{call}: {reply.status} {_error_message(reply.data)}"
                    raise _refusal(message, reply.status, _retry_after(reply))
                yield reply
        except urllib3.exceptions.SSLError as error:
            raise ApiError(f"{call}: TLS failed: {error}") from error
        except (urllib3.exceptions.HTTPError, OSError) as error:
            raise ApiError(f"{call}: no answer: {error.__cause__ or error}") from error
        except InputError as error:
            raise ApiError(f"{call}: {error}") from error
        except (ValueError, TypeError) as error:
            raise ApiError(f"{call}: the reply is not Kubernetes' JSON") from error

    def _repeat(
        self, send: Callable[[], urllib3.BaseHTTPResponse], method: str, patience: float
    ) -> urllib3.BaseHTTPResponse:
        """Send a request until its reply is final, or the retries or the time have run out."""
        deadline = time.monotonic() + patience
        for _ in range(RETRIES):
            try:
                reply = send()
            except urllib3.exceptions.ProtocolError:  # the connection was reset or closed
                pause = 1
                if method != "GET" or time.monotonic() + pause > deadline:
                    raise
            else:
                asked = _retry_after(reply)
                if asked is None or time.monotonic() + asked > deadline:
                    return reply
                pause = asked
                reply.close()
            self._closed.wait(pause)
        return send()


def _refusal(message: str, status: int | None, seconds: int | None) -> ApiError:
    if status == 429 or (status and seconds is not None):
        return BusyError(message, status, int(seconds or 0))
    return ApiError(message, status)


def _retry_after(reply: urllib3.BaseHTTPResponse) -> int | None:
    """Return the seconds after which a busy server asks to be called again, if it does."""
    seconds = reply.headers.get("Retry-After", "")
    is_busy = reply.status == 429 or reply.status >= 500
    return int(seconds) if is_busy and seconds.isdecimal() and len(seconds) < 9 else None


def _error_message(body: bytes) -> str:
    """Return the message of an error reply. It is a Status, or plain text from a rate limit or a proxy."""
    try:
        return str(json.loads(body)["message"])
    except (ValueError, TypeError, KeyError):
        return body[:200].decode(errors="replace").strip()
