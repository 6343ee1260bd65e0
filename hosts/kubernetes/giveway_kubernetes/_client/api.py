"""Calls to the API server, in plain JSON: the client's models take three times as long to read."""

import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

import urllib3
from kubernetes import client, config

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


class ApiError(Exception):
    """The API server refused a call with the HTTP `status`, or with None, gave no answer."""

    def __init__(self, message: str, status: int | None = None) -> None:
        super().__init__(message)
        self.status = status


class Api:
    """A connection to the API server. Every failure is raised as an `ApiError`."""

    def __init__(self, configuration: client.Configuration) -> None:
        configuration.retries = False  # only the caller knows whether a retry is safe
        self._client = client.ApiClient(configuration)
        self._client.user_agent = "giveway"
        self.address: str = configuration.host

    def close(self) -> None:
        self._client.close()

    def call(
        self, method: str, path: str, body: Json | None = None, *, timeout: float = TIMEOUT, **query: object
    ) -> Json:
        """Send one request, and return the parsed reply."""
        with self._reply(method, path, body, timeout, query) as reply:
            return dict(json.loads(reply.data))

    def read_all(self, path: str, read: Callable[[Json], T]) -> tuple[dict[str, T], str]:
        """Return a collection by uid, and its version. Only one page at a time is held as it came."""
        values: dict[str, T] = {}
        query: dict[str, Any] = {"limit": PAGE}
        while True:
            page = self.call("GET", path, **query)
            if "items" not in page:
                raise ApiError(f"{self.address}: GET {path}: the reply is not a list of Kubernetes objects")
            values.update((item["metadata"]["uid"], read(item)) for item in page["items"])
            if not page["metadata"].get("continue"):
                return values, page["metadata"]["resourceVersion"]
            query["continue"] = page["metadata"]["continue"]

    def watch(self, path: str, version: str) -> Iterator[tuple[str, Json]]:
        """Yield the kind and the object of each change since a version, for some seconds."""
        query = {
            "watch": True,
            "allowWatchBookmarks": True,
            "resourceVersion": version,
            "timeoutSeconds": WATCH_SECONDS,
        }
        with self._reply("GET", path, None, LONGEST_SILENCE, query) as reply:
            for event in map(json.loads, reply):
                if event["type"] == "ERROR":
                    status = event["object"]
                    raise ApiError(
                        f"{self.address}: watch {path}: {status.get('message')}", status.get("code")
                    )
                yield event["type"], event["object"]

    @contextmanager
    def _reply(
        self, method: str, path: str, body: Json | None, timeout: float, query: Json
    ) -> Iterator[urllib3.HTTPResponse]:
        # The default, a strategic patch, would merge lists and so could never take a gate off.
        content = "application/merge-patch+json" if method == "PATCH" else "application/json"
        headers = {"Accept": "application/json", "Content-Type": content}
        call = f"{self.address}: {method} {path}"
        try:
            _, url, headers, plain, _ = self._client.param_serialize(
                method, path, None, list(query.items()), headers, body, auth_settings=["BearerToken"]
            )
            headers = {name: text.strip() for name, text in headers.items()}  # a token file ends in \n
            sent = self._client.call_api(method, url, headers, plain, _request_timeout=(timeout, timeout))
            with sent.response as reply:
                if not 200 <= reply.status < 300:
                    raise ApiError(f"{call}: {reply.status} {_error_message(reply.data)}", reply.status)
                yield reply
        except client.ApiException as error:  # the client's name for a fault of TLS
            raise ApiError(f"{call}: {' '.join(str(error.reason).split())}") from error
        except (urllib3.exceptions.HTTPError, OSError, config.ConfigException) as error:
            raise ApiError(f"{call}: no answer: {error.__cause__ or error}") from error
        except (ValueError, TypeError) as error:
            raise ApiError(f"{call}: the reply is not Kubernetes' JSON") from error


def _error_message(body: bytes) -> str:
    """Return the message of an error reply. It is a Status, or plain text from a rate limit or a proxy."""
    try:
        return str(json.loads(body)["message"])
    except (ValueError, TypeError, KeyError):
        return body[:200].decode(errors="replace").strip()
