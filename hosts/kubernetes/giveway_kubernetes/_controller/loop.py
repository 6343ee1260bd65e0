"""The controller's loop: when to lead, and when to run a round."""

import math
import secrets
import socket
import threading
import time
from collections.abc import Callable, Mapping
from contextlib import closing
from typing import Any

import attrs

from giveway import InputError, PluginError
from giveway_kubernetes._client.access import Access, connect
from giveway_kubernetes._client.api import BUDGETS, NODES, PODS, Api, ApiError
from giveway_kubernetes._client.informer import Informers
from giveway_kubernetes._client.lease import Lease, lease_path
from giveway_kubernetes._client.store import Store
from giveway_kubernetes._controller.dry_run import DryRun
from giveway_kubernetes._controller.leader import Leader
from giveway_kubernetes._controller.metrics import Metrics, serving
from giveway_kubernetes._controller.policy_reload import PolicySource
from giveway_kubernetes._log import log
from giveway_kubernetes._mapping.pools import check_label
from giveway_kubernetes._mapping.queues import check_namespace, check_namespace_queues
from giveway_kubernetes._options import Options
from giveway_kubernetes._planning.plan import Objects, plan_round

TICK = 0.05
SHORTEST_INTERVAL = 1
LONGEST_INTERVAL = 5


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
    source, metrics = PolicySource(policy_name, read_policy, options.namespaces), Metrics()
    with closing(connect(access)) as api, serving(metrics, *options.listen):
        for path in PODS, NODES, BUDGETS:
            api.call("GET", path, limit=1)
        controller = Controller(api, options, source, metrics, stop)
        if options.enforce:
            controller.enforce()
        else:
            controller.observe()
    log.info("stopped")


@attrs.define
class Controller:
    """Runs rounds until it is stopped, either as a dry run or as one of several replicas."""

    api: Api
    options: Options
    source: PolicySource
    metrics: Metrics
    stop: threading.Event
    _policy_read: float = -math.inf

    def observe(self) -> None:
        """Run rounds that only log what they would do."""
        log.info("observing %s; nothing is changed without --enforce", self.api.address)
        with closing(Informers(self.api, self.options)) as informers:
            self._run_rounds(informers, DryRun(), lambda: not self.stop.is_set())

    def enforce(self) -> None:
        """Compete for the lease, and lead whenever it is held."""
        home, identity = self.options.home, f"{socket.gethostname()}-{secrets.token_hex(4)}"
        # Read both objects now, so that a standby too fails at once if the installation is incomplete.
        self.api.call("GET", lease_path(home))
        Store(self.api, home, identity)
        with closing(Lease(self.api, home, identity, self.options.lease_seconds)) as lease:
            resume = -math.inf
            while not self.stop.is_set():
                self._tick()
                if lease.is_held and time.monotonic() >= resume:
                    self._lead(identity, lambda: lease.is_held and not self.stop.is_set())
                    resume = time.monotonic() + LONGEST_INTERVAL

    def _lead(self, identity: str, may_act: Callable[[], bool]) -> None:
        """Run rounds until the lease is lost or the record cannot be saved.

        Each term starts from the stored record and a new list of objects, which show all that the last did.
        """
        try:
            store = Store(self.api, self.options.home, identity)
            store.save(store.loaded)
            log.info("leading %s as %s", self.api.address, identity)
            self.metrics.leader.set(1)
            with closing(Informers(self.api, self.options)) as informers:
                self._run_rounds(
                    informers,
                    Leader(self.api, store, informers, self.options, self.metrics, may_act),
                    may_act,
                )
        except ApiError as error:
            log.error("%s; nothing is done while the state cannot be saved", error)
        self.metrics.leader.set(0)
        self.metrics.view_live.set(0)
        self.metrics.count_pods({})
        log.info("no longer leading")

    def _run_rounds(
        self, informers: Informers, actor: DryRun | Leader, should_continue: Callable[[], bool]
    ) -> None:
        """Run a round after each change, at the time that the last one asked for, and every few seconds."""
        began, wake = -math.inf, None
        while should_continue():
            if self._tick():
                informers.changed.set()
            self.metrics.view_live.set(informers.is_live)
            waited = time.monotonic() - began
            is_due = (
                informers.changed.is_set()
                or waited >= LONGEST_INTERVAL
                or (wake is not None and wake <= time.time())
            )
            if not is_due or waited < SHORTEST_INTERVAL:
                continue
            informers.changed.clear()
            objects = informers.objects()
            if objects is None:
                informers.changed.set()
                continue
            if began == -math.inf:
                log.info("in step with %d nodes and %d pods", len(objects.kube_nodes), len(objects.pods))
            began = time.monotonic()
            wake = self._round(objects, actor)

    def _round(self, objects: Objects, actor: DryRun | Leader) -> float | None:
        """Plan one round and apply it. Return when the next is due, if nothing changes before."""
        now = time.time()
        try:
            for remark in self.source.policy.new_remarks(objects.kube_nodes, now):
                log.warning("%s", remark)
            with self.metrics.rounds.time():
                plan = plan_round(objects, self.source.policy, self.options, actor.record, now)
        except (InputError, PluginError) as error:
            log.error("this round changes nothing: %s", error)
            self.metrics.failed_rounds.inc()
            return None
        for remark in plan.remarks:
            log.warning("%s", remark)
        self.metrics.count_pods(plan.pod_counts)
        had_actions = actor.apply(plan)
        return now if had_actions else plan.wake

    def _tick(self) -> bool:
        """Sleep briefly, and reload the policy once a second. Return whether it has changed."""
        time.sleep(TICK)  # waiting on `stop` would hold a lock that a signal's handler then needs
        self.metrics.heartbeat()
        if time.monotonic() < self._policy_read + SHORTEST_INTERVAL:
            return False
        self._policy_read = time.monotonic()
        changed = self.source.reload()
        self.metrics.policy_sound.set(self.source.is_valid)
        return changed
