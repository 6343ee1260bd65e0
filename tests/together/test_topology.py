"""`topology` with the entitlements, the selectors and the simulator."""

import itertools
import random
from collections import defaultdict

import pytest

from cli_support import answer
from giveway import App, Cluster, Container, Engine, Node, Request
from giveway.testing import Run, job
from giveway_simulator import Job, Scenario, replay
from pairing_support import PAIRINGS, pairings
from simulate_support import read_runs, write_trace
from topology_support import PREFERRED, REQUIRED, nodes_started, racked, reason_of

NOW, GRACE, GPUS = 1000, 15, 4


def seeded_case(seed):
    """Return racks, jobs as (nodes, GPUs on each, start), and the count and size of a gang's members."""
    rng = random.Random(seed)
    racks = [[f"r{rack}n{node}" for node in range(rng.randint(2, 3))] for rack in range(rng.randint(2, 3))]
    free = {node: GPUS for rack in racks for node in rack}
    jobs = []
    for started in rng.sample(range(NOW), 14):
        size = rng.choice([1, 2, 2, 3, 4])
        roomy = [node for node in free if free[node] >= size]
        nodes = rng.sample(roomy, min(len(roomy), rng.choice([1, 1, 2, 3])))
        for node in nodes:
            free[node] -= size
        if nodes:
            jobs.append((nodes, size, started))
    return racks, jobs, *rng.choice([(2, 4), (2, 3), (2, 2), (3, 2), (4, 2), (3, 4), (4, 1), (1, 4)])


def cheapest_by_brute_force(racks, jobs, members, size, cost):
    """Try every set of jobs in every rack, and return the least cost of one that makes room, or None."""
    costs = []
    for rack in racks:
        here = [each for each in jobs if set(each[0]) & set(rack)]
        for count in range(len(here) + 1):
            for dead in itertools.combinations(here, count):
                free = [
                    GPUS - sum(each[1] for each in here if node in each[0] and each not in dead)
                    for node in rack
                ]
                if sum(room // size for room in free) >= members:
                    costs.append(cost(dead))
    return min(costs, default=None)


def work_lost(dead):
    return sum(len(nodes) * size * (NOW + GRACE - started) for nodes, size, started in dead)


def age_of_oldest(dead):
    return max((NOW - started for _, _, started in dead), default=0)


def cluster_of_case(racks, jobs, members, size):
    cluster = Cluster(Node(node, {"gpu": GPUS}, rack=rack[0]) for rack in racks for node in rack)
    for number, (nodes, gpus, started) in enumerate(jobs):
        cluster.put(App(str(number), "root.b", gang=len(nodes)))
        cluster.put(
            *(
                Container(f"{number}/{node}", str(number), node, {"gpu": gpus}, started=started)
                for node in nodes
            )
        )
    cluster.put(App("gang", "root.a", [Request({"gpu": size}, members)], gang=members, labels=REQUIRED))
    return cluster


@pairings(PAIRINGS)
def test_the_victims_are_those_of_the_cheapest_rack(plugins, seeds=range(80)):
    cost = work_lost if "leastloss" in plugins else age_of_oldest
    queues = {"root.a": {"guarantee": "100%"}, "root.b": {"guarantee": "0%", "weight": 0}}
    timeouts = {"fair": {"min_timeout": 0}} if "fair" in plugins else {}
    engine = Engine(plugins | timeouts | {"topology": {}}, queues=queues, grace=GRACE)
    wrong, with_victims = [], 0
    for seed in seeds:
        racks, jobs, members, size = case = seeded_case(seed)
        if members == 1 and len(plugins) == 1:
            continue  # for one container, the selector of `fair` takes a rack's first node that will do
        decision = engine.decide(cluster_of_case(*case), NOW)
        dead = [jobs[int(app)] for app in {victim.container.app for victim in decision.victims}]
        with_victims += bool(dead)
        if cost(dead) != (cheapest_by_brute_force(racks, jobs, members, size, cost) or 0):
            wrong.append(seed)
        assert len({hold.node[:2] for hold in decision.holds}) <= 1
    assert wrong == []
    assert with_victims > len(seeds) / 2


def seeded_jobs(seed, labels):
    rng, now, jobs = random.Random(seed), 0, []
    for number in range(70):
        now += rng.expovariate(1 / 60)
        fields = {"size": {"gpu": rng.choice([1, 1, 2, 4, 8, 8, 12])}, "priority": rng.randrange(2)}
        queue = rng.choice(["root.a", "root.b"]) if number > 20 else "root.b"
        jobs.append(
            Job(
                id=f"j{number}",
                submitted=now,
                duration=rng.uniform(100, 2000),
                queue=queue,
                labels=labels,
                **fields,
            )
        )
    return jobs


def racks_of_each_run(stays):
    racks = defaultdict(set)
    for stay in stays:
        racks[stay.job, stay.start].add((int(stay.node[1:]) - 1) // 3)
    return list(racks.values())


REPLAYED = {
    "capacity+leastloss": {"capacity": {}, "leastloss": {}},
    "capacity+newest": {"capacity": {}, "newest": {}},
    "intra_queue": {"capacity": {"intra_queue": True}, "leastloss": {}},
    "fair": {"fair": {}},
    "fair+leastloss": {"fair": {}, "leastloss": {}},
    "guards": {"capacity": {}, "leastloss": {}, "min-runtime": {}, "protect": {}},
}


def replayed(plugins, jobs):
    policy = {"plugins": plugins, "queues": {"root.a": {"guarantee": "50%"}, "root.b": {"guarantee": "50%"}}}
    scenario = Scenario(
        name="racks", policy=policy, nodes=9, node={"gpu": 4}, checkpoint=0, restart=10, rack_size=3
    )
    return replay(jobs, scenario)


@pytest.mark.parametrize("name", REPLAYED)
def test_no_gang_is_split_in_a_replay_and_no_kill_is_futile(name, seeds=range(1)):
    for seed in seeds:
        result = replayed(REPLAYED[name] | {"topology": {}}, seeded_jobs(seed, REQUIRED))
        assert {len(racks) for racks in racks_of_each_run(result.stays)} == {1}
        assert result.finished == result.jobs
        assert result.kills
        assert [kill for kill in result.kills if kill.futile] == []


def test_a_preference_splits_fewer_gangs_than_no_topology():
    def split(plugins):
        result = replayed(REPLAYED["capacity+leastloss"] | plugins, seeded_jobs(0, PREFERRED))
        assert result.finished == result.jobs
        return sum(len(racks) > 1 for racks in racks_of_each_run(result.stays))

    assert split({"topology": {}}) < split({})


def seeded_app(rng, name, queue, now):
    """Return a gang, a gang with a master, an app with a master or a plain app. Most require a rack."""
    kind, count = rng.randrange(4), rng.randint(1, 3)
    requests = [Request({"slots": rng.choice([1, 2, 4])}, count)]
    if kind % 2:
        requests.append(Request({"slots": 1}, master=True, priority=1))
    gang = count + kind if kind < 2 else 0
    labels = REQUIRED if rng.random() < 0.8 else {}
    return App(name, queue, requests, gang=gang, labels=labels, submitted=now, priority=rng.randrange(2))


LOOPED = REPLAYED | {
    "lazy": {"capacity": {"lazy": True}, "leastloss": {}},
    "lazy+fifo": {"capacity": {"lazy": True}, "fifo": {}},
    "reservations": {"capacity": {"reserve_from": {"slots": 2}}, "leastloss": {}},
    "first fit": {"capacity": {"best_fit": False}, "newest": {}},
    "fair reservations": {"fair": {"reservable_nodes": 0.5, "reserve_from": {"slots": 2}}},
}


@pytest.mark.parametrize("name", LOOPED)
def test_no_app_is_ever_in_two_racks(name, seeds=range(2)):
    engine = Engine(
        LOOPED[name] | {"topology": {}}, queues={f"root.{leaf}": {"guarantee": "50%"} for leaf in "ab"}
    )
    kills = 0
    for seed in seeds:
        rng, cluster = random.Random(seed), racked(racks=(2, 3, 2), slots=4)
        run = Run(engine, cluster, exit_after=lambda container: 0)
        for now in range(0, 1000, 25):
            if now < 300 or rng.random() < 0.4:
                cluster.put(seeded_app(rng, f"app{now}", "root.b" if now < 300 else "root.a", now))
            elif rng.random() < 0.3 and not run.decision.victims:
                cluster.remove(cluster.apps[rng.choice(sorted(cluster.apps))])
            run.step(now)
            for app in cluster.apps.values():
                racks = {
                    cluster.nodes[each.node].rack
                    for each in cluster.containers_of(app.id)
                    if not each.reserved
                }
                assert len(racks) <= 1 or not app.labels, (seed, now, app)
        kills += len(run.kills)
    assert kills


def test_a_renewed_warning_does_not_move_a_place_to_a_victims_node_in_another_rack():
    test_no_app_is_ever_in_two_racks("intra_queue", seeds=[5, 21])


@pairings(PAIRINGS)
@pytest.mark.parametrize(("ending", "killed"), [(["b1", "b2"], []), (["b1"], ["b3-1", "b4-1"])])
def test_the_warned_are_spared_if_another_rack_comes_free(plugins, ending, killed):
    queues = {"root.a": {"guarantee": "100%"}, "root.b": {"guarantee": "0%", "weight": 0}}
    gang = job("gang", "a", asks=2, gang=2, labels=REQUIRED)
    cluster = racked(*on_each_node([-900, -900, -10, -10]), gang)
    run = Run(Engine(plugins | {"topology": {}}, queues=queues, grace=600), cluster, resubmit=False)
    assert victims_nodes(run.step(0)) == ["n3", "n4"]
    cluster.remove(*(cluster.apps[name] for name in ending))
    run.step(100)
    run.until(700, every=10**6)
    assert (run.killed, run.starts[0][0]) == (killed, 600 if killed else 101)


def decided(plugins, cluster):
    queues = {"root.a": {"guarantee": "100%"}, "root.b": {"guarantee": "0%", "weight": 0}}
    return Engine(plugins | {"topology": {}}, queues=queues).decide(cluster, NOW)


def victims_nodes(decision):
    return sorted(victim.container.node for victim in decision.victims)


def on_each_node(starts):
    return [job(f"b{n}", "b", runs=1, on=f"n{n}", started=start) for n, start in enumerate(starts, 1)]


@pairings(PAIRINGS)
@pytest.mark.parametrize("labels", [REQUIRED, PREFERRED])
def test_of_many_racks_the_cheapest_is_freed(plugins, labels):
    starts = [900 if n in (1, 3) else 500 if n in (51, 52) else 0 for n in range(1, 61)]
    gang = job("gang", "a", asks=2, gang=2, labels=labels)
    assert victims_nodes(decided(plugins, racked(*on_each_node(starts), gang, racks=[2] * 30))) == [
        "n51",
        "n52",
    ]


@pairings(PAIRINGS[:1])
def test_each_of_many_gangs_gets_a_rack_of_its_own_from_the_cheapest_on(plugins):
    gangs = [job(f"gang{n}", "a", asks=2, gang=2, labels=REQUIRED) for n in range(25)]
    decision = decided(plugins, racked(*on_each_node(range(60)), *gangs, racks=[2] * 30))
    assert victims_nodes(decision) == sorted(f"n{n}" for n in range(11, 61))
    assert len({(hold.app, (int(hold.node[1:]) - 1) // 2) for hold in decision.holds}) == 25


@pairings(PAIRINGS)
def test_nothing_dies_for_a_preference_or_for_a_gang_that_no_rack_holds(plugins):
    scattered = job("b", runs=2, on=["n1", "n3"]), job("gang", "a", asks=2, gang=2, labels=PREFERRED)
    assert not decided(plugins, racked(*scattered)).victims
    decision = decided(
        plugins, racked(*on_each_node([0] * 4), job("gang", "a", asks=3, gang=3, labels=REQUIRED))
    )
    assert not decision.victims
    assert "none holds more than 2 of its 3 containers" in str(reason_of(decision))


@pytest.mark.parametrize("entitlement", ["capacity", "fair"])
@pytest.mark.parametrize("labels", [REQUIRED, PREFERRED])
def test_single_containers_go_to_the_best_rack(entitlement, labels):
    engine = Engine({entitlement: {}, "leastloss": {}, "topology": {}}, queues={"root.a": {}})
    cluster = racked(job("busy", "a", runs=1, on="n2"), job("gang", "a", asks=2, labels=labels))
    assert nodes_started(engine.place(cluster, 0)) == ["n3", "n4"]


# Three nodes are free when the gang comes: the second of rack r1, and both of r2.
TRACE = [("small", 0, 100, 8, "a"), ("gang", 10, 100, 16, "b")]
RACKS = "--nodes", 4, "--node", "gpu=8", "--queue-by", "team", "--rack-size", 2, "--workers", 1


@pytest.mark.parametrize(("level", "nodes"), [("rack", ["n3", "n4"]), ("", ["n2", "n3"])])
def test_a_column_of_a_trace_gives_the_label(tmp_path, level, nodes):
    trace = tmp_path / "jobs.csv"
    trace.write_text(f"id,submitted,duration,gpu,team,near\nsmall,0,100,8,a,\ngang,10,100,16,b,{level}\n")
    flags = "--columns", "label.topology=near", "--policy", "capacity+leastloss+topology", "--out", tmp_path
    answer("simulate", trace, *RACKS, *flags)
    assert sorted(row["node"] for row in read_runs(tmp_path) if row["job"] == "gang") == nodes
    assert ("1 (100%)" in (tmp_path / "report.html").read_text()) == (not level)


@pytest.mark.parametrize("entitlement", ["capacity", "fair"])
def test_the_report_shows_sizes_shares_and_splits(tmp_path, entitlement):
    trace = write_trace(tmp_path / "jobs.csv", [*TRACE, ("late", 20, 100, 12, "b")])
    answer("simulate", trace, *RACKS, "--policy", f"{entitlement}+leastloss", "--out", tmp_path)
    page = (tmp_path / "report.html").read_text()
    for text in "8 (1 job)", "12 to 16 (2 jobs)", "Usage against share", "2 (100%)":
        assert text in page
