"""Finds out whether the killing stops by itself, when every victim asks again and nothing ever finishes."""

import math
from collections.abc import Mapping

import attrs

from giveway import Cluster, Container, Engine, PluginError, Request
from giveway.testing._history import RoundFailed, new_engine
from giveway.testing._run import Run
from giveway.testing._samples import contested_samples
from giveway.testing._stand_ins import with_stand_ins

# No sample runs so many containers, so this many rounds of kills must undo each other.
_MOST_KILL_ROUNDS = 25
# The back-off forgets after this many seconds. Kills that are further apart are turns, and not a loop.
_QUIET = 1800
_LONGEST_STEP = 600
_MOST_ROUNDS = 300  # for a plugin that asks to be woken all the time


def find_loop(plugins: Mapping[str, object]) -> str | None:
    """Describe the first sample on which the killing goes on without the back-off, if there is one.

    Raises:
        RoundFailed: If a plugin fails.
    """
    engine = new_engine(with_stand_ins(plugins), backoff=0)
    for sample, cluster in contested_samples().items():
        run = _ClosedLoop(engine, cluster)
        try:
            loops = run.keeps_killing()
        except PluginError as error:
            raise RoundFailed(f"on a cluster with {sample}, after {run.now:g} s, {error}") from error
        if loops:
            apps = sorted({container.app for _, container in run.kills[len(run.kills) // 2 :]})
            return (
                f"on a cluster with {sample}, {_MOST_KILL_ROUNDS} rounds in {run.now:g} s "
                f"killed containers, again and again those of {', '.join(apps)}"
            )
    return None


class _ClosedLoop(Run):
    """A run in which apps depend on their masters and gangs, as they do under a real host.

    An app asks for workers only while its master runs, and dies with it. A gang dies when too few are left.
    """

    def __init__(self, engine: Engine, cluster: Cluster) -> None:
        super().__init__(engine, cluster)
        self._workers_to_come: dict[str, list[Request]] = {}  # by app, until its master runs
        for app in list(cluster.apps):
            self._ask_for_master_first(app)

    def keeps_killing(self) -> bool:
        """Run until the cluster is quiet, and return True if too many rounds of kills come first."""
        now, last_kill, kill_rounds = 0.0, 0.0, 0
        for _ in range(_MOST_ROUNDS):
            kills = len(self.kills)
            decision = self.step(now)
            for start in decision.starts:
                self._ask_for_workers(start.app)
            has_killed = len(self.kills) > kills
            if has_killed:
                last_kill, kill_rounds = now, kill_rounds + 1
            if kill_rounds == _MOST_KILL_ROUNDS:
                return True
            if has_killed or decision.starts:
                now += 1
            else:
                wake = math.inf if decision.wake is None else decision.wake
                now = min(max(wake, now + 1), now + _LONGEST_STEP)
            if now - last_kill > _QUIET:
                break
        return False

    def _exit(self, name: str) -> None:
        container = self.cluster.containers.get(name)
        super()._exit(name)
        if container is not None:
            for other in self._dying_with(container):
                self._request_replacement(other)
                self.cluster.remove(other)
            self._ask_for_master_first(container.app)

    def _dying_with(self, dead: Container) -> list[Container]:
        left = [each for each in self.cluster.containers_of(dead.app) if not each.reserved]
        if dead.master or len(left) < self.cluster.apps[dead.app].gang:
            return left
        return []

    def _ask_for_master_first(self, name: str) -> None:
        """Put an app's other requests aside, if it asks for a master."""
        app = self.cluster.apps[name]
        masters = [request for request in app.requests if request.master]
        if any(request.count for request in masters):
            self._workers_to_come[name] = [request for request in app.requests if not request.master]
            self.cluster.put(attrs.evolve(app, requests=masters))

    def _ask_for_workers(self, name: str) -> None:
        """Give an app back the requests that were put aside, once its master runs."""
        if name in self._workers_to_come and self.running(name):
            app = self.cluster.apps[name]
            self.cluster.put(attrs.evolve(app, requests=[*app.requests, *self._workers_to_come.pop(name)]))
