"""A small live host that writes a journal."""

import random

import attrs

from giveway import App, Cluster, Container, Engine, Node, Reason, Request
from giveway_controller import Journal, Refusals, read_journal

START = 1_800_000_000
POLICY = {
    "grace": 20,
    "backoff": 0,
    "plugins": {"capacity": {}, "leastloss": {}},
    "queues": {"root.a": {"guarantee": "50%"}, "root.b": {"guarantee": "50%"}},
}


class Crash(Exception):
    """The controller's process is killed."""


def fits(app, request, node):
    return (
        Reason("taint", "{node} is tainted", {"node": node.id})
        if (app.queue, node.id) == ("root.b", "n0")
        else None
    )


def rule(container, taken):
    """Like a disruption budget: at most two containers of an app go at once."""
    return Reason("budget", "two are going already") if len(taken.of_app(container.app)) >= 2 else None


class World:
    """A cluster of 16 GPUs that outlives its controller, and knows which containers were really killed."""

    def __init__(self, folder, seed=0, *, enforcing=True, **options):
        self.folder, self.options, self.enforcing = folder, options, enforcing
        self.random = random.Random(seed)
        self.cluster = Cluster([Node(f"n{number}", {"gpu": 4}) for number in range(4)])
        self.engine, self.state, self.now = Engine.from_plain(POLICY), None, START
        self.journal = Journal(folder, **options)
        self.arrived, self.started, self.killed, self.ends = [], [], [], {}

    def submit(self, name, queue, count, seconds=10_000, **fields):
        self.cluster.put(App(name, queue, [Request({"gpu": 1}, count)], submitted=self.now, **fields))
        self.arrived.append(name)
        self.ends[name] = self.now + seconds

    def restart(self):
        """Do what the system does for a process that is killed: close its files, and nothing more."""
        self.journal = None
        self.journal = Journal(self.folder, **self.options)

    def round(self, step=10, crash=lambda: None):
        self.now += step
        for name in [name for name, end in self.ends.items() if end <= self.now]:
            self.cluster.remove(self.cluster.apps[name])
            del self.ends[name]
        refusals, state = Refusals(fits, rule), self.state
        decision = self.engine.step(self.cluster, self.now, state, fits=refusals.fits, rule=refusals.rule)
        killing = [victim for victim in decision.victims if victim.phase == "kill"]
        self.state = decision.state
        crash()
        self.journal.write(
            *(self.now, self.cluster, self.engine, state, decision),
            enforcing=self.enforcing,
            killing=killing,
            call="step",
            refusals=refusals,
        )
        for start in decision.starts:
            self.started += self.cluster.start(start, self.now)
        for victim in killing if self.enforcing else ():
            crash()
            self.kill(victim.container)
            crash()
            self.journal.confirm(victim.container.id, killed=True)
        return decision

    def kill(self, container: Container):
        app = self.cluster.apps[container.app]
        self.cluster.remove(container)
        self.cluster.put(attrs.evolve(app, requests=[Request({"gpu": 1}, app.requests[0].count + 1)]))
        self.killed.append((container.id, container.started))

    def busy_round(self, crash=lambda: None):
        """Every two minutes one team fills the cluster, and then the other wants some of it."""
        for queue, count in {0: [("root.a", 8)] * 2, 30: [("root.b", 3)] * 2}.get(self.now % 120, ()):
            count += self.random.randint(-1, 1)
            self.submit(f"job{len(self.arrived)}", queue, count, self.random.randint(6, 11) * 10)
        return self.round(crash=crash)

    def lines(self, *events):
        return [line for line in read_journal(self.folder) if line["event"] in events]


def one_taking(folder, *, names=("big", "small"), **options):
    """`big` fills the cluster at 20 s. `small` comes at 110 s, and takes two of its GPUs at 140 s."""
    world = World(folder, **options)
    world.round()
    world.submit(names[0], "root.a", 16, 400, restart=5)
    for _ in range(10):
        world.round()
    world.submit(names[1], "root.b", 2, 200)
    for _ in range(40):
        world.round()
    world.journal.close()
    return world
