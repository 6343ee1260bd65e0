"""What our own tests need beyond `giveway.testing`: ways to steer and read a run, and random clusters."""

import json
import random
from collections import Counter

import attrs

from giveway import App, Container, Node, Request, State


def percentages(**guarantees):
    return {f"root.{name}": {"guarantee": f"{percent}%"} for name, percent in guarantees.items()}


def shares(decision, dimension="slots", partition=""):
    found = (share for share in decision.shares if share.partition == partition)
    return {share.queue.removeprefix("root."): share.due[dimension] for share in found}


def losses(decision):
    return dict(Counter(victim.container.app for victim in decision.victims))


def victims(decision):
    return [victim.container.id for victim in decision.victims]


def codes(decision):
    return {waiting.app: waiting.reason.code for waiting in decision.waiting}


def kill_times(run):
    return [time for time, _ in run.kills]


def warning_times(run):
    return [time for time, _ in run.warnings]


def start_times(run, app):
    return [time for time, container in run.starts if container.app == app]


def ask(run, app, count):
    """Set how many containers an app asks for."""
    app = run.cluster.apps[app]
    request = app.requests[0] if app.requests else Request({"slots": 1})
    run.cluster.put(attrs.evolve(app, requests=[attrs.evolve(request, count=count)]))


def end(run, *containers):
    run.cluster.remove(*(run.cluster.containers[name] for name in containers))


def restart(run):
    run.state = State.from_plain(json.loads(json.dumps(run.state.to_plain())))


def random_tree(rng):
    """Return a policy's queues, one or two levels deep, and the names of the leaves."""
    queues, leaves = {}, []
    for top in "abc"[: rng.randint(2, 3)]:
        queues[f"root.{top}"] = {"weight": rng.randint(1, 4)}
        children = [f"root.{top}.{name}" for name in "xy"] if rng.random() < 0.3 else []
        queues.update({child: {"weight": rng.randint(1, 3)} for child in children})
        leaves += children or [f"root.{top}"]
    return queues, leaves


def random_cluster(seed, *, gangs=False):
    """Return queues, and the nodes, apps and containers of a nearly full cluster with mixed sizes."""
    rng = random.Random(seed)
    queues, leaves = random_tree(rng)
    nodes = [Node(f"n{n}", {"gpu": rng.choice([4, 8]), "cpu": 16}) for n in range(rng.randint(1, 4))]
    free = {node.id: node.capacity for node in nodes}
    hogs = rng.sample(leaves, rng.randint(1, len(leaves) - 1))
    apps, containers = [], []
    for number in range(rng.randint(4, 9)):
        queue = rng.choice(leaves if number % 2 else hogs)
        request = Request({"gpu": rng.choice([1, 1, 2, 4]), "cpu": rng.randint(1, 3)}, rng.randint(1, 4))
        name, runs = f"app{number}", 0
        for _ in range(rng.randint(2, 6) if queue in hogs else rng.randint(0, 1)):
            if roomy := [node for node, room in free.items() if request.size.fits(room)]:
                node, runs = rng.choice(roomy), runs + 1
                free[node] -= request.size
                containers.append(
                    Container(f"{name}-{runs}", name, node, request.size, started=-rng.randint(0, 99))
                )
        gang = rng.randint(1, runs or request.count) if gangs and rng.random() < 0.5 else 0
        requests = [request] if not runs or rng.random() < 0.5 else []
        fields = {
            "user": rng.choice("uv"),
            "submitted": -rng.randint(100, 103),
            "priority": rng.randint(0, 1),
        }
        apps.append(App(name, queue, requests, gang=gang, **fields))
    return queues, nodes, apps, containers
