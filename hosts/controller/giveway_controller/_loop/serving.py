"""The HTTP server that shows the controller's figures and health."""

import socket
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from socketserver import ThreadingMixIn
from wsgiref.simple_server import WSGIRequestHandler, WSGIServer, make_server
from wsgiref.types import StartResponse, WSGIEnvironment

from prometheus_client import make_wsgi_app

from giveway import InputError
from giveway_controller._loop.metrics import Metrics

POLL_SECONDS = 0.1


class _Handler(WSGIRequestHandler):
    timeout = 10

    def log_message(self, format: str, *args: object) -> None:
        """Log nothing, as probes and scrapes would fill the log."""


class _Server(ThreadingMixIn, WSGIServer):
    daemon_threads = True


class _DualStackServer(_Server):
    address_family = socket.AF_INET6

    def server_bind(self) -> None:
        self.socket.setsockopt(socket.IPPROTO_IPV6, socket.IPV6_V6ONLY, 0)
        super().server_bind()


@contextmanager
def serving(metrics: Metrics, host: str, port: int) -> Iterator[str]:
    """Serve `/metrics` and `/healthz` in a thread, for the length of the block, and give the address.

    An empty `host` stands for every address, of IPv4 and of IPv6.
    """
    exposition = make_wsgi_app(metrics.registry)

    def app(environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        if environ["PATH_INFO"] == "/metrics":
            return list(exposition(environ, start_response))
        status = "404 Not Found"
        if environ["PATH_INFO"] == "/healthz":
            status = "200 OK" if metrics.is_healthy else "503 Service Unavailable"
        start_response(status, [("Content-Type", "text/plain")])
        return [f"{status}\n".encode()]

    is_v6 = ":" in host or (not host and socket.has_dualstack_ipv6())
    try:
        server = make_server(host, port, app, _DualStackServer if is_v6 else _Server, _Handler)
    except (OSError, TypeError) as error:  # the latter is for a name that cannot be encoded
        raise InputError(f"cannot listen there: {error}", f"{host}:{port}") from error
    with server:
        threading.Thread(target=server.serve_forever, args=[POLL_SECONDS], name="http", daemon=True).start()
        try:
            yield ("[{}]:{}" if is_v6 else "{}:{}").format(*server.server_address[:2])
        finally:
            server.shutdown()
