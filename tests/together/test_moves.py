"""Moves under the real entitlements: examples, and closed loops on seeded clusters."""

import random

import attrs
import pytest

from clusters import codes, restart
from giveway import App, Cluster, Container, Engine, Node, Reason, Request, Resource
from giveway.explain import why
from giveway.testing import Run
from pairing_support import gpus

UNLIMITED = {"move_within": 10**9}
HALVES = {"root.a": {"guarantee": "50%"}, "root.b": {"guarantee": "50%"}}
entitlements = pytest.mark.parametrize("entitlement", ["capacity", "fair"])


def scattered(wants=4):
    """Four jobs of one GPU, all within their guarantee, on two nodes of four. Those on n2 are newer."""
    cluster = Cluster([Node("n1", gpus(4)), Node("n2", gpus(4))])
    for number in range(4):
        name = f"j{number}"
        cluster.put(
            App(name, "root.a"), Container(name, name, f"n{number // 2 + 1}", gpus(1), started=number - 100)
        )
    cluster.put(App("big", "root.b", [Request(gpus(wants))]))
    return cluster


def run_of(entitlement, cluster, moves=UNLIMITED, queues=HALVES, more=None, **host):
    return Run(Engine({entitlement: {}, "leastloss": moves, **(more or {})}, queues=queues), cluster, **host)


def moves(decision):
    return {victim.container.id: victim.moves_to for victim in decision.victims}


def report_stopping(run):
    dying = [victim.container for victim in run.decision.victims if victim.phase == "kill"]
    run.cluster.put(*(attrs.evolve(container, stopping=run.now + 50) for container in dying))


def nodes_of(run):
    return {container.app: container.node for container in run.cluster.containers.values()}


@entitlements
def test_small_jobs_within_their_guarantee_make_way_by_moving(entitlement):
    run = run_of(entitlement, scattered())
    assert moves(run.step(0)) == {"j2": "n1", "j3": "n1"}
    run.until(100)
    assert nodes_of(run) == {"j0": "n1", "j1": "n1", "j2": "n1", "j3": "n1", "big": "n2"}
    assert [time for time, _ in run.kills] == [time for time, _ in run.starts[:2]] == [15, 15]


@entitlements
@pytest.mark.parametrize("settings", [{}, {"move_within": 111}])
def test_nothing_moves_unless_it_loses_little_enough(entitlement, settings):
    decision = run_of(entitlement, scattered(), settings).step(0)
    assert not decision.victims
    assert "big" in codes(decision)


@entitlements
def test_nothing_moves_for_an_app_that_is_not_owed(entitlement):
    queues = {"root.a": {"guarantee": "75%", "weight": 3}, "root.b": {"guarantee": "25%"}}
    cluster = scattered()
    cluster.put(App("more", "root.a", [Request(gpus(5), 2)]), App("most", "root.a", [Request(gpus(3), 2)]))
    victims = run_of(entitlement, cluster, queues=queues).step(0, place=False).victims
    assert "big" not in {victim.claimant for victim in victims}


def test_a_move_says_where_it_goes():
    row = run_of("capacity", scattered()).step(0).to_plain()["victims"][0]
    assert (row["moves_to"], row["for"]) == ("n1", "big")
    assert row["reason"].startswith("it moves to n1, where room is held for it; this loses the least")
    assert "plugins.leastloss.move_within" in row["settings"]


@pytest.mark.parametrize(
    ("queues", "more", "expected"),
    [
        (HALVES | {"root.a": {"guarantee": "50%", "preemptable": False}}, {}, {}),
        (HALVES, {"min-runtime": {"seconds": 99}}, {"j0": "n2", "j1": "n2"}),
        (HALVES, {"budget": {"kills": 1}}, {}),
    ],
)
def test_guards_and_preemptable_bind_moves(queues, more, expected):
    assert moves(run_of("capacity", scattered(), queues=queues, more=more).step(0)) == expected


def test_a_container_moves_only_where_the_host_lets_it():
    def fits(app, request, node):
        return Reason("zone", "its volume is elsewhere") if (request.id, node.id) == ("j3", "n1") else None

    assert moves(run_of("capacity", scattered(), fits=fits).step(0)) == {"j0": "n2", "j1": "n2"}


@entitlements
def test_a_cheap_victim_makes_room_for_a_move_that_spares_a_costly_one(entitlement):
    cluster = Cluster(Node(name, gpus(2)) for name in ("n1", "n2", "n3"))
    for name, queue, node, size, age in [
        ("old", "c", "n1", 2, 10**5),
        ("kept", "a", "n2", 1, 50),
        ("new1", "c", "n2", 1, 10),
        ("kept-long", "a", "n3", 1, 10**4),
        ("new2", "c", "n3", 1, 10),
    ]:
        cluster.put(App(name, f"root.{queue}"), Container(name, name, node, gpus(size), started=-age))
    cluster.put(App("big", "root.b", [Request(gpus(2))]))
    queues = {f"root.{name}": {"guarantee": gpus(2)} for name in "abc"}
    assert moves(run_of(entitlement, cluster, {}, queues).step(0)) == {"old": None}
    assert moves(run_of(entitlement, cluster, queues=queues).step(0)) == {
        "new1": None,
        "new2": None,
        "kept": "n3",
    }


def test_a_gang_is_served_by_moves_within_its_rack():
    racks = {"n1": "r1", "n2": "r1", "n3": "r2", "n4": "r2"}
    cluster = Cluster(Node(name, gpus(2), rack=rack) for name, rack in racks.items())
    for age, node in enumerate(racks):
        cluster.put(App(node, "root.a"), Container(node, node, node, gpus(1), started=-age))
    cluster.put(App("big", "root.b", [Request(gpus(2), 2)], gang=2, labels={"topology": "rack"}))
    run = run_of("capacity", cluster, more={"topology": {}}).until(60)
    assert (run.killed, {each.node for each in run.cluster.containers_of("big")}) == (
        ["n1", "n2"],
        {"n1", "n2"},
    )
    assert len(run.cluster.containers) == 6


def test_a_newcomer_cannot_take_the_destination():
    run = run_of("capacity", scattered(), resubmit=False)
    run.step(0)
    run.cluster.put(App("new", "root.a", [Request(gpus(1), 2)]))
    run.until(50)
    assert (run.killed, run.running("new"), run.running("big")) == (["j2", "j3"], 0, 1)
    restart(run)
    run.cluster.put(App("j2", "root.a", [Request(gpus(1))]))
    run.until(100)
    assert (run.running("j2"), run.running("new")) == (1, 1)  # the hold of j3 has expired


@pytest.mark.parametrize("when", [5, 15])
@pytest.mark.parametrize("loss", ["filled", "cordoned", "gone"])
def test_a_move_whose_destination_is_lost_is_spared(loss, when):
    cluster = scattered()
    for name in "j0", "j1":
        cluster.put(attrs.evolve(cluster.containers[name], master=True))
    # A third node keeps root.a within its guarantee.
    cluster.put(Node("n3", gpus(2)), App("other", "root.c"), Container("other", "other", "n3", gpus(2)))
    engine = Engine(
        {"capacity": {}, "leastloss": UNLIMITED}, queues=HALVES | {"root.c": {"preemptable": False}}
    )
    state = engine.decide(cluster, when, engine.decide(cluster, 0).state).state
    if loss == "filled":
        cluster.put(Container("stray", "j0", "n1", gpus(1)))
    elif loss == "cordoned":
        cluster.put(Node("n1", gpus(4), schedulable=False))
    else:
        cluster.remove(cluster.apps["j0"], cluster.apps["j1"], cluster.nodes["n1"])
    decision = engine.decide(cluster, when + 1, state)
    assert sorted((event.kind, event.container.id) for event in decision.events) == [
        ("spared", "j2"),
        ("spared", "j3"),
    ]
    assert (decision.victims, decision.holds) == ((), ())


def test_a_move_that_is_no_longer_needed_is_spared():
    run = run_of("capacity", scattered(wants=3))
    assert moves(run.step(0)) == {"j3": "n1"}
    run.cluster.remove(run.cluster.apps["j2"])
    assert (run.until(60).kills, run.running("big")) == ([], 1)


def test_a_moved_container_keeps_its_room_when_the_claimant_leaves():
    run = run_of("capacity", scattered(), exit_after=lambda container: 50).until(20)
    report_stopping(run)
    run.cluster.remove(run.cluster.apps["big"])
    assert {(hold.app, hold.node) for hold in run.step(21).holds} == {("j2", "n1"), ("j3", "n1")}


def test_an_elastic_app_that_would_move_whole_loses_its_work():
    cluster = scattered()
    cluster.remove(cluster.apps["j2"], cluster.apps["j3"])
    cluster.put(App("e", "root.a", gang=1, elastic=True))
    cluster.put(*(Container(name, "e", "n2", gpus(1), started=-1000) for name in ("e1", "e2")))
    assert moves(run_of("capacity", cluster, {"move_within": 0}).step(0)) == {}


@pytest.mark.parametrize(
    ("settings", "now", "advised"), [({}, 0, 3600), ({"move_within": 5000}, 10_000, 86_400)]
)
def test_why_says_that_moves_would_help(settings, now, advised):
    engine = Engine({"capacity": {}, "leastloss": settings}, queues=HALVES)
    (finding,) = why(engine, scattered(), now, "big").findings
    changes = [change for each in finding.advice for change in each.changes]
    assert [(change.setting.name, change.value) for change in changes] == [("move_within", advised)]


def random_cluster(rng):
    """Return queues, and a cluster of small jobs with some idle room, on which larger ones wait."""
    queues = {f"root.{name}": {"weight": rng.randint(1, 3)} for name in ("a", "b", "p", "p.x", "p.y")}
    for name in rng.sample(sorted(queues), rng.randint(0, 2)):
        queues[name]["limit"] = rng.choice(["40%", "60%", "80%"])
    leaves = ["root.a", "root.b", "root.p.x", "root.p.y"]
    if rng.random() < 0.2:
        queues[rng.choice(leaves)]["preemptable"] = False
    nodes = [Node(f"n{n}", {"gpu": 4, "cpu": 8}, rack=f"r{n % 2}") for n in range(rng.randint(3, 6))]
    cluster, hogs = Cluster(nodes), rng.sample(leaves, 3)
    for number in range(len(nodes) * 2 + rng.randint(0, 3)):
        size, count = Resource(gpu=rng.choice([1, 1, 1, 2]), cpu=rng.randint(1, 2)), rng.choice([1, 1, 1, 2])
        labels = {"protected": "yes"} if rng.random() < 0.1 else {}
        app = App(f"r{number}", rng.choice(hogs), priority=rng.randint(0, 1), labels=labels)
        cluster.put(app)
        for member in range(count):
            if roomy := [node.id for node in nodes if size.fits(cluster.free(node.id))]:
                fields = {"started": -rng.randint(1, 10**4), "master": not member and rng.random() < 0.1}
                cluster.put(Container(f"{app.id}-{member}", app.id, rng.choice(roomy), size, **fields))
        if len(cluster.containers_of(app.id)) == 2 and rng.random() < 0.3:
            cluster.put(attrs.evolve(app, gang=2))
    for number in range(rng.randint(1, 3)):
        request = Request({"gpu": rng.choice([2, 3, 4, 4]), "cpu": rng.randint(2, 6)}, rng.choice([1, 1, 2]))
        queue = rng.choice([*leaves, *set(leaves) - set(hogs), *set(leaves) - set(hogs)])
        cluster.put(App(f"q{number}", queue, [request], gang=rng.choice([0, request.count])))
    return queues, cluster


class Watch:
    """Follows the moves of a run from its decisions alone."""

    def __init__(self, queues):
        self.queues = queues
        self.awaited = []  # the claimant, the app and the destination of each move that has not restarted
        self.moved_for = {}  # by replacement
        self.count = 0

    def see(self, apps, decision, started):
        held = {(hold.app, hold.node) for hold in decision.holds}
        for container in started:
            own = [move for move in self.awaited if move[1] == container.app]
            # It may find idle room elsewhere while its destination is still being freed.
            there = [move for move in own if move[2] == container.node] or [
                move for move in own if move[1:] in held
            ]
            if there:
                self.awaited.remove(there[0])
                self.moved_for[container.id] = there[0][0] if there[0][2] == container.node else None
        for victim in decision.victims:
            self.check(apps, victim)
        for victim in (event.victim for event in decision.events if event.kind == "kill"):
            if victim.moves_to:
                self.awaited.append((victim.claimant, victim.container.app, victim.moves_to))
                self.count += 1

    def check(self, apps, victim):
        container, app = victim.container, apps[victim.container.app]
        assert "protected" not in app.labels
        assert self.queues[app.queue].get("preemptable", True)
        if victim.moves_to:
            assert (container.master, app.gang > 1) == (False, False)
            sizes = [request.size for request in apps[victim.claimant].requests]
            assert any(container.size.fits(size) and container.size != size for size in sizes)
            assert self.moved_for.get(container.id) != victim.claimant, "it moves twice for one claim"


def follow(seed):
    """Run a cluster until it is calm, while victims exit slowly and newcomers arrive. Count the moves."""
    rng = random.Random(seed)
    queues, cluster = random_cluster(rng)
    plugins = {rng.choice(["capacity", "fair"]): {}, "leastloss": UNLIMITED, "protect": {}}
    plugins |= rng.choice(
        [{}, {}, {"backfill": {"after": 0}}, {"topology": {"prefer": "rack"}}, {"decay": {}}]
    )
    run = Run(Engine(plugins, queues=queues), cluster, exit_after=lambda container: rng.choice([0, 0, 4, 20]))
    watch = Watch(queues)
    for now in range(0, 400, 5):
        if now < 60 and rng.random() < 0.3:
            cluster.put(App(f"new{now}", rng.choice(["root.a", "root.p.x"]), [Request({"gpu": 1, "cpu": 1})]))
        earlier, apps = len(run.starts), dict(cluster.apps)
        decision = run.step(now)
        report_stopping(run)
        watch.see(apps, decision, [container for _, container in run.starts[earlier:]])
        if now > 60 and not (decision.victims or decision.holds or decision.starts):
            assert not watch.awaited, "a container that moved has not restarted"
            return watch.count
    pytest.fail("the killing does not stop")


@pytest.mark.parametrize("first", [0, 100, 200])
def test_on_seeded_clusters_what_moves_restarts_once_and_the_killing_stops(first):
    count = 0
    for seed in range(first, first + 50):
        try:
            count += follow(seed)
        except BaseException as error:
            error.add_note(f"seed {seed}")
            raise
    assert count > 5
