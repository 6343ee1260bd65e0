"""Containers that lose only their restart, graces of different lengths, and moves."""

import pytest

from giveway import App, Engine, Request
from leastloss_support import NOW, Owes, decide, full, running


def lost(decision):
    return {victim.container.id: victim.moves_to for victim in decision.victims}


def with_elastic(gang, *, wants, restart=10):
    members = [running(f"e{n}", 1000, app="elastic") for n in range(3)]
    app = App("elastic", "root.a", gang=gang, elastic=True, restart=restart)
    return full(*members, *(running(f"r{n}", 100 + n) for n in range(3)), wants=wants, apps=[app])


@pytest.mark.parametrize(
    ("gang", "wants", "elastic", "rigid"),
    [(2, 1, 1, 0), (2, 2, 1, 1), (1, 2, 2, 0), (1, 3, 2, 1), (0, 3, 3, 0), (3, 1, 0, 1)],
)
def test_an_elastic_app_shrinks_before_a_rigid_one_dies_but_not_below_its_gang(gang, wants, elastic, rigid):
    names = "".join(name[0] for name in lost(decide(with_elastic(gang, wants=wants))))
    assert (names.count("e"), names.count("r")) == (elastic, rigid)


def test_an_elastic_app_with_a_long_restart_is_not_the_cheapest():
    assert list(lost(decide(with_elastic(1, wants=1, restart=500)))) == ["r0"]


def test_an_elastic_app_that_has_to_end_loses_all_its_work():
    members = [running(f"e{n}", 985, app="elastic") for n in range(3)]
    cluster = full(*members, wants=2, apps=[App("elastic", "root.a", gang=2, elastic=True)])
    decision = decide(cluster)
    assert (len(decision.victims), decision.victims[0].reason.facts["loss"]) == (3, pytest.approx(1000))


def test_a_container_that_is_ready_is_the_cheapest_however_old():
    assert list(lost(decide(full(running("old", 10**6, ready=True), running("new", 1))))) == ["old"]


def test_a_long_grace_counts_as_work_that_is_lost():
    cluster = full(running("patient", 10), running("other", 100), apps=[App("patient", "root.slow")])
    engine = Engine({"owes": Owes({}), "leastloss": {}}, queues={"root.*": {}, "root.slow": {"grace": 600}})
    assert list(lost(engine.decide(cluster, NOW))) == ["other"]


@pytest.mark.parametrize(("backlog_cost", "victim"), [(0, "young"), (29, "young"), (31, "old")])
def test_the_apps_that_wait_in_a_leaf_make_its_containers_dearer(backlog_cost, victim):
    waiting = [App(f"waiting{n}", "root.busy", [Request({"gpu": 1})]) for n in range(3)]
    cluster = full(running("young", 10), running("old", 100), apps=[App("young", "root.busy"), *waiting])
    assert list(lost(decide(cluster, backlog_cost=backlog_cost))) == [victim]


def three_nodes(kept_age=50):
    """The two of `root.kept` may not be killed. Only n1 can be cleared without a move."""
    kept = running("kept", kept_age, node="n2"), running("kept-long", 10**4, node="n3")
    others = running("old", 500, gpus=2), running("new2", 10, node="n2"), running("new3", 10, node="n3")
    return full(*kept, *others, wants=2, apps=[App(each.app, "root.kept") for each in kept])


@pytest.mark.parametrize(
    ("age", "within", "expected"),
    [
        (50, 65, {"new2": None, "new3": None, "kept": "n3"}),
        (50, 64, {"old": None}),
        (5000, 10**9, {"old": None}),
    ],
)
def test_a_move_is_made_if_it_is_cheaper_and_loses_little_enough(age, within, expected):
    assert lost(decide(three_nodes(age), floors={"root.kept": {"gpu": 2}}, move_within=within)) == expected
