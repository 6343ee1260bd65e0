"""Reading workloads once, for a command."""

from collections.abc import Iterable

from giveway_kubernetes._client.api import Api, ApiError
from giveway_kubernetes._objects.workloads import Kind, Workload


def read_workloads(api: Api, kinds: Iterable[Kind]) -> tuple[list[Workload], dict[Kind, ApiError]]:
    """Return the workloads of some kinds, and the refusal of each kind that may not be listed."""
    workloads, refusals = list[Workload](), {}
    for kind in kinds:
        try:
            workloads += api.read_all(kind.path(), kind.read)[0].values()
        except ApiError as error:
            if error.status == 403:
                refusals[kind] = error
            elif error.status != 404:  # the kind is not installed
                raise
    return workloads, refusals
