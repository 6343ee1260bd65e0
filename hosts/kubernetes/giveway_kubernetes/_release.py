"""Letting every pod and workload go, for when the controller is removed."""

from collections.abc import Callable, Iterator
from contextlib import closing
from functools import partial

from giveway_kubernetes._client import writes
from giveway_kubernetes._client.access import Access, connect
from giveway_kubernetes._client.api import PODS, Api, ApiError
from giveway_kubernetes._client.workloads import read_workloads
from giveway_kubernetes._log import log
from giveway_kubernetes._objects.keys import EVICT_AT
from giveway_kubernetes._objects.kinds import SUSPENDABLE, kind_of
from giveway_kubernetes._objects.pods import Pod, read_pod
from giveway_kubernetes._objects.workloads import Workload

ATTEMPTS = 5


def release(
    access: Access, *, announce: Callable[[str], object] | None = None
) -> Iterator[tuple[str, ApiError | None]]:
    """Take giveway's gate, hold and warning off every pod, and resume the workloads that it suspended.

    Yield the name of each, and any refusal. Names are `NAMESPACE/POD` or `NAMESPACE/KIND/NAME`.
    `announce` is first given the cluster's address and context, as text for a person.
    """
    with closing(connect(access, repeat_writes=True)) as api:
        if announce:
            announce(api.cluster)
        workloads, refusals = read_workloads(api, SUSPENDABLE)
        for kind, error in refusals.items():
            log.warning("%s; no %s is resumed", error, kind.name)
        for workload in workloads:
            if workload.suspended_at is not None:
                yield from _outcome(workload.reference.id, partial(_resume, api, workload))
        pods, _ = api.read_all(PODS, read_pod)
        for pod in pods.values():
            if pod.stopping is None and (pod.is_gated or EVICT_AT in pod.annotations):
                yield from _outcome(pod.id, partial(_release, api, pod))


def _outcome(name: str, attempt: Callable[[], None]) -> Iterator[tuple[str, ApiError | None]]:
    try:
        attempt()
    except ApiError as error:
        if error.status != 404:  # what is gone needs no release
            yield name, error
    else:
        yield name, None


def _resume(api: Api, workload: Workload) -> None:
    """Resume one workload. If it changes meanwhile, read it and try again."""
    kind = kind_of(workload.reference)
    for attempts_left in reversed(range(ATTEMPTS)):
        try:
            writes.resume(api, workload)
            return
        except ApiError as error:
            if error.status != 409 or not attempts_left:
                raise
            workload = kind.read(api.call("GET", kind.path(workload.reference)))


def _release(api: Api, pod: Pod) -> None:
    """Release one pod. If it changes meanwhile, read it and try again."""
    for attempts_left in reversed(range(ATTEMPTS)):
        try:
            if EVICT_AT in pod.annotations:
                pod = writes.spare(api, pod)
            if pod.is_gated and pod.nominated:
                pod = writes.nominate(api, pod, None)
            if pod.is_gated:
                writes.ungate(api, pod, None)
            return
        except ApiError as error:
            if error.status != 409 or not attempts_left:
                raise
            pod = read_pod(api.call("GET", pod.path))
