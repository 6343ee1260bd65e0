"""`Job` in a made-up pod, whose API server is a small one on loopback."""

import base64
import json
import logging.handlers
import os
import queue
import ssl
import subprocess
import sys
import threading
from datetime import datetime
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from importlib.metadata import requires
from pathlib import Path

import pytest
import trustme

from giveway_job import Job

TRAIN = Path(__file__).parents[2] / "examples" / "train.py"
WARNING, LATER = "2027-01-15T08:00:00Z", "2027-01-15T09:00:00Z"


def token_of(pod):
    claims = json.dumps({"kubernetes.io": {"namespace": "team-a", "pod": {"name": pod}}})
    return f"head.{base64.urlsafe_b64encode(claims.encode()).decode().rstrip('=')}.signature"


class Handler(BaseHTTPRequestHandler):
    def do_PATCH(self):
        pod = self.server.pod
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        status = pod.statuses.pop(0) if pod.statuses else 200
        pod.requests.put((self.path, self.headers["Authorization"], body))
        pod.answering.wait()
        self.send_response(status)
        self.end_headers()

    def log_message(self, *_):
        pass


class Pod:
    def __init__(self, folder):
        self.folder, self.statuses = folder, []
        self.requests, self.answering = queue.SimpleQueue(), threading.Event()
        self.answering.set()
        self.warn("")
        (folder / "token").write_text(token_of("train-0"))

    def warn(self, text):
        (self.folder / "draft").write_text(text)
        (self.folder / "draft").replace(self.folder / "evict-at")

    def next_request(self):
        return self.requests.get(timeout=60)

    def next_body(self):
        return self.next_request()[2]


@pytest.fixture
def pod(tmp_path, monkeypatch):
    authority, context = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    authority.cert_pem.write_to_path(tmp_path / "ca.crt")
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.socket = context.wrap_socket(server.socket, server_side=True)
        server.pod = Pod(tmp_path)
        monkeypatch.setenv("KUBERNETES_SERVICE_HOST", "127.0.0.1")
        monkeypatch.setenv("KUBERNETES_SERVICE_PORT", str(server.server_port))
        monkeypatch.setenv("GIVEWAY_WARNING_FILE", str(tmp_path / "evict-at"))
        monkeypatch.setenv("GIVEWAY_ACCOUNT_FOLDER", str(tmp_path))
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server.pod
        server.pod.answering.set()
        server.shutdown()


@pytest.fixture
def complaints(monkeypatch):
    records = queue.SimpleQueue()
    monkeypatch.setattr(
        logging.getLogger("giveway_job"), "handlers", [logging.handlers.QueueHandler(records)]
    )
    return records


def is_saved(body):
    return list(body["metadata"]["annotations"]) == ["giveway/checkpointed-at"]


def ready_for(warning):
    return [
        {"op": "test", "path": "/metadata/annotations/giveway~1evict-at", "value": warning},
        {"op": "add", "path": "/metadata/annotations/giveway~1ready", "value": "true"},
    ]


def test_it_needs_no_other_distribution():
    assert not requires("giveway-job")


def test_outside_a_cluster_it_does_nothing(pod, monkeypatch, complaints):
    monkeypatch.delenv("KUBERNETES_SERVICE_HOST")
    pod.warn(WARNING)
    threads, job = set(threading.enumerate()), Job()
    job.saved()
    job.ready()
    assert not job.warned() and job.deadline() is None
    assert set(threading.enumerate()) <= threads and complaints.empty()


def test_a_warning_comes_and_goes(pod):
    job = Job()
    assert not job.warned()
    pod.warn(WARNING)
    assert job.warned() and job.deadline() == datetime.fromisoformat(WARNING).timestamp()
    pod.warn("")
    assert not job.warned()


@pytest.mark.parametrize("content", [None, b"soon", b"\xff\x00"])
def test_a_bad_warning_file_is_no_warning_and_is_logged_once(pod, complaints, content):
    file = pod.folder / "evict-at"
    file.write_bytes(content) if content else file.unlink()
    job = Job()
    assert not job.warned() and not job.warned()
    assert str(file) in complaints.get_nowait().getMessage() and complaints.empty()


def test_it_reports_on_the_pod_of_its_newest_token(pod):
    job = Job()
    for name in "train-0", "renewed":
        (pod.folder / "token").write_text(token_of(name))
        job.saved()
        path, authorization, body = pod.next_request()
        assert (path, authorization) == (f"/api/v1/namespaces/team-a/pods/{name}", f"Bearer {token_of(name)}")
        assert is_saved(body)


def test_it_is_ready_once_for_each_warning_and_never_without_one(pod):
    job = Job()
    job.ready()
    for warning in WARNING, LATER:
        pod.warn(warning)
        job.ready()
        assert pod.next_body() == ready_for(warning)
        job.ready()
    job.saved()
    assert is_saved(pod.next_body())


def test_a_silent_server_holds_up_no_call_and_gets_only_what_is_still_true(pod):
    job = Job()
    pod.answering.clear()
    job.saved()
    pod.next_request()
    pod.warn(WARNING)
    job.ready()
    for _ in range(1000):
        job.saved()
    pod.warn("")
    pod.answering.set()
    assert is_saved(pod.next_body())
    pod.warn(LATER)
    job.ready()
    assert pod.next_body() == ready_for(LATER)


def test_a_refused_report_is_logged_and_sent_again(pod, complaints):
    pod.statuses.append(403)
    pod.warn(WARNING)
    Job().ready()
    assert pod.next_body() == pod.next_body() == ready_for(WARNING)
    assert "answered 403" in complaints.get_nowait().getMessage()


@pytest.mark.parametrize(
    ("file", "content", "said"),
    [
        ("token", b"static", "not the token of a pod"),
        ("ca.crt", trustme.CA().cert_pem.bytes(), "CERTIFICATE_VERIFY_FAILED"),
    ],
    ids=["token", "authority"],
)
def test_nothing_is_sent_with_a_bad_account(pod, complaints, file, content, said):
    good = (pod.folder / file).read_bytes()
    (pod.folder / file).write_bytes(content)
    Job().saved()
    assert said in complaints.get(timeout=60).getMessage() and pod.requests.empty()
    (pod.folder / file).write_bytes(good)
    assert is_saved(pod.next_body())


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_a_forked_process_reports_too(pod):
    script = """if True:
        import os, sys, giveway_job
        job = giveway_job.Job()
        job.saved()
        sys.stdin.readline()
        if os.fork() == 0:
            job.ready()
        sys.stdin.read()
    """
    pod.warn(WARNING)
    with subprocess.Popen([sys.executable, "-c", script], stdin=subprocess.PIPE, bufsize=0) as process:
        assert is_saved(pod.next_body())
        process.stdin.write(b"\n")
        assert pod.next_body() == ready_for(WARNING)


def test_the_example_saves_on_a_warning_and_goes_on_when_it_is_spared(pod):
    checkpoint = pod.folder / "model.json"
    pod.warn(WARNING)
    with subprocess.Popen([sys.executable, TRAIN, checkpoint, "3"], stdout=subprocess.PIPE, text=True) as run:
        try:
            assert is_saved(pod.next_body()) and pod.next_body() == ready_for(WARNING)
            assert json.loads(checkpoint.read_text())["step"] == 1
        finally:
            pod.warn("")
        assert run.stdout.read().startswith("step 1\nstep 2\nstep 3\ny = ")
