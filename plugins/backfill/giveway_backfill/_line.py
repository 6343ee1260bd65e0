"""The order in which apps get holds. It follows that of `capacity` and `fair`, which no plugin can see."""

import functools
import heapq
import math
from collections.abc import Collection, Iterator, Mapping, Sequence

from giveway import App, Resource
from giveway.plugin import Round
from giveway_backfill._admission import share_of
from giveway_backfill._records import Pass


class Line:
    """The apps that have waited since `latest` or longer, and that smaller ones could overtake.

    An app that was passed over stands where it would if it were submitted when its pass ends.
    """

    def __init__(self, round: Round, latest: float, passes: Mapping[str, Pass]) -> None:
        self._round = round
        self._latest = latest
        self._passes = passes
        self._is_large: dict[Resource, bool] = {}

    def apps_of(self, leaf: str) -> Iterator[App]:
        """Yield a leaf's apps, the first first."""
        fresh = self._fresh(self._round.cluster.asking_by_leaf[leaf])
        if not self._passes:
            return fresh
        asking = self._round.cluster.asking
        back = [
            asking[name]
            for name, each in self._passes.items()
            if asking[name].queue == leaf and each.at + each.seconds <= self._round.now
        ]
        back = sorted(filter(self._can_be_overtaken, back), key=self._rank)
        return heapq.merge(fresh, back, key=self._rank)

    def least_served_first(self, leaves: Collection[str], partition_of: Mapping[str, str]) -> list[str]:
        """Sort leaves by how well they are served, comparing each level of the tree from the top."""
        served = functools.cache(self._served)

        def key(leaf: str) -> list[tuple[float, str]]:
            path = reversed(self._round.queues.lineage(leaf)[:-1])
            return [(served(queue, partition_of[leaf]), queue) for queue in path]

        return sorted(leaves, key=key)

    def _fresh(self, apps: Sequence[App]) -> Iterator[App]:
        latest, lowest = self._latest, apps[-1].priority
        for app in apps:
            if app.submitted > latest:
                if app.priority == lowest:
                    return  # the rest are younger still
            elif self._can_be_overtaken(app) and app.id not in self._passes:
                yield app

    def _can_be_overtaken(self, app: App) -> bool:
        """Say whether anything that is asked for could start in room that is too small for an app."""
        if app.gang > 1:
            return True
        for request in app.requests:
            is_large = self._is_large.get(request.size)
            if is_large is None:
                sizes = self._round.cluster.sizes_asked_in("root")
                is_large = self._is_large[request.size] = not all(map(request.size.fits, sizes))
            if is_large and request.count:
                return True
        return False

    def _rank(self, app: App) -> tuple[int, float, str]:
        passed = self._passes.get(app.id)
        return -app.priority, passed.at + passed.seconds if passed else app.submitted, app.id

    def _served(self, queue: str, partition: str) -> float:
        """Return the part of its share that a queue uses. Weight factors scale what is beyond a guarantee."""
        round = self._round
        share, used = share_of(round, queue, partition), round.cluster.queue_usage(queue, partition).used
        if not share:
            return math.inf
        guaranteed = used & Resource(round.queues.quota(queue, partition).guarantee)
        beyond = (used - guaranteed).dominant_share(share)
        return guaranteed.dominant_share(share) + beyond / round.weight_factors.get(queue, 1)
