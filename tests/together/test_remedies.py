"""`why` finds the setting that ends each of the common waits, with every selector."""

import pytest

from giveway import Engine
from giveway.explain import why
from giveway.testing import cluster_of, job

HALF = {"guarantee": "50%"}
HALVES = {"root.a": HALF, "root.b": HALF}
DEPARTMENT = {"root.d": HALF, "root.d.a": HALF, "root.d.idle": HALF, "root.b": HALF}
NODE, GPU = {"gpu": 8, "cpu": 64}, {"gpu": 1, "cpu": 4}


@pytest.fixture(params=["leastloss", "newest", "fifo"])
def selector(request):
    return request.param


def finding_for(entitlement, selector, queues, cluster):
    engine = Engine({**entitlement, selector: {}}, queues=queues)
    (finding,) = why(engine, cluster, 100, "waiter").findings
    return finding


def single_changes(finding):
    """Return the name and the queue of each setting that is enough by itself."""
    settings = [advice.changes[0].setting for advice in finding.advice if len(advice.changes) == 1]
    return [(setting.name, setting.queue) for setting in settings]


def important(leaf="a", size=1):
    return job("waiter", leaf, asks=1, size=size, priority=5)


BEHIND_A_LESSER_APP = {
    "at its guarantee": (HALVES, cluster_of(8, job("a", runs=4), job("b", runs=4), important())),
    "at its limit": ({"root.a": {"limit": "50%"}}, cluster_of(8, job("a", runs=4), important())),
    "owed, but the borrower is not preemptable": (
        {**HALVES, "root.b": {**HALF, "preemptable": False}},
        cluster_of(8, job("a", runs=2), job("b", runs=6), important()),
    ),
    "owed, but the idle room is in pieces": (
        {"root.a": {}},
        cluster_of(8, job("a", runs=2, on=["n1", "n2"]), important(size=8), nodes=2),
    ),
    "short of a dimension that no guarantee names": (
        {"root.a": {"guarantee": {"gpu": 4}}},
        cluster_of(NODE, job("a", runs=2, size={"gpu": 1, "cpu": 32}), important(size=GPU)),
    ),
    "deep in the tree": (
        {"root.d.e.a": {}},
        cluster_of(8, job("lesser", "d.e.a", runs=2, on=["n1", "n2"]), important("d.e.a", 8), nodes=2),
    ),
}


@pytest.mark.parametrize("case", BEHIND_A_LESSER_APP)
def test_an_important_app_behind_a_lesser_one_is_offered_intra_queue(case, selector):
    queues, cluster = BEHIND_A_LESSER_APP[case]
    finding = finding_for({"capacity": {}}, selector, queues, cluster)
    assert ("intra_queue", cluster.apps["waiter"].queue) in single_changes(finding)


def test_an_app_behind_its_equal_is_not(selector):
    cluster = cluster_of(8, job("a", runs=8, priority=5), important())
    assert not finding_for({"capacity": {}}, selector, {"root.a": {}}, cluster).advice


IN_AN_IDLE_DEPARTMENT = {
    "at its guarantee": (DEPARTMENT, cluster_of(8, job("waiter", "d.a", runs=2, asks=2), job("b", runs=6))),
    "a gang": (DEPARTMENT, cluster_of(8, job("waiter", "d.a", asks=4, gang=4), job("b", runs=8))),
    "two dimensions": (
        DEPARTMENT,
        cluster_of(NODE, job("waiter", "d.a", runs=2, asks=2, size=GPU), job("b", runs=6, size=GPU)),
    ),
    "deep in the tree": (
        {**DEPARTMENT, "root.d.a.p": {}, "root.d.a.q": {}},
        cluster_of(8, job("waiter", "d.a.p", runs=2, asks=2), job("b", runs=6)),
    ),
}


@pytest.mark.parametrize("case", IN_AN_IDLE_DEPARTMENT)
def test_a_leaf_whose_department_has_unused_guarantee_is_offered_balance(case, selector):
    finding = finding_for({"capacity": {}}, selector, *IN_AN_IDLE_DEPARTMENT[case])
    assert ("balance", None) in single_changes(finding)


@pytest.mark.parametrize("selector", ["leastloss", "newest"])  # with fifo, balance does not serve it
def test_so_is_one_that_is_guaranteed_only_another_dimension(selector):
    queues, cpus = {**DEPARTMENT, "root.d.a": {"guarantee": {"gpu": 2}}}, {"cpu": 8}
    cluster = cluster_of(NODE, job("waiter", "d.a", asks=2, size=cpus), job("b", runs=8, size=cpus))
    finding = finding_for({"capacity": {}}, selector, queues, cluster)
    assert finding.reason.code == "not-guaranteed"
    assert ("balance", None) in single_changes(finding)


def below_a_minimum(leaf):
    """Return queues and a full cluster, in which `root.d` uses 2 GPUs of its minimum of 7."""
    queues = {
        "root.d": {"guarantee": {"gpu": 7}},
        f"root.{leaf}": {},
        "root.d.c": {"weight": 9},
        "root.b": {},
    }
    waiting = job("waiter", leaf, runs=1, asks=2, size=GPU)
    return queues, cluster_of(NODE, waiting, job("c", "d.c", runs=1, size=GPU), job("b", runs=6, size=GPU))


@pytest.mark.parametrize("leaf", ["d.a", "d.e.f.a"])
@pytest.mark.parametrize(
    "settings", [{}, {"fair_timeout": -1}, {"fair_timeout": -1, "per_app": True}], ids=str
)
def test_a_leaf_below_a_parent_with_a_minimum_is_offered_its_own(settings, leaf, selector):
    finding = finding_for({"fair": settings}, selector, *below_a_minimum(leaf))
    assert single_changes(finding)[0] == ("guarantee", f"root.{leaf}")
    assert finding.reason.facts["parent"] == "root.d"


@pytest.mark.parametrize("per_app", [False, True])
def test_so_is_a_leaf_that_never_preempts_for_its_fair_share(per_app, selector):
    queues = {"root.d": {"guarantee": {"slots": 6}}, "root.d.a": {}, "root.b": {}}
    cluster = cluster_of(8, job("waiter", "d.a", asks=6, gang=6), job("b", runs=8))
    finding = finding_for({"fair": {"fair_timeout": -1, "per_app": per_app}}, selector, queues, cluster)
    assert finding.reason.code == "no-timeout"
    assert ("guarantee", "root.d.a") in single_changes(finding)


def test_a_parent_that_has_its_minimum_is_not_mentioned(selector):
    queues, cluster = below_a_minimum("d.a")
    queues["root.d"] = {"guarantee": {"gpu": 2}}
    assert "parent" not in finding_for({"fair": {}}, selector, queues, cluster).reason.facts
