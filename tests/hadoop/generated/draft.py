"""A case while it is being built: its settings, nodes, queues, apps and containers."""

import json

CAPACITY = "yarn.scheduler.capacity."
PREEMPTION = "yarn.resourcemanager.monitor.capacity.preemption."
BUDGET = PREEMPTION + "total_preemption_per_round"
DAMPING = PREEMPTION + "natural_termination_factor"
DEAD_ZONE = PREEMPTION + "max_ignored_over_capacity"
DOMINANT = "org.apache.hadoop.yarn.util.resource.DominantResourceCalculator"

GIB = 1024
NOW = 6000
USERS = ["ann", "bob", "cho", "dev"]
QUEUES = "ads batch bi crawl etl fraud hive logs maps ml ops prod qa risk sales search spark video web"


def size(gib, vcores=1, gpus=0):
    return {"memory": gib * GIB, "vcores": vcores} | ({"gpu": gpus} if gpus else {})


class Draft:
    """Queues share memory, then vcores, then GPUs, up to the number of `dimensions`. Nothing is throttled."""

    def __init__(self, rng, dimensions):
        self.rng = rng
        self.dimensions = ["memory", "vcores", "gpu"][:dimensions]
        self.site = {
            "yarn.resourcemanager.scheduler.monitor.enable": True,
            "yarn.scheduler.maximum-allocation-mb": 64 * GIB,
            "yarn.scheduler.maximum-allocation-vcores": 32,
            "yarn.cluster.max-application-priority": 10,
            BUDGET: 1.0,
            DAMPING: 1.0,
            DEAD_ZONE: 0.0,
        }
        self.capacity = {CAPACITY + "resource-calculator": DOMINANT} if dimensions > 1 else {}
        self.nodes, self.apps, self.containers, self.shared_partitions = [], [], [], []
        self.children = {}  # by parent
        self.percent = {}  # of its parent, by queue and partition
        self.free = {}  # by node
        self.worker_size = {}  # by app

    def chance(self, probability):
        return self.rng.random() < probability

    def set(self, queue, key, value):
        self.capacity[f"{CAPACITY}{queue}.{key}"] = value

    @property
    def queues(self):
        """All but the root."""
        return [queue for children in self.children.values() for queue in children]

    @property
    def leaves(self):
        return [queue for queue in self.queues if queue not in self.children]

    def add_node(self, capacity, partition=""):
        name = f"n{len(self.nodes) + 1}"
        self.nodes.append({"id": name, "capacity": capacity, "partition": partition})
        self.free[name] = capacity

    def add_nodes(self, count, partition=""):
        gib_per_vcore = self.rng.choice([2, 3, 4]) if "vcores" in self.dimensions else 1
        for _ in range(count):
            gib = self.rng.choice([16, 24, 32, 32, 48])
            gpus = self.rng.choice([2, 4, 4, 8]) if "gpu" in self.dimensions else 0
            self.add_node(size(gib, gib // gib_per_vcore, gpus), partition)

    def percentages(self, count):
        """Return random percentages that add up to 100, none of them tiny."""
        step = self.rng.choice([5, 5, 1, 2.5])
        steps = int(100 / step)
        while True:
            cuts = sorted(self.rng.sample(range(1, steps), count - 1))
            parts = [(end - start) * step for start, end in zip([0, *cuts], [*cuts, steps], strict=True)]
            if min(parts) >= 40 / count:
                return parts

    def add_queues(self, parent, names):
        self.set(parent, "queues", ",".join(names))
        self.children[parent] = [f"{parent}.{name}" for name in names]
        for queue, percent in zip(self.children[parent], self.percentages(len(names)), strict=True):
            self.percent[queue, ""] = percent
            self.set(queue, "capacity", percent)

    def add_tree(self, depth, width):
        """Give the root a number of children within `width`. One or two on each level have children."""
        names = QUEUES.split()
        names = self.rng.sample(names, len(names))
        parents = ["root"]
        for _ in range(depth):
            for parent in parents:
                self.add_queues(parent, [names.pop() for _ in range(self.rng.randint(*width))])
            level = [queue for parent in parents for queue in self.children[parent]]
            parents, width = self.rng.sample(level, self.rng.randint(1, 2)), (2, 3)
        for leaf in self.leaves:
            self.set(leaf, "user-limit-factor", self.rng.choice([-1, 100]))

    def guarantee(self, queue, partition=""):
        """Return a queue's guarantee as a fraction of the partition."""
        if queue == "root":
            return 1
        parent = queue.rpartition(".")[0]
        return self.percent.get((queue, partition), 0) / 100 * self.guarantee(parent, partition)

    def total(self, dimension, partition=""):
        return sum(node["capacity"][dimension] for node in self.nodes if node["partition"] == partition)

    def share(self, sizes, partition=""):
        """Return the dominant share of some sizes together."""
        return max(
            sum(each.get(dimension, 0) for each in sizes) / self.total(dimension, partition)
            for dimension in self.dimensions
        )

    def add_app(self, queue, user=None, *, master=True):
        """Add an app and start its master, or ask for one if no node has room."""
        rng = self.rng
        name = f"app{len(self.apps) + 1}"
        app = {"id": name, "queue": queue, "user": user or rng.choice(USERS), "requests": []}
        self.apps.append(app)
        self.worker_size[name] = size(
            rng.choice([1, 2, 2, 3, 4, 4, 6]),
            rng.choice([1, 1, 2, 3]) if "vcores" in self.dimensions else 1,
            rng.choice([0, 1, 1, 2]) if "gpu" in self.dimensions else 0,
        )
        if master and not self.start(app, size(rng.choice([1, 1, 2])), master=True):
            self.ask(app, size(1), 1, master=True)
        return app

    def running(self, *leaves):
        """Return the apps of some leaves that have a master."""
        with_master = {each["app"] for each in self.containers if each.get("master")}
        return [app for app in self.apps if app["queue"] in leaves and app["id"] in with_master]

    def ask(self, app, amount, count, **fields):
        app["requests"].append({"size": amount, "count": count, **fields})

    def start(self, app, amount, on="", slack=0, **fields):
        """Start a container in the partition `on`, if some node would keep `slack` memory free. Say if so."""
        needed = amount | {"memory": amount["memory"] + slack}
        with_room = [
            node["id"]
            for node in self.nodes
            if node["partition"] == on and all(self.free[node["id"]][name] >= needed[name] for name in needed)
        ]
        if not with_room:
            return False
        node = self.rng.choice(with_room)
        self.free[node] = {name: free - amount.get(name, 0) for name, free in self.free[node].items()}
        self.containers.append({"app": app["id"], "node": node, "size": amount, **fields})
        return True

    def reserve(self, app, amount, age):
        """Ask for containers, and reserve a node that is too full for one if the cluster has the headroom."""
        priority = len(app["requests"]) + 1  # which ties the reservation to its request
        self.ask(app, amount, self.rng.randint(1, 2), priority=priority)
        reserved = {each["node"]: each["size"] for each in self.containers if each.get("reserved")}
        has_headroom = all(
            sum(free[name] for free in self.free.values())
            >= sum(each[name] for each in [amount, *reserved.values()])
            for name in amount
        )
        full = [
            node
            for node, free in self.free.items()
            if free["memory"] < amount["memory"] and node not in reserved
        ]
        if has_headroom and full:
            place = {"app": app["id"], "node": self.rng.choice(full), "size": amount, "priority": priority}
            self.containers.append(place | {"reserved": True, "started": NOW - age - len(reserved)})

    def case(self):
        """Return the finished case. No two times are equal, and the ids of containers tell nothing."""
        rng = self.rng
        submitted = dict(zip(self.worker_size, rng.sample(range(500), len(self.apps)), strict=True))
        worker_starts = rng.sample(range(1000, NOW - 1000), len(self.containers))
        containers = []
        for number, each in enumerate(rng.sample(self.containers, len(self.containers)), 1):
            started = submitted[each["app"]] + 500 if each.get("master") else worker_starts.pop()
            containers.append({"id": f"c{number}", "started": started, **each})
        return {
            "site": _as_text(self.site),
            "capacity": _as_text(self.capacity),
            "resource_types": {"yarn.resource-types": "yarn.io/gpu"} if "gpu" in self.dimensions else {},
            "state": {
                "now": NOW,
                "nodes": self.nodes,
                "shared_partitions": self.shared_partitions,
                "apps": [app | {"submitted": submitted[app["id"]]} for app in self.apps],
                "containers": containers,
            },
        }


def _as_text(properties):
    return {key: value if isinstance(value, str) else json.dumps(value) for key, value in properties.items()}
