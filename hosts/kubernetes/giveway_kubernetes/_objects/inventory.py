"""The objects, besides nodes and pods, that decide where a pod can run."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import attrs

from giveway_kubernetes._objects import devices, storage
from giveway_kubernetes._objects.keys import Json


@attrs.frozen
class Namespace:
    name: str
    labels: Mapping[str, str]


@attrs.frozen(kw_only=True)
class Inventory:
    """The objects of each kind, or None for a kind that giveway cannot see."""

    namespaces: Sequence[Namespace] | None = None
    volume_claims: Sequence[storage.VolumeClaim] | None = None
    volumes: Sequence[storage.Volume] | None = None
    storage_classes: Sequence[storage.StorageClass] | None = None
    storage_drivers: Sequence[storage.StorageDriver] | None = None
    device_classes: Sequence[devices.DeviceClass] | None = None
    device_slices: Sequence[devices.DeviceSlice] | None = None
    device_claims: Sequence[devices.DeviceClaim] | None = None


class Kind(NamedTuple):
    """A kind of object, with its field in the inventory, and what is lost if it cannot be seen."""

    name: str
    field: str
    path: str
    read: Callable[[Json], Any]
    loss: str


def _read_namespace(namespace: Json) -> Namespace:
    return Namespace(namespace["metadata"]["name"], namespace["metadata"].get("labels", {}))


_NO_NAMESPACES = "nobody is evicted for a pod whose place depends on the labels of namespaces"
_NO_VOLUMES = "nobody is evicted for a pod with a volume claim"
_NO_NEW_VOLUMES = "nobody is evicted for a pod whose volume is not made yet"
_NO_DEVICES = "DRA devices are not counted, and nobody is evicted for a pod that claims one"
_CORE, _STORAGE, _DRA = "/api/v1", "/apis/storage.k8s.io/v1", "/apis/resource.k8s.io/v1"

KINDS = (
    Kind("Namespace", "namespaces", f"{_CORE}/namespaces", _read_namespace, _NO_NAMESPACES),
    Kind(
        "PersistentVolumeClaim",
        "volume_claims",
        f"{_CORE}/persistentvolumeclaims",
        storage.read_volume_claim,
        _NO_VOLUMES,
    ),
    Kind("PersistentVolume", "volumes", f"{_CORE}/persistentvolumes", storage.read_volume, _NO_VOLUMES),
    Kind(
        "StorageClass",
        "storage_classes",
        f"{_STORAGE}/storageclasses",
        storage.read_storage_class,
        _NO_NEW_VOLUMES,
    ),
    Kind(
        "CSIDriver", "storage_drivers", f"{_STORAGE}/csidrivers", storage.read_storage_driver, _NO_NEW_VOLUMES
    ),
    Kind("DeviceClass", "device_classes", f"{_DRA}/deviceclasses", devices.read_device_class, _NO_DEVICES),
    Kind("ResourceSlice", "device_slices", f"{_DRA}/resourceslices", devices.read_device_slice, _NO_DEVICES),
    Kind("ResourceClaim", "device_claims", f"{_DRA}/resourceclaims", devices.read_device_claim, _NO_DEVICES),
)


def read_inventory(objects: Iterable[Json]) -> Inventory:
    """Sort objects by their `kind`, and take them to be all that there are. Other kinds are passed over."""
    listed = list(objects)
    return Inventory(
        **{
            kind.field: [kind.read(each) for each in listed if each.get("kind") == kind.name]
            for kind in KINDS
        }
    )
