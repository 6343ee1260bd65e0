"""What a policy says in vain on a Kubernetes cluster."""

from collections.abc import Iterable, Iterator, Mapping, Sequence

from giveway import App, Cluster, Engine, Node, Queue
from giveway_kubernetes._mapping.queues import NamespaceQueues
from giveway_kubernetes._objects.nodes import KubeNode


def remarks_on_policy(
    engine: Engine, kube_nodes: Iterable[KubeNode], queues: NamespaceQueues, now: float
) -> list[str]:
    """Return the engine's remarks on the nodes and each namespace's leaf, whatever pods there are."""
    nodes = [Node(each.name, each.allocatable, partition=each.partition) for each in kube_nodes]
    apps = [App(leaf, leaf) for leaf in sorted(set(queues.default_leaves.values()))]
    cluster = Cluster(nodes, apps)
    remarks = [str(remark) for remark in engine.remarks(cluster, now)]
    if pools := [name for name in cluster.partitions if name]:
        remarks += _amounts_outside_pools(engine.queues(cluster, now).values(), pools)
    return remarks


def _amounts_outside_pools(queues: Iterable[Queue], pools: Sequence[str]) -> Iterator[str]:
    """Yield a remark on each amount that was written for the whole cluster, and binds in no pool."""
    for queue in queues:
        for setting in "guarantee", "limit":
            written = getattr(queue, setting)
            has_amounts = isinstance(written, Mapping) and any(type(each) is int for each in written.values())
            if has_amounts and not queue.partitions.keys() & pools:
                yield (
                    f"the amounts in the {setting} of {queue.name} apply only to nodes that are in no pool; "
                    f"write a percentage, or write them under partitions.{min(pools)}"
                )
