"""Turns the queues as written into the tree that is in force on one cluster."""

import numbers
from collections.abc import Mapping, Sequence

import attrs

from giveway._base.errors import InputError, PluginError
from giveway._base.plugin_errors import checked_results
from giveway._cluster.cluster import ClusterView
from giveway._cluster.ledger import Ledger
from giveway._model.queue import Queue, Quota
from giveway._model.resource import Resource
from giveway._plugins.loader import Plugins
from giveway._plugins.memory import Memories
from giveway._policy.hierarchy import Hierarchy
from giveway._policy.quotas import plain_quotas
from giveway._policy.tree import QueueTree
from giveway._round.state import Wakeups


@attrs.frozen
class ResolvedQueues:
    """The queues in force, with their quotas, and the dimensions that are shared out."""

    hierarchy: Hierarchy
    tree: QueueTree
    dimensions: Sequence[str]


class QueueResolver:
    """Resolves an engine's queues. It keeps its latest answer, as queues and capacities seldom change."""

    def __init__(self, written: Hierarchy, plugins: Plugins, dimensions: Sequence[str] | None) -> None:
        self._written = written
        self._plugins = plugins
        self._dimensions = dimensions
        self._latest: tuple[object, ResolvedQueues] | None = None

    def resolve(self, ledger: Ledger, now: float, memories: Memories, wakeups: Wakeups) -> ResolvedQueues:
        """Let plugins change the queues, add the leaves that apps name, and work out the quotas."""
        hierarchy = self._changed_by_plugins(ledger, now, memories, wakeups)
        unlisted, latest = ledger.apps_by_queue.keys() - hierarchy.leaf_set, self._latest
        if latest is None or latest[0] != (hierarchy.listed, unlisted, ledger.capacity):
            key = hierarchy.listed, unlisted, ledger.capacity.copy()
            if unlisted:
                first_apps = {leaf: min(ledger.apps_by_queue[leaf]) for leaf in sorted(unlisted)}
                hierarchy = hierarchy.with_leaves(first_apps)
            latest = self._latest = key, self._with_quotas(hierarchy, ledger.capacity)
        return latest[1]

    def _changed_by_plugins(
        self, ledger: Ledger, now: float, memories: Memories, wakeups: Wakeups
    ) -> Hierarchy:
        hierarchy = self._written
        for plugin in self._plugins.having("giveway_queues"):
            answer = plugin.call(
                "giveway_queues",
                memories,
                cluster=ClusterView(ledger),
                now=now,
                queues=hierarchy.listed,
                wake_at=wakeups.add,
            )
            if answer is not None:
                queues = checked_results(plugin.name, "giveway_queues", answer, Queue)
                try:
                    hierarchy = Hierarchy(queues, hierarchy.plugins)
                except InputError as error:
                    raise PluginError(plugin.name, f"gave queues that are wrong at {error}") from None
        return hierarchy

    def _with_quotas(self, hierarchy: Hierarchy, capacity: Mapping[str, Resource]) -> ResolvedQueues:
        dimensions = self._dimensions or tuple(
            sorted({name for total in capacity.values() for name in total})
        )
        totals = {partition: capacity[partition].only(dimensions) for partition in sorted(capacity)}
        tree, entitlement, quotas = QueueTree(hierarchy), self._plugins.entitlement, None
        if "giveway_quotas" in entitlement.hooks:
            quotas = entitlement.call("giveway_quotas", queues=tree, totals=totals, dimensions=dimensions)
        if quotas is None:
            quotas = plain_quotas(tree, totals, dimensions)
        elif not isinstance(quotas, Mapping) or not all(map(_is_quota, quotas.values())):
            raise PluginError(entitlement.name, "must map each queue and partition to a Quota of amounts")
        return ResolvedQueues(hierarchy, QueueTree(hierarchy, quotas), dimensions)


def _is_quota(quota: object) -> bool:
    if not isinstance(quota, Quota) or not (quota.steady is None or isinstance(quota.steady, Mapping)):
        return False
    for amounts in quota.guarantee, quota.limit:
        for name, amount in amounts.items():
            if type(name) is not str or not (type(amount) is int or isinstance(amount, numbers.Real)):
                return False
    return True
