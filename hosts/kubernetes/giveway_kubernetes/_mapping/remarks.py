"""What a policy says in vain on a Kubernetes cluster."""

from collections.abc import Iterable

from giveway import App, Cluster, Engine, Node
from giveway_kubernetes._mapping.queues import NamespaceQueues
from giveway_kubernetes._objects.nodes import KubeNode


def remarks_on_policy(
    engine: Engine, kube_nodes: Iterable[KubeNode], queues: NamespaceQueues, now: float
) -> list[str]:
    """Return the engine's remarks on the nodes and each namespace's leaf, whatever pods there are."""
    nodes = [Node(kube_node.name, kube_node.allocatable) for kube_node in kube_nodes]
    apps = [App(leaf, leaf) for leaf in sorted(set(queues.default_leaves.values()))]
    return [str(remark) for remark in engine.remarks(Cluster(nodes, apps), now)]
