"""What giveway keeps of a workload, and of a pod's part in one. `kinds/` reads these for each kind."""

import re
from collections.abc import Callable
from typing import Any

import attrs

from giveway_kubernetes._objects.keys import MANAGER, SUSPENDED_AT, Json, parse_time

LARGEST_GANG = 100_000

# The API does not check an owner reference, so a tenant could put any text of any length there.
_OWNER = re.compile(r"[\w.-]{1,63}/[\w.-]{1,253}", re.ASCII)


@attrs.frozen
class Reference:
    """Names an object. The `uid` is empty if it is not known."""

    api_version: str
    kind: str
    namespace: str
    name: str
    uid: str = ""

    @property
    def id(self) -> str:
        return f"{self.namespace}/{self.kind.lower()}/{self.name}"


@attrs.frozen(kw_only=True)
class Member:
    """What a pod itself shows of the workload that it belongs to.

    `app` is the same for the pods that run together. If they are a gang, `least` is its size, or None if
    the pod does not show it. A pod that `goes_first` must have a node before the others are even made.
    """

    workload: Reference
    app: str
    part: str = ""
    is_master: bool = False
    is_elastic: bool = False
    least: int | None = 0
    goes_first: bool = False


@attrs.frozen
class Part:
    """Some alike `copies` of `pods` pods each. If they `wait`, they are made only after other parts run."""

    name: str
    copies: int
    pods: int = 1
    waits: bool = False


@attrs.frozen(kw_only=True)
class Workload:
    """The object behind some pods, such as a Job.

    `parts` are the pods that it wants now, and with `least` it can do with so few. If it is itself a copy of
    a part of its `owner`, `part` names that. `suspended_at` is giveway's note on it, which may be stale:
    only `is_ours_to_resume` says that the suspension in force is giveway's.
    """

    reference: Reference
    version: str = attrs.field(eq=False)
    owner: Reference | None = None
    part: str = ""
    parts: tuple[Part, ...] = ()
    least: int | None = None
    duration: int | None = None
    has_successes: bool = False
    replaces_pods: bool = False
    master_goes_first: bool = False
    is_deleted: bool = False
    can_be_suspended: bool = False
    is_suspended: bool = False
    suspended_at: float | None = None
    is_ours_to_resume: bool = False

    @property
    def size(self) -> int:
        return sum(part.copies * part.pods for part in self.parts)


@attrs.frozen
class Kind:
    """A kind of workload whose objects giveway reads. `details` gives the fields that depend on the kind."""

    api_version: str
    name: str
    details: Callable[[Json], Json]

    def path(self, of: Reference | None = None) -> str:
        """Return the API's path of one object, or of those in all namespaces."""
        root, plural = f"/apis/{self.api_version}", f"{self.name.lower()}s"
        return f"{root}/namespaces/{of.namespace}/{plural}/{of.name}" if of else f"{root}/{plural}"

    def reference(self, metadata: Json, name: str, uid: str = "") -> Reference:
        """Name an object of this kind in the namespace of another."""
        return Reference(self.api_version, self.name, metadata["namespace"], name, uid)

    def read(self, workload: Json) -> Workload:
        metadata, is_suspended = workload["metadata"], workload.get("spec", {}).get("suspend") is True
        noted = metadata.get("annotations", {}).get(SUSPENDED_AT)
        return Workload(
            reference=self.reference(metadata, metadata["name"], metadata["uid"]),
            version=metadata["resourceVersion"],
            owner=owner_of(metadata),
            is_deleted="deletionTimestamp" in metadata,
            is_suspended=is_suspended,
            suspended_at=None if noted is None else parse_time(noted) or 0,
            is_ours_to_resume=is_suspended and noted is not None and _suspenders(metadata) <= {MANAGER},
            **self.details({"spec": {}, "status": {}, **workload}),
        )


def owner_of(metadata: Json) -> Reference | None:
    """Return an object's controller, if it has one."""
    for each in metadata.get("ownerReferences", ()):
        if each.get("controller") and _OWNER.fullmatch(f"{each['kind']}/{each['name']}"):
            version = each.get("apiVersion", "")
            return Reference(version, each["kind"], metadata["namespace"], each["name"], each["uid"])
    return None


def count_in(value: Any, default: int = 0) -> int:
    """Read a number of pods, which a tenant wrote as a number or as text."""
    text = str(value).strip()
    return min(int(text), LARGEST_GANG) if re.fullmatch("[0-9]{1,10}", text) else default


def _suspenders(metadata: Json) -> set[str]:
    """Return who last set `spec.suspend`, as the API server has recorded it."""
    return {
        entry.get("manager", "")
        for entry in metadata.get("managedFields", ())
        if "f:suspend" in entry.get("fieldsV1", {}).get("f:spec", {})
    }
