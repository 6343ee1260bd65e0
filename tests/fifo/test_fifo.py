import pytest

from clusters import victims
from giveway import App, Container, Engine, Node, Reason, Resource
from giveway.plugin import Claim, Source, Want, hookimpl
from giveway.testing import cluster_of, job

SLOT = {"slots": 1}


class Owes:
    """An entitlement that owes every request, and names the same sources in each round."""

    def __init__(self, *sources, rule=None):
        self.sources, self.rule = sources, rule

    @hookimpl
    def giveway_claims(self, round):
        wants = [Want(app.id, r, r.count) for app in round.cluster.asking.values() for r in app.requests]
        yield Claim("owed", wants, self.sources, rule=self.rule)


def decide(cluster, *sources, rule=None, **settings):
    engine = Engine({"owes": Owes(*sources, rule=rule), "fifo": settings}, queues={"root.*": {}})
    return engine.decide(cluster, 100)


def lose(apps, partition="", **amounts):
    return Source(apps, {partition: Resource(amounts)})


def test_apps_go_in_the_given_order_and_their_newest_containers_first():
    cluster = cluster_of(10, job("a", runs=2), job("b", runs=2))
    assert victims(decide(cluster, lose(["b", "a"], slots=3))) == ["b-2", "b-1", "a-2"]


def test_a_lower_priority_goes_before_a_newer_container():
    cluster = cluster_of(10, job("a", runs=2))
    cluster.put(Container("humble", "a", "n1", SLOT, priority=-1))
    assert victims(decide(cluster, lose(["a"], slots=1))) == ["humble"]


def test_masters_go_after_the_workers_of_every_app():
    cluster = cluster_of(10, job("a", runs=1), job("b", runs=1))
    cluster.put(Container("master", "a", "n1", SLOT, master=True, started=99))
    assert victims(decide(cluster, lose(["a", "b"], slots=3))) == ["a-1", "b-1", "master"]


def test_a_small_target_takes_a_whole_container():
    assert victims(decide(cluster_of(10, job("a", runs=2, size={"slots": 5})), lose(["a"], slots=1))) == [
        "a-2"
    ]


def test_a_container_with_none_of_what_is_lacking_is_passed_over():
    cluster = cluster_of({"gpu": 1, "slots": 1}, job("a", runs=1), job("g", runs=1, size={"gpu": 1}))
    assert victims(decide(cluster, lose(["a", "g"], gpu=1))) == ["g-1"]


@pytest.mark.parametrize(("conservative", "taken"), [(False, ["a-3", "a-2"]), (True, ["a-3"])])
def test_conservative_stops_once_any_dimension_is_met(conservative, taken):
    cluster = cluster_of({"gpu": 3, "cpu": 3}, job("a", runs=3, size={"gpu": 1, "cpu": 1}))
    assert victims(decide(cluster, lose(["a"], gpu=2, cpu=1), conservative=conservative)) == taken


def test_a_refusal_moves_on_to_the_next_container():
    def not_the_newest(container, taken):
        return Reason("no", "not this one") if container.id == "a-3" else None

    assert victims(decide(cluster_of(3, job("a", runs=3)), lose(["a"], slots=1), rule=not_the_newest)) == [
        "a-2"
    ]


def test_room_that_nobody_could_use_is_not_taken():
    cluster = cluster_of(1, job("a", runs=1))
    cluster.put(Node("cordoned", SLOT, schedulable=False), Container("new", "a", "cordoned", SLOT, started=9))
    assert victims(decide(cluster, lose(["a"], slots=1))) == ["a-1"]


def test_borrowers_go_first_even_masters():
    cluster = cluster_of(1)
    cluster.put(Node("big1", {"slots": 3}, partition="big"), *job("a", runs=2, on="big1"))
    cluster.put(Container("borrower", "a", "big1", SLOT, partition="", master=True))
    assert victims(decide(cluster, lose(["a"], "big", slots=2))) == ["borrower", "a-2"]


def test_reservations_are_cancelled_at_once_in_any_partition_but_only_those_picked_count():
    cluster = cluster_of(2, job("a", runs=2))
    cluster.put(Node("big1", SLOT, partition="big"))
    cluster.put(
        Container("here", "a", "n1", SLOT, reserved=True),
        Container("there", "a", "big1", SLOT, reserved=True),
    )
    decision = decide(cluster, lose(["a"], slots=2))
    assert {v.container.id: v.kill_at for v in decision.victims} == {"here": 100, "there": 100, "a-2": 115}


def test_no_reservation_is_cancelled_once_the_target_is_met():
    cluster = cluster_of(2, job("a", runs=2))
    cluster.put(Node("n2", SLOT))
    cluster.put(
        Container("older", "a", "n1", SLOT, started=1, reserved=True),
        Container("newer", "a", "n2", SLOT, started=2, reserved=True),
    )
    assert victims(decide(cluster, lose(["a"], slots=1))) == ["newer"]


def test_sources_without_amounts_share_what_the_wants_lack():
    cluster = cluster_of(5, job("a", runs=2), job("b", runs=2), job("c", asks=4))
    assert victims(decide(cluster, Source(["a"]), Source(["b"]))) == ["a-2", "a-1", "b-2"]


def test_a_source_with_nothing_to_lose_loses_nothing():
    cluster = cluster_of(2, job("a", runs=2), [App("idle", "root.idle")])
    assert not decide(cluster, lose(["a"], slots=0), lose(["idle"], slots=1)).victims
