"""Fair's own selector: the first node on which enough may go, and no master if that can be helped."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import takewhile

import attrs

from giveway import Container, Node, Reason, Resource
from giveway.plugin import Claim, Pick, Round, Trial, Want
from giveway_fair._settings import Settings
from giveway_fair._shares import NOTHING


def node_by_node(settings: Settings) -> Callable[[Round, Claim], Iterable[Pick]]:
    return lambda round, claim: _Search(round, claim, settings).picks()


@attrs.define
class _Prospects:
    """The nodes still worth a look for one size. Picks only take, so a node that fails is dropped."""

    candidates: Mapping[str, Sequence[Container]]
    roomy: dict[str, Node]
    untried: dict[str, Node]
    needing_masters: dict[str, Node] = attrs.Factory(dict)


class _Search:
    def __init__(self, round: Round, claim: Claim, settings: Settings) -> None:
        self._round = round
        self._cluster = round.cluster
        self._claim = claim
        self._settings = settings
        self._losers = {app for source in claim.sources for app in source.apps}
        self._prospects: dict[object, _Prospects] = {}
        self._lines: dict[str, list[Container]] = {}  # by node: those still there, in the order of taking
        self._reservations: defaultdict[str, list[Container]] = defaultdict(list)
        for reservation in self._cluster.reservations.values():
            self._reservations[reservation.node].append(reservation)
        self._earmarked: defaultdict[str, Resource] = defaultdict(Resource)
        for victim in () if settings.reuse_surplus else round.taken:
            self._earmarked[victim.node] += NOTHING if victim.reserved else victim.size

    def picks(self) -> Iterator[Pick]:
        for want, trial in self._round.make_room(self._claim, self._find):
            facts = {"size": want.request.size, "app": want.app}
            reason = Reason("makes-room", "it makes room for {size} of the starved app {app!r}", facts)
            yield Pick(trial.victims, reason, trial.places, claimant=want.app)
            for victim in trial.victims:
                self._earmarked[victim.node] += victim.size
                self._note_surplus(victim.node)
                if line := self._lines.get(victim.node):
                    line[:] = [container for container in line if container is not victim]
            for place in () if trial.victims else trial.places:
                self._earmarked[place.node] += place.request.size * place.count

    def _find(self, trial: Trial, want: Want) -> Trial | None:
        prospects, request = self._prospects_for(want), want.request
        preferred = self._preferred(want) if request.nodes or request.racks else []
        best: tuple[int, Trial] | None = None
        for pool in (
            prospects.roomy,
            {node.id: node for node in preferred},
            prospects.untried,
            prospects.needing_masters,
        ):
            tried, fewest_possible = [], int(pool is prospects.needing_masters)
            for node in pool.values():
                if best is not None and best[0] <= fewest_possible:
                    break
                if not request.size.fits(node.capacity):
                    tried.append((node, 0))
                    continue
                if self._is_closed(want, node):
                    continue
                line = () if pool is prospects.roomy else self._line_on(node.id, prospects)
                found = self._clear(trial, want, node, line)
                masters = sum(victim.master for victim in found.victims[len(trial.victims) :]) if found else 0
                if found and (best is None or masters < best[0]):
                    best = masters, found
                if not found or (masters and pool is prospects.untried):
                    tried.append((node, masters))
            if not trial.places:  # what fails on top of a gang's other members might not fail alone
                for node, masters in tried:
                    del pool[node.id]
                    if masters:
                        prospects.needing_masters[node.id] = node
        return best[1] if best else None

    def _line_on(self, node: str, prospects: _Prospects) -> Sequence[Container]:
        if node not in prospects.candidates:
            return ()
        if node not in self._lines:
            left = [
                container for container in prospects.candidates[node] if container not in self._round.taken
            ]
            self._lines[node] = sorted(left, key=lambda c: (c.master, c.priority, -c.started, c.id))
        return self._lines[node]

    def _clear(self, trial: Trial, want: Want, node: Node, line: Sequence[Container]) -> Trial | None:
        """Add eligible containers until the size fits; by Hadoop's reckoning, even those that do not help."""
        size = want.request.size
        exact = self._settings.reuse_surplus or self._claim.confined or self._cluster.apps[want.app].gang > 1
        room = self._room(trial, node.id, exact=exact)
        if not exact and size.fits(room):
            room &= trial.room(node.id)
        if not _could_fit(size, room, line):
            return None
        handicap, branch = trial.room(node.id) - room, trial.branch()
        for container in line:
            if size.fits(room):
                break
            is_of_use = not exact or container.size.helps(size.beyond(room))
            if is_of_use and container.app != want.app and branch.add(container) is None:
                room = branch.room(node.id) - handicap
        if not size.fits(room):
            return None
        # Hadoop's reckoning can count free room twice; then the victims stand, but no place can be promised.
        branch.place(
            Want(
                want.app, want.request, size.times_in(room, want.count if exact or not branch.victims else 1)
            ),
            node.id,
        )
        return branch

    def _room(self, trial: Trial, node: str, *, exact: bool) -> Resource:
        reserved = (
            Resource.sum(each.size for each in self._reservations[node])
            if node in self._reservations
            else NOTHING
        )
        if exact:
            return trial.room(node) - reserved
        return (self._cluster.free(node) - reserved - self._earmarked[node]).positive()

    def _is_closed(self, want: Want, node: Node) -> bool:
        if self._settings.avoid_reserved_nodes and any(
            each.app != want.app for each in self._reservations.get(node.id, ())
        ):
            return True
        return self._round.refusal(want.app, want.request, node.id) is not None

    def _prospects_for(self, want: Want) -> _Prospects:
        size, partition = want.request.size, want.request.partition
        key = size, partition, want.app in self._losers and want.app
        if key not in self._prospects:
            candidates, nodes = self._round.candidates(want.request), self._cluster.nodes
            roomy = takewhile(lambda name: size.fits(self._round.room_later(name)), candidates)
            self._prospects[key] = _Prospects(
                candidates,
                {name: nodes[name] for name in sorted(roomy)},
                {name: nodes[name] for name in sorted(candidates)},
            )
        return self._prospects[key]

    def _note_surplus(self, node: str) -> None:
        if self._settings.reuse_surplus:
            for prospects in self._prospects.values():
                prospects.roomy[node] = self._cluster.nodes[node]

    def _preferred(self, want: Want) -> list[Node]:
        request, nodes = want.request, self._cluster.nodes
        named = [nodes[name] for name in request.nodes if name in nodes]
        in_racks = [node for node in nodes.values() if node.rack in request.racks] if request.racks else []
        return named + sorted(in_racks, key=lambda node: node.id)


def _could_fit(size: Resource, room: Resource, line: Sequence[Container]) -> bool:
    if line and size.fits(room + line[0].size):  # most often the first is enough
        return True
    return size.fits(room + Resource.sum([container.size for container in line]))
