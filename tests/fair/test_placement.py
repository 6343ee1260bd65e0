from fair_support import TWO, engine
from giveway import App, Cluster, Container, Node, Request
from giveway.testing import cluster_of, job

SLOT = {"slots": 1}


class Heartbeats:
    def __init__(self, cluster, queues=TWO, **settings):
        self.cluster, self.engine, self.state = cluster, engine(queues, **settings), None

    def offer(self, node="n1", now=0):
        self.decision = decision = self.engine.place(self.cluster, now, self.state, nodes=[node])
        self.state = decision.state
        self.cluster.remove(*(victim.container for victim in decision.victims))
        new = [container for start in decision.starts for container in self.cluster.start(start, now)]
        return [f"{container.app} reserves" if container.reserved else container.app for container in new]


def racks(count=1):
    """`a` prefers n1, which shares a rack with n2."""
    nodes = [Node(f"n{n}", {"slots": 9}, rack="r1" if n < 3 else "r2") for n in (1, 2, 3, 4)]
    return Cluster(nodes, [App("a", "root.a", [Request(SLOT, count, nodes=["n1"])])])


def test_each_container_goes_to_the_queue_that_has_least_for_its_weight():
    cluster = cluster_of(6, job("a", asks=9), job("b", asks=9))
    assert Heartbeats(cluster, {"root.a": {"weight": 2}, "root.b": {}}).offer() == list("abaaba")


def test_a_queue_below_its_minimum_goes_first_and_one_at_its_limit_is_skipped():
    queues = {"root.a": {"limit": {"slots": 1}}, "root.b": {"guarantee": {"slots": 2}}}
    for policy in "drf", "fair":
        cluster = cluster_of(5, job("a", asks=9), job("b", asks=9))
        assert Heartbeats(cluster, queues, policy=policy).offer() == list("bbabb")


def test_a_fifo_leaf_serves_its_oldest_app_first():
    cluster = cluster_of(3, job("new", "a", asks=2, submitted=2), job("old", "a", asks=2, submitted=1))
    assert Heartbeats(cluster, {"root.a": {"fair": {"policy": "fifo"}}}).offer() == ["old", "old", "new"]


def test_an_offer_places_a_number_of_containers_or_half_the_node():
    assert len(Heartbeats(cluster_of(10, job("a", asks=10)), containers_per_offer=3).offer()) == 3
    assert len(Heartbeats(cluster_of(10, job("a", asks=10)), half_node_per_offer=True).offer()) == 6


def test_a_large_request_blocks_later_ones_only_if_told_to():
    def cluster():
        return cluster_of(2, job("b", runs=1), [App("a", "root.a", [Request({"slots": 2}), Request(SLOT)])])

    assert Heartbeats(cluster()).offer() == ["a"]
    assert Heartbeats(cluster(), first_request_only=True).offer() == []


def test_masters_stay_within_their_share():
    apps = [App(f"m{n}", "root.a", [Request(SLOT, master=True)]) for n in range(5)]
    assert Heartbeats(cluster_of(10, apps), master_share=0.2).offer() == ["m0", "m1"]


def test_locality_widens_with_missed_offers():
    beats = Heartbeats(racks(), node_offers=0.5, rack_offers=0.25)
    assert [beats.offer("n3") for _ in range(5)] == [[], [], [], [], ["a"]]
    beats = Heartbeats(racks(), node_offers=0.5, rack_offers=0.25)
    assert [beats.offer("n2") for _ in range(3)] == [[], [], ["a"]]


def test_locality_widens_with_time():
    beats = Heartbeats(racks(2), node_wait=10, rack_wait=20, containers_per_offer=1)
    assert beats.offer("n2", now=100) == beats.offer("n2", now=109) == []
    assert beats.decision.wake == 110
    assert beats.offer("n3", now=110) == []
    assert beats.offer("n2", now=111) == ["a"]
    assert beats.offer("n3", now=129) == []
    assert beats.offer("n3", now=130) == ["a"]
    assert beats.offer("n3", now=131) == []
    assert beats.state.to_plain() == {"version": 1}


def test_a_placement_on_a_preferred_node_narrows_the_level_again():
    beats = Heartbeats(racks(3), node_wait=10, rack_wait=99, containers_per_offer=1)
    assert [beats.offer("n2", 0), beats.offer("n1", 10), beats.offer("n2", 11)] == [[], ["a"], []]


def reserving():
    cluster = cluster_of(4, job("b", runs=3), job("a", asks=1, size={"slots": 2}))
    return cluster, Heartbeats(cluster, reservable_nodes=1, reserve_from={"slots": 2})


def test_a_reserved_node_takes_nobody_else_until_the_request_fits():
    cluster, beats = reserving()
    assert beats.offer() == ["a reserves"]
    cluster.put(*job("b", asks=1))
    assert beats.offer() == []
    cluster.remove(cluster.containers["b-1"])
    assert beats.offer() == ["a"]
    assert not cluster.reservations


def test_a_reservation_whose_request_is_gone_is_dropped():
    cluster, beats = reserving()
    beats.offer()
    cluster.put(App("a", "root.a"), *job("b", asks=1))
    assert beats.offer() == ["b"]
    assert not cluster.reservations


def test_own_defaults_never_reserve():
    assert Heartbeats(reserving()[0]).offer() == []


def test_a_gang_may_use_every_node_offered():
    cluster = Cluster([Node("n1", SLOT), Node("n2", SLOT)], job("a", asks=2, gang=2))
    (start,) = engine().place(cluster, 0).starts
    assert [place.node for place in start.places] == ["n1", "n2"]
    cluster.put(App("b", "root.b"), Container("c", "b", "n2", SLOT))
    assert not engine().place(cluster, 0).starts
