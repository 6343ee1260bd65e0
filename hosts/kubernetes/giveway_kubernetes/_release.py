"""Letting every pod go, for when the controller is removed."""

from collections.abc import Iterator
from contextlib import closing

from giveway_kubernetes._client import writes
from giveway_kubernetes._client.access import Access, connect
from giveway_kubernetes._client.api import PODS, Api, ApiError
from giveway_kubernetes._objects.keys import EVICT_AT
from giveway_kubernetes._objects.pods import Pod, read_pod

ATTEMPTS = 5


def release(access: Access) -> Iterator[tuple[str, ApiError | None]]:
    """Take giveway's gate, hold and warning off every pod. Yield each one's name, and any refusal."""
    with closing(connect(access)) as api:
        pods, _ = api.read_all(PODS, read_pod)
        for pod in pods.values():
            if pod.stopping is None and (pod.is_gated or EVICT_AT in pod.annotations):
                try:
                    _release(api, pod)
                except ApiError as error:
                    if error.status != 404:  # a pod that is gone needs no release
                        yield pod.id, error
                else:
                    yield pod.id, None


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
