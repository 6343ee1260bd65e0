"""What a kill loses: a container's dominant share of the cluster, times the seconds of work to do again."""

import math
from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

from giveway import App, Container, Resource
from giveway.plugin import Round, Taken

# A warned container counts for next to nothing, so that shifting costs do not restart the wait.
_ALREADY_WARNED = 1e-9


class _Terms(NamedTuple):
    """What the losses of an app's containers have in common."""

    restart: float
    scale: float
    due: float
    has_spares: bool  # it is elastic, and above its gang
    backlog: float  # seconds that stand for the delay of the apps that wait in its leaf


class Costs:
    """Prices victims in seconds of the whole cluster.

    A kill is due after its queue's grace, or else after the claim's wait. It may be put off by up to
    `checkpoint_wait` to reach a checkpoint. Each app that waits in its leaf adds `backlog_cost` seconds.
    """

    def __init__(
        self, round: Round, wait: float, checkpoint_wait: float, label: str | None, backlog_cost: float
    ) -> None:
        self._backlog_cost = backlog_cost
        self._round = round
        self._wait = wait
        self._checkpoint_wait = checkpoint_wait
        self._label = label
        self._any_marked = bool(round.marks)
        self._total = Resource.sum(round.cluster.partitions.values()).only(round.dimensions)
        self._shares: dict[Resource, float] = {}
        self._known: dict[str, float] = {}  # by container
        self._gangs: dict[tuple[str, int], float | None] = {}  # by app, and how many of it are taken
        self._apps: dict[str, _Terms] = {}

    def share(self, size: Resource) -> float:
        """Return a size's dominant share of the cluster."""
        if size not in self._shares:
            self._shares[size] = size.dominant_share(self._total)
        return self._shares[size]

    def of(self, container: Container) -> float:
        """Return what a container would lose by itself, at the best time to kill it."""
        if (known := self._known.get(container.id)) is not None:
            return known
        loss = self._known[container.id] = self._at_best_time(container, ends_app=False)
        return loss

    def least_of(self, containers: Iterable[Container]) -> float:
        """Return the least that any of some containers would lose. This is asked of nearly every node."""
        least, apps, shares = math.inf, self._apps, self._shares
        for container in containers:
            restart, scale, due, has_spares, backlog = apps.get(container.app) or self._terms(container.app)
            if (
                self._any_marked
                or has_spares
                or backlog
                or container.ready
                or container.next_checkpoint is not None
                or container.checkpointed is not None
            ):
                loss = self.of(container)
            else:  # as in `_loss`
                share = shares.get(container.size) or self.share(container.size)
                loss = share * (
                    (due - container.started + restart if due > container.started else restart) * scale
                )
            if loss < least:
                least = loss
        return least

    def of_gang(self, name: str, taken: Taken) -> float | None:
        """Return what the rest of a gang loses, or None if the app has a member to spare."""
        gang = self._round.cluster.apps[name].gang
        if gang < 2:
            return None
        key = name, len(taken.of_app(name))
        if key not in self._gangs:
            members = [each for each in self._members(name) if each not in taken]
            # Rounding must not make the gang look cheaper on one of its nodes than it was found on another.
            self._gangs[key] = sum(map(self.of, members)) * (1 + 1e-12) if len(members) <= gang else None
        return self._gangs[key]

    def of_all(self, victims: Sequence[Container], taken: Taken) -> float:
        """Return what these victims lose, with all that dies with them: a master ends its whole app."""
        dying = taken.dying_with(victims)
        if ended := self._elastic_apps_ended(dying, taken):
            return sum(self._at_best_time(each, ends_app=each.app in ended) for each in dying)
        return sum(map(self.of, dying))

    def due(self, victims: Sequence[Container]) -> float:
        """Return when some victims, which die together, are due."""
        return max((self._terms(each.app).due for each in victims), default=self._round.now)

    def best_time(self, victims: Sequence[Container]) -> tuple[float, float]:
        """Return when a pick, which dies whole, loses the least, and how much that is."""
        dying, due = self._round.taken.dying_with(victims), self.due(victims)
        ended = self._elastic_apps_ended(dying, self._round.taken)
        checkpoints = {c.next_checkpoint for c in dying if c.next_checkpoint is not None}
        times = [due, *sorted(time for time in checkpoints if due < time <= due + self._checkpoint_wait)]
        loss, time = min(
            (sum([self._loss(c, time, ends_app=c.app in ended) for c in dying]), time) for time in times
        )
        return time, loss

    def most_unsaved(self, victims: Sequence[Container], among: Collection[str]) -> float:
        """Return the most seconds of work that some of a pick's victims lose, when all of it dies."""
        time, _ = self.best_time(victims)
        ended = self._elastic_apps_ended(victims, self._round.taken)
        return max(
            self.unsaved(each, time, ends_app=each.app in ended) for each in victims if each.id in among
        )

    def unsaved(self, container: Container, time: float | None = None, *, ends_app: bool = False) -> float:
        """Return the seconds of work that a container loses if it is killed at a time, or at the best."""
        terms = self._apps.get(container.app) or self._terms(container.app)
        if container.ready or (terms.has_spares and not ends_app and not container.master):
            return 0
        saved = container.started if container.checkpointed is None else container.checkpointed
        checkpoint = container.next_checkpoint
        if time is None:
            is_awaited = checkpoint is not None and 0 < checkpoint - terms.due <= self._checkpoint_wait
            time = checkpoint if checkpoint is not None and is_awaited else terms.due
        if checkpoint is not None and self._round.now <= checkpoint <= time:
            saved = checkpoint
        return time - saved if time > saved else 0

    def _at_best_time(self, container: Container, *, ends_app: bool) -> float:
        loss = self._loss(container, None, ends_app=ends_app)
        if self._backlog_cost:
            loss += self.share(container.size) * self._terms(container.app).backlog
        return loss * _ALREADY_WARNED if self._any_marked and self._round.is_warned(container) else loss

    def _loss(self, container: Container, time: float | None, *, ends_app: bool) -> float:
        terms = self._apps.get(container.app) or self._terms(container.app)
        share = self._shares.get(container.size) or self.share(container.size)
        return share * ((self.unsaved(container, time, ends_app=ends_app) + terms.restart) * terms.scale)

    def _elastic_apps_ended(self, dying: Sequence[Container], taken: Taken) -> set[str]:
        """Return the elastic apps that would lose their work: their master goes, or part of their gang."""
        ended = set()
        for name in {each.app for each in dying if self._terms(each.app).has_spares}:
            own = {each.id: each for each in dying if each.app == name}
            staying = sum(each.id not in own and each not in taken for each in self._members(name))
            if staying < self._round.cluster.apps[name].gang or any(each.master for each in own.values()):
                ended.add(name)
        return ended

    def _members(self, app: str) -> list[Container]:
        return [
            each
            for each in self._round.cluster.containers_of(app)
            if not each.reserved and each.stopping is None
        ]

    def _terms(self, name: str) -> _Terms:
        if name not in self._apps:
            app = self._round.cluster.apps[name]
            grace = self._round.queues[app.queue].grace
            due = self._round.now + (self._wait if grace is None else grace)
            has_spares = app.elastic and len(self._members(name)) > app.gang
            backlog = self._backlog_cost * len(self._round.cluster.asking_by_leaf.get(app.queue, ()))
            self._apps[name] = _Terms(app.restart, self._scale(app), due, has_spares, backlog)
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
