"""Whether a waiting pod may use a node, room aside."""

import functools
from collections.abc import Collection, Iterable, Mapping

import attrs

from giveway import Reason
from giveway_kubernetes._mapping.neighbours import Excused, Neighbours, NodeTest
from giveway_kubernetes._mapping.term_index import TermIndex
from giveway_kubernetes._objects.keys import NODE
from giveway_kubernetes._objects.node_filter import Needs
from giveway_kubernetes._objects.nodes import KubeNode
from giveway_kubernetes._objects.pod_rules import NO_PREFERENCES, NO_RULES, PodTerm
from giveway_kubernetes._objects.pods import Pod

_NOT_REPLACED = Reason("unmovable", "the pod has no owner that would replace it")
_NOT_FORESEEN = Reason("unmovable", "the pod has rules by which its replacement might not start there")


class PodFit:
    """Tests pods against the nodes, and against the pods on them. `granted` has unbound pods' nodes by id."""

    def __init__(
        self, kube_nodes: Mapping[str, KubeNode], pods: Collection[Pod], granted: Mapping[str, str]
    ) -> None:
        self._kube_nodes = kube_nodes
        self._pods = pods
        self._granted = granted
        self._refusals: dict[tuple[Needs, str], Reason | None] = {}

    @functools.cached_property
    def neighbours(self) -> Neighbours:
        placed = ((pod, pod.node or self._granted.get(pod.id, "")) for pod in self._pods if not pod.has_ended)
        return Neighbours(self._kube_nodes, (each for each in placed if each[1] in self._kube_nodes))

    def terms_about(self, pod: Pod) -> frozenset[PodTerm]:
        """Return the terms of any pod's rules or preferences that match a pod."""
        return frozenset(term for term, _ in self._terms.matching(pod))

    def is_plain(self, pod: Pod) -> bool:
        """Return whether nothing but its needs and its size says where a pod goes."""
        return pod.rules is NO_RULES and pod.preferences is NO_PREFERENCES and not self.terms_about(pod)

    def refusal_alone(self, pod: Pod, node: KubeNode) -> Reason | None:
        """Return why a pod may not use a node whatever runs there, or None."""
        key = pod.needs, node.name
        if key not in self._refusals:
            self._refusals[key] = pod.needs.refusal(node)
        if self._refusals[key] or not pod.rules.reach:
            return self._refusals[key]
        return next((reach.refusal for reach in pod.rules.reach if not reach.includes(node)), None)

    def test_for(self, pod: Pod, *, gang: Iterable[Pod] = (), excused: Excused | None = None) -> NodeTest:
        """Return the whole test of a node for a pod. See `Neighbours.test_for`."""
        if self.is_plain(pod):
            return functools.partial(self.refusal_alone, pod)
        among_others = self.neighbours.test_for(pod, gang=gang, excused=excused)
        return lambda node: self.refusal_alone(pod, node) or among_others(node)

    def test_for_replacement(self, pod: Pod, *, is_replaced: bool) -> NodeTest:
        """Return the test of a node for the pod that would replace one that moves."""
        rules = pod.rules
        if not is_replaced:
            return lambda node: _NOT_REPLACED
        if (
            rules.doubt
            or rules.ports
            or rules.affinity
            or rules.anti_affinity
            or rules.spread
            or pod.claims.devices
        ):
            return lambda node: _NOT_FORESEEN
        return self.test_for(attrs.evolve(pod, needs=pod.needs.without_pin(pod.annotations.get(NODE, ""))))

    @functools.cached_property
    def _terms(self) -> TermIndex[None]:
        index = TermIndex[None]()
        for pod in self._pods:
            if (pod.rules is not NO_RULES or pod.preferences is not NO_PREFERENCES) and not pod.has_ended:
                rules, preferences = pod.rules, pod.preferences
                spread = (each.term for each in (*rules.spread, *preferences.spread))
                preferred = (term for _, term in preferences.pods)
                for term in (*rules.affinity, *rules.anti_affinity, *spread, *preferred):
                    index.add(term, None)
        return index
