"""From a kubeconfig, or from inside a pod, to a connection."""

import attrs
from kubernetes import client, config
from kubernetes.config import incluster_config

from giveway import InputError
from giveway_kubernetes._client.api import Api
from giveway_kubernetes._client.kubeconfig import Cluster, Target, User, read_kubeconfig
from giveway_kubernetes._client.transport import Transport
from giveway_kubernetes._log import log


@attrs.frozen(kw_only=True)
class Access:
    """How to reach a cluster: by a `kubeconfig` and one of its contexts, or else from inside a pod.

    As in KUBECONFIG, several files can be named, and the first to say a thing wins. `~/.kube/config` is read
    only if it is one of them.
    """

    kubeconfig: str | None = None
    context: str | None = None


def connect(access: Access, *, repeat_writes: bool = False) -> Api:
    """Return a client for the cluster, and log which it is. Raise `InputError` if `access` leads to none."""
    if access.context and not access.kubeconfig:
        raise InputError(f"the context {access.context!r} needs a kubeconfig")
    place = access.kubeconfig or "the pod's service account"
    try:
        target = read_kubeconfig(access.kubeconfig, access.context) if access.kubeconfig else _own_cluster()
        try:
            transport = Transport(target)
        except InputError as error:
            raise InputError(str(error), place) from error
    except OSError as error:
        raise InputError(f"{error.filename} cannot be read: {error.strerror}", place) from error
    chosen_by = f"context {target.context}" if target.context else "this pod's cluster"
    acting_as = target.user.as_user and f", as {target.user.as_user}"
    api = Api(transport, f"{transport.address} ({chosen_by}{acting_as})", repeat_writes=repeat_writes)
    log.info("using %s", api.cluster)
    return api


def _own_cluster() -> Target:
    """Return the cluster of the pod in which this runs, and the pod's service account."""
    found = client.Configuration(host="")  # the default would be a server on this machine
    try:
        config.load_incluster_config(found)
    except config.ConfigException as error:
        cause = "no cluster is named: give --kubeconfig, set KUBECONFIG or run in one of its pods"
        raise InputError(cause) from error
    return Target(
        Cluster.model_validate({"server": found.host, "certificate-authority": found.ssl_ca_cert}),
        User.model_validate({"tokenFile": incluster_config.SERVICE_TOKEN_FILENAME}),
    )
