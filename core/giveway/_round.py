"""All that a plugin can ask about the round in which it is called."""

from collections.abc import Mapping, Sequence

import attrs

from giveway._claims import Claim, Place, Want
from giveway._cluster import ClusterView
from giveway._fit import Fit
from giveway._frozen import EMPTY
from giveway._reasons import Reason
from giveway._resource import NOTHING, Resource
from giveway._room import Room
from giveway._state import Mark
from giveway._taken import Taken
from giveway._tree import QueueTree
from giveway._trial import Gate, Trial
from giveway._values import App, Request


@attrs.define(eq=False, kw_only=True)
class Round:
    """One moment, as plugins see it.

    `now` may be earlier than in the last round. `dimensions` are those that are shared out; others must
    only fit. `marks` are as saved, by container, and include those whose container has just gone.
    `taken` is what is dying or has been picked in this round.
    """

    now: float = attrs.field(on_setattr=attrs.setters.frozen)
    cluster: ClusterView = attrs.field(on_setattr=attrs.setters.frozen)
    queues: QueueTree = attrs.field(on_setattr=attrs.setters.frozen)
    dimensions: Sequence[str] = attrs.field(on_setattr=attrs.setters.frozen)
    marks: Mapping[str, Mark] = attrs.field(on_setattr=attrs.setters.frozen)
    taken: Taken = attrs.field(on_setattr=attrs.setters.frozen)
    _fit: Fit
    _room: Room
    _gate: Gate | None = None
    _alarms: list[float] = attrs.Factory(list)

    def trial(self) -> Trial:
        """Begin to try victims for the claim that is being served."""
        if self._gate is None:
            raise RuntimeError("only a selector can try victims")
        return Trial(self._gate, self.taken)

    def fits(self, app: str, request: Request, node: str) -> Reason | None:
        """Say why a request could not run on a node even if that were empty, or None if it could."""
        return self._fit.refusal(app, request, self.cluster.nodes[node])

    def room_later(self, node: str) -> Resource:
        """Return what will be free on a node once all that is taken has gone, less what is held."""
        return self._room.later(node)

    def idle_places(self, want: Want) -> Sequence[Place]:
        """Find places for as much of a want as fits in room that is free now and held for nobody."""
        return self._room.idle_places(want.app, want.request, want.count)

    def wants(
        self, app: App, partition: str, due: Mapping[str, int], cap: Mapping[str, int] = EMPTY
    ) -> Sequence[Want]:
        """Return as much of an app's requests in a partition as is `due`, the most important first.

        A request counts if it asks for a dimension that `due` names, some node could take it, and once
        granted it is within `due` and `cap`, in the dimensions that they name.
        """
        left = {**cap, **{name: min(amount, cap.get(name, amount)) for name, amount in due.items()}}
        wants = []
        for request in in_order(app.requests):
            size = request.size
            if request.partition != partition or not request.count or not any(name in due for name in size):
                continue
            count = min(request.count, *(left[name] // size[name] for name in size if name in left))
            if count > 0 and self._fit.obstacle(app.id, request) is None:
                wants.append(Want(app.id, request, count))
                left = {name: amount - size[name] * count for name, amount in left.items()}
            elif request.master:
                break
        return wants

    def shortfall(self, claim: Claim, partition: str) -> Resource:
        """Return what a claim's wants lack in a partition, counting all that is idle or taken there."""
        wanted = (
            want.request.size * want.count for want in claim.wants if want.request.partition == partition
        )
        staying = (
            self.cluster.queue_usage("root", partition).used - self.taken.queue_usage("root", partition).used
        )
        spoken_for = staying + self._room.promised_in.get(partition, NOTHING)
        room = self.cluster.partitions.get(partition, NOTHING) - spoken_for
        return (Resource.sum(wanted) - room.positive()).positive().only(self.dimensions)

    def wake_at(self, time: float) -> None:
        """Tell the host that time alone could change the answer then."""
        self._alarms.append(time)


def in_order(requests: Sequence[Request]) -> Sequence[Request]:
    """Put the master's request first, then the others by falling priority, then as listed."""
    if len(requests) < 2:
        return requests
    return sorted(requests, key=lambda request: (not request.master, -request.priority))
