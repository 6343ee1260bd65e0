"""An HTTP client that only reads, limits the time and size of a reply, and follows no redirect."""

import ssl
import time
from collections.abc import Iterator
from contextlib import contextmanager
from http import HTTPStatus

import requests
import tenacity
import urllib3
from requests.adapters import HTTPAdapter

from giveway import InputError
from giveway_yarn._rest.access import Access
from giveway_yarn._rest.reply import Reply

MAX_REPLY_MIB = 256
_BUSY = {429, 500, 502, 503, 504}


class NotFound(InputError):
    """The server has no such thing, or no longer."""


class Redirected(InputError):
    """A standby or a gateway sends the caller elsewhere."""


class _Transient(InputError):
    """A failure after which another try may succeed."""


class _Session(requests.Session):
    def get_redirect_target(self, resp: requests.Response) -> None:
        """Report no redirect, since requests would read its body without a limit."""


class Client:
    """Gets JSON from a ResourceManager, and raises every failure as an `InputError`."""

    def __init__(self, session: requests.Session, access: Access) -> None:
        self._session = session
        self._access = access

    def get(self, url: str, **query: str) -> Reply:
        """Return the reply at a URL, trying again after a transient failure."""
        tries = self._access.retries + 1
        retrying = tenacity.Retrying(
            retry=tenacity.retry_if_exception_type(_Transient),
            stop=tenacity.stop_after_attempt(tries),
            wait=tenacity.wait_random_exponential(multiplier=0.5, max=8),
            reraise=True,
        )
        try:
            return retrying(self.get_once, url, **query)
        except _Transient as error:
            raise InputError(error.cause + (f" ({tries} tries)" if tries > 1 else ""), url) from error

    def get_once(self, url: str, **query: str) -> Reply:
        """Return the reply at a URL, without trying again."""
        access = self._access
        deadline = time.monotonic() + access.timeout
        if access.user:
            query["user.name"] = access.user
        verify = str(access.ca_file) if access.ca_file else True
        try:
            with self._session.get(
                url, params=query, timeout=access.timeout, verify=verify, stream=True
            ) as response:
                body = _read_body(response, url, deadline)
        except (requests.Timeout, urllib3.exceptions.TimeoutError, TimeoutError) as error:
            raise _Transient(f"no whole reply within {access.timeout:g} s", url) from error
        except requests.exceptions.SSLError as error:
            remedy = "for a private authority, give its CA file"
            raise InputError(f"TLS failed: {_root_cause(error)}; {remedy}", url) from error
        except (requests.RequestException, urllib3.exceptions.HTTPError) as error:
            raise _Transient(f"the connection failed: {_root_cause(error)}", url) from error
        if response.status_code != HTTPStatus.OK:
            raise self._http_error(response, body, url)
        return Reply.parse(body, url)

    def _http_error(self, response: requests.Response, body: bytes, url: str) -> InputError:
        """Return the error for a status other than 200."""
        status = response.status_code
        if HTTPStatus.MULTIPLE_CHOICES <= status < HTTPStatus.BAD_REQUEST:
            if target := response.headers.get("Location", "").partition("/ws/v1/")[0]:
                return Redirected(f"it redirects to {target[:200]}; if you trust that address, give it", url)
            return Redirected("it knows of no active ResourceManager", url)
        cause = f"HTTP {status}{_server_message(body)}"
        if status == HTTPStatus.UNAUTHORIZED:
            if "negotiate" not in response.headers.get("WWW-Authenticate", "").lower():
                cause += "; the server wants a user name"
            elif self._access.kerberos:
                cause += "; Kerberos failed: run kinit, and use the host name of the server's principal"
            else:
                cause += "; the server wants Kerberos"
        if status == HTTPStatus.NOT_FOUND:
            return NotFound(cause, url)
        if status in _BUSY:
            return _Transient(cause, url)
        return InputError(cause, url)


@contextmanager
def connect(access: Access) -> Iterator[Client]:
    """Open a client. Its calls share a session, so the cookie of one Kerberos exchange serves all."""
    if access.ca_file:
        try:
            ssl.create_default_context(cafile=access.ca_file)
        except OSError as error:
            cause = f"cannot be read as PEM certificates: {error.strerror}"
            raise InputError(cause, str(access.ca_file)) from error
    with _Session() as session:
        session.headers["Accept"] = "application/json"
        for scheme in ("http://", "https://"):
            session.mount(scheme, HTTPAdapter(pool_maxsize=access.concurrency))
        if access.kerberos:
            try:
                from requests_gssapi import HTTPSPNEGOAuth
            except ImportError as error:
                raise InputError(f"Kerberos needs the extra `kerberos` installed: {error}") from error
            session.auth = HTTPSPNEGOAuth()
        yield Client(session, access)


def _read_body(response: requests.Response, url: str, deadline: float) -> bytes:
    """Read a body within the size limit and the deadline.

    The socket's timeout restarts with every byte, so it would not stop a reply that arrives slowly.
    """
    body = bytearray()
    while chunk := response.raw.read1(1 << 16, decode_content=True):
        body += chunk
        if len(body) > MAX_REPLY_MIB << 20:
            raise InputError(f"the reply is larger than the limit of {MAX_REPLY_MIB} MiB", url)
        if time.monotonic() > deadline:
            raise TimeoutError
    return bytes(body)


def _server_message(body: bytes) -> str:
    """Return the message of the exception in an error's body, or ""."""
    try:
        return f": {Reply.parse(body, '')['RemoteException']['message'].text()[:200]}"
    except InputError:
        return ""


def _root_cause(error: BaseException) -> str:
    while inner := error.__cause__ or error.__context__:
        error = inner
    return str(getattr(error, "strerror", None) or error)[:200]
