"""Puts volumes, devices and namespaces into the live cluster, and takes them out again."""

from contextlib import suppress

from control_plane import Refused, until

DRA = "/apis/resource.k8s.io/v1"
PATHS = {
    "PersistentVolume": "/api/v1/persistentvolumes",
    "PersistentVolumeClaim": "/api/v1/namespaces/{}/persistentvolumeclaims",
    "DeviceClass": f"{DRA}/deviceclasses",
    "ResourceSlice": f"{DRA}/resourceslices",
    "ResourceClaim": f"{DRA}/namespaces/{{}}/resourceclaims",
    "ResourceClaimTemplate": f"{DRA}/namespaces/{{}}/resourceclaimtemplates",
}


class Inventory:
    def __init__(self, admin):
        self._admin = admin

    def add(self, *objects):
        """Create objects, and return them as the server has them."""
        return [self._create(each) for each in objects]

    def remove(self, each):
        path = f"{self._collection(each)}/{each['metadata']['name']}"
        with suppress(Refused):  # a controller may have been quicker
            self._admin("DELETE", path)
            self._admin("PATCH", path, {"metadata": {"finalizers": None}})

    def objects(self):
        paths = {kind: path.replace("/namespaces/{}", "") for kind, path in PATHS.items()}
        return [each | {"kind": kind} for kind, path in paths.items() for each in self._admin.items(path)]

    def clear(self):
        until(lambda: not [self.remove(each) for each in self.objects()])

    def _create(self, each):
        made = self._admin("POST", self._collection(each), each)
        if "status" not in each:
            return made
        path = f"{self._collection(each)}/{each['metadata']['name']}/status"
        return self._admin("PATCH", path, {"status": each["status"]})

    def _collection(self, each):
        return PATHS[each["kind"]].format(each["metadata"].get("namespace"))
