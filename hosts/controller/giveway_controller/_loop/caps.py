"""The limits on killing: by round, by hour, and after a kill has failed."""

from collections.abc import Callable, Iterable
from typing import TypeVar

import attrs

from giveway import Cluster, Container, Reason
from giveway.plugin import Taken
from giveway_controller._loop.record import Record

T = TypeVar("T")


@attrs.frozen(kw_only=True)
class Caps:
    """One round's limits. `uid_of` gives the record's name for a container, by its id."""

    _cluster: Cluster
    _record: Record
    _now: float
    _per_round: int
    _per_hour: int
    _uid_of: Callable[[str], str]
    _too_large: dict[str, bool] = attrs.field(factory=dict, init=False)

    def rule(self, container: Container, taken: Taken) -> Reason | None:
        """Refuse a container that is passed over, or whose kill would break the hourly cap.

        Give this to the engine, so that nobody is warned in vain. A gang that is larger than the whole cap
        may go while any of the cap is left.
        """
        uid = self._uid_of(container.id)
        if self._record.passes_over(uid, self._now):
            return Reason("eviction-refused", "the eviction of {pod} has failed", {"pod": container.id})
        if uid not in self._record.evictions and self._exceeds_cap(container, taken):
            return Reason(
                "eviction-cap", "the cap of {cap} evictions an hour is reached", {"cap": self._per_hour}
            )
        return None

    def first(self, batches: Iterable[T], size_of: Callable[[T], int]) -> list[T]:
        """Return the first batches of kills that fit in a round. A larger one has a round to itself."""
        kept: list[T] = []
        left = self._per_round
        for batch in batches:
            left -= size_of(batch)
            if kept and left < 0:
                break
            kept.append(batch)
        return kept

    def _exceeds_cap(self, container: Container, taken: Taken) -> bool:
        counted = self._record.evictions
        left = self._per_hour - len(counted)
        if len(taken) < left:
            return False
        others = (each for each in taken if each.stopping is None and each.id != container.id)
        if self._is_too_large(container.app):
            members = self._cluster.containers_of(container.app)
            if left <= 0 and any(self._uid_of(each.id) in counted for each in members):
                return False  # its eviction was cut short, and the rest are of no use
            others = (each for each in others if each.app != container.app)
        return sum(self._uid_of(each.id) not in counted for each in others) >= left

    def _is_too_large(self, name: str) -> bool:
        """Say whether an app is a gang that could never go within the cap. A cap of 0 stops every kill."""
        if name not in self._too_large:
            app = self._cluster.apps[name]
            together = app.gang if app.elastic else sum(1 for _ in self._cluster.containers_of(name))
            self._too_large[name] = app.gang > 1 and 0 < self._per_hour < together
        return self._too_large[name]
