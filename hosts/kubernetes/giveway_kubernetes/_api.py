"""Calls to the API server, in plain JSON: the client's models take three times as long to read."""

import json
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

import attrs
import urllib3
import yaml
from kubernetes import client, config

from giveway import InputError
from giveway_kubernetes._keys import Json

T = TypeVar("T")

PODS = "/api/v1/pods"
NODES = "/api/v1/nodes"
BUDGETS = "/apis/policy/v1/poddisruptionbudgets"

PAGE = 500
TIMEOUT = 30
# The server ends each watch after this long, which shows that a quiet one was still alive.
WATCH_SECONDS = 10
LONGEST_SILENCE = WATCH_SECONDS + 5


@attrs.frozen(kw_only=True)
class Access:
    """How to reach a cluster: by a `kubeconfig` and one of its contexts, or else from inside a pod.

    As in KUBECONFIG, several files can be named. `~/.kube/config` is read only if it is one of them.
    """

    kubeconfig: str | None = None
    context: str | None = None


class ApiError(Exception):
    """The API server refused a call with the HTTP `status`, or with None, gave no answer."""

    def __init__(self, message: str, status: int | None = None) -> None:
        super().__init__(message)
        self.status = status


class Api:
    def __init__(self, configuration: client.Configuration) -> None:
        configuration.retries = False  # whoever calls knows whether a second try is safe
        self._client = client.ApiClient(configuration)
        self._client.user_agent = "giveway"
        self.address: str = configuration.host

    def close(self) -> None:
        self._client.close()

    def call(
        self, method: str, path: str, body: Json | None = None, *, timeout: float = TIMEOUT, **query: object
    ) -> Json:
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
            request = self._client.param_serialize(
                method, path, None, list(query.items()), headers, body, auth_settings=["BearerToken"]
            )
            with self._client.call_api(*request, _request_timeout=(timeout, timeout)).response as reply:
                if not 200 <= reply.status < 300:
                    raise ApiError(f"{call}: {reply.status} {_complaint(reply.data)}", reply.status)
                yield reply
        except client.ApiException as error:  # the client's name for a fault of TLS
            raise ApiError(f"{call}: {' '.join(str(error.reason).split())}") from error
        except (urllib3.exceptions.HTTPError, OSError, config.ConfigException) as error:
            raise ApiError(f"{call}: no answer: {error.__cause__ or error}") from error
        except (ValueError, TypeError) as error:
            raise ApiError(f"{call}: the reply is not Kubernetes' JSON") from error


def _complaint(body: bytes) -> str:
    """A refusal is a Status, but that of a rate limit or a proxy is plain text."""
    try:
        return str(json.loads(body)["message"])
    except (ValueError, TypeError, KeyError):
        return body[:200].decode(errors="replace").strip()


def connect(access: Access) -> Api:
    configuration = client.Configuration(host="")  # the default would be a server on this machine
    if access.kubeconfig:
        _load_kubeconfig(access.kubeconfig, access.context, configuration)
    elif access.context:
        raise InputError(f"the context {access.context!r} needs a kubeconfig")
    else:
        try:
            config.load_incluster_config(configuration)
        except config.ConfigException as error:
            cause = "no cluster is named: give --kubeconfig, set KUBECONFIG or run in one of its pods"
            raise InputError(cause) from error
    return Api(configuration)


def _load_kubeconfig(paths: str, context: str | None, configuration: client.Configuration) -> None:
    if not any(os.path.exists(os.path.expanduser(path)) for path in paths.split(os.pathsep)):
        raise InputError("cannot be read: No such file or directory", paths)
    try:
        config.load_kube_config(paths, context, configuration, persist_config=False)
    except OSError as error:
        raise InputError(f"cannot be read: {error.strerror}", paths) from error
    except yaml.MarkedYAMLError as error:  # its own message would quote the line, perhaps with a token
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        raise InputError(f"not valid YAML: {error.problem}", paths + line) from error
    except (config.ConfigException, yaml.YAMLError, ValueError) as error:
        raise InputError(str(error), paths) from error
    except (TypeError, AttributeError, LookupError, RecursionError) as error:  # the client checks no shapes
        raise InputError(
            "not a kubeconfig: expected lists of named clusters, contexts and users", paths
        ) from error
    if not configuration.host.startswith(("https://", "http://")):
        raise InputError("the context's cluster needs a server, such as https://HOST:6443", paths)
