"""The controller's figures and health. Operators' dashboards and alerts depend on their names."""

import time

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector

from giveway_controller._loop.queue_metrics import QueueMetrics

HUNG_SECONDS = 300


class Metrics:
    """The Prometheus metrics, and the heartbeat behind `/healthz`."""

    def __init__(self, registry: CollectorRegistry) -> None:
        self.registry = registry
        ProcessCollector(registry=registry)
        self.leader = Gauge("giveway_leader", "1 while this replica enforces the policy.", registry=registry)
        self.view_live = Gauge(
            "giveway_view_live", "1 while its view of the cluster is current.", registry=registry
        )
        self.policy_sound = Gauge(
            "giveway_policy_sound", "0 while the policy file is refused.", registry=registry
        )
        self.journal_sound = Gauge(
            "giveway_journal_sound", "0 while the journal cannot be written.", registry=registry
        )
        self.journal_sound.set(1)
        self.rounds = Histogram("giveway_round_seconds", "The time to decide a round.", registry=registry)
        self.failed_rounds = Counter(
            "giveway_failed_rounds", "Rounds that gave no decision.", registry=registry
        )
        self.actions = Counter(
            "giveway_actions", "Actions on the cluster.", ["action", "outcome"], registry=registry
        )
        self.queues = QueueMetrics(registry)
        self._last_heartbeat = time.monotonic()

    def heartbeat(self) -> None:
        self._last_heartbeat = time.monotonic()

    @property
    def is_healthy(self) -> bool:
        """Whether the loop is running. An outage of the cluster does not count: a restart cannot help."""
        return time.monotonic() < self._last_heartbeat + HUNG_SECONDS
