"""From the queues as written to the tree that is in force on one cluster."""

from collections.abc import Mapping, Sequence

from giveway._base.errors import InputError, PluginError
from giveway._base.plugin_errors import drain
from giveway._cluster.cluster import ClusterView
from giveway._model.queue import Queue, Quota
from giveway._model.resource import Resource
from giveway._plugins.loader import Plugins
from giveway._plugins.memory import Memories
from giveway._policy.quotas import plain_quotas
from giveway._policy.tree import QueueTree


class InForce:
    """Keeps its latest answer, since queues and capacities seldom change between rounds."""

    def __init__(self, written: QueueTree, plugins: Plugins, dimensions: Sequence[str] | None) -> None:
        self._written = written
        self._plugins = plugins
        self._dimensions = dimensions
        self._latest: tuple[object, tuple[QueueTree, Sequence[str]]] | None = None

    def on(
        self, cluster: ClusterView, now: float, memories: Memories, alarms: list[float]
    ) -> tuple[QueueTree, Sequence[str]]:
        """Return the tree with its quotas, and the dimensions that are shared out."""
        tree = self._adjusted(cluster, now, memories, alarms)
        unlisted = sorted(cluster._ledger.apps_by_queue.keys() - tree._leaf_set)
        key, latest = (tree._listed, unlisted, dict(cluster.partitions)), self._latest
        if latest is None or latest[0] != key:
            if unlisted:
                made = tree._from_patterns({q: min(app.id for app in cluster.apps_in(q)) for q in unlisted})
                tree = QueueTree([*tree._listed, *made], tree._plugins)
            latest = self._latest = key, self._with_quotas(tree, cluster.partitions)
        return latest[1]

    def _adjusted(
        self, cluster: ClusterView, now: float, memories: Memories, alarms: list[float]
    ) -> QueueTree:
        tree = self._written
        for plugin in self._plugins.having("giveway_queues"):
            memory = memories.of(plugin.name)
            answer = plugin.call(
                "giveway_queues",
                cluster=cluster,
                now=now,
                queues=tree._listed,
                memory=memory,
                wake_at=alarms.append,
            )
            if answer is not None:
                try:
                    tree = QueueTree(drain(plugin.name, "giveway_queues", answer, Queue), tree._plugins)
                except InputError as error:
                    raise PluginError(plugin.name, f"gave queues that are wrong at {error}") from None
        return tree

    def _with_quotas(
        self, tree: QueueTree, capacity: Mapping[str, Resource]
    ) -> tuple[QueueTree, Sequence[str]]:
        dimensions = self._dimensions or tuple(
            sorted({name for total in capacity.values() for name in total})
        )
        totals = {partition: capacity[partition].only(dimensions) for partition in sorted(capacity)}
        entitlement, quotas = self._plugins.entitlement, None
        if "giveway_quotas" in entitlement.hooks:
            quotas = entitlement.call("giveway_quotas", queues=tree, totals=totals, dimensions=dimensions)
        if quotas is None:
            quotas = plain_quotas(tree, totals, dimensions)
        elif not isinstance(quotas, Mapping) or not all(isinstance(one, Quota) for one in quotas.values()):
            raise PluginError(entitlement.name, "must map each queue and partition to a Quota")
        return tree._with_quotas(quotas), dimensions
