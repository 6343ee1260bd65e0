"""What a plugin can ask about the round in which it is called, and the claim that a selector serves."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence, Set
from types import MappingProxyType
from typing import Any, Literal

import attrs

from giveway._base.errors import describe
from giveway._base.frozen import EMPTY
from giveway._cluster import gangs
from giveway._cluster.cluster import ClusterView
from giveway._cluster.taken import Rule, Taken
from giveway._model.additions import Domain
from giveway._model.entities import App, Container, Node, Request
from giveway._model.proposals import Pick, Release, Source, Terms, Waiting, Want
from giveway._model.reason import Reason
from giveway._model.resource import Resource
from giveway._model.start import Place, Start
from giveway._model.state import Mark
from giveway._policy.tree import QueueTree
from giveway._round.make_room import RoomMaker
from giveway._round.seat import seat
from giveway._round.state import RoundState
from giveway._round.trial import Trial
from giveway._round.wants import bundles, headroom, possible_wants, shortfall, split_by_limit, wants_within
from giveway._victims.candidates import CandidatesByNode
from giveway._victims.sharing import Sharing

Selector = Callable[["Round", "Claim"], Iterable[Pick | Release | Waiting]]


@attrs.frozen
class Claim:
    """One pass of an entitlement: who is owed, the most deserving first, and who may lose.

    `rule` binds every selector. `selector` serves the claim if no listed plugin does, or always if it is
    `pinned`. A claim is made afresh in every round, as if nobody had been warned yet.

    The wants of a `confined` claim are at a limit that they share with its sources. Idle room is of no use
    to them, so selectors see none, and the victims free their whole size.

    With `sharing`, a selector that uses `Round.make_room` is held to the laws on each node. The claim's own
    `wants` and `rule` are then for the other selectors, and should be right on every node.
    """

    kind: str
    wants: Sequence[Want]
    sources: Sequence[Source]
    rule: Rule | None = attrs.field(default=None, kw_only=True)
    terms: Terms = attrs.field(default=Terms(), kw_only=True)
    selector: Selector | None = attrs.field(default=None, kw_only=True)
    pinned: bool = attrs.field(default=False, kw_only=True)
    confined: bool = attrs.field(default=False, kw_only=True)
    sharing: Sharing | None = attrs.field(default=None, kw_only=True)


@attrs.frozen(eq=False)
class Round:
    """One moment, as plugins see it. It can only be read.

    `now` may be earlier than in the last round. `dimensions` are those that are shared out; others must
    only fit. `marks` are as saved, by container, and include those whose container has just gone.
    `taken` is what is dying or has been picked in this round.
    """

    # Rules read these for every container, and a field is read five times as fast as a property.
    now: float
    cluster: ClusterView
    queues: QueueTree
    dimensions: Sequence[str]
    marks: Mapping[str, Mark]
    taken: Taken
    _state: RoundState = attrs.field(repr=False)

    @property
    def explains(self) -> bool:
        """Whether anybody will read a `Share`, an `Owed` or a `Waiting`."""
        return self._state.explains

    @property
    def killable(self) -> Mapping[str, Container]:
        """While placing: the containers that a `Pick` can kill at once, by id."""
        return MappingProxyType(self._state.killable)

    @property
    def holders(self) -> Set[str]:
        """The apps that may be able to use held room. All others have the same room as each other."""
        lenient = self._state.may_use_held_room
        return self._state.room.holders.keys() if lenient is None else lenient

    @property
    def weight_factors(self) -> Mapping[str, float]:
        """By what plugins have scaled each queue's part of the room beyond the guarantees, if not by 1."""
        return MappingProxyType(self._state.weight_factors)

    def domains(self, app: str) -> Sequence[Domain] | None:
        """Return the domains that an app may still use, the best first, or None if it is not confined."""
        return self._state.fit.domains_of(app)

    def trial(self) -> Trial:
        """Begin to try victims for the claim that is being served."""
        return Trial(self._state, self._state.draft())

    def candidates(self, request: Request) -> Mapping[str, Sequence[Container]]:
        """Return the nodes on which the claim being served might find room for a request.

        Those with enough room coming are first. Each has the running containers of the claim's sources,
        taken or not.
        """
        fitting = self._state.room.nodes_fitting_later(request.size, request.partition)
        candidates = self._state.current_claim().filter.candidates
        return CandidatesByNode(candidates, [*fitting, *candidates.nodes_in(request.partition)])

    def make_room(
        self,
        claim: Claim,
        find: Callable[[Trial, Want], Trial | None],
        *,
        together: int = 1,
        rank: Callable[[Container], Any] | None = None,
        priorities: Literal["queue", "cluster"] = "queue",
        cost: Callable[[Sequence[Container]], Any] | None = None,
    ) -> Iterator[tuple[Want, Trial]]:
        """Go through a claim's wants for a selector that looks at nodes, and yield each trial to be picked.

        `find` returns a branch of the trial with a place for at least one container of the want, or None. A
        trial gathers about `together` containers of one app. A gang's is yielded only once it has a place for
        every member that the gang lacks.

        `rank` is a sort key by which the selector would rather take the lower. With it, `find` can use
        `Trial.candidates` and `Trial.victim_sets`, and the engine spares the victims that a trial turns out
        not to need. `priorities` says whether the less important go first within each queue, or in the whole
        cluster.

        An app that is confined is tried in each of its domains. It is served in the one whose victims have
        the least `cost`, which by default is their highest rank.
        """
        if priorities not in ("queue", "cluster"):
            raise ValueError(f'priorities must be "queue" or "cluster", not {describe(priorities)}')
        served = self._state.current_claim()
        # A selector that has narrowed the claim's wants keeps to those.
        is_whole = claim.wants is served.wants or list(claim.wants) == list(served.wants)
        wants = served.shared_wants if served.shares and is_whole else claim.wants
        return RoomMaker(self._state, find, together, rank, priorities, cost).trials(wants)

    def refusal(self, app: str, request: Request, node: str) -> Reason | None:
        """Say why a request could not run on a node even if that were empty, or None if it could."""
        return self._state.fit.refusal(app, request, self._state.ledger.nodes[node])

    def idle_places(self, want: Want) -> Sequence[Place]:
        """Find places for as much of a want as fits in room that is free now and held for nobody."""
        return self._state.room.idle_places(want.app, want.request, want.count)

    def wants(
        self, app: App, partition: str, due: Mapping[str, int], cap: Mapping[str, int] = EMPTY
    ) -> Sequence[Want]:
        """Return as much of an app's requests in a partition as is `due`, the most important first.

        A request counts if it asks for a dimension that `due` names, some node could take it, and once
        granted it is within `due` and `cap`, in the dimensions that they name. A gang is owed all that it
        lacks, or nothing.
        """
        return wants_within(self._state, app, partition, due, cap)

    def possible_wants(self, app: App, partition: str, due_left: Mapping[str, int]) -> Sequence[Want]:
        """Return, for a `Sharing`, all of each request that could be owed on some node.

        `due_left` is how much more the app's leaf is due. A request may exceed that in a dimension of which
        some node has enough idle room.
        """
        return possible_wants(self._state, app, partition, due_left)

    def all_wants(self, app: App) -> Sequence[Want]:
        """Return all that an app asks for, in any partition, as far as its queues' limits have room."""
        return [
            want
            for partition, total in sorted(self.cluster.partitions.items())
            for want in self.wants(app, partition, total, self.headroom(app.queue, partition))
        ]

    def split_by_limit(self, wants: Iterable[Want]) -> Mapping[str | None, Sequence[Want]]:
        """Group wants by the queue whose limit they would pass, or None. Those need a `confined` claim."""
        return split_by_limit(self._state, wants)

    def shortfall(self, claim: Claim, partition: str) -> Resource:
        """Return what a claim's wants lack in a partition, counting all that is idle or taken there."""
        return shortfall(self._state, claim.wants, partition, confined=claim.confined)

    def lacks(self, app: App) -> int:
        """Count the members that a gang needs before it can make progress."""
        return gangs.missing_members(self._state.ledger, app)

    def is_warned(self, container: Container) -> bool:
        """Say whether a container has a warning from an earlier round, which a new pick would keep."""
        return self._state.warning_of(container) is not None

    def room(self, node: str, app: str | None = None) -> Resource:
        """Return what is free on a node now, less what is held for others than `app`."""
        return self._state.room.now(node, app)

    def room_later(self, node: str) -> Resource:
        """Return what will be free on a node once its victims are gone, less what is held."""
        return self._state.room.later(node)

    def promised(self, app: str, request: Request) -> int:
        """Count the containers of a request for which room is held."""
        return self._state.room.promised[app, request.id]

    def held(self, node: str, app: str) -> Resource:
        """Return what is held on a node for an app, whether or not it is free yet."""
        return self._state.room.held_for(app, node)

    def headroom(self, queue: str, partition: str) -> Mapping[str, int]:
        """Return how much more a queue and all its ancestors may use, in the dimensions that have a limit."""
        return headroom(self._state, queue, partition)

    def bundles(self, app: App) -> Iterable[Sequence[Want]]:
        """Yield what an app could start next: all that its gang lacks, or else single containers."""
        return bundles(self._state, app)

    def seat(self, bundle: Sequence[Want], nodes: Iterable[Node]) -> Start | None:
        """Make a start of a whole bundle, filling nodes in the order given, if they have room for it now."""
        return seat(self._state, bundle, nodes)

    def wake_at(self, time: float) -> None:
        """Tell the host that time alone could change the answer then."""
        self._state.wakeups.add(time)


def view_of(state: RoundState) -> Round:
    """Return the view of a round that hooks are given."""
    marks, taken = MappingProxyType(state.marks), Taken(state.taken)
    return Round(state.now, state.cluster, state.queues, state.dimensions, marks, taken, state)
