"""Victims and places under trial, as a selector sees them."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence, Set
from operator import attrgetter
from types import MappingProxyType
from typing import Any

from giveway._cluster.taken import Taken
from giveway._model.entities import Container
from giveway._model.proposals import Want
from giveway._model.reason import Reason
from giveway._model.resource import Resource
from giveway._model.start import Place
from giveway._round.moves import refusal_to_arrive, refusal_to_leave
from giveway._round.state import RoundState
from giveway._search.aim import Aim
from giveway._victims.draft import Draft


class Trial:
    """Victims and places that a selector is trying. Nothing counts until it yields a `Pick` of them.

    A trial that `Round.make_room` gives to `find` is for one want, and only such a trial has `candidates`,
    `victim_sets`, `shortlist` and `reopened`.
    """

    __slots__ = ("_aim", "_draft", "_state")

    def __init__(self, state: RoundState, draft: Draft, aim: Aim | None = None) -> None:
        self._state = state
        self._draft = draft
        self._aim = aim

    @property
    def taken(self) -> Taken:
        """What the round has taken, and then the victims of this trial."""
        return Taken(self._draft.taken)

    @property
    def victims(self) -> Sequence[Container]:
        """What has been added, in order."""
        return self._draft.victims

    @property
    def places(self) -> Sequence[Place]:
        """What has been placed, in order."""
        return self._draft.places

    @property
    def moves(self) -> Mapping[str, str]:
        """The victims that restart elsewhere, by id, each with the node of its replacement."""
        return MappingProxyType(self._draft.moves)

    @property
    def was_refused(self) -> bool:
        """Whether any victim has been refused for this claim. The engine then explains a wait by that."""
        return self._draft.filter.commonest_refusal() is not None

    @property
    def shortlist(self) -> Set[str] | None:
        """The only nodes that are worth trying for the want, or None if any may be. It can be hashed."""
        return self._aimed().target.shortlist

    @property
    def reopened(self) -> Sequence[str]:
        """The nodes that may have become better for some want, in order. It grows while the claim lasts.

        Any other node that has failed for a size and a shortlist will fail again, and gets no cheaper, unless
        `reopen` adds it.
        """
        return self._aimed().target.search.reopened

    def branch(self) -> "Trial":
        """Return a copy that can be added to, or dropped, without changing this one."""
        return Trial(self._state, self._draft.branch(), self._aim)

    def add(self, container: Container) -> Reason | None:
        """Add a victim, or say why it may not go and change nothing.

        A gang shrinks to its minimum, and then goes whole: the rest of it is added too.
        """
        draft, aim = self._draft, self._aim
        if aim is None or aim.target.claimant is None:
            return draft.add(container, draft.filter.rule)
        return aim.target.goal(draft, container.node).add(draft, container)

    def movable(self, want: Want, node: str) -> list[Container]:
        """Return the containers on a node that may move to make room for a want, if another takes them."""
        state, place = self._state, Place(want.app, want.request, node)
        here = sorted(state.cluster.containers_on(node), key=attrgetter("id"))
        return [each for each in here if refusal_to_leave(state, self._draft, place, each) is None]

    def move(self, want: Want, container: Container, node: str) -> Reason | None:
        """Add a victim that restarts on another node to make room for a want, or say why it may not.

        That node must have room for it that is idle, or that this trial's victims free.
        """
        state, draft = self._state, self._draft
        refusal = refusal_to_leave(state, draft, Place(want.app, want.request, container.node), container)
        refusal = refusal or refusal_to_arrive(state, draft, container, node)
        if refusal is None:
            draft.move(container, node)
        return refusal

    def room(self, node: str) -> Resource:
        """Return what will be free on a node once all that is taken has gone, less holds and places.

        Under a claim's `Sharing`, it is no more than the claimant's limits leave.
        """
        aim = self._aim
        if aim is None or aim.target.claimant is None:
            return self._draft.room_on(node)
        return aim.target.room(self._draft, node)

    def place(self, want: Want, node: str) -> int:
        """Place as much of a want on a node as will fit and is owed there, and return the count."""
        aim, count = self._aim, want.request.size.times_in(self.room(node), want.count)
        if (
            count
            and aim is not None
            and aim.target.claimant is not None
            and want.request == aim.target.request
        ):
            count = aim.target.owed_of(self._draft, node, count)
        if count:
            self._draft.place(Place(want.app, want.request, node, count))
        return count

    def candidates(self, node: str) -> Iterator[Container]:
        """Yield the containers that are worth trying to make room for the want on a node, by `rank`.

        If a limit is in the way, some of them run on other nodes. A container is left out if less important
        ones would make room without it.
        """
        return self._aimed().candidates(node)

    def reopen(self, below: Any = None) -> bool:
        """Add one more node to `reopened`, and say whether there was one.

        Those are nodes where a container was left out of `candidates` for an earlier want, and may go for
        this one. The lowest rank comes first, and none that is not `below` a rank, if one is given.
        """
        return self._aimed().reopen(below)

    def victim_sets(
        self,
        node: str,
        candidates: Iterable[Container],
        promising: Callable[[Sequence[Container], Resource, int], bool] | None = None,
    ) -> Iterator["Trial"]:
        """Yield branches whose victims make room for one container of the want on a node.

        Each set is allowed, has no needless victim, and has none that less important containers could
        replace. Sets of earlier candidates come first, and a set may come twice. Of candidates that are alike
        in leaf, size and priority, a set has the earliest. Ask `Round.refusal` first whether the want may use
        the node.

        The search calls `promising(victims, missing, position)` before it adds the candidate at a position to
        some victims, and once more when nothing is missing. False skips all the sets that would follow from
        those victims. Without this function, the search ends after some hundred steps.
        """
        aim = self._aimed()
        found = aim.victim_sets(self._draft, node, candidates, promising)
        return (Trial(self._state, draft, aim) for draft in found)

    def _aimed(self) -> Aim:
        if self._aim is None:
            raise RuntimeError("this needs a trial that make_room has given to find, and a rank")
        return self._aim


def draft_of(trial: Trial) -> Draft:
    """Return what a trial hides from selectors."""
    return trial._draft  # noqa: SLF001
