"""How many of an app's pods must run together, and whether it can do without the others.

A gang that is too large waits for ever, and one that is too small starts in part. So the size follows what
the workload would run now: not the pods that have finished, nor those that it makes only later.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence

import attrs

from giveway_kubernetes._mapping.annotations import read_hints
from giveway_kubernetes._mapping.workloads import Workloads
from giveway_kubernetes._objects.pods import Pod
from giveway_kubernetes._objects.workloads import LARGEST_GANG, Part, Workload


@attrs.frozen
class Gang:
    """An app's gang size. It `is_guessed` if nothing told it but the number of pods that there are."""

    size: int = 0
    is_elastic: bool = False
    is_guessed: bool = False


_NO_GANG = Gang()


class Gangs:
    """Works out the gangs within one app. It is given all the app's `pods`, ended ones too."""

    def __init__(self, pods: Iterable[Pod], workloads: Workloads) -> None:
        self._workloads = workloads
        self._succeeded = [pod for pod in pods if pod.phase == "Succeeded"]

    def of(self, pods: Sequence[Pod], stated: int | None) -> Gang:
        """Return the gang of an app's pods. `stated` is the size that its annotation gives."""
        by_workload = defaultdict(list)  # a group may have several
        for pod in pods:
            by_workload[pod.member.app].append(pod)
        gangs = [self._of_workload(members) for members in by_workload.values()]
        is_elastic = all(gang.is_elastic for gang in gangs)
        size, is_guessed = sum(gang.size for gang in gangs), any(gang.is_guessed for gang in gangs)
        if stated is None and len(gangs) > 1 and any(gang.size > 1 for gang in gangs):
            # The engine takes any pod for any other, so one to spare could start or go in a member's place.
            counts = map(len, by_workload.values())
            return Gang(sum(map(max, (gang.size for gang in gangs), counts)), is_guessed=is_guessed)
        if stated is None:
            return Gang(size, is_elastic, is_guessed)
        if all(gang.size and not gang.is_elastic for gang in gangs) and len(gangs) == 1 and not is_guessed:
            return Gang(min(stated, size))
        return Gang(self._still_needed(pods, stated), is_elastic)

    def _of_workload(self, pods: Sequence[Pod]) -> Gang:
        member = next((pod.member for pod in pods if pod.member.least), pods[0].member)
        if member.least == 0:
            return Gang(is_elastic=True) if member.is_elastic else _NO_GANG
        workload = self._workloads.of(pods[0])
        if workload and workload.parts and workload.reference.id == member.app:
            parts = [part for part in workload.parts if self._has_begun(workload, part, pods)]
            size = sum(self._wanted(workload, part) for part in parts)
            gang = Gang(min(workload.least or size, size), is_elastic=(workload.least or size) < size)
            first_pods = sum(self._wanted(workload, part, most=1) for part in parts)
        elif member.least is not None:
            done = sum(pod.member.app == member.app for pod in self._succeeded)
            if not member.is_elastic:  # a name may be used again while the pods of its last run remain
                done %= member.least
            gang, first_pods = Gang(max(member.least - done, 0), member.is_elastic), 1
        else:
            gang, first_pods = Gang(len(pods), is_guessed=True), 1
        master_goes_first = workload is not None and workload.master_goes_first
        if any(
            (pod.member.goes_first or (master_goes_first and pod.member.is_master)) and not pod.node
            for pod in pods
        ):
            return attrs.evolve(gang, size=min(gang.size, max(len(pods), first_pods)))
        return gang

    def _has_begun(self, workload: Workload, part: Part, pods: Iterable[Pod]) -> bool:
        return (
            not part.waits
            or any(pod.member.part == part.name for pod in pods)
            or any(not copy.is_suspended for copy in self._workloads.copies_of(workload, part.name))
        )

    def _wanted(self, workload: Workload, part: Part, most: int = LARGEST_GANG) -> int:
        """Count the pods that a workload wants for a part, made or not, and at `most` so many of a copy."""
        each = min(part.pods, most)
        if copies := self._workloads.copies_of(workload, part.name):
            return sum(min(copy.size, most) for copy in copies) + max(part.copies - len(copies), 0) * each
        done = sum(
            pod.member.part == part.name and self._workloads.of(pod) is workload for pod in self._succeeded
        )
        return max(part.copies * each - done, 0)

    def _still_needed(self, pods: Sequence[Pod], stated: int) -> int:
        """Return a stated size, less the members that have succeeded and will not be replaced."""
        if stated < 2:
            return stated
        succeeded = self._succeeded
        owners = {pod.owner for pod in pods}
        if all(owner and owner.kind == "Job" for owner in owners):
            jobs = [job for job in map(self._workloads.find, owners) if job]
            if len(jobs) == len(owners) and any(job.has_successes for job in jobs):
                return min(stated, sum(job.size for job in jobs))
            if len(jobs) < len(owners) and any(pod.owner in owners for pod in succeeded):
                return min(stated, sum(pod.stopping is None for pod in pods))
            succeeded = [pod for pod in succeeded if pod.owner not in owners]
        # An owner such as a Workflow runs steps that are no gang, and gangs one after another.
        return stated - sum(read_hints(pod, 0).gang == stated for pod in succeeded) % stated
