"""Carrying a round's actions out, and noting in the record how they went."""

import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

import attrs

from giveway_kubernetes._client import writes
from giveway_kubernetes._client.api import Api, ApiError
from giveway_kubernetes._client.informer import Informer
from giveway_kubernetes._log import log
from giveway_kubernetes._objects.keys import format_time
from giveway_kubernetes._objects.pods import Pod
from giveway_kubernetes._options import Options
from giveway_kubernetes._planning.actions import Action, Admit, EmitEvent, Evict, Nominate, Spare, Warn
from giveway_kubernetes._planning.record import Record

# A retry would fail in the same way. A disruption budget's 429 is left out: the next round sees that budget.
_PERMANENT_FAILURES = (400, 403, 413, 422)


@attrs.frozen
class Executor:
    """Turns each action into calls to the API server."""

    api: Api
    pods: Informer[Pod]
    options: Options
    record: Record
    pass_over_seconds: float

    def carry_out(self, action: Action) -> None:
        """Carry out one action, or raise `ApiError`."""
        match action:
            case Warn():
                self._warn(action)
            case Spare(pod):
                self._expect_write(writes.spare(self.api, pod))
                log.info("spared %s", pod.id)
                self._report(pod, "Spared", "it need no longer give way", warning=False)
            case Nominate(pod, node):
                self._expect_write(writes.nominate(self.api, pod, node))
            case Evict():
                self._evict(action)
            case Admit():
                self._admit(action)
            case EmitEvent(pod, kind, _, note):
                writes.send_event(self.api, pod, kind, note, warning=kind != "Waiting")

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
            self._report(pod, "GivingWay", f"it will be evicted at {deadline}, {warning.reason}")

    def _evict(self, eviction: Evict) -> None:
        """Evict a pod or a gang. After a failure, the pods that are left do not count in the hourly cap."""
        pods = list(eviction.pods)
        try:
            if len(pods) > 1:
                self._check_evictable(pods)
            while pods:
                self._evict_one(pods[0], eviction.reason)
                del pods[0]
        except ApiError as error:
            if error.status is None:
                del pods[0]  # the server gave no answer, so this one may have been evicted
            for pod in pods:
                del self.record.evictions[pod.uid]
            raise

    def _check_evictable(self, pods: Iterable[Pod]) -> None:
        """Raise `ApiError` if the server refuses a dry run of any pod's eviction."""
        for pod in pods:
            with self._passing_over(pod):
                if writes.is_still_there(self.api, pod):
                    writes.evict(self.api, pod, self.options.exit_seconds, dry_run=True)

    def _evict_one(self, pod: Pod, reason: str) -> None:
        if writes.is_still_there(self.api, pod):
            with self._passing_over(pod):
                writes.evict(self.api, pod, self.options.exit_seconds)
            log.info("evicted %s, %s", pod.id, reason)
            self._report(pod, "GaveWay", f"it was evicted, {reason}")
        self.pods.expect(pod.uid, lambda seen: seen.stopping is not None or seen.has_ended)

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

    def _report(self, pod: Pod, reason: str, note: str, *, warning: bool = True) -> None:
        """Send an Event about a finished action. If that fails, only log it."""
        try:
            writes.send_event(self.api, pod, reason, note, warning=warning)
        except ApiError as error:
            log.warning("%s", error)

    def _expect_write(self, written: Pod) -> Pod:
        """Make the next round wait until the informer shows this write. Return the pod."""
        self.pods.expect(written.uid, lambda seen: int(seen.version) >= int(written.version))
        return written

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
