"""One more container of a request, on top of a draft: where it may go, and which containers could help."""

from collections.abc import Iterable, Iterator

from giveway._model.entities import Container, Request
from giveway._model.resource import Resource
from giveway._model.start import Place
from giveway._search.limits import nodes_worth_trying, victims_below_limits
from giveway._search.search import Candidate, Search, Verdict
from giveway._victims.draft import Draft
from giveway._victims.goal import Goal, Missing
from giveway._victims.sharing import Claimant

Shortlist = frozenset[str] | None


class Target:
    """The container that a search is for. `base` is the draft that the search extends."""

    def __init__(
        self,
        search: Search,
        base: Draft,
        claimant: Claimant | None,
        app: str,
        request: Request,
        shortlist: Shortlist = None,
    ) -> None:
        self.search = search
        self.base = base
        self.claimant = claimant
        self.app = app
        self.request = request
        self.shortlist = shortlist
        self._goals: dict[str, Goal] = {}
        self._scarce: dict[str, frozenset[str]] = {}  # by node
        self.below_limits: list[Candidate] = []  # if a limit leaves too little

    def narrow_to_limits(self) -> None:
        """If a limit is in the way, shortlist a few nodes that are worth trying, and reopen those."""
        search, claimant = self.search, self.claimant
        if claimant and claimant.limits_left:
            any_node = next(iter(search.ledger.nodes_by_partition[claimant.partition]))
            if self.look_below_limits(self.goal(self.base, any_node), self.base):
                self.shortlist = nodes_worth_trying(
                    search, self.base, self.request, self.below_limits, self._could_serve
                )
                search.reopened += sorted(self.shortlist)

    def look_below_limits(self, goal: Goal, base: Draft) -> bool:
        """Say whether a limit leaves too little for a goal. If so, find candidates below it, on any node."""
        is_limited = bool(goal.limits and goal.missing(base).under_limits)
        found = victims_below_limits(self.search, base, goal, self.app) if is_limited else []
        self.below_limits = list(map(self.search.candidate, found))
        return is_limited

    def goal(self, draft: Draft, node: str, count: int = 1) -> Goal:
        """Return the goal of more containers on a node."""
        if draft.places is not self.base.places or count != 1:
            return Goal(draft, self.claimant, [Place(self.app, self.request, node, count)])
        if node not in self._goals:
            self._goals[node] = Goal(draft, self.claimant, [Place(self.app, self.request, node)])
        return self._goals[node]

    def room(self, draft: Draft, node: str) -> Resource:
        """Return a draft's room on a node, but no more than the claimant's limits leave."""
        room, claimant = draft.room_on(node), self.claimant
        if claimant is None or not claimant.limits_left:
            return room
        amounts, partition = dict(room), claimant.partition
        for queue, left in claimant.limits_left.items():
            freed = draft.freed_in(queue, partition)
            for name, amount in left.items():
                amounts[name] = min(amounts.get(name, 0), amount + freed[name] - draft.total[name])
        return Resource(amounts)

    def owed_of(self, draft: Draft, node: str, count: int) -> int:
        """Return how many of `count` more containers the claimant is owed on a node."""
        if self.goal(draft, node, count).is_owed(draft):
            return count
        low, high = 0, count - 1
        while low < high:
            middle = (low + high + 1) // 2
            if self.goal(draft, node, middle).is_owed(draft):
                low = middle
            else:
                high = middle - 1
        return low

    def scarce_on(self, node: str) -> frozenset[str]:
        """Return the dimensions in which a node has too little for the request and the draft's places."""
        scarce = self._scarce.get(node)
        if scarce is None:
            size, base = self.request.size, self.base
            if node in base.placed:
                size += base.placed[node]
            scarce = self._scarce[node] = frozenset(size.beyond(base.room.later(node)).keys())
        return scarce

    def can_use(self, node: str) -> bool:
        """Say whether the container may be placed on a node, if room is made there."""
        if self.shortlist is not None and not self.below_limits and node not in self.shortlist:
            return False
        return self.search.fit.refusal(self.app, self.request, self.search.ledger.nodes[node]) is None

    def of_any_priority(self, goal: Goal, nodes: Iterable[str], base: Draft) -> list[Container]:
        """Return the containers that could help a goal on some nodes, whatever their priority."""
        missing = goal.missing(base)
        found = {
            each.container.id: each.container
            for node in nodes
            for each in self.allowed(goal, missing, node, base)
        }
        return list(found.values())

    def allowed(self, goal: Goal, missing: Missing, node: str, base: Draft) -> Iterator[Candidate]:
        """Yield the candidates that help a goal on a node and may go. Park the node for the others."""
        search, claimant = self.search, self.claimant
        candidates = search.on_node(node)
        if self.below_limits:
            elsewhere = [each for each in self.below_limits if each.container.node not in goal.needs]
            candidates = sorted(candidates + elsewhere, key=lambda each: search.rank(each.container))
        for candidate in candidates:
            container = candidate.container
            if container in base.taken or container.app == self.app or container.id in search.vetoed:
                continue
            if not goal.helps(container, missing):
                continue
            verdict: Verdict = True
            if claimant and base.named == self.base.named:
                verdict = search.verdict(claimant, candidate.kind, goal.scarce_for(container), base.taken)
            if verdict is True:
                yield candidate
            else:
                verdict.add(container, node)

    def _could_serve(self, node: str) -> bool:
        """Say whether the request is owed on a node, and would fit it if all the candidates there went."""
        if (self.shortlist is not None and node not in self.shortlist) or not self.can_use(node):
            return False
        room = self.base.room_on(node)
        if self.request.size.fits(room):
            return True
        here = [each.container for each in self.search.on_node(node)]
        if not self.request.size.fits(room + Resource.sum(each.size for each in here)):
            return False
        apps = {
            each.app
            for each in self.of_any_priority(self.goal(self.base, node), [node], self.base)
            if each.node == node or each.master
        }
        return self.request.size.fits(room + Resource.sum(each.size for each in here if each.app in apps))
