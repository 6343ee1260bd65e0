"""The reason that an app is given is the one that decided."""

import pytest

from clusters import codes, losses
from giveway import App, Container, Engine, Request
from giveway.testing import cluster_of, job

SLOT = {"slots": 1}
QUEUES = {"root.a": {}, "root.b": {}}


@pytest.fixture(params=["capacity", "fair"])
def decide(request):
    def decide(cluster, queues=QUEUES, **guards):
        return Engine({request.param: {}, "leastloss": {}, **guards}, queues=queues).decide(cluster, 100)

    return decide


def test_room_for_part_of_a_request_does_not_hide_what_stops_the_rest(decide):
    cluster = cluster_of(10, job("a", runs=9, labels={"protected": "yes"}), job("b", asks=5))
    assert codes(decide(cluster, protect={})) == {"b": "protected"}
    assert codes(decide(cluster, {**QUEUES, "root.a": {"preemptable": False}})) == {"b": "not-preemptable"}


def test_a_guard_on_a_worker_spares_its_master(decide):
    cluster = cluster_of(2, job("a"), job("b", asks=1))
    cluster.put(Container("master", "a", "n1", SLOT, master=True))
    cluster.put(Container("worker", "a", "n1", SLOT, labels={"protected": "yes"}))
    assert codes(decide(cluster, protect={})) == {"b": "protected"}


def test_a_gang_that_asks_for_too_few_is_told_so(decide):
    assert codes(decide(cluster_of(10, job("a", runs=10), job("b", asks=2, gang=3)))) == {
        "b": "gang-incomplete"
    }


def test_a_gang_beyond_its_share_is_told_so(decide):
    assert codes(decide(cluster_of(10, job("a", runs=10), job("b", asks=6, gang=6))))["b"] in (
        "at-guarantee",
        "at-share",
    )


def test_a_gang_is_owed_although_one_member_asks_for_nothing_that_is_guaranteed(decide):
    gang = App("b", "root.b", [Request({"memory": 1}, master=True), Request(SLOT, 2)], gang=3)
    cluster = cluster_of({"slots": 4, "memory": 8}, job("a", runs=4), [gang])
    queues = {name: {"guarantee": {"slots": 2}} for name in QUEUES}
    assert losses(decide(cluster, queues)) == {"a": 2}
