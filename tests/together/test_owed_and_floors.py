"""Who is owed and who may lose, under every pairing of an entitlement with a selector that looks at nodes."""

import attrs
import pytest

from clusters import codes, percentages
from giveway import App, Cluster, Container, Engine, Node, Reason, Request
from giveway.testing import Run, cluster_of, job
from pairing_support import CAPACITY, FAIR, PAIRINGS, gpus, killed_apps, pairings, settled

HALVES = percentages(a=50, b=50)
TWO_DEPARTMENTS = {
    "root.x": {"guarantee": "50%"},
    "root.x.a": {"guarantee": "50%"},
    "root.x.b": {"guarantee": "50%"},
    "root.y": {"guarantee": "50%"},
    "root.y.c": {"guarantee": "50%"},
    "root.y.d": {"guarantee": "50%"},
}


def two_nodes_with_a_protected_container_each(*others):
    cluster = cluster_of(gpus(4), job("hog", "b", runs=8, size=gpus(1), on=["n1", "n2"]), *others, nodes=2)
    for name in "hog-1", "hog-2":
        cluster.put(attrs.evolve(cluster.containers[name], labels={"protected": "yes"}))
    return cluster


IMPOSSIBLE = {
    "guarded": App("large", "root.a", [Request(gpus(4))], submitted=-9),
    "important": App("large", "root.a", [Request(gpus(4))], priority=9),
    "larger than a node": App("large", "root.a", [Request(gpus(5))], submitted=-9),
    "gang": App("large", "root.a", [Request(gpus(2), 2, nodes="n1", strict=True)], gang=2, submitted=-9),
    "pinned": App("large", "root.a", [Request(gpus(1), 4, nodes="gone", strict=True)], submitted=-9),
    "master": App("large", "root.a", [Request(gpus(4), master=True), Request(gpus(1), 3)], submitted=-9),
}


@pairings(PAIRINGS)
@pytest.mark.parametrize("large", IMPOSSIBLE)
def test_an_app_that_cannot_be_served_uses_up_none_of_its_leafs_claim(plugins, large):
    small = job("small", "a", asks=4, size=gpus(1))
    cluster = two_nodes_with_a_protected_container_each([IMPOSSIBLE[large]], small)
    run = settled({**plugins, "protect": {}}, HALVES, cluster)
    assert (killed_apps(run), run.running("small")) == ({"hog": 4}, 4)
    assert "large" in codes(run.decision)


@pairings(PAIRINGS)
def test_a_request_that_cannot_be_served_does_not_hold_up_another_of_its_app(plugins):
    app = App("both", "root.a", [Request(gpus(4)), Request(gpus(1), 2)])
    run = settled({**plugins, "protect": {}}, HALVES, two_nodes_with_a_protected_container_each([app]))
    assert (killed_apps(run), run.running("both")) == ({"hog": 2}, 2)


@pairings(PAIRINGS)
def test_an_app_that_the_host_rules_out_uses_up_none_of_its_leafs_claim(plugins):
    def fits(app, request, node):
        return Reason("tainted", "the node is tainted") if app.id == "first" else None

    asking = job("first", "a", asks=4, submitted=-9), job("second", "a", asks=4)
    run = settled(plugins, HALVES, cluster_of(8, job("b", runs=8), *asking), fits=fits)
    assert (killed_apps(run), run.running("second")) == ({"b": 4}, 4)


@pairings(CAPACITY)
@pytest.mark.parametrize(("size", "count"), [(4, 1), (8, 1), (1, 8), (2, 4)])
def test_min_user_percent_does_not_cap_the_only_user_of_a_leaf(plugins, size, count):
    cluster = cluster_of(
        8, job("b", runs=16, on=["n1", "n2"], user="u"), job("a", asks=count, size=size, user="v"), nodes=2
    )
    run = settled(plugins, HALVES, cluster, min_user_percent=25)
    assert (killed_apps(run), run.running("a")) == ({"b": size * count}, count)


@pairings(CAPACITY)
@pytest.mark.parametrize("percent", [10, 50])
def test_two_users_reclaim_half_of_their_leafs_guarantee_each(plugins, percent):
    asking = [job(user, "a", asks=8, user=user) for user in ("u", "v")]
    cluster = cluster_of(16, job("b", runs=16), *asking)
    run = settled(plugins, HALVES, cluster, min_user_percent=percent)
    assert (killed_apps(run), run.running("u"), run.running("v")) == ({"b": 8}, 4, 4)


@pairings(CAPACITY)
def test_min_user_percent_does_not_cap_what_balance_gives_the_only_user(plugins):
    queues = {"root.a": {"guarantee": "25%"}, "root.b": {"guarantee": "0%", "weight": 0}}
    cluster = cluster_of(8, job("b", runs=8), job("a", asks=1, size=6))
    run = settled(plugins, queues, cluster, balance=True, min_user_percent=25)
    assert (killed_apps(run), run.running("a")) == ({"b": 6}, 1)


@pairings(CAPACITY)
@pytest.mark.parametrize(("running", "size", "kills"), [(8, 4, 4), (1, 8, 1), (6, 4, 2)])
def test_min_user_percent_does_not_cap_the_only_users_important_app(plugins, running, size, kills):
    cluster = cluster_of(8, job("small", "a", runs=running), job("a", asks=1, size=size, priority=9))
    run = settled(plugins, {"root.a": {}}, cluster, intra_queue=True, min_user_percent=25)
    assert (killed_apps(run), run.running("a")) == ({"small": kills}, 1)


@pairings(CAPACITY)
def test_a_lazy_policy_reclaims_a_dimension_that_the_borrowers_guarantee_does_not_name(plugins):
    queues = {"root.a": {"guarantee": {"cpu": 32, "gpu": 8}}, "root.b": {"guarantee": {"cpu": 32}}}
    size = {"cpu": 1, "gpu": 8}
    cluster = cluster_of({"cpu": 64, "gpu": 8}, job("b", runs=1, size=size), job("a", asks=1, size=size))
    run = settled(plugins, queues, cluster, lazy=True)
    assert (killed_apps(run), run.running("a")) == ({"b": 1}, 1)


@pairings(CAPACITY)
def test_the_only_user_of_a_leaf_reclaims_a_whole_gang_in_a_department(plugins):
    cluster = cluster_of(16, job("hog", "y.c", runs=16), job("gang", "x.a", asks=4, gang=4, user="u"))
    run = settled(plugins, TWO_DEPARTMENTS, cluster, min_user_percent=10)
    assert (killed_apps(run), run.running("gang")) == ({"hog": 4}, 4)


@pairings(PAIRINGS)
@pytest.mark.parametrize("guest", [{"cpu": 32}, {"cpu": "50%"}, {"cpu": 32, "gpu": 0}], ids=str)
@pytest.mark.parametrize("leaf", ["", ".team"], ids=["flat", "in departments"])
def test_a_dimension_that_the_borrowers_guarantee_does_not_name_is_reclaimed(plugins, guest, leaf):
    queues = {"root.a": {"guarantee": {"cpu": 32, "gpu": 8}}, "root.b": {"guarantee": guest}}
    if leaf:
        queues |= {name + leaf: table for name, table in queues.items()}
    cluster = cluster_of(
        {"cpu": 64, "gpu": 8},
        job("guest", "b" + leaf, runs=4, size={"cpu": 1, "gpu": 2}),
        job("owner", "a" + leaf, asks=2, size={"cpu": 1, "gpu": 4}),
    )
    run = settled(plugins, queues, cluster)
    assert (killed_apps(run), run.running("owner")) == ({"guest": 4}, 2)


@pairings(PAIRINGS)
def test_a_leaf_that_has_borrowed_processors_still_gets_its_gpus_back(plugins):
    cluster = cluster_of(
        {"cpu": 64, "gpu": 8},
        job("crunch", "a", runs=1, size={"cpu": 40}),
        job("guest", "b", runs=8, size={"cpu": 1, "gpu": 1}),
        job("owner", "a", asks=1, size={"cpu": 2, "gpu": 4}),
    )
    queues = {name: {"guarantee": {"cpu": 32, "gpu": 4}} for name in HALVES}
    run = settled(plugins, queues, cluster)
    assert (killed_apps(run), run.running("owner")) == ({"guest": 4}, 1)


@pairings(PAIRINGS)
def test_a_leaf_within_its_gpus_loses_nothing_to_a_request_that_lacks_only_gpus(plugins):
    queues = {name: {"guarantee": {"cpu": 16, "gpu": 4}} for name in HALVES}
    cluster = cluster_of(
        {"cpu": 64, "gpu": 8},
        job("b", runs=4, size={"cpu": 12, "gpu": 1}, started=-1),
        job("c", runs=4, size={"cpu": 1, "gpu": 1}, started=-900),
        job("a", asks=4, size={"cpu": 1, "gpu": 1}),
    )
    run = settled(plugins, {**queues, "root.c": {"guarantee": {"cpu": 0, "gpu": 0}}}, cluster)
    assert (killed_apps(run), run.running("a")) == ({"c": 4}, 4)


@pairings(PAIRINGS)
def test_a_department_within_its_guarantee_loses_nothing_to_outsiders(plugins):
    running = job("c", "y.c", runs=8, started=-1), job("b", "x.b", runs=8, started=-900)
    run = settled(plugins, TWO_DEPARTMENTS, cluster_of(16, *running, job("a", "x.a", asks=4)))
    assert (killed_apps(run), run.running("a")) == ({"b": 4}, 4)


@pairings(PAIRINGS)
def test_only_containers_below_a_full_limit_make_room_under_it(plugins):
    queues = {**TWO_DEPARTMENTS, "root.x": {"guarantee": "50%", "limit": "50%"}}
    running = job("c", "y.c", runs=2, on="n2", started=-1), job("b", "x.b", runs=8, started=-900)
    run = settled(plugins, queues, cluster_of(8, *running, job("a", "x.a", asks=1, size=4), nodes=2))
    assert (killed_apps(run), run.running("a")) == ({"b": 4}, 1)


@pairings(PAIRINGS)
def test_a_guarantee_is_reclaimed_only_in_the_partition_that_is_asked_for(plugins):
    cluster = Cluster(
        [Node("n1", gpus(4)), Node("n2", gpus(4), partition="fast")],
        [App("b", "root.b"), App("a", "root.a", [Request(gpus(1), 4, partition="fast")])],
        [Container(f"{node}-{n}", "b", node, gpus(1)) for node in ("n1", "n2") for n in range(4)],
    )
    run = settled(plugins, HALVES, cluster)
    assert ([container.node for _, container in run.kills], run.running("a")) == (["n2", "n2"], 2)


@pairings(PAIRINGS)
def test_a_gang_is_served_although_the_best_victim_for_one_member_would_rule_out_the_other(plugins):
    """With `cheap` gone, its leaf is at its floor, and its node has room for only one member."""
    cluster = Cluster([Node("n1", {"slots": 3}), Node("n2", {"slots": 4}), Node("n3", {"slots": 1})])
    cluster.put(*job("cheap", "b", runs=1, size=3, started=-1), *job("a", asks=2, size=2, gang=2))
    cluster.put(*job("dear", "b", runs=2, size=2, on="n2", started=-900))
    run = settled(plugins, HALVES, cluster)
    assert run.running("a") == 2


@pairings(CAPACITY)
@pytest.mark.parametrize(("dead_zone", "lost"), [(0.1, {"b": 1}), (0.5, {})])
def test_a_leaf_within_its_dead_zone_loses_nothing(plugins, dead_zone, lost):
    cluster = cluster_of(10, job("b", runs=6), job("other", "a", runs=4), job("a", asks=1))
    assert killed_apps(settled(plugins, HALVES, cluster, dead_zone=dead_zone)) == lost


WEIGHTED = {
    "equal": ({"x": 1, "y": 1, "x.a": "100%", "y.b": "100%"}, 8),
    "three to one": ({"x": 1, "y": 3, "x.a": "100%", "y.b": "100%"}, 12),
    "a weight of 0": ({"x": 0, "y": 1, "x.a": "100%", "y.b": "100%"}, 16),
    "a part": ({"x": 1, "y": 1, "x.a": "75%", "y.b": "25%"}, 8),
    "one dimension": ({"x": 1, "y": 1, "x.a": {"gpu": "100%"}, "y.b": {"gpu": "100%"}}, 8),
    "only the borrower": ({"x": 1, "y": 1, "x.a": "100%", "y.b": 1}, 8),
    "beside a guarantee": ({"x": 1, "y": "50%", "x.a": "100%", "y.b": "100%"}, 8),
    "two weights deep": ({"x": 1, "y": 1, "x.m": 1, "y.n": 1, "x.m.a": "100%", "y.n.b": "100%"}, 8),
    "two percentages deep": ({"x": 1, "y": 1, "x.m": "100%", "y.b": "100%", "x.m.a": "100%"}, 8),
    "a weight below a percentage": ({"x": 1, "y": 1, "x.m": "100%", "y.b": "100%", "x.m.a": 1}, 8),
}


@pairings(FAIR)
@pytest.mark.parametrize("tree", WEIGHTED)
def test_a_percentage_below_a_weighted_parent_is_of_that_parents_share(plugins, tree):
    written, due = WEIGHTED[tree]
    queues = {
        f"root.{name}": {"weight" if isinstance(value, int) else "guarantee": value}
        for name, value in written.items()
    }
    a, b = (next(name for name in written if name.endswith(leaf)) for leaf in "ab")
    cluster = cluster_of(gpus(16), job("a", a, runs=16, size=gpus(1)), job("b", b, asks=16, size=gpus(1)))
    run = settled(plugins, queues, cluster)
    assert (killed_apps(run), run.running("b")) == ({"a": due}, due)


def test_lazy_kills_for_a_team_that_has_borrowed_in_another_dimension():
    borrowed, asked = (
        job("etl", "a", runs=6, size={"cpu": 1}),
        job("x", "a", asks=1, size={"cpu": 1, "gpu": 1}),
    )
    cluster = cluster_of({"cpu": 8, "gpu": 4}, borrowed, asked, job("b", runs=4, size={"gpu": 1}))
    engine = Engine({"capacity": {"lazy": True}, "leastloss": {}}, queues={"root.*": {}})
    run = Run(engine, cluster).until(120, every=30)
    assert (len(run.kills), run.running("x")) == (1, 1)


def test_under_fair_a_gang_that_spans_partitions_can_lose():
    cluster = Cluster([Node("n1", {"slots": 4}), Node("g1", {"slots": 4}, partition="g")])
    cluster.put(*job("b", runs=8, on=["n1", "g1"], gang=8), *job("a", asks=1))
    assert len(Engine({"fair": {}}, queues={"root.*": {}}).decide(cluster, 100).victims) == 8


def test_losing_only_what_was_borrowed_starts_no_back_off():
    cluster = cluster_of(2, job("a", runs=1, asks=1), job("b", runs=1, asks=1))
    run = Run(Engine({"capacity": {}, "leastloss": {}}, queues={"root.*": {}}), cluster)
    for turn, name in enumerate("ab" * 8):
        start, cluster = turn * 1200, run.cluster
        run.until(start, every=300)
        cluster.remove(*cluster.containers_of(name))
        cluster.put(App(name, f"root.{name}"))
        run.until(start + 300, every=300)
        cluster.put(*job(name, asks=2))
        run.step(start + 300)
        assert run.until(start + 320, every=5).running(name) == 1, turn
