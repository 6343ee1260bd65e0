"""The ways in which the API writes an amount of resources."""

from giveway import Resource
from giveway_yarn._files.resource_types import DIMENSION_OF
from giveway_yarn._rest.reply import Reply


def resource(amount: Reply) -> Resource:
    vcores = amount["vCores"] or amount["virtualCores"]
    listed = amount["resourceInformations"]["resourceInformation"]
    others = {_dimension(each["name"]): each["value"].count() for each in listed}
    return Resource({**others, "memory": amount["memory"].count(), "vcores": vcores.count()})


def container_size(container: Reply) -> Resource:
    listed = container["allocatedResources"]["entry"]
    others = {_dimension(each["key"]): each["value"].count() for each in listed}
    memory, vcores = container["allocatedMB"].count(), container["allocatedVCores"].count()
    return Resource({**others, "memory": memory, "vcores": vcores})


def node_capacity(node: Reply) -> Resource:
    """Return a node's total, which is what is used plus what is available if no total is given."""
    if node["totalResource"]:
        return resource(node["totalResource"])
    # What is available is below zero on a node that was shrunk under its containers.
    total = {
        "memory": node["usedMemoryMB"].integer() + node["availMemoryMB"].integer(),
        "vcores": node["usedVirtualCores"].integer() + node["availableVirtualCores"].integer(),
    }
    others: dict[str, int] = {}
    for part in ("usedResource", "availableResource"):
        for each in node[part]["resourceInformations"]["resourceInformation"]:
            name = _dimension(each["name"])
            others[name] = others.get(name, 0) + each["value"].integer()
    return Resource({name: max(amount, 0) for name, amount in (others | total).items()})


def _dimension(resource_type: Reply) -> str:
    name = resource_type.text()
    return DIMENSION_OF.get(name, name)
