"""Which of the nodes' resources are shared out."""

import json
from collections.abc import Iterable, Iterator

from giveway import Engine
from giveway_kubernetes._objects.nodes import KubeNode

_NOT_SHARED = ("pods", "ephemeral-storage", "attachable-volumes-")


def offered_by(kube_nodes: Iterable[KubeNode]) -> list[str]:
    return sorted({name for kube_node in kube_nodes for name in kube_node.allocatable})


def shared_by_default(offered: Iterable[str]) -> list[str]:
    return [name for name in offered if not name.startswith(_NOT_SHARED)]


def remarks_on_default(engine: Engine, offered: list[str]) -> Iterator[str]:
    """Yield a remark if a plan of a snapshot would share out other dimensions than the controller does.

    The controller leaves some dimensions out by default. `giveway plan` does so only if the policy says it.
    """
    shared = shared_by_default(offered)
    if engine.dimensions is None and shared and shared != offered:
        line = f"dimensions = {json.dumps(shared)}"
        yield f"for a plan to share out what the controller does, give the policy {line}"
