"""Remembers where less important containers could make room alone, and where they could not."""

from collections.abc import Callable, Collection, Hashable, Sequence


class Findings:
    """The findings of one search. Each has its time, on a clock that ticks with every change.

    Attributes:
        changed_groups: The groups whose findings may have changed, in order. It only grows.
        doubts: How often the findings of all groups have been put in doubt.
    """

    def __init__(self) -> None:
        self.changed_groups: list[str] = []
        self.doubts = 0
        self._clock = 0
        self._found: dict[Hashable, tuple[str, int, bool]] = {}  # the node, the time, and whether it lasts
        self._failed: dict[Hashable, dict[str, int]] = {}
        self._is_asked = False
        self._node_changed: dict[str, int] = {}
        self._group_lost: dict[str, int] = {}
        self._groups_found_on: dict[str, set[str]] = {}  # by node

    def note_change(self, nodes: Sequence[str], groups: Collection[str]) -> None:
        """Note that these nodes have new victims or places, and that these groups have lost."""
        self._clock += 1
        if not self._is_asked:
            return
        self._group_lost.update(dict.fromkeys(groups, self._clock))
        self.changed_groups += groups
        for node in nodes:
            self._node_changed[node] = self._clock
            self.changed_groups += self._groups_found_on.pop(node, ())

    def note_found(self, question: Hashable, group: str, node: str, *, is_lasting: bool) -> None:
        """Note that a group's less important containers make room on a node.

        A lasting finding holds even after the group has lost other containers.
        """
        self._found[question] = node, self._clock, is_lasting
        self._groups_found_on.setdefault(node, set()).add(group)

    def note_failed(self, question: Hashable, node: str) -> None:
        """Note that floors or rules keep them from making room there."""
        self._failed.setdefault(question, {})[node] = self._clock

    def node_found(self, question: Hashable, group: str) -> str | None:
        """Return the node that was found for a question, unless it or the group has changed since."""
        if (found := self._found.get(question)) is None:
            return None
        node, time, is_lasting = found
        has_lost = not is_lasting and self._group_lost.get(group, 0) > time
        return None if has_lost or self._node_changed.get(node, 0) > time else node

    def failed_nodes(self, question: Hashable) -> Callable[[str], bool]:
        """Return a test of whether a node has failed for a question, and has not changed since."""
        self._is_asked = True
        failed, changed = self._failed.get(question, {}), self._node_changed
        return lambda node: node in failed and failed[node] >= changed.get(node, 0)

    def forget_failures(self) -> None:
        """Forget what floors and rules have refused, since victims that were counted are spared after all."""
        if self._failed:
            self._failed.clear()
            self.doubts += 1

    def forget_old(self) -> bool:
        """Forget the nodes that were found before the last change, and say whether there were any.

        They may have been lost to a floor or a budget that the group shares with others.
        """
        before = len(self._found)
        self._found = {question: entry for question, entry in self._found.items() if entry[1] == self._clock}
        if len(self._found) == before:
            return False
        self.doubts += 1
        return True
