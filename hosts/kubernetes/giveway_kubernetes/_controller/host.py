"""Kubernetes as a host of the shared loop."""

import threading
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import closing, contextmanager

from prometheus_client import CollectorRegistry, Gauge

from giveway_controller import live
from giveway_kubernetes._client import writes
from giveway_kubernetes._client.access import Access, connect
from giveway_kubernetes._client.api import BUDGETS, NODES, PODS, Api, ApiError
from giveway_kubernetes._client.informer import Informers
from giveway_kubernetes._client.lease import Lease, lease_path
from giveway_kubernetes._client.store import Store
from giveway_kubernetes._controller.executor import Executor
from giveway_kubernetes._controller.handover import hand_over
from giveway_kubernetes._controller.rehearsal import Rehearsal
from giveway_kubernetes._log import log
from giveway_kubernetes._mapping.policy import FALLBACK_SELECTOR, Policy
from giveway_kubernetes._mapping.workloads import Workloads
from giveway_kubernetes._objects.keys import Json
from giveway_kubernetes._objects.pods import read_pod
from giveway_kubernetes._options import Options
from giveway_kubernetes._planning.actions import Action
from giveway_kubernetes._planning.plan import KeptClusters, Objects, plan_round
from giveway_kubernetes._planning.record import Record


class KubernetesHost:
    """Joins the client, the planning and the executor. `live.Host` says what each method is for."""

    # Each is set by a method that the loop calls before any that needs it.
    _policy: Policy
    _api: Api
    _store: Store
    _informers: Informers
    _workloads: Workloads

    def __init__(self, access: Access, options: Options, registry: CollectorRegistry) -> None:
        self._access = access
        self._options = options
        self._rehearsal = Rehearsal()
        self._kept = KeptClusters()
        self._is_in_step = False
        self._pods = Gauge(
            "giveway_pods", "The pods of the mapped namespaces.", ["queue", "state"], registry=registry
        )
        self._pod_counts: Mapping[tuple[str, str], int] = {}

    def adopt(self, policy: Json) -> Iterable[str]:
        self._policy = Policy(policy, self._options.namespaces)
        if selector := self._policy.node_blind_selector:
            return [
                f"{selector} may evict on nodes that the waiting pods cannot use; prefer {FALLBACK_SELECTOR}"
            ]
        return []

    @contextmanager
    def connect(self) -> Iterator[str]:
        with closing(connect(self._access)) as self._api:
            yield self._api.address

    def check(self) -> None:
        for path in PODS, NODES, BUDGETS:
            self._api.call("GET", path, limit=1)
        if self._options.enforce:
            self._api.call("GET", lease_path(self._options.home))

    @contextmanager
    def lock(self, identity: str) -> Iterator[Callable[[], bool]]:
        with closing(Lease(self._api, self._options.home, identity, self._options.lease_seconds)) as lease:
            yield lambda: lease.is_held

    def load(self, identity: str) -> Record:
        self._store = Store(self._api, self._options.home, identity)
        return self._store.loaded

    def save(self, record: Record) -> None:
        self._store.save(record)

    @contextmanager
    def watch(self, changed: threading.Event) -> Iterator[Callable[[], bool]]:
        self._informers, self._is_in_step = Informers(self._api, self._options, changed), False
        try:
            yield lambda: self._informers.is_live
        finally:
            self._informers.close()
            self._kept = KeptClusters()  # a standby has no use for the memory
            self._count_pods({})

    def observe(self) -> Objects | None:
        objects = self._informers.objects()
        if objects is not None and not self._is_in_step:
            log.info("in step with %d nodes and %d pods", len(objects.kube_nodes), len(objects.pods))
            self._is_in_step = True
        return objects

    def plan(self, seen: Objects, last: Record | None, now: float) -> live.Plan[Record, Action]:
        policy, options = self._policy, self._options
        for remark in policy.new_remarks(seen.kube_nodes, now):
            log.warning("%s", remark)
        plan_from = plan_round if options.enforce else self._rehearsal.plan_round
        plan = plan_from(seen, policy, options, last or Record(), now, self._kept)
        self._workloads = plan.workloads
        self._count_pods(plan.pod_counts)
        return hand_over(plan)

    def apply(self, action: Action, record: Record, confirm: Callable[[str, bool], None]) -> None:
        seconds = self._policy.pass_over_seconds
        executor = Executor(
            self._api, self._informers, self._options, record, seconds, self._workloads, confirm
        )
        executor.carry_out(action)

    def pretend(self, action: Action, record: Record, now: float) -> Iterable[str]:
        return self._rehearsal.pretend(action, record, now)

    def was_killed(self, container: str, started: float) -> bool | None:
        """Look for the marks of an eviction or a suspension. A pod that is gone has left none."""
        try:
            found = writes.find(self._api, *container.split("/"))
        except ApiError as error:
            log.warning("%s", error)
            return None
        if found is None or (pod := read_pod(found)).started != started:
            return None
        workload = self._workloads.of(pod)
        return writes.is_marked_evicted(found) or bool(workload and workload.suspended_at is not None)

    def _count_pods(self, pod_counts: Mapping[tuple[str, str], int]) -> None:
        for labels in self._pod_counts.keys() - pod_counts.keys():
            self._pods.remove(*labels)
        for labels, count in pod_counts.items():
            self._pods.labels(*labels).set(count)
        self._pod_counts = pod_counts
