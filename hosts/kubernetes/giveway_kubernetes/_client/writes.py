"""Every call that changes a pod or reports on one."""

import time
from typing import Any

from giveway_kubernetes._client.api import Api
from giveway_kubernetes._objects.keys import EVICT_AT, EVICT_REASON, GATE, NODE, PLACED_AT, Json, stamp
from giveway_kubernetes._objects.pods import Pod, read_pod

LONGEST_NOTE = 1024  # bytes


def warn(api: Api, pod: Pod, deadline: float, reason: str) -> Pod:
    return _patch(api, pod, {EVICT_AT: stamp(deadline), EVICT_REASON: _note(reason)})


def spare(api: Api, pod: Pod) -> Pod:
    return _patch(api, pod, {EVICT_AT: None, EVICT_REASON: None})


def nominate(api: Api, pod: Pod, node: str | None) -> Pod:
    placed = {NODE: node, PLACED_AT: node and stamp(time.time())}
    return _patch(api, pod, placed, {"status": {"nominatedNodeName": node}}, below="/status")


def ungate(api: Api, pod: Pod, node: str | None, *, dry_run: bool = False) -> Pod:
    """Pin the pod to its node, unless it has rules by which kube-scheduler might refuse that one."""
    spec: dict[str, object] = {"schedulingGates": [{"name": gate} for gate in pod.gates if gate != GATE]}
    if node and pod.needs.complete:
        spec["affinity"] = pod.needs.affinity_pinned_to(node)
    placed = {NODE: node, PLACED_AT: node and stamp(time.time())}
    # Lists are replaced whole, so they must still be as they were read.
    return _patch(api, pod, placed, {"spec": spec}, version=pod.version, dry_run=dry_run)


def is_still_there(api: Api, pod: Pod) -> bool:
    """Ask the server: evicting a pod again would succeed, and could cut its time to exit short."""
    found = api.call(
        "GET", f"/api/v1/namespaces/{pod.namespace}/pods", fieldSelector=f"metadata.name={pod.name}"
    )
    return any(
        now.uid == pod.uid and now.stopping is None and not now.has_ended
        for now in map(read_pod, found["items"])
    )


def evict(api: Api, pod: Pod, exit_seconds: int, *, dry_run: bool = False) -> None:
    eviction = {
        "apiVersion": "policy/v1",
        "kind": "Eviction",
        "metadata": {"name": pod.name, "namespace": pod.namespace},
        "deleteOptions": {
            "preconditions": {"uid": pod.uid},
            "gracePeriodSeconds": min(pod.exit_seconds, exit_seconds),
        },
    }
    api.call("POST", f"{pod.path}/eviction", eviction, **_dry(dry_run))


def send_event(api: Api, pod: Pod, reason: str, note: str, *, warning: bool = True) -> None:
    event = {
        "metadata": {"generateName": "giveway-"},
        "eventTime": stamp(time.time(), "microseconds"),
        "type": "Warning" if warning else "Normal",
        "reason": reason,
        "action": "Scheduling",
        "note": _note(note),
        "regarding": {
            "apiVersion": "v1",
            "kind": "Pod",
            "namespace": pod.namespace,
            "name": pod.name,
            "uid": pod.uid,
        },
        "reportingController": "giveway",
        "reportingInstance": "giveway",
    }
    api.call("POST", f"/apis/events.k8s.io/v1/namespaces/{pod.namespace}/events", event)


def _patch(
    api: Api,
    pod: Pod,
    annotations: Json,
    more: Json | None = None,
    *,
    below: str = "",
    version: str | None = None,
    dry_run: bool = False,
) -> Pod:
    metadata = {
        "uid": pod.uid,
        "annotations": annotations,
        **({"resourceVersion": version} if version else {}),
    }
    return read_pod(
        api.call("PATCH", pod.path + below, {"metadata": metadata, **(more or {})}, **_dry(dry_run))
    )


def _dry(dry_run: bool) -> dict[str, Any]:
    return {"dryRun": "All"} if dry_run else {}


def _note(text: str) -> str:
    """kubectl prints a note as it is, and a plugin's reason may quote a tenant."""
    plain = "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text[:LONGEST_NOTE])
    return plain.encode()[:LONGEST_NOTE].decode(errors="ignore")
