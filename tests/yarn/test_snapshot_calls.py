"""Finding the active ResourceManager, getting in, and servers that misbehave."""

import gzip
import ssl
import sys
import threading
from types import SimpleNamespace

import pytest
import trustme

import snapshot_support as rm
from giveway import InputError
from giveway_yarn import Access, take_snapshot

STANDBY = {"info": {"clusterInfo": {"haState": "STANDBY"}}}


def containers(*addresses, **access):
    return len(take_snapshot(addresses, Access(**access)).snapshot.cluster.containers)


def refusal(*addresses, **access):
    with pytest.raises(InputError) as raised:
        take_snapshot(addresses, Access(**access))
    return str(raised.value)


def calls_to(server, path):
    return sum(called == path for called, _ in server.calls)


def test_the_active_one_is_found_after_a_broken_one_and_a_standby():
    with (
        rm.serving({"info": lambda handler: None}) as broken,
        rm.serving(STANDBY) as standby,
        rm.serving(rm.busy_cluster()) as active,
    ):
        assert take_snapshot([broken.url, standby.url, active.url], Access(retries=0)).address == active.url


def test_a_standbys_redirect_is_named_but_not_followed():
    with rm.serving(rm.busy_cluster()) as active:
        redirect = rm.plain(307, Location=f"{active.url}{rm.API}metrics")
        with rm.serving(STANDBY | {"metrics": redirect}) as standby:
            assert f"{standby.url}: it is STANDBY, and it redirects to {active.url};" in refusal(standby.url)
    assert not active.calls


def test_a_failover_in_the_middle_ends_the_snapshot():
    with rm.serving(rm.busy_cluster() | {"nodes": rm.plain(307, b"standby", Refresh=3)}) as server:
        assert refusal(server.url).endswith("nodes: it knows of no active ResourceManager")


@pytest.mark.parametrize(
    "page", ["/", "/cluster", "/cluster/apps/RUNNING", "/ui2/#/apps", "/ws/v1/cluster/info"]
)
def test_an_address_may_be_copied_from_a_browser(page):
    with rm.serving(rm.busy_cluster()) as server:
        assert take_snapshot(server.url + page).address == server.url


@pytest.mark.parametrize(
    "address", ["", "state.json", "file:///state.json", "http://", "http://[", "http://:x"]
)
def test_what_is_no_web_address_is_refused(address):
    assert "expected an address such as" in refusal(address)


def test_a_password_in_an_address_is_refused_and_not_repeated():
    with rm.serving({}) as server:
        assert (
            refusal(server.url.replace("//", "//me:secret@"))
            == "an address may not hold a user or a password"
        )


def test_every_call_names_the_user():
    with rm.serving(rm.busy_cluster()) as server:
        assert containers(server.url, user="a&b") == 8
    assert {query["user.name"] for _, query in server.calls} == {"a&b"}


@pytest.mark.parametrize("mishap", [rm.plain(503), rm.stall, rm.plain(200, b"{", **{"Content-Length": 9})])
def test_a_passing_mishap_is_retried(mishap):
    replies = rm.busy_cluster()
    with rm.serving(replies | {"nodes": rm.in_turn(mishap, replies["nodes"])}) as server:
        assert containers(server.url, timeout=1) == 8


def test_retries_are_bounded():
    busy = rm.plain(503, b'{"RemoteException": {"message": "busy"}}')
    with rm.serving(rm.busy_cluster() | {rm.containers_path(1): busy}) as server:
        assert refusal(server.url, retries=1).endswith("/containers: HTTP 503: busy (2 tries)")
    assert calls_to(server, rm.containers_path(1)) == 2


def trickle(handler):
    rm.plain(200, **{"Content-Length": 10**6})(handler)
    while not handler.server.closing.wait(0.01):
        handler.wfile.write(b" ")


@pytest.mark.parametrize("slow", [rm.stall, trickle])
def test_a_reply_has_a_deadline(slow):
    with rm.serving({"info": slow}) as server:
        assert refusal(server.url, timeout=0.2, retries=0).endswith("no whole reply within 0.2 s")


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        (rm.plain(200, b"<html>Sign in"), "not JSON; it starts with '<html>Sign in'"),
        (rm.plain(200), "not JSON"),
        (rm.plain(200, b"[" * 10**6), "nested too deeply"),
        (rm.plain(403), "HTTP 403"),
        (rm.plain(401), "wants a user name"),
        (rm.plain(401, WWW_Authenticate="Negotiate"), "wants Kerberos"),
    ],
)
def test_a_lasting_fault_is_not_retried(reply, cause):
    with rm.serving(rm.busy_cluster() | {"apps": reply}) as server:
        message = refusal(server.url)
    assert message.startswith(f"{server.url}{rm.API}apps: ") and cause in message
    assert calls_to(server, "apps") == 1


def test_the_size_of_a_reply_is_limited_once_unpacked():
    huge = rm.plain(200, gzip.compress(b" " * (1 << 20)) * 257, Content_Encoding="gzip")
    with rm.serving({"info": huge}) as server:
        assert "larger than the limit of 256 MiB" in refusal(server.url)


def test_calls_overlap_up_to_the_limit():
    trio, room, crowded = threading.Barrier(3, timeout=20), threading.Semaphore(3), []
    replies = rm.busy_cluster() | {"apps": rm.apps(*(rm.app(number, "root.a") for number in range(1, 10)))}

    def in_threes(reply):
        def send(handler):
            crowded.append(not room.acquire(blocking=False))
            trio.wait()
            room.release()
            handler.reply(reply)

        return send

    for number in range(1, 10):
        replies |= rm.holding(number, [rm.container(number, 1)])
        replies[rm.attempts_path(number)] = in_threes(replies[rm.attempts_path(number)])
    steps = []
    with rm.serving(replies) as server:
        take_snapshot(server.url, Access(concurrency=3), progress=lambda *step: steps.append(step))
    assert crowded == [False] * 9
    assert steps == [(done, 9) for done in range(10)]


def test_https_needs_the_right_authority(tmp_path):
    authority, tls = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("127.0.0.1").configure_cert(tls)
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    (tmp_path / "ca.jks").write_bytes(b"\xfe\xed\xfe\xed")
    with rm.serving(rm.busy_cluster(), tls) as server:
        assert containers(server.url, ca_file=tmp_path / "ca.pem") == 8
        assert containers(server.url, ca_file=str(tmp_path / "ca.pem")) == 8
        assert "certificate verify failed" in refusal(server.url)
        assert "ca.jks: cannot be read as PEM" in refusal(server.url, ca_file=tmp_path / "ca.jks")


def test_the_cookie_of_one_kerberos_exchange_serves_later_calls(monkeypatch):
    def sign(request):
        request.headers["Authorization"] = "Negotiate ticket"
        return request

    def greet(handler):
        assert handler.headers["Authorization"] == "Negotiate ticket"
        rm.plain(200, b'{"clusterInfo": {}}', Set_Cookie="hadoop.auth=token; Path=/")(handler)

    def guard(handler):
        known = handler.headers["Cookie"] == "hadoop.auth=token"
        handler.reply(rm.busy_cluster()["apps"] if known else rm.plain(401))

    monkeypatch.setitem(sys.modules, "requests_gssapi", SimpleNamespace(HTTPSPNEGOAuth=lambda: sign))
    with rm.serving(rm.busy_cluster() | {"info": greet, "apps": guard}) as server:
        assert containers(server.url, kerberos=True) == 8


def test_kerberos_without_its_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "requests_gssapi", None)
    with rm.serving({}) as server:
        assert "needs the extra `kerberos`" in refusal(server.url, kerberos=True)
