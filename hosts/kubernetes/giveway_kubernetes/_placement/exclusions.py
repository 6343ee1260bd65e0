"""Pods that cannot share a node, as dimensions of which the node has too little for both.

The engine then starts no two of them together, and knows that evicting one makes way for the other. A host
port is a dimension of which a node has 1. An anti-affinity term whose domains are single nodes has up to
three: for the waiting pods that have the term, for those that it matches, and for those of which both is
true. Each of these pods takes all that a node has, and each pod that it cannot stand takes a little.

These dimensions come and go with other pods, but a hold lasts only while its request has the same size. So a
request with a hold keeps the amounts that it had.
"""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from itertools import islice
from typing import NamedTuple

from giveway import Hold, Resource
from giveway_kubernetes._mapping.cluster import ClusterMapping
from giveway_kubernetes._objects.pod_rules import ANY_ADDRESS, PodTerm, Port
from giveway_kubernetes._objects.pods import Pod

# Each makes every node's room slower to count. Beyond them, a node with such a pod is simply refused.
MOST_DIMENSIONS = 32
_WHOLE = 1000  # more than the pods of any node
_PORT, _TERM = "host-port/", "anti-affinity/"

Kept = Mapping[str, Mapping[str, int]]
"""The amounts of the requests with holds, by the ids of the app and the request with a space between."""


def to_keep(holds: Iterable[Hold]) -> dict[str, dict[str, int]]:
    kept = defaultdict[str, dict[str, int]](dict)
    for hold in holds:
        for name, amount in hold.size.items():
            if hold.request and name.startswith((_PORT, _TERM)):
                kept[f"{hold.app} {hold.request}"][name] = amount
    return dict(kept)


class _Side(NamedTuple):
    """How a pod stands to a term."""

    has_it: bool
    is_matched: bool

    def clashes_with(self, other: "_Side") -> bool:
        return (self.has_it and other.is_matched) or (self.is_matched and other.has_it)


_BOTH = _Side(True, True)


class Exclusions:
    """The dimensions that the waiting pods of one round need, those of the oldest pods first."""

    def __init__(self, mapping: ClusterMapping, kept: Kept) -> None:
        self._kept = kept
        self._kept_names = {name for amounts in kept.values() for name in amounts}
        self._mapping = mapping
        self._is_per_node: dict[str, bool] = {}
        self._held = {term for pod in mapping.pods.values() for term in pod.rules.anti_affinity}
        waiting = sorted(
            (pods[0] for pods in mapping.pending_pods.values()), key=lambda pod: (pod.created, pod.id)
        )
        wanted = dict.fromkeys(each for pod in waiting for each in self._rules_of(pod))
        self._names = {each: _name(*each) for each in islice(wanted, MOST_DIMENSIONS)}
        self._sides = defaultdict[Port | PodTerm, list[_Side]](list)
        for rule, side in self._names:
            self._sides[rule].append(side)

    def __bool__(self) -> bool:
        return bool(self._names or self._kept)

    def size_of(self, pod: Pod) -> Resource:
        amounts = {}
        for rule, own in self._rules_of(pod):
            for side in self._sides.get(rule, ()):
                if side == own:
                    amounts[self._names[rule, side]] = _whole(rule)
                elif side.clashes_with(own):
                    amounts[self._names[rule, side]] = 1
        return Resource(amounts)

    def size_asked(self, request: tuple[str, str]) -> Resource:
        kept = self._kept.get(" ".join(request))
        return Resource(kept) if kept else self.size_of(self._mapping.pending_pods[request][0])

    def capacity_of(self, node: str, used: Iterable[Resource]) -> Resource:
        """Return a node's capacity, given the sizes of the pods on it."""
        labels, amounts = self._mapping.kube_nodes[node].labels, dict.fromkeys(self._kept_names, _WHOLE**2)
        little = {name for size in used for name, amount in size.items() if amount == 1}
        for (rule, side), name in self._names.items():
            # Pods that do not clash with each other are limited only where another pod is in their way.
            is_tight = side.clashes_with(side) or name in little
            applies = isinstance(rule, Port) or rule.key in labels
            amounts[name] = _whole(rule) if is_tight and applies else _WHOLE**2
        return Resource(amounts)

    def covers(self, request: tuple[str, str], rule: Port | PodTerm, other: Pod) -> bool:
        """Return whether the dimensions keep a request's pods and a placed one apart, as a rule demands."""
        if rule not in self._sides or other.id not in self._mapping.pods:
            return False
        if isinstance(rule, Port) and rule not in other.rules.ports:
            return False
        side = _BOTH if isinstance(rule, Port) else _side(self._mapping.pending_pods[request][0], rule)
        name, kept = self._names.get((rule, side)), self._kept.get(" ".join(request))
        return name is not None and (kept is None or name in kept)

    def _rules_of(self, pod: Pod) -> Iterator[tuple[Port | PodTerm, _Side]]:
        for port in pod.rules.ports:
            if port.address == ANY_ADDRESS:
                yield port, _BOTH
        if self._held:
            matching = sorted(self._mapping.fit.terms_about(pod) & self._held, key=repr)
            for term in dict.fromkeys((*pod.rules.anti_affinity, *matching)):
                if self._names_one_node(term.key):
                    yield term, _side(pod, term)

    def _names_one_node(self, key: str) -> bool:
        if key not in self._is_per_node:
            nodes = self._mapping.kube_nodes.values()
            counts = Counter(node.labels[key] for node in nodes if key in node.labels)
            self._is_per_node[key] = max(counts.values(), default=0) == 1
        return self._is_per_node[key]


def _side(pod: Pod, term: PodTerm) -> _Side:
    return _Side(term in pod.rules.anti_affinity, term.matches(pod.namespace, pod.labels))


def _whole(rule: Port | PodTerm) -> int:
    return 1 if isinstance(rule, Port) else _WHOLE


def _name(rule: Port | PodTerm, side: _Side) -> str:
    """Name a dimension. Saved holds have it in their sizes, so it is the same in every process."""
    if isinstance(rule, Port):
        return f"{_PORT}{rule.protocol}/{rule.number}"
    return f"{_TERM}{hashlib.blake2s(repr((rule, tuple(side))).encode(), digest_size=4).hexdigest()}"
