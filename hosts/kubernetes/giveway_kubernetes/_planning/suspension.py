"""Stopping a whole Job or JobSet by suspending it, and resuming it once its pods have gone.

Evicted pods count as failures, and are replaced only after a delay that doubles with each. A resumed
workload makes new pods at once. They are gated, and wait for room like any others.

The record holds nothing of this. The note on the workload does, so a lost record strands nobody.
"""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence

from giveway_kubernetes._mapping.cluster import ClusterMapping
from giveway_kubernetes._mapping.workloads import Workloads
from giveway_kubernetes._objects.kinds import SUSPENDABLE, kind_of
from giveway_kubernetes._objects.pods import Pod
from giveway_kubernetes._objects.workloads import Workload
from giveway_kubernetes._planning.actions import Evict, Resume
from giveway_kubernetes._planning.record import Notice


def is_about_to_be_deleted(pod: Pod, workloads: Workloads) -> bool:
    """Say whether a pod is gated and its workload suspended, so that it must not be given room."""
    workload = workloads.of(pod) if pod.is_gated else None
    return workload is not None and workload.is_suspended


class Suspensions:
    """Says which workloads to suspend and to resume. `patience` is the policy's, and `notices` are by uid."""

    def __init__(self, mapping: ClusterMapping, patience: float, notices: Mapping[str, Notice]) -> None:
        self._notices = notices
        self._mapping = mapping
        self._workloads = mapping.workloads
        self._patience = patience

    def in_place_of(
        self, evictions: Sequence[Evict], admitted: Collection[str], may_skip_eviction: Callable[[Pod], bool]
    ) -> list[Evict]:
        """Return the evictions, with those of each workload that goes whole made into its suspension.

        `admitted` has the ids of the pods that start in this round.
        """
        evictions = [each for each in evictions if not any(map(self._is_being_suspended, each.pods))]
        due = (pod for eviction in evictions for pod in eviction.pods)
        going = {pod.id for pod in due if may_skip_eviction(pod) and not self._is_overdue(pod)}
        containers = self._mapping.cluster.containers
        whole: dict[str, Workload] = {}
        for workload, pods in self._with_pods(self._mapping.pods[name] for name in going).items():
            staying = (pod for pod in pods if pod.stopping is None and pod.id not in going)
            is_whole = not any(pod.id in containers or pod.id in admitted for pod in staying)
            if is_whole and workload.can_be_suspended and not workload.is_suspended:
                whole |= {pod.id: workload for pod in pods}

        merged: dict[object, Evict] = {}
        for position, eviction in enumerate(evictions):
            suspends = tuple(dict.fromkeys(whole[pod.id] for pod in eviction.pods if pod.id in whole))
            key = suspends or position  # the pods of a Job that is no gang come one by one
            before = merged[key].pods if key in merged else ()
            merged[key] = Evict((*before, *eviction.pods), eviction.reason, suspends)
        return list(merged.values())

    def resumptions(self, namespaces: Collection[str], doomed: Collection[str]) -> Iterator[Resume]:
        """Yield each workload that has our note and no pod to wait for. `doomed` has the victims' uids."""
        noted = [
            workload
            for workload in self._workloads.by_id.values()
            if workload.suspended_at is not None and workload.reference.namespace in namespaces
            if kind_of(workload.reference) in SUSPENDABLE
        ]
        pods = self._pods_of(noted)
        for workload in noted:
            if not (
                workload.is_ours_to_resume and any(self._is_leaving(pod, doomed) for pod in pods[workload])
            ):
                yield Resume(workload)

    def _is_leaving(self, pod: Pod, doomed: Collection[str]) -> bool:
        if pod.stopping is not None:
            return self._mapping.now < pod.stopping + self._patience
        return pod.uid in doomed or self._is_being_suspended(pod)

    def _is_being_suspended(self, pod: Pod) -> bool:
        """Say whether the workload's controller still has time to delete a pod. After that it is evicted.

        It gets half the patience, so that the engine has not yet picked another victim by then.
        """
        workload = self._workloads.of(pod)
        if workload is None or not workload.is_ours_to_resume or self._is_overdue(pod):
            return False
        return abs(self._mapping.now - (workload.suspended_at or 0)) < self._patience / 2

    def _is_overdue(self, pod: Pod) -> bool:
        """Say whether a victim has had that time by our own record. A tenant can change the workload."""
        notice = self._notices.get(pod.uid)
        if notice is None or notice.due is None:
            return False
        return self._mapping.now >= max(notice.due, notice.deadline) + self._patience / 2

    def _with_pods(self, some: Iterable[Pod]) -> dict[Workload, list[Pod]]:
        """Return the workloads of some pods, each with all its pods."""
        return self._pods_of([workload for workload in map(self._workloads.of, some) if workload])

    def _pods_of(self, workloads: Collection[Workload]) -> dict[Workload, list[Pod]]:
        by_id = defaultdict(list)
        if workloads:
            for pod in self._mapping.pods.values():
                if workload := self._workloads.of(pod):
                    by_id[workload.reference.uid].append(pod)
        return {workload: by_id[workload.reference.uid] for workload in workloads}
