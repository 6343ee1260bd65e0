"""The shape of a policy's queues: their parents and patterns, and what each inherits."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import attrs

from giveway._base.errors import InputError, describe, did_you_mean, errors_at
from giveway._model.entities import ROOT, lineage
from giveway._model.queue import PATTERNS, Queue
from giveway._policy.settings import inherited_by_children, with_queue_options


class Hierarchy:
    """The listed queues and their implied parents, with what each inherits handed down."""

    def __init__(self, listed: Iterable[Queue], plugins: Mapping[str, object]) -> None:
        self.listed = tuple(listed)
        self.plugins = plugins
        self.queues: dict[str, Queue] = {}  # parents first, and siblings by name
        self.children: dict[str, list[Queue]] = {}
        self.options: dict[tuple[int, str], Any] = {}  # by the id() of a plugin, and a queue
        self._patterns: dict[str, Queue] = {}

        written = _with_parents(self.listed)
        for queue in written:
            _refuse_unlisted_plugins(queue, plugins)
            self._add(queue)
        for name, plugin in plugins.items():
            self._hand_down_options(name, plugin, written)
        parents = {ROOT, *self.children, *(pattern.parent for pattern in self._patterns.values())}
        self.leaves = tuple(name for name in self.queues if name not in parents)
        self.leaf_set = frozenset(self.leaves)
        self.not_preemptable = frozenset(name for name in self.leaves if not self.queues[name].preemptable)

    def with_leaves(self, apps: Mapping[str, str]) -> "Hierarchy":
        """Return this with more leaves, made from the patterns. `apps` names one app in each, for errors."""
        made: dict[str, Queue] = {}
        for leaf in apps:
            made.update(self._from_patterns(leaf, apps))
        return Hierarchy([*self.listed, *made.values()], self.plugins)

    def _add(self, queue: Queue) -> None:
        if queue.name.rpartition(".")[2] in PATTERNS:
            self._patterns[queue.name] = queue
            return
        if queue.preemptable is None:
            inherited = self.queues[queue.parent].preemptable if queue.parent else True
            queue = attrs.evolve(queue, preemptable=inherited)
        if queue.grace is None and queue.parent and self.queues[queue.parent].grace is not None:
            queue = attrs.evolve(queue, grace=self.queues[queue.parent].grace)
        self.queues[queue.name] = queue
        if queue.parent:
            self.children.setdefault(queue.parent, []).append(queue)

    def _hand_down_options(self, name: str, plugin: object, queues: Sequence[Queue]) -> None:
        handed_down = {"": plugin}
        for queue in queues:
            options = handed_down[queue.name] = handed_down[queue.parent]
            if name in queue.options:
                with errors_at("queues", queue.name, name):
                    options = with_queue_options(options, queue.options[name])
                handed_down[queue.name] = inherited_by_children(options, plugin)
            self.options[id(plugin), queue.name] = options

    def _from_patterns(self, leaf: str, apps: Mapping[str, str]) -> dict[str, Queue]:
        """Make a leaf and the parents that it needs, or raise an error that names an app in it."""
        missing = [name for name in lineage(leaf) if name not in self.queues]
        parents_with_apps = [name for name in missing[1:] if name in apps]
        if not missing or parents_with_apps:
            parent = parents_with_apps[0] if missing else leaf
            raise _misplaced(apps[parent], parent, "which is a parent; apps belong in leaves")
        made = {}
        is_below_a_leaf = missing[-1].rpartition(".")[0] in self.leaf_set
        for name in missing:
            pattern = self._pattern_for(name, is_leaf=name == leaf)
            if pattern is None or is_below_a_leaf:
                hint = (
                    did_you_mean(leaf, self.leaves) or '; list it, or "root.*" for every leaf below the root'
                )
                raise _misplaced(apps[leaf], leaf, f"which the policy does not have{hint}")
            made[name] = attrs.evolve(pattern, name=name)
        return made

    def _pattern_for(self, queue: str, *, is_leaf: bool) -> Queue | None:
        """Return the parent's `*`, or else the nearest `**`. Only a `**` allows a parent to be made."""
        parent, _, last = queue.rpartition(".")
        if not last or last in PATTERNS:
            return None
        deep_patterns = (self._patterns.get(f"{ancestor}.**") for ancestor in lineage(parent))
        deep = next(filter(None, deep_patterns), None)
        if not is_leaf and deep is None:
            return None
        return self._patterns.get(f"{parent}.*", deep)


def _misplaced(app: str, queue: str, cause: str) -> InputError:
    return InputError(f"app {describe(app)} is in the queue {describe(queue)}, {cause}", "apps")


def _refuse_unlisted_plugins(queue: Queue, plugins: Mapping[str, object]) -> None:
    if unlisted := min(queue.options.keys() - plugins.keys(), default=None):
        with errors_at("queues", queue.name):
            raise InputError(f"{describe(unlisted)} is not a listed plugin{did_you_mean(unlisted, plugins)}")


def _with_parents(listed: Sequence[Queue]) -> list[Queue]:
    """Return the listed queues and the parents that they imply, with each parent before its children."""
    queues: dict[str, Queue] = {}
    for queue in listed:
        if queue.name in queues:
            raise InputError(f"{describe(queue.name)} is listed twice", "queues")
        queues[queue.name] = queue
    implied = {ROOT}.union(*map(lineage, queues)) - queues.keys()
    return sorted([*listed, *map(Queue, implied)], key=lambda queue: queue.name.split("."))
