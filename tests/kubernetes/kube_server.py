"""A small API server on loopback that records its requests, and kubeconfigs that lead to it."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

from giveway_kubernetes import Access, take_snapshot

DROP = None


def listing(*items, **metadata):
    return 200, {"metadata": {"resourceVersion": "1", **metadata}, "items": list(items)}, {}


def refused(status, **headers):
    return status, {"message": "refused"}, {name.replace("_", "-"): text for name, text in headers.items()}


class Request(BaseHTTPRequestHandler):
    def serve(self):
        self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.query = dict(parse_qsl(urlsplit(self.path).query))
        self.collection = urlsplit(self.path).path.rpartition("/")[2]
        self.token = self.headers.get("Authorization", "").removeprefix("Bearer ")
        peer = self.connection.getpeercert() if self.server.tls else None
        self.certified = peer and peer["subjectAltName"][0][1]
        self.server.requests.append(self)
        if (answer := self.server.answer(self)) is not DROP:
            status, body, headers = answer
            self.send_response(status)
            for name, text in headers.items():
                self.send_header(name, text)
            self.end_headers()
            self.wfile.write(b"" if body is None else json.dumps(body).encode())

    do_GET = do_PATCH = do_POST = do_PUT = do_CONNECT = serve

    def log_message(self, *_):
        pass


class Server(ThreadingHTTPServer):
    """`answer(request)` gives a status, a body and headers, or `DROP` to close the connection."""

    def __init__(self, answer=lambda _: listing(), tls=None):
        super().__init__(("127.0.0.1", 0), Request)
        self.answer, self.tls, self.requests = answer, tls, []
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)
        self.url = f"{'https' if tls else 'http'}://127.0.0.1:{self.server_port}"
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def handle_error(self, *_):
        """A client may hang up."""


def kubeconfig(path, server, user=None, name="test", current=True, **cluster):
    content = {
        "current-context": name if current else "",
        "contexts": [{"name": name, "context": {"cluster": name, "user": name}}],
        "clusters": [{"name": name, "cluster": {"server": server, **hyphenated(cluster)}}],
        "users": [{"name": name, "user": user}],
    }
    path.parent.mkdir(exist_ok=True)
    path.write_text(json.dumps(content, indent="\t"))
    return str(path)


def hyphenated(settings):
    return {key.replace("_", "-"): value for key, value in settings.items()}


def read(paths, context=None):
    return take_snapshot(Access(kubeconfig=paths, context=context), {"team-a": "root.a"})
