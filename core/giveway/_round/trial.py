"""A scratch layer for trying victims and places."""

from collections.abc import Sequence

from giveway._cluster.gangs import with_its_gang
from giveway._cluster.taken import Taken
from giveway._model.entities import Container
from giveway._model.proposals import Want
from giveway._model.reason import Reason
from giveway._model.resource import NOTHING, Resource
from giveway._model.start import Place
from giveway._round.room import Room
from giveway._round.victim_filter import Allowed, Gate


class Trial:
    """Victims and places under trial. Nothing is booked until a `Pick` of them is yielded.

    `taken` is the round's, with these victims added.
    """

    __slots__ = ("_gained", "_gate", "_placed", "_places", "_room", "_taken_before", "_victims", "taken")

    def __init__(self, gate: Gate, room: Room, taken: Taken, taken_before: int) -> None:
        self._gate = gate
        self._room = room
        self._taken_before = taken_before
        self._victims: Sequence[Container] = ()
        self._places: tuple[Place, ...] = ()
        self._placed = 0
        self._gained: dict[str, Resource] = {}  # by node: its victims less its places
        self.taken = taken

    @property
    def victims(self) -> Sequence[Container]:
        """What has been added, in order."""
        if len(self._victims) < len(self.taken._listed):
            self._victims = Allowed(self.taken._listed)
            self._victims.under = self._gate, self._taken_before
        return self._victims

    @property
    def places(self) -> Sequence[Place]:
        """What has been placed, in order."""
        return self._places

    def branch(self) -> "Trial":
        """Return a copy that can be added to, or dropped, without changing this one."""
        branch = Trial(self._gate, self._room, self.taken._copy(), self._taken_before)
        branch._places, branch._placed, branch._gained = self._places, self._placed, self._gained.copy()
        return branch

    def add(self, container: Container) -> Reason | None:
        """Add a victim, or say why it may not go and change nothing.

        A gang shrinks to its minimum, and then goes whole: the rest of it is added too.
        """
        taken = self.taken
        victims = with_its_gang(container, taken)
        if refusal := self._gate.refusal(victims, taken):
            return refusal
        for victim in victims:
            taken._add(victim)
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
            self._placed += count
            self._gained[node] = self._gained.get(node, NOTHING) - size * count
        return count
