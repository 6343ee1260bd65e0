"""A full cluster under the Fair Scheduler, in which most apps hold 70 to 130% of their share."""

import random
from collections import Counter

from .case import Plain, Shape, size

NOW = 3600
SITE = {
    "yarn.resourcemanager.scheduler.class": (
        "org.apache.hadoop.yarn.server.resourcemanager.scheduler.fair.FairScheduler"
    ),
    "yarn.scheduler.maximum-allocation-mb": "262144",
    "yarn.scheduler.maximum-allocation-vcores": "64",
    "yarn.scheduler.fair.preemption": "true",
}
GIBIBYTES = (2, 4, 2, 8, 4)

Weights = dict[str, dict[str, float]]  # by parent and leaf


def fair_case(shape: Shape, seed: str, *, starved: int, oversized: int = 0, asked: int = 200) -> Plain:
    """The first `starved` apps hold only their master, and ask for `asked` small containers.

    Of those, the first `oversized` ask for seven eighths of a node at a time.
    """
    rng = random.Random(seed)
    # Unused draws. They keep the clusters the same as those on which the bars were set.
    rng.sample(range(18), 18)
    per_node = shape.containers // shape.nodes
    capacity = size(4 * per_node, 2 * per_node)
    nodes: list[Plain] = [
        {"id": f"n{i}", "capacity": capacity, "rack": f"r{i // 40}"} for i in range(shape.nodes)
    ]
    slots = [(GIBIBYTES[i % 5], node["id"]) for node in nodes for i in range(per_node)]
    rng.shuffle(slots)
    weights: Weights = {
        f"org{i}": {f"team{j}": rng.choice((1, 1.5, 2)) for j in range(shape.leaves)}
        for i in range(shape.parents)
    }
    shares = {
        f"root.{parent}.{leaf}": weight / sum(siblings.values())
        for parent, siblings in weights.items()
        for leaf, weight in siblings.items()
    }
    leaves = list(shares)
    rng.shuffle(leaves)

    # An app with oversized requests has a leaf to itself, so that it is owed several of them.
    alone, shared = leaves[:oversized], leaves[oversized:]
    homes = alone + [shared[i % len(shared)] for i in range(shape.apps - oversized)]
    apps: list[Plain] = [
        {
            "id": f"app{i}",
            "queue": leaf,
            "user": f"u{i % 97}",
            "submitted": rng.randint(0, NOW - 100),
            "requests": [],
        }
        for i, leaf in enumerate(homes)
    ]
    tenants = Counter(homes)
    portions = [shares[leaf] / tenants[leaf] * rng.uniform(0.7, 1.3) for leaf in homes[starved:]]
    containers: list[Plain] = []

    def run(app: Plain, mine: list[tuple[int, str]]) -> None:
        """The smallest is the master."""
        for i, (gibibytes, node) in enumerate(sorted(mine, key=lambda slot: slot[0])):
            age = (
                {"started": rng.randint(app["submitted"], NOW)}
                if i
                else {"started": app["submitted"], "master": True}
            )
            containers.append(
                {"id": f"c{len(containers) + 1}", "app": app["id"], "node": node, "size": size(gibibytes)}
                | age
            )

    for i, app in enumerate(apps[:starved]):
        run(app, [slots.pop(next(at for at, (gibibytes, _) in enumerate(slots) if gibibytes == 2))])
        if i < oversized:
            app["requests"].append({"size": size(int(3.5 * per_node), 8), "count": 10})
        else:
            app["requests"].append({"size": size(rng.choice((1, 2, 2, 4))), "count": asked})

    unit, credit = sum(gibibytes for gibibytes, _ in slots) / sum(portions), 0.0
    for app, portion in zip(apps[starved:], portions, strict=True):
        credit, mine = credit + unit * portion, []
        while slots and (credit > 0 or app is apps[-1]):
            mine.append(slots.pop())
            credit -= mine[-1][0]
        run(app, mine)
        if rng.random() < 0.5:
            app["requests"].append({"size": size(rng.choice((2, 4, 8))), "count": rng.randint(1, 50)})

    state = {"now": NOW, "nodes": nodes, "apps": apps, "containers": containers}
    return {"site": SITE, "fair": _allocations(weights), "state": state}


def _allocations(weights: Weights) -> str:
    lines = ["<allocations>", "  <defaultFairSharePreemptionTimeout>60</defaultFairSharePreemptionTimeout>"]
    for parent, leaves in weights.items():
        lines.append(f'  <queue name="{parent}">')
        for leaf, weight in leaves.items():
            lines += [f'    <queue name="{leaf}">', f"      <weight>{weight}</weight>", "    </queue>"]
        lines.append("  </queue>")
    return "\n".join([*lines, "</allocations>\n"])
