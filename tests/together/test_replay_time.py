"""What plugins see of a replay, when it ends, and that the engine's shortcuts change nothing."""

import json
import random

import attrs
import pytest

from giveway import Engine, InputError, Snapshot, State
from giveway.plugin import hookimpl
from giveway_simulator import Job, Scenario, replay

DAY = 86_400
HALVES = {"root.a": {"guarantee": "50%"}, "root.b": {"guarantee": "50%"}}
# With any limit, `capacity` works out the whole order of service in every round.
UNREACHED_LIMITS = {name: {**table, "limit": "100%"} for name, table in HALVES.items()}


def scenario(plugins, queues=HALVES, nodes=1):
    policy = {"plugins": plugins, "queues": queues, "grace": 30}
    return Scenario(name="", policy=policy, nodes=nodes, node={"gpu": 4}, checkpoint=300, restart=20)


def job(name, submitted, duration, gpus, **fields):
    return Job(
        id=name, submitted=submitted, duration=duration, size={"gpu": gpus}, queue=f"root.{name[0]}", **fields
    )


class Watcher:
    """Notes what runs in each round, and wakes the host at each multiple of a period."""

    def __init__(self, period):
        self.period = period
        self.seen = {}

    @hookimpl
    def giveway_guard(self, round):
        self.seen[round.now] = round.cluster.queue_usage("root").used["gpu"]
        round.wake_at((round.now // self.period + 1) * self.period)


class Window:
    """Lets `root.a` run only from one time until another, and wakes the host daily."""

    def __init__(self, opens, closes=float("inf")):
        self.opens, self.closes = opens, closes

    @hookimpl
    def giveway_queues(self, now, queues, wake_at):
        wake_at((now // DAY + 1) * DAY)
        if self.opens <= now < self.closes:
            return None
        closed = {"guarantee": {"gpu": 0}, "limit": {"gpu": 0}}
        return [attrs.evolve(queue, **closed) if queue.name == "root.a" else queue for queue in queues]


def test_a_plugin_sees_every_start_end_and_wakeup_while_nobody_waits():
    watcher = Watcher(100)
    jobs = [job("a1", 10, 240, 1), job("b1", 120, 30, 2), job("b2", 420, 10, 3)]
    replay(jobs, scenario({"capacity": {}, "newest": {}, "watcher": watcher}))
    assert watcher.seen == {10: 1, 100: 1, 120: 3, 150: 1, 200: 1, 250: 0, 300: 0, 400: 0, 420: 3, 430: 0}


def test_a_limit_that_falls_while_nobody_waits_is_enforced():
    plugins = {"window": Window(0, DAY), "capacity": {}, "fifo": {}}
    run = replay([job("a1", 0, 2 * DAY, 2)], scenario(plugins))
    assert [(kill.time, kill.lost) for kill in run.kills] == [(DAY + 30, 2 * (30 + 20))]


@pytest.mark.parametrize("entitlement", ["capacity", "fair"])
def test_a_job_starts_at_the_wakeup_that_allows_it(entitlement):
    run = replay(
        [job("a1", 0, 50, 2)], scenario({"window": Window(200 * DAY), entitlement: {}, "newest": {}})
    )
    assert [(stay.start, stay.outcome) for stay in run.stays] == [(200 * DAY, "done")]


@pytest.mark.parametrize("waker", [{}, {"watcher": Watcher(DAY)}])
def test_a_replay_ends_although_a_job_can_never_start(waker):
    queues = {"root.a": {"limit": {"gpu": 1}}, "root.b": {}}
    run = replay(
        [job("a1", 0, 50, 2), job("b1", 0, 50, 2)], scenario({"capacity": {}, "newest": {}, **waker}, queues)
    )
    assert (run.jobs, run.finished) == (2, 1)


def plain(method):
    """Return an engine's method that keeps nothing between rounds, takes no shortcut, and explains itself."""

    def call(engine, cluster, now, state, **options):
        cluster = Snapshot.from_plain(Snapshot(cluster, now).to_plain()).cluster
        state = state and State.from_plain(json.loads(json.dumps(state.to_plain())))
        fresh = Engine(engine.plugins, queues=UNREACHED_LIMITS, grace=engine.grace)
        options.pop("explain", None)
        return method(fresh, cluster, now, state, **options)

    return call


def one_by_one(place):
    """Return a placement hook that never says which start is its last."""

    @hookimpl
    def giveway_place(self, round, nodes):
        yield from place(self, round, nodes)

    return giveway_place


@pytest.mark.slow
@pytest.mark.parametrize("plugins", ["capacity+leastloss", "capacity+newest", "fair+leastloss"])
def test_a_kept_engine_and_cluster_give_the_same_stays_as_plain_rounds(plugins, monkeypatch):
    rng = random.Random(plugins)
    jobs = [
        job(f"{rng.choice('aab')}{number}", number * 40, rng.uniform(30, 900), rng.choice([1, 1, 2, 4, 8]))
        for number in range(80)
    ]
    fixed = scenario({name: {} for name in plugins.split("+")}, nodes=4)
    fast = replay(jobs, fixed)

    capacity = type(Engine({"capacity": {}}).plugins["capacity"])
    monkeypatch.setattr(capacity, "giveway_place", one_by_one(capacity.giveway_place))
    monkeypatch.setattr(Engine, "place", plain(Engine.place))
    monkeypatch.setattr(Engine, "decide", plain(Engine.decide))
    assert fast.kills
    assert replay(jobs, fixed).stays == fast.stays


def test_a_replay_ends_although_a_plugin_waits_ever_longer():
    class Doubling:
        @hookimpl
        def giveway_guard(self, round):
            round.wake_at(2 * round.now + 1)

    queues = {"root.a": {"limit": {"gpu": 1}}}
    run = replay(
        [job("a1", 0, 50, 2)], scenario({"capacity": {}, "newest": {}, "doubling": Doubling()}, queues)
    )
    assert run.finished == 0


def test_two_jobs_at_once_may_not_share_an_id():
    with pytest.raises(InputError, match="have the id 'a1'"):
        replay([job("a1", 0, 50, 1), job("a1", 10, 50, 1)], scenario({"capacity": {}, "newest": {}}))
