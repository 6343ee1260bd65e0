"""What a kill loses: a container's dominant share of the cluster, times the seconds of work to do again."""

import math
from collections.abc import Iterable, Sequence

from giveway import App, Container, Resource
from giveway.plugin import Round, Taken

# A warned container counts for next to nothing, so that shifting costs do not restart the wait.
_ALREADY_WARNED = 1e-9


class Costs:
    """Prices victims in seconds of the whole cluster.

    A kill is due after the claim's wait. It may be put off by up to `checkpoint_wait` to reach a checkpoint.
    """

    def __init__(self, round: Round, wait: float, checkpoint_wait: float, label: str | None) -> None:
        self._round = round
        self._due = round.now + wait
        self._latest = self._due + checkpoint_wait
        self._label = label
        self._any_marked = bool(round.marks)
        self._total = Resource.sum(round.cluster.partitions.values()).only(round.dimensions)
        self._shares: dict[Resource, float] = {}
        self._known: dict[str, float] = {}  # by container
        self._gangs: dict[str, float] = {}
        self._apps: dict[str, tuple[float, float]] = {}

    def share(self, size: Resource) -> float:
        """Return a size's dominant share of the cluster."""
        if size not in self._shares:
            self._shares[size] = size.dominant_share(self._total)
        return self._shares[size]

    def of(self, container: Container) -> float:
        """Return what a container would lose by itself, at the best time to kill it."""
        if (known := self._known.get(container.id)) is not None:
            return known
        time, checkpoint = self._due, container.next_checkpoint
        if checkpoint is not None and self._due < checkpoint <= self._latest:
            time = checkpoint
        loss = self._loss(container, time)
        if self._any_marked and self._round.is_warned(container):
            loss *= _ALREADY_WARNED
        self._known[container.id] = loss
        return loss

    def least_of(self, containers: Iterable[Container]) -> float:
        """Return the least that any of some containers would lose. This is asked of nearly every node."""
        least, due, apps, shares = math.inf, self._due, self._apps, self._shares
        for container in containers:
            if (
                self._any_marked
                or container.next_checkpoint is not None
                or container.checkpointed is not None
            ):
                loss = self.of(container)
            else:  # as in `_loss`
                restart, scale = apps.get(container.app) or self._look_up(container.app)
                share = shares.get(container.size) or self.share(container.size)
                loss = share * (
                    (due - container.started + restart if due > container.started else restart) * scale
                )
            if loss < least:
                least = loss
        return least

    def with_its_gang(self, container: Container) -> float:
        """Return what a container's whole gang loses if that has no member to spare, or else its own loss."""
        name, cluster = container.app, self._round.cluster
        if name not in self._gangs:
            members = [
                each for each in cluster.containers_of(name) if not each.reserved and each.stopping is None
            ]
            is_rigid = 1 < cluster.apps[name].gang >= len(members)
            # Rounding must not make the gang look cheaper on one of its nodes than it was found on another.
            self._gangs[name] = sum(map(self.of, members)) * (1 + 1e-12) if is_rigid else 0
        return self._gangs[name] or self.of(container)

    def of_all(self, victims: Sequence[Container], taken: Taken) -> float:
        """Return what these victims lose, with all that dies with them: a master ends its whole app."""
        return sum(map(self.of, taken.dying_with(victims)))

    def best_time(self, victims: Sequence[Container]) -> tuple[float, float]:
        """Return when a pick, which dies whole, loses the least, and how much that is."""
        dying = self._round.taken.dying_with(victims)
        checkpoints = {c.next_checkpoint for c in dying if c.next_checkpoint is not None}
        times = [self._due, *sorted(time for time in checkpoints if self._due < time <= self._latest)]
        loss, time = min((sum([self._loss(c, time) for c in dying]), time) for time in times)
        return time, loss

    def _loss(self, container: Container, time: float) -> float:
        """Return what a container loses if it is killed at this time."""
        saved = container.started if container.checkpointed is None else container.checkpointed
        if container.next_checkpoint is not None and self._round.now <= container.next_checkpoint <= time:
            saved = container.next_checkpoint
        restart, scale = self._apps.get(container.app) or self._look_up(container.app)
        share = self._shares.get(container.size) or self.share(container.size)
        return share * ((time - saved + restart if time > saved else restart) * scale)

    def _look_up(self, name: str) -> tuple[float, float]:
        """Return an app's restart time and its cost factor, and cache them."""
        app = self._round.cluster.apps[name]
        self._apps[name] = app.restart, self._scale(app)
        return self._apps[name]

    def _scale(self, app: App) -> float:
        """Return the factor in an app's `cost_label`.

        Tenants write labels, so a value that is not a sensible number counts as 1.
        """
        try:
            scale = float(app.labels[self._label]) if self._label and self._label in app.labels else 1
        except ValueError:
            return 1
        return scale if math.isfinite(scale) and 0 <= scale <= 1e12 else 1
