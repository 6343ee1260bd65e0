"""The cluster's objects, kept current by list and watch, and whether they can be acted on."""

import math
import threading
import time
from collections.abc import Callable, Iterable
from typing import Generic, TypeVar

from giveway_kubernetes._client.api import BUDGETS, LONGEST_SILENCE, NODES, PODS, Api, ApiError, BusyError
from giveway_kubernetes._log import log
from giveway_kubernetes._mapping.hardware import with_hardware
from giveway_kubernetes._objects.disruption_budgets import read_budget
from giveway_kubernetes._objects.inventory import KINDS, Inventory
from giveway_kubernetes._objects.keys import Json
from giveway_kubernetes._objects.kinds import SUSPENDABLE, kinds_of
from giveway_kubernetes._objects.nodes import read_node
from giveway_kubernetes._objects.pods import Pod, read_pod
from giveway_kubernetes._objects.workloads import Kind, Workload
from giveway_kubernetes._options import Options
from giveway_kubernetes._planning.plan import Objects

T = TypeVar("T")

LONGEST_BACKOFF = 8


class Informer(Generic[T]):
    """A local copy of one collection, which a thread keeps current by list and watch.

    An `optional` collection is empty for as long as the server will not list it, and `is_missing` then.
    `loss` says what the controller cannot do without it.
    """

    def __init__(
        self,
        api: Api,
        path: str,
        read: Callable[[Json], T],
        changed: threading.Event,
        *,
        optional: bool = False,
        loss: str = "",
    ) -> None:
        self.is_missing = False
        self._loss = loss
        self._optional = optional
        self._api = api
        self._path = path
        self._read = read
        self._changed = changed
        self._lock = threading.Lock()
        self._values: dict[str, T] = {}
        self._expected: dict[str, Callable[[T], bool]] = {}
        self._last_contact = -math.inf
        self._closed = threading.Event()
        threading.Thread(target=self._list_and_watch, name=path, daemon=True).start()

    def close(self) -> None:
        self._closed.set()

    @property
    def is_live(self) -> bool:
        """Whether the server has been heard from lately."""
        return time.monotonic() < self._last_contact + LONGEST_SILENCE

    def expect(self, uid: str, is_visible: Callable[[T], bool]) -> None:
        """Withhold the values until a write of our own is visible in them, or its object is gone."""
        with self._lock:
            self._expected[uid] = is_visible

    def values(self) -> list[T] | None:
        """Return the objects, or None if they may be stale or an expected write is not visible yet."""
        with self._lock:
            self._expected = {
                uid: is_visible
                for uid, is_visible in self._expected.items()
                if uid in self._values and not is_visible(self._values[uid])
            }
            if self._expected or not self.is_live:
                return None
            return list(self._values.values())

    def _list_and_watch(self) -> None:
        backoff, version = 1, None
        while not self._closed.is_set():
            try:
                version = version or self._list()
                while not self._closed.is_set():
                    version = self._watch(version)
                    backoff = 1
            except Exception as error:  # whatever a server sends, this thread must go on
                self._note_failure(error)
                # A busy server is spared a new list, as the watch can go on from where it was.
                is_throttled = isinstance(error, BusyError) and error.status == 429
                version = version if is_throttled else None
                self._closed.wait(max(backoff, error.seconds if isinstance(error, BusyError) else 0))
                backoff = min(backoff * 2, LONGEST_BACKOFF)

    def _note_failure(self, error: Exception) -> None:
        status = error.status if isinstance(error, ApiError) else 0
        # With no answer, an old token or watch, or throttling, the collection is still there.
        is_missing = self._optional and status not in (None, 401, 410, 429)
        with self._lock:
            is_news = is_missing and not self.is_missing
            if is_news:
                self._values, self.is_missing = {}, True
                self._changed.set()
            self._last_contact = time.monotonic() if is_missing else -math.inf
        if self._closed.is_set():
            return
        if not is_missing:
            log.warning("%s; nothing is done until %s is read again", error, self._path)
        elif is_news and status != 404:  # a kind that is not installed is no fault
            log.warning("%s; the controller goes on without %s", error, self._loss or self._path)

    def _list(self) -> str:
        with self._lock:
            self._expected.clear()  # a list shows every write before it
        values, version = self._api.read_all(self._path, self._read)
        with self._lock:
            self._values, self._last_contact, self.is_missing = values, time.monotonic(), False
        self._changed.set()
        return version

    def _watch(self, version: str) -> str:
        """Apply the changes since `version` until the server ends the watch. Return the last version seen."""
        for kind, item in self._api.watch(self._path, version):
            version = item["metadata"]["resourceVersion"]
            if kind != "BOOKMARK":
                self._apply(item["metadata"]["uid"], None if kind == "DELETED" else self._read(item))
            self._last_contact = time.monotonic()
        self._last_contact = time.monotonic()
        return version

    def _apply(self, uid: str, value: T | None) -> None:
        with self._lock:
            old = self._values.pop(uid, None)
            if value is not None:
                self._values[uid] = value
        if value != old:
            self._changed.set()


class WorkloadInformers:
    """An informer for each kind of workload that is in use.

    Kinds that can be suspended are always watched, as a suspended workload has no pod to show it.
    """

    def __init__(self, api: Api, changed: threading.Event) -> None:
        self._api = api
        self._changed = changed
        self._by_kind: dict[Kind, Informer[Workload]] = {}
        for kind in SUSPENDABLE:
            self.of(kind)

    def close(self) -> None:
        for informer in self._by_kind.values():
            informer.close()

    def of(self, kind: Kind) -> Informer[Workload]:
        """Return the informer of a kind, and start it if it is new."""
        if kind not in self._by_kind:
            self._by_kind[kind] = Informer(self._api, kind.path(), kind.read, self._changed, optional=True)
        return self._by_kind[kind]

    def values(self, pods: Iterable[Pod]) -> list[Workload] | None:
        """Return all workloads of these pods' kinds, or None if any informer is not current."""
        for kind in kinds_of(pod.member.workload for pod in pods):
            self.of(kind)
        found = []
        for informer in self._by_kind.values():
            if (values := informer.values()) is None:
                return None
            found += values
        return found


class InventoryInformers:
    """An informer for each kind in the inventory."""

    def __init__(self, api: Api, changed: threading.Event) -> None:
        self._by_field = {
            kind.field: Informer(
                api, kind.path, kind.read, changed, optional=True, loss=f"{kind.name} objects, so {kind.loss}"
            )
            for kind in KINDS
        }

    def close(self) -> None:
        for informer in self._by_field.values():
            informer.close()

    def value(self) -> Inventory | None:
        """Return the inventory, or None if any informer is not current."""
        found = {}
        for field, informer in self._by_field.items():
            was_missing, values = informer.is_missing, informer.values()
            if values is None:
                return None
            if not (was_missing or informer.is_missing):
                found[field] = values
        return Inventory(**found)


class Informers:
    """The informers of all that a round reads. Any of them sets `changed`."""

    def __init__(self, api: Api, options: Options, changed: threading.Event) -> None:
        self._partition_by = options.partition_by
        self.pods = Informer(api, PODS, read_pod, changed)
        self._kube_nodes = Informer(api, NODES, read_node, changed)
        self._budgets = Informer(api, BUDGETS, read_budget, changed)
        self.workloads = WorkloadInformers(api, changed)
        self._inventory = InventoryInformers(api, changed)

    def close(self) -> None:
        for informer in self.pods, self._kube_nodes, self._budgets, self.workloads, self._inventory:
            informer.close()

    @property
    def is_live(self) -> bool:
        return self.pods.is_live and self._kube_nodes.is_live and self._budgets.is_live

    def objects(self) -> Objects | None:
        """Return all the objects, or None if any informer is not current."""
        pods, kube_nodes, budgets = self.pods.values(), self._kube_nodes.values(), self._budgets.values()
        workloads = self.workloads.values(pods or ())
        inventory = self._inventory.value()
        if pods is None or kube_nodes is None or budgets is None or workloads is None or inventory is None:
            return None
        kube_nodes, pods = with_hardware(kube_nodes, pods, inventory, self._partition_by)
        return Objects(kube_nodes, pods, budgets, workloads, inventory.namespaces)
