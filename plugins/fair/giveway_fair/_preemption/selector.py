"""The selector that `fair` uses unless the policy lists another.

For each container that is owed, it takes the first node on which enough may be preempted without a master. If
every node needs a master, it takes the node that needs the fewest.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import takewhile

import attrs

from giveway import Container, Node, Reason, Resource
from giveway.plugin import Claim, Pick, Round, Trial, Want
from giveway_fair._settings import Settings
from giveway_fair._shares.partition import NOTHING


def node_by_node(settings: Settings) -> Callable[[Round, Claim], Iterable[Pick]]:
    """Return the selector to put in a claim."""
    return lambda round, claim: _Search(round, claim, settings).picks()


_TOGETHER = 16  # containers of one app to a pick, since a later victim may make an earlier one needless


@attrs.define
class _NodePools:
    """The nodes that are still worth trying for one size.

    Picks only use up candidates, so a node that has failed once is dropped.
    """

    candidates: Mapping[str, Sequence[Container]]
    with_room: dict[str, Node]
    untried: dict[str, Node]
    needing_masters: dict[str, Node] = attrs.Factory(dict)
    reopened: int = 0  # how many of the nodes that the engine has reopened have been put back

    def copy(self) -> "_NodePools":
        pools = self.with_room.copy(), self.untried.copy(), self.needing_masters.copy()
        return _NodePools(self.candidates, *pools, self.reopened)


class _Search:
    """The search for the victims of one claim."""

    def __init__(self, round: Round, claim: Claim, settings: Settings) -> None:
        self._round = round
        self._cluster = round.cluster
        self._claim = claim
        self._settings = settings
        self._follows_laws = claim.sharing is not None
        self._source_apps = {app for source in claim.sources for app in source.apps}
        self._pools: dict[object, _NodePools] = {}
        self._pools_of_gang: dict[object, _NodePools] = {}  # of the one whose members are being found
        self._victim_order: dict[str, list[Container]] = {}  # by node, without those taken
        self._reservations: defaultdict[str, list[Container]] = defaultdict(list)
        for reservation in self._cluster.reservations.values():
            self._reservations[reservation.node].append(reservation)
        # By node: the room that earlier picks have spoken for. Only Hadoop's count of room uses it.
        self._promised: defaultdict[str, Resource] = defaultdict(Resource)
        if not settings.reuse_surplus:
            for victim in round.taken:
                if not victim.reserved:
                    self._promised[victim.node] += victim.size

    def picks(self) -> Iterator[Pick]:
        """Yield the picks, and note after each what it has used up."""
        round, claim = self._round, self._claim
        if self._follows_laws:
            trials = round.make_room(claim, self._find, together=_TOGETHER, rank=_victim_rank)
        else:
            trials = round.make_room(claim, self._find)
        for want, trial in trials:
            facts = {"size": want.request.size, "app": want.app}
            reason = Reason("makes-room", "it makes room for {size} of the starved app {app!r}", facts)
            yield Pick(trial.victims, reason, trial.places, claimant=want.app)
            for victim in trial.victims:
                self._promised[victim.node] += victim.size
                self._note_surplus(victim.node)
                if candidates := self._victim_order.get(victim.node):
                    candidates[:] = [container for container in candidates if container is not victim]
            if not trial.victims:
                for place in trial.places:
                    self._promised[place.node] += place.request.size * place.count

    def _find(self, trial: Trial, want: Want) -> Trial | None:
        """Return a branch of the trial with room for the want, or None."""
        found = self._find_in_pools(trial, want)
        while self._follows_laws and (found is None or _count_masters(trial, found)) and _reopen_some(trial):
            found = self._find_in_pools(trial, want)
        return found

    def _find_in_pools(self, trial: Trial, want: Want) -> Trial | None:
        """Return a branch of the trial with room for the want, using the fewest masters, or None."""
        pools, request = self._pools_for(trial, want), want.request
        preferred = self._preferred(want) if request.nodes or request.racks else []
        best: Trial | None = None
        best_masters = 0
        for pool in (
            pools.with_room,
            {node.id: node for node in preferred},
            pools.untried,
            pools.needing_masters,
        ):
            to_drop, fewest_possible = [], int(pool is pools.needing_masters)
            for node in pool.values():
                if best is not None and best_masters <= fewest_possible:
                    break
                if not request.size.fits(node.capacity):
                    to_drop.append((node, 0))
                    continue
                if self._is_excluded(want, node):
                    continue
                if self._follows_laws and node.id not in self._reservations:
                    found = _lawful_room_on(trial, want, node.id, with_victims=pool is not pools.with_room)
                else:
                    candidates = () if pool is pools.with_room else self._candidates_on(node.id, pools)
                    found = self._make_room_on(trial, want, node, candidates)
                if not found:
                    to_drop.append((node, 0))
                    continue
                masters = _count_masters(trial, found)
                if best is None or masters < best_masters:
                    best, best_masters = found, masters
                if masters and pool is pools.untried:
                    to_drop.append((node, masters))
            if not trial.places or self._follows_laws:
                for node, masters in to_drop:
                    del pool[node.id]
                    if masters:
                        pools.needing_masters[node.id] = node
        return best

    def _candidates_on(self, node: str, pools: _NodePools) -> Sequence[Container]:
        """Return a node's candidates in the order of taking."""
        if node not in pools.candidates:
            return ()
        if node not in self._victim_order:
            left = [container for container in pools.candidates[node] if container not in self._round.taken]
            self._victim_order[node] = sorted(left, key=_victim_rank)
        return self._victim_order[node]

    def _make_room_on(
        self, trial: Trial, want: Want, node: Node, candidates: Sequence[Container]
    ) -> Trial | None:
        """Return a branch with enough of these candidates added for the want to fit, or None.

        Where room is counted as in Hadoop, even a candidate that frees nothing useful is added.
        """
        size = want.request.size
        exact = self._settings.reuse_surplus or self._claim.confined or self._cluster.apps[want.app].gang > 1
        room = self._room(trial, node.id, exact=exact)
        if not exact and size.fits(room):
            room &= trial.room(node.id)
        if not _could_fit(size, room, candidates):
            return None
        uncounted, branch = trial.room(node.id) - room, trial.branch()
        for container in candidates:
            if size.fits(room):
                break
            is_useful = not exact or container.size.helps(size.beyond(room))
            if is_useful and container.app != want.app and branch.add(container) is None:
                room = branch.room(node.id) - uncounted
        if not size.fits(room):
            return None
        # Hadoop can count free room twice. The victims are then kept, but nothing is placed.
        most = want.count if exact or not branch.victims else 1
        branch.place(Want(want.app, want.request, size.times_in(room, most)), node.id)
        return branch

    def _room(self, trial: Trial, node: str, *, exact: bool) -> Resource:
        """Return a node's unreserved room. Unless `exact`, count as Hadoop does: only what is free now."""
        reserved = NOTHING
        if node in self._reservations:
            reserved = Resource.sum(each.size for each in self._reservations[node])
        if exact:
            return trial.room(node) - reserved
        return (self._cluster.free(node) - reserved - self._promised[node]).positive()

    def _is_excluded(self, want: Want, node: Node) -> bool:
        """Say whether a want may not use a node, however much room is made there."""
        if self._settings.avoid_reserved_nodes and any(
            each.app != want.app for each in self._reservations.get(node.id, ())
        ):
            return True
        return self._round.refusal(want.app, want.request, node.id) is not None

    def _pools_for(self, trial: Trial, want: Want) -> _NodePools:
        """Return the pools for a want's size. An app that is itself a source gets its own."""
        size, partition, nodes = want.request.size, want.request.partition, self._cluster.nodes
        shortlist = trial.shortlist if self._follows_laws else None
        key = size, partition, want.app in self._source_apps and want.app, shortlist
        if key not in self._pools:
            candidates = self._round.candidates(want.request)
            with_room = takewhile(lambda name: size.fits(self._round.room_later(name)), candidates)
            self._pools[key] = _NodePools(
                candidates,
                {name: nodes[name] for name in sorted(with_room)},
                {name: nodes[name] for name in sorted(candidates if shortlist is None else shortlist)},
            )
        pools = self._pools[key]
        if not trial.places:
            self._pools_of_gang.clear()
        elif self._follows_laws and self._cluster.apps[want.app].gang > 1:
            # What fails on top of a gang's other members might not fail alone.
            if key not in self._pools_of_gang:
                self._pools_of_gang[key] = pools.copy()
            pools = self._pools_of_gang[key]
        if self._follows_laws:
            for name in trial.reopened[pools.reopened :]:
                pools.with_room[name] = nodes[name]
                if name in pools.candidates or shortlist is not None:
                    pools.untried[name] = nodes[name]
            pools.reopened = len(trial.reopened)
        return pools

    def _note_surplus(self, node: str) -> None:
        """Put a node back among those with room, since its victims may free more than was needed."""
        if self._settings.reuse_surplus:
            for pools in self._pools.values():
                pools.with_room[node] = self._cluster.nodes[node]

    def _preferred(self, want: Want) -> list[Node]:
        """Return the nodes that a request names, and then the nodes of its racks."""
        request, nodes = want.request, self._cluster.nodes
        named = [nodes[name] for name in request.nodes if name in nodes]
        in_racks = [node for node in nodes.values() if node.rack in request.racks] if request.racks else []
        return named + sorted(in_racks, key=lambda node: node.id)


def _count_masters(trial: Trial, found: Trial) -> int:
    return sum(victim.master for victim in found.victims[len(trial.victims) :])


def _reopen_some(trial: Trial) -> bool:
    """Have the engine reopen a few nodes that failed for other wants, and say whether it did."""
    return sum(trial.reopen() for _ in range(8)) > 0


def _victim_rank(container: Container) -> tuple[bool, int, float, str]:
    """Put masters last. Otherwise the lowest priority comes first, and then the newest."""
    return container.master, container.priority, -container.started, container.id


def _lawful_room_on(trial: Trial, want: Want, node: str, *, with_victims: bool) -> Trial | None:
    """Return a branch with the first set of victims that the engine allows, and with places on the node."""
    if not with_victims and not want.request.size.fits(trial.room(node)):
        return None
    found = next(trial.victim_sets(node, trial.candidates(node) if with_victims else ()), None)
    return found if found and found.place(want, node) else None


def _could_fit(size: Resource, room: Resource, candidates: Sequence[Container]) -> bool:
    """Say whether a size would fit if all the candidates went."""
    if candidates and size.fits(room + candidates[0].size):  # most often the first is enough
        return True
    return size.fits(room + Resource.sum([container.size for container in candidates]))
