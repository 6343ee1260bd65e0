"""A small host for tests, which runs rounds and carries out each decision."""

import math
from collections.abc import Callable
from typing import Self

import attrs

from giveway import App, Cluster, Container, Decision, Engine, Node, Reason, Request, State
from giveway.plugin import Rule

_MOST_ROUNDS_AT_ONE_TIME = 1000


class Run:
    """Runs rounds of an engine on a cluster, and carries out each decision.

    A killed container exits `exit_after(container)` seconds later. Then its app asks for another, unless
    `resubmit` is false. `fits` and `rule` are the host's own tests, as `Engine.step` takes them.

    `warnings`, `kills` and `starts` list what has happened, as pairs of a time and a container. Between
    rounds, a test may change the `cluster`, or replace the `engine` or the `state`.
    """

    def __init__(
        self,
        engine: Engine,
        cluster: Cluster,
        *,
        resubmit: bool = True,
        exit_after: Callable[[Container], float] = lambda container: 0,
        fits: Callable[[App, Request, Node], Reason | None] | None = None,
        rule: Rule | None = None,
    ) -> None:
        self.engine = engine
        self.cluster = cluster
        self.now: float = 0
        self.state: State | None = None
        self.warnings: list[tuple[float, Container]] = []
        self.kills: list[tuple[float, Container]] = []
        self.starts: list[tuple[float, Container]] = []
        self._resubmit, self._exit_after, self._fits, self._rule = resubmit, exit_after, fits, rule
        self._decision: Decision | None = None
        self._last_victims: set[tuple[str, float]] = set()
        self._exit_times: dict[str, float] = {}

    @property
    def decision(self) -> Decision:
        """The decision of the last round."""
        if self._decision is None:
            raise AttributeError("there is no decision before the first round")
        return self._decision

    @property
    def killed(self) -> list[str]:
        """The ids of the containers in `kills`, sorted."""
        return sorted(container.id for _, container in self.kills)

    def running(self, app: str) -> int:
        """Count the containers that an app runs now."""
        return sum(not container.reserved for container in self.cluster.containers_of(app))

    def step(self, now: float, *, place: bool = True) -> Decision:
        """Run one round. Without `place`, nothing starts."""
        for name in [name for name, time in self._exit_times.items() if time <= now]:
            self._exit(name)
        call = self.engine.step if place else self.engine.decide
        decision = call(self.cluster, now, self.state, fits=self._fits, rule=self._rule)
        self.now, self._decision, self.state = now, decision, decision.state
        for start in decision.starts:
            for container in self.cluster.start(start, now):
                if not container.reserved:
                    self.starts.append((now, container))
        self._preempt(decision)
        return decision

    def until(self, end: float, *, every: float = 3, place: bool = True) -> Self:
        """Run rounds up to a time, from 0 or from the last one.

        Rounds come `every` so many seconds, and also when a decision's `wake` or a victim's exit is due.
        """
        if not every > 0:
            raise ValueError(f"every must be more than 0, not {every}")
        repeats = 0
        while (now := self._time_of_next_round(every)) <= end:
            repeats = repeats + 1 if now == self.now else 0
            if repeats > _MOST_ROUNDS_AT_ONE_TIME:
                raise AssertionError(f"the cluster does not come to rest at {now} s")
            self.step(now, place=place)
        return self

    def _time_of_next_round(self, every: float) -> float:
        if self._decision is None:
            return 0
        wake = math.inf if self._decision.wake is None else self._decision.wake
        return min(self.now + every, wake, *self._exit_times.values())

    def _preempt(self, decision: Decision) -> None:
        """Cancel the reservations among the victims, and record each new warning and kill.

        This reads `victims` and not `events`. Events are relative to the state, which a test may replace.
        """
        for victim in decision.victims:
            container = victim.container
            if container.reserved:
                self.cluster.remove(container)
                continue
            if (container.id, container.started) not in self._last_victims:
                self.warnings.append((self.now, container))
            if victim.phase == "kill" and container.id not in self._exit_times:
                self.kills.append((self.now, container))
                self._exit_times[container.id] = self.now + self._exit_after(container)
        self._last_victims = {(victim.container.id, victim.container.started) for victim in decision.victims}

    def _exit(self, name: str) -> None:
        """Remove a killed container, unless the test has done so."""
        del self._exit_times[name]
        container = self.cluster.containers.get(name)
        if container is None:
            return
        if self._resubmit:
            self._request_replacement(container)
        self.cluster.remove(container)

    def _request_replacement(self, container: Container) -> None:
        """Make a container's app ask for one more like it."""
        app = self.cluster.app_of(container)
        partition = container.partition
        if partition is None:
            partition = self.cluster.partition_of(container)
        shape = container.size, partition, container.master
        requests = list(app.requests)
        for position, request in enumerate(requests):
            if (request.size, request.partition, request.master) == shape:
                requests[position] = attrs.evolve(request, count=request.count + 1)
                break
        else:
            again = f"again-{len(requests)}"
            requests.append(Request(container.size, id=again, partition=partition, master=container.master))
        self.cluster.put(attrs.evolve(app, requests=requests))
