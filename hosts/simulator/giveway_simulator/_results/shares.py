"""Each queue's share, and its part of the work that has been done."""

from collections.abc import Collection, Mapping, Sequence
from itertools import accumulate

from giveway import App, Cluster
from giveway_simulator._model import Scenario
from giveway_simulator._policy import engine_of
from giveway_simulator._replay.hardware import nodes_of


def shares_of(scenario: Scenario, leaves: Collection[str]) -> dict[str, float]:
    """Return the fraction that each of some leaves is due while all are busy, or else equal ones."""
    # Leaves may be made on demand, so each gets an app.
    cluster = Cluster(nodes_of(scenario), (App(leaf, leaf) for leaf in leaves))
    tree, unit = engine_of(scenario.policy).queues(cluster, 0), next(iter(scenario.node))
    due = {}
    for leaf in leaves:
        quotas = (tree.quota(leaf, partition) for partition in cluster.partitions)
        due[leaf] = sum((quota.steady or quota.guarantee).get(unit, 0) for quota in quotas)
    total = sum(due.values())
    return {leaf: amount / total if total else 1 / len(due) for leaf, amount in due.items()}


def parts_so_far(usage: Mapping[str, Sequence[float]], total: Sequence[float]) -> dict[str, list[float]]:
    """Return each queue's fraction of all that had been used by the end of each period."""
    wholes = list(accumulate(total))
    return {
        queue: [own / whole if whole > 0 else 0 for own, whole in zip(accumulate(used), wholes, strict=True)]
        for queue, used in usage.items()
    }
