"""No pairing fails on odd but valid clusters: gangs that run in part, overfull nodes, several requests."""

import random

import pytest

from giveway import App, Cluster, Container, Engine, Node, Request

ENTITLEMENTS = [
    {"capacity": {}},
    {"capacity": {"intra_queue": True, "balance": True}},
    {"capacity": {"lazy": True}},
    {"fair": {}},
]
SELECTORS = [{"leastloss": {}}, {"newest": {"priorities": "cluster"}}]
QUEUES = {"root.a": {}, "root.d": {"limit": "75%"}, "root.d.b": {}, "root.d.c": {"guarantee": {"gpu": 2}}}


def size(rng):
    return {name: rng.randint(1, 4) for name in rng.choice([["cpu"], ["gpu"], ["cpu", "gpu"]])}


def odd_cluster(rng):
    nodes = [
        Node(f"n{n}", {"cpu": 8, "gpu": rng.choice([2, 4])}, schedulable=rng.random() > 0.1)
        for n in range(rng.randint(1, 4))
    ]
    apps, containers = [], []
    for number in range(rng.randint(2, 7)):
        requests = [
            Request(size(rng), rng.randint(0, 4), master=rng.random() < 0.1, priority=rng.randint(0, 1))
            for _ in range(rng.choice([0, 1, 1, 2]))
        ]
        leaf, gang = rng.choice(["root.a", "root.d.b", "root.d.c"]), rng.choice([0, 0, 2, 3, 4])
        apps.append(App(f"app{number}", leaf, requests, gang=gang, priority=rng.randint(0, 2)))
        for member in range(rng.randint(0, 3)):
            fields = {
                "started": rng.randrange(90),
                "master": rng.random() < 0.1,
                "priority": rng.randint(0, 1),
            }
            fields["stopping"] = 120 if rng.random() < 0.05 else None
            containers.append(
                Container(f"c{number}-{member}", apps[-1].id, rng.choice(nodes).id, size(rng), **fields)
            )
    return Cluster(nodes, apps, containers)


def follow(engine, cluster):
    """Carry out some rounds, and return how many containers die."""
    state, kills = engine.decide(cluster, 100).state, 0
    for now in 101, 140, 141, 180:
        decision = engine.step(cluster, now, state)
        killed = [victim.container for victim in decision.victims if victim.phase == "kill"]
        for start in decision.starts:
            cluster.start(start, now)
        cluster.remove(*killed)
        state, kills = decision.state, kills + len(killed)
    return kills


@pytest.mark.parametrize("selector", SELECTORS, ids=str)
@pytest.mark.parametrize("entitlement", ENTITLEMENTS, ids=str)
def test_every_round_is_answered(entitlement, selector):
    engine, rng = Engine(entitlement | selector, queues=QUEUES), random.Random(str(entitlement | selector))
    assert sum(follow(engine, odd_cluster(rng)) for _ in range(25))


def test_a_gang_that_only_borrows_gets_no_pick_for_its_other_requests():
    nodes = [Node("n0", {"cpu": 8, "gpu": 4}), Node("n2", {"cpu": 8, "gpu": 2})]
    gang = App("gang", "root.a", [Request({"cpu": 3}, 4), Request({"cpu": 1, "gpu": 2})], gang=3)
    containers = [Container("c0", "gang", "n2", {"gpu": 4}), Container("c1", "other", "n2", {"cpu": 3})]
    engine = Engine({"capacity": {}, "leastloss": {}}, queues={"root.a": {}, "root.d.b": {}, "root.d.c": {}})
    assert not engine.decide(Cluster(nodes, [gang, App("other", "root.d.c")], containers), 100).victims
