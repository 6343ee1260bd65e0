"""Properties that Hadoop never reads: misspelt ones, and those of queues that do not exist."""

import difflib
import fnmatch
import re
from collections.abc import Iterable, Iterator

from giveway import InputError
from giveway_yarn._capacity.templates import AUTO_CREATE_V1, AUTO_CREATE_V2
from giveway_yarn._capacity.tree import queue_key
from giveway_yarn._check.finding import Finding, finding_at
from giveway_yarn._check.known_keys import CLOSED, OF_A_QUEUE, OF_THE_CLUSTER, TEMPLATES
from giveway_yarn._common.text import quoted
from giveway_yarn._conversion import MAX_DEPTH
from giveway_yarn._files.keys import PREFIX
from giveway_yarn._files.properties import Properties
from giveway_yarn._files.resource_types import RESOURCE_TYPES

MAX_KEY = 1000  # longer ones are not compared; the cost grows by the square
MAX_SUGGESTIONS = 200  # likewise for a file full of unknown keys

_OF_THE_CLUSTER = re.compile("|".join(map(fnmatch.translate, OF_THE_CLUSTER)))
_OF_A_QUEUE = re.compile(
    f"(?:{'|'.join(map(re.escape, TEMPLATES))})?(?:{'|'.join(map(fnmatch.translate, OF_A_QUEUE))})"
)
_ABOUT_SCHEDULING = re.compile("sched|capacity|pree?mp|resource.type", re.IGNORECASE)
_VARIABLE = re.compile(r"\$\{([^}$ ]+)\}")


class IgnoredKeys:
    """Finds the keys that Hadoop never reads.

    It needs only the properties, since a misspelt key is often why the rest cannot be converted.
    """

    def __init__(self, properties: Properties) -> None:
        self._properties = properties
        self._queues = set(self._declared("root"))
        self._suggestions = 0

    def findings(self) -> Iterator[Finding]:
        keys = [key for key in self._properties.below("") if len(key) <= MAX_KEY]
        variables = {name for key in keys for name in _VARIABLE.findall(self._properties.unexpanded(key))}
        for key in keys:
            if key not in variables and not _OF_THE_CLUSTER.match(key) and (problem := self._problem(key)):
                yield finding_at("ignored", self._properties.place(key), *problem)

    def _declared(self, path: str) -> Iterator[str]:
        """Yield the path of a queue and those of all the queues listed below it."""
        yield path
        try:
            names = set(self._properties.names(queue_key(path, "queues")))
        except InputError:  # reported as a refusal
            return
        if path.count(".") < MAX_DEPTH:
            for name in names:
                if "." not in name:
                    yield from self._declared(f"{path}.{name}")

    def _problem(self, key: str) -> tuple[str, str] | None:
        """Return the problem and the remedy of a key that is not a known cluster-wide one, or None."""
        if key.startswith(PREFIX + "root."):
            return self._problem_in_queue(key.removeprefix(PREFIX))
        if prefix := next((prefix for prefix in CLOSED if key.startswith(prefix)), ""):
            tail = key.removeprefix(prefix)
            if prefix == PREFIX and any(f"root.{path}" in self._queues for path, _ in _as_queue_keys(tail)):
                return _unknown(f"{PREFIX}root.{tail}")
            siblings = [known.removeprefix(prefix) for known in OF_THE_CLUSTER if known.startswith(prefix)]
            nearest = self._did_you_mean(tail, siblings, 0.8)
            return _unknown(nearest and prefix + nearest)
        # Elsewhere are the keys of other daemons, vendors and apps, so only a near miss is a fault.
        if not _ABOUT_SCHEDULING.search(key) or self._is_of_another_type(key):
            return None
        nearest = self._did_you_mean(key, self._keys_to_compare(key), 0.95)
        return _unknown(nearest) if nearest else None

    def _is_of_another_type(self, key: str) -> bool:
        """Say whether a key belongs to a declared resource type, whose name may be much like `vcores`."""
        declared = {name.strip() for name in self._properties.unexpanded(RESOURCE_TYPES).split(",")}
        return any(key.startswith(f"{RESOURCE_TYPES}.{name}.") for name in declared - {"memory-mb", "vcores"})

    def _keys_to_compare(self, key: str) -> list[str]:
        _, root, rest = key.partition(".root.")
        return [f"{PREFIX}root.{rest}"] if root else OF_THE_CLUSTER

    def _problem_in_queue(self, tail: str) -> tuple[str, str] | None:
        """Return the problem and the remedy of a key that begins with a queue's path, or None."""
        paths = [path for path, _ in _as_queue_keys(tail)]
        if any(path in self._queues for path in paths):
            return None
        above = max((path for path, _ in _splits(tail) if path in self._queues), key=len)
        rest = tail.removeprefix(above + ".")
        template = next((name for name in TEMPLATES if rest.startswith(name)), "")
        nearest = self._did_you_mean_queue_key(rest.removeprefix(template))
        if nearest or template or not paths:
            return _unknown(nearest and queue_key(above, template + nearest))
        # With no queues at all, the tree is either refused or in a file that this scheduler does not open.
        if "*" in paths[0] or self._creates_queues(above) or self._queues == {"root"}:
            return None
        name, parent_key = rest.partition(".")[0], queue_key(above, "queues")
        children = [path.rpartition(".")[2] for path in self._queues if path.rpartition(".")[0] == above]
        if meant := self._did_you_mean(name, children, 0.75):
            remedy = f"write {meant} for {name}, or list {quoted(name)} in {parent_key}"
        else:
            remedy = f"list {quoted(name)} in {parent_key}, or remove the key"
        return f"there is no queue {above}.{name}, so Hadoop ignores this key", remedy

    def _did_you_mean_queue_key(self, rest: str) -> str:
        """Return the queue key that this one resembles, or "".

        Only keys with as many parts are compared, or `x.capacity` would pass for a misspelt `capacity`.
        """
        parts = rest.split(".")
        known = [key.replace("*", parts[1]) if parts[1:] else key for key in OF_A_QUEUE]
        if parts[1:]:
            known = [key for key in known if key.count(".") == len(parts) - 1]
        return self._did_you_mean(rest, known, 0.8)

    def _creates_queues(self, path: str) -> bool:
        switches = (queue_key(path, name) for name in (AUTO_CREATE_V1, AUTO_CREATE_V2, "reservable"))
        return any(self._properties.unexpanded(key).strip().lower() not in ("", "false") for key in switches)

    def _did_you_mean(self, name: str, known: Iterable[str], likeness: float) -> str:
        """Return the known name that is most like this one, or "" if none is alike enough."""
        by_lower_case = {other.lower(): other for other in known if "*" not in other}
        if self._suggestions >= MAX_SUGGESTIONS:
            return ""
        self._suggestions += 1
        matches = difflib.get_close_matches(name.lower(), by_lower_case, n=1, cutoff=likeness)
        return by_lower_case[matches[0]] if matches else ""


def _splits(tail: str) -> Iterator[tuple[str, str]]:
    """Yield every way to split a text in two at a dot."""
    return ((tail[:at], tail[at + 1 :]) for at, char in enumerate(tail) if char == ".")


def _as_queue_keys(tail: str) -> Iterator[tuple[str, str]]:
    """Yield every way to read a text as a path and a queue's key. A queue may be called `capacity`."""
    return ((path, rest) for path, rest in _splits(tail) if _OF_A_QUEUE.match(rest))


def _unknown(meant: str) -> tuple[str, str]:
    """Return the problem and the remedy of an unknown key, given the key that was probably meant."""
    return "Hadoop 3.5.0 has no such key, and ignores it", f"write {meant}" if meant else "remove it"
