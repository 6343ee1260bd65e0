"""Tokens and certificates, and their renewal."""

import base64
import json
import ssl

import pytest
import trustme

from cli_support import write
from giveway import InputError
from giveway_kubernetes import ApiError
from kube_server import kubeconfig, listing, read, refused

VERSION = "client.authentication.k8s.io/v1"
PAST, FUTURE = "2001-01-01T00:00:00Z", "2999-01-01T00:00:00Z"


@pytest.fixture(scope="module")
def authority():
    return trustme.CA()


@pytest.fixture
def secure(serve, authority):
    """Start a server with TLS, which asks for a client's certificate."""

    def start(answer=lambda _: listing(), name="127.0.0.1", issuer=authority):
        tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        issuer.issue_cert(name).configure_cert(tls)
        authority.configure_trust(tls)
        tls.verify_mode = ssl.CERT_OPTIONAL
        return serve(answer, tls)

    return start


def encoded(blob):
    return base64.b64encode(blob.bytes()).decode()


def trusting(authority):
    return {"certificate_authority_data": encoded(authority.cert_pem)}


def plugin(folder, **more):
    """A user whose plugin logs what it is asked, and prints what `issue` last wrote."""
    script = '#!/bin/sh\necho "$KUBERNETES_EXEC_INFO" >> "$1"\ncat "$ISSUED"\n'
    write(folder / "plugin", script).chmod(0o700)
    env = [{"name": "ISSUED", "value": str(folder / "issued")}]
    command = {"command": "./plugin", "args": [str(folder / "asked")], "env": env}
    return {"exec": {"apiVersion": VERSION, "interactiveMode": "Never", **command, **more}}


def issue(folder, **status):
    write(folder / "issued", {"apiVersion": VERSION, "kind": "ExecCredential", "status": status})


def asked(folder):
    return [json.loads(line) for line in (folder / "asked").read_text().splitlines()]


def test_a_token_file_is_followed_and_outlasts_its_replacement(serve, tmp_path):
    token = write(tmp_path / "token", "one")
    changes = iter([token.unlink, lambda: write(token, "two\n")])

    def answer(_):
        next(changes, lambda: None)()
        return listing()

    server = serve(answer)
    read(kubeconfig(tmp_path / "config", server.url, {"token": "stated", "tokenFile": "token"}))
    assert [request.token for request in server.requests[:3]] == ["one", "one", "two"]


@pytest.mark.parametrize(("expiry", "second"), [(PAST, "two"), (FUTURE, "one"), (None, "one")])
def test_a_plugins_token_serves_until_it_expires(serve, tmp_path, expiry, second):
    issue(tmp_path, token="one", expirationTimestamp=expiry)
    server = serve(lambda _: issue(tmp_path, token="two") or listing())
    read(kubeconfig(tmp_path / "config", server.url, plugin(tmp_path)))
    assert [request.token for request in server.requests[:2]] == ["one", second]


def test_a_plugins_refused_token_is_renewed(serve, tmp_path):
    issue(tmp_path, token="one", expirationTimestamp=FUTURE)
    server = serve(
        lambda request: listing() if request.token == "two" else issue(tmp_path, token="two") or refused(401)
    )
    read(kubeconfig(tmp_path / "config", server.url, plugin(tmp_path)))
    assert len(asked(tmp_path)) == 2


def test_a_plugin_is_not_run_for_a_user_with_a_token(serve, tmp_path):
    read(kubeconfig(tmp_path / "config", serve().url, {"token": "stated", **plugin(tmp_path)}))
    assert not (tmp_path / "asked").exists()


def test_a_plugins_certificate_is_renewed_and_goes_with_its_token(secure, authority, tmp_path):
    def issue_for(name, expiry):
        leaf = authority.issue_cert(name)
        chain, key = leaf.cert_chain_pems[0].bytes().decode(), leaf.private_key_pem.bytes().decode()
        issue(
            tmp_path, token=name, clientCertificateData=chain, clientKeyData=key, expirationTimestamp=expiry
        )

    issue_for("one", PAST)
    server = secure(lambda _: issue_for("two", FUTURE) or listing())
    authority.cert_pem.write_to_path(tmp_path / "ca")
    extensions = [{"name": "client.authentication.k8s.io/exec", "extension": {"audience": "a"}}]
    user = plugin(tmp_path, provideClusterInfo=True)
    read(kubeconfig(tmp_path / "config", server.url, user, certificate_authority="ca", extensions=extensions))
    assert [(each.certified, each.token) for each in server.requests[:2]] == [("one", "one"), ("two", "two")]
    data = encoded(authority.cert_pem)
    cluster = {"server": server.url, "certificate-authority-data": data, "config": {"audience": "a"}}
    assert asked(tmp_path)[0]["spec"] == {"interactive": False, "cluster": cluster}


@pytest.mark.parametrize(
    ("status", "more", "cause"),
    [
        ({}, {}, "neither a token nor a certificate"),
        ({"clientKeyData": "a"}, {}, "only one of"),
        ({"clientCertificateData": "a", "clientKeyData": "a", "token": 7}, {}, "status.token"),
        ({"token": "a"}, {"apiVersion": VERSION + "beta1"}, "answered in"),
        ({"token": "a"}, {"interactiveMode": "Always"}, "needs a terminal"),
        ({"token": "a"}, {"command": "false"}, "exit code 1"),
        ({"token": "a"}, {"command": "./lost", "installHint": "Get it\nhere."}, "Get it here."),
    ],
)
def test_a_plugin_that_fails_is_named(serve, tmp_path, monkeypatch, status, more, cause):
    monkeypatch.setattr("os.isatty", lambda _: False)
    issue(tmp_path, **status)
    with pytest.raises(InputError, match=cause):
        read(kubeconfig(tmp_path / "config", serve().url, plugin(tmp_path, **more)))


def test_certificate_files_are_followed_once_they_match(secure, authority, tmp_path):
    one, two = authority.issue_cert("one"), authority.issue_cert("two")
    one.cert_chain_pems[0].write_to_path(tmp_path / "crt")
    one.private_key_pem.write_to_path(tmp_path / "key")
    changes = [(two.private_key_pem, "key"), (two.cert_chain_pems[0], "crt")]

    def answer(_):
        if changes:
            blob, name = changes.pop()
            blob.write_to_path(tmp_path / name)
        return listing()

    server, user = secure(answer), {"client-certificate": "crt", "client-key": "key"}
    read(kubeconfig(tmp_path / "config", server.url, user, **trusting(authority)))
    assert [request.certified for request in server.requests[:3]] == ["one", "one", "two"]


def test_an_oidc_providers_token_is_sent(serve, tmp_path):
    server, token = serve(), "e30.e30.c2ln"
    user = {"auth-provider": {"name": "oidc", "config": {"id-token": token}}}
    read(kubeconfig(tmp_path / "config", server.url, user))
    assert server.requests[0].token == token


def test_the_servers_name_and_issuer_are_checked(secure, authority, tmp_path):
    server, path = secure(name="kubernetes"), tmp_path / "config"
    read(kubeconfig(path, server.url, tls_server_name="kubernetes", **trusting(authority)))
    for cluster in trusting(authority), {"tls_server_name": "kubernetes", **trusting(trustme.CA())}:
        with pytest.raises(ApiError, match="TLS failed"):
            read(kubeconfig(path, server.url, **cluster))
    with pytest.warns(match="Unverified"):
        read(kubeconfig(path, server.url, insecure_skip_tls_verify=True))


def test_the_authority_may_be_an_intermediate_one(secure, authority, tmp_path):
    issuer = authority.create_child_ca()
    read(kubeconfig(tmp_path / "config", secure(issuer=issuer).url, **trusting(issuer)))


def test_a_pod_uses_its_service_account(secure, authority, tmp_path, monkeypatch):
    server, module = secure(), "kubernetes.config.incluster_config"
    authority.cert_pem.write_to_path(tmp_path / "ca")
    monkeypatch.setattr(f"{module}.SERVICE_CERT_FILENAME", str(tmp_path / "ca"))
    monkeypatch.setattr(f"{module}.SERVICE_TOKEN_FILENAME", str(write(tmp_path / "token", "own")))
    monkeypatch.setenv("KUBERNETES_SERVICE_HOST", "127.0.0.1")
    monkeypatch.setenv("KUBERNETES_SERVICE_PORT", str(server.server_port))
    read(None)
    assert server.requests[0].token == "own"
