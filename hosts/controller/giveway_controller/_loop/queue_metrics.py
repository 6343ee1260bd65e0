"""The figures of each leaf queue: usage, waits and what preemption has cost it."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram

from giveway import Cluster, Container
from giveway.plugin import QueueTree

WAIT_BUCKETS = (1, 5, 15, 30, 60, 120, 300, 600, 1800, 3600, 2 * 3600, 4 * 3600, 12 * 3600, 24 * 3600)

_Labels = tuple[str, ...]


class _Table:
    """A gauge whose series are all replaced at once."""

    def __init__(self, name: str, text: str, labels: Sequence[str], registry: CollectorRegistry) -> None:
        self._gauge = Gauge(name, text, labels, registry=registry)
        self._values: Mapping[_Labels, float] = {}

    def set(self, values: Mapping[_Labels, float]) -> None:
        for labels in self._values.keys() - values.keys():
            self._gauge.remove(*labels)
        for labels, value in values.items():
            if self._values.get(labels) != value:
                self._gauge.labels(*labels).set(value)
        self._values = values


class QueueMetrics:
    """Derives the figures from each round's cluster and kills."""

    def __init__(self, registry: CollectorRegistry) -> None:
        amounts = ["queue", "partition", "dimension"]
        self._usage = _Table("giveway_queue_usage", "What a queue's containers hold.", amounts, registry)
        self._guarantee = _Table("giveway_queue_guarantee", "What a queue is guaranteed.", amounts, registry)
        self._waiting = _Table(
            "giveway_queue_waiting_apps", "Apps that ask, and run nothing.", ["queue"], registry
        )
        self._longest = _Table(
            "giveway_queue_longest_wait_seconds", "The age of the oldest waiting app.", ["queue"], registry
        )
        self._waits = Histogram(
            "giveway_queue_wait_seconds",
            "The time from an app's submission to its first start.",
            ["queue"],
            buckets=WAIT_BUCKETS,
            registry=registry,
        )
        self._evictions = Counter(
            "giveway_queue_evictions", "Containers that were killed.", ["queue"], registry=registry
        )
        self._lost = Counter(
            "giveway_queue_lost_work_seconds",
            "The size of killed containers, times the seconds of work that they lost.",
            ["queue", "dimension"],
            registry=registry,
        )
        self._ran: set[str] | None = None  # the apps that have had a running container
        self._killed: dict[str, float] = {}  # when each killed container that is still there had started

    def clear(self) -> None:
        """Withdraw the gauges, as another replica may be about to give them."""
        for table in self._usage, self._guarantee, self._waiting, self._longest:
            table.set({})
        self._ran = None

    def update(self, cluster: Cluster, tree: QueueTree, now: float) -> None:
        self._set_amounts(cluster, tree)
        self._set_waiting(cluster, tree.leaves, now)
        self._count_starts(cluster, now)
        self._killed = {name: at for name, at in self._killed.items() if name in cluster.containers}

    def count_kill(self, container: Container, queue: str, lost_seconds: float) -> None:
        """Count a kill, unless the container has outlived an earlier one."""
        if container.reserved or self._killed.get(container.id) == container.started:
            return
        self._killed[container.id] = container.started
        self._evictions.labels(queue).inc()
        for dimension, amount in container.size.items():
            self._lost.labels(queue, dimension).inc(amount * lost_seconds)

    def _set_amounts(self, cluster: Cluster, tree: QueueTree) -> None:
        usage: dict[_Labels, float] = {}
        guarantees: dict[_Labels, float] = {}
        for queue in tree.leaves:
            # Prometheus sees a first increase only if the series was there at 0.
            self._evictions.labels(queue)
            self._waits.labels(queue)
            for partition, capacity in cluster.partitions.items():
                used, quota = cluster.queue_usage(queue, partition).used, tree.quota(queue, partition)
                for dimension in capacity:
                    usage[queue, partition, dimension] = used[dimension]
                    self._lost.labels(queue, dimension)
                    if dimension in quota.guarantee:  # only those that are shared out
                        guarantees[queue, partition, dimension] = quota.guarantee[dimension]
        self._usage.set(usage)
        self._guarantee.set(guarantees)

    def _set_waiting(self, cluster: Cluster, leaves: Iterable[str], now: float) -> None:
        waits = defaultdict[str, list[float]](list, {queue: [] for queue in leaves})
        for app in cluster.asking.values():
            if not any(not each.reserved and each.stopping is None for each in cluster.containers_of(app.id)):
                waits[app.queue].append(max(now - app.submitted, 0))
        self._waiting.set({(queue,): len(each) for queue, each in waits.items()})
        self._longest.set({(queue,): max(each, default=0) for queue, each in waits.items()})

    def _count_starts(self, cluster: Cluster, now: float) -> None:
        """Count the wait of each app that runs for the first time. What a first round finds is not new."""
        known = self._ran
        self._ran = (known or set()) & cluster.apps.keys()
        for name in cluster.apps.keys() - self._ran:
            if starts := [each.started for each in cluster.containers_of(name) if not each.reserved]:
                self._ran.add(name)
                if known is not None:
                    app = cluster.apps[name]
                    self._waits.labels(app.queue).observe(max(min(*starts, now) - app.submitted, 0))
