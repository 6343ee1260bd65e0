"""What `capacity` needs of a host, and when it makes no use of that."""

import pytest

from capacity_support import engine
from clusters import percentages
from giveway import Reason
from giveway.testing import Run, cluster_of, job

HALVES = percentages(a=50, b=50)


def refuses(app, request, node):
    return Reason("tainted", "the node is tainted")


@pytest.mark.parametrize(
    ("settings", "needs"),
    [({}, []), ({"lazy": True}, ["lazy-kills"]), ({"reserve_from": {"slots": 2}}, ["reservations"])],
)
def test_a_setting_says_what_it_needs(settings, needs):
    assert [need.code for need in engine(HALVES, **settings).needs()] == ["selector", *needs]


@pytest.mark.parametrize(
    ("size", "fits", "reserves"),
    [(5, None, [True]), (6, None, []), (5, refuses, [])],
    ids=["within the guarantee", "beyond it", "on a node that the host rules out"],
)
def test_a_node_is_reserved_only_for_a_request_that_is_owed_and_could_run_there(size, fits, reserves):
    cluster = cluster_of(10, job("a", runs=8), job("b", asks=1, size=size))
    decision = engine(HALVES, reserve_from={"slots": 2}).place(cluster, 0, fits=fits)
    assert [start.reserve for start in decision.starts] == reserves


@pytest.mark.parametrize(("fits", "kills"), [(None, 2), (refuses, 0)], ids=["usable", "ruled out"])
def test_killable_containers_die_only_on_a_node_that_the_request_can_use(fits, kills):
    cluster = cluster_of(10, job("a", runs=10), job("b", asks=1, size=2))
    run = Run(engine(HALVES, lazy=True), cluster).until(30, every=30, place=False)
    decision = run.engine.place(cluster, 31, run.state, fits=fits)
    assert [victim.phase for victim in decision.victims].count("kill") == kills
