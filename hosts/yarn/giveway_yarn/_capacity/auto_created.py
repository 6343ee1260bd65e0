"""Remarks on where a policy's queue pattern differs from the queues that Hadoop creates on demand."""

from collections.abc import Mapping

import attrs

from giveway_yarn._capacity.keys import DISABLE_PREEMPTION, LEAF_LIMITS
from giveway_yarn._capacity.templates import PARENT_TEMPLATE, v2_templates
from giveway_yarn._capacity.tree import AutoCreatedQueue, WrittenQueue
from giveway_yarn._common.units import Percent
from giveway_yarn._files.keys import PREFIX
from giveway_yarn._files.properties import Properties

_OF_SHARES = ("capacity", "maximum-capacity", DISABLE_PREEMPTION)


def warn_of_auto_created_queues(properties: Properties, queues: Mapping[str, WrittenQueue]) -> None:
    for parent in queues.values():
        if not (leaf := parent.auto_created.get("*")):
            continue
        if not leaf.flexible:
            _check_room(properties, leaf)
            continue
        _check_own_keys(properties, parent)
        if "**" in parent.auto_created:
            _check_parent_template(properties, parent, leaf)


def _check_room(properties: Properties, leaf: AutoCreatedQueue) -> None:
    """Remark that Hadoop gives a template's capacity only to the leaves for which there is room."""
    if leaf.share("").minimum not in (Percent(0), {}):
        remark = "every created leaf gets this here; Hadoop gives 0 to those for which there is no room"
        properties.note_unmodelled(leaf.key("capacity"), remark)


def _check_own_keys(properties: Properties, parent: WrittenQueue) -> None:
    """Remark on the keys of single auto-created queues, which the policy does not follow."""
    followed = {child.name for child in parent.children} | {"*", "leaf-queue-template"}
    for tail, key in parent.keys_below(properties, "").items():
        name, _, suffix = tail.partition(".")
        if suffix in (*_OF_SHARES, *LEAF_LIMITS.values()) and name not in followed:
            properties.note_unmodelled(
                key, "the answer ignores this and uses the template, as the queue is not listed"
            )


def _check_parent_template(properties: Properties, parent: WrittenQueue, leaf: AutoCreatedQueue) -> None:
    """Remark on where an auto-created parent's template differs from a leaf's."""
    created_parent = attrs.evolve(
        leaf, templates=v2_templates(properties, PREFIX, parent.path, PARENT_TEMPLATE)
    )
    for name in _OF_SHARES:
        key, leaf_key = created_parent.key(name), leaf.key(name)
        if properties.text(key) != properties.text(leaf_key):
            remark = (
                f"if Hadoop creates a parent below {parent.path}, the answer gives it a created leaf's {name}"
            )
            properties.note_unmodelled(key if key in properties else leaf_key, remark)
