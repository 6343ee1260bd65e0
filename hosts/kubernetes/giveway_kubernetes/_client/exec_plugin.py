"""Asking a kubeconfig's exec plugin for credentials."""

import base64
import json
import os
import subprocess
from typing import Literal

from pydantic import AwareDatetime, BaseModel, ValidationError
from pydantic.alias_generators import to_camel

from giveway import InputError
from giveway_kubernetes._client.kubeconfig import Cluster, Exec, HeaderText, first_fault
from giveway_kubernetes._objects.keys import Json

_EXTENSION = "client.authentication.k8s.io/exec"


class Status(BaseModel, alias_generator=to_camel, defer_build=True):
    token: HeaderText | None = None
    client_certificate_data: str | None = None
    client_key_data: str | None = None
    expiration_timestamp: AwareDatetime | None = None


class _Reply(BaseModel, alias_generator=to_camel, defer_build=True):
    api_version: str
    kind: Literal["ExecCredential"] = "ExecCredential"
    status: Status


def run_plugin(plugin: Exec, cluster: Cluster) -> Status:
    """Return a token, a certificate with its key, or both, or else raise `InputError`."""
    try:
        reply = _Reply.model_validate_json(_output(plugin, cluster))
    except ValidationError as error:
        raise _fault(plugin, f"gave no ExecCredential: {first_fault(error)}") from None
    status = reply.status
    if reply.api_version != plugin.api_version:
        raise _fault(plugin, f"answered in {reply.api_version}, not in {plugin.api_version}")
    if bool(status.client_certificate_data) != bool(status.client_key_data):
        raise _fault(plugin, "gave only one of a certificate and its key")
    if not (status.token or status.client_certificate_data):
        raise _fault(plugin, "gave neither a token nor a certificate")
    return status


def _output(plugin: Exec, cluster: Cluster) -> bytes:
    """Run the plugin. It shares our stderr, on which it may say how to log in."""
    interactive = plugin.interactive_mode != "Never" and os.isatty(0)
    if plugin.interactive_mode == "Always" and not interactive:
        raise _fault(plugin, "needs a terminal, as its interactiveMode is Always")
    spec: dict[str, object] = {"interactive": interactive}
    if plugin.provide_cluster_info:
        spec["cluster"] = _cluster_info(cluster)
    request = {"apiVersion": plugin.api_version, "kind": "ExecCredential", "spec": spec}
    added = {variable.name: variable.value for variable in plugin.env}
    try:
        done = subprocess.run(
            [plugin.command, *plugin.args],
            env={**os.environ, **added, "KUBERNETES_EXEC_INFO": json.dumps(request, default=str)},
            stdin=None if interactive else subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            check=False,
        )
    except OSError as error:
        hint = " ".join(plugin.install_hint.split())
        raise _fault(plugin, f"cannot be run: {error.strerror}" + (hint and f". {hint}")) from error
    except ValueError as error:  # such as a variable's name with = in it
        raise _fault(plugin, f"cannot be run: {error}") from error
    if done.returncode:
        raise _fault(plugin, f"failed with exit code {done.returncode}")
    return done.stdout


def _cluster_info(cluster: Cluster) -> Json:
    info = {
        "server": cluster.server,
        "tls-server-name": cluster.tls_server_name,
        "insecure-skip-tls-verify": cluster.insecure_skip_tls_verify,
        "certificate-authority-data": base64.b64encode(cluster.authority()).decode(),
        "proxy-url": cluster.proxy_url,
        "disable-compression": cluster.disable_compression,
    }
    config = next((each.extension for each in cluster.extensions if each.name == _EXTENSION), None)
    return {**{key: value for key, value in info.items() if value}, "config": config}


def _fault(plugin: Exec, cause: str) -> InputError:
    return InputError(f"its user gets no credentials: {plugin.command} {cause}")
