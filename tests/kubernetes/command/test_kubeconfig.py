"""Which cluster a command reaches, and as whom."""

import logging
import os
import threading

import pytest

from cli_support import run, write
from giveway import InputError
from giveway_kubernetes import Access, ApiError, Options
from giveway_kubernetes import run as control
from kube_server import kubeconfig, listing, read, refused


def joined(*paths):
    return os.pathsep.join(map(str, paths))


def test_the_first_current_context_wins(serve, tmp_path):
    servers = {name: serve() for name in ("none", "staging", "prod")}
    files = [
        kubeconfig(tmp_path / name, server.url, name=name, current=name != "none")
        for name, server in servers.items()
    ]
    paths = joined("", tmp_path / "lost", write(tmp_path / "empty", ""), *files)
    read(paths)
    assert [name for name, server in servers.items() if server.requests] == ["staging"]
    read(paths, "prod")
    assert servers["prod"].requests


def test_the_first_entry_of_a_name_wins_whole(serve, tmp_path):
    first, second = serve(), serve()
    user = {"token": "second", "as": "admin"}
    read(joined(kubeconfig(tmp_path / "1", first.url), kubeconfig(tmp_path / "2", second.url, user)))
    assert not second.requests
    assert not {"Authorization", "Impersonate-User"} & set(first.requests[0].headers)


def test_a_path_starts_from_the_file_that_holds_it(serve, tmp_path):
    server = serve()
    users = kubeconfig(tmp_path / "users/config", server.url, {"tokenFile": "token"})
    write(tmp_path / "users/token", "beside the user")
    write(tmp_path / "token", "beside the context")
    context = "contexts: [{name: 2026-01-01, context: {cluster: test, user: test}}]\nusers: null"
    read(joined(write(tmp_path / "config", context), users), "2026-01-01")
    assert server.requests[0].token == "beside the user"


def test_an_empty_flag_leaves_the_choice_to_the_environment(serve, tmp_path, monkeypatch):
    server = serve()
    monkeypatch.setenv("KUBECONFIG", kubeconfig(tmp_path / "config", server.url + "/prefix/"))
    result = run("kube", "release", "--kubeconfig=")
    assert result.stderr == f"Releasing on {server.url}/prefix (context test).\n"
    assert server.requests[-1].path.startswith("/prefix/api/v1/pods?")


def test_the_controller_names_its_cluster_before_any_request(serve, tmp_path, caplog):
    logged = []
    server = serve(lambda _: logged.extend(caplog.messages) or refused(403))
    access = Access(kubeconfig=kubeconfig(tmp_path / "config", server.url, {"as": "viewer"}))
    options = Options(namespaces={"a": "root.a"}, enforce=True, listen=("127.0.0.1", 0))
    policy = {"plugins": {"capacity": {}}, "queues": {"root.a": {}}}
    with caplog.at_level(logging.INFO), pytest.raises(ApiError):
        control(access, options, lambda: policy, threading.Event())
    assert f"using {server.url} (context test, as viewer)" in logged


@pytest.mark.parametrize("by_proxy", [False, True])
def test_every_form_of_impersonation_is_sent(serve, tmp_path, by_proxy):
    server = serve()
    user = {"as": "zoë", "as-uid": "7", "as-groups": ["a", "b"], "as-user-extra": {"x.io/50%": ["c", "d"]}}
    read(kubeconfig(tmp_path / "config", server.url, user, proxy_url=server.url if by_proxy else None))
    for request in server.requests:
        assert [pair for pair in request.headers.items() if pair[0].startswith("Impersonate")] == [
            ("Impersonate-User", "zoë".encode().decode("latin-1")),
            ("Impersonate-Uid", "7"),
            ("Impersonate-Group", "a"),
            ("Impersonate-Group", "b"),
            ("Impersonate-Extra-x.io%2F50%25", "c"),
            ("Impersonate-Extra-x.io%2F50%25", "d"),
        ]


@pytest.mark.parametrize(
    ("user", "cluster", "cause"),
    [
        ({"as-groups": ["a"]}, {}, "user 'test': as-uid, as-groups and as-user-extra need a user"),
        ({"as": "a", "as-groups": "b"}, {}, "as-groups: Input should be a valid list"),
        ({"token": "secret", "username": "a"}, {}, "not both"),
        ({"token": "secret\nmore"}, {}, "token: it holds a control character"),
        ({"client-certificate": "a"}, {}, "needs client-key"),
        ({"client-key-data": "secret!"}, {}, "client-key-data: "),
        ({"auth-provider": {"name": "azure"}}, {}, "use an exec plugin"),
        ({}, {"certificate_authority": "a", "insecure_skip_tls_verify": True}, "cluster 'test': give a"),
        ({}, {"proxy_url": "ftp://a:secret@127.0.0.1"}, "the proxy cannot be used"),
    ],
)
def test_what_kubectl_refuses_is_refused(serve, tmp_path, user, cluster, cause):
    server = serve()
    path = kubeconfig(tmp_path / "config", server.url, user, **cluster)
    with pytest.raises(InputError) as caught:
        read(path)
    message = str(caught.value)
    assert path in message and cause in message and "secret" not in message and not server.requests


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("users: [{name: a}, {name: a}]", "two users are named 'a'"),
        ("current-context: lost", "there is no context 'lost'"),
        ("contexts: [{name: test, context: {cluster: lost}}]", "there is no cluster 'lost'"),
        ("[", "not valid YAML"),
        ("kind: Pod", "not a kubeconfig: kind"),
    ],
)
def test_a_fault_in_one_file_does_not_lead_to_the_next(serve, tmp_path, content, cause):
    with pytest.raises(InputError, match=cause):
        read(joined(write(tmp_path / "bad", content), kubeconfig(tmp_path / "good", serve().url)))


def test_a_stated_proxy_is_always_used_and_gets_its_login(serve, tmp_path):
    server, proxy = serve(), serve()
    read(kubeconfig(tmp_path / "config", server.url, proxy_url=proxy.url.replace("//", "//a:b%40@")))
    assert not server.requests and proxy.requests[0].headers["Proxy-Authorization"] == "Basic YTpiQA=="


def test_the_environments_proxy_is_not_for_loopback(serve, tmp_path, monkeypatch):
    server, proxy = serve(), serve()
    monkeypatch.setenv("NO_PROXY", "other.invalid")
    monkeypatch.setenv("HTTP_PROXY", proxy.url)
    read(kubeconfig(tmp_path / "config", server.url))
    assert server.requests and not proxy.requests


def test_no_token_crosses_a_network_in_the_clear(serve, tmp_path):
    proxy = serve(lambda _: listing())
    read(kubeconfig(tmp_path / "config", "http://cluster.invalid", {"token": "a"}, proxy_url=proxy.url))
    assert proxy.requests[0].headers["Host"] == "cluster.invalid" and not proxy.requests[0].token
