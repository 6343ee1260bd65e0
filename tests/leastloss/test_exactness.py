"""On small clusters, the pick costs exactly the least that a search of every order of victims finds."""

import random

import pytest

from giveway import App, Cluster, Container, Node, Request, Resource
from leastloss_support import NOW, decide

GRACE = 15


def small_cluster(rng):
    apps = [
        App(
            f"app{n}",
            rng.choice(["root.a", "root.c"]),
            restart=rng.choice([0, 60]),
            gang=rng.choice([0, 0, 2, 3]),
        )
        for n in range(4)
    ]
    cluster = Cluster([], apps)
    for node in ["n1", "n2"][: rng.randint(1, 2)]:
        sizes = [Resource(gpu=rng.randint(0, 3), cpu=rng.randint(1, 4)) for _ in range(rng.randint(2, 5))]
        cluster.put(Node(node, Resource.sum(sizes) + Resource(gpu=rng.randint(0, 1))))
        for number, size in enumerate(sizes):
            fields = {
                "started": rng.randint(0, 500),
                "checkpointed": rng.choice([None, rng.randint(500, NOW)]),
            }
            cluster.put(
                Container(
                    f"{node}-{number}", rng.choice(apps).id, node, size, master=rng.random() < 0.15, **fields
                )
            )
    cluster.put(App("needy", "root.b", [Request({"gpu": rng.randint(1, 4), "cpu": rng.randint(1, 6)})]))
    floors = {queue: {"gpu": rng.randint(0, 5), "cpu": rng.randint(0, 12)} for queue in ("root.a", "root.c")}
    return cluster, floors


def cost(cluster, victims):
    masters = {victim.app for victim in victims if victim.master}
    dying = [c for c in cluster.containers.values() if c in victims or c.app in masters]
    return sum(
        c.size.dominant_share(cluster.partitions[""])
        * (
            NOW
            + GRACE
            - (c.started if c.checkpointed is None else c.checkpointed)
            + cluster.apps[c.app].restart
        )
        for c in dying
    )


def allowed_sets(cluster, floors):
    """Every set that some order of single steps reaches."""
    found, to_extend = {frozenset()}, [frozenset()]
    while to_extend:
        taken = to_extend.pop()
        staying = [c for c in cluster.containers.values() if c not in taken]
        for container in staying:
            app = cluster.apps[container.app]
            left = Resource.sum(c.size for c in staying if cluster.apps[c.app].queue == app.queue)
            if any(left[name] > amount for name, amount in floors[app.queue].items()):
                members = [c for c in staying if c.app == app.id]
                more = taken | set(members if len(members) <= app.gang else [container])
                if more not in found:
                    found.add(more)
                    to_extend.append(more)
    return found


def makes_room(cluster, victims):
    size = cluster.apps["needy"].requests[0].size
    freed = {node: Resource.sum(c.size for c in victims if c.node == node) for node in cluster.nodes}
    return any(size.fits(cluster.free(node) + freed[node]) for node in cluster.nodes)


@pytest.mark.slow
def test_the_pick_costs_the_least_and_has_no_needless_victim():
    picks = 0
    for seed in range(300):
        cluster, floors = small_cluster(random.Random(seed))
        enough = [victims for victims in allowed_sets(cluster, floors) if makes_room(cluster, victims)]
        picked = frozenset(victim.container for victim in decide(cluster, floors=floors).victims)
        if not enough:
            assert not picked, seed
            continue
        assert picked in enough, seed
        assert cost(cluster, picked) == pytest.approx(min(cost(cluster, each) for each in enough)), seed
        assert not any(smaller < picked for smaller in enough), seed
        picks += len(picked) > 1
    assert picks > 60
