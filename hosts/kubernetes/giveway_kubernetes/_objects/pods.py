"""What giveway keeps of a pod."""

from collections.abc import Mapping

import attrs

from giveway import Resource
from giveway_kubernetes._objects.keys import GATE, PREFIX, Json, parse_time
from giveway_kubernetes._objects.kinds import app_of, member_of
from giveway_kubernetes._objects.node_filter import Needs, read_needs
from giveway_kubernetes._objects.pod_rules import (
    Claims,
    Preferences,
    Rules,
    read_claims,
    read_preferences,
    read_rules,
)
from giveway_kubernetes._objects.resources import size_of
from giveway_kubernetes._objects.workloads import Member, Reference, owner_of

_MIRROR = "kubernetes.io/config.mirror"


@attrs.frozen(kw_only=True)
class Pod:
    """The parts of a pod that a round reads. Two versions are equal if they differ in none of them."""

    uid: str
    version: str = attrs.field(eq=False)
    namespace: str
    name: str
    app: str
    owner: Reference | None
    member: Member
    labels: Mapping[str, str]
    annotations: Mapping[str, str]
    size: Resource
    needs: Needs
    rules: Rules
    preferences: Preferences
    claims: Claims
    is_static: bool
    duration: int | None
    priority: int
    gates: tuple[str, ...]
    node: str | None
    nominated: str | None
    phase: str
    ready: bool
    unschedulable: bool
    created: float
    started: float
    stopping: float | None
    exit_seconds: int
    id: str = attrs.field(init=False, eq=False)

    @id.default
    def _id(self) -> str:
        return f"{self.namespace}/{self.name}"

    @property
    def path(self) -> str:
        return f"/api/v1/namespaces/{self.namespace}/pods/{self.name}"

    @property
    def reference(self) -> Reference:
        return Reference("v1", "Pod", self.namespace, self.name, self.uid)

    @property
    def owner_uid(self) -> str | None:
        return self.owner.uid if self.owner else None

    @property
    def is_gated(self) -> bool:
        return GATE in self.gates

    @property
    def has_ended(self) -> bool:
        return self.phase in ("Succeeded", "Failed")


def read_pod(pod: Json) -> Pod:
    metadata, spec, status = pod["metadata"], pod["spec"], pod.get("status", {})
    conditions = {condition["type"]: condition for condition in status.get("conditions", ())}
    scheduled, node = conditions.get("PodScheduled", {}), spec.get("nodeName")
    created = parse_time(metadata.get("creationTimestamp")) or 0
    # `startTime` is only a fallback: it is set after the binding, and a warning is lost if `started` changes.
    bound = parse_time(scheduled.get("lastTransitionTime") or status.get("startTime")) if node else None
    owner = owner_of(metadata)
    member = member_of(pod, owner)
    return Pod(
        uid=metadata["uid"],
        version=metadata["resourceVersion"],
        namespace=metadata["namespace"],
        name=metadata["name"],
        app=app_of(metadata, member),
        owner=owner,
        member=member,
        labels=metadata.get("labels", {}),
        annotations={k: text for k, text in metadata.get("annotations", {}).items() if k.startswith(PREFIX)},
        size=size_of(pod),
        needs=read_needs(spec),
        rules=read_rules(pod),
        preferences=read_preferences(pod),
        claims=read_claims(pod),
        is_static=bool(node) and _MIRROR in metadata.get("annotations", ()),
        duration=spec.get("activeDeadlineSeconds"),
        priority=spec.get("priority", 0),
        gates=tuple(gate["name"] for gate in spec.get("schedulingGates", ())),
        node=node,
        nominated=status.get("nominatedNodeName"),
        phase=status.get("phase", "Pending"),
        ready=conditions.get("Ready", {}).get("status") == "True",
        unschedulable=scheduled.get("reason") == "Unschedulable",
        created=created,
        started=bound or created,
        stopping=_stopping(metadata),
        exit_seconds=spec.get("terminationGracePeriodSeconds", 0),
    )


def _stopping(metadata: Json) -> float | None:
    """Return when a pod that is being deleted must have exited, or None for any other pod."""
    deadline = metadata.get("deletionTimestamp")
    if deadline is None:
        return None
    return parse_time(deadline) or 0
