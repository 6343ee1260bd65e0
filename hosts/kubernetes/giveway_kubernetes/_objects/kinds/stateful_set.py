"""A StatefulSet, as in Kubernetes 1.34. Its pods are a gang only if an annotation says so."""

from giveway_kubernetes._objects.workloads import Reference


def why_pods_are_missing(workload: Reference) -> str | None:
    if workload.kind != "StatefulSet":
        return None
    return "unless its podManagementPolicy is Parallel, a StatefulSet makes each pod once the last is ready"
