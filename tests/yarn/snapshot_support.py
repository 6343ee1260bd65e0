"""A made-up ResourceManager on loopback."""

import json
import os
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from unittest import mock
from urllib.parse import parse_qsl, urlsplit

API = "/ws/v1/cluster/"
NOW = 1_700_000_600_000
START = NOW - 600_000


def amount(memory, vcores=1, gpu=0):
    listed = {"memory-mb": memory, "vcores": vcores, "yarn.io/gpu": gpu}
    rows = [{"name": name, "value": value} for name, value in listed.items()]
    return {"memory": memory, "vCores": vcores, "resourceInformations": {"resourceInformation": rows}}


def node(host, **fields):
    return {
        "id": f"{host}:8041",
        "rack": "/r1",
        "state": "RUNNING",
        "totalResource": amount(8192, 8),
        **fields,
    }


def app_id(app):
    return f"application_17_{app:04}"


def container_id(app, number):
    return f"container_17_{app:04}_01_{number:06}"


def app(number, queue, **fields):
    started = fields.get("startedTime", START)
    return {
        "id": app_id(number),
        "name": f"job {number}",
        "user": "u1",
        "queue": queue,
        "state": "RUNNING",
        "startedTime": started,
        "elapsedTime": NOW - started,
        **fields,
    }


def request(place="*", count=2, **fields):
    return {
        "priority": 20,
        "resourceName": place,
        "numContainers": count,
        "capability": amount(1024),
        **fields,
    }


def container(app, number, host="n1", **fields):
    return {
        "containerId": container_id(app, number),
        "nodeId": f"{host}:8041",
        "allocatedMB": 1024,
        "allocatedVCores": 1,
        "priority": 20,
        "startedTime": START + 1000,
        **fields,
    }


def attempts_path(app):
    return f"apps/{app_id(app)}/appattempts"


def containers_path(app, attempt=1):
    return f"{attempts_path(app)}/appattempt_17_{app:04}_{attempt:06}/containers"


def holding(app, containers, master=1):
    attempt = {"id": 1, "containerId": container_id(app, master)}
    return {
        attempts_path(app): {"appAttempts": {"appAttempt": [attempt]}},
        containers_path(app): {"container": containers},
    }


def apps(*listed):
    return {"apps": {"app": list(listed)}}


def nodes(*listed):
    return {"nodes": {"node": list(listed)}}


def capacity_tree(*queues):
    root = {"type": "capacityScheduler", "queueName": "root", "queues": {"queue": list(queues)}}
    return {"scheduler": {"schedulerInfo": root}}


def fair_tree(children):
    root = {"queueName": "root", "childQueues": children}
    return {"scheduler": {"schedulerInfo": {"type": "fairScheduler", "rootQueue": root}}}


def busy_cluster():
    """App 1 fills the only node, and app 2 waits."""
    return {
        "info": {"clusterInfo": {"haState": "ACTIVE"}},
        "scheduler": capacity_tree({"queueName": "a"}, {"queueName": "b"}),
        "nodes": nodes(node("n1")),
        "apps": apps(
            app(1, "root.a", runningContainers=8),
            app(2, "root.b", runningContainers=0, resourceRequests=[request(count=4)]),
        ),
        **holding(1, [container(1, number) for number in range(1, 9)]),
    }


def plain(status, body=b"", **headers):
    def send(handler):
        handler.send_response(status)
        for name, value in {"Content-Length": len(body), **headers}.items():
            handler.send_header(name.replace("_", "-"), str(value))
        handler.end_headers()
        handler.wfile.write(body)

    return send


def stall(handler):
    handler.server.closing.wait()


def in_turn(*replies):
    """The last one is repeated."""
    left = list(replies)
    return lambda handler: handler.reply(left.pop(0) if len(left) > 1 else left[0])


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        url = urlsplit(self.path)
        path = url.path.removeprefix(API)
        self.server.calls.append((path, dict(parse_qsl(url.query))))
        with suppress(OSError):  # the client may have given up
            self.reply(self.server.replies.get(path, plain(404)))

    def reply(self, reply):
        (reply if callable(reply) else plain(200, json.dumps(reply).encode()))(self)

    def log_message(self, *_):
        pass


@contextmanager
def serving(replies, tls=None):
    """`replies` has JSON, or a function of the handler, for each path. The server has `url` and `calls`."""
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server, mock.patch.dict(os.environ, no_proxy="*"):
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
        server.replies, server.calls, server.closing = replies, [], threading.Event()
        server.url = f"{'https' if tls else 'http'}://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield server
        finally:
            server.closing.set()
            server.shutdown()
