"""An engine and a cluster that are kept from round to round decide exactly as new ones do."""

import random

import attrs
import pytest

from giveway import App, Cluster, Container, Engine, Node, Request

HADOOP = {"hadoop_rounding": True, "firm": False, "dead_zone": 0, "min_user_percent": 50, "best_fit": False}
POLICIES = {
    "leastloss": {"capacity": {"intra_queue": True}, "leastloss": {"move_within": 100}},
    "hadoop": {"capacity": HADOOP, "fifo": {}},
    "fair": {"fair": {}},
    "additions": {"fair": {}, "newest": {}, "decay": {}, "backfill": {}},
}
QUEUES = {"root.a": {"weight": 4}, "root.b.c": {}, "root.b.d": {"limit": "40%"}, "root.e.*": {}}
LEAVES = "root.a", "root.b.c", "root.b.d", "root.e.f", "root.e.g"


class World:
    """The values of a cluster, in dicts that know nothing of its indexes."""

    def __init__(self, rng, nodes):
        self.rng, self.names = rng, map(str, range(10**6))
        self.values = {Node: {}, App: {}, Container: {}}
        self.kept = Cluster()
        self.put(*(self.node(next(self.names)) for _ in range(nodes)))
        self.put(*(self.app(next(self.names)) for _ in range(8)))
        for node in self.values[Node]:
            self.put(*(self.container(next(self.names), node, 0) for _ in range(rng.choice([3, 4, 4, 4]))))

    def built_anew(self):
        return Cluster(*(self.rng.sample([*each.values()], len(each)) for each in self.values.values()))

    def put(self, *values):
        self.kept.put(*values)
        self.note(*values)

    def note(self, *values):
        for value in values:
            self.values[type(value)][value.id] = value

    def remove(self, value):
        self.kept.remove(value)
        self.values[type(value)].pop(value.id, None)
        left = self.values[Container].items()
        self.values[Container] = {name: each for name, each in left if value.id not in (each.app, each.node)}

    def any(self, kind):
        return self.rng.choice([*self.values[kind].values()])

    def node(self, name):
        capacity = {"gpu": 4, "memory": self.rng.randint(60, 200)}
        partition = self.rng.choice(["", "", "", "", "other"])
        return Node(name, capacity, partition=partition, schedulable=self.rng.random() < 0.9)

    def app(self, name):
        rng = self.rng
        size = {"gpu": rng.choice([1, 2, 4]), "memory": rng.randint(1, 90)}
        requests = [Request(size, rng.randint(0, 6), partition=rng.choice(["", "", "other"]))]
        details = {"user": rng.choice("uv"), "priority": rng.choice([0, 0, 1]), "gang": rng.choice([0, 0, 2])}
        return App(name, rng.choice(LEAVES), requests, **details)

    def container(self, name, node, now):
        size = {"gpu": 1, "memory": self.rng.randint(1, 20)}
        return Container(name, self.any(App).id, node, size, started=now - self.rng.randint(0, 500))

    def change(self, now):
        """Add, replace or remove one value of any kind."""
        rng = self.rng
        kind = rng.choice([Node, App, Container, Container])
        name = rng.choice([self.any(kind).id, next(self.names)])
        if rng.random() < 0.25 and len(self.values[kind]) > 4:
            self.remove(self.any(kind))
        elif kind is not Container:
            self.put(self.node(name) if kind is Node else self.app(name))
        elif rng.random() < 0.5:
            self.put(self.container(name, self.any(Node).id, now))
        else:
            change = rng.choice([{"stopping": now + 5}, {"checkpointed": now}, {"ready": True}])
            self.put(attrs.evolve(self.any(Container), **change))


@pytest.mark.parametrize("policy", POLICIES)
def test_a_kept_engine_and_cluster_decide_as_new_ones(policy):
    kills = starts = 0
    for seed in range(6):
        rng = random.Random(seed)
        world, state = World(rng, nodes=rng.choice([8, 45])), None
        kept = Engine(POLICIES[policy], queues=QUEUES, grace=10)
        for now in range(1000, 1160, 20):
            for _ in range(rng.randint(0, 6)):
                world.change(now)
            call, explain = rng.choice([Engine.decide, Engine.step]), rng.random() < 0.5
            decision = call(kept, world.kept, now, state, explain=explain)
            if now % 40:  # only every other round, so that a new engine disturbs no cache before the next
                new = Engine(POLICIES[policy], queues=QUEUES, grace=10)
                expected = call(new, world.built_anew(), now, state, explain=explain)
                assert decision == expected, (seed, now)
            state = decision.state
            for start in decision.starts:
                world.note(*world.kept.start(start, now), world.kept.apps[start.app])
                starts += 1
            for victim in decision.victims:
                if victim.phase == "kill":
                    world.remove(victim.container)
                    kills += 1
    assert kills > 2
    assert starts > 2
