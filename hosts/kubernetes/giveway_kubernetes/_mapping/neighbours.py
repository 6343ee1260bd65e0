"""The pods that have a node, and what that means for one more: ports, affinities and spread.

These are the tests of kube-scheduler's NodePorts, InterPodAffinity and PodTopologySpread.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from giveway import Reason
from giveway_kubernetes._mapping.term_index import TermIndex, anchor_of
from giveway_kubernetes._objects.nodes import KubeNode
from giveway_kubernetes._objects.pod_rules import NO_PREFERENCES, NO_RULES, PodTerm, Port, Spread
from giveway_kubernetes._objects.pods import Pod

NodeTest = Callable[[KubeNode], Reason | None]
Excused = Callable[[Port | PodTerm, Pod], bool]
"""Says whether a clash over a port or a term with a placed pod is dealt with elsewhere."""

_PORT_TAKEN = Reason("host-port", "another pod on the node has one of the pod's host ports")
_TOO_FAR = Reason("pod-affinity", "the node is not near the pods that the pod's affinity requires")
_AVOIDS = Reason("pod-anti-affinity", "the node is near a pod that the pod's anti-affinity avoids")
_AVOIDED = Reason("pod-anti-affinity", "the node is near a pod whose anti-affinity keeps the pod away")
_UNEVEN = Reason("pod-spread", "the node would break the pod's topology spread constraints")


class Placed(NamedTuple):
    pod: Pod
    node: KubeNode


class Neighbours:
    """An index of placed pods. A pod can be taken out again, to try a placement or an eviction."""

    def __init__(self, kube_nodes: Mapping[str, KubeNode], placed: Iterable[tuple[Pod, str]]) -> None:
        self.kube_nodes = kube_nodes
        self.placed: dict[str, Placed] = {}
        # These keep the ids of pods that were taken out, so each use looks them up in `placed`.
        self._by_label: dict[str, defaultdict[str, set[str]]] = {}
        self._by_port = defaultdict[int, set[str]](set)
        self._repelling = TermIndex[str]()
        self._preferring = TermIndex[tuple[str, int]]()
        for pod, node in placed:
            self.add(pod, node)

    def add(self, pod: Pod, node: str) -> None:
        self.placed[pod.id] = Placed(pod, self.kube_nodes[node])
        for key, by_value in self._by_label.items():
            if key in pod.labels:
                by_value[pod.labels[key]].add(pod.id)
        if pod.rules is not NO_RULES:
            for port in pod.rules.ports:
                self._by_port[port.number].add(pod.id)
            for term in pod.rules.anti_affinity:
                self._repelling.add(term, pod.id)
        if pod.preferences is not NO_PREFERENCES:
            for weight, term in pod.preferences.pods:
                self._preferring.add(term, (pod.id, weight))

    def remove(self, pod: Pod) -> None:
        self.placed.pop(pod.id, None)

    def matching(self, term: PodTerm) -> list[Placed]:
        anchor = anchor_of(term)
        if anchor is None:
            candidates: Iterable[Placed] = self.placed.values()
        else:
            by_value = self._values_of(anchor.key)
            candidates = self._present({name for value in anchor.values for name in by_value.get(value, ())})
        return [each for each in candidates if term.matches(each.pod.namespace, each.pod.labels)]

    def preferring(self, pod: Pod) -> Iterator[tuple[int, PodTerm, KubeNode]]:
        """Yield the weight, the term and the node of each preference that a placed pod has about a pod."""
        for term, owners in self._preferring.matching(pod):
            yield from (
                (weight, term, self.placed[name].node) for name, weight in owners if name in self.placed
            )

    def test_for(self, pod: Pod, *, gang: Iterable[Pod] = (), excused: Excused | None = None) -> NodeTest:
        """Return the test of a node for a pod, as things stand now.

        The pods of its `gang` have no node yet, but will start together with it.
        """
        is_excused = excused or (lambda rule, other: False)
        tests = [
            *self._port_tests(pod, is_excused),
            *self._affinity_tests(pod, gang),
            *self._anti_affinity_tests(pod, is_excused),
            *(self._spread_test(pod, spread) for spread in pod.rules.spread),
        ]
        return lambda node: next(filter(None, (test(node) for test in tests)), None)

    def spread_counts(self, pod: Pod, spread: Spread, together: Sequence[Spread]) -> dict[str, int]:
        """Count a constraint's pods in each domain. Only nodes with the keys of all `together` count."""
        eligible = {
            name: node.labels[spread.term.key]
            for name, node in self.kube_nodes.items()
            if all(each.term.key in node.labels for each in together)
            if not (spread.honors_affinity and pod.needs.refusal_by_labels(node))
            if not spread.honors_taints or all(map(pod.needs.tolerates, node.taints))
        }
        found = Counter(
            eligible.get(node.name)
            for other, node in (self.matching(spread.term) if spread.term.selector else ())
            if other.stopping is None
        )
        return {domain: found[domain] for domain in eligible.values()}

    def _present(self, names: Iterable[str]) -> Iterator[Placed]:
        return (self.placed[name] for name in names if name in self.placed)

    def _values_of(self, key: str) -> Mapping[str, set[str]]:
        if key not in self._by_label:
            by_value = self._by_label[key] = defaultdict(set)
            for name, (pod, _) in self.placed.items():
                if key in pod.labels:
                    by_value[pod.labels[key]].add(name)
        return self._by_label[key]

    def _port_tests(self, pod: Pod, is_excused: Excused) -> Iterator[NodeTest]:
        taken = {
            node.name
            for port in pod.rules.ports
            for other, node in self._present(self._by_port.get(port.number, ()))
            if any(map(port.clashes_with, other.rules.ports)) and not is_excused(port, other)
        }
        if taken:
            yield lambda node: _PORT_TAKEN if node.name in taken else None

    def _affinity_tests(self, pod: Pod, gang: Iterable[Pod]) -> Iterator[NodeTest]:
        terms = pod.rules.affinity
        if not terms:
            return
        keys = {term.key for term in terms}
        near = {
            (key, node.labels[key])
            for other, node in self.matching(terms[0])
            if is_wanted_by(pod, other)
            for key in keys & node.labels.keys()
        }
        # The first of some pods that require each other may start anywhere.
        if not near and any(is_wanted_by(pod, other) for other in (pod, *gang)):
            yield lambda node: None if keys <= node.labels.keys() else _TOO_FAR
        else:
            yield lambda node: None if all((key, node.labels.get(key)) in near for key in keys) else _TOO_FAR

    def _anti_affinity_tests(self, pod: Pod, is_excused: Excused) -> Iterator[NodeTest]:
        for term in pod.rules.anti_affinity:
            nodes = [node for other, node in self.matching(term) if not is_excused(term, other)]
            yield _away_from(nodes, term.key, _AVOIDS)
        for term, owners in self._repelling.matching(pod):
            nodes = [node for other, node in self._present(owners) if not is_excused(term, other)]
            yield _away_from(nodes, term.key, _AVOIDED)

    def _spread_test(self, pod: Pod, spread: Spread) -> NodeTest:
        counts, key = self.spread_counts(pod, spread, pod.rules.spread), spread.term.key
        fewest = min(counts.values()) if len(counts) >= max(spread.min_domains, 1) else 0
        most = fewest + spread.max_skew - spread.term.matches(pod.namespace, pod.labels)
        return lambda node: (
            None if key in node.labels and counts.get(node.labels[key], 0) <= most else _UNEVEN
        )


def is_wanted_by(pod: Pod, other: Pod) -> bool:
    """Return whether a pod has a required affinity, and another matches all of its terms."""
    terms = pod.rules.affinity
    return bool(terms) and all(term.matches(other.namespace, other.labels) for term in terms)


def _away_from(nodes: Iterable[KubeNode], key: str, refusal: Reason) -> NodeTest:
    domains = {node.labels[key] for node in nodes if key in node.labels}
    return lambda node: refusal if node.labels.get(key) in domains else None
