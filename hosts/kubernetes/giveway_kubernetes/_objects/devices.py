"""What giveway keeps of the objects of Dynamic Resource Allocation: devices, their classes and claims."""

import json

import attrs

from giveway_kubernetes._objects.keys import Json, parse_time
from giveway_kubernetes._objects.node_filter import Term, read_terms

DeviceId = tuple[str, str, str]
"""A device's driver, pool and name."""

NO_POD = ""
"""In place of a uid: what a claim is reserved for is not a pod."""


@attrs.frozen(kw_only=True)
class Device:
    """A device. `node` is None unless it belongs to one node, and serves one claim at a time.

    Each of its `facts` is "attributes" or "capacity", a name, and the value as JSON. If it `overlaps`, it is
    one of several ways to cut up the same hardware.
    """

    id: DeviceId
    node: str | None
    facts: tuple[tuple[str, str, str], ...]
    is_tainted: bool
    overlaps: bool


@attrs.frozen
class DeviceSlice:
    """A ResourceSlice. Only those of the latest generation of their pool count."""

    pool: tuple[str, str]
    generation: int
    devices: tuple[Device, ...]


@attrs.frozen
class DeviceClass:
    """The devices that match some CEL expressions, and the extended resource that stands for them."""

    name: str
    selectors: tuple[str, ...]
    resource: str | None
    created: float


@attrs.frozen
class DeviceRequest:
    """A request for some devices of a class. With a `count` of None it is for all that a node has."""

    device_class: str
    count: int | None
    selectors: tuple[str, ...]


@attrs.frozen(kw_only=True)
class DeviceClaim:
    """A ResourceClaim. Each of its `requests` lists alternatives.

    Once it is allocated, it has `devices`, which can be used on the nodes that match one of the `terms`.
    It keeps them for the objects whose uids are in `reserved_for`.
    """

    id: str
    requests: tuple[tuple[DeviceRequest, ...], ...]
    has_constraints: bool
    is_usable: bool
    devices: tuple[DeviceId, ...] | None
    terms: tuple[Term, ...]
    reserved_for: tuple[str, ...]


def read_device_slice(resource_slice: Json) -> DeviceSlice:
    spec = resource_slice["spec"]
    devices = tuple(_read_device(device, spec) for device in spec.get("devices", ()))
    return DeviceSlice((spec["driver"], spec["pool"]["name"]), spec["pool"].get("generation", 0), devices)


def read_device_class(device_class: Json) -> DeviceClass:
    metadata, spec = device_class["metadata"], device_class.get("spec", {})
    created = parse_time(metadata.get("creationTimestamp")) or 0
    return DeviceClass(metadata["name"], _selectors(spec), spec.get("extendedResourceName"), created)


def read_device_claim(claim: Json) -> DeviceClaim:
    metadata, wanted = claim["metadata"], claim["spec"].get("devices", {})
    allocation = claim.get("status", {}).get("allocation")
    users = claim.get("status", {}).get("reservedFor", ())
    # Access for an administrator takes a device from nobody.
    requests = (
        tuple(map(_read_request, each.get("firstAvailable") or [each["exactly"]]))
        for each in wanted.get("requests", ())
        if not each.get("exactly", {}).get("adminAccess")
    )
    devices = (
        (each["driver"], each["pool"], each["device"])
        for each in (allocation or {}).get("devices", {}).get("results", ())
        if not each.get("adminAccess")
    )
    return DeviceClaim(
        id=f"{metadata['namespace']}/{metadata['name']}",
        requests=tuple(requests),
        has_constraints=bool(wanted.get("constraints")),
        is_usable="deletionTimestamp" not in metadata,
        devices=None if allocation is None else tuple(devices),
        terms=read_terms((allocation or {}).get("nodeSelector")),
        reserved_for=tuple(each["uid"] if each["resource"] == "pods" else NO_POD for each in users),
    )


def _read_device(device: Json, spec: Json) -> Device:
    facts = (
        (kind, name, json.dumps(value))
        for kind in ("attributes", "capacity")
        for name, value in sorted(device.get(kind, {}).items())
    )
    return Device(
        id=(spec["driver"], spec["pool"]["name"], device["name"]),
        node=None if device.get("allowMultipleAllocations") else device.get("nodeName", spec.get("nodeName")),
        facts=tuple(facts),
        is_tainted=any(each["effect"] in ("NoSchedule", "NoExecute") for each in device.get("taints", ())),
        overlaps=bool(device.get("consumesCounters")),
    )


def _read_request(request: Json) -> DeviceRequest:
    count = None if request.get("allocationMode") == "All" else request.get("count", 1)
    return DeviceRequest(request["deviceClassName"], count, _selectors(request))


def _selectors(owner: Json) -> tuple[str, ...]:
    return tuple(each["cel"]["expression"] for each in owner.get("selectors", ()))
