"""The less important go first, and priority within a leaf, under every pairing that the laws bind."""

import attrs
import pytest

from clusters import codes, end, kill_times, percentages, victims
from giveway import App, Cluster, Container, Engine, Node, Request
from giveway.testing import Run, cluster_of, job
from pairing_support import (
    CAPACITY,
    FAIR,
    PAIRINGS,
    WITH_A_SELECTOR,
    gpus,
    killed_apps,
    pairings,
    run_of,
    settled,
)

HALVES = percentages(a=50, b=50)
ONE_LEAF = {"root.a": {}}
OLD, NEW = -9000, -1


def changed(cluster, container, **fields):
    cluster.put(attrs.evolve(cluster.containers[container], **fields))
    return cluster


@pairings(PAIRINGS)
@pytest.mark.parametrize(
    ("spare", "nodes"),
    [({"runs": 1, "size": 4}, 1), ({"runs": 4}, 1), ({"runs": 4}, 2), ({"runs": 4, "gang": 4}, 2)],
    ids=["one", "several", "on another node", "a gang on another node"],
)
def test_a_leaf_gives_up_its_less_important_app_however_old(plugins, spare, nodes):
    cluster = cluster_of(
        8 // nodes,
        job("vital", "b", runs=1, size=4, started=NEW, priority=1000),
        job("spare", "b", started=OLD, on=f"n{nodes}", **spare),
        job("a", asks=1, size=4),
        nodes=nodes,
    )
    run = settled(plugins, HALVES, cluster)
    assert (killed_apps(run), run.running("a")) == ({"spare": spare["runs"]}, 1)


@pairings(PAIRINGS)
def test_an_apps_priority_counts_before_a_containers(plugins):
    running = job("vital", "b", runs=2, started=NEW, priority=1), job("spare", "b", runs=2, started=OLD)
    cluster = cluster_of(4, *running, job("a", asks=1))
    changed(cluster, "vital-2", priority=-50)
    changed(cluster, "spare-1", priority=5)
    changed(cluster, "spare-2", priority=6)
    assert settled(plugins, HALVES, cluster).killed == ["spare-1"]


@pairings(PAIRINGS)
def test_the_important_app_goes_if_the_lesser_is_guarded(plugins):
    spare = job("spare", "b", runs=2, labels={"protected": "yes"})
    cluster = cluster_of(4, spare, job("vital", "b", runs=2, priority=9), job("a", asks=2))
    assert killed_apps(settled({**plugins, "protect": {}}, HALVES, cluster)) == {"vital": 2}


@pairings(PAIRINGS)
def test_no_lesser_container_dies_in_vain_beside_an_important_one_that_must_go(plugins):
    running = job("spare", "b", runs=1), job("vital", "b", runs=1, size=7, priority=9)
    run = settled(plugins, HALVES, cluster_of(8, *running, job("a", asks=1, size=4)))
    assert (killed_apps(run), run.running("a")) == ({"vital": 1}, 1)


@pairings(PAIRINGS)
def test_the_priorities_of_a_leaf_are_used_up_from_the_lowest(plugins):
    running = [job(f"p{n}", "b", runs=2, priority=n, started=OLD + 1000 * n, on=f"n{n}") for n in (1, 2, 3)]
    run = settled(plugins, HALVES, cluster_of(2, *running, job("a", asks=3), nodes=3))
    assert killed_apps(run) == {"p1": 2, "p2": 1}


@pairings(PAIRINGS)
def test_the_less_important_go_first_to_make_room_under_a_limit(plugins):
    queues = {"root.x": {"guarantee": "50%", "limit": "50%"}, **percentages(y=50, **{"x.a": 50, "x.b": 50})}
    cluster = cluster_of(
        4,
        job("vital", "x.b", runs=2, started=NEW, priority=9),
        job("spare", "x.b", runs=2, started=OLD, on="n2"),
        [App("a", "root.x.a", [Request({"slots": 2}, nodes="n1", strict=True)])],
        nodes=2,
    )
    run = settled(plugins, queues, cluster)
    assert (killed_apps(run), run.running("a")) == ({"spare": 2}, 1)


@pairings(PAIRINGS)
def test_a_standing_warning_is_kept_when_a_lesser_victim_appears(plugins):
    running = job("first", "b", runs=1, priority=1), job("second", "b", runs=1, priority=2)
    run = run_of(plugins, HALVES, cluster_of(2, *running, job("a", asks=1))).until(6)
    assert victims(run.decision) == ["first-1"]
    run.cluster.put(App("second", "root.b", priority=0))
    run.until(60, every=9)
    assert (run.killed, kill_times(run), len(run.warnings)) == (["first-1"], [15], 1)


@pairings(PAIRINGS)
def test_room_that_appears_spares_the_more_important_of_two_warned(plugins):
    running = [job(f"p{n}", "b", runs=1, priority=n, started=-n) for n in range(4)]
    run = run_of(plugins, HALVES, cluster_of(4, *running, job("a", asks=1, size=2))).until(3)
    assert sorted(victims(run.decision)) == ["p0-1", "p1-1"]
    end(run, "p3-1")
    assert (run.until(60, every=9).killed, kill_times(run)) == (["p0-1"], [15])


def two_borrowers(nodes):
    """The important app is the newer, so it is the cheaper victim."""
    return cluster_of(
        8 // nodes,
        job("b", runs=4, started=NEW, priority=1000),
        job("c", runs=4, started=OLD, on=f"n{nodes}"),
        job("a", asks=2),
        nodes=nodes,
    )


@pairings(WITH_A_SELECTOR)
@pytest.mark.parametrize("nodes", [1, 2])
@pytest.mark.parametrize(("scope", "loser"), [("queue", "b"), ("cluster", "c")])
def test_priorities_compare_between_leaves_only_on_request(plugins, nodes, scope, loser):
    entitlement, selector = plugins
    plugins = {entitlement: {}, selector: {"priorities": scope}}
    run = settled(plugins, percentages(a=50, b=25, c=25), two_borrowers(nodes))
    assert killed_apps(run) == {loser: 2}


@pairings(WITH_A_SELECTOR)
def test_priorities_across_the_cluster_take_no_leaf_below_its_guarantee(plugins):
    entitlement, selector = plugins
    cluster = cluster_of(8, job("b", runs=6, priority=1000), job("c", runs=2), job("a", asks=4))
    run = settled(
        {entitlement: {}, selector: {"priorities": "cluster"}}, percentages(a=50, b=25, c=25), cluster
    )
    assert killed_apps(run) == {"b": 4}


@pairings(CAPACITY)
@pytest.mark.parametrize(
    ("running", "asks", "kills"),
    [
        (1, {"asks": 1, "size": 8}, 1),
        (6, {"asks": 1, "size": 4}, 2),
        (6, {"asks": 4}, 2),
        (6, {"asks": 2, "size": 2, "gang": 2}, 2),
        (3, {"asks": 8, "gang": 8}, 3),
        (4, {"asks": 1, "size": 4}, 0),
    ],
    ids=["the whole node", "one large", "several small", "a gang", "a gang of the whole node", "enough idle"],
)
@pytest.mark.parametrize("queues", [ONE_LEAF, percentages(a=25, b=75)], ids=["alone", "borrowing"])
def test_an_important_app_uses_idle_room_and_takes_only_the_rest(plugins, queues, running, asks, kills):
    cluster = cluster_of(8, job("small", "a", runs=running), job("urgent", "a", priority=9, **asks))
    run = settled(plugins, queues, cluster, intra_queue=True)
    assert (len(run.warnings), len(run.kills), run.running("urgent")) == (kills, kills, asks["asks"])


@pairings(CAPACITY)
@pytest.mark.parametrize("memory", [32, 200])
def test_idle_room_counts_in_a_dimension_that_is_not_scarce(plugins, memory):
    small = job("small", "a", runs=4, size={"gpu": 1, "memory": 8})
    urgent = job("urgent", "a", asks=1, size={"gpu": 1, "memory": memory}, priority=9)
    run = settled(plugins, ONE_LEAF, cluster_of({"gpu": 4, "memory": 256}, small, urgent), intra_queue=True)
    assert (killed_apps(run), run.running("urgent")) == ({"small": 1}, 1)


@pairings(CAPACITY)
@pytest.mark.parametrize(
    "others",
    [
        [Node(f"m{n}", gpus(2)) for n in range(4)],
        [Node("m", gpus(8), schedulable=False)],
        [Node("m", gpus(8), partition="other")],
        [Node("m", {"cpu": 8})],
    ],
    ids=["too small", "cordoned", "in another partition", "of another kind"],
)
def test_idle_nodes_that_an_important_app_cannot_use_do_not_stand_in_its_way(plugins, others):
    apps = job("small", "a", runs=4, size=gpus(1)), job("urgent", "a", asks=1, size=gpus(3), priority=9)
    run = settled(plugins, ONE_LEAF, cluster_of(gpus(4), *apps, others), intra_queue=True)
    assert (killed_apps(run), run.running("urgent")) == ({"small": 3}, 1)


@pairings(CAPACITY)
def test_an_important_app_displaces_a_lesser_in_a_labelled_partition(plugins):
    cluster = Cluster(
        [Node("n1", gpus(8)), Node("n2", gpus(8), partition="fast")],
        [App("small", "root.a"), App("urgent", "root.a", [Request(gpus(8), partition="fast")], priority=9)],
        [Container(f"on-{node}", "small", node, gpus(1)) for node in ("n1", "n2")],
    )
    run = settled(plugins, ONE_LEAF, cluster, intra_queue=True)
    assert (run.killed, run.running("urgent")) == (["on-n2"], 1)


@pairings(CAPACITY)
def test_an_important_app_at_its_leafs_limit_takes_only_what_the_limit_lacks(plugins):
    queues = {"root.a": {"guarantee": "25%", "limit": "50%"}, "root.b": {"guarantee": "75%"}}
    apps = job("small", "a", runs=6, on=["n1", "n2"]), job("urgent", "a", asks=1, size=4, priority=9)
    run = settled(plugins, queues, cluster_of(8, *apps, nodes=2), intra_queue=True)
    assert (killed_apps(run), run.running("urgent")) == ({"small": 2}, 1)


@pairings(CAPACITY)
def test_an_important_app_gets_a_mix_of_idle_room_lesser_apps_and_borrowers(plugins):
    running = job("small", "a", runs=2), job("b", runs=4)
    cluster = cluster_of(8, *running, job("urgent", "a", asks=1, size=6, priority=9))
    run = settled(plugins, percentages(a=75, b=25), cluster, intra_queue=True)
    assert (killed_apps(run), run.running("urgent")) == ({"small": 2, "b": 2}, 1)


@pairings(CAPACITY)
@pytest.mark.parametrize(("priority", "master"), [(9, False), (10, False), (0, True)])
def test_an_app_displaces_no_equal_no_better_and_no_master(plugins, priority, master):
    apps = job("small", "a", runs=1, priority=priority), job("urgent", "a", asks=1, size=8, priority=9)
    cluster = changed(cluster_of(8, *apps), "small-1", master=master)
    run = settled(plugins, ONE_LEAF, cluster, intra_queue=True)
    assert (run.warnings, list(codes(run.decision))) == ([], ["urgent"])


@pairings(CAPACITY)
def test_a_warning_within_a_leaf_is_withdrawn_when_room_appears(plugins):
    apps = job("small", "a", runs=6), job("urgent", "a", asks=1, size=4, priority=9)
    run = run_of(plugins, ONE_LEAF, cluster_of(8, *apps), intra_queue=True).until(6)
    end(run, min(run.cluster.containers.keys() - victims(run.decision)))
    run.until(60, every=6)
    assert (len(run.warnings), kill_times(run), run.running("urgent")) == (2, [15], 1)


@pairings(FAIR)
@pytest.mark.parametrize("asks", [{"asks": 6}, {"asks": 2, "gang": 2}, {"asks": 1, "size": 4}], ids=str)
@pytest.mark.parametrize(
    "queues", [ONE_LEAF, {"root.a": {"guarantee": "50%", "limit": "75%"}}], ids=["alone", "at its limit"]
)
def test_under_fair_an_app_never_takes_from_a_more_important_one_of_its_leaf(plugins, queues, asks):
    size = 12 if queues is ONE_LEAF else 16
    cluster = cluster_of(
        size, job("vital", "a", runs=12, priority=100), job("spare", "a", priority=10, **asks)
    )
    run = settled(plugins, queues, cluster)
    assert (run.warnings, list(codes(run.decision))) == ([], ["spare"])


@pairings(FAIR)
def test_under_fair_an_app_takes_from_its_equal_and_leaves_it_its_share(plugins):
    running = job("vital", "a", runs=6, priority=9, started=NEW), job("equal", "a", runs=6, started=OLD)
    run = settled(plugins, ONE_LEAF, cluster_of(12, *running, job("late", "a", asks=6)))
    assert (killed_apps(run), run.running("late")) == ({"equal": 2}, 2)


@pairings(FAIR)
@pytest.mark.parametrize("whole", ["master", "gang", "one container"])
def test_under_fair_no_victim_takes_its_app_below_its_share_of_the_leaf(plugins, whole):
    first = {
        "master": job("first", "a", runs=2, size=4),
        "gang": job("first", "a", runs=8, gang=8),
        "one container": job("first", "a", runs=1, size=8),
    }
    cluster = cluster_of(8, first[whole], job("second", "a", asks=1, size=4))
    if whole == "master":
        changed(cluster, "first-1", master=True)
        changed(cluster, "first-2", labels={"protected": "yes"})
    assert settled({**plugins, "protect": {}}, ONE_LEAF, cluster).warnings == []


@pairings(FAIR)
@pytest.mark.parametrize("nodes", [1, 2])
def test_under_fair_a_master_is_not_taken_for_another_master_of_its_leaf(plugins, nodes):
    """The app `one` would keep its share of processors, were it not that its workers die with the master."""
    cluster = cluster_of(
        {"gpu": 2 // nodes, "cpu": 8 // nodes},
        job("other", "a", runs=1, size=gpus(1), on=f"n{nodes}"),
        job("one", "a", runs=2, size={"cpu": 4}, on=["n1", f"n{nodes}"]),
        [Container("master", "one", "n1", gpus(1), master=True)],
        [App("two", "root.a", [Request(gpus(1), master=True)])],
        nodes=nodes,
    )
    assert settled(plugins, ONE_LEAF, cluster).warnings == []


@pytest.mark.parametrize("selector", ["leastloss", "newest"])
def test_a_leaf_on_many_nodes_tries_its_own_lower_apps_and_then_a_mix(selector):
    nodes = [f"n{n}" for n in range(20)]
    queues = {"root.a": {"guarantee": {"slots": 21}}, "root.b": {"guarantee": {"slots": 19}}}
    engine = Engine({"capacity": {"intra_queue": True}, selector: {}}, queues=queues)

    def losers(size):
        running = job("low", "a", runs=20, on=nodes), job("b", runs=20, on=nodes)
        cluster = Cluster([Node(name, {"slots": 2}) for name in nodes])
        cluster.put(*running[0], *running[1], *job("x", "a", asks=2, size=size, priority=9))
        return sorted(victim.container.app for victim in engine.decide(cluster, 0).victims)

    assert losers(1) == ["b", "low"]
    assert losers(2) == ["b", "low"]


@pytest.mark.parametrize("selector", ["leastloss", "newest"])
def test_a_mix_on_many_nodes_does_not_depend_on_their_order(selector):
    names = [f"n{n:02}" for n in range(30)]
    queues = {"root.a": {"guarantee": {"slots": 4}}, "root.b": {"guarantee": {"slots": 0}}}
    engine = Engine({"capacity": {"intra_queue": True}, selector: {}}, queues=queues)

    def losers(order):
        cluster = Cluster([Node(name, {"slots": 3 if name == "n00" else 2}) for name in order])
        cluster.put(App("low", "root.a"), Container("low-1", "low", "n00", {"slots": 3}))
        cluster.put(*job("b", runs=58, on=names[1:]), *job("x", "a", asks=2, size=2, priority=9))
        return sorted(victim.container.id for victim in engine.decide(cluster, 0).victims)

    assert losers(names) == losers(names[::-1]) != []


@pytest.mark.parametrize("selector", ["leastloss", "newest"])
def test_two_passes_leave_no_gang_below_its_minimum(selector):
    members = [Container(f"g{n}", "g", node, {"cpu": 4}, started=n) for n, node in enumerate("bab")]
    apps = [App("g", "root.x", gang=2), App("q", "root.y.a", [Request({"cpu": 3}, 3)])]
    cluster = Cluster([Node("a", {"cpu": 4}), Node("b", {"cpu": 8})], apps, members)
    queues = {"root.x": {"guarantee": "50%"}, "root.y": {"guarantee": "50%"}, "root.y.a": {}, "root.y.b": {}}
    decision = Engine({"capacity": {"balance": True}, selector: {}}, queues=queues).decide(cluster, 1000)
    assert len(decision.victims) == 3


@pytest.mark.parametrize(
    "plugins", [{"capacity": {}, "leastloss": {}}, {"capacity": {}, "newest": {}}], ids=str
)
def test_a_more_important_app_takes_over_standing_warnings_with_their_time(plugins):
    cluster = cluster_of(8, job("b", runs=8), job("low", "a", asks=4))
    run = Run(Engine(plugins, queues={"root.*": {}}), cluster).until(5, every=5)
    run.cluster.put(*job("high", "a", asks=4, priority=5))
    run.until(120, every=5)
    assert (kill_times(run), run.running("high")) == ([15] * 4, 4)


def test_priority_leaves_another_user_their_floor():
    cluster = cluster_of(4, job("low", "a", runs=4, user="u"), job("high", "a", asks=4, user="v", priority=1))
    plugins = {"capacity": {"intra_queue": True, "min_user_percent": 25}, "leastloss": {}}
    run = Run(Engine(plugins, queues={"root.*": {}}), cluster).until(300, every=30)
    assert (len(run.kills), run.running("low")) == (3, 1)


def test_newest_keeps_its_order_among_the_workers_of_a_master_that_it_spares():
    master = Container("master", "b", "n1", {"slots": 1}, master=True, started=-0.5)
    cluster = cluster_of(8, job("b", runs=7), [master], job("a", asks=4))
    decision = Engine({"capacity": {}, "newest": {}}, queues={"root.*": {}}).decide(cluster, 100)
    assert sorted(victims(decision)) == ["b-4", "b-5", "b-6", "b-7"]
