"""Keeps the asking children or apps of each queue in the order of service, while containers start."""

import bisect
from collections.abc import Callable, Mapping, Sequence

from giveway import App
from giveway_fair._shares.order import SortKey, app_key, queue_key
from giveway_fair._shares.partition import Shares


class ServingOrder:
    """Sorts a queue's members when they are first needed. After that, a start moves only its own."""

    def __init__(self, shares: Shares, asking: Mapping[str, Sequence[App]]) -> None:
        self._shares = shares
        self._cluster = shares.cluster
        self._asking = asking
        self._members: dict[str, _SortedNames] = {}  # by queue

    def apps(self, leaf: str) -> Sequence[str]:
        """Return the ids of a leaf's runnable apps that ask."""
        if leaf not in self._members:
            key, asking = app_key(self._shares, leaf), self._cluster.asking
            names = [app.id for app in self._asking[leaf] if app.id in asking]
            self._members[leaf] = _SortedNames(names, lambda name: key(self._cluster.apps[name]))
        return self._members[leaf].names

    def children(self, parent: str) -> Sequence[str]:
        """Return the names of a parent's children that ask."""
        if parent not in self._members:
            names = [child.name for child in self._shares.queues.children(parent) if self._asks(child.name)]
            self._members[parent] = _SortedNames(names, queue_key(self._shares, parent))
        return self._members[parent].names

    def note_start(self, app: str) -> None:
        """Note that the engine has counted a start of an app."""
        member, still_asks = app, app in self._cluster.asking
        for queue in self._shares.queues.lineage(self._cluster.apps[app].queue):
            if queue in self._members:
                self._members[queue].update(member, stays=still_asks)
            member, still_asks = queue, self._asks(queue)

    def _asks(self, queue: str) -> bool:
        return bool(self._cluster.queue_usage(queue, self._shares.partition).asked)


class _SortedNames:
    """Names in the order of their keys. A single one needs no key."""

    def __init__(self, names: list[str], key: Callable[[str], SortKey]) -> None:
        self._key = key
        self._keys = {name: key(name) if len(names) > 1 else (0, 0, name) for name in names}
        self.names = sorted(names, key=self._keys.__getitem__)

    def update(self, name: str, *, stays: bool) -> None:
        """Move a name whose key has changed, or remove it."""
        if self._keys.pop(name, None) is None:
            return
        self.names.remove(name)
        if stays:
            self._keys[name] = self._key(name)
            bisect.insort(self.names, name, key=self._keys.__getitem__)
