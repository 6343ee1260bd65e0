"""Where the queues that Hadoop creates on demand take their keys from."""

from collections.abc import Sequence

from giveway_yarn._files.properties import Properties

AUTO_CREATE_V1 = "auto-create-child-queue.enabled"
V1_TEMPLATE = "leaf-queue-template."
V2 = "auto-queue-creation-v2."
AUTO_CREATE_V2 = V2 + "enabled"
PARENT_TEMPLATE = V2 + "parent-template."
LEAF_TEMPLATE = V2 + "leaf-template."


def creation_depth(properties: Properties, prefix: str, parent: str) -> int:
    """Return how many levels may be created below a parent.

    That is also how many of the last names in a template's path may be `*`.
    """
    key = V2 + "maximum-queue-depth"
    return properties.integer(f"{prefix}{parent}.{key}", properties.integer(prefix + key, 2))


def v2_templates(properties: Properties, prefix: str, parent: str, kind: str) -> Sequence[str]:
    """Return the prefixes of an auto-created child's keys, in order of precedence.

    The templates of its kind come before the common ones.
    """
    names = parent.split(".")
    wild = min(len(names) - 1, max(0, creation_depth(properties, prefix, parent)))
    paths = (".".join([*names[: len(names) - count], *"*" * count]) for count in range(wild + 1))
    holders = list(dict.fromkeys(paths))
    return [f"{prefix}{path}.{template}" for template in (kind, V2 + "template.") for path in holders]
