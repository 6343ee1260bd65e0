"""Runs of many rounds in which schedulers are known to have gone wrong.

Unless a test says otherwise: one node of 10 slots, of which `a` and `b` are guaranteed 5 each; `a` runs ten
containers of one slot; rounds are 3 s apart; and a kill comes 15 s after its warning.
"""

import math

import attrs
import pytest

from clusters import codes, job, one_node, percentages, shares, victims
from giveway import Cluster, Container, Engine, Node, Reason
from world import World

HALVES = percentages(a=50, b=50)


@pytest.fixture(params=["capacity", "fair"])
def entitlement(request):
    return request.param


@pytest.fixture
def engine(entitlement):
    return lambda queues=HALVES, **timing: Engine({entitlement: {}, "leastloss": {}}, queues=queues, **timing)


def slots(count):
    return {"slots": count}


def b_asks(count, size=1, **fields):
    return one_node(10, job("a", runs=10), job("b", asks=count, size=slots(size), **fields))


def full_nodes(count, size, *others):
    """`a` fills the nodes in turn, so that its newest containers are scattered."""
    cluster = Cluster([Node(f"n{n}", slots(size)) for n in range(1, count + 1)])
    cluster.put(*job("a"), *others)
    for n, node in enumerate(list(cluster.nodes) * size):
        cluster.put(Container(f"a-{n}", "a", node, slots(1), started=n - 100))
    return cluster


def killed(world):
    return sorted(container.id for _, container in world.kills)


def kills_due(world):
    return [victim.kill_at for victim in world.decision.victims]


def held(world):
    return sum(hold.size["slots"] * hold.count for hold in world.decision.holds)


def end_app(world, app):
    world.cluster.remove(*world.cluster.containers_of(app), world.cluster.apps[app])


def test_01_thrashing(engine):
    world = World(engine(), b_asks(10)).run(300)
    assert world.kill_times() == [15] * 5
    assert (len(world.warnings), world.running("a"), world.running("b")) == (5, 5, 5)


def test_02_zero_weights(engine):
    queues = {name: {"weight": 0, "guarantee": "0%"} for name in HALVES}
    cluster = one_node(10, job("a", runs=1, asks=1, size=slots(10)), job("b", asks=1, size=slots(10)))
    world = World(engine(queues), cluster).run(300)
    assert (world.warnings, world.running("a")) == ({}, 1)


def test_03_guarantee_rounds_to_zero(engine):
    cluster = one_node({"cores": 48}, job("a", runs=4, size={"cores": 1}))
    world = World(engine(percentages(a=1, b=19, c=80)), cluster).run(300)
    assert world.warnings == {}


def test_04_space_stolen_back(engine):
    world = World(engine(), b_asks(2)).run(12)
    world.step(15)
    world.step(16)
    assert world.cluster.apps["a"].requests[0].count == 2
    assert (world.kill_times(), world.start_times("b")) == ([15, 15], [16, 16])
    assert world.run(90).start_times("a") == []


def test_05_staggered_exits(engine):
    delays = iter([1, 25])
    world = World(engine(), b_asks(1, size=2), resubmit=False, exit_after=lambda _: next(delays)).run(15)
    world.step(16)
    world.ask("a", 1)
    world.run(39, since=17, every=1)
    assert (world.running("a"), world.starts, held(world)) == (9, [], 2)
    world.run(120, since=40)
    assert (world.kill_times(), world.start_times("b"), world.start_times("a")) == ([15, 15], [40], [])


def test_06_slow_victim(engine):
    world = World(engine(), b_asks(1), exit_after=lambda _: 30).run(120)
    assert (len(world.warnings), world.kill_times(), world.start_times("b")) == (1, [15], [45])


def test_07_victim_never_exits(engine):
    delays = iter([math.inf, 0])
    world = World(engine(), b_asks(1), exit_after=lambda _: next(delays)).run(300)
    assert list(world.warnings.values()) == [0, 75]  # the engine's patience is 60 s
    assert (world.kill_times(), world.start_times("b")) == ([15, 90], [90])


def test_08_demand_vanishes(engine):
    world = World(engine(), b_asks(3)).run(6)
    assert kills_due(world) == [15] * 3
    world.ask("b", 0)
    assert (victims(world.step(9)), held(world)) == ([], 0)
    world.run(57).ask("b", 3)
    assert world.run(120).kill_times() == [75] * 3


def test_09_room_appears(engine):
    world = World(engine(), b_asks(3)).run(3)
    warned = victims(world.decision)
    world.end(*sorted(world.cluster.containers.keys() - warned)[:2])
    world.run(90)
    assert (world.kill_times(), world.start_times("b")) == ([15], [6, 6, 15])
    assert killed(world)[0] in warned
    assert len(world.warnings) == 3


def test_10_node_lost(engine):
    world = World(engine(), full_nodes(2, 5, *job("b", asks=1, size=slots(2)))).run(6)
    (lost,) = {victim.container.node for victim in world.decision.victims}
    before = shares(world.decision)
    world.cluster.remove(*world.cluster.containers_on(lost), world.cluster.nodes[lost])
    decision = world.step(9)
    (left,) = world.cluster.nodes
    assert [victim.container.node for victim in decision.victims] == [left, left]
    assert [hold.node for hold in decision.holds] == [left]
    assert shares(decision)["a"] == 3 < before["a"]
    assert (world.run(90).kill_times(), world.start_times("b")) == ([24, 24], [24])


def test_11_queue_removed(engine):
    world = World(engine(percentages(a=40, b=40, c=20)), b_asks(3)).run(3)
    assert kills_due(world) == [15] * 3
    end_app(world, "b")
    world.engine = engine(percentages(a=80, c=20))
    assert (victims(world.step(6)), held(world)) == ([], 0)
    world.cluster.put(*job("c", asks=1))
    assert (world.run(90).kill_times(), world.start_times("c")) == ([24], [24])


def test_12_app_ends(engine):
    world = World(engine(), b_asks(2)).run(12)
    assert kills_due(world) == [15, 15]
    end_app(world, "a")
    world.run(30, since=14, every=1)
    assert (world.kills, victims(world.decision), held(world)) == ([], [], 0)
    assert not world.cluster.queue_usage("root.a").used
    assert world.start_times("b") == [14, 14]


def test_13_restart(engine):
    unbroken = World(engine(), b_asks(3)).run(60)
    saved, lost = World(engine(), b_asks(3)).run(6), World(engine(), b_asks(3)).run(6)
    saved.restart()
    saved.engine, lost.engine, lost.state = engine(), engine(), None
    assert (saved.run(60).kills, saved.kill_times()) == (unbroken.kills, [15] * 3)
    assert lost.run(60).kill_times() == [24] * 3


def test_14_clock_goes_back(engine):
    world = World(engine(), b_asks(2))
    warned = victims(world.step(100))
    world.run(160, since=40)
    assert (world.kill_times(), killed(world), len(world.warnings)) == ([115, 115], sorted(warned), 2)


def test_15_claimant_stalls(engine):
    world = World(engine(), b_asks(2)).run(72, place=False)
    assert (world.kill_times(), held(world), world.running("a")) == ([15, 15], 2, 8)

    def a_starts(now):
        """Count what `a` is offered by a host that cannot start `b` just now."""
        starts = world.engine.place(world.cluster, now, world.state, fits=only_a).starts
        return sum(place.count for start in starts for place in start.places)

    def only_a(app, request, node):
        return Reason("stalled", "it does not answer") if app.id == "b" else None

    assert (a_starts(74), a_starts(75)) == (0, 2)  # a hold lasts 60 s
    assert (world.run(300, place=False).kill_times(), held(world)) == ([15, 15], 0)


def test_16_scattered_kills(engine):
    cluster = full_nodes(4, 4, *job("b", asks=1, size=slots(4)))
    world = World(engine(), cluster).run(90)
    assert (world.kill_times(), world.start_times("b")) == ([15] * 4, [15])
    assert len({container.node for _, container in world.kills}) == 1


@pytest.mark.parametrize(
    ("size", "refusal", "why"),
    [(11, None, "11"), (1, Reason("tainted", "the node is tainted"), "the node is tainted")],
    ids=["too large", "ruled out"],
)
def test_17_unusable_space(engine, size, refusal, why):
    world = World(engine(), b_asks(1, size), fits=lambda app, request, node: refusal).run(300)
    (waiting,) = world.decision.waiting
    assert (world.warnings, waiting.app) == ({}, "b")
    assert why in str(waiting.reason)


def test_18_idle_space_counts(engine):
    cluster = one_node(10, job("a", runs=4, size=slots(2)), job("b", asks=1, size=slots(4)))
    world = World(engine(), cluster).run(90)
    assert (len(world.warnings), world.kill_times(), world.start_times("b")) == (1, [15], [15])


def test_19_user_limit(engine, entitlement):
    two_at_most = {
        "capacity": {"guarantee": "50%", "capacity": {"user_limit_factor": 0.4}},
        "fair": {"limit": slots(2)},  # a guarantee of 5 would raise the limit to 5
    }
    world = World(engine({**HALVES, "root.b": two_at_most[entitlement]}), b_asks(5, user="u")).run(300)
    assert (len(world.warnings), world.kill_times(), world.running("b")) == (2, [15, 15], 2)


def test_20_gang_victims(engine):
    gangs = [f"gang{n}" for n in range(5)]
    cluster = one_node(10, *(job(gang, "a", runs=2, gang=2) for gang in gangs), job("b", asks=4))
    world = World(engine(), cluster).run(300)
    assert (world.kill_times(), world.running("b")) == ([15] * 4, 4)
    assert sorted(map(world.running, gangs)) == [0, 0, 2, 2, 2]


def test_21_elastic_victim(engine):
    world = World(engine(), one_node(10, job("a", runs=10, gang=1), job("b", asks=1))).run(90)
    assert (world.kill_times(), world.running("a"), world.running("b")) == ([15], 9, 1)


def test_22_gang_claimant(engine):
    world = World(engine(), b_asks(6, gang=6)).run(600)
    assert (world.warnings, world.starts, list(codes(world.decision))) == ({}, [], ["b"])


def test_23_long_wait(engine):
    world = World(engine(grace=300), b_asks(1))
    for now in range(0, 300, 3):
        assert [(victim.phase, victim.kill_at) for victim in world.step(now).victims] == [("warned", 300)]
    assert (world.run(330).kill_times(), len(world.warnings)) == ([300], 1)


def test_24_victim_leaves_early(engine):
    world = World(engine(), b_asks(1)).run(3)
    world.end(*victims(world.decision))
    world.ask("a", 1)
    world.step(5, place=False)
    assert [(hold.app, hold.count) for hold in world.decision.holds] == [("b", 1)]
    world.run(90, since=6)
    assert (world.start_times("b"), world.start_times("a"), len(world.warnings)) == ([6], [], 1)


def test_25_id_used_again(engine):
    world = World(engine(), b_asks(1)).run(6)
    (victim,) = world.decision.victims
    world.cluster.put(again := attrs.evolve(victim.container, started=9))
    assert world.run(90).kills == [(24, again)]
