"""Which leaf and which app may start next, under the same limits that the claims count with."""

from collections.abc import Iterator, Mapping, Sequence, Set
from itertools import islice

from giveway import App, Resource
from giveway.plugin import Round, Want
from giveway_capacity._choices import Choices
from giveway_capacity._demand.leaf import Demand, is_within, total_of
from giveway_capacity._placement.free_room import FreeRoom
from giveway_capacity._placement.leaf_order import LeafOrder
from giveway_capacity._quotas import Quotas
from giveway_capacity._settings import Settings

# What a leaf has left below its limits and, if that matters, below its guarantee.
Rooms = tuple[Mapping[str, int], Mapping[str, int] | None]


class SchedulingOrder:
    """Goes through the apps that may still start something in one partition.

    An app that is passed over is not tried again until the next offer. With `room`, what cannot fit is ruled
    out early. With `within_guarantee`, only what keeps a leaf within its guarantee is tried. With
    `borrowing`, the requests are those for the default partition.
    """

    def __init__(
        self,
        round: Round,
        settings: Settings,
        quotas: Quotas,
        choices: Choices,
        partition: str,
        room: FreeRoom | None,
        *,
        within_guarantee: bool,
        borrowing: bool = False,
        ignore_limits: bool = False,
    ) -> None:
        self._round = round
        self._cluster = round.cluster
        self._queues = round.queues
        self._settings = settings
        self._quotas = quotas
        self._choices = choices
        self._partition = partition
        self._asked_for = "" if borrowing else partition
        self._within_guarantee = within_guarantee
        self._ignore_limits = ignore_limits
        self._room = room
        self._passed: set[str] = set()
        self._positions: dict[str, int] = {}  # by leaf: so many of its first apps have been passed over
        self._sizes: dict[str, list[Resource]] = {}  # by leaf: at least those that it could still start
        self._leaves = LeafOrder(round, settings, quotas, partition, by_factors=not within_guarantee)
        self._for_next_offer = list(round.cluster.asking_by_leaf)
        self._blocked: set[str] = set()  # the leaves that had no candidate, whatever the nodes
        self._starts_seen = 0

    def begin_offer(self, started_in: Sequence[str]) -> None:
        """Let those try again that found no room on the nodes of the last offer.

        `started_in` has the leaf of each start so far. A start may unblock the rest of its leaf: it may be of
        a master, or raise a user's limit.
        """
        unblocked = self._blocked.intersection(started_in[self._starts_seen :])
        self._blocked -= unblocked
        self._starts_seen = len(started_in)
        self._passed.clear()
        self._positions.clear()
        self._leaves.add([*self._for_next_offer, *unblocked])
        self._for_next_offer = []

    def next_leaf(self) -> str | None:
        """Return the least served leaf that may have a candidate."""
        return self._leaves.first()

    def candidates(self, leaf: str, unusable: Set[Resource]) -> Iterator[Sequence[Want]]:
        """Yield the bundles that the next leaf could start, in order. If none is taken, drop the leaf.

        Only an app with held room could start the `unusable` sizes on the nodes of this offer.
        """
        lacks_room = False
        if self._may_start(leaf):
            rooms, holders = self._rooms(leaf), self._round.holders
            demand = Demand(self._round, self._settings, self._quotas, self._choices, leaf)
            lacks_room = bool(self._positions.get(leaf))
            for app in self._apps_to_try(demand, rooms[1]):
                is_unusable = len(app.requests) == 1 and app.requests[0].size in unusable
                if app.id in self._passed or (is_unusable and app.id not in holders):
                    lacks_room = True
                    continue
                for bundle in self._candidates_of(app, demand, rooms):
                    lacks_room = True
                    yield bundle
                if not demand.users:  # a user's limit can rise as others start
                    self._passed.add(app.id)
            if not lacks_room:
                self._blocked.add(leaf)
        self._leaves.remove_first(leaf)
        if lacks_room:
            self._for_next_offer.append(leaf)

    def _apps_to_try(self, demand: Demand, due: Mapping[str, int] | None) -> Iterator[App]:
        """Yield a leaf's apps in order, but for those whose only size is known not to start."""
        leaf, room, holding = demand.leaf, self._room, self._cluster.holding
        # In any other order, or under a user's limit, a start can give an earlier app its chance.
        may_resume = demand.apps is self._cluster.asking_by_leaf[leaf] and not demand.users
        first, viable = self._positions.get(leaf, 0) if may_resume else 0, dict[Resource, bool]()
        for position, app in enumerate(islice(demand.apps, first, None), first):
            if len(app.requests) == 1:
                size = app.requests[0].size
                is_viable = viable.get(size)
                if is_viable is None:
                    is_viable = viable[size] = self._is_viable(size, due)
                if not is_viable:
                    continue
                if app.gang > 1 and room and app.gang > room.most(size) and app.id not in holding:
                    continue
            if may_resume:
                self._positions[leaf] = position
            yield app

    def _may_start(self, leaf: str) -> bool:
        """Say whether a leaf asks for any size that it could start. One that it cannot, it never will."""
        asked, due = self._cluster.sizes_asked_in(leaf), self._due(leaf)
        if due is not None and max(due.values(), default=0) <= 0:
            return False
        if leaf not in self._sizes:
            self._sizes[leaf] = list(asked)
        sizes = self._sizes[leaf]
        while sizes and not (sizes[-1] in asked and self._is_viable(sizes[-1], due)):
            sizes.pop()
        return bool(sizes)

    def _is_viable(self, size: Resource, due: Mapping[str, int] | None) -> bool:
        return (due is None or is_within(size, due)) and (self._room is None or self._room.fits(size))

    def _candidates_of(self, app: App, demand: Demand, rooms: Rooms) -> Iterator[Sequence[Want]]:
        """Yield the bundles that an app may start. Nothing starts before its master."""
        for bundle in self._round.bundles(app):
            request = bundle[0].request
            if request.partition == self._asked_for and self._allows(demand, app, total_of(bundle), rooms):
                yield bundle
            if request.master:
                break

    def _rooms(self, leaf: str) -> Rooms:
        """Return what is left below the limits, and if that matters, below the guarantee."""
        partition = self._partition
        unlimited = (
            self._ignore_limits or not self._quotas.limits or self._quotas.may_only_borrow(leaf, partition)
        )
        headroom = {} if unlimited else self._round.headroom(leaf, partition)
        return headroom, self._due(leaf)

    def _due(self, leaf: str) -> Mapping[str, int] | None:
        if not self._within_guarantee:
            return None
        used = self._cluster.queue_usage(leaf, self._partition).used
        guarantee = self._queues.quota(leaf, self._partition).guarantee
        return {name: amount - used[name] for name, amount in guarantee.items()}

    def _allows(self, demand: Demand, app: App, size: Resource, rooms: Rooms) -> bool:
        """Say whether a start is within the rooms of its leaf and, unless it borrows, its user's limit."""
        headroom, due = rooms
        if due is not None and not is_within(size, due):
            return False
        if any(amount > headroom.get(name, amount) for name, amount in size.items()):
            return False
        return self._asked_for != self._partition or demand.user_may_add(app.user, self._partition, size)
