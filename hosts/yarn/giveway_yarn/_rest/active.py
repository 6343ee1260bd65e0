"""Find the active ResourceManager among the addresses that the operator gave."""

from collections.abc import Sequence
from contextlib import suppress
from urllib.parse import urlsplit

from giveway import InputError
from giveway_yarn._rest.client import Client, Redirected

API = "/ws/v1/cluster"


def find_active(client: Client, addresses: Sequence[str]) -> str:
    """Return the base URL of the first active ResourceManager, or raise with each one's failure."""
    bases = dict.fromkeys(map(_base_url, addresses))
    if not bases:
        raise InputError("no address of a ResourceManager was given")
    failures = []
    for base in bases:
        try:
            # A release without high availability has no haState.
            state = client.get(f"{base}{API}/info").required("clusterInfo")["haState"].text("ACTIVE")
        except InputError as error:
            failures.append(str(error))
            continue
        if state == "ACTIVE":
            return base
        failures.append(f"{base}: it is {state[:20]}{_redirect_hint(client, base)}")
    raise InputError(f"no active ResourceManager: {'; '.join(failures)}")


def _base_url(address: str) -> str:
    """Return an address without the page that a browser or the API adds. A gateway's path stays."""
    if "@" in address:  # not quoted, as it may hold a password
        raise InputError("an address may not hold a user or a password")
    try:
        parts = urlsplit(address.strip())
        is_valid = parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
    except ValueError:
        is_valid = False
    if not is_valid:
        raise InputError("expected an address such as http://HOST:8088 or https://HOST:8090", address)
    path = parts.path.rstrip("/")
    for page in (API, "/cluster", "/ui2"):
        if f"{page}/" in f"{path}/":
            path = f"{path}/".rpartition(f"{page}/")[0]
            break
    return f"{parts.scheme}://{parts.netloc}{path}"


def _redirect_hint(client: Client, standby: str) -> str:
    """Return text that says where a standby redirects to, or ""."""
    with suppress(InputError):
        try:
            client.get_once(f"{standby}{API}/metrics")
        except Redirected as redirect:
            return f", and {redirect.cause}"
    return ""
