"""Every call that changes a pod or a workload, or reports on one."""

import time
from typing import Any

from giveway_kubernetes._client.api import Api
from giveway_kubernetes._objects.keys import (
    EVICT_AT,
    EVICT_REASON,
    GATE,
    MANAGER,
    NODE,
    PLACED_AT,
    READY,
    SUSPENDED_AT,
    Json,
    format_time,
)
from giveway_kubernetes._objects.kinds import kind_of
from giveway_kubernetes._objects.pods import Pod, read_pod
from giveway_kubernetes._objects.workloads import Reference, Workload

LONGEST_NOTE = 1024  # bytes


def warn(api: Api, pod: Pod, deadline: float, reason: str) -> Pod:
    """Annotate a pod with the time and the reason of its eviction."""
    return _patch(api, pod, {EVICT_AT: format_time(deadline), EVICT_REASON: _printable_note(reason)})


def spare(api: Api, pod: Pod) -> Pod:
    """Remove a pod's warning, and its word that it is ready, as it now works on."""
    return _patch(api, pod, {EVICT_AT: None, EVICT_REASON: None, READY: None})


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
    found = _current(api, pod)
    current = None if found is None else read_pod(found)
    return current is not None and current.stopping is None and not current.has_ended


def evict(api: Api, pod: Pod, exit_seconds: int, *, dry_run: bool = False) -> None:
    """Evict a pod through the Eviction API, and give it at most `exit_seconds` to exit."""
    eviction = {
        "apiVersion": "policy/v1",
        "kind": "Eviction",
        "metadata": {"name": pod.name, "namespace": pod.namespace},
        "deleteOptions": _delete_options(pod, exit_seconds),
    }
    api.call("POST", f"{pod.path}/eviction", eviction, **_dry_run_query(dry_run))


def delete(api: Api, pod: Pod, exit_seconds: int, *, dry_run: bool = False) -> None:
    """Delete a pod whatever its disruption budgets say, and mark it first as the Eviction API would.

    A Job's `podFailurePolicy` knows a disruption by that mark.
    """
    options = _delete_options(pod, exit_seconds)
    api.call("DELETE", pod.path, {**options, "dryRun": ["All"]})  # a deletion takes this only in its body
    if dry_run:
        return
    current = _current(api, pod)
    if current is not None:
        mark = {
            "type": "DisruptionTarget",
            "status": "True",
            "reason": "GaveWay",
            "lastTransitionTime": format_time(time.time()),
        }
        others = [each for each in current["status"].get("conditions", ()) if each["type"] != mark["type"]]
        status, version = {"conditions": [*others, mark]}, current["metadata"]["resourceVersion"]
        _patch(api, pod, {}, {"status": status}, subresource="/status", version=version)
        api.call("DELETE", pod.path, options)


def suspend(api: Api, workload: Workload, *, dry_run: bool = False) -> Workload:
    """Suspend a workload, and note on it that giveway did."""
    return _patch_workload(api, workload, format_time(time.time()), {"suspend": True}, dry_run=dry_run)


def resume(api: Api, workload: Workload) -> Workload:
    """Remove giveway's note from a workload, and resume it if the suspension is still giveway's."""
    return _patch_workload(api, workload, None, {"suspend": False} if workload.is_ours_to_resume else {})


def send_event(api: Api, subject: Pod | Reference, reason: str, note: str, *, warning: bool = True) -> None:
    about = subject.reference if isinstance(subject, Pod) else subject
    event = {
        "metadata": {"generateName": "giveway-"},
        "eventTime": format_time(time.time(), "microseconds"),
        "type": "Warning" if warning else "Normal",
        "reason": reason,
        "action": "Scheduling",
        "note": _printable_note(note),
        "regarding": {
            "apiVersion": about.api_version,
            "kind": about.kind,
            "namespace": about.namespace,
            "name": about.name,
            "uid": about.uid,
        },
        "reportingController": "giveway",
        "reportingInstance": "giveway",
    }
    api.call("POST", f"/apis/events.k8s.io/v1/namespaces/{about.namespace}/events", event)


def find(api: Api, namespace: str, name: str) -> Json | None:
    """Return the pod that has a name now, if any does. The controller may list, but not get."""
    found = api.call(
        "GET",
        f"/api/v1/namespaces/{namespace}/pods",
        fieldSelector=f"metadata.name={name}",
        once=True,  # a write follows, which must not come long after it was decided
    )
    return next(iter(found["items"]), None)


def is_marked_evicted(pod: Json) -> bool:
    """Say whether a pod has the mark that `evict` and `delete` leave."""
    return any(
        each["type"] == "DisruptionTarget" and each.get("reason") in ("EvictionByEvictionAPI", "GaveWay")
        for each in pod.get("status", {}).get("conditions", ())
    )


def _current(api: Api, pod: Pod) -> Json | None:
    """Return a pod as the server has it now, or None if it is gone."""
    found = find(api, pod.namespace, pod.name)
    return found if found and found["metadata"]["uid"] == pod.uid else None


def _delete_options(pod: Pod, exit_seconds: int) -> Json:
    return {"preconditions": {"uid": pod.uid}, "gracePeriodSeconds": min(pod.exit_seconds, exit_seconds)}


def _patch_workload(
    api: Api, workload: Workload, note: str | None, spec: Json, *, dry_run: bool = False
) -> Workload:
    """Change a workload only if it is as it was read, as somebody else may just have suspended it."""
    kind = kind_of(workload.reference)
    metadata = {
        "uid": workload.reference.uid,
        "resourceVersion": workload.version,
        "annotations": {SUSPENDED_AT: note},
    }
    query = {"fieldManager": MANAGER, **_dry_run_query(dry_run)}
    return kind.read(
        api.call("PATCH", kind.path(workload.reference), {"metadata": metadata, "spec": spec}, **query)
    )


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
