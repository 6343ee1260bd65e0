"""Carrying a round's actions out, and noting in the record how they went."""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

import attrs

from giveway_kubernetes._client import writes
from giveway_kubernetes._client.api import Api, ApiError
from giveway_kubernetes._client.informer import Informers
from giveway_kubernetes._log import log
from giveway_kubernetes._mapping.workloads import Workloads
from giveway_kubernetes._objects.keys import format_time
from giveway_kubernetes._objects.kinds import kind_of
from giveway_kubernetes._objects.pods import Pod
from giveway_kubernetes._objects.workloads import Reference, Workload
from giveway_kubernetes._options import Options
from giveway_kubernetes._planning.actions import (
    Action,
    Admit,
    EmitEvent,
    Evict,
    Expose,
    Nominate,
    Resume,
    Spare,
    Warn,
)
from giveway_kubernetes._planning.events import on_workloads
from giveway_kubernetes._planning.record import Record
from giveway_kubernetes._planning.victims import SPARED, warning_note

# A retry would fail in the same way. A disruption budget's 429 is left out: the next round sees that budget.
_PERMANENT_FAILURES = (400, 403, 413, 422)
# How the Eviction API refuses a pod whose budget is spent, and one that is under several.
_BUDGET_FAILURES = (429, 500)


@attrs.frozen
class Executor:
    """Turns each action into calls to the API server. `confirm` is told whether each pod was killed."""

    api: Api
    informers: Informers
    options: Options
    record: Record
    pass_over_seconds: float
    workloads: Workloads
    confirm: Callable[[str, bool], None]

    def carry_out(self, action: Action) -> None:
        """Carry out one action, or raise `ApiError`."""
        match action:
            case Warn():
                self._warn(action)
            case Spare(pod):
                self._expect_write(writes.spare(self.api, pod))
                log.info("spared %s", pod.id)
                self._report(pod, "Spared", SPARED, warning=False)
            case Nominate(pod, node):
                self._expect_write(writes.nominate(self.api, pod, node))
            case Evict():
                self._evict(action)
            case Admit():
                self._admit(action)
            case Resume(workload):
                self._resume(workload)
            case Expose(pods):
                self._expose(pods)
            case EmitEvent(subject, kind, _, note):
                writes.send_event(self.api, subject, kind, note, warning=kind not in ("Waiting", "Spared"))

    def _warn(self, warning: Warn) -> None:
        pod, deadline = warning.pod, format_time(warning.deadline)
        try:
            self._expect_write(writes.warn(self.api, pod, warning.deadline, warning.reason))
        except ApiError as error:
            # A pod must not escape eviction by leaving no room for annotations. The Event warns it instead.
            if error.status != 422:
                raise
            log.warning("%s", error)
        if warning.is_new:
            self.record.notices[pod.uid].delivered = True
            log.info("warned %s of its eviction at %s, %s", pod.id, deadline, warning.reason)
            self._report(pod, "GivingWay", warning_note(warning.deadline, warning.reason))

    def _evict(self, eviction: Evict) -> None:
        """Evict a pod or a gang. After a failure, the pods that are left do not count in the hourly cap."""
        pods, suspends = list(eviction.pods), {}
        try:
            suspends = {each.reference.id: each for each in eviction.suspends if self._can_suspend(each)}
            if len(pods) > 1:
                self._check_evictable(
                    [pod for pod in pods if pod.member.workload.id not in suspends], eviction
                )
            while pods:
                if workload := suspends.get(pods[0].member.workload.id):
                    self._suspend(workload, _of(workload, pods), eviction.reason)
                    pods = [pod for pod in pods if pod.member.workload.id != workload.reference.id]
                else:
                    self._evict_one(pods[0], eviction)
                    del pods[0]
        except ApiError as error:
            if error.status is None:  # the server gave no answer, so the last call may have worked
                workload = suspends.get(pods[0].member.workload.id)
                doubtful = {pod.uid for pod in (_of(workload, pods) if workload else pods[:1])}
                pods = [pod for pod in pods if pod.uid not in doubtful]
            for pod in pods:
                del self.record.evictions[pod.uid]
                self.confirm(pod.id, False)
            raise
        for pod in eviction.pods:
            if pod.member.workload.id in suspends:
                self._report(pod, "GaveWay", f"its workload was suspended, {eviction.reason}")
        evicted = (pod for pod in eviction.pods if pod.member.workload.id not in suspends)
        told = (EmitEvent(pod, "GaveWay", "", f"it was evicted, {eviction.reason}") for pod in evicted)
        for event in on_workloads(told, self.workloads):
            self._report(event.subject, event.kind, event.note)

    def _check_evictable(self, pods: Sequence[Pod], eviction: Evict) -> None:
        """Raise `ApiError` if the server refuses a dry run of any pod's eviction."""
        for pod in pods:
            with self._passing_over(pod):
                if writes.is_still_there(self.api, pod):
                    self._remove(pod, eviction, dry_run=True)

    def _evict_one(self, pod: Pod, eviction: Evict) -> None:
        if writes.is_still_there(self.api, pod):
            with self._passing_over(pod):
                verb = self._remove(pod, eviction)
            self.confirm(pod.id, True)
            log.info("%s %s, %s", verb, pod.id, eviction.reason)
            self._report(pod, "GaveWay", f"it was {verb}, {eviction.reason}")
        else:
            self.confirm(pod.id, False)
        self.informers.pods.expect(pod.uid, lambda seen: seen.stopping is not None or seen.has_ended)

    def _remove(self, pod: Pod, eviction: Evict, *, dry_run: bool = False) -> str:
        """Evict a pod, or delete it if its budgets refuse that and no longer count. Return which it was."""
        try:
            writes.evict(self.api, pod, self.options.exit_seconds, dry_run=dry_run)
        except ApiError as error:
            if not (eviction.despite_budgets and error.status in _BUDGET_FAILURES):
                raise
            writes.delete(self.api, pod, self.options.exit_seconds, dry_run=dry_run)
            return "deleted"
        return "evicted"

    def _can_suspend(self, workload: Workload) -> bool:
        """Ask the server by a dry run. If it will never allow this, the pods are evicted after all."""
        try:
            writes.suspend(self.api, workload, dry_run=True)
        except ApiError as error:
            if error.status not in _PERMANENT_FAILURES:
                raise
            log.warning("%s; its pods are evicted instead", error)
            return False
        return True

    def _suspend(self, workload: Workload, pods: Sequence[Pod], reason: str) -> None:
        self._expect_workload(writes.suspend(self.api, workload))
        for pod in pods:
            self.confirm(pod.id, True)
        log.info("suspended %s, %s", workload.reference.id, reason)
        self._report(workload.reference, "GaveWay", f"it is suspended until its pods have exited, {reason}")

    def _resume(self, workload: Workload) -> None:
        self._expect_workload(writes.resume(self.api, workload))
        if workload.is_ours_to_resume:
            log.info("resumed %s", workload.reference.id)

    def _expose(self, pods: Sequence[Pod]) -> None:
        for dry_run in (True, False) if len(pods) > 1 else (False,):
            for pod in pods:
                with self._passing_over(pod):
                    self._expect_write(writes.ungate(self.api, pod, None, dry_run=dry_run))
        for pod in pods:
            log.info("ungated %s, which needs a new node", pod.id)
            self._report(
                pod, "NeedsNode", "it was ungated, so that an autoscaler can add a node", warning=False
            )

    def _admit(self, admission: Admit) -> None:
        """Ungate the pods. A gate cannot be put back, so a gang's pods all get a dry run first."""
        if len(admission.places) > 1:
            for pod, node in admission.places:
                with self._passing_over(pod):
                    writes.ungate(self.api, pod, node, dry_run=True)
        for pod, node in admission.places:
            with self._passing_over(pod):
                self._admit_one(pod, node)
            log.info("admitted %s to %s", pod.id, node)

    def _admit_one(self, pod: Pod, node: str) -> None:
        """Ungate a pod. One that cannot be pinned to its node is first nominated to it, if allowed."""
        should_nominate = self.options.nominate and not pod.needs.complete
        if pod.nominated != node and (should_nominate or pod.nominated):
            nominated = self._expect_write(writes.nominate(self.api, pod, node if should_nominate else None))
            # The server's copy of the pod does not show whether this round chose to leave it unpinned.
            needs = attrs.evolve(nominated.needs, complete=pod.needs.complete)
            pod = attrs.evolve(nominated, needs=needs)
        self._expect_write(writes.ungate(self.api, pod, node))

    def _report(self, subject: Pod | Reference, reason: str, note: str, *, warning: bool = True) -> None:
        """Send an Event about a finished action. If that fails, only log it."""
        try:
            writes.send_event(self.api, subject, reason, note, warning=warning)
        except ApiError as error:
            log.warning("%s", error)

    def _expect_write(self, written: Pod) -> Pod:
        """Make the next round wait until the informer shows this write. Return the pod."""
        self.informers.pods.expect(written.uid, lambda seen: int(seen.version) >= int(written.version))
        return written

    def _expect_workload(self, written: Workload) -> None:
        informer = self.informers.workloads.of(kind_of(written.reference))
        informer.expect(written.reference.uid, lambda seen: int(seen.version) >= int(written.version))

    @contextmanager
    def _passing_over(self, pod: Pod) -> Iterator[None]:
        """Pass the pod over for a while if the block fails permanently.

        The next round then picks another victim, or gives the room to another pod.
        """
        try:
            yield
        except ApiError as error:
            if error.status in _PERMANENT_FAILURES:
                self.record.pass_over(pod.uid, time.time(), self.pass_over_seconds)
                self._report(pod, "PassedOver", str(error).removeprefix(f"{self.api.address}: "))
            raise


def _of(workload: Workload, pods: Sequence[Pod]) -> list[Pod]:
    return [pod for pod in pods if pod.member.workload.id == workload.reference.id]
