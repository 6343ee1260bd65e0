"""Every call that changes a pod or reports on one."""

import time
from typing import Any

from giveway_kubernetes._client.api import Api
from giveway_kubernetes._objects.keys import EVICT_AT, EVICT_REASON, GATE, NODE, PLACED_AT, Json, format_time
from giveway_kubernetes._objects.pods import Pod, read_pod

LONGEST_NOTE = 1024  # bytes


def warn(api: Api, pod: Pod, deadline: float, reason: str) -> Pod:
    """Annotate a pod with the time and the reason of its eviction."""
    return _patch(api, pod, {EVICT_AT: format_time(deadline), EVICT_REASON: _printable_note(reason)})


def spare(api: Api, pod: Pod) -> Pod:
    """Remove a pod's warning."""
    return _patch(api, pod, {EVICT_AT: None, EVICT_REASON: None})


def nominate(api: Api, pod: Pod, node: str | None) -> Pod:
    """Set a pod's nominated node, on which kube-scheduler keeps room for it. None clears it."""
    placed = {NODE: node, PLACED_AT: node and format_time(time.time())}
    return _patch(api, pod, placed, {"status": {"nominatedNodeName": node}}, subresource="/status")


def ungate(api: Api, pod: Pod, node: str | None, *, dry_run: bool = False) -> Pod:
    """Remove giveway's gate, and pin the pod to `node`.

    A pod is not pinned if it has rules by which kube-scheduler might refuse that node.
    """
    spec: dict[str, object] = {"schedulingGates": [{"name": gate} for gate in pod.gates if gate != GATE]}
    if node and pod.needs.complete:
        spec["affinity"] = pod.needs.affinity_pinned_to(node)
    placed = {NODE: node, PLACED_AT: node and format_time(time.time())}
    # Lists are replaced whole, so they must still be as they were read.
    return _patch(api, pod, placed, {"spec": spec}, version=pod.version, dry_run=dry_run)


def is_still_there(api: Api, pod: Pod) -> bool:
    """Ask the server whether a pod is still there, and has neither ended nor begun to stop.

    A second eviction would succeed, and could cut short the pod's time to exit.
    """
    found = api.call(
        "GET", f"/api/v1/namespaces/{pod.namespace}/pods", fieldSelector=f"metadata.name={pod.name}"
    )
    return any(
        current.uid == pod.uid and current.stopping is None and not current.has_ended
        for current in map(read_pod, found["items"])
    )


def evict(api: Api, pod: Pod, exit_seconds: int, *, dry_run: bool = False) -> None:
    """Evict a pod through the Eviction API, and give it at most `exit_seconds` to exit."""
    eviction = {
        "apiVersion": "policy/v1",
        "kind": "Eviction",
        "metadata": {"name": pod.name, "namespace": pod.namespace},
        "deleteOptions": {
            "preconditions": {"uid": pod.uid},
            "gracePeriodSeconds": min(pod.exit_seconds, exit_seconds),
        },
    }
    api.call("POST", f"{pod.path}/eviction", eviction, **_dry_run_query(dry_run))


def send_event(api: Api, pod: Pod, reason: str, note: str, *, warning: bool = True) -> None:
    event = {
        "metadata": {"generateName": "giveway-"},
        "eventTime": format_time(time.time(), "microseconds"),
        "type": "Warning" if warning else "Normal",
        "reason": reason,
        "action": "Scheduling",
        "note": _printable_note(note),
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
    fields: Json | None = None,
    *,
    subresource: str = "",
    version: str | None = None,
    dry_run: bool = False,
) -> Pod:
    """Merge annotations and other `fields` into a pod, and return the pod as it then is."""
    metadata = {"uid": pod.uid, "annotations": annotations}
    if version:
        metadata["resourceVersion"] = version
    body = {"metadata": metadata, **(fields or {})}
    return read_pod(api.call("PATCH", pod.path + subresource, body, **_dry_run_query(dry_run)))


def _dry_run_query(dry_run: bool) -> dict[str, Any]:
    return {"dryRun": "All"} if dry_run else {}


def _printable_note(text: str) -> str:
    """Escape and shorten a note. kubectl prints it as it is, and a reason may quote a tenant's text."""
    plain = "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text[:LONGEST_NOTE])
    return plain.encode()[:LONGEST_NOTE].decode(errors="ignore")
