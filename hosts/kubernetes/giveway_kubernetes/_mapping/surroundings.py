"""All that an app's values depend on besides its own pods, and what of that has changed."""

from collections.abc import Iterator, Mapping, Set
from typing import TypeVar

import attrs

from giveway_kubernetes._mapping.queues import NamespaceQueues
from giveway_kubernetes._mapping.workloads import Workloads
from giveway_kubernetes._objects.keys import QUEUE
from giveway_kubernetes._objects.nodes import KubeNode
from giveway_kubernetes._objects.pods import Pod

T = TypeVar("T")

Fact = tuple[str, ...]
"""Names one thing in the surroundings, such as whether some node exists."""

CLOCK: Fact = ("clock",)


@attrs.frozen(kw_only=True)
class Surroundings:
    """One round's. `granted` has, by id, the nodes of the unbound pods that already have their room.

    `allowed_labels` are the pairs of a namespace and a queue label that are in use and allowed.
    """

    kube_nodes: Mapping[str, KubeNode]
    workloads: Workloads
    queues: NamespaceQueues
    allowed_labels: Set[tuple[str, str]]
    granted: Mapping[str, str]
    now: float

    def facts_about(self, pod: Pod) -> Iterator[Fact]:
        """Yield the facts by which a pod's app may change while the pod does not."""
        if node := pod.node or self.granted.get(pod.id):
            yield "node", node
        if not pod.node:
            yield "grant", pod.id
        if QUEUE in pod.labels:
            yield "label", pod.namespace, pod.labels[QUEUE]
        if pod.owner:
            yield "workload", pod.owner.id
        yield "workload", pod.member.workload.id

    def changes_since(self, last: "Surroundings") -> Iterator[Fact]:
        """Yield the facts that differ from those of an earlier round with the same queues."""
        yield CLOCK
        yield from (("node", name) for name in self.kube_nodes.keys() ^ last.kube_nodes.keys())
        yield from (("grant", name) for name in changed_keys(last.granted, self.granted))
        yield from (("label", *pair) for pair in self.allowed_labels ^ last.allowed_labels)
        old, new = last.workloads.by_id, self.workloads.by_id
        for name in changed_keys(old, new):
            yield "workload", name
            # The size of a JobSet follows its Jobs.
            owners = (each.owner for each in (old.get(name), new.get(name)) if each)
            yield from (("workload", owner.id) for owner in owners if owner)


def changed_keys(old: Mapping[str, T], new: Mapping[str, T]) -> list[str]:
    """Return the keys that have come, gone or got another value. Most values are the very same objects."""
    before = old.get
    changed = [key for key, value in new.items() if (last := before(key)) is not value and last != value]
    return [*changed, *(old.keys() - new.keys())]
