"""The queues of a policy, as a tree."""

import copy
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, TypeVar

import attrs

from giveway._base.errors import InputError, at, nearest, shown
from giveway._model.entities import ROOT, lineage
from giveway._model.queue import PATTERNS, Queue, Quota
from giveway._policy.settings import inherited_by_children, with_queue_options

Plugin = TypeVar("Plugin")

_NO_QUOTA = Quota()


class QueueTree(Mapping[str, Queue]):
    """Queues by name, with parents before their children and siblings in the order of their names."""

    def __init__(self, listed: Iterable[Queue], plugins: Mapping[str, object]) -> None:
        self._listed = tuple(listed)
        self._plugins = plugins
        self._queues: dict[str, Queue] = {}
        self._children: dict[str, list[Queue]] = {}
        self._patterns: dict[str, Queue] = {}
        self._options: dict[tuple[int, str], Any] = {}
        self._quotas: Mapping[tuple[str, str], Quota] = {}

        written = _with_parents(self._listed)
        for queue in written:
            if unlisted := min(queue.options.keys() - plugins.keys(), default=None):
                with at("queues", queue.name):
                    raise InputError(f"{shown(unlisted)} is not a listed plugin{nearest(unlisted, plugins)}")
            self._grow(queue)
        for name, plugin in plugins.items():
            self._hand_down_options(name, plugin, written)
        parents = {ROOT, *self._children, *(pattern.parent for pattern in self._patterns.values())}
        self._leaves = tuple(name for name in self._queues if name not in parents)
        self._leaf_set = frozenset(self._leaves)
        self._not_preemptable = frozenset(name for name in self._leaves if not self[name].preemptable)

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

    def _grow(self, queue: Queue) -> None:
        if queue.name.rpartition(".")[2] in PATTERNS:
            self._patterns[queue.name] = queue
            return
        if queue.preemptable is None:
            inherited = self._queues[queue.parent].preemptable if queue.parent else True
            self._queues[queue.name] = attrs.evolve(queue, preemptable=inherited)
        else:
            self._queues[queue.name] = queue
        if queue.parent:
            self._children.setdefault(queue.parent, []).append(self._queues[queue.name])

    def _hand_down_options(self, name: str, plugin: object, queues: Sequence[Queue]) -> None:
        handed_down = {"": plugin}
        for queue in queues:
            options = handed_down[queue.name] = handed_down[queue.parent]
            if name in queue.options:
                with at("queues", queue.name, name):
                    options = with_queue_options(options, queue.options[name])
                handed_down[queue.name] = inherited_by_children(options, plugin)
            self._options[id(plugin), queue.name] = options

    def _from_patterns(self, apps: Mapping[str, str]) -> list[Queue]:
        """Make the queues that apps name, given the name of one app in each."""
        made: dict[str, Queue] = {}
        for name, app in apps.items():
            missing = [queue for queue in lineage(name) if queue not in self._queues]
            patterns = [self._pattern_for(queue, is_leaf=queue == name) for queue in missing]
            if not missing or any(queue in apps for queue in missing[1:]):
                parent = next((queue for queue in missing[1:] if queue in apps), name)
                name, app, cause = parent, apps[parent], "which is a parent; apps belong in leaves"
            elif None in patterns or missing[-1].rpartition(".")[0] in self._leaf_set:
                hint = nearest(name, self._leaves) or '; list it, or "root.*" for every leaf below the root'
                cause = f"which the policy does not have{hint}"
            else:
                made.update((q, attrs.evolve(p, name=q)) for q, p in zip(missing, patterns, strict=True) if p)
                continue
            raise InputError(f"app {shown(app)} is in the queue {shown(name)}, {cause}", "apps")
        return list(made.values())

    def _pattern_for(self, queue: str, *, is_leaf: bool) -> Queue | None:
        parent, _, last = queue.rpartition(".")
        if not last or last in PATTERNS:
            return None
        deep = next(
            (self._patterns[key] for up in lineage(parent) if (key := f"{up}.**") in self._patterns), None
        )
        return self._patterns.get(f"{parent}.*", deep) if is_leaf or deep else None

    def _with_quotas(self, quotas: Mapping[tuple[str, str], Quota]) -> "QueueTree":
        tree = copy.copy(self)
        tree._quotas = quotas
        return tree


def _with_parents(listed: Sequence[Queue]) -> list[Queue]:
    queues: dict[str, Queue] = {}
    for queue in listed:
        if queue.name in queues:
            raise InputError(f"{shown(queue.name)} is listed twice", "queues")
        queues[queue.name] = queue
    implied = {ROOT}.union(*map(lineage, queues)) - queues.keys()
    return sorted([*listed, *map(Queue, implied)], key=lambda queue: queue.name.split("."))
