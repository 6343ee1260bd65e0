import os
import socket
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from cli_support import refusal, run, write

KUBECONFIG = """\
current-context: test
contexts: [{{name: test, context: {{cluster: test, user: test}}}}]
clusters: [{{name: test, cluster: {{server: "{server}"}}}}]
users: [{{name: test, user: {{token: secret}}}}]
"""


@pytest.fixture
def snapshot(tmp_path):
    yield "kube", "snapshot", "--map", "team-a=root.a", "--out", tmp_path / "state.json"
    assert not (tmp_path / "state.json").exists()


@pytest.fixture
def closed_port():
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        yield f"https://127.0.0.1:{unheard.getsockname()[1]}"


def test_without_the_extra_the_command_says_how_to_install_it(snapshot, monkeypatch):
    monkeypatch.setitem(sys.modules, "giveway_kubernetes", None)
    assert 'pip install ".[kubernetes]"' in refusal(*snapshot)


def test_the_kubeconfig_in_the_home_folder_is_not_a_default(snapshot, tmp_path, closed_port):
    (tmp_path / ".kube").mkdir()
    write(tmp_path / ".kube/config", KUBECONFIG.format(server=closed_port))
    assert "no cluster is named: give --kubeconfig" in refusal(*snapshot)


def test_the_environment_can_name_the_kubeconfig(snapshot, tmp_path, monkeypatch, closed_port):
    monkeypatch.setenv("KUBECONFIG", str(write(tmp_path / "config", KUBECONFIG.format(server=closed_port))))
    assert f"{closed_port}: GET /api/v1/pods: no answer" in refusal(*snapshot)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (None, "cannot be read: No such file"),
        ("", "file is empty"),
        ("a: b\ntoken: [secret\n", ", line 3: not valid YAML"),
        ("- a list", "not a kubeconfig"),
        ("clusters: [1, 2]", "not a kubeconfig"),
        ("clusters: []", "current-context"),
        (b"\xff\xfe\x00", "decode"),
        (KUBECONFIG.format(server=""), "needs a server"),
        (KUBECONFIG.replace('server: "{server}"', "").format(), "needs a server"),
    ],
)
def test_a_bad_kubeconfig_is_named(snapshot, tmp_path, content, cause):
    path = tmp_path / "config" if content is None else write(tmp_path / "config", content)
    line = refusal(*snapshot, "--kubeconfig", path)
    assert str(path) in line and cause in line and "secret" not in line


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("server: ", "proxy-url: nowhere, server: ", "the proxy cannot be used"),
        ("token: secret", "tokenFile: lost-token", "lost-token cannot be read: No such file"),
        ("token: secret", "exec: {apiVersion: v1, command: ./lost-plugin}", "no credentials"),
    ],
)
def test_what_a_kubeconfig_names_in_vain(snapshot, tmp_path, monkeypatch, closed_port, old, new, cause):
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)
    path = write(tmp_path / "config", KUBECONFIG.format(server=closed_port).replace(old, new))
    line = refusal(*snapshot, "--kubeconfig", path)
    assert str(path) in line and cause in line


def test_an_unknown_context_is_named(snapshot, tmp_path, closed_port):
    path = write(tmp_path / "config", KUBECONFIG.format(server=closed_port))
    assert "staging" in refusal(*snapshot, "--kubeconfig", path, "--context", "staging")
    assert "needs a kubeconfig" in refusal(*snapshot, "--context", "staging")


@pytest.mark.parametrize(
    ("status", "body", "cause"),
    [
        (200, b"<html>", "not Kubernetes' JSON"),
        (200, b"7", "not Kubernetes' JSON"),
        (200, b"{}", "not a list of Kubernetes objects"),
        (429, b"Too many\x1b[2J requests\n", "429 Too many\\x1b[2J requests"),
    ],
)
def test_a_server_that_is_no_api_server(snapshot, tmp_path, status, body, cause):
    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(status)
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.handle_request, daemon=True).start()
        path = write(tmp_path / "config", KUBECONFIG.format(server=f"http://127.0.0.1:{server.server_port}"))
        assert cause in refusal(*snapshot, "--kubeconfig", path)


def test_a_token_file_may_end_with_a_newline(snapshot, tmp_path):
    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(401)
            self.end_headers()
            self.wfile.write(repr(self.headers["Authorization"]).encode())

    write(tmp_path / "token", "secret\n")
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.handle_request, daemon=True).start()
        text = KUBECONFIG.format(server=f"http://127.0.0.1:{server.server_port}")
        path = write(tmp_path / "config", text.replace("token: secret", "tokenFile: token"))
        assert "401 'Bearer secret'" in run(*snapshot, "--kubeconfig", path).stderr


def test_sigterm_ends_the_controller_while_the_api_server_hangs(tmp_path):
    policy = write(tmp_path / "policy.toml", '[plugins.capacity]\n[queues."root.a"]')
    with socket.create_server(("127.0.0.1", 0)) as silent:
        config = write(
            tmp_path / "config", KUBECONFIG.format(server=f"http://127.0.0.1:{silent.getsockname()[1]}")
        )
        options = ["--map=a=root.a", f"--policy={policy}", f"--kubeconfig={config}", "--listen=127.0.0.1:0"]
        command = [sys.executable, "-c", "import giveway_cli; giveway_cli.main()", "kube", "run", *options]
        silent.settimeout(60)
        with subprocess.Popen(command) as controller, silent.accept()[0]:
            controller.terminate()
            assert controller.wait(20) == 0


@pytest.mark.parametrize(
    ("pair", "cause"),
    [
        ("team-b", "expected NAMESPACE=QUEUE"),
        ("team-b=b", "expected NAMESPACE=QUEUE"),
        ("team-a=root.b", "mapped twice"),
    ],
)
def test_a_bad_mapping(snapshot, pair, cause):
    result = run(*snapshot, "--map", pair)
    assert result.exit_code == 2 and cause in result.stderr
