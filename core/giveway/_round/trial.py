"""A scratch layer for trying victims and places."""

from collections.abc import Sequence

from giveway._cluster.gangs import with_its_gang
from giveway._cluster.taken import Taken, TakenSet
from giveway._model.entities import Container
from giveway._model.proposals import Want
from giveway._model.reason import Reason
from giveway._model.resource import NOTHING, Resource
from giveway._model.start import Place
from giveway._round.room import Room
from giveway._round.victim_filter import VictimFilter


class FilteredVictims(tuple[Container, ...]):
    """A trial's victims, with a note of the filter that passed them and of how much was taken then.

    Rules are pure, so if neither has changed when these are picked, they need not be tested again.
    """

    passed: tuple[VictimFilter, int]


class Trial:
    """Victims and places that a selector is trying. Nothing counts until it yields a `Pick` of them."""

    __slots__ = ("_filter", "_gained", "_places", "_room", "_taken", "_taken_before", "_victims")

    def __init__(self, victim_filter: VictimFilter, room: Room, taken: TakenSet, taken_before: int) -> None:
        self._filter = victim_filter
        self._room = room
        self._taken = taken
        self._taken_before = taken_before
        self._victims: Sequence[Container] = ()
        self._places: tuple[Place, ...] = ()
        self._gained: dict[str, Resource] = {}  # by node: its victims less its places

    @property
    def taken(self) -> Taken:
        """What the round has taken, and then the victims of this trial."""
        return Taken(self._taken)

    @property
    def victims(self) -> Sequence[Container]:
        """What has been added, in order."""
        if len(self._victims) < len(self._taken.own):
            self._victims = FilteredVictims(self._taken.own)
            self._victims.passed = self._filter, self._taken_before
        return self._victims

    @property
    def places(self) -> Sequence[Place]:
        """What has been placed, in order."""
        return self._places

    def branch(self) -> "Trial":
        """Return a copy that can be added to, or dropped, without changing this one."""
        branch = Trial(self._filter, self._room, self._taken.copy(), self._taken_before)
        branch._places, branch._gained = self._places, self._gained.copy()
        return branch

    def add(self, container: Container) -> Reason | None:
        """Add a victim, or say why it may not go and change nothing.

        A gang shrinks to its minimum, and then goes whole: the rest of it is added too.
        """
        taken = self._taken
        victims = with_its_gang(container, taken)
        if refusal := self._filter.refusal(victims, taken):
            return refusal
        for victim in victims:
            taken.add(victim)
            if not victim.reserved:
                self._gained[victim.node] = self._gained.get(victim.node, NOTHING) + victim.size
        return None

    def room(self, node: str) -> Resource:
        """Return what will be free on a node once all that is taken has gone, less holds and places."""
        return self._room.later(node) + self._gained.get(node, NOTHING)

    def place(self, want: Want, node: str) -> int:
        """Place as much of a want on a node as there will be room for, and return the count."""
        size = want.request.size
        if count := size.times_in(self.room(node), want.count):
            self._places += (Place(want.app, want.request, node, count),)
            self._gained[node] = self._gained.get(node, NOTHING) - size * count
        return count
