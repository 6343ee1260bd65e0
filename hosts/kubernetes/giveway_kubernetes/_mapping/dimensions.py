"""Which of the nodes' resources are shared out, and which a policy names in vain."""

import json
from collections.abc import Iterable, Iterator, Mapping

from giveway import Engine
from giveway_kubernetes._objects.nodes import KubeNode

_NOT_SHARED = ("pods", "ephemeral-storage", "attachable-volumes-")


def offered_by(kube_nodes: Iterable[KubeNode]) -> list[str]:
    return sorted({name for kube_node in kube_nodes for name in kube_node.allocatable})


def shared_by_default(offered: Iterable[str]) -> list[str]:
    return [name for name in offered if not name.startswith(_NOT_SHARED)]


def named_by(engine: Engine) -> set[str]:
    """Return the dimensions that a policy lists, or uses in a guarantee or a limit."""
    named = set(engine.dimensions or ())
    for queue in engine.to_plain()["queues"].values():
        for amount in queue.get("guarantee"), queue.get("limit"):
            if isinstance(amount, Mapping):
                named.update(amount)
    return named


def remarks_on_missing(named: set[str], offered: list[str]) -> Iterator[str]:
    """Yield a remark if the policy names dimensions that no node has.

    This is not an error, as such nodes may yet come. But with `gpu` for `nvidia.com/gpu`, nobody gives way.
    """
    missing = sorted(named.difference(offered))
    if offered and missing:
        yield f"the policy names {', '.join(missing)}, which no node has; they have {', '.join(offered)}"


def remarks_on_policy(engine: Engine, offered: list[str]) -> Iterator[str]:
    """Yield remarks on using the policy with a snapshot of these nodes.

    The controller leaves some dimensions out by default. `giveway plan` does so only if the policy says it.
    """
    yield from remarks_on_missing(named_by(engine), offered)
    shared = shared_by_default(offered)
    if engine.dimensions is None and shared and shared != offered:
        line = f"dimensions = {json.dumps(shared)}"
        yield f"for a plan to share out what the controller does, give the policy {line}"
