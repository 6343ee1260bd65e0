"""Lazy preemption: victims that are due become killable, and die only when a start needs their room."""

from collections.abc import Collection, Sequence

import attrs

from giveway._base.errors import PluginError
from giveway._cluster import gangs
from giveway._cluster.cluster import ClusterView
from giveway._cluster.room import hold_for
from giveway._model.entities import Container, Request
from giveway._model.proposals import Pick
from giveway._model.resource import Resource
from giveway._model.state import ClaimKey, SavedState
from giveway._policy.tree import QueueTree
from giveway._steps.lifecycle import mark_needed
from giveway._steps.picks import check_reason, names_any, violation_in_places
from giveway._steps.preemption import Preemption
from giveway._steps.preemptions import Preemptions


@attrs.frozen
class Killable:
    """The killable containers in and below one queue, by id, and what they hold together."""

    containers: Sequence[Container]
    total: Resource


def killable_in(
    saved: SavedState, cluster: ClusterView, queues: QueueTree, queue: str, partition: str | None
) -> Killable:
    """Find the killable containers in and below a queue, in one partition or in all.

    They are read from the marks and the cluster as it is now, so no move or resize can leave them stale.
    """
    found = []
    for name, mark in sorted(saved.marks().items()):
        container = cluster.containers.get(name)
        if mark.phase == "killable" and container and mark.is_of(container) and container.stopping is None:
            leaf = cluster.app_of(container).queue
            is_there = queue in queues.lineage(leaf) and partition in (None, cluster.partition_of(container))
            if is_there and queues[leaf].preemptable:
                found.append(container)
    return Killable(tuple(found), Resource.sum(container.size for container in found))


class LazyKiller:
    """Offers the killable containers to placement, and kills those that it picks.

    From its creation until `finish`, the room of the others does not count as coming free.
    """

    def __init__(self, preemptions: Preemptions, backing_off: Collection[str]) -> None:
        self._preemptions = preemptions
        self._backing_off = backing_off
        self._withheld: dict[str, Container] = {}
        self._state = state = preemptions.state
        self._killable = [each for each in preemptions.active if each.has_phase("killable")]
        self._rank_of: dict[str, int] = {}  # for each container, the rank of its preemption among those
        for rank, preemption in enumerate(self._killable):
            for victim in preemptions.still_running(preemption):
                self._rank_of[victim.id] = rank
                state.killable[victim.id] = victim
        state.room.cancel(state.killable.values(), ())

    def kill(self, plugin: str, pick: Pick) -> None:
        """Kill the victims of a pick, and hold their room for its places."""
        state, preemptions = self._state, self._preemptions
        check_reason(plugin, pick)
        if self._withheld or names_any(pick, self._backing_off):
            # The plugin would propose the same pick for ever, so nothing more is killable in this round.
            self._withheld |= state.killable
            state.killable.clear()
            return
        if pick.moves:
            raise PluginError(plugin, "made a pick that it may not: only a selector's picks can have moves")
        if strays := [victim.id for victim in pick.victims if victim.id not in state.killable]:
            raise PluginError(plugin, f"made a pick that it may not: {strays[0]!r} is not killable")
        dying = self._preemptions_of(pick.victims)
        if not dying:
            raise PluginError(plugin, "made a pick with no victim; room that is free takes a Start")
        victims = [state.killable.pop(c.id) for each in dying for c in preemptions.still_running(each)]
        state.room.book(victims)
        if violation := violation_in_places(state, pick.places, (), self._unpromised):
            raise PluginError(plugin, f"made a pick that it may not: {violation}")

        marks = tuple(mark_needed(mark, state.now) for each in dying for mark in each.marks)
        for each in dying:
            each.marks = ()
        holds = tuple(map(hold_for, pick.places))
        claimant = pick.places[0].app if pick.places else None
        claim = ClaimKey(dying[0].claim.kind, dying[0].claim.terms, (claimant,) if claimant else ())
        preemptions.add(Preemption(claim, plugin, pick.reason, state.now, marks, holds, claimant), ())

    def finish(self) -> None:
        """Count the room of the containers that are still killable as coming free again."""
        state, preemptions = self._state, self._preemptions
        state.room.book((state.killable | self._withheld).values())
        state.killable = {}
        preemptions.active = [each for each in preemptions.active if each.marks or each.holds]

    def _preemptions_of(self, victims: Sequence[Container]) -> list[Preemption]:
        """Return the preemptions that must die with these victims: their own, and those of their gangs."""
        members = gangs.with_all_members(self._state.ledger, victims)
        ranks = {self._rank_of[member.id] for member in members if member.id in self._state.killable}
        return [self._killable[rank] for rank in sorted(ranks)]

    def _unpromised(self, app: str, request: Request) -> int:
        return request.count - self._state.room.promised[app, request.id]
