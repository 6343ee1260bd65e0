"""`backfill` with the entitlements, the selectors and the hosts."""

import random

import attrs
import pytest

import kube_objects as kube
from giveway import App, Cluster, Container, Engine, Node, Request, State
from giveway.testing import Run
from giveway_kubernetes import snapshot_of
from giveway_simulator import Job, Scenario, replay

AFTER = 300
POLICIES = {
    "capacity": {"capacity": {}, "leastloss": {}},
    "capacity+newest+guards": {"capacity": {}, "newest": {}, "min-runtime": {"seconds": 5}, "protect": {}},
    "fair": {"fair": {}},
    "fair+leastloss": {"fair": {}, "leastloss": {}},
}
# Neither `a` nor `b` is owed anything, so only a hold can help them.
BORROWERS = {name: {"guarantee": {"gpu": 0}, "weight": 0} for name in ("root.a", "root.b")} | {"root.c": {}}
HALVES = {name: {"guarantee": "50%"} for name in ("root.a", "root.b")}


@pytest.fixture(params=POLICIES)
def plugins(request):
    return POLICIES[request.param]


def stream(queue, seed, nodes=1):
    """Return more small jobs than the nodes can run, and a large one that arrives among them."""
    rng = random.Random(seed)
    small = [
        Job(
            id=f"s{n}", submitted=n * 45 / nodes, duration=rng.randint(100, 600), size={"gpu": 1}, queue=queue
        )
        for n in range(80 * nodes)
    ]
    return [*small, Job(id="big", submitted=500, duration=100, size={"gpu": 8}, queue="root.a")]


def run(jobs, plugins, queues, nodes=1, estimates="none"):
    policy = {"plugins": plugins, "queues": queues}
    scenario = Scenario(
        name="test", policy=policy, nodes=nodes, node={"gpu": 8}, checkpoint=0, restart=0, estimates=estimates
    )
    result = replay(jobs, scenario)
    assert result.finished == len(jobs)
    return result


def start_of(result, job):
    return min(stay.start for stay in result.stays if stay.job == job)


@pytest.mark.parametrize("estimates", ["none", "exact"])
@pytest.mark.parametrize(("queue", "nodes"), [("root.a", 1), ("root.b", 1), ("root.a", 2)])
def test_a_whole_node_job_starts_within_the_bound_with_no_kill(plugins, queue, nodes, estimates):
    jobs = stream(queue, seed=nodes, nodes=nodes)
    result = run(jobs, {**plugins, "backfill": {"after": AFTER}}, BORROWERS, nodes, estimates)
    bound = max(stay.end for stay in result.stays if stay.start < 500 + AFTER and stay.job != "big")
    assert (start_of(result, "big") <= bound, result.kills) == (True, [])


def test_without_it_that_job_waits_for_the_end_of_the_stream(plugins):
    assert start_of(run(stream("root.a", 1), plugins, BORROWERS), "big") > 3000


@pytest.mark.parametrize("seed", range(3))
def test_with_exact_estimates_backfilled_jobs_do_not_delay_it(plugins, seed):
    jobs, policy = stream("root.a", seed), {**plugins, "backfill": {"after": AFTER}}
    jobs[0] = attrs.evolve(jobs[0], duration=2000)
    exact, none = (run(jobs, policy, BORROWERS, estimates=each) for each in ("exact", "none"))
    assert start_of(exact, "big") == start_of(none, "big") == 2000
    lent = [sum(500 + AFTER <= stay.start < 2000 for stay in each.stays) for each in (exact, none)]
    assert lent[0] > 10 and lent[1] == 0


@pytest.mark.parametrize("seed", range(4))
def test_a_gang_starts_when_the_jobs_that_ran_on_its_soonest_nodes_have_ended(seed):
    *small, big = stream("root.b", seed, nodes=3)
    jobs = [*small[:120], attrs.evolve(big, size={"gpu": 16})]
    result = run(jobs, {**POLICIES["capacity"], "backfill": {"after": AFTER}}, BORROWERS, 3, "exact")
    earlier = sorted((stay.end, stay.node) for stay in result.stays if stay.start < 500 + AFTER)
    last_ends = {node: end for end, node in earlier}
    assert start_of(result, "big") == sorted(last_ends.values())[1]


def app(name, gpus, count=1, **fields):
    return App(name, f"root.{name[0]}", [Request({"gpu": gpus}, count)] if gpus else [], **fields)


def nodes_with(*apps, running, nodes=1):
    """Return nodes of 8 GPUs. Each that is `running` is an app, its node and its GPUs."""
    owners = {name: app(name, 0) for name, _, _ in running} | {each.id: each for each in apps}
    containers = [Container(name, name, node, {"gpu": gpus}) for name, node, gpus in running]
    return Cluster([Node(f"n{n + 1}", {"gpu": 8}) for n in range(nodes)], owners.values(), containers)


def started(decision):
    return [start.app for start in decision.starts]


@pytest.mark.parametrize("queues", [HALVES, {"root.a": {}, "root.b": {}}], ids=["guarantees", "weights"])
def test_a_hold_does_not_keep_another_leaf_from_its_share(plugins, queues):
    running = [("a1", "n1", 1), ("a2", "n2", 8)]
    cluster = nodes_with(
        app("a-big", 8), app("a-small", 1), app("b1", 1, submitted=999), running=running, nodes=2
    )
    engine = Engine({**plugins, "backfill": {"after": AFTER}}, queues=queues)
    assert started(engine.step(cluster, 1000)) == ["b1"]


def test_an_app_that_its_users_limit_keeps_out_is_let_go():
    plugins = {"capacity": {"user_limit_factor": 1}, "leastloss": {}, "backfill": {"after": 0}}
    apps = app("a-big", 8, user="ann"), app("a-small", 1, user="bob", submitted=1)
    cluster = nodes_with(app("a1", 0, user="ann"), *apps, running=[("a1", "n2", 8)], nodes=2)
    cluster.remove(apps[1])
    running = Run(Engine(plugins, queues={"root.a": {"guarantee": "25%"}, "root.b": {}}), cluster)
    cluster.put(apps[1])
    running.step(10)
    running.until(200, every=100)
    assert [(time, each.app) for time, each in running.starts] == [(70, "a-small")]


def test_room_for_a_far_kill_is_lent_and_the_kill_keeps_its_time(plugins):
    cluster = nodes_with(app("a1", 8), running=[("b1", "n1", 4), ("b2", "n2", 8)], nodes=2)
    cluster.put(Container("b1", "b1", "n1", {"gpu": 4}, started=1))
    running = Run(Engine({**plugins, "backfill": {}}, queues=HALVES, grace=1000), cluster, resubmit=False)
    (victim,) = running.step(10).victims
    cluster.put(app("b-long", 1, duration=2000), app("b-short", 1, duration=500))
    (start,) = running.step(20).starts
    assert (victim.container.id, start.app, start.reason.code) == ("b1", "b-short", "ends-in-time")
    running.until(500, every=100)
    cluster.remove(cluster.apps["b-short"])
    running.until(1020, every=100)
    assert [(time, each.id) for time, each in running.kills] == [(victim.kill_at, "b1")]
    assert running.running("a1") == 1


@pytest.mark.parametrize("selector", ["leastloss", "newest"])
@pytest.mark.parametrize("entitlement", ["capacity", "fair"])
@pytest.mark.parametrize(("leaf", "priorities"), [("a", "queue"), ("c", "cluster")])
def test_a_borrower_that_overstays_is_the_first_victim(entitlement, selector, leaf, priorities):
    queues = {**BORROWERS, "root.b": {"guarantee": "100%"}, "root.c": BORROWERS["root.a"]}
    plugins = {entitlement: {}, selector: {"priorities": priorities}, "backfill": {"after": 0}}
    apps = app("a1", 0, duration=9000), app("a-big", 8), app(f"{leaf}-late", 1, duration=100, submitted=1)
    cluster = nodes_with(*apps, running=[("a1", "n1", 6)])
    running = Run(Engine(plugins, queues=queues), cluster)
    assert started(running.step(10)) == [f"{leaf}-late"]
    running.step(20)
    cluster.put(app("a-new", 0), Container("a-new", "a-new", "n1", {"gpu": 1}, started=499), app("b1", 1))
    (victim,) = running.step(500).victims
    assert victim.container.app == f"{leaf}-late"
    assert str(victim.reason).endswith("as it was lent room for 100 s and has run for 8 min")


def test_it_holds_room_on_kubernetes_and_lends_it_by_the_pods_deadlines(plugins):
    runs = kube.pod("runs", on="n1", activeDeadlineSeconds=3600)
    big, small = kube.pod("big", containers=[kube.asking({kube.GPU: "4"})]), kube.pod("small", age=5)
    state = None

    def admitted(pods, added, now):
        nonlocal state
        engine = Engine(plugins | added, queues={"root.a": {}}, dimensions=[kube.GPU])
        cluster = snapshot_of([kube.node()], pods, {"team-a": "root.a"}, now).snapshot.cluster
        decision = engine.step(cluster, now, state)
        state = State.from_plain(decision.state.to_plain())
        return [app.removeprefix("team-a/pod/") for app in started(decision)]

    added, brief = {"backfill": {"after": AFTER}}, kube.pod("brief", age=5, activeDeadlineSeconds=60)
    assert admitted([runs, big, small], {}, kube.NOW) == ["small"]
    assert admitted([runs, big, small], added, kube.NOW) == []
    assert admitted([runs, big, small, brief], added, kube.NOW + 100) == ["brief"]
    assert admitted([big, small], added, kube.NOW + 200) == ["big"]
