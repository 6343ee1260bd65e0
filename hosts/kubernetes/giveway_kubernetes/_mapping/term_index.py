"""Finding the terms that match a pod, without trying every term."""

from collections import defaultdict
from collections.abc import Hashable, Iterator
from typing import Generic, TypeVar

from giveway_kubernetes._objects.pod_rules import PodTerm
from giveway_kubernetes._objects.pods import Pod
from giveway_kubernetes._objects.selectors import Requirement

T = TypeVar("T", bound=Hashable)


class TermIndex(Generic[T]):
    """Terms, each with a set of values, filed under a label that their pods must have."""

    def __init__(self) -> None:
        self._values: dict[PodTerm, set[T]] = {}
        self._by_label = defaultdict[tuple[str, str] | None, list[PodTerm]](list)

    def add(self, term: PodTerm, value: T) -> None:
        if term not in self._values:
            self._values[term] = set()
            anchor = anchor_of(term)
            for label in {(anchor.key, each) for each in anchor.values} if anchor else {None}:
                self._by_label[label].append(term)
        self._values[term].add(value)

    def matching(self, pod: Pod) -> Iterator[tuple[PodTerm, set[T]]]:
        if not self._values:
            return
        for label in (None, *pod.labels.items()):
            for term in self._by_label.get(label, ()):
                if term.matches(pod.namespace, pod.labels):
                    yield term, self._values[term]


def anchor_of(term: PodTerm) -> Requirement | None:
    """Return a requirement of a term that names the values of a label, if it has one."""
    return next((each for each in term.selector or () if each.operator == "In"), None)
