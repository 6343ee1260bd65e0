"""When room on a node will be free, if nothing else starts there and each app keeps to its duration."""

import math
from operator import itemgetter

from giveway import Container, Resource
from giveway.plugin import Round


def _end_of(round: Round, container: Container) -> float:
    """Return when a container should be gone. It is infinity without a duration, or once that has passed."""
    if container.stopping is not None:
        end = container.stopping
    elif (duration := round.cluster.app_of(container).duration) is not None:
        end = container.started + duration
    else:
        return math.inf
    return end if end > round.now else math.inf


class Forecast:
    """The room that is free on one node now, and the containers that will add to it."""

    def __init__(self, round: Round, node: str) -> None:
        self.room = round.room(node)
        self._now = round.now
        # A victim's room goes to its claimant.
        staying = (
            each
            for each in round.cluster.containers_on(node)
            if not each.reserved and each.id not in round.marks
        )
        self._ends = sorted(((_end_of(round, each), each.size) for each in staying), key=itemgetter(0))

    def free_at(self, size: Resource) -> float:
        """Return when a size will surely be free, or infinity if that is not known."""
        return self._first_fit(size, self.room, otherwise=math.inf)

    def not_free_before(self, size: Resource) -> float:
        """Return when a size would be free if all that has no known end were to end now."""
        unknown = Resource.sum(each for end, each in self._ends if end == math.inf)
        return self._first_fit(size, self.room + unknown, otherwise=self._now)

    def _first_fit(self, size: Resource, room: Resource, otherwise: float) -> float:
        if size.fits(room):
            return self._now
        for end, freed in self._ends:
            if end == math.inf:
                break
            room += freed
            if size.fits(room):
                return end
        return otherwise
