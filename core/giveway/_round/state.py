"""What the steps of one round share. Plugins see it only through the read-only `Round`."""

import numbers
from collections.abc import Mapping, Sequence

import attrs

from giveway._base.errors import describe
from giveway._cluster import gangs
from giveway._cluster.cluster import ClusterView
from giveway._cluster.fit import Fit
from giveway._cluster.ledger import Ledger
from giveway._cluster.taken import Taken, TakenSet
from giveway._model.entities import App, Container
from giveway._model.resource import Resource
from giveway._model.state import Mark
from giveway._policy.tree import QueueTree
from giveway._round.room import Room
from giveway._round.trial import Trial
from giveway._round.victim_filter import Vetoes, VictimFilter


class Wakeups:
    """The times at which time alone could change the answer."""

    __slots__ = ("times",)

    def __init__(self) -> None:
        self.times: list[float] = []

    def add(self, time: float) -> None:
        """Note a time. Plugins call this, so it refuses what is not a number."""
        if type(time) not in (int, float) and not isinstance(time, numbers.Real):
            raise TypeError(f"wake_at takes a number of seconds, not {describe(time)}")
        self.times.append(time)


@attrs.define(eq=False, kw_only=True)
class RoundState:
    """The cluster and the queues of one round, and all that the round has taken and held so far."""

    now: float
    ledger: Ledger  # a fork of the host's, which also shows the starts of this round
    cluster: ClusterView  # of that ledger
    queues: QueueTree
    dimensions: Sequence[str]
    marks: Mapping[str, Mark]  # as saved by the last round
    taken: TakenSet
    fit: Fit
    room: Room
    vetoes: Vetoes
    wakeups: Wakeups
    explains: bool = True
    # While a claim is served: its filter, and how many containers were taken before it.
    victim_filter: VictimFilter | None = None
    taken_before_claim: int = 0
    # While placing: the containers that can be killed at once.
    killable: dict[str, Container] = attrs.Factory(dict)

    def current_filter(self) -> VictimFilter:
        """Return the filter of the claim that is being served."""
        if self.victim_filter is None:
            raise RuntimeError("only a selector can try victims")
        return self.victim_filter

    def trial(self) -> Trial:
        """Begin to try victims for the claim that is being served."""
        taken = TakenSet(self.ledger, self.taken)
        return Trial(self.current_filter(), self.room, taken, len(self.taken.own))

    def warning_of(self, container: Container) -> Mark | None:
        """Return a container's warning from an earlier round, if it has one."""
        mark = self.marks.get(container.id)
        return mark if mark and mark.phase == "warned" and mark.is_of(container) else None

    def missing_places(self, app: App) -> int:
        """Count the members that a gang lacks and that have no room held yet."""
        return gangs.missing_places(self.ledger, app, self.room.promised)

    def staying(self, queue: str, partition: str) -> Resource:
        """Return what a queue uses, less what is taken from it."""
        taken = Taken(self.taken).queue_usage(queue, partition)
        return self.cluster.queue_usage(queue, partition).used - taken.used
