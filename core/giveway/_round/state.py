"""What the steps of one round share. Plugins see it only through the read-only `Round`."""

import numbers
from collections.abc import Collection, Mapping, Sequence, Set

import attrs

from giveway._base.errors import describe
from giveway._cluster import gangs
from giveway._cluster.cluster import ClusterView
from giveway._cluster.fit import Fit
from giveway._cluster.ledger import Ledger
from giveway._cluster.room import Room
from giveway._cluster.taken import TakenSet
from giveway._model.entities import App, Container, lineage
from giveway._model.proposals import Want
from giveway._model.reason import Reason, followed_by
from giveway._model.resource import NOTHING, Resource
from giveway._model.state import Hold, Mark
from giveway._policy.tree import QueueTree, binding_limit
from giveway._victims.draft import Draft
from giveway._victims.filter import Vetoes, VictimFilter
from giveway._victims.sharing import Shares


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


@attrs.define(eq=False)
class ServedClaim:
    """What is kept of a claim while it is served."""

    filter: VictimFilter
    shares: Shares | None  # if the claim has a `Sharing`
    taken_before: int
    backing_off: Collection[str]  # the apps that may not claim now
    allows_moves: bool
    wants: Sequence[Want] = ()  # as its selector got them
    shared_wants: Sequence[Want] = ()  # those of its `Sharing`, less what is already promised
    tried: dict[tuple[str, str], Want] = attrs.Factory(
        dict
    )  # by app and request: what a selector searched for


@attrs.define(eq=False, kw_only=True)
class RoundState:
    """The cluster and the queues of one round, and all that the round has taken and held so far."""

    now: float
    ledger: Ledger  # the host's, or a fork that also shows the starts of this round
    cluster: ClusterView  # of that ledger
    queues: QueueTree
    dimensions: Sequence[str]
    marks: Mapping[str, Mark]  # as saved by the last round
    taken: TakenSet
    fit: Fit
    room: Room
    vetoes: Vetoes
    wakeups: Wakeups
    weight_factors: dict[str, float] = attrs.Factory(dict)
    # What plugins have said of a "queue" or an "app", for the reasons of its victims and its waits.
    notes: dict[tuple[str, str], list[Reason]] = attrs.Factory(dict)
    may_use_held_room: Set[str] | None = None  # the apps that might, while soft holds or loans apply
    moved: dict[str, tuple[Hold, ...]] = attrs.Factory(
        dict
    )  # by claimant: where containers have moved for it
    explains: bool = True
    claim: ServedClaim | None = None
    # While placing: the containers that can be killed at once, and by queue and partition, the part of
    # each limit that is kept for claimants.
    killable: dict[str, Container] = attrs.Factory(dict)
    held_under_limits: dict[tuple[str, str], Resource] = attrs.Factory(dict)

    def current_claim(self) -> ServedClaim:
        """Return the claim that is being served."""
        if self.claim is None:
            raise RuntimeError("only a selector can try victims")
        return self.claim

    def draft(self) -> Draft:
        """Begin to try victims for the claim that is being served."""
        taken = TakenSet(self.ledger, self.taken)
        return Draft(self.current_claim().filter, self.room, taken, len(self.taken.own))

    def warning_of(self, container: Container) -> Mark | None:
        """Return a container's warning from an earlier round, if it has one."""
        mark = self.marks.get(container.id)
        return mark if mark and mark.phase == "warned" and mark.is_of(container) else None

    def kill_of(self, container: Container) -> Mark | None:
        """Return the order to kill a container that an earlier round gave, if there is one."""
        mark = self.marks.get(container.id)
        return mark if mark and mark.phase == "kill" and mark.is_of(container) else None

    def missing_places(self, app: App) -> int:
        """Count the members that a gang lacks and that have no room held yet."""
        return gangs.missing_places(self.ledger, app, self.room.promised)

    def staying(self, queue: str, partition: str) -> Resource:
        """Return what a queue uses, less what is taken from it."""
        return self.cluster.queue_usage(queue, partition).used - self.taken.used_in(queue, partition)

    def binding_limit(self, queue: str, partition: str) -> dict[str, int]:
        """Return a queue's limit, in the dimensions in which it can keep anybody from idle room."""
        return binding_limit(self.queues, queue, partition, self.ledger.capacity.get(partition, NOTHING))

    def with_notes(self, reason: Reason, app: str) -> Reason:
        """Return a reason, followed by what plugins have said of an app and of its queues."""
        subjects = ("app", app), *(("queue", queue) for queue in lineage(self.ledger.apps[app].queue))
        for subject in subjects:
            for note in self.notes.get(subject, ()):
                reason = followed_by(reason, note)
        return reason
