"""Lazy preemption: containers that are due, and die only when their room is needed."""

from collections.abc import Iterator, Sequence

import attrs

from giveway._base.errors import PluginError
from giveway._cluster.cluster import ClusterView
from giveway._model.entities import Container
from giveway._model.proposals import Pick
from giveway._model.resource import Resource
from giveway._model.state import Cause, Order, State
from giveway._policy.tree import QueueTree
from giveway._round.room import hold_for
from giveway._steps.lifecycle import needed
from giveway._steps.picks import fault_in_places
from giveway._steps.preemptions import Docket


@attrs.frozen
class Killable:
    """The killable containers in and below one queue, by id, and what they hold together."""

    containers: Sequence[Container]
    total: Resource


def killable_in(
    state: State, cluster: ClusterView, queues: QueueTree, queue: str, partition: str | None
) -> Killable:
    """It is read off the marks and the cluster as it is now, so no move or resize can leave it stale."""
    found = []
    for mark in state._marks():
        container = cluster.containers.get(mark.container)
        if mark.phase == "killable" and container and mark.is_of(container) and container.stopping is None:
            leaf = cluster.app_of(container).queue
            is_there = queue in queues.lineage(leaf) and partition in (None, cluster.partition_of(container))
            if is_there and queues[leaf].preemptable:
                found.append(container)
    return Killable(tuple(sorted(found, key=lambda c: c.id)), Resource.sum(c.size for c in found))


class Reaper:
    """Kills killable containers for placement. Until then their room does not count as coming."""

    def __init__(self, docket: Docket) -> None:
        self._docket = docket
        self._position = {
            victim.id: position
            for position, (_, order) in enumerate(docket.orders)
            if any(mark.phase == "killable" for mark in order.marks)
            for victim in docket.still_running(order)
        }
        containers = docket.round.cluster.containers
        docket.round._killable = {name: containers[name] for name in self._position}
        docket.round._room.cancel(docket.round._killable.values(), ())

    def kill(self, plugin: str, pick: Pick) -> None:
        docket, round = self._docket, self._docket.round
        if strays := [victim.id for victim in pick.victims if victim.id not in round._killable]:
            raise PluginError(plugin, f"made a pick that it may not: {strays[0]!r} is not killable")
        positions = sorted(set(self._dying_with(pick.victims)))
        if not positions:
            raise PluginError(plugin, "made a pick with no victim; room that is free takes a Start")
        orders = [docket.orders[position][1] for position in positions]
        victims = [round._killable.pop(c.id) for order in orders for c in docket.still_running(order)]
        round._room.book(victims)
        if fault := fault_in_places(round, pick.places, (), lambda app, r: r.count - round.promised(app, r)):
            raise PluginError(plugin, f"made a pick that it may not: {fault}")

        marks = tuple(needed(mark, round.now) for order in orders for mark in order.marks)
        holds = tuple(map(hold_for, pick.places))
        claimant = pick.places[0].app if pick.places else None
        cause = docket.orders[positions[0]][0]
        for position in positions:
            docket.orders[position] = cause, attrs.evolve(docket.orders[position][1], marks=())
        order = Order(plugin, pick.reason, round.now, marks, holds, claimant)
        docket.enter(Cause(cause.kind, cause.terms, (claimant,) if claimant else ()), order, ())

    def finish(self) -> None:
        docket = self._docket
        docket.round._room.book(docket.round._killable.values())
        docket.round._killable = {}
        docket.orders = [(cause, order) for cause, order in docket.orders if order.marks or order.holds]

    def _dying_with(self, victims: Sequence[Container]) -> Iterator[int]:
        """A pick dies whole, and so do the killable members of a gang."""
        round = self._docket.round
        for victim in victims:
            is_gang = round.cluster.app_of(victim).gang > 1
            for member in round.cluster.containers_of(victim.app) if is_gang else [victim]:
                if member.id in round._killable:
                    yield self._position[member.id]
