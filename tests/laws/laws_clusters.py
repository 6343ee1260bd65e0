"""Seeded small clusters that are nearly full, so that most requests need victims."""

import random

from laws_model import DIMENSIONS, App, Container, Request, World

MOST_CONTAINERS = 10
# Making an engine takes longer than a round, so neighbouring seeds share their nodes and queues.
SEEDS_PER_TREE = 10


def world_of(seed):
    rng = random.Random(f"tree {seed // SEEDS_PER_TREE}")
    count = rng.choice([1, 2, 2, 3])
    sizes = {1: [6, 8, 12], 2: [4, 6, 8], 3: [3, 4, 6]}[count]
    nodes = {f"n{n}": {d: rng.choice(sizes) for d in DIMENSIONS} for n in range(count)}
    world = World(nodes, {}, [], [])
    leaves = add_queues(rng, world)
    rng = random.Random(seed)
    # Some leaves get most of the apps, so that there are borrowers, and rivals within a leaf.
    busy = leaves + rng.sample(leaves, 1) * 3
    running = []
    for number in range(8):
        running += add_running_app(rng, world, new_app(rng, f"r{number}", busy))
    for number in range(rng.choice([1, 1, 2, 3])):
        if running and rng.random() < 0.2:
            world.pending += [running.pop(rng.randrange(len(running)))] * rng.choice([1, 2])
        else:
            add_asking_app(rng, world, new_app(rng, f"q{number}", leaves))
    return world


def add_queues(rng, world):
    """Write a tree of one or two levels, and return its leaves."""
    leaves = []
    totals = {d: world.total(d) for d in DIMENSIONS}
    parents = "xyz"[: rng.choice([2, 2, 3])]
    for parent in parents:
        world.queues[f"root.{parent}"] = new_queue(rng, totals, len(parents))
        children = [f"root.{parent}.{child}" for child in "ab"[: rng.choice([0, 0, 1, 2, 2])]]
        for child in children:
            world.queues[child] = new_queue(rng, {d: n // 2 for d, n in totals.items()}, len(children))
        leaves += children or [f"root.{parent}"]
    return leaves


def new_queue(rng, totals, siblings):
    one = rng.choice(DIMENSIONS)
    queue = rng.choice(
        [
            {},
            {"weight": rng.choice([1, 2, 3])},
            {"guarantee": f"{100 // siblings}%"},
            {"guarantee": rng.choice(["0%", "25%", "50%", "75%"])},
            {"guarantee": {one: rng.randint(1, totals[one])}},
            {"guarantee": {d: rng.randint(0, totals[d]) for d in DIMENSIONS}},
        ]
    )
    if rng.random() < 0.15:
        queue["limit"] = rng.choice(["50%", "75%", "100%", {one: rng.randint(2, totals[one] + 1)}])
    if rng.random() < 0.04:
        queue["preemptable"] = False
    return queue


def new_app(rng, name, leaves):
    return App(
        name,
        rng.choice(leaves),
        priority=rng.choice([0, 0, 1, 2]),
        restart=rng.choice([0, 0, 30, 300]),
        submitted=rng.randrange(100),
        protected=rng.random() < 0.03,
    )


def new_size(rng):
    dimensions = rng.choice([DIMENSIONS, DIMENSIONS, DIMENSIONS[:1], DIMENSIONS[1:]])
    return {d: rng.choice([1, 1, 2, 2, 3, 4]) for d in dimensions}


def add_running_app(rng, world, app):
    """Start as much of an app as fits. Return a request that it could make again, if any of it runs."""
    size = new_size(rng)
    workers = [Request("w", app, size), Request("v", app, size, priority=1)]
    requests = rng.choices(workers, weights=[3, 1], k=rng.choice([1, 1, 2, 3]))
    kind = rng.choice(["plain", "plain", "plain", "gang", "master"])
    if kind == "master":
        requests.insert(0, Request("m", app, {rng.choice(DIMENSIONS): 1}, master=True))
    started = 0
    for request in requests:
        nodes = [node for node in world.nodes if fits(world, request, node)]
        if not nodes or len(world.containers) == MOST_CONTAINERS:
            break
        container = Container(f"{app.id}-{started}", request, rng.choice(nodes), rng.randrange(100, 900))
        container.checkpointed = rng.choice([None, None, rng.randrange(container.started, world.now)])
        container.protected = rng.random() < 0.02
        world.containers.append(container)
        started += 1
    if kind == "gang" and started > 1:
        app.gang = rng.randint(2, started)
    return workers[:1] if started else []


def fits(world, request, node):
    there = [container.request.size for container in world.containers if container.node == node]
    return all(
        sum(size.get(d, 0) for size in [request.size, *there]) <= world.nodes[node][d] for d in DIMENSIONS
    )


def add_asking_app(rng, world, app):
    request = Request("w", app, new_size(rng))
    if rng.random() < 0.12:
        request.nodes = (rng.choice(list(world.nodes)),)
    count = rng.choice([1, 1, 1, 2, 3])
    kind = rng.choice(["plain"] * 6 + ["gang", "master", "two sizes"])
    if kind == "gang":
        app.gang = 2
        count = max(count, 2)
    elif kind == "master":
        world.pending.append(Request("m", app, new_size(rng), master=True))
    elif kind == "two sizes":
        world.pending.append(Request("v", app, new_size(rng), priority=1))
    world.pending += [request] * count
