from capacity_support import engine
from clusters import ask, end, percentages, start_times
from giveway import App, Cluster, Container, Node, Request
from giveway.testing import Run, cluster_of, job

HALVES = percentages(a=50, b=50)
SLOT = {"slots": 1}


def started(cluster, queues=HALVES, **settings):
    starts = engine(queues, **settings).place(cluster, 0).starts
    return [f"{start.app}{'?' * start.reserve}@{place.node}" for start in starts for place in start.places]


def apps(cluster, queues=HALVES, **settings):
    return "".join(row.partition("@")[0] for row in started(cluster, queues, **settings))


def test_the_least_served_queue_goes_first():
    assert apps(cluster_of(8, job("a", runs=2, asks=9), job("b", asks=9))) == "bbabab"


def test_a_higher_priority_goes_first_among_those_below_their_guarantee():
    queues = {"root.a": {}, "root.b": {"capacity": {"priority": 1}}}
    assert apps(cluster_of(4, job("a", asks=9), job("b", asks=9)), queues) == "bbaa"


def test_what_is_within_a_guarantee_starts_before_what_borrows():
    cluster = cluster_of(8, job("a", asks=1, size={"slots": 7}), job("b", runs=1, asks=3))
    assert apps(cluster) == "bbb"


def test_limits_and_user_limits_hold():
    assert apps(cluster_of(10, job("a", asks=9)), {"root.a": {"limit": "30%"}}) == "aaa"
    assert apps(cluster_of(10, job("a", asks=9)), user_limit_factor=0.4) == "aa"


def test_a_lone_user_grows_past_the_guarantee_but_two_share():
    assert apps(cluster_of(10, job("a", asks=99)), min_user_percent=50) == "a" * 10
    two = job("x", "a", asks=99, user="x"), job("y", "a", asks=99, user="y")
    assert sorted(apps(cluster_of(10, *two), min_user_percent=50)) == ["x"] * 5 + ["y"] * 5


def test_masters_stay_within_their_limit_and_start_before_their_workers():
    masters = [App(name, "root.a", [Request(SLOT), Request({"slots": 2}, master=True)]) for name in "xyz"]
    assert apps(cluster_of(10, masters), master_limit=0.4) == "xxyy"


def test_best_fit_keeps_the_emptiest_node_whole():
    cluster = Cluster([Node("n1", {"slots": 4}), Node("n2", {"slots": 4})])
    cluster.put(*job("b", runs=3, on="n2"), *job("a", asks=1))
    assert started(cluster) == ["a@n2"]
    assert started(cluster, best_fit=False) == ["a@n1"]


def test_a_gang_starts_whole_even_when_nodes_are_offered_in_turn():
    cluster = Cluster([Node("n1", SLOT), Node("n2", SLOT)], job("a", asks=2, gang=2))
    assert started(cluster, best_fit=False) == ["a@n1", "a@n2"]


def test_only_a_shared_partition_lends_and_only_what_its_own_requests_leave():
    nodes = [Node("big1", {"slots": 2}, partition="big")]
    asking = [*job("a", asks=5), App("b", "root.b", [Request(SLOT, partition="big")])]
    assert apps(Cluster(nodes, asking)) == "b"
    run = Run(engine(HALVES), Cluster(nodes, asking, shared_partitions=["big"])).until(0)
    assert [(container.app, container.partition) for _, container in run.starts] == [("b", None), ("a", "")]


def large_request():
    cluster = cluster_of(8, job("a", runs=7, asks=1), job("b", asks=1, size={"slots": 3}))
    return Run(engine({"root.a": {"preemptable": False}, "root.b": {}}, reserve_from={"slots": 2}), cluster)


def test_a_large_request_keeps_a_node_until_it_fits():
    run = large_request()
    ask(run, "a", 0)
    run.until(0)
    assert [container.app for container in run.cluster.reservations.values()] == ["b"]
    ask(run, "a", 5)
    end(run, "a-1")
    assert not run.step(1).starts
    end(run, "a-2")
    run.step(2)
    assert (start_times(run, "b"), start_times(run, "a"), dict(run.cluster.reservations)) == ([2], [], {})


def test_a_reservation_whose_request_is_gone_is_dropped():
    run = large_request()
    run.cluster.put(App("b", "root.b"), Container("place", "b", "n1", {"slots": 3}, reserved=True))
    run.step(0)
    assert (start_times(run, "a"), dict(run.cluster.reservations)) == ([0], {})


def test_a_reservation_is_made_only_for_a_large_request_of_an_app_that_is_no_gang():
    def reserves(smallest, **fields):
        cluster = cluster_of(12, job("a", runs=11), job("b", size={"slots": 3}, **fields))
        return started(cluster, reserve_from={"slots": smallest})

    assert reserves(3, asks=1) == ["b?@n1"]
    assert reserves(4, asks=1) == reserves(3, asks=2, gang=2) == []


def test_workers_start_on_a_later_node_once_their_master_has_started_in_another_partition():
    nodes = [Node("n1", SLOT, partition="p"), Node("n2", SLOT), Node("n3", SLOT, partition="p")]
    app = App("a", "root.a", [Request(SLOT, id="master", master=True), Request(SLOT, partition="p")])
    assert started(Cluster(nodes, [app]), best_fit=False) == ["a@n2", "a@n3"]


def test_a_full_node_is_not_reserved():
    cluster = cluster_of(8, job("a", runs=8), job("b", asks=1, size={"slots": 3}))
    assert started(cluster, reserve_from={"slots": 2}) == []


def with_a_reservation():
    cluster = cluster_of(8, job("a", runs=4), job("b", asks=1, size={"slots": 3}), nodes=2)
    cluster.put(Container("place", "b", "n1", {"slots": 3}, reserved=True))
    return cluster


def test_a_reservation_is_met_only_when_its_node_is_offered():
    def released(node):
        decision = engine(HALVES, reserve_from={"slots": 2}).place(with_a_reservation(), 0, nodes=[node])
        return [victim.reason.code for victim in decision.victims]

    assert released("n1") == ["reservation-met"]
    assert "reservation-met" not in released("n2")


def test_a_reservation_beyond_its_queues_limit_is_dropped():
    decision = engine({"root.a": {}, "root.b": {"limit": {"slots": 2}}}).place(with_a_reservation(), 0)
    assert ([victim.reason.code for victim in decision.victims], decision.starts) == (
        ["reservation-void"],
        (),
    )
