"""The cluster's resource types, and the least and most that one container may have."""

from giveway_yarn._files.properties import Properties

RESOURCE_TYPES = "yarn.resource-types"
MINIMUM_ALLOCATION = {
    "memory": "yarn.scheduler.minimum-allocation-mb",
    "vcores": "yarn.scheduler.minimum-allocation-vcores",
}
MAXIMUM_ALLOCATION = {
    "memory": "yarn.scheduler.maximum-allocation-mb",
    "vcores": "yarn.scheduler.maximum-allocation-vcores",
}

_DEFAULT_MINIMUM = {"memory": 1024, "vcores": 1}
_DEFAULT_MAXIMUM = {"memory": 8192, "vcores": 4}
DIMENSION_OF = {"memory-mb": "memory", "yarn.io/gpu": "gpu"}


def read_types(properties: Properties) -> dict[str, str]:
    """Return our dimension for each of Hadoop's names of a resource type, memory and vcores first."""
    names = ["memory", "memory-mb", "vcores", *properties.names(RESOURCE_TYPES)]
    if "gpu" in names and "yarn.io/gpu" in names:
        raise properties.error(RESOURCE_TYPES, "gpu and yarn.io/gpu would both be the dimension gpu")
    return {name: DIMENSION_OF.get(name, name) for name in names}


def maximum_allocation(properties: Properties) -> dict[str, int]:
    return {name: properties.integer(key, _DEFAULT_MAXIMUM[name]) for name, key in MAXIMUM_ALLOCATION.items()}


def minimum_allocation(properties: Properties, *, least: int) -> dict[str, int]:
    """Return the smallest size of a container. Each amount must be at least `least`."""
    minimum, maximum = {}, maximum_allocation(properties)
    for name, key in MINIMUM_ALLOCATION.items():
        minimum[name] = properties.integer(key, _DEFAULT_MINIMUM[name], least=least)
        if minimum[name] > maximum[name]:
            properties.note_refused(
                key if key in properties else MAXIMUM_ALLOCATION[name],
                f"the minimum allocation of {name}, {minimum[name]}, is above the maximum, {maximum[name]}",
                "lower it, or raise the maximum",
            )
    return minimum
