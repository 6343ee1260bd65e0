"""A host in miniature, for tests that run many rounds."""

import json

import attrs

from giveway import Request, State


class World:
    """Calls `step`, starts what it says, kills what is due, and has every victim ask again."""

    def __init__(self, engine, cluster, *, resubmit=True, exit_after=lambda container: 0, **host):
        self.engine, self.cluster, self.host = engine, cluster, host
        self.resubmit, self.exit_after = resubmit, exit_after
        self.now, self.state, self.decision = 0, None, None
        self.warnings, self.kills, self.starts = {}, [], []
        self.exits = {}

    def step(self, now, *, place=True):
        self.now = now
        for name in [name for name, time in self.exits.items() if time <= now]:
            self._exit(name)
        call = self.engine.step if place else self.engine.decide
        self.decision = decision = call(self.cluster, now, self.state, **self.host)
        self.state = decision.state
        for start in decision.starts:
            new = self.cluster.start(start, now)
            self.starts += [] if start.reserve else [(now, container) for container in new]
        for victim in decision.victims:
            container = victim.container
            self.warnings.setdefault((container.id, container.started), now)
            if container.reserved:
                self.cluster.remove(container)
            elif victim.phase == "kill" and container.id not in self.exits:
                self.kills.append((now, container))
                self.exits[container.id] = now + self.exit_after(container)
        return decision

    def run(self, until, *, since=None, every=3, place=True):
        """Run rounds up to a time. A victim that exits at once is followed by a round at once."""
        now = since if since is not None else 0 if self.decision is None else self.now + every
        while now <= until:
            self.step(now, place=place)
            while any(time <= now for time in self.exits.values()) or self.decision.wake == now:
                self.step(now, place=place)
            now += every
        return self

    def restart(self):
        self.state = State.from_plain(json.loads(json.dumps(self.state.to_plain())))

    def ask(self, app, count, size=None):
        """Set how many containers an app asks for."""
        app = self.cluster.apps[app]
        request = app.requests[0] if app.requests else Request(size or {"slots": 1})
        self.cluster.put(attrs.evolve(app, requests=[attrs.evolve(request, count=count)]))

    def end(self, *containers):
        self.cluster.remove(*(self.cluster.containers[name] for name in containers))

    def running(self, app):
        return sum(not container.reserved for container in self.cluster.containers_of(app))

    def kill_times(self):
        return [time for time, _ in self.kills]

    def start_times(self, app):
        return [time for time, container in self.starts if container.app == app]

    def _exit(self, name):
        del self.exits[name]
        if container := self.cluster.containers.get(name):
            self.cluster.remove(container)
            if self.resubmit:
                requests = self.cluster.apps[container.app].requests
                self.ask(container.app, 1 + (requests[0].count if requests else 0), container.size)
