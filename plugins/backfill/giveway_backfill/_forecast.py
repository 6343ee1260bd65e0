"""When room on a node will be free, if nothing else starts there and each app keeps to its duration."""

import math
from operator import itemgetter

from giveway import Resource
from giveway.plugin import Round

_END = itemgetter(0)


class Forecast:
    """The room that is free on one node now, and the containers that will add to it."""

    def __init__(self, round: Round, node: str) -> None:
        self.room = round.room(node)
        self._now = now = round.now
        self._ends: list[tuple[float, Resource]] = []  # the soonest first
        self._unknown: list[Resource] = []  # of those that have no duration, or have outrun it
        apps, victims = round.cluster.apps, round.marks
        for each in round.cluster.containers_on(node):
            if each.reserved or each.id in victims:  # a victim's room goes to its claimant
                continue
            end = each.stopping
            if end is None and (duration := apps[each.app].duration) is not None:
                end = each.started + duration
            if end is not None and now < end < math.inf:
                self._ends.append((end, each.size))
            else:
                self._unknown.append(each.size)
        self._ends.sort(key=_END)

    def free_at(self, size: Resource) -> float:
        """Return when a size will surely be free, or infinity if that is not known."""
        return self._first_fit(size, self.room, otherwise=math.inf)

    def not_free_before(self, size: Resource) -> float:
        """Return when a size would be free if all that has no known end were to end now."""
        return self._first_fit(size, self.room + Resource.sum(self._unknown), otherwise=self._now)

    def _first_fit(self, size: Resource, room: Resource, otherwise: float) -> float:
        if size.fits(room):
            return self._now
        for end, freed in self._ends:
            room += freed
            if size.fits(room):
                return end
        return otherwise
