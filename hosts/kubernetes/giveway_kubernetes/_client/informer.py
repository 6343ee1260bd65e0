"""The cluster's objects, kept current by list and watch, and whether they can be acted on."""

import math
import threading
import time
from collections.abc import Callable
from typing import Generic, TypeVar

from giveway_kubernetes._client.api import BUDGETS, LONGEST_SILENCE, NODES, PODS, Api
from giveway_kubernetes._log import log
from giveway_kubernetes._objects.disruption_budgets import read_budget
from giveway_kubernetes._objects.keys import Json
from giveway_kubernetes._objects.nodes import read_node
from giveway_kubernetes._objects.pods import read_pod
from giveway_kubernetes._planning.plan import Objects

T = TypeVar("T")

LONGEST_PAUSE = 8


class Mirror(Generic[T]):
    """One collection, followed by a thread of its own."""

    def __init__(self, api: Api, path: str, read: Callable[[Json], T], changed: threading.Event) -> None:
        self._api = api
        self._path = path
        self._read = read
        self._changed = changed
        self._lock = threading.Lock()
        self._values: dict[str, T] = {}
        self._expected: dict[str, Callable[[T], bool]] = {}
        self._heard = -math.inf
        self._closed = threading.Event()
        threading.Thread(target=self._follow, name=path, daemon=True).start()

    def close(self) -> None:
        self._closed.set()

    @property
    def is_live(self) -> bool:
        return time.monotonic() < self._heard + LONGEST_SILENCE

    def expect(self, uid: str, is_shown: Callable[[T], bool]) -> None:
        """Give no values until a write of our own shows in them, or its object is gone."""
        with self._lock:
            self._expected[uid] = is_shown

    def values(self) -> list[T] | None:
        with self._lock:
            self._expected = {
                uid: is_shown
                for uid, is_shown in self._expected.items()
                if uid in self._values and not is_shown(self._values[uid])
            }
            return list(self._values.values()) if self.is_live and not self._expected else None

    def _follow(self) -> None:
        pause = 1
        while not self._closed.is_set():
            try:
                version = self._list()
                while not self._closed.is_set():
                    version, pause = self._watch(version), 1
            except Exception as error:  # whatever a server sends, this thread must go on
                self._heard = -math.inf
                if not self._closed.is_set():
                    log.warning("%s; nothing is done until %s is listed again", error, self._path)
                self._closed.wait(pause)
                pause = min(pause * 2, LONGEST_PAUSE)

    def _list(self) -> str:
        with self._lock:
            self._expected.clear()  # a list shows every write before it
        values, version = self._api.read_all(self._path, self._read)
        with self._lock:
            self._values, self._heard = values, time.monotonic()
        self._changed.set()
        return version

    def _watch(self, version: str) -> str:
        for kind, item in self._api.watch(self._path, version):
            version = item["metadata"]["resourceVersion"]
            if kind != "BOOKMARK":
                self._apply(item["metadata"]["uid"], None if kind == "DELETED" else self._read(item))
            self._heard = time.monotonic()
        self._heard = time.monotonic()
        return version

    def _apply(self, uid: str, value: T | None) -> None:
        with self._lock:
            old = self._values.pop(uid, None)
            if value is not None:
                self._values[uid] = value
        if value != old:
            self._changed.set()


class View:
    def __init__(self, api: Api) -> None:
        self.changed = threading.Event()
        self.pods = Mirror(api, PODS, read_pod, self.changed)
        self._machines = Mirror(api, NODES, read_node, self.changed)
        self._budgets = Mirror(api, BUDGETS, read_budget, self.changed)

    def close(self) -> None:
        for mirror in self.pods, self._machines, self._budgets:
            mirror.close()

    @property
    def is_live(self) -> bool:
        return self.pods.is_live and self._machines.is_live and self._budgets.is_live

    def objects(self) -> Objects | None:
        """Return what there is, or None if that cannot be trusted just now."""
        pods, machines, budgets = self.pods.values(), self._machines.values(), self._budgets.values()
        if pods is None or machines is None or budgets is None:
            return None
        return Objects(machines, pods, budgets)
