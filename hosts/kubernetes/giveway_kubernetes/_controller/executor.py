"""Carrying a round's actions out, and noting in the record how they went."""

import time
from collections.abc import Iterator
from contextlib import contextmanager

import attrs

from giveway_kubernetes._client import writes as _writes
from giveway_kubernetes._client.api import Api, ApiError
from giveway_kubernetes._client.informer import Mirror
from giveway_kubernetes._log import log
from giveway_kubernetes._objects.keys import stamp
from giveway_kubernetes._objects.pods import Pod
from giveway_kubernetes._options import Options
from giveway_kubernetes._planning.actions import Action, Admit, Evict, Hold, Spare, Tell, Warn
from giveway_kubernetes._planning.record import Record

# A second try would end the same way. A budget's 429 is not among these: the next view shows that budget.
_LASTING = (400, 403, 413, 422)


@attrs.frozen
class Enforcer:
    api: Api
    pods: Mirror[Pod]
    options: Options
    record: Record
    pass_over_seconds: float

    def carry_out(self, action: Action) -> None:
        match action:
            case Warn():
                self._warn(action)
            case Spare(pod):
                self._await(_writes.spare(self.api, pod))
                log.info("spared %s", pod.id)
                self._report(pod, "Spared", "it need no longer give way", warning=False)
            case Hold(pod, node):
                self._await(_writes.nominate(self.api, pod, node))
            case Evict():
                self._evict(action)
            case Admit():
                self._admit(action)
            case Tell(pod, kind, _, note):
                _writes.send_event(self.api, pod, kind, note, warning=kind != "Waiting")

    def _warn(self, warning: Warn) -> None:
        pod, deadline = warning.pod, stamp(warning.deadline)
        try:
            self._await(_writes.warn(self.api, pod, warning.deadline, warning.reason))
        except ApiError as error:
            # A pod that leaves no room for annotations must not be safe for that. The Event will do.
            if error.status != 422:
                raise
            log.warning("%s", error)
        if warning.news:
            self.record.notices[pod.uid].delivered = True
            log.info("warned %s of its eviction at %s, %s", pod.id, deadline, warning.reason)
            self._report(pod, "GivingWay", f"it will be evicted at {deadline}, {warning.reason}")

    def _evict(self, eviction: Evict) -> None:
        pods = list(eviction.pods)
        try:
            for pod in pods if len(pods) > 1 else ():
                with self._passing_over(pod):
                    if _writes.is_still_there(self.api, pod):
                        _writes.evict(self.api, pod, self.options.exit_seconds, dry_run=True)
            while pods:
                self._evict_one(pods[0], eviction.reason)
                del pods[0]
        except ApiError as error:
            # Without an answer, the first may have gone after all.
            for pod in pods[1 if error.status is None else 0 :]:
                del self.record.evictions[pod.uid]
            raise

    def _evict_one(self, pod: Pod, reason: str) -> None:
        if _writes.is_still_there(self.api, pod):
            with self._passing_over(pod):
                _writes.evict(self.api, pod, self.options.exit_seconds)
            log.info("evicted %s, %s", pod.id, reason)
            self._report(pod, "GaveWay", f"it was evicted, {reason}")
        self.pods.expect(pod.uid, lambda seen: seen.stopping is not None or seen.has_ended)

    def _admit(self, admission: Admit) -> None:
        """A gate cannot be put back, so all of a gang is tried out before any of it is let in."""
        for pod, node in admission.places if len(admission.places) > 1 else ():
            with self._passing_over(pod):
                _writes.ungate(self.api, pod, node, dry_run=True)
        for pod, node in admission.places:
            with self._passing_over(pod):
                steer = self.options.nominate and not pod.needs.complete
                if pod.nominated != node and (steer or pod.nominated):
                    nominated = self._await(_writes.nominate(self.api, pod, node if steer else None))
                    needs = attrs.evolve(nominated.needs, complete=pod.needs.complete)
                    pod = attrs.evolve(nominated, needs=needs)
                self._await(_writes.ungate(self.api, pod, node))
            log.info("admitted %s to %s", pod.id, node)

    def _report(self, pod: Pod, reason: str, note: str, *, warning: bool = True) -> None:
        """What is done is done, even if its Event cannot be sent."""
        try:
            _writes.send_event(self.api, pod, reason, note, warning=warning)
        except ApiError as error:
            log.warning("%s", error)

    def _await(self, written: Pod) -> Pod:
        self.pods.expect(written.uid, lambda seen: int(seen.version) >= int(written.version))
        return written

    @contextmanager
    def _passing_over(self, pod: Pod) -> Iterator[None]:
        """If the server will not have it, another victim is picked, or the room goes to another pod."""
        try:
            yield
        except ApiError as error:
            if error.status in _LASTING:
                self.record.pass_over(pod.uid, time.time(), self.pass_over_seconds)
                self._report(pod, "PassedOver", str(error).removeprefix(f"{self.api.address}: "))
            raise
