"""Applies overrides to the allocation file, and finds the override that gives a setting a value."""

from collections.abc import Mapping

import attrs

from giveway import Setting
from giveway_yarn._common.diagnostics import Place
from giveway_yarn._common.format_value import Override, Value, format_amounts, format_override
from giveway_yarn._fair import keys
from giveway_yarn._fair.tree import QUEUE_TAGS
from giveway_yarn._fair.values import AT_THE_TOP, ELEMENTS, IN_A_QUEUE
from giveway_yarn._files.elements import Element
from giveway_yarn._files.properties import Properties

_TIMEOUTS = ("fair_timeout", "min_timeout")
_IN_MILLISECONDS = ("grace", "node_wait", "rack_wait")


def apply_overrides(top: Element, site: Properties) -> None:
    """Apply the overrides that name an element. The others are keys of `yarn-site.xml`."""
    for key, text in site.overrides.items():
        path, _, tag = key.rpartition(".")
        settings = IN_A_QUEUE if path else AT_THE_TOP
        if tag not in settings or (path and path.split(".")[0] != "root"):
            continue
        site.mark_read(key)
        new = Element(Place.of_override(key), tag, top.remarks, chunks=[text])
        holders = _declarations(top, path, new) if path else [top]
        for holder in holders:
            holder.children = [old for old in holder.children if settings.get(old.tag) != settings[tag]]
        if text:
            holders[-1].children.append(new)


def _declarations(top: Element, path: str, override: Element) -> list[Element]:
    """Return every element that declares a queue, adding one if there is none."""
    if not _named([top], "root"):
        root = attrs.evolve(top, tag="queue", attributes={"name": "root"}, children=[])
        root.children = [child for child in top.children if child.tag in QUEUE_TAGS]
        top.children = [*(child for child in top.children if child.tag not in QUEUE_TAGS), root]
    found = [top]
    for name in path.split("."):
        if not _named(found, name):
            override.note_ignored(f"the file does not declare {path}, so this adds it")
            found[-1].children.append(
                attrs.evolve(override, tag="queue", attributes={"name": name}, children=[], chunks=[])
            )
        found = _named(found, name)
    return found


def _named(parents: list[Element], name: str) -> list[Element]:
    children = (child for parent in parents for child in parent.children if child.tag in QUEUE_TAGS)
    return [child for child in children if child.attributes.get("name", "").strip() == name]


@attrs.frozen
class FairOverrides:
    """Returns the override that gives a setting a value when it is called, or None."""

    keys_for: keys.FairKeys
    types: Mapping[str, str]
    cool_down: float  # as it is now

    def __call__(self, setting: Setting, value: Value) -> Override | None:
        if not (found := self.keys_for(setting)):
            return None
        match setting.name:
            case "preemptable" if value:
                return self._allow_preemption(setting.queue or "root")
            case name if name in ELEMENTS:
                return self._element(name, setting.queue, value)
            case "spare_masters":
                return format_override(found[0], not value)
            case "cool_down" if isinstance(value, int | float):
                margin = self.keys_for.properties.integer(keys.NEXT_CHECK, keys.DEFAULT_NEXT_CHECK) / 1000
                rest = value - self.cool_down + margin
                return format_override(keys.NEXT_CHECK, rest, times=1000) if rest >= 0 else None
            case name if name in _IN_MILLISECONDS:
                return format_override(found[0], value, times=1000)
        return format_override(found[0], value) if len(found) == 1 else None

    def _allow_preemption(self, path: str) -> Override | None:
        """Return the override that makes a queue preemptable, unless several queues forbid it."""
        forbidding = [
            name
            for name, queue in self.keys_for.allocations.queues.items()
            if "preemptable" in queue.written and f"{path}.".startswith(f"{name}.")
        ]
        holder = forbidding[0] if forbidding else path
        return (
            format_override(f"{holder}.{ELEMENTS['preemptable'].own}", True) if len(forbidding) < 2 else None
        )

    def _element(self, name: str, path: str | None, value: Value) -> Override | None:
        if not (key := self._key(name, path)):
            return None
        if isinstance(value, Mapping):
            return key, format_amounts(value, self.types)
        if isinstance(value, str):
            return None if name == "guarantee" else (key, value)
        if name in _TIMEOUTS and value < 0:
            return None  # only the lack of any timeout is never
        return format_override(key, value)

    def _key(self, name: str, path: str | None) -> str:
        """Return the key that overrides a queue's setting.

        For a leaf that is not declared, the parent's key is used where that works, so the leaf stays
        undeclared.
        """
        own, default = ELEMENTS[name]
        if not path or not own:
            return default
        if path not in (declared := self.keys_for.allocations.queues):
            parent = path.rpartition(".")[0]
            if name == "limit" and parent in declared:
                return f"{parent}.{ELEMENTS['child_limit'].own}"
            if name in keys.INHERITED:
                return self._key(name, parent)
        return f"{path}.{own}"
