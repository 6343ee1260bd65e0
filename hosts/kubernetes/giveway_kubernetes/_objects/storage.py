"""What giveway keeps of volumes, their claims, their classes and their drivers."""

from collections.abc import Mapping

import attrs

from giveway_kubernetes._objects.keys import Json
from giveway_kubernetes._objects.node_filter import Term, read_terms
from giveway_kubernetes._objects.nodes import KubeNode
from giveway_kubernetes._objects.selectors import Requirement

# Each label of a zone or a region, and the one that has replaced it.
_ZONE_LABELS = {
    f"{prefix}.kubernetes.io/{level}": f"topology.kubernetes.io/{level}"
    for prefix in ("topology", "failure-domain.beta")
    for level in ("zone", "region")
}
_NO_PROVISIONER = "kubernetes.io/no-provisioner"


@attrs.frozen
class Site:
    """Where a volume can be used: on nodes that match one of the `terms`, if any, and are in its `zones`."""

    terms: tuple[Term, ...] = ()
    zones: tuple[Requirement, ...] = ()

    def includes(self, node: KubeNode) -> bool:
        if self.terms and not any(term.matches(node) for term in self.terms):
            return False
        if not self.zones or _ZONE_LABELS.keys().isdisjoint(node.labels):
            return True
        return all(_zone_of(node.labels, zone.key) in zone.values for zone in self.zones)


@attrs.frozen
class Volume:
    """A PersistentVolume."""

    name: str
    site: Site


@attrs.frozen(kw_only=True)
class VolumeClaim:
    """A PersistentVolumeClaim. `node` is the one for which its volume is being made."""

    id: str
    volume: str
    storage_class: str | None
    node: str | None
    is_usable: bool
    is_for_one_pod: bool
    is_for_many_nodes: bool


@attrs.frozen
class StorageClass:
    """A class of volumes. `provisioner` is None if they are made by hand."""

    name: str
    provisioner: str | None
    waits_for_pod: bool
    site: Site


@attrs.frozen
class StorageDriver:
    """A CSIDriver."""

    name: str
    has_limited_room: bool


def read_volume(volume: Json) -> Volume:
    metadata = volume["metadata"]
    zones = (
        Requirement(key, "In", tuple(zone.strip() for zone in zones.split("__")))
        for key, zones in sorted(metadata.get("labels", {}).items())
        if key in _ZONE_LABELS and zones
    )
    # kube-scheduler tests a volume's terms against labels alone, and passes over their fields.
    terms = read_terms(volume["spec"].get("nodeAffinity", {}).get("required"))
    if any(term.fields and not term.labels for term in terms):
        terms = ()
    return Volume(metadata["name"], Site(tuple(Term(term.labels) for term in terms), tuple(zones)))


def read_volume_claim(claim: Json) -> VolumeClaim:
    metadata, spec = claim["metadata"], claim["spec"]
    annotations, phase = metadata.get("annotations", {}), claim.get("status", {}).get("phase")
    is_bound = phase != "Pending" or "pv.kubernetes.io/bind-completed" in annotations
    is_being_bound = bool(spec.get("volumeName")) and not is_bound
    return VolumeClaim(
        id=f"{metadata['namespace']}/{metadata['name']}",
        volume=spec.get("volumeName", ""),
        storage_class=annotations.get(
            "volume.beta.kubernetes.io/storage-class", spec.get("storageClassName")
        ),
        node=annotations.get("volume.kubernetes.io/selected-node"),
        is_usable=phase != "Lost" and not is_being_bound and "deletionTimestamp" not in metadata,
        is_for_one_pod="ReadWriteOncePod" in spec.get("accessModes", ()),
        is_for_many_nodes=any(mode.endswith("Many") for mode in spec.get("accessModes", ())),
    )


def read_storage_class(storage_class: Json) -> StorageClass:
    terms = (
        Term(tuple(Requirement(each["key"], "In", tuple(each["values"])) for each in expressions))
        for expressions in (
            term.get("matchLabelExpressions", ()) for term in storage_class.get("allowedTopologies", ())
        )
    )
    provisioner = storage_class.get("provisioner")
    return StorageClass(
        name=storage_class["metadata"]["name"],
        provisioner=None if provisioner == _NO_PROVISIONER else provisioner,
        waits_for_pod=storage_class.get("volumeBindingMode") == "WaitForFirstConsumer",
        site=Site(tuple(terms)),
    )


def read_storage_driver(driver: Json) -> StorageDriver:
    return StorageDriver(driver["metadata"]["name"], driver["spec"].get("storageCapacity", False))


def _zone_of(labels: Mapping[str, str], key: str) -> str | None:
    return labels.get(key, labels.get(_ZONE_LABELS[key]))
