"""Apps that are too large for their queue's share take turns. This is an exception to law 1.

No weight helps such an app, since it is never within a share. So it may take the room of another that is too
large, once the other's queue has a much higher load. The loser is not within its share either, and so cannot
claim the room back until its own turn comes.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from giveway import App, Container, Reason, Resource, Setting
from giveway.plugin import Claim, Round, Sharing, Source, Taken, Want
from giveway_decay._history import total_of
from giveway_decay._selector import first_that_fits
from giveway_decay._standings import Standings, time_until

# A turn comes when the holder's load is so many times the claimant's. Two equal queues that fill the cluster
# then change places at 1.4 and 0.6 times their shares, which is every 1.2 half-lives.
_LEAD = 1.5
_ROUNDING = 1 + 1e-9


class Rival(NamedTuple):
    """A leaf that could give way in `wait` seconds. Its ancestor `queue` is a sibling of the claimant's."""

    leaf: str
    queue: str
    apps: Sequence[str]
    wait: float


class Turn(NamedTuple):
    """An app that waits for its turn, with the least that it needs in order to run."""

    app: App
    wants: Sequence[Want]
    rivals: Sequence[Rival]


class Turns:
    """The turns of one partition. `takes_turns` says whether a leaf has a part in them."""

    def __init__(
        self, round: Round, standings: Standings, half_life: float, takes_turns: Callable[[str], bool]
    ) -> None:
        self._round = round
        self._cluster = round.cluster
        self._standings = standings.of
        self._partition = standings.partition
        self._total = total_of(round, standings.partition)
        self._half_life = half_life
        self._takes_turns = takes_turns
        self._holders: dict[str, Sequence[str]] | None = None

    def waiting(self) -> Iterator[Turn]:
        """Yield the next app of each leaf that waits for a turn, beginning with the lowest load."""
        standings, usage_of = self._standings, self._cluster.queue_usage
        leaves = [
            leaf
            for leaf in self._cluster.asking_by_leaf
            if leaf in standings
            and standings[leaf].part < standings[leaf].share
            and self._is_too_large(leaf, usage_of(leaf, self._partition).asked)
            and self._takes_turns(leaf)
        ]
        for leaf in sorted(leaves, key=self._loads_down_to):
            if (wants := self._next_wants(leaf)) and (rivals := list(self._rivals_of(leaf))):
                yield Turn(self._cluster.apps[wants[0].app], wants, rivals)

    def claim(self, turn: Turn) -> Claim | None:
        """Return the claim of an app whose turn has come, unless idle room will do."""
        round, leaf = self._round, turn.app.queue
        due = sorted((rival for rival in turn.rivals if not rival.wait), key=self._highest_load_first)
        if not due or self._fits_idle_room(turn.wants):
            return None

        def rule(container: Container, taken: Taken) -> Reason | None:
            return self._refusal(leaf, container, taken)

        sources = [Source(rival.apps, reason=self._reason_to_lose(rival)) for rival in due]
        sharing = Sharing(wants=turn.wants, due=lambda *_: self._total, floor=lambda *_: {}, rule=rule)
        # A selector that does not look at nodes cannot tell whether its victims make room below a limit.
        wants = turn.wants if len(round.split_by_limit(turn.wants)) == 1 else ()
        return Claim("decay.turn", wants, sources, rule=rule, selector=first_that_fits, sharing=sharing)

    def _next_wants(self, leaf: str) -> Sequence[Want]:
        """Return what a leaf's first app that could ever start needs, if that is more than its share."""
        round, partition = self._round, self._partition
        for app in self._cluster.asking_by_leaf[leaf]:
            bundle = next(iter(round.bundles(app)), None)
            if not bundle or any(want.request.partition != partition for want in bundle):
                continue
            if not self._is_too_large(leaf, _size_of(bundle)):
                break
            limit = round.queues.quota(leaf, partition).limit
            possible = {want.request.id for want in round.wants(app, partition, self._total, limit)}
            if all(want.request.id in possible for want in bundle):
                return bundle
        return ()

    def _rivals_of(self, claimant: str) -> Iterator[Rival]:
        """Yield the leaves that hold what is too large, below queues that are above their shares."""
        standings = self._standings
        for leaf, apps in self._large_holders().items():
            own, theirs = self._unshared(claimant, leaf), self._unshared(leaf, claimant)
            is_below = all(standings[queue].part < standings[queue].share for queue in own)
            if own and is_below and all(standings[queue].part > standings[queue].share for queue in theirs):
                holder, waiter = standings[theirs[-1]], standings[own[-1]]
                is_due = holder.load >= _LEAD * waiter.load
                wait = 0 if is_due else time_until(holder, waiter, _LEAD, self._half_life)
                if wait < math.inf:
                    yield Rival(leaf, theirs[-1], apps, wait)

    def _large_holders(self) -> dict[str, Sequence[str]]:
        """Return the apps that run with more than their leaf's share, by leaf, where those could give way."""
        if self._holders is None:
            self._holders = {}
            for leaf in self._round.queues.leaves:
                standing = self._standings.get(leaf)
                if standing and standing.part > standing.share and self._takes_turns(leaf):
                    apps = sorted(app.id for app in self._cluster.apps_in(leaf) if self._runs_too_large(app))
                    if apps and not self._would_claim_back(leaf):
                        self._holders[leaf] = apps
        return self._holders

    def _runs_too_large(self, app: App) -> bool:
        """Say whether an app has a gang or a container that is too large for its leaf's share."""
        if app.id not in self._cluster.holding:
            return False
        if not self._is_too_large(app.queue, self._cluster.app_usage(app.id, self._partition).used):
            return False
        sizes = [each.size for each in self._cluster.containers_of(app.id) if not each.reserved]
        sizes.sort(key=lambda size: (size.dominant_share(self._total), sorted(size.items())))
        return self._is_too_large(app.queue, Resource.sum(sizes[: app.gang]) | sizes[-1])

    def _would_claim_back(self, leaf: str) -> bool:
        """Say whether a leaf waits with something small, for which it would be owed room after a turn."""
        return any(
            bundle[0].request.partition == self._partition and not self._is_too_large(leaf, _size_of(bundle))
            for app in self._cluster.asking_by_leaf.get(leaf, ())
            for bundle in self._round.bundles(app)
        )

    def _refusal(self, claimant: str, container: Container, taken: Taken) -> Reason | None:
        """Return why a container may not go for the turn of a leaf, or None if it may."""
        app, partition = self._cluster.app_of(container), self._partition
        if app.gang < 2 and not self._is_too_large(app.queue, container.size):
            return Reason("floor", "{container!r} is too small to take turns", {"container": container.id})
        lost = container.size
        if app.gang > 1 or container.master:  # all the rest may die with it
            lost = self._cluster.app_usage(app.id, partition).used - taken.app_usage(app.id, partition).used
        for queue in self._unshared(app.queue, claimant):
            guarantee = self._round.queues.quota(queue, partition).guarantee
            used = self._cluster.queue_usage(queue, partition).used - taken.queue_usage(queue, partition).used
            if any(used[name] - amount < guarantee.get(name, 0) for name, amount in lost.items()):
                template = "a turn would take {queue} below its guarantee"
                setting = Setting("guarantee", queue=queue, partition=partition)
                return Reason("floor", template, {"queue": queue}, (setting,))
        return None

    def _reason_to_lose(self, rival: Rival) -> Reason:
        settings = (
            Setting("turns", "decay", rival.leaf, worth_trying=False),
            Setting("half_life", "decay", worth_trying=self._half_life * 10),
        )
        return Reason("turn-is-over", "the turn of {queue} is over", {"queue": rival.queue}, settings)

    def _fits_idle_room(self, wants: Sequence[Want]) -> bool:
        round = self._round
        if len(round.split_by_limit(wants)) > 1:
            return False
        nodes = sorted(self._cluster.nodes_in(self._partition), key=lambda node: node.id)
        return round.seat(wants, nodes) is not None

    def _is_too_large(self, leaf: str, size: Resource) -> bool:
        return size.dominant_share(self._total) > self._standings[leaf].share * _ROUNDING

    def _unshared(self, leaf: str, other: str) -> Sequence[str]:
        """Return a leaf and those of its ancestors that are not also the other's, upwards."""
        lineage = self._round.queues.lineage
        return [queue for queue in lineage(leaf) if queue not in lineage(other)]

    def _loads_down_to(self, leaf: str) -> list[tuple[float, str]]:
        lineage = self._round.queues.lineage(leaf)[:-1]
        return [(self._standings[queue].load, queue) for queue in reversed(lineage)]

    def _highest_load_first(self, rival: Rival) -> tuple[float, str]:
        return -self._standings[rival.queue].load, rival.leaf


def _size_of(bundle: Sequence[Want]) -> Resource:
    return Resource.sum([want.request.size * want.count for want in bundle])
