"""Starting the shared loop on a Kubernetes cluster."""

import threading
from collections.abc import Callable, Mapping
from typing import Any

from prometheus_client import CollectorRegistry

from giveway_controller import live
from giveway_kubernetes._client.access import Access
from giveway_kubernetes._controller.host import KubernetesHost
from giveway_kubernetes._log import log
from giveway_kubernetes._mapping.pools import check_label
from giveway_kubernetes._mapping.queues import check_namespace, check_namespace_queues
from giveway_kubernetes._options import Options


def run(
    access: Access,
    options: Options,
    read_policy: Callable[[], Mapping[str, Any]],
    stop: threading.Event,
    *,
    policy_name: str = "the policy",
) -> None:
    """Govern a cluster until `stop` is set, which a signal handler may do. It logs to `giveway_kubernetes`.

    `read_policy` gives the parsed policy file or raises `InputError`, and is called again every second.
    A fault at the start is raised; later ones are logged, and the controller goes on.
    """
    check_namespace_queues(options.namespaces)
    check_namespace(options.home)
    check_label(options.partition_by)
    registry = CollectorRegistry()
    live.run(
        KubernetesHost(access, options, registry),
        read_policy,
        stop,
        enforce=options.enforce,
        policy_name=policy_name,
        listen=options.listen,
        journal=options.journal,
        journal_bytes=options.journal_megabytes << 20,
        registry=registry,
        log=log,
    )
