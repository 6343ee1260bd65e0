"""The queues in force, as hosts and plugins see them."""

from collections.abc import Iterator, Mapping, Sequence
from typing import TypeVar

from giveway._base.frozen import EMPTY
from giveway._model.entities import lineage
from giveway._model.queue import Queue, Quota
from giveway._model.resource import Resource
from giveway._policy.hierarchy import Hierarchy

Plugin = TypeVar("Plugin")

_NO_QUOTA = Quota()


class QueueTree(Mapping[str, Queue]):
    """Queues by name, with parents before their children and siblings in the order of their names."""

    def __init__(self, hierarchy: Hierarchy, quotas: Mapping[tuple[str, str], Quota] = EMPTY) -> None:
        self._queues = hierarchy.queues
        self._children = hierarchy.children
        self._leaves = hierarchy.leaves
        self._options = hierarchy.options
        self._quotas = quotas

    @property
    def leaves(self) -> Sequence[str]:
        """The names of the queues that can hold apps."""
        return self._leaves

    def children(self, queue: str) -> Sequence[Queue]:
        """Return the queues right below one."""
        return tuple(self._children.get(queue, ()))

    def lineage(self, queue: str) -> Sequence[str]:
        """Return a queue's name and those of its ancestors, up to the root."""
        return lineage(queue)

    def quota(self, queue: str, partition: str = "") -> Quota:
        """Return the guarantee and the limit in force. A partition without nodes has neither."""
        return self._quotas.get((queue, partition), _NO_QUOTA)

    def options(self, plugin: Plugin, queue: str) -> Plugin:
        """Return `plugin` with the settings that apply in one queue."""
        options: Plugin = self._options.get((id(plugin), queue), plugin)
        return options

    def __getitem__(self, name: str) -> Queue:
        return self._queues[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._queues)

    def __len__(self) -> int:
        return len(self._queues)


def binding_limit(tree: QueueTree, queue: str, partition: str, total: Resource) -> dict[str, int]:
    """Return a queue's limit where it is less than the partition's `total`. The rest stops nobody."""
    return {name: most for name, most in tree.quota(queue, partition).limit.items() if most < total[name]}
