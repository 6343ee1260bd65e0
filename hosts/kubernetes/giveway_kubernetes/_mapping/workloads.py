"""The workloads' objects, and the way to them from a pod."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from giveway_kubernetes._objects.kinds import REPLACE_THEIR_PODS
from giveway_kubernetes._objects.pods import Pod
from giveway_kubernetes._objects.workloads import Reference, Workload


class Workloads:
    """The workloads that could be read. One is missing if it is new, or if its kind may not be listed."""

    def __init__(self, workloads: Iterable[Workload] = ()) -> None:
        self.by_id = {workload.reference.id: workload for workload in workloads}
        self._copies = defaultdict(list)
        for workload in self.by_id.values():
            if workload.owner and not workload.is_deleted:
                self._copies[workload.owner.id, workload.owner.uid, workload.part].append(workload)

    def find(self, reference: Reference | None) -> Workload | None:
        """Return the workload that is named, and not a later one with the same name."""
        if reference is None:
            return None
        found = self.by_id.get(reference.id)
        return found if found and reference.uid in ("", found.reference.uid) else None

    def of(self, pod: Pod) -> Workload | None:
        return self.find(pod.member.workload)

    def reference_of(self, pod: Pod) -> Reference | None:
        """Name a pod's workload as fully as is known. Return None for a pod that stands alone."""
        if found := self.of(pod):
            return found.reference
        return None if pod.member.workload.uid == pod.uid else pod.member.workload

    def replace(self, pod: Pod) -> bool:
        """Say whether a pod's owner would make a new one if it were evicted."""
        if owner := self.find(pod.owner):
            return owner.replaces_pods and not owner.is_deleted
        return pod.owner is not None and pod.owner.kind in REPLACE_THEIR_PODS

    def copies_of(self, workload: Workload, part: str) -> Sequence[Workload]:
        """Return the objects that a workload has made for one of its parts, as a JobSet makes Jobs."""
        return self._copies.get((workload.reference.id, workload.reference.uid, part), ())
