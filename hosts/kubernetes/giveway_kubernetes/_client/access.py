"""From a kubeconfig, or from inside a pod, to a connection."""

import logging
import os
from collections.abc import Iterator
from contextlib import contextmanager

import attrs
import yaml
from kubernetes import client, config

from giveway import InputError
from giveway_kubernetes._client.api import Api


@attrs.frozen(kw_only=True)
class Access:
    """How to reach a cluster: by a `kubeconfig` and one of its contexts, or else from inside a pod.

    As in KUBECONFIG, several files can be named. `~/.kube/config` is read only if it is one of them.
    """

    kubeconfig: str | None = None
    context: str | None = None


def connect(access: Access) -> Api:
    """Return a client for the cluster, or raise `InputError` if `access` does not lead to one."""
    configuration = client.Configuration(host="")  # the default would be a server on this machine
    if access.kubeconfig:
        _load_kubeconfig(access.kubeconfig, access.context, configuration)
    elif access.context:
        raise InputError(f"the context {access.context!r} needs a kubeconfig")
    else:
        try:
            config.load_incluster_config(configuration)
        except config.ConfigException as error:
            cause = "no cluster is named: give --kubeconfig, set KUBECONFIG or run in one of its pods"
            raise InputError(cause) from error
    try:
        return Api(configuration)
    except (ValueError, ImportError) as error:  # the latter is for SOCKS, which needs another package
        raise InputError(f"the proxy cannot be used: {error}", access.kubeconfig or "HTTPS_PROXY") from error


def _load_kubeconfig(paths: str, context: str | None, configuration: client.Configuration) -> None:
    """Fill `configuration` from the files, and turn each way that can fail into an `InputError`."""
    if not any(os.path.exists(os.path.expanduser(path)) for path in paths.split(os.pathsep)):
        raise InputError("cannot be read: No such file or directory", paths)
    try:
        with _raising_credential_errors():
            config.load_kube_config(paths, context, configuration, persist_config=False)
    except OSError as error:
        other = "" if error.filename in (None, paths) else f"{error.filename} "
        raise InputError(f"{other}cannot be read: {error.strerror}", paths) from error
    except yaml.MarkedYAMLError as error:  # its own message would quote the line, perhaps with a token
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        raise InputError(f"not valid YAML: {error.problem}", paths + line) from error
    except (config.ConfigException, yaml.YAMLError, ValueError) as error:
        raise InputError(str(error), paths) from error
    except (TypeError, AttributeError, LookupError, RecursionError) as error:  # the client checks no shapes
        raise InputError(
            "not a kubeconfig: expected lists of named clusters, contexts and users", paths
        ) from error
    if not configuration.host.startswith(("https://", "http://")):
        raise InputError("the context's cluster needs a server, such as https://HOST:6443", paths)


@contextmanager
def _raising_credential_errors() -> Iterator[None]:
    """Raise if an exec plugin fails. The client would only log that, and go on without credentials."""
    faults = []

    def keep(record: logging.LogRecord) -> bool:
        is_fault = record.module == "kube_config" and record.levelno >= logging.ERROR
        if is_fault:
            faults.append(record.getMessage())
        return not is_fault

    logging.root.addFilter(keep)
    try:
        yield
    finally:
        logging.root.removeFilter(keep)
    if faults:
        raise config.ConfigException(f"its user gets no credentials: {' '.join(faults[0].split())}")
