"""A policy as it applies on Kubernetes."""

from collections.abc import Collection, Iterable, Mapping
from typing import Any

from giveway import Engine, InputError, Reason, Resource
from giveway.plugin import installed_plugins
from giveway_kubernetes._mapping import dimensions
from giveway_kubernetes._mapping.queues import NamespaceQueues
from giveway_kubernetes._mapping.remarks import remarks_on_policy
from giveway_kubernetes._objects.keys import Json
from giveway_kubernetes._objects.nodes import KubeNode

LEAST_PATIENCE = 5

# For an entitlement that leaves the choice of victims to another plugin.
FALLBACK_SELECTOR = "leastloss"

# Why this host cannot meet a need, by the need's code.
_UNSUPPORTED = {
    "lazy-kills": "no pod can start before its victims have exited",
    "reservations": "a gated pod cannot reserve a node",
    "locality-delay": "no pod has a preferred node to wait for",
}


class Policy:
    """A policy file that has been checked against what this host can do, and its engine.

    `node_blind_selector` names the plugin that picks victims without looking at nodes, if there is one.
    """

    def __init__(self, plain: Json, namespaces: Mapping[str, str]) -> None:
        self._plain: dict[str, Any] = dict(plain)
        self._engine = Engine.from_plain(self._plain)
        self.grace = self._engine.grace
        self.patience = self._engine.patience
        graces = [queue.get("grace", 0) for queue in self._engine.to_plain()["queues"].values()]
        self.pass_over_seconds = max([self.grace, *graces]) + self.patience  # for another victim to go

        needs = self._engine.needs()
        _refuse_unsupported(needs)
        if self.patience < LEAST_PATIENCE:
            raise InputError(f"expected {LEAST_PATIENCE} or more, as evictions take some rounds", "patience")

        codes = {need.code for need in needs}
        self.node_blind_selector = _first_selector(self._engine) if "ignores-nodes" in codes else None
        if "selector" in codes and FALLBACK_SELECTOR not in self._engine.plugins:
            # It goes last, so it gets only the claims that no listed selector takes.
            self._plain["plugins"] = {**self._plain["plugins"], FALLBACK_SELECTOR: {}}
            self._engine = Engine.from_plain(self._plain)
        self.queues = NamespaceQueues(namespaces, self._engine)
        self._with_topology: Engine | None = None
        self._checked_sizes: list[tuple[str, Resource]] = []
        self._remarks: list[str] = []

    def engine_for(self, kube_nodes: Iterable[KubeNode]) -> Engine:
        """Return the engine for these nodes.

        Unless the policy lists its dimensions, all the nodes' resources are shared out, but for pod slots
        and storage.
        """
        if "dimensions" not in self._plain:
            shared = dimensions.shared_by_default(dimensions.offered_by(kube_nodes))
            if shared and tuple(shared) != self._engine.dimensions:
                self._engine = Engine.from_plain({**self._plain, "dimensions": shared})
        return self._engine

    def with_topology(self) -> Engine:
        """Return the engine that `engine_for` last gave, with `topology` added if that is installed."""
        if self._with_topology is None or self._with_topology.dimensions != self._engine.dimensions:
            plain = {**self._plain, "plugins": {**self._plain["plugins"], "topology": {}}}
            if self._engine.dimensions:
                plain["dimensions"] = list(self._engine.dimensions)
            is_installed = any(plugin.name == "topology" for plugin in installed_plugins())
            self._with_topology = Engine.from_plain(plain) if is_installed else self._engine
        return self._with_topology

    def new_remarks(self, kube_nodes: Collection[KubeNode], now: float) -> list[str]:
        """Return what the policy says in vain on these nodes, less what was true at the last call too."""
        sizes = [(kube_node.partition, kube_node.allocatable) for kube_node in kube_nodes]
        if sizes == self._checked_sizes:
            return []
        known = self._remarks
        self._remarks = remarks_on_policy(self.engine_for(kube_nodes), kube_nodes, self.queues, now)
        self._checked_sizes = sizes
        return [remark for remark in self._remarks if remark not in known]


def _refuse_unsupported(needs: Iterable[Reason]) -> None:
    """Raise `InputError` for the first need that this host cannot meet, at the setting that causes it."""
    for need in needs:
        if need.code in _UNSUPPORTED:
            place = str(need.settings[0]) if need.settings else "plugins"
            raise InputError(f"not for Kubernetes, where {_UNSUPPORTED[need.code]}", place)


def _first_selector(engine: Engine) -> str:
    """Return the name of the first listed selector, or words for the entitlement's own if none is listed."""
    for name, plugin in engine.plugins.items():
        if hasattr(plugin, "giveway_select"):
            return name
    return "the entitlement's own selector"
