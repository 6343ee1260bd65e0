"""What giveway keeps of a node."""

from collections.abc import Mapping

import attrs

from giveway import Resource
from giveway_kubernetes._objects.keys import Json
from giveway_kubernetes._objects.resources import capacity_of


@attrs.frozen
class Taint:
    key: str
    value: str
    effect: str

    def __str__(self) -> str:
        return f"{self.key}={self.value}:{self.effect}" if self.value else f"{self.key}:{self.effect}"


@attrs.frozen
class KubeNode:
    """A Kubernetes node, as opposed to the engine's `Node` that is made from it.

    Its `taints` keep pods away, and its `soft_taints` only make it their last choice.
    """

    name: str
    allocatable: Resource
    labels: Mapping[str, str]
    taints: tuple[Taint, ...]
    cordoned: bool
    soft_taints: tuple[Taint, ...] = ()
    partition: str = ""


def read_node(node: Json) -> KubeNode:
    metadata, spec = node["metadata"], node.get("spec", {})
    taints = [Taint(each["key"], each.get("value", ""), each["effect"]) for each in spec.get("taints", ())]
    return KubeNode(
        name=metadata["name"],
        allocatable=capacity_of(node),
        labels=metadata.get("labels", {}),
        taints=tuple(taint for taint in taints if taint.effect != "PreferNoSchedule"),
        cordoned=spec.get("unschedulable", False),
        soft_taints=tuple(taint for taint in taints if taint.effect == "PreferNoSchedule"),
    )
