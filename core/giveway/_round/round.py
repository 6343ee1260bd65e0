"""All that a plugin can ask about the round in which it is called."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence, Set
from itertools import groupby, islice
from types import MappingProxyType

import attrs

from giveway._base.frozen import EMPTY
from giveway._cluster.cluster import ClusterView
from giveway._cluster.fit import Fit
from giveway._cluster.gangs import lacks
from giveway._cluster.taken import Rule, Taken
from giveway._model.entities import App, Container, Node, Request
from giveway._model.proposals import Pick, Release, Source, Terms, Waiting, Want
from giveway._model.reason import Reason
from giveway._model.resource import NOTHING, Resource
from giveway._model.start import Place, Start
from giveway._model.state import Mark
from giveway._policy.tree import QueueTree
from giveway._round.candidates import CandidatesByNode
from giveway._round.room import Room
from giveway._round.trial import Trial
from giveway._round.victim_filter import Gate
from giveway._round.wants import bundles, hardest_first, headroom, split_by_limit, wants_within

Selector = Callable[["Round", "Claim"], Iterable[Pick | Release | Waiting]]


@attrs.frozen
class Claim:
    """One pass of an entitlement: who is owed, the most deserving first, and who may lose.

    `rule` binds every selector. `selector` serves the claim if no listed plugin does, or always if it is
    `pinned`. A claim is made afresh in every round, as if nobody had been warned yet.

    The wants of a `confined` claim are at a limit that they share with its sources. Idle room is of no use
    to them, so selectors see none, and the victims free their whole size.
    """

    kind: str
    wants: Sequence[Want]
    sources: Sequence[Source]
    rule: Rule | None = attrs.field(default=None, kw_only=True)
    terms: Terms = attrs.field(default=Terms(), kw_only=True)
    selector: Selector | None = attrs.field(default=None, kw_only=True)
    pinned: bool = attrs.field(default=False, kw_only=True)
    confined: bool = attrs.field(default=False, kw_only=True)


@attrs.define(eq=False, kw_only=True)
class Round:
    """One moment, as plugins see it.

    `now` may be earlier than in the last round. `dimensions` are those that are shared out; others must
    only fit. `marks` are as saved, by container, and include those whose container has just gone.
    `taken` is what is dying or has been picked in this round. Unless it `explains`, nobody will read a
    `Share`, an `Owed` or a `Waiting`.
    """

    now: float = attrs.field(on_setattr=attrs.setters.frozen)
    cluster: ClusterView = attrs.field(on_setattr=attrs.setters.frozen)
    queues: QueueTree = attrs.field(on_setattr=attrs.setters.frozen)
    dimensions: Sequence[str] = attrs.field(on_setattr=attrs.setters.frozen)
    marks: Mapping[str, Mark] = attrs.field(on_setattr=attrs.setters.frozen)
    taken: Taken = attrs.field(on_setattr=attrs.setters.frozen)
    explains: bool = True
    _fit: Fit
    _room: Room
    _alarms: list[float]
    _gate: Gate | None = None
    _taken_before_claim: int = 0
    _killable: dict[str, Container] = attrs.Factory(dict)

    @property
    def killable(self) -> Mapping[str, Container]:
        """While placing: the containers that a `Pick` can kill at once, by id."""
        return MappingProxyType(self._killable)

    @property
    def holders(self) -> Set[str]:
        """The apps for which room may be held. All others have the same room as each other."""
        return self._room.holders.keys()

    def trial(self) -> Trial:
        """Begin to try victims for the claim that is being served."""
        return Trial(self._serving(), self._room, Taken(self.cluster, self.taken), len(self.taken._listed))

    def candidates(self, request: Request) -> Mapping[str, Sequence[Container]]:
        """Return the nodes on which the claim being served might find room for a request.

        Those with enough room coming are first. Each has the running containers of the claim's sources,
        taken or not.
        """
        roomy = self._room.roomy_later(request.size, request.partition)
        candidates = self._serving().candidates
        return CandidatesByNode(candidates, [*roomy, *candidates.nodes_in(request.partition)])

    def make_room(
        self, claim: Claim, find: Callable[[Trial, Want], Trial | None], *, together: int = 1
    ) -> Iterator[tuple[Want, Trial]]:
        """Go through a claim's wants for a selector that looks at nodes, and yield each trial to be picked.

        `find` returns a branch of the trial with a place for at least one container of the want, or None. A
        trial gathers about `together` containers of one app. A gang's is yielded only once it has a place for
        every member that the gang lacks.
        """
        for name, of_app in groupby(claim.wants, key=lambda want: want.app):
            trial, gathered, lacking = self.trial(), 0, self._lacks_places(self.cluster.apps[name])
            for want in hardest_first(of_app) if lacking > 1 else of_app:
                count = want.count
                while count > 0 and (found := find(trial, Want(name, want.request, count))):
                    placed = max(1, found._placed - trial._placed)
                    trial, latest = found, want
                    count -= placed
                    lacking -= placed
                    gathered += placed
                    if lacking <= 0 and gathered >= together:
                        yield latest, trial
                        trial, gathered = self.trial(), 0
            if gathered and lacking <= 0:
                yield latest, trial

    def refusal(self, app: str, request: Request, node: str) -> Reason | None:
        """Say why a request could not run on a node even if that were empty, or None if it could."""
        return self._fit.refusal(app, request, self.cluster._ledger.nodes[node])

    def idle_places(self, want: Want) -> Sequence[Place]:
        """Find places for as much of a want as fits in room that is free now and held for nobody."""
        return self._room.idle_places(want.app, want.request, want.count)

    def wants(
        self, app: App, partition: str, due: Mapping[str, int], cap: Mapping[str, int] = EMPTY
    ) -> Sequence[Want]:
        """Return as much of an app's requests in a partition as is `due`, the most important first.

        A request counts if it asks for a dimension that `due` names, some node could take it, and once
        granted it is within `due` and `cap`, in the dimensions that they name. A gang is owed all that it
        lacks, or nothing.
        """
        return wants_within(app, partition, due, cap, self._fit, self.lacks(app))

    def all_wants(self, app: App) -> Sequence[Want]:
        """Return all that an app asks for, in any partition, as far as its queues' limits have room."""
        return [
            want
            for partition, total in sorted(self.cluster.partitions.items())
            for want in self.wants(app, partition, total, self.headroom(app.queue, partition))
        ]

    def split_by_limit(self, wants: Iterable[Want]) -> Mapping[str | None, Sequence[Want]]:
        """Group wants by the queue whose limit they would pass, or None. Those need a `confined` claim."""
        return split_by_limit(wants, self.cluster, self.queues, self._staying)

    def shortfall(self, claim: Claim, partition: str) -> Resource:
        """Return what a claim's wants lack in a partition, counting all that is idle or taken there."""
        wanted = (
            want.request.size * want.count for want in claim.wants if want.request.partition == partition
        )
        if claim.confined:
            picked = islice(self.taken, self._taken_before_claim, None)
            room = Resource.sum(c.size for c in picked if self.cluster.partition_of(c) == partition)
        else:
            spoken_for = self._staying("root", partition) + self._room.promised_in.get(partition, NOTHING)
            room = (self.cluster.partitions.get(partition, NOTHING) - spoken_for).positive()
        return (Resource.sum(wanted) - room).positive().only(self.dimensions)

    def lacks(self, app: App) -> int:
        """Count the members that a gang needs before it can make progress."""
        return lacks(self.cluster, app)

    def is_warned(self, container: Container) -> bool:
        """Say whether a container has a warning from an earlier round, which a new pick would keep."""
        return self._warning_of(container) is not None

    def room(self, node: str, app: str | None = None) -> Resource:
        """Return what is free on a node now, less what is held for others than `app`."""
        return self._room.now(node, app)

    def room_later(self, node: str) -> Resource:
        """Return what will be free on a node once its victims are gone, less what is held."""
        return self._room.later(node)

    def promised(self, app: str, request: Request) -> int:
        """Count the containers of a request for which room is held."""
        return self._room.promised[app, request.id]

    def held(self, node: str, app: str) -> Resource:
        """Return what is held on a node for an app, whether or not it is free yet."""
        return self._room.held_for(app, node)

    def headroom(self, queue: str, partition: str) -> Mapping[str, int]:
        """Return how much more a queue and all its ancestors may use, in the dimensions that have a limit."""
        return headroom(
            self.queues, queue, partition, lambda name: self.cluster.queue_usage(name, partition).used
        )

    def bundles(self, app: App) -> Iterable[Sequence[Want]]:
        """Yield what an app could start next: all that its gang lacks, or else single containers."""
        return bundles(app, self.lacks(app))

    def seat(self, bundle: Sequence[Want], nodes: Iterable[Node]) -> Start | None:
        """Make a start of a whole bundle, filling nodes in the order given, if they have room for it now."""
        places, filled = [], dict[str, Resource]()
        nodes = list(nodes) if len(bundle) > 1 else nodes
        for want in bundle:
            app, size, count = want.app, want.request.size, want.count
            for node in nodes:
                fitting = size.times_in(self._room.now(node.id, app) - filled.get(node.id, NOTHING), count)
                if fitting and self._fit.refusal_to_start(app, want.request, node) is None:
                    places.append(Place(app, want.request, node.id, fitting))
                    filled[node.id] = filled.get(node.id, NOTHING) + size * fitting
                    if not (count := count - fitting):
                        break
            if count:
                return None
        return Start(places)

    def wake_at(self, time: float) -> None:
        """Tell the host that time alone could change the answer then."""
        self._alarms.append(time)

    def _serving(self) -> Gate:
        if self._gate is None:
            raise RuntimeError("only a selector can try victims")
        return self._gate

    def _warning_of(self, container: Container) -> Mark | None:
        if container.id not in self.marks:
            return None
        mark = self.marks[container.id]
        return mark if mark.phase == "warned" and mark.is_of(container) else None

    def _lacks_places(self, app: App) -> int:
        lacking = self.lacks(app)
        return lacking and lacking - sum(self._room.promised[app.id, request.id] for request in app.requests)

    def _staying(self, queue: str, partition: str) -> Resource:
        return self.cluster.queue_usage(queue, partition).used - self.taken.queue_usage(queue, partition).used
