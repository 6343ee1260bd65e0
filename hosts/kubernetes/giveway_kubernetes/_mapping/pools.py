"""The partitions in which a waiting pod could run."""

import re
from collections import defaultdict
from collections.abc import Mapping

from giveway import InputError
from giveway_kubernetes._mapping.fit import PodFit
from giveway_kubernetes._objects.nodes import KubeNode
from giveway_kubernetes._objects.pods import Pod

Liking = tuple[int, int]
"""A pod's liking for a node, where less is better: by the soft taints that it minds, and by its affinity."""


_LABEL = re.compile(r"([a-z0-9][-a-z0-9.]{0,252}/)?[A-Za-z0-9]([-\w.]{0,61}[A-Za-z0-9])?", re.ASCII)


def check_label(label: str | None) -> None:
    """Raise `InputError` unless the label that names the pools could be one of a node's."""
    if label is not None and not _LABEL.fullmatch(label):
        raise InputError(f"{label!r} cannot be the key of a node's label", "partition-by")


class UsablePools:
    """Finds the pools that have a node for a pod, whatever runs there."""

    def __init__(self, kube_nodes: Mapping[str, KubeNode], fit: PodFit) -> None:
        self._fit = fit
        self._nodes = defaultdict[str, list[KubeNode]](list)
        for node in kube_nodes.values():
            self._nodes[node.partition].append(node)
        self._dimensions = {
            pool: {name for node in nodes for name in node.allocatable} for pool, nodes in self._nodes.items()
        }
        self._found: dict[object, dict[str, Liking]] = {}
        self.names = sorted(self._nodes) or [""]

    def of(self, pod: Pod) -> Mapping[str, Liking]:
        """Return a pod's pools, the best first, each with its liking for the best node there.

        Of those that it likes as well, one goes first that has less hardware which it would leave idle.
        """
        key = pod.needs, pod.size, pod.rules.reach, pod.preferences.nodes
        if key not in self._found:
            best = {}
            for pool, nodes in self._nodes.items():
                if likings := [_liking(pod, node) for node in nodes if self._can_use(pod, node)]:
                    best[pool] = min(likings)
            ranked = sorted(best, key=lambda pool: (best[pool], len(self._dimensions[pool]), pool))
            self._found[key] = {pool: best[pool] for pool in ranked}
        return self._found[key]

    def has_none(self, pod: Pod) -> bool:
        return not any(self._can_use(pod, node) for nodes in self._nodes.values() for node in nodes)

    def home_of(self, pod: Pod) -> str:
        """Return a pod's best pool. If it has none, that is the one whose nodes best tell why."""
        if len(self.names) == 1:
            return self.names[0]
        selected = (
            pool for pool in self.names if not all(map(pod.needs.refusal_by_labels, self._nodes[pool]))
        )
        return next(iter(self.of(pod) or selected), self.names[0])

    def _can_use(self, pod: Pod, node: KubeNode) -> bool:
        return (
            not node.cordoned and pod.size.fits(node.allocatable) and not self._fit.refusal_alone(pod, node)
        )


def _liking(pod: Pod, node: KubeNode) -> Liking:
    minded = sum(not pod.needs.tolerates(taint) for taint in node.soft_taints)
    return minded, -sum(weight for weight, term in pod.preferences.nodes if term.matches(node))
