"""Works out how much of each saved hold its claimant still needs.

A host does not report that it has used a hold. So the engine saves the claimants' containers on each held
node, the *residents*, and takes any other container of theirs that it finds there to have used it.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence, Set

import attrs

from giveway._cluster.cluster import ClusterView
from giveway._model.entities import Container, Request, lineage
from giveway._model.resource import NOTHING, Resource
from giveway._model.state import MOVE, ClaimKey, Hold
from giveway._round.state import RoundState
from giveway._round.wants import passes_limit
from giveway._steps.preemption import Preemption
from giveway._steps.preemptions import Preemptions


@attrs.define(eq=False)
class _Arrival:
    """A container that is new on a held node, and how much of it has not been matched with a hold yet."""

    app: str
    unmatched: Resource


class HoldShrinker:
    """Shrinks the saved holds, which it must be given oldest first. A new container uses up one hold only."""

    def __init__(self, state: RoundState, residents: Mapping[str, Sequence[str]]) -> None:
        self._cluster = state.cluster
        self._fit = state.fit
        self._residents = residents
        self._arrivals: dict[str, list[_Arrival]] = {}  # by node
        self._kept: Counter[tuple[str, str]] = Counter()  # by app and request

    def still_needed(self, holds: Iterable[Hold], claimants: Sequence[str]) -> tuple[Hold, ...]:
        """Return the holds less what has been used, and less what is no longer asked for."""
        shrunk = (self._shrunk(hold, claimants) for hold in holds)
        return tuple(hold for hold in shrunk if hold.count and hold.size)

    def _shrunk(self, hold: Hold, claimants: Sequence[str]) -> Hold:
        if hold.app is None:
            return self._for_any(hold, claimants)
        return (
            self._for_replacement(hold, hold.app)
            if hold.request is None
            else self._for_request(hold, hold.app)
        )

    def _for_replacement(self, hold: Hold, app: str) -> Hold:
        """Give the hold of a container that has moved to its replacement, if that is asked for by now."""
        if self._used_up(hold):
            return attrs.evolve(hold, count=0)
        node = self._cluster.nodes[hold.node]
        for request in self._cluster.apps[app].requests if app in self._cluster.asking else ():
            is_open = request.size == hold.size and request.count > self._kept[app, request.id]
            if is_open and self._fit.refusal(app, request, node) is None:
                self._kept[app, request.id] += 1
                return attrs.evolve(hold, request=request.id)
        return hold

    def _used_up(self, hold: Hold) -> int:
        """Count the containers of a hold for one app that have started, and match those with it."""
        arrivals = self._arrivals_on(hold.node)
        matching = [each for each in arrivals if each.app == hold.app and each.unmatched == hold.size]
        for arrival in matching[: hold.count]:
            arrivals.remove(arrival)
        return min(len(matching), hold.count)

    def _for_request(self, hold: Hold, app: str) -> Hold:
        request = request_of(self._cluster, hold)
        if request is None:
            return attrs.evolve(hold, count=0)
        count = min(hold.count - self._used_up(hold), request.count - self._kept[app, request.id])
        self._kept[app, request.id] += count
        return hold if count == hold.count else attrs.evolve(hold, count=count)

    def _for_any(self, hold: Hold, claimants: Sequence[str]) -> Hold:
        size = hold.size
        for arrival in self._arrivals_on(hold.node):
            if arrival.app in claimants:
                used = size & arrival.unmatched
                arrival.unmatched -= used
                size -= used
        return hold if size is hold.size else attrs.evolve(hold, size=size)

    def _arrivals_on(self, node: str) -> list[_Arrival]:
        if node not in self._arrivals:
            known = set(self._residents.get(node, ()))
            new = [
                each
                for each in self._cluster.containers_on(node)
                if each.id not in known and not each.reserved
            ]
            self._arrivals[node] = [_Arrival(each.app, each.size) for each in sorted(new, key=_id_of)]
        return self._arrivals[node]


def request_of(cluster: ClusterView, hold: Hold) -> Request | None:
    """Return the request that a hold is for, if its app still makes it."""
    app = cluster.asking.get(hold.app or "")
    if app is None:
        return None
    for request in app.requests:
        if request.id == hold.request and request.size == hold.size and request.count:
            return request
    return None


def is_limited(state: RoundState, holds: Sequence[Hold]) -> bool:
    """Say whether a limit leaves too little for the holds of one app, so that idle room cannot serve it."""
    total = Resource.sum(hold.size * hold.count for hold in holds)
    return passes_limit(state, holds[0].app or "", state.ledger.nodes[holds[0].node].partition, total)


def held_under_limits(preemptions: Preemptions) -> dict[tuple[str, str], Resource]:
    """Return, by queue and partition, how much of its limit is kept for claimants that wait for the rest.

    Victims may exit one by one. If their replacements could start on idle room, the limit would be full
    again. The part of a container that has moved is kept until its replacement starts.
    """
    state, held = preemptions.state, dict[tuple[str, str], Resource]()
    for preemption in (*preemptions.active, *preemptions.unrenewed):
        if not preemption.has_places:
            continue
        holds = [hold for hold in preemption.holds if state.room.promised[hold.app or "", hold.request]]
        holds = [hold for hold in holds if hold.app in state.ledger.apps]
        if not holds or not (preemption.claim.kind == MOVE or is_limited(state, holds)):
            continue
        total = Resource.sum(hold.size * hold.count for hold in holds)
        partition = state.ledger.nodes[holds[0].node].partition
        for queue in lineage(state.ledger.apps[holds[0].app or ""].queue):
            leaving = Resource.sum(mark.size for mark in preemption.marks if queue in lineage(mark.queue))
            held[queue, partition] = held.get((queue, partition), NOTHING) + total.beyond(leaving)
    return held


def residents(cluster: ClusterView, preemptions: Iterable[Preemption]) -> dict[str, tuple[str, ...]]:
    """List, for each node with a hold, the containers that already run there and belong to a claimant."""
    apps_by_node: defaultdict[str, set[str]] = defaultdict(set)  # of the holds for one app
    nodes_by_claim: defaultdict[ClaimKey, set[str]] = defaultdict(set)  # of the holds for any claimant
    for preemption in preemptions:
        for hold in preemption.all_holds:
            if hold.app is None:
                nodes_by_claim[preemption.claim].add(hold.node)
            else:
                apps_by_node[hold.node].add(hold.app)
    found: defaultdict[str, set[str]] = defaultdict(set)

    def collect(node: str, apps: Set[str]) -> None:
        for container in cluster.containers_on(node):
            if container.app in apps and not container.reserved:
                found[node].add(container.id)

    for node, apps in apps_by_node.items():
        collect(node, apps)
    for claim, nodes in nodes_by_claim.items():
        claimants = frozenset(claim.claimants)
        for node in nodes:
            collect(node, claimants)
    return {node: tuple(sorted(found[node])) for node in sorted(found)}


def _id_of(container: Container) -> str:
    return container.id
