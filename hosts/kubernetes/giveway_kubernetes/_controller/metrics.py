"""The controller's figures and health, and the HTTP server that shows them."""

import socket
import threading
import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from socketserver import ThreadingMixIn
from wsgiref.simple_server import WSGIRequestHandler, WSGIServer, make_server
from wsgiref.types import StartResponse, WSGIEnvironment

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector, make_wsgi_app

from giveway import InputError
from giveway_kubernetes._log import log
from giveway_kubernetes._planning.actions import (
    Action,
    Admit,
    EmitEvent,
    Evict,
    Expose,
    Nominate,
    Resume,
    Spare,
    Warn,
)

HUNG_SECONDS = 300

# The values of the label `action`. Operators' dashboards and alerts depend on them.
ACTION_LABELS: Mapping[type[Action], str] = {
    Warn: "warn",
    Spare: "spare",
    Nominate: "hold",
    Evict: "evict",
    Resume: "resume",
    Admit: "admit",
    Expose: "expose",
    EmitEvent: "tell",
}


class Metrics:
    """The Prometheus metrics, and the heartbeat behind `/healthz`."""

    def __init__(self) -> None:
        self.registry = registry = CollectorRegistry()
        ProcessCollector(registry=registry)
        self.leader = Gauge("giveway_leader", "1 while this replica enforces the policy.", registry=registry)
        self.view_live = Gauge(
            "giveway_view_live", "1 while its view of the cluster is current.", registry=registry
        )
        self.policy_sound = Gauge(
            "giveway_policy_sound", "0 while the policy file is refused.", registry=registry
        )
        self.rounds = Histogram("giveway_round_seconds", "The time to decide a round.", registry=registry)
        self.failed_rounds = Counter(
            "giveway_failed_rounds", "Rounds that gave no decision.", registry=registry
        )
        self.actions = Counter(
            "giveway_actions", "Actions on pods.", ["action", "outcome"], registry=registry
        )
        self._pods = Gauge(
            "giveway_pods", "The pods of the mapped namespaces.", ["queue", "state"], registry=registry
        )
        self._pod_counts: Mapping[tuple[str, str], int] = {}
        self._last_heartbeat = time.monotonic()

    def heartbeat(self) -> None:
        self._last_heartbeat = time.monotonic()

    @property
    def is_healthy(self) -> bool:
        """Whether the loop is running. An outage of the API server does not count: a restart cannot help."""
        return time.monotonic() < self._last_heartbeat + HUNG_SECONDS

    def count_pods(self, pod_counts: Mapping[tuple[str, str], int]) -> None:
        for labels in self._pod_counts.keys() - pod_counts.keys():
            self._pods.remove(*labels)
        for labels, count in pod_counts.items():
            self._pods.labels(*labels).set(count)
        self._pod_counts = pod_counts


class _Handler(WSGIRequestHandler):
    timeout = 10

    def log_message(self, format: str, *args: object) -> None:
        """Log nothing, as probes and scrapes would fill the log."""


@contextmanager
def serving(metrics: Metrics, host: str, port: int) -> Iterator[None]:
    """Serve `/metrics` and `/healthz` in a thread, for the length of the block."""
    exposition = make_wsgi_app(metrics.registry)

    def app(environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        if environ["PATH_INFO"] == "/metrics":
            return list(exposition(environ, start_response))
        status = "404 Not Found"
        if environ["PATH_INFO"] == "/healthz":
            status = "200 OK" if metrics.is_healthy else "503 Service Unavailable"
        start_response(status, [("Content-Type", "text/plain")])
        return [f"{status}\n".encode()]

    class Server(ThreadingMixIn, WSGIServer):
        address_family = socket.AF_INET6 if ":" in host else socket.AF_INET
        daemon_threads = True

    try:
        server = make_server(host, port, app, Server, _Handler)
    except (OSError, TypeError) as error:  # the latter is for a name that cannot be encoded
        raise InputError(f"cannot listen there: {error}", f"{host}:{port}") from error
    with server:
        threading.Thread(target=server.serve_forever, name="http", daemon=True).start()
        log.info("serving /healthz and /metrics on %s:%s", *server.server_address[:2])
        try:
            yield
        finally:
            server.shutdown()
