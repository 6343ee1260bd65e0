"""The clusters on which a plugin is checked. Each is something that real clusters show."""

from collections.abc import Iterable
from random import Random

import attrs

from giveway import App, Cluster, Container, Node, Request
from giveway.testing._clusters import cluster_of, job

QUEUES: dict[str, dict[str, object]] = {
    "root.a": {"guarantee": "20%"},
    "root.b": {"guarantee": "50%"},
    "root.locked": {"guarantee": "0%", "preemptable": False},
    "root.team": {"guarantee": "30%", "limit": "50%"},
    "root.team.x": {},
    "root.team.y": {},
}

_SLOT = {"slots": 1}
_LONG_AGO = -5000


def samples() -> dict[str, Cluster]:
    """Return new sample clusters. Each key finishes the phrase "a cluster with ..."."""
    hog, needy = job("hog", "a", runs=8, started=_LONG_AGO), job("needy", "b", asks=3, priority=2)
    spread = job("hog", "a", runs=8, on=["n1", "n2"])
    unfit = [
        Request({"slots": 99}),
        Request({"unheard-of": 1}),
        Request(_SLOT, partition="gone"),
        Request(_SLOT, nodes=["gone"], strict=True),
    ]
    return {
        "one queue that starves another": cluster_of(8, hog, needy),
        "nothing at all": Cluster(),
        "no nodes": cluster_of(0, needy, nodes=0),
        "no apps": cluster_of(8),
        "a node without capacity": cluster_of(0, needy, job("idle", "a")),
        "an overfull node": cluster_of(6, hog, needy),
        "a node that is not schedulable": cluster_of(
            4, spread, needy, [Node("n2", {"slots": 6}, schedulable=False)]
        ),
        "sizes and counts of zero": cluster_of(
            8,
            hog,
            job("ghost", "a", runs=1, asks=1, size=0),
            [App("needy", "root.b", [Request(_SLOT, 0), Request({}), Request(_SLOT)], priority=2)],
        ),
        "requests that fit nowhere": cluster_of(8, hog, [App("needy", "root.b", unfit, priority=2)]),
        "huge amounts": cluster_of(
            2**50, job("hog", "a", runs=4, size=2**48), job("needy", "b", asks=1, size=2**48, priority=2)
        ),
        "starts in the future": cluster_of(8, job("hog", "a", runs=8, started=10**6), needy),
        "a queue that is not preemptable": cluster_of(
            8, job("safe", "locked", runs=5), job("hog", "a", runs=3, started=_LONG_AGO), needy
        ),
        "a parent at its limit": cluster_of(
            8, job("hog", "team.x", runs=4), job("needy", "team.y", asks=2, priority=2)
        ),
        "gangs": cluster_of(
            4,
            job("rigid", "a", runs=4, gang=4, on=["n1", "n2"]),
            job("elastic", "a", runs=4, gang=3, on=["n1", "n2"], started=_LONG_AGO),
            job("needy", "b", asks=3, gang=3, priority=2),
            nodes=2,
        ),
        "a master, a reservation and a container on its way out": cluster_of(
            8,
            job("hog", "a", runs=6, asks=1, started=_LONG_AGO),
            [
                Container("master", "hog", "n1", _SLOT, master=True),
                Container("reservation", "hog", "n1", _SLOT, reserved=True),
                Container("leaving", "hog", "n1", _SLOT, stopping=20),
            ],
            needy,
        ),
        "two partitions": cluster_of(
            4,
            spread,
            [Node("n2", {"slots": 4}, partition="big")],
            [App("needy", "root.b", [Request(_SLOT), Request(_SLOT, 2, partition="big")], priority=2)],
        ),
        "ties everywhere": cluster_of(
            2,
            *(job(f"hog{n}", "a", runs=1, on=f"n{n % 4 + 1}", started=_LONG_AGO) for n in range(8)),
            *(job(f"needy{n}", "b", asks=1, priority=2) for n in range(5)),
            nodes=4,
        ),
        "idle racks": cluster_of(
            2,
            [Node(f"n{number}", {"slots": 2}, rack=f"r{number % 2}") for number in range(1, 5)],
            job("gang", "b", asks=3, gang=3, labels={"topology": "rack"}),
            job("loose", "a", asks=2, gang=2, labels={"topology-preferred": "rack"}),
        ),
        "busy racks": _busy_racks(),
        "a backlog of short and long jobs behind a large one": _backlog(),
        "queues that compete for spare room": cluster_of(
            12,
            job("steady", "a", runs=5, asks=6, started=_LONG_AGO),
            job("ending", "a", runs=2, duration=10, started=-1),
            job("other", "locked", runs=2, asks=6, started=-100),
            job("late", "team.x", runs=1, asks=4, duration=9, submitted=-10),
        ),
        **{
            f"mixed sizes in two dimensions (number {seed})": _random_cluster(Random(seed))
            for seed in (1, 2, 3)
        },
    }


def contested_samples() -> dict[str, Cluster]:
    """Return new clusters whose apps want more than there is, so that a victim has a reason to claim back."""
    gpu, cpus = {"gpu": 1}, {"cpu": 4}
    with_master = [Request(gpu, master=True), Request(cpus, 2)]
    return {
        "two queues that each want all of it": cluster_of(
            7, job("hog", "a", runs=7, started=_LONG_AGO), job("needy", "b", asks=7, priority=2)
        ),
        "containers too large to share evenly": cluster_of(
            9,
            job("hog", "a", runs=3, size=3, started=_LONG_AGO),
            job("needy", "b", asks=2, size=4),
            job("third", "team.x", asks=2, size=2),
        ),
        "masters that compete in one leaf": cluster_of(
            {"gpu": 2, "cpu": 8},
            job("other", "a", runs=1, size=gpu, started=_LONG_AGO),
            [App("one", "root.a", with_master), App("two", "root.a", with_master, submitted=1)],
        ),
        "masters that compete across queues": cluster_of(
            8,
            job("hog", "a", runs=6, started=_LONG_AGO),
            [Container("master", "hog", "n1", {"slots": 2}, master=True)],
            [App("needy", "root.b", [Request({"slots": 2}, master=True), Request(_SLOT, 6)], priority=2)],
        ),
        "gangs that cannot all run": cluster_of(
            4,
            job("rigid", "a", runs=6, gang=6, on=["n1", "n2"], started=_LONG_AGO),
            job("needy", "b", asks=4, gang=4, priority=2),
            job("elastic", "team.x", asks=4, gang=2),
            nodes=2,
        ),
        "several priorities in each leaf": cluster_of(
            4,
            job("low", "a", runs=5, on=["n1", "n2"], started=_LONG_AGO),
            job("middle", "b", runs=3, asks=2, on=["n2", "n1"], priority=1),
            job("high", "a", asks=2, size=2, priority=3),
            job("urgent", "b", asks=1, size=3, priority=2),
            nodes=2,
        ),
        "queues that borrow in different dimensions": cluster_of(
            {"gpu": 8, "cpu": 32},
            job("train", "a", runs=4, asks=2, size={"gpu": 2, "cpu": 1}, started=_LONG_AGO),
            job("etl", "b", runs=4, asks=2, size={"cpu": 7}),
            job("tune", "b", asks=3, size={"gpu": 2, "cpu": 2}, priority=2),
            job("prepare", "a", asks=3, size={"cpu": 5}, priority=1),
        ),
    }


def _busy_racks() -> Cluster:
    """Return two racks in one block, and a node in neither. None is free, and one gang is already split."""
    in_one_rack = {"topology": "rack"}
    racks = {"n1": "r1", "n2": "r1", "n3": "r2", "n4": "r2"}
    return cluster_of(
        2,
        [Node(node, {"slots": 2}, rack=rack, labels={"block": "b1"}) for node, rack in racks.items()],
        job("hog", "a", runs=3, on=["n1", "n3", "n4"], started=_LONG_AGO),
        job("split", "team.x", runs=2, asks=1, gang=2, on=["n2", "n3"], labels=in_one_rack),
        job("needy", "b", asks=2, size=2, gang=2, priority=2, submitted=_LONG_AGO, labels=in_one_rack),
        job("modest", "team.y", asks=2, gang=2, duration=12, labels={"topology-preferred": "block"}),
        job("too-large", "a", asks=5, gang=5, submitted=_LONG_AGO, labels=in_one_rack),
        nodes=5,
    )


def _backlog() -> Cluster:
    """Return two nodes that come free bit by bit, while a job that nobody owes waits for a whole one."""
    return cluster_of(
        4,
        job("ending", "a", runs=2, on=["n1", "n2"], started=-90, duration=100),
        job("long", "a", runs=2, on=["n1", "n2"], started=-100, duration=3000),
        job("overdue", "b", runs=1, on="n2", started=-100, duration=50, labels={"overstays": "yes"}),
        job("large", "a", asks=1, size=4, submitted=-(10**6), duration=600),
        job("gang", "team.x", asks=2, size=2, gang=2, submitted=_LONG_AGO),
        *(
            job(f"small{number}", "a", asks=1, submitted=number - 10, duration=duration)
            for number, duration in enumerate([None, 5, 0, 10**5, 12, 500])
        ),
        job("owed", "b", asks=1, submitted=-1, duration=10**5),
        nodes=2,
    )


def _random_cluster(random: Random) -> Cluster:
    """Return three nodes on which seven early apps run, while three later ones wait."""
    cluster = cluster_of({"gpu": 8, "memory": 65536}, nodes=3)
    for number in range(10):
        is_early = number < 7
        queue = random.choice(["a", "a", "team.x"] if is_early else ["b", "b", "team.y"])
        size = {"gpu": random.choice([1, 1, 2, 4]), "memory": random.choice([4096, 16384])}
        request = Request(size, random.randint(0 if is_early else 1, 3))
        app = App(f"app{number}", f"root.{queue}", [request], user=random.choice("uv"), restart=number)
        cluster.put(attrs.evolve(app, priority=number // 3, submitted=_LONG_AGO + number))
        if is_early:
            _add_containers(cluster, app, random.choices(sorted(cluster.nodes), k=4), random)
    return cluster


def _add_containers(cluster: Cluster, app: App, nodes: Iterable[str], random: Random) -> None:
    """Give an app a container on each of these nodes that has room for one."""
    size = app.requests[0].size
    for number, node in enumerate(nodes):
        if size.fits(cluster.free(node)):
            started = -random.choice([10, 200, 1000, 4000])
            saved = random.choice([None, -5])
            cluster.put(
                Container(f"{app.id}-{number}", app.id, node, size, started=started, checkpointed=saved)
            )
