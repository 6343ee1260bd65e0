"""Small clusters that grow along one axis, and the time of all that a host would do with them."""

import gc
import random
import time
from collections.abc import Callable

import attrs

from giveway import App, Cluster, Container, Engine, Node, Request

GIB = 1024
PLUGINS: dict[str, dict[str, dict[str, object]]] = {
    "capacity+leastloss": {"capacity": {}, "leastloss": {}},
    "fair+leastloss": {"fair": {}, "leastloss": {}},
    "capacity+newest": {"capacity": {"intra_queue": True, "balance": True}, "newest": {}},
    "capacity+fifo": {"capacity": {"hadoop_rounding": True, "best_fit": False}, "fifo": {}},
    "fair": {"fair": {}},
}
POLICIES = {"preempt": list(PLUGINS), "place": ["capacity+leastloss", "capacity+fifo", "fair"]}


@attrs.frozen(kw_only=True)
class Shape:
    """`apps` apps run in `leaves` leaves, and as many wait in as many others, or `within` the same."""

    nodes: int = 60
    leaves: int = 1
    apps: int = 4
    per_node: int = 8
    count: int = 1  # of each request
    requests: int = 1
    users: int = 1
    priorities: int = 1
    sizes: int = 1
    partitions: int = 1
    running_gangs: bool = False
    waiting_gangs: bool = False
    within: bool = False


AXES: dict[str, Callable[[int], Shape]] = {
    "nodes": lambda n: Shape(nodes=n),
    "containers": lambda n: Shape(nodes=8, per_node=n),
    "asked": lambda n: Shape(nodes=n, count=n // 4),
    "apps": lambda n: Shape(nodes=n, apps=n),
    "backlog": lambda n: Shape(apps=10 * n),
    "queues": lambda n: Shape(leaves=n, apps=n),
    "together": lambda n: Shape(nodes=n, leaves=n // 2, apps=n),
    "users": lambda n: Shape(nodes=n, apps=n, users=n),
    "priorities": lambda n: Shape(nodes=n, apps=n, priorities=n),
    "sizes": lambda n: Shape(nodes=n, apps=n, sizes=n),
    "requests": lambda n: Shape(nodes=n, requests=n // 4),
    "partitions": lambda n: Shape(nodes=n, apps=n, partitions=n // 20),
    "running-gang": lambda n: Shape(nodes=n, running_gangs=True),
    "waiting-gang": lambda n: Shape(nodes=n, count=n // 4, waiting_gangs=True),
    "gangs": lambda n: Shape(nodes=n, apps=n // 2, count=2, waiting_gangs=True),
    "within-leaves": lambda n: Shape(nodes=n, leaves=n // 4, apps=n // 2, within=True),
}


def cluster_of(shape: Shape, *, is_full: bool) -> Cluster:
    rng = random.Random(0)
    partitions = ["", *(f"p{i}" for i in range(1, shape.partitions))]
    capacity = {"memory": 8 * GIB * shape.per_node}
    nodes = [Node(f"n{i}", capacity, partition=partitions[i % len(partitions)]) for i in range(shape.nodes)]
    slots = [node.id for node in nodes for _ in range(shape.per_node)] if is_full else []
    owners = [i % shape.apps if shape.running_gangs else rng.randrange(shape.apps) for i in range(len(slots))]
    starts = owners if shape.running_gangs else [rng.randrange(3000) for _ in slots]
    containers = [
        Container(f"c{i}", f"run{owner}", node, {"memory": 8 * GIB}, started=started)
        for i, (node, owner, started) in enumerate(zip(slots, owners, starts, strict=True))
    ]
    apps = []
    for i in range(shape.apps):
        user, priority, leaf = f"u{i % shape.users}", i % shape.priorities, i % shape.leaves
        size, partition = {"memory": 16 * GIB - i % shape.sizes}, partitions[i % len(partitions)]
        requests = [
            Request(size, shape.count, id=f"r{j}", partition=partition) for j in range(shape.requests)
        ]
        running = len(slots) // shape.apps if shape.running_gangs else 0
        waiting = shape.count if shape.waiting_gangs else 0
        apps.append(App(f"run{i}", f"root.borrows{leaf}", user=user, priority=priority, gang=running))
        queue, priority = (
            (f"root.borrows{leaf}", priority + 1) if shape.within else (f"root.owed{leaf}", priority)
        )
        apps.append(App(f"wait{i}", queue, requests, user=user, priority=priority, gang=waiting))
    return Cluster(nodes, apps, containers)


def preempt(engine: Engine, cluster: Cluster) -> None:
    """Warn, renew the warnings, kill, and start the claimants in the room that is held for them."""
    decision = engine.decide(cluster, 3600)
    for now in 3601, 3700:
        decision = engine.decide(cluster, now, decision.state)
    cluster.remove(*(victim.container for victim in decision.victims if victim.phase == "kill"))
    engine.step(cluster, 3701, decision.state)


def place(engine: Engine, cluster: Cluster) -> None:
    """Fill an empty cluster."""
    engine.place(cluster, 3600)


JOBS = {"preempt": preempt, "place": place}


def seconds(job: str, policy: str, shape: Shape) -> float:
    """Return the CPU time of one of the `JOBS`, with a new engine on a new cluster."""
    queues = {f"root.{kind}{i}": {} for kind in ("borrows", "owed") for i in range(shape.leaves)}
    engine, cluster = Engine(PLUGINS[policy], queues=queues), cluster_of(shape, is_full=job == "preempt")
    gc.disable()
    started = time.process_time()
    JOBS[job](engine, cluster)
    taken = time.process_time() - started
    gc.enable()
    return taken
