"""The cluster's resource types, and the least and most that one container may have."""

from collections.abc import Mapping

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
_MEND_BOUNDS = "lower it, or raise the maximum"
DIMENSION_OF = {"memory-mb": "memory", "yarn.io/gpu": "gpu"}


def read_types(properties: Properties) -> dict[str, str]:
    """Return our dimension for each of Hadoop's names of a resource type, memory and vcores first."""
    names = ["memory", "memory-mb", "vcores", *properties.names(RESOURCE_TYPES)]
    if "gpu" in names and "yarn.io/gpu" in names:
        raise properties.error(RESOURCE_TYPES, "gpu and yarn.io/gpu would both be the dimension gpu")
    return {name: DIMENSION_OF.get(name, name) for name in names}


def maximum_allocation(properties: Properties) -> dict[str, int]:
    """Return the largest size of a container, in the dimensions that have one."""
    keys = _keys_in_force(properties, "maximum", MAXIMUM_ALLOCATION)
    return {name: properties.integer(key, _DEFAULT_MAXIMUM.get(name, 0)) for name, key in keys.items()}


def minimum_keys(properties: Properties) -> dict[str, str]:
    """Return the key that decides the smallest size of a container, for each dimension that has one."""
    return _keys_in_force(properties, "minimum", MINIMUM_ALLOCATION)


def minimum_allocation(properties: Properties, *, least: int) -> dict[str, int]:
    """Return the smallest size of a container. No amount is below `least`."""
    refused = _check_scheduler_keys(properties, least)
    minimum, maximum = {}, maximum_allocation(properties)
    for name, key in minimum_keys(properties).items():
        amount = properties.integer(key, _DEFAULT_MINIMUM.get(name, 0), least=0)
        if (beaten := MINIMUM_ALLOCATION.get(name)) and properties.integer(beaten, amount) != amount:
            properties.note_ignored(beaten, f"{key} wins over this key", "keep only one of the two")
        if name not in refused and amount > maximum.get(name, amount):
            properties.note_ignored(
                key if key in properties else _keys_in_force(properties, "maximum", MAXIMUM_ALLOCATION)[name],
                f"{_above(name, amount, maximum[name])}, so no container gets that minimum",
                _MEND_BOUNDS,
            )
        if amount or name in MINIMUM_ALLOCATION:
            minimum[name] = max(amount, least)
    return minimum


def _keys_in_force(properties: Properties, bound: str, of_scheduler: Mapping[str, str]) -> dict[str, str]:
    """Return the key of a bound for each dimension. A type's own key wins over the scheduler's, unless -1."""
    keys = dict(of_scheduler)
    for name, dimension in read_types(properties).items():
        own = f"{RESOURCE_TYPES}.{name}.{bound}-allocation"
        if name != "memory" and properties.integer(own, -1) != -1:
            keys[dimension] = own
    return keys


def _check_scheduler_keys(properties: Properties, least: int) -> list[str]:
    """Return the dimensions whose bounds Hadoop refuses. It checks only these keys, even if others win."""
    refused = []
    for name, key in MINIMUM_ALLOCATION.items():
        minimum = properties.integer(key, _DEFAULT_MINIMUM[name], least=least)
        maximum = properties.integer(MAXIMUM_ALLOCATION[name], _DEFAULT_MAXIMUM[name])
        if minimum > maximum:
            written = key if key in properties else MAXIMUM_ALLOCATION[name]
            properties.note_refused(written, _above(name, minimum, maximum), _MEND_BOUNDS)
            refused.append(name)
    return refused


def _above(name: str, minimum: int, maximum: int) -> str:
    return f"the minimum allocation of {name}, {minimum}, is above the maximum, {maximum}"
