"""How well nodes suit a pod's soft rules, by the scores and the default weights of kube-scheduler."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence

from giveway_kubernetes._mapping.neighbours import Neighbours
from giveway_kubernetes._objects.nodes import KubeNode
from giveway_kubernetes._objects.pods import Pod

_TAINTS, _NODE_AFFINITY, _POD_AFFINITY, _SPREAD = 3, 2, 2, 2


def scores(pod: Pod, nodes: Sequence[KubeNode], neighbours: Neighbours) -> dict[str, float]:
    """Return a score for each of the nodes that a pod can use. A higher one is better."""
    taints = _of_largest({node.name: minded_taints(pod, node) for node in nodes})
    by_labels = _of_largest(
        {
            node.name: sum(weight for weight, term in pod.preferences.nodes if term.matches(node))
            for node in nodes
        }
    )
    by_pods, by_spread = _by_pods(pod, nodes, neighbours), _by_spread(pod, nodes, neighbours)
    return {
        name: _NODE_AFFINITY * by_labels[name]
        + _POD_AFFINITY * by_pods[name]
        + _SPREAD * by_spread.get(name, 0)
        - _TAINTS * taints[name]
        for name in taints
    }


def minded_taints(pod: Pod, node: KubeNode) -> int:
    return sum(not pod.needs.tolerates(taint) for taint in node.soft_taints)


def _by_pods(pod: Pod, nodes: Sequence[KubeNode], neighbours: Neighbours) -> dict[str, float]:
    """Score by the pod's preferences about the placed pods, and by theirs about it."""
    own = (
        (weight, term, node) for weight, term in pod.preferences.pods for _, node in neighbours.matching(term)
    )
    weights = Counter[tuple[str, str | None]]()
    for weight, term, node in (*own, *neighbours.preferring(pod)):
        if term.key in node.labels:
            weights[term.key, node.labels[term.key]] += weight
    keys = {key for key, _ in weights}
    sums = {node.name: sum(weights[key, node.labels.get(key)] for key in keys) for node in nodes}
    least = min(sums.values())
    return _of_largest({name: total - least for name, total in sums.items()})


def _by_spread(pod: Pod, nodes: Sequence[KubeNode], neighbours: Neighbours) -> dict[str, float]:
    """Score by soft spread. A node that lacks one of the keys gets no score."""
    constraints = pod.preferences.spread
    nodes = [node for node in nodes if all(spread.term.key in node.labels for spread in constraints)]
    crowding = Counter[str]()
    for spread in constraints:
        counts, key = neighbours.spread_counts(pod, spread, constraints), spread.term.key
        weight = math.log(len({node.labels[key] for node in nodes}) + 2)
        for node in nodes:
            crowding[node.name] += round(counts.get(node.labels[key], 0) * weight) + spread.max_skew - 1
    least, most = min(crowding.values(), default=0), max(crowding.values(), default=0)
    return {name: (most + least - count) / most if most else 1 for name, count in crowding.items()}


def _of_largest(values: Mapping[str, int]) -> dict[str, float]:
    largest = max(values.values()) or 1
    return {name: value / largest for name, value in values.items()}
