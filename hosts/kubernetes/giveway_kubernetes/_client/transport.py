"""Sending a request as a kubeconfig's user: TLS, proxies and impersonation, as client-go has them."""

import ipaddress
import os
import ssl
import tempfile
import threading
from pathlib import Path
from typing import Any
from urllib.parse import quote, unquote

import urllib3
from kubernetes.client.rest import should_bypass_proxies
from urllib3.util import Url, parse_url

from giveway import InputError
from giveway_kubernetes._client.credentials import Certificate, Credentials, Proof
from giveway_kubernetes._client.kubeconfig import Target, User

IDLE_CONNECTIONS = 25


class Transport:
    """The connections to one API server. Making it raises `InputError` or `OSError` if it cannot be used."""

    def __init__(self, target: Target) -> None:
        self._cluster = target.cluster
        self._server = _server_url(target.cluster.server)
        self.address = self._server.url
        self._proxy = _proxy_url(target.cluster.proxy_url, self._server)
        self._headers = _impersonation(target.user)
        is_secure = self._server.scheme == "https"
        self._authority = target.cluster.authority() if is_secure else b""
        # Credentials never cross a network in the clear.
        user = target.user if is_secure or _is_loopback(self._server) else User.model_validate({})
        self._credentials = Credentials(user, target.cluster)
        self._lock = threading.Lock()
        self._certificate = self._credentials.proof().certificate
        self._pool = self._new_pool(self._certificate)

    def close(self) -> None:
        self._pool.close()

    def send(
        self, method: str, path: str, headers: dict[str, str], body: bytes | None, timeout: float
    ) -> urllib3.BaseHTTPResponse:
        """Return the unread reply. If the server refuses the credentials and newer ones exist, try those."""
        all_headers = self._headers | headers
        if not self._cluster.disable_compression:
            all_headers.setdefault("Accept-Encoding", "gzip")
        is_forwarded = self._proxy and self._proxy.scheme != "socks5h" and self._server.scheme == "http"
        url = (self.address if is_forwarded else self._server.path or "") + path

        def send_with(proof: Proof) -> urllib3.BaseHTTPResponse:
            return self._pool_for(proof.certificate).urlopen(
                method,
                url,
                body,
                all_headers | _header("Authorization", proof.authorization),
                retries=False,
                redirect=False,
                assert_same_host=False,
                timeout=timeout,
                preload_content=False,
            )

        proof = self._credentials.proof()
        reply = send_with(proof)
        if reply.status == 401:
            self._credentials.note_refusal(proof)
            if (renewed := self._credentials.proof()) != proof:
                reply.close()
                return send_with(renewed)
        return reply

    def _pool_for(self, certificate: Certificate | None) -> urllib3.HTTPConnectionPool:
        """Return connections that show this certificate. An open one would go on showing the last."""
        with self._lock:
            if certificate != self._certificate:
                try:
                    self._pool, self._certificate = self._new_pool(certificate), certificate
                except (InputError, OSError):
                    # Two files are not replaced at one instant, so the last pair serves until they match.
                    if not (certificate and certificate.files):
                        raise
            return self._pool

    def _new_pool(self, certificate: Certificate | None) -> urllib3.HTTPConnectionPool:
        options: dict[str, Any] = {"maxsize": IDLE_CONNECTIONS}
        if self._server.scheme == "https":
            context = self._tls(certificate)
            options |= {"ssl_context": context, "cert_reqs": context.verify_mode}
            options["server_hostname"] = self._cluster.tls_server_name or None
        proxy = self._proxy
        manager: urllib3.PoolManager
        if proxy is None:
            manager = urllib3.PoolManager(**options)
        elif proxy.scheme == "socks5h":
            try:
                import socks  # type: ignore[import-untyped,import-not-found,unused-ignore]  # noqa: F401
            except ImportError as error:
                raise InputError("the proxy cannot be used: SOCKS needs the package PySocks") from error
            from urllib3.contrib.socks import SOCKSProxyManager

            manager = SOCKSProxyManager(proxy.url, **options)
        else:
            login = urllib3.make_headers(proxy_basic_auth=proxy.auth and unquote(proxy.auth))
            if proxy.scheme == "https":
                options["proxy_ssl_context"] = self._tls(None)
            manager = urllib3.ProxyManager(proxy._replace(auth=None).url, proxy_headers=login, **options)
        # The pool is used directly, as a proxy's manager would join repeated headers into one.
        return manager.connection_from_url(self.address)

    def _tls(self, certificate: Certificate | None) -> ssl.SSLContext:
        # The default context of Python 3.13 is strict, and refuses the certificates of older clusters.
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        context.verify_flags |= ssl.VERIFY_X509_PARTIAL_CHAIN  # the authority need not be a root
        context.hostname_checks_common_name = False
        if self._cluster.insecure_skip_tls_verify:
            context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
        elif not self._authority:
            context.load_default_certs()
        else:
            try:
                context.load_verify_locations(cadata=self._authority.decode("ascii", errors="ignore"))
            except (ssl.SSLError, ValueError) as error:
                raise InputError("the certificate authority is not a certificate in PEM") from error
        if certificate:
            try:
                _load_certificate(context, certificate)
            except ssl.SSLError as error:
                cause = "the client certificate and key are not a matching pair in PEM, with no password"
                raise InputError(cause) from error
        return context


def _load_certificate(context: ssl.SSLContext, certificate: Certificate) -> None:
    if certificate.files:
        context.load_cert_chain(*certificate.files, password="")
        return
    with tempfile.TemporaryDirectory() as folder:  # ssl reads a key only from a file
        path = Path(folder, "client.pem")
        path.write_bytes(certificate.chain + b"\n" + certificate.key)
        context.load_cert_chain(path, password="")


def _server_url(server: str) -> Url:
    url = _url(server, ("https", "http"))
    if url is None:
        raise InputError("the context's cluster needs a server, such as https://HOST:6443")
    return Url(url.scheme, None, url.host, url.port, (url.path or "").rstrip("/"))


def _proxy_url(stated: str, server: Url) -> Url | None:
    """Return the kubeconfig's proxy, whatever NO_PROXY says, or else the environment's."""
    source, text = "proxy-url", stated
    if not stated:
        source = f"{server.scheme}_proxy".upper()
        text = _variable(source)
        if not text or _is_loopback(server) or should_bypass_proxies(server.url, _no_proxy()):
            return None
        text = text if "://" in text else f"http://{text}"
    url = _url(text, ("http", "https", "socks5", "socks5h"))
    if url is None:
        raise InputError(f"the proxy cannot be used: {source} must be a URL in http, https or socks5")
    # Go always has a SOCKS proxy look up the server's name.
    return url._replace(scheme="socks5h") if url.scheme == "socks5" else url


def _variable(name: str) -> str:
    return os.environ.get(name) or os.environ.get(name.lower(), "")


def _no_proxy() -> str:
    return _variable("NO_PROXY").replace("*.", ".")


def _url(text: str, schemes: tuple[str, ...]) -> Url | None:
    try:
        url = parse_url(text)
    except ValueError:
        return None
    return url if url.scheme in schemes and url.host else None


def _is_loopback(server: Url) -> bool:
    try:
        return ipaddress.ip_address(str(server.host).strip("[]")).is_loopback
    except ValueError:
        return server.host == "localhost"


def _impersonation(user: User) -> urllib3.HTTPHeaderDict:
    headers = _header("Impersonate-User", user.as_user) | _header("Impersonate-Uid", user.as_uid)
    for group in user.as_groups:
        headers.extend(_header("Impersonate-Group", group))
    for key, values in user.as_user_extra.items():
        name = "Impersonate-Extra-" + quote(key, safe="!#$&'*+^`|")
        for value in values:
            headers.extend(_header(name, value))
    return headers


def _header(name: str, text: str) -> urllib3.HTTPHeaderDict:
    """Return one header, or none for no text. The server reads UTF-8, and http.client writes Latin-1."""
    return urllib3.HTTPHeaderDict({name: text.encode().decode("latin-1")} if text else {})
