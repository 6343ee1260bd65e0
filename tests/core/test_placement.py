"""`place` and `step`: the fallback, holds, and what the engine refuses."""

import pytest

from core_support import (
    BECAUSE,
    GPU,
    QUEUES,
    blind,
    busy,
    claim_of,
    end,
    engine,
    needy,
    placing,
    plugin,
    victims,
)
from giveway import (
    App,
    Cluster,
    Container,
    Engine,
    InputError,
    Node,
    PluginError,
    Reason,
    Request,
    Snapshot,
    Start,
)
from giveway.plugin import Place, Release


def started(decision):
    return [
        (place.app, place.node)
        for start in decision.starts
        for place in start.places
        for _ in range(place.count)
    ]


def idle(*apps, nodes=(("n1", 2),)):
    return Cluster([Node(name, GPU * gpus) for name, gpus in nodes], apps)


def asks(name, count=1, queue="root.a", **fields):
    return App(name, queue, [Request(GPU, count)], **fields)


def placed_by(place):
    return Engine({"own": plugin(claims=lambda: (), place=place)}, queues=QUEUES)


def test_the_fallback_goes_by_priority_then_submission_then_id():
    cluster = idle(asks("late", submitted=2), asks("y"), asks("x"), asks("urgent", priority=1, submitted=3))
    assert started(engine().place(cluster, 0)) == [("urgent", "n1"), ("x", "n1")]


def test_the_fallback_stays_within_every_ancestors_limit():
    queues = {"root.p": {"limit": {"gpu": 1}}, "root.p.x": {}}
    assert started(engine(queues=queues).place(idle(asks("x", 2, "root.p.x")), 0)) == [("x", "n1")]


def test_only_offered_and_schedulable_nodes_that_the_host_allows_are_used():
    cluster = idle(asks("x", 9), nodes=[("n1", 1), ("n2", 1), ("n3", 1)])
    cluster.put(Node("n4", GPU, schedulable=False))
    tainted = lambda app, request, node: Reason("taint", "tainted") if node.id == "n2" else None  # noqa: E731
    assert started(engine().place(cluster, 0, nodes=["n4", "n3", "n2"], fits=tainted)) == [("x", "n3")]


def test_an_unknown_node_cannot_be_offered():
    with pytest.raises(InputError, match="'n2' is offered, but not listed"):
        engine().place(idle(), 0, nodes=["n2"])


def test_a_gang_starts_whole_or_not_at_all():
    nodes = [("n1", 2), ("n2", 1)]
    (start,) = engine().place(idle(asks("gang", 3, gang=3), nodes=nodes), 0).starts
    assert [(place.node, place.count) for place in start.places] == [("n1", 2), ("n2", 1)]
    assert not engine().place(idle(asks("gang", 4, gang=4), nodes=nodes), 0).starts
    assert not engine().place(idle(asks("incomplete", 2, gang=3), nodes=nodes), 0).starts


def test_a_request_for_nothing_is_not_placed_for_ever():
    assert not engine().place(idle(App("x", "root.a", [Request({}, 10**9)])), 0).starts


def test_a_start_is_only_a_proposal_until_the_host_records_it():
    cluster = idle(asks("x", 3))
    before = Snapshot(cluster).to_plain()
    decision = engine().step(cluster, 7)
    assert Snapshot(cluster).to_plain() == before
    assert not cluster.containers_on("n1")

    new = [container for start in decision.starts for container in cluster.start(start, 7)]
    assert [(container.id, container.started) for container in new] == [("x/1", 7), ("x/2", 7)]
    assert cluster.apps["x"].requests[0].count == 1


def test_a_start_of_an_app_that_has_left_is_refused():
    cluster = idle(asks("x"))
    (start,) = engine().place(cluster, 0).starts
    cluster.remove(cluster.apps["x"])
    with pytest.raises(InputError, match="has left the cluster"):
        cluster.start(start, 0)


def test_step_preempts_only_for_what_it_could_not_start():
    cluster = busy(2)
    end(cluster, "c0")
    decision = engine().step(cluster, 0)
    assert started(decision) == [("needy", "n1")]
    assert victims(decision) == {"c3": ("warned", 15)}


def test_step_never_picks_what_it_has_just_started():
    cluster = busy(1, gpus=2)
    end(cluster, "c0")
    cluster.put(asks("hog", queue="root.b"))
    assert list(victims(engine().step(cluster, 99))) == ["c3", "c2"]


@pytest.mark.parametrize("select", [blind, placing])
def test_freed_room_goes_to_the_claimant_and_not_to_the_victim(select):
    cluster, subject = busy(), engine(select, grace=0)
    state = subject.step(cluster, 0).state
    end(cluster, "c3")
    cluster.put(asks("hog", queue="root.b", priority=9))
    first = subject.step(cluster, 1, state)
    assert started(first) == [("needy", "n1")]
    assert not first.victims

    # The host failed to launch it, so the room is still held.
    again = subject.step(cluster, 2, first.state)
    assert started(again) == [("needy", "n1")]
    cluster.start(again.starts[0], 2)
    assert not subject.step(cluster, 3, again.state).holds


def test_idle_room_that_a_warning_counts_on_is_held_too():
    cluster, subject = busy(gpus=2), engine(placing)
    end(cluster, "c0")
    state = subject.decide(cluster, 0).state
    cluster.put(asks("hog", queue="root.b"))
    decision = subject.place(cluster, 20, state)
    assert not decision.starts
    assert victims(decision) == {"c3": ("warned", 15)}


def test_a_victims_surplus_is_free_for_others_at_once():
    cluster = Cluster(
        [Node("n1", GPU * 4)], [App("hog", "root.b"), needy()], [Container("big", "hog", "n1", GPU * 4)]
    )
    subject = engine(placing, grace=0)
    state = subject.step(cluster, 0).state
    end(cluster, "big")
    cluster.put(asks("hog", 4, "root.b"))
    assert started(subject.step(cluster, 0, state)) == [("needy", "n1")] + [("hog", "n1")] * 3


def test_a_confined_claim_has_no_use_for_idle_room():
    cluster = busy()
    end(cluster, "c0")
    for select in blind, placing:
        plugins = {
            "owes": plugin(claims=lambda round: [claim_of(round, confined=True)]),
            "s": plugin(select=select),
        }
        subject = Engine(plugins, queues=QUEUES)
        assert victims(subject.decide(cluster, 15, subject.decide(cluster, 0).state)) == {"c3": ("kill", 15)}


def test_wants_are_split_by_the_limit_that_they_would_pass():
    found = {}

    def claims(round):
        groups = round.split_by_limit(claim_of(round).wants)
        found.update({queue: [want.count for want in wants] for queue, wants in groups.items()})

    queues = {"root": {"limit": {"gpu": 2}}, "root.a": {"limit": {"gpu": 3}}, "root.b": {}}
    Engine({"own": plugin(claims=claims)}, queues=queues).decide(idle(asks("x", 7), nodes=[("n1", 8)]), 0)
    assert found == {None: [2], "root": [1], "root.a": [4]}


def test_an_entitlement_can_reserve_and_release():
    def reserve(round):
        yield Start([Place("needy", round.cluster.apps["needy"].requests[0], "n1")], reserve=True)

    cluster = busy()
    (reservation,) = cluster.start(placed_by(reserve).place(cluster, 0).starts[0], 0)
    assert reservation.reserved
    assert "needy" in cluster.asking
    decision = placed_by(lambda: [Release(reservation, BECAUSE)]).place(cluster, 5)
    assert victims(decision) == {reservation.id: ("kill", 5)}


@pytest.mark.parametrize(
    ("places", "gang", "fault"),
    [
        ([], 0, "must be of one app"),
        ([("n1", 3)], 0, "'n1' has no room"),
        ([("n1", 4)], 0, "does not ask for 4"),
        ([("n9", 1)], 0, "no node 'n9'"),
        ([("big", 1)], 0, "another partition"),
        ([("n1", 2)], 3, "starts whole"),
    ],
)
def test_a_start_that_breaks_a_rule_names_the_plugin(places, gang, fault):
    cluster = idle(app := asks("x", 3, gang=gang))
    cluster.put(Node("big", GPU, partition="big"))
    start = Start([Place("x", app.requests[0], node, count) for node, count in places])
    with pytest.raises(PluginError, match=f"'own' made a start that it may not: .*{fault}"):
        placed_by(lambda: [start]).place(cluster, 0)


def test_locality_counts_the_rack_of_a_preferred_node():
    cluster = Cluster([Node("n1", GPU, rack="r1"), Node("n2", GPU, rack="r1"), Node("n3", GPU, rack="r2")])
    request = Request(GPU, nodes=["n1", "gone"])
    assert [cluster.locality(request, node) for node in cluster.nodes] == ["node", "rack", "any"]
