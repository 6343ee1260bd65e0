"""The outcomes that somebody who asks why would prefer, and the values worth trying for each."""

from collections.abc import Iterator, Sequence
from typing import Protocol

import attrs

from giveway import App, Cluster, Decision, Reason, Setting, Victim
from giveway.explain._changes import Value
from giveway.explain._starts import count_starting
from giveway.explain._text import counted, describe_victims, seconds
from giveway.plugin import QueueTree

WEIGHT_FACTORS = (2, 4, 16)
# Guarantees that add up to too much are scaled down, so just enough may not be enough.
GUARANTEE_FACTORS = (1, 2, 4)
WAIT_FACTOR, MIN_WAIT = 4, 300

Candidates = Iterator[tuple[Setting, Value]]


class Goal(Protocol):
    """An outcome to search for."""

    def effect(self, decision: Decision) -> str | None:
        """Say how a decision meets the goal, or return None if it does not."""

    def obstacle(self, decision: Decision) -> Reason | None:
        """Return the reason why a decision misses the goal, if a further change could remove it."""

    def candidates(self, obstacle: Reason) -> Candidates:
        """Yield the settings and values that might remove an obstacle, the most likely first."""


@attrs.frozen
class ServeApp:
    """The goal that something is preempted for an app, which waits in vain in the decision `before`.

    It is also met if more of the app starts. The `switches` are tried whatever the obstacle is.
    """

    app: App
    cluster: Cluster
    tree: QueueTree
    before: Decision
    switches: Sequence[Setting]

    def effect(self, decision: Decision) -> str | None:
        starting = count_starting(self.app.id, decision)
        if starting > count_starting(self.app.id, self.before):
            return f"it would start {counted(starting, 'container')} at once"
        if self.obstacle(decision) is not None or not decision.victims:
            return None
        own = [victim for victim in decision.victims if victim.claimant == self.app.id]
        if own:
            return f"{describe_victims(own)} would be warned"
        old = {victim.container.id for victim in self.before.victims}
        new = [victim for victim in decision.victims if victim.container.id not in old]
        if new:
            return f"{describe_victims(new)} would be warned{' too' if old else ''}"
        return "it would be among those that room is made for"

    def obstacle(self, decision: Decision) -> Reason | None:
        return next((row.reason for row in decision.waiting if row.app == self.app.id), None)

    def candidates(self, obstacle: Reason) -> Candidates:
        yield from _suggested_values((*obstacle.settings, *self.switches))
        for name in dict.fromkeys(setting.name for setting in obstacle.settings if setting.plugin is None):
            if name == "weight":
                yield from _greater_weights(self.tree, self.app.queue)
            elif name == "guarantee":
                yield from self._greater_guarantees()

    def _greater_guarantees(self) -> Candidates:
        request = next((request for request in self.app.requests if request.count), None)
        if request is None:
            return
        members = max(self.app.gang - len(self.cluster.containers_of(self.app.id)), 1)
        enough = self.cluster.queue_usage(self.app.queue, request.partition).used + request.size * members
        for factor in GUARANTEE_FACTORS:
            yield Setting("guarantee", queue=self.app.queue, partition=request.partition), enough * factor


@attrs.frozen
class EndLoan:
    """The goal that an app no longer starts on lent room."""

    app: str

    def effect(self, decision: Decision) -> str | None:
        starts = [start for start in decision.starts if start.app == self.app]
        if any(start.reason for start in starts):
            return None
        return "it would start without a loan" if starts else "it would wait"

    def obstacle(self, decision: Decision) -> Reason | None:
        return None  # only single changes are tried

    def candidates(self, obstacle: Reason) -> Candidates:
        return _suggested_values(obstacle.settings)


class SpareVictims:
    """The goal that some victims of one app are spared, or else killed later."""

    def __init__(self, victims: Sequence[Victim], queue: str, tree: QueueTree, now: float) -> None:
        self._ids = {victim.container.id for victim in victims}
        self._first_kill = min(victim.kill_at for victim in victims)
        self._queue = queue
        self._tree = tree
        self._now = now

    def effect(self, decision: Decision) -> str | None:
        remaining = [victim for victim in decision.victims if victim.container.id in self._ids]
        if not remaining:
            who = "it" if len(self._ids) == 1 else f"all {len(self._ids)}"
            others = f"; {describe_victims(decision.victims)} would give way" if decision.victims else ""
            return f"{who} would be spared{others}"
        first_kill = min(victim.kill_at for victim in remaining)
        if first_kill > self._first_kill:
            new, old = first_kill - self._now, max(self._first_kill - self._now, 0)
            return f"the kill would come after {seconds(new)} s, not {seconds(old)} s"
        return None

    def obstacle(self, decision: Decision) -> Reason | None:
        return None  # only single changes are tried for a victim

    def candidates(self, obstacle: Reason) -> Candidates:
        wait = self._first_kill - self._now
        if wait > 0:  # the first setting of a victim's reason is then that of its wait
            yield obstacle.settings[0], max(MIN_WAIT, round(WAIT_FACTOR * wait))
        yield from _suggested_values(obstacle.settings)
        if any(setting.name == "weight" for setting in obstacle.settings):
            yield from _greater_weights(self._tree, self._queue)
        yield Setting("preemptable", queue=self._queue), False


def _suggested_values(settings: Sequence[Setting]) -> Candidates:
    for setting in settings:
        if setting.worth_trying is not None:
            yield setting, setting.worth_trying


def _greater_weights(tree: QueueTree, leaf: str) -> Candidates:
    for queue in tree.lineage(leaf)[:-1]:
        for factor in WEIGHT_FACTORS:
            yield Setting("weight", queue=queue), (tree[queue].weight or 1) * factor
