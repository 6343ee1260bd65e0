"""A pod reads its warning from a file that the kubelet keeps, and reports by annotating itself."""

import base64
import http.client
import json
import os
import ssl
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path

WARNING_FILE = "/etc/giveway/evict-at"
ACCOUNT_FOLDER = "/var/run/secrets/kubernetes.io/serviceaccount"
TIMEOUT = 10


class Kubernetes:
    """The pod in which this process runs."""

    @staticmethod
    def is_here() -> bool:
        return bool(os.environ.get("KUBERNETES_SERVICE_HOST"))

    def __init__(self) -> None:
        self._host = os.environ["KUBERNETES_SERVICE_HOST"]
        self._port = os.environ.get("KUBERNETES_SERVICE_PORT", "443")
        self._warning_file = Path(os.environ.get("GIVEWAY_WARNING_FILE", WARNING_FILE))
        self._account = Path(os.environ.get("GIVEWAY_ACCOUNT_FOLDER", ACCOUNT_FOLDER))

    def deadline(self) -> float | None:
        return self._deadline_in(self._warning())

    def report_saved(self, at: float) -> None:
        time = datetime.fromtimestamp(at, UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
        self._patch("merge-patch", {"metadata": {"annotations": {"giveway/checkpointed-at": time}}})

    def report_ready(self, deadline: float) -> None:
        warning = self._warning()
        if self._deadline_in(warning) != deadline:
            return
        # The file lags. Without the test, a pod that was just spared would stay ready while it works on.
        steps = [
            {"op": "test", "path": "/metadata/annotations/giveway~1evict-at", "value": warning},
            {"op": "add", "path": "/metadata/annotations/giveway~1ready", "value": "true"},
        ]
        self._patch("json-patch", steps)

    def _warning(self) -> str:
        return self._warning_file.read_text("utf-8", "replace").strip()

    def _deadline_in(self, warning: str) -> float | None:
        try:
            return datetime.fromisoformat(warning).timestamp() if warning else None
        except ValueError:
            raise ValueError(f"{self._warning_file}: expected a time, found {warning[:40]!r}") from None

    def _patch(self, kind: str, body: object) -> None:
        # The kubelet renews the token, so it is read each time.
        token = (self._account / "token").read_text("ascii").strip()
        headers = {"Authorization": f"Bearer {token}", "Content-Type": f"application/{kind}+json"}
        # From Python 3.13, the default context would refuse the certificates of older clusters.
        trust = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        trust.load_verify_locations(self._account / "ca.crt")
        server = http.client.HTTPSConnection(self._host, int(self._port), timeout=TIMEOUT, context=trust)
        with closing(server):
            server.request("PATCH", self._path_of_pod(token), json.dumps(body), headers)
            reply = server.getresponse()
            text = reply.read().decode(errors="replace")
        if reply.status != 200:
            raise OSError(f"the API server answered {reply.status}: {' '.join(text.split())[:500]}")

    def _path_of_pod(self, token: str) -> str:
        """A pod's token names the pod, which its host name need not do."""
        try:
            claims = json.loads(base64.urlsafe_b64decode(token.split(".")[1] + "=="))["kubernetes.io"]
            return f"/api/v1/namespaces/{claims['namespace']}/pods/{claims['pod']['name']}"
        except (LookupError, ValueError):
            raise ValueError(f"{self._account / 'token'}: this is not the token of a pod") from None
