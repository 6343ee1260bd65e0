"""What a kill loses: a container's dominant share of the cluster, times the seconds of work to do again."""

import math
from collections.abc import Sequence

from giveway import App, Container, Resource
from giveway.plugin import Round, Taken

# A warned container counts for next to nothing, so that shifting costs do not restart the wait.
_ALREADY_WARNED = 1e-9


class Costs:
    def __init__(self, round: Round, wait: float, checkpoint_wait: float, label: str | None) -> None:
        self._round = round
        self._due = round.now + wait
        self._latest = self._due + checkpoint_wait
        self._label = label
        self._any_marked = bool(round.marks)
        self._total = Resource.sum(round.cluster.partitions.values()).only(round.dimensions)
        self._shares: dict[Resource, float] = {}
        self._apps: dict[str, tuple[float, float]] = {}

    def share(self, size: Resource) -> float:
        if size not in self._shares:
            self._shares[size] = size.dominant_share(self._total)
        return self._shares[size]

    def of(self, container: Container) -> float:
        """Return what a container would lose by itself, at the best time to kill it."""
        awaited = container.next_checkpoint
        loss = self._loss(
            container, awaited if awaited is not None and self._due < awaited <= self._latest else self._due
        )
        return loss * _ALREADY_WARNED if self._any_marked and self._round.is_warned(container) else loss

    def of_all(self, victims: Sequence[Container], taken: Taken) -> float:
        """A master costs all that is left of its app."""
        return sum(map(self.of, taken.dying_with(victims)))

    def best_time(self, victims: Sequence[Container]) -> tuple[float, float]:
        """Return when a pick, which dies whole, loses the least, and how much that is."""
        dying = self._round.taken.dying_with(victims)
        checkpoints = {c.next_checkpoint for c in dying if c.next_checkpoint is not None}
        times = [self._due, *sorted(time for time in checkpoints if self._due < time <= self._latest)]
        loss, time = min((sum([self._loss(c, time) for c in dying]), time) for time in times)
        return time, loss

    def _loss(self, container: Container, time: float) -> float:
        saved = container.started if container.checkpointed is None else container.checkpointed
        if container.next_checkpoint is not None and self._round.now <= container.next_checkpoint <= time:
            saved = container.next_checkpoint
        restart, scale = self._apps.get(container.app) or self._look_up(container.app)
        share = self._shares.get(container.size) or self.share(container.size)
        return share * ((time - saved + restart if time > saved else restart) * scale)

    def _look_up(self, name: str) -> tuple[float, float]:
        app = self._round.cluster.apps[name]
        self._apps[name] = app.restart, self._scale(app)
        return self._apps[name]

    def _scale(self, app: App) -> float:
        """A label is a tenant's text, so one that is no sensible number counts as 1."""
        try:
            scale = float(app.labels[self._label]) if self._label and self._label in app.labels else 1
        except ValueError:
            return 1
        return scale if math.isfinite(scale) and 0 <= scale <= 1e12 else 1
