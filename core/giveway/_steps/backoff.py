"""The back-off that ends any loop of kills, whatever the plugins: law 8.

In every such loop, an app for which others were killed is later killed itself. Its claim is then *undone*,
unless it keeps as much as the claim brought it to, and loses only what it has borrowed since.
The first time, the app may claim again at once. The second time it must wait `backoff` seconds, and each
further time twice as long. So the kills of a loop grow only with the logarithm of time. The app may start on
idle room all the while.

All is forgotten once the app has run undisturbed for 50 minutes, and for several times its latest wait.
So a policy that takes turns on purpose, hours apart, is not slowed.
"""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence

import attrs

from giveway._base.frozen import EMPTY, frozen
from giveway._model.entities import running
from giveway._model.reason import Reason, Setting
from giveway._model.resource import NOTHING, Resource
from giveway._model.state import Backoff
from giveway._round.state import RoundState
from giveway._steps.preemption import Preemption

_UNDISTURBED = 3000  # a loop that is slower than this kills fewer than 30 times a day
_WAITS_UNDISTURBED = 4  # an app may run undisturbed only because its rivals are waiting
_MOST_DOUBLINGS = 30
_SETTINGS = (Setting("backoff", worth_trying=0),)


class Backoffs:
    """The apps for which others were killed lately, and how long each must wait before it claims again."""

    def __init__(self, saved: Mapping[str, Backoff], state: RoundState, first_wait: float) -> None:
        self._state = state
        self._first_wait = first_wait
        self._saved = saved if first_wait else EMPTY
        self._until: dict[str, float] = {}
        for app, record in self._saved.items():
            if record.undone > 1 and state.now < (until := self._end_of_wait(record)):
                self._until[app] = until
        self.waiting = self._until.keys()

    def reason(self, app: str) -> Reason:
        """Explain why an app that is `waiting` may not claim."""
        until = self._until[app]
        template = (
            "others were killed for it, and then it was killed itself, {times} times in a row; "
            "it may claim again in {left} s"
        )
        facts = {"times": self._saved[app].undone, "left": until - self._state.now}
        return Reason("backing-off", template, facts, _SETTINGS)

    def wake_when_over(self) -> None:
        """Wake the host when an app that asks may claim again."""
        for app in self.waiting:
            if app in self._state.ledger.asking:
                self._state.wakeups.add(self._until[app])

    def to_saved(self, preemptions: Sequence[Preemption]) -> Mapping[str, Backoff]:
        """Return the records with this round's new kills, and without those that are forgotten."""
        if not self._first_wait or not (self._saved or preemptions):
            return self._saved
        warned: dict[str, float] = {}  # by app: its earliest standing warning
        for preemption in preemptions:
            for mark in preemption.marks:
                if not mark.reserved:
                    warned[mark.app] = min(mark.warned, warned.get(mark.app, mark.warned))
        records = self._aged(warned)
        if preemptions:
            self._note_kills(preemptions, records)
        return frozen(records)

    def _aged(self, warned: Mapping[str, float]) -> dict[str, Backoff]:
        """Return the records that are not forgotten, each with the start of its app's run if it has one."""
        now, apps, records = self._state.now, self._state.ledger.apps, {}
        for app, record in self._saved.items():
            start = record.running_since
            if start is not None and record.since <= now < start + _UNDISTURBED and app in apps:
                records[app] = record  # it is too soon to forget, which is so in most rounds
            elif self._is_forgotten(app, record, warned.get(app, now)):
                continue
            elif record.since > now:  # the clock stepped back
                records[app] = attrs.evolve(record, since=now, running_since=None)
            elif start is None and (start := self._start_of_run(app, record)) is not None:
                records[app] = attrs.evolve(record, running_since=start)
            else:
                records[app] = record
        return records

    def _note_kills(self, preemptions: Sequence[Preemption], records: dict[str, Backoff]) -> None:
        """Change the records of the apps that this round kills, and of those for which it does."""
        state = self._state
        killed, served = defaultdict[str, set[str]](set), defaultdict[str, Resource](Resource)
        for preemption in preemptions:
            ordered = [
                mark
                for mark in preemption.marks
                if mark.killed == state.now and not mark.reserved and state.marks.get(mark.container) != mark
            ]
            for mark in ordered:
                killed[mark.app].add(mark.container)
            if ordered:
                granted = _granted(state, preemption)
                for app in preemption.beneficiaries:
                    served[app] += granted
        for app in sorted(killed.keys() & records.keys()):
            if records[app].is_served and not records[app].level.fits(self._held(app, killed[app])):
                records[app] = Backoff(state.now, records[app].undone + 1, is_served=False)
        for app in sorted(served):
            if app not in records or not records[app].is_served:
                records[app] = Backoff(state.now, records[app].undone if app in records else 0)
            records[app] = attrs.evolve(
                records[app], level=self._held(app, killed.get(app, ())) + served[app]
            )

    def _held(self, app: str, killed: Collection[str]) -> Resource:
        """Return what an app holds once some containers are gone, with all that dies with them."""
        containers = running(self._state.ledger.containers_by_app.get(app, {}).values())
        if any(each.master and each.id in killed for each in containers):
            return NOTHING
        return Resource.sum(each.size for each in containers if each.id not in killed)

    def _wait(self, record: Backoff) -> float:
        """Return the wait that followed the latest undone claim."""
        if record.undone < 2:
            return 0
        return self._first_wait * (1 << min(record.undone - 2, _MOST_DOUBLINGS))

    def _end_of_wait(self, record: Backoff) -> float:
        if record.is_served or record.undone < 2:
            return -float("inf")
        return min(record.since, self._state.now) + self._wait(record)

    def _start_of_run(self, app: str, record: Backoff) -> float | None:
        """Return when an app first ran again since its record changed, or None if it is still waiting."""
        if record.running_since is not None:
            return record.running_since
        ledger = self._state.ledger
        containers = running(ledger.containers_by_app.get(app, {}).values())
        if starts := [each.started for each in containers if each.started >= record.since]:
            return min(*starts, self._state.now)
        return None if app in ledger.asking else record.since

    def _is_forgotten(self, app: str, record: Backoff, disturbed: float) -> bool:
        """Say whether an app has ended, or ran long enough before it was `disturbed` by a warning."""
        if app not in self._state.ledger.apps and not record.undone:
            return True
        since = self._start_of_run(app, record)
        if since is None:
            return False
        needed = max(_UNDISTURBED, _WAITS_UNDISTURBED * self._wait(record))
        return disturbed - max(since, self._end_of_wait(record)) >= needed


def _granted(state: RoundState, preemption: Preemption) -> Resource:
    """Return the room that a preemption makes for its claimant: its places, or else all that it frees."""
    if preemption.has_places:
        return Resource.sum(hold.size * hold.count for hold in preemption.holds)
    containers = state.ledger.containers
    return Resource.sum(
        containers[mark.container].size for mark in preemption.marks if mark.container in containers
    )
