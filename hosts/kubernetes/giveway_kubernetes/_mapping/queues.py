"""The queue that a pod is charged to: the operator maps its namespace, and its label chooses only below."""

import functools
import re
from collections.abc import Collection, Mapping

from giveway import App, Cluster, Engine, InputError, Queue
from giveway_kubernetes._objects.pods import Pod

_NAMESPACE = re.compile(r"[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?")


def check_namespace(name: str) -> None:
    if not _NAMESPACE.fullmatch(name):
        raise InputError(f"{name!r} cannot be the name of a namespace")


def check_namespace_queues(namespaces: Mapping[str, str]) -> None:
    """Raise `InputError` unless every key can name a namespace, and every value a queue."""
    for namespace, queue in namespaces.items():
        check_namespace(namespace)
        try:
            Queue(queue)
        except InputError as error:
            raise InputError(error.cause, f"namespace {namespace}") from None


class NamespaceQueues:
    """Says which leaf queues the pods of each namespace may use.

    `default_leaves` has each namespace's leaf for pods that name none. Without an engine to say which queues
    there are, each mapped queue is taken to be a leaf.
    """

    def __init__(self, namespaces: Mapping[str, str], engine: Engine | None) -> None:
        check_namespace_queues(namespaces)
        self._subtrees = namespaces
        self._engine = engine
        self._can_be_leaf = functools.lru_cache(maxsize=4096)(self._try_as_leaf)
        self.default_leaves: dict[str, str] = {}
        for namespace, queue in sorted(namespaces.items()):
            self.default_leaves[namespace] = self._default_leaf(namespace, queue)

    def governs(self, pod: Pod) -> bool:
        """Say whether a pod is charged to a queue."""
        return pod.namespace in self.default_leaves and not pod.has_ended and not pod.is_static

    def allowed_labels(self, labels: Collection[tuple[str, str]]) -> set[tuple[str, str]]:
        """Return those pairs of a namespace and a pod's queue label that are allowed."""
        valid = {
            (namespace, queue)
            for namespace, queue in labels
            if _is_within(queue, self._subtrees[namespace]) and self._can_be_leaf(queue)
        }
        # Under a `**` pattern two names can each be a leaf, but not both at once.
        named = {queue for _, queue in valid}
        return {(namespace, queue) for namespace, queue in valid if named.isdisjoint(_ancestors(queue))}

    def remark_on(self, namespace: str, queue: str) -> str:
        subtree, default = self._subtrees[namespace], self.default_leaves[namespace]
        return f"{queue!r} is not a leaf queue within {subtree}, so the pod is charged to {default}"

    def _default_leaf(self, namespace: str, queue: str) -> str:
        for leaf in queue, f"{queue}.default":
            if self._engine is None or self._try_as_leaf(leaf):
                return leaf
        cause = f"the namespace {namespace!r} needs the leaf {queue!r}, or else {f'{queue}.default'!r}"
        raise InputError(cause, "queues")

    def _try_as_leaf(self, queue: str) -> bool:
        """Return whether the policy accepts an app in this queue, beside one in each default leaf."""
        if self._engine is None:
            return queue in self.default_leaves.values()
        try:
            self._engine.queues(
                Cluster(apps=[App(name, name) for name in {queue, *self.default_leaves.values()}]), 0
            )
        except InputError:
            return False
        return True


def _is_within(queue: str, subtree: str) -> bool:
    return queue == subtree or queue.startswith(f"{subtree}.")


def _ancestors(queue: str) -> list[str]:
    return [queue[:position] for position, char in enumerate(queue) if char == "."]
