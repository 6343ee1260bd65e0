"""A set of victims and places under trial. Selectors see it through `Trial`."""

from collections.abc import Mapping, Sequence

from giveway._base.frozen import EMPTY
from giveway._cluster.gangs import with_its_gang
from giveway._cluster.room import Room
from giveway._cluster.taken import Rule, TakenSet
from giveway._model.entities import Container, lineage
from giveway._model.reason import Reason
from giveway._model.resource import NOTHING, Resource
from giveway._model.start import Place
from giveway._victims.filter import VictimFilter


class FilteredVictims(tuple[Container, ...]):
    """A draft's victims, with a note of the filter that passed them and of how much was taken then.

    Rules are pure, so if neither has changed when these are picked, they need not be tested again.
    """

    passed: tuple[VictimFilter, int]


class Draft:
    """Victims that have passed the filter, and places in the room that they free."""

    __slots__ = (
        "_victims",
        "filter",
        "followers",
        "gained",
        "moves",
        "named",
        "placed",
        "places",
        "room",
        "taken",
        "taken_before",
        "total",
    )

    def __init__(self, victim_filter: VictimFilter, room: Room, taken: TakenSet, taken_before: int) -> None:
        self.filter = victim_filter
        self.room = room
        self.taken = taken  # its own layer holds the victims
        self.taken_before = taken_before
        self.named: tuple[Container, ...] = ()  # the victims that were chosen; the others die with those
        self.followers: tuple[Container, ...] = ()  # the victims that die only because their master does
        self.moves: Mapping[str, str] = EMPTY  # by id: the victims that restart elsewhere, and their nodes
        self.places: tuple[Place, ...] = ()
        self.placed: Mapping[str, Resource] = EMPTY  # the places, by node
        self.total = NOTHING  # and in all
        self.gained: dict[str, Resource] = {}  # by node: its victims less its places and replacements
        self._victims: Sequence[Container] = ()

    @property
    def victims(self) -> Sequence[Container]:
        """All the victims, in order."""
        if len(self._victims) < len(self.taken.own):
            self._victims = FilteredVictims(self.taken.own)
            self._victims.passed = self.filter, self.taken_before
        return self._victims

    def branch(self) -> "Draft":
        """Return a copy."""
        branch = Draft(self.filter, self.room, self.taken.copy(), self.taken_before)
        branch.named, branch.places, branch.gained = self.named, self.places, self.gained.copy()
        branch.followers, branch.placed, branch.total = self.followers, self.placed, self.total
        branch.moves, branch._victims = self.moves, self._victims
        return branch

    def emptied(self) -> "Draft":
        """Return a draft for the same claim, with no victims or places."""
        return Draft(self.filter, self.room, TakenSet(self.taken.ledger, self.taken.below), self.taken_before)

    def add(self, container: Container, rule: Rule | None, *, whole_apps: bool = False) -> Reason | None:
        """Add a victim and all that dies with it, or say why it may not go and change nothing."""
        if refusal := self.filter.not_a_candidate(container, self.taken):
            return refusal
        victims: Sequence[Container] = with_its_gang(container, self.taken)
        if refusal := self.filter.refusal(victims, self.taken, rule):
            return refusal
        if whole_apps and (dying := self.taken.dying_with(victims)) is not victims:
            if refusal := self.filter.not_evictable(dying):
                return refusal
            self.followers += tuple(dying[len(victims) :])
            victims = dying
        self.take(victims)
        return None

    def take(self, victims: Sequence[Container]) -> None:
        """Add a victim, and then those that die with it, with no test."""
        self.named += (victims[0],)
        for victim in victims:
            self.taken.add(victim)
            if not victim.reserved:
                self.gained[victim.node] = self.gained.get(victim.node, NOTHING) + victim.size

    def move(self, container: Container, node: str) -> None:
        """Add a victim whose replacement takes room on another node, with no test."""
        self.take([container])
        self.moves = {**self.moves, container.id: node}
        self.gained[node] = self.gained.get(node, NOTHING) - container.size

    def freed_in(self, queue: str, partition: str) -> Resource:
        """Return what a queue loses by this draft's own victims. It keeps what only moves."""
        taken, ledger = self.taken, self.taken.ledger
        freed = taken.used_in(queue, partition)
        if taken.below is not None:
            freed -= taken.below.used_in(queue, partition)
        for name in self.moves:
            container = ledger.containers[name]
            if queue in lineage(ledger.apps[container.app].queue):
                freed -= container.size
        return freed

    def place(self, place: Place) -> None:
        """Add a place, with no test."""
        node, size = place.node, place.request.size * place.count
        self.places += (place,)
        self.placed = {**self.placed, node: self.placed.get(node, NOTHING) + size}
        self.total += size
        self.gained[node] = self.gained.get(node, NOTHING) - size

    def room_on(self, node: str) -> Resource:
        """Return what will be free on a node once all that is taken has gone, less holds and places."""
        room = self.room.later(node)
        return room + self.gained[node] if node in self.gained else room
