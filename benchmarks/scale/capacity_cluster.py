"""A full cluster under the Capacity Scheduler, with Hadoop's default throttles."""

import random

from .case import Plain, Shape, size

PREFIX = "yarn.scheduler.capacity."
PREEMPTION = "yarn.resourcemanager.monitor.capacity.preemption."
SITE = {
    "yarn.resourcemanager.scheduler.monitor.enable": "true",
    "yarn.scheduler.maximum-allocation-mb": "65536",
    "yarn.scheduler.maximum-allocation-vcores": "32",
    "yarn.cluster.max-application-priority": "10",
}
OPTIONAL_PASSES = {
    PREEMPTION + "select_based_on_reserved_containers": "true",
    PREEMPTION + "preemption-to-balance-queue-after-satisfied.enabled": "true",
    PREEMPTION + "intra-queue-preemption.enabled": "true",
}
USERS = ["ann", "bob", "cho", "dev"]
GIBIBYTES = (2, 4, 4, 8, 2)
SHORTFALL = 0.75  # of its guarantee: what a starved leaf lacks, and a hog has too much


def capacity_case(
    shape: Shape, seed: str, *, owed: float, all_passes: bool = False, most_asked: int | None = None
) -> Plain:
    """Starved leaves lack the fraction `owed` of the cluster; the rest are near their guarantees or above.

    An app asks for up to `most_asked` containers, by default twice as many as the average app holds.
    """
    rng = random.Random(seed)
    leaves = [f"root.p{i}.p{i}q{j}" for i in range(shape.parents) for j in range(shape.leaves)]
    leaves = rng.sample(leaves, len(leaves))
    pairs = round(owed / SHORTFALL * len(leaves))
    starved, hogs = leaves[:pairs], leaves[pairs : 2 * pairs]
    fullness = dict.fromkeys(leaves, 1.0)
    fullness |= dict.fromkeys(starved, 1 - SHORTFALL) | dict.fromkeys(hogs, 1 + SHORTFALL)

    per_node = shape.containers // shape.nodes
    capacity = size(4 * per_node + all_passes, 2 * per_node)  # reservations need some idle room
    nodes = [{"id": f"n{i + 1}", "capacity": capacity, "rack": f"r{i // 40}"} for i in range(shape.nodes)]
    slots = [(node["id"], size(GIBIBYTES[i % 5])) for node in nodes for i in range(per_node)]
    rng.shuffle(slots)

    apps = []
    members: dict[str, list[Plain]] = {leaf: [] for leaf in leaves}
    for i in range(shape.apps):
        leaf = leaves[i % len(leaves)]
        app: Plain = {"id": f"app{i + 1}", "queue": leaf, "user": rng.choice(USERS), "requests": []}
        # Unused draws. They keep the clusters the same as those on which the bars were set.
        rng.randrange(7), rng.randrange(2)
        app |= {"submitted": i * 1000 / shape.apps, "priority": rng.randint(0, 3) if all_passes else 0}
        if fullness[leaf] < 1 or rng.random() < 0.3:
            count = rng.randint(1, most_asked or 2 * shape.containers // shape.apps)
            app["requests"].append({"size": size(4), "count": count})
        apps.append(app)
        members[leaf].append(app)

    containers = []
    held = dict.fromkeys(leaves, 0)
    for i, (node, amount) in enumerate(slots):
        if is_master := i < shape.apps:
            app = apps[i]
        else:
            some = rng.sample(leaves, min(len(leaves), 20))
            app = rng.choice(members[min(some, key=lambda leaf: held[leaf] / fullness[leaf])])
        held[app["queue"]] += amount["memory"]
        started = round(1000 + i * 4000 / shape.containers, 3)
        container = {"id": f"c{i}", "app": app["id"], "node": node, "size": amount, "started": started}
        containers.append(container | {"master": True} if is_master else container)

    if all_passes:
        containers += _reservations(rng, nodes, [members[leaf] for leaf in starved])
    return {
        "site": SITE | (OPTIONAL_PASSES if all_passes else {}),
        "capacity": _queues(shape, all_passes),
        "state": {"now": 6000, "nodes": nodes, "apps": apps, "containers": containers},
    }


def _reservations(rng: random.Random, nodes: list[Plain], starved: list[list[Plain]]) -> list[Plain]:
    """One node in twenty is reserved for a large request, which is added to a starved app."""
    reservations = []
    for i, node in enumerate(rng.sample(nodes, len(nodes) // 20)):
        app = rng.choice(rng.choice(starved))
        large = {"size": size(16), "priority": len(app["requests"]) + 1}
        app["requests"].append(large | {"count": 1})
        place = {"id": f"r{i}", "app": app["id"], "node": node["id"]}
        reservations.append(place | large | {"reserved": True, "started": 5001 + i})
    return reservations


def _queues(shape: Shape, with_priorities: bool) -> dict[str, str]:
    parents = [f"p{i}" for i in range(shape.parents)]
    keys: Plain = {"maximum-applications": 100 * shape.apps, "root.queues": ",".join(parents)}
    for parent in parents:
        leaves = [f"{parent}q{j}" for j in range(shape.leaves)]
        keys[f"root.{parent}.capacity"] = 100 / shape.parents
        keys[f"root.{parent}.queues"] = ",".join(leaves)
        for leaf in leaves:
            keys[f"root.{parent}.{leaf}.capacity"] = 100 / shape.leaves
            keys[f"root.{parent}.{leaf}.user-limit-factor"] = 10
            keys[f"root.{parent}.{leaf}.minimum-user-limit-percent"] = 25
    if with_priorities:
        keys["ordering-policy.priority-utilization.underutilized-preemption.enabled"] = "true"
        keys["root.ordering-policy"] = "priority-utilization"
        keys |= {f"root.{parent}.priority": i % 3 for i, parent in enumerate(parents)}
    return {PREFIX + key: str(value) for key, value in keys.items()}
