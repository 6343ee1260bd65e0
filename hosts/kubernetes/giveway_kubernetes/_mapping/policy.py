"""A policy as it applies on Kubernetes."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from giveway import Engine, InputError
from giveway_kubernetes._mapping import dimensions
from giveway_kubernetes._mapping.queues import NamespaceQueues
from giveway_kubernetes._objects.keys import Json
from giveway_kubernetes._objects.nodes import KubeNode

LEAST_PATIENCE = 5

_DEFAULTS = {"grace": 15, "patience": 60}
_NO_EARLY_START = "no pod can start before its victims have exited"
_NO_RESERVATIONS = "a gated pod cannot reserve a node"
_NO_LOCALITY = "no pod has a preferred node to wait for"
_UNSUPPORTED = {
    ("capacity", "lazy"): _NO_EARLY_START,
    ("capacity", "reserve_from"): _NO_RESERVATIONS,
    ("fair", "reservable_nodes"): _NO_RESERVATIONS,
    ("fair", "node_offers"): _NO_LOCALITY,
    ("fair", "node_wait"): _NO_LOCALITY,
}


class Policy:
    def __init__(self, plain: Json, namespaces: Mapping[str, str]) -> None:
        self._plain: dict[str, Any] = {**_DEFAULTS, **plain}
        self._engine = Engine.from_plain(self._plain)
        self.grace: float = self._plain["grace"]
        self.patience: float = self._plain["patience"]
        self.pass_over_seconds = self.grace + self.patience  # long enough for another victim to go
        plugins = self._plain["plugins"]
        self.is_node_blind = (
            next((name for name in plugins if name in ("fifo", "leastloss", "newest")), "") == "fifo"
        )

        for (plugin, setting), why in _UNSUPPORTED.items():
            if plugins.get(plugin, {}).get(setting) not in (None, 0):
                raise InputError(f"not for Kubernetes, where {why}", f"plugins.{plugin}.{setting}")
        if self.patience < LEAST_PATIENCE:
            raise InputError(f"expected {LEAST_PATIENCE} or more, as evictions take some rounds", "patience")
        if "capacity" in plugins and "leastloss" not in plugins:
            # It has no selector of its own, and any that is listed comes before this one.
            self._plain["plugins"] = {**plugins, "leastloss": {}}
            self._engine = Engine.from_plain(self._plain)
        self._named = dimensions.named_by(self._engine)
        self.queues = NamespaceQueues(namespaces, self._engine)

    def engine_for(self, kube_nodes: Iterable[KubeNode]) -> Engine:
        """Unless the policy lists its dimensions, share out all that the nodes have, but for their slots."""
        if "dimensions" not in self._plain:
            shared = dimensions.shared_by_default(dimensions.offered_by(kube_nodes))
            if shared and tuple(shared) != self._engine.dimensions:
                self._engine = Engine.from_plain({**self._plain, "dimensions": shared})
        return self._engine

    def remarks_on(self, kube_nodes: Iterable[KubeNode]) -> Iterator[str]:
        return dimensions.remarks_on_missing(self._named, dimensions.offered_by(kube_nodes))
