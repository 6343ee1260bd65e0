"""What proves who a kubeconfig's user is, renewed whenever it changes, expires or is refused."""

import base64
import math
import ssl
import threading
import time
from pathlib import Path

import attrs
from kubernetes import client
from kubernetes.config.kube_config import KubeConfigLoader

from giveway import InputError
from giveway_kubernetes._client.exec_plugin import run_plugin
from giveway_kubernetes._client.kubeconfig import AuthProvider, Cluster, Exec, User, content

# An auth-provider's token is looked at this often, and renewed if it is about to expire.
PROVIDER_SECONDS = 60


@attrs.frozen(repr=False)
class Certificate:
    """A client certificate and its key, in PEM, and the two `files` that hold them, if there are such."""

    chain: bytes
    key: bytes
    files: tuple[str, str] | None = None


@attrs.frozen(repr=False)
class Proof:
    """What one request shows: an Authorization header, a certificate, both or neither."""

    authorization: str = ""
    certificate: Certificate | None = None


class Credentials:
    """The source of a user's proofs, for any number of threads.

    As in kubectl, a token's file comes before a token, and a plugin serves only a user with nothing else.
    """

    def __init__(self, user: User, cluster: Cluster) -> None:
        self._user = user
        self._cluster = cluster
        self._token = user.token
        self._certificate: Certificate | None = None
        self._provider = user.auth_provider and _provider_loader(user.auth_provider)
        self._lock = threading.Lock()
        self._issued = Proof()
        self._expires = -math.inf

    def proof(self) -> Proof:
        """Return the proof to show now, or raise `InputError` or `OSError`."""
        with self._lock:
            stated = Proof(self._stated_authorization(), self._stated_certificate())
            if self._provider and not stated.authorization:
                return attrs.evolve(self._from_provider(self._provider), certificate=stated.certificate)
            if self._user.exec and stated == Proof():
                return self._from_plugin(self._user.exec)
            return stated

    def note_refusal(self, proof: Proof) -> None:
        """Have a proof that the server refused issued anew, unless another thread has done so."""
        with self._lock:
            if proof is self._issued:
                self._expires = -math.inf

    def _stated_authorization(self) -> str:
        user = self._user
        if user.username or user.password:
            return "Basic " + base64.b64encode(f"{user.username}:{user.password}".encode()).decode()
        if user.token_file:
            try:
                self._token = _read_token(user.token_file)
            except (OSError, InputError):
                if not self._token:  # else the file is being replaced, and the last token serves
                    raise
        return self._token and f"Bearer {self._token}"

    def _stated_certificate(self) -> Certificate | None:
        user = self._user
        if user.has_certificate:
            files = user.client_certificate, user.client_key
            try:
                self._certificate = Certificate(
                    content(user.client_certificate, user.client_certificate_data),
                    content(user.client_key, user.client_key_data),
                    files if all(files) else None,
                )
            except OSError:
                if not self._certificate:
                    raise
        return self._certificate

    def _from_plugin(self, plugin: Exec) -> Proof:
        if time.time() >= self._expires:
            status = run_plugin(plugin, self._cluster)
            chain, key = status.client_certificate_data, status.client_key_data
            self._issued = Proof(
                f"Bearer {status.token}" if status.token else "",
                Certificate(chain.encode(), key.encode()) if chain and key else None,
            )
            expiry = status.expiration_timestamp
            self._expires = expiry.timestamp() if expiry else math.inf
        return self._issued

    def _from_provider(self, loader: KubeConfigLoader) -> Proof:
        if time.time() >= self._expires:
            configuration = client.Configuration(host="")
            try:
                loader.load_and_set(configuration)
            except Exception as error:  # each provider's library has errors of its own
                raise InputError(f"its user gets no credentials from the auth-provider: {error}") from error
            if "BearerToken" not in configuration.api_key:
                raise InputError("its user gets no credentials from the auth-provider: use an exec plugin")
            self._issued = Proof(configuration.api_key["BearerToken"])
            self._expires = time.time() + PROVIDER_SECONDS
        return self._issued


def _read_token(path: str) -> str:
    token = Path(path).read_text(encoding="utf-8", errors="replace").strip()
    if not token or not token.isprintable():
        raise InputError(f"{path} does not hold a token on one line")
    return token


def _provider_loader(provider: AuthProvider) -> KubeConfigLoader:
    """Return the Python client's loader for a user with only this provider. It knows oidc and gcp."""
    system = ssl.get_default_verify_paths()
    # Given no authority, the loader would not check the issuer's certificate at all.
    settings = {"idp-certificate-authority": system.cafile or system.openssl_cafile, "client-secret": ""}
    user = {"auth-provider": {"name": provider.name, "config": settings | provider.config}}
    return KubeConfigLoader(
        {
            "contexts": [{"name": "only", "context": {"cluster": "only", "user": "only"}}],
            "clusters": [{"name": "only", "cluster": {}}],
            "users": [{"name": "only", "user": user}],
        },
        "only",
    )
