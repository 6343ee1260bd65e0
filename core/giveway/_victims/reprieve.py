"""Spares the victims that a pick turns out not to need: law 5."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from itertools import groupby, islice
from operator import attrgetter
from typing import Any

from giveway._cluster.fit import Fit
from giveway._model.entities import Container, Request
from giveway._model.resource import NOTHING, Resource
from giveway._model.start import Place
from giveway._victims.draft import Draft
from giveway._victims.goal import Goal
from giveway._victims.sets import in_any_order
from giveway._victims.sharing import Claimant

Rank = Callable[[Container], Any]
"""A selector's sort key for containers. One of a lower rank is taken sooner."""


def reprieve(base: Draft, goal: Goal, draft: Draft, rank: Rank) -> Draft:
    """Return a draft that meets a goal, without those victims beyond `base` that the goal does not need."""
    if len(draft.named) - len(base.named) < 2:
        return draft
    if all(goal.missing(draft, [victim]).at_least for victim in draft.named[len(base.named) :]):
        return draft
    for group in _groups(draft.named[len(base.named) :], rank):
        named = draft.named[len(base.named) :]
        if group[0] not in named or goal.missing(draft, group).at_least:
            continue
        fewer = in_any_order(base, goal, [victim for victim in named if victim not in group])
        if fewer and len(fewer.taken.own) < len(draft.taken.own) and not goal.missing(fewer).at_least:
            draft = fewer
    return draft


def reprieve_by_moving(empty: Draft, claimant: Claimant | None, draft: Draft, rank: Rank, fit: Fit) -> Draft:
    """Return a draft with places, without the victims that it does not need if those move among its nodes."""
    if len(draft.named) < 2:
        return draft
    placement = _Placement(draft, fit)
    for group in _groups(draft.named, rank):
        # Those that die along with the group may stay with it, or may be needed in its place.
        for spared in _with_and_without_followers(draft, group):
            places = placement.places_without(spared) if placement.has_slack_for(spared) else None
            if places is None or group[0] not in draft.named:
                continue
            if fewer := _without(Goal(empty, claimant, places), draft, group, rank):
                draft, placement = fewer, _Placement(fewer, fit)
    return draft


def _without(goal: Goal, draft: Draft, spared: Sequence[Container], rank: Rank) -> Draft | None:
    """Return a draft that meets a goal with fewer of a draft's victims, and none of those `spared`."""
    kept = [victim for victim in draft.named if victim not in spared]
    # On the new nodes, it may be another member of a gang that helps.
    apps = {victim.app for victim in kept}
    others = (each for each in draft.taken.own if each.app in apps and each not in draft.named)
    fewer = with_needed(draft.emptied(), goal, kept + sorted(others, key=rank))
    return fewer if fewer and len(fewer.taken.own) < len(draft.taken.own) else None


def kills_only_to_be_owed(draft: Draft, claimant: Claimant, rank: Rank) -> bool:
    """Say whether a draft's places fit without a victim of their own leaf, but are then not owed."""
    apps, leaf = draft.taken.ledger.apps, claimant.app.queue
    if not claimant.within_leaf or len({apps[victim.app].queue == leaf for victim in draft.named}) < 2:
        return False
    empty = draft.emptied()
    goal = Goal(empty, claimant, draft.places)
    whole = in_any_order(empty, goal, draft.named)
    return whole is not None and not goal.is_owed(reprieve(empty, goal, whole, rank))


def without_followers(claimant: Claimant | None, draft: Draft) -> Draft:
    """Return a draft with places, in which a master's app is listed only as far as its room is needed.

    The others end with their master, and the host need not stop them. While anything else waits, all are
    listed, so that later picks count on their room.
    """
    if not draft.followers:
        return draft
    asking = draft.taken.ledger.asking
    asked = sum(request.count for app in islice(asking.values(), 2) for request in app.requests)
    if asked > sum(place.count for place in draft.places):
        return draft
    listed, with_all = draft.emptied(), draft.emptied()
    with_all.take(draft.victims)
    goal = Goal(listed, claimant, draft.places)
    missing = goal.missing(listed)
    unlisted = {follower.id for follower in draft.followers if not goal.helps(follower, missing)}
    spared: list[Container] = []
    for follower in reversed(draft.followers):
        if follower.id not in unlisted and not goal.missing(with_all, [*spared, follower]).at_least:
            spared.append(follower)
            unlisted.add(follower.id)
    listed.take([victim for victim in draft.victims if victim.id not in unlisted])
    for place in draft.places:
        listed.place(place)
    return listed


def with_needed(base: Draft, goal: Goal, victims: Sequence[Container]) -> Draft | None:
    """Return a branch with a goal's places, and those victims that help when their turn comes, or None."""
    draft = base.branch()
    for victim in victims:
        if victim not in draft.taken and goal.helps(victim, goal.missing(draft, only=victim.node)):
            goal.add(draft, victim)
    if goal.missing(draft).at_least or not goal.is_within_cap() or not goal.is_owed(draft):
        return None
    for place in goal.places:
        draft.place(place)
    return draft


def _with_and_without_followers(draft: Draft, named: Sequence[Container]) -> list[Sequence[Container]]:
    """Return some of a draft's named victims, and before that the same with those that joined it along."""
    if len(draft.named) == len(draft.taken.own):
        return [named]
    found, is_listed = [], False
    for victim in draft.taken.own:
        if victim in draft.named:
            is_listed = victim in named
        if is_listed:
            found.append(victim)
    return [found, named] if len(found) > len(named) else [named]


def _groups(named: Sequence[Container], rank: Rank) -> list[Sequence[Container]]:
    """Return what could be spared, the highest rank first: all of one app, and each victim by itself."""
    by_app = defaultdict(list)
    for victim in named:
        by_app[victim.app].append(victim)
    groups: list[Sequence[Container]] = [victims for victims in by_app.values() if len(victims) > 1]
    groups += [[victim] for victim in named]
    return sorted(groups, key=lambda group: max(map(rank, group)), reverse=True)


class _Placement:
    """The containers that a draft places, and the room that its nodes would have without them."""

    def __init__(self, draft: Draft, fit: Fit) -> None:
        self._fit = fit
        self._nodes = draft.taken.ledger.nodes
        self._app = draft.places[0].app
        nodes = {**draft.placed, **draft.gained}
        self._rooms = {node: draft.room_on(node) + draft.placed.get(node, NOTHING) for node in nodes}
        self._counts: dict[Request, int] = {}
        for request, places in groupby(draft.places, key=attrgetter("request")):  # a request is slow to hash
            self._counts[request] = self._counts.get(request, 0) + sum([place.count for place in places])
        self._slack = [
            (
                request.size,
                count,
                sum([request.size.times_in(room, count) for room in self._rooms.values()]) - count,
            )
            for request, count in self._counts.items()
        ]

    def has_slack_for(self, spared: Sequence[Container]) -> bool:
        """Say quickly whether each request, by itself, would still fit if these victims were spared."""
        rooms = self._rooms_without(spared)
        for size, count, slack in self._slack:
            for node, room in rooms.items():
                slack -= size.times_in(self._rooms[node], count) - size.times_in(room, count)
            if slack < 0:
                return False
        return True

    def places_without(self, spared: Sequence[Container]) -> list[Place] | None:
        """Return new places for the same containers if these victims are spared, or None."""
        rooms, places = self._rooms | self._rooms_without(spared), []
        for request, count in self._counts.items():
            for node, room in rooms.items():
                fitting = request.size.times_in(room, count)
                if fitting and not self._fit.refusal(self._app, request, self._nodes[node]):
                    places.append(Place(self._app, request, node, fitting))
                    rooms[node] -= request.size * fitting
                    count -= fitting
            if count:
                return None
        return places

    def _rooms_without(self, spared: Sequence[Container]) -> dict[str, Resource]:
        rooms: dict[str, Resource] = {}
        for victim in spared:
            if victim.node in self._rooms:
                rooms[victim.node] = rooms.get(victim.node, self._rooms[victim.node]) - victim.size
        return rooms
