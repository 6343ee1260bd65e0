"""Node pools as partitions, and declared deadlines."""

import pytest

import kube_hardware as hw
from giveway import Engine, InputError
from giveway_kubernetes import snapshot_of
from kube_hardware import borrowers, host, labelled, places, replicas
from kube_objects import GPU, NAMESPACES, NOW, only
from kube_rounds import Rounds

POOLS = [host("a", pool="A100"), host("h", pool="H100")]
CPU = host("c", 0, pool="cpu")


def pooled(*pods, nodes=POOLS, **more):
    return Rounds(nodes, *pods, partition_by="pool", **more)


def owning(pool):
    """Guarantee team-b all of one pool, and nothing of any other."""
    return {
        "b": 0,
        "in_a": f'partitions.{pool} = {{guarantee = "0%"}}',
        "in_b": f'partitions.{pool} = {{guarantee = "100%"}}',
    }


@pytest.mark.parametrize(("pool", "node"), [("A100", "a"), ("H100", "h")])
@pytest.mark.parametrize("gang", [False, True])
def test_a_team_reclaims_in_the_pool_where_it_has_a_guarantee(pool, node, gang):
    rounds = pooled(
        *borrowers("a"), *borrowers("h"), *replicas("web", 2, gang=gang), **owning(pool)
    ).give_way()
    assert sorted(rounds.evicted) == [f"{node}-0", f"{node}-1"]
    assert places(rounds)["web0"] == places(rounds)["web1"] == node


@pytest.mark.parametrize(("pool", "node"), [("A100", "a"), ("H100", "h")])
def test_a_pod_starts_where_its_team_need_not_borrow(pool, node):
    assert places(pooled(*replicas("web", 1), **owning(pool)).round()) == {"web0": node}


def test_a_limit_holds_in_its_own_pool():
    rounds = pooled(*replicas("web", 4), in_b=f'partitions.H100 = {{limit = {{"{GPU}" = 1}}}}').round()
    assert sorted(places(rounds).values()) == ["a", "a", "h"]


@pytest.mark.parametrize(("full", "idle"), ["ah", "ha"])
def test_idle_room_in_any_pool_goes_before_an_eviction(full, idle):
    rounds = pooled(*borrowers(full), *replicas("web", 2)).round()
    assert places(rounds)["web0"] == places(rounds)["web1"] == idle and not rounds.warned


@pytest.mark.parametrize(("kept", "lost"), ["ah", "ha"])
def test_a_pod_claims_in_another_pool_if_nobody_can_go_in_the_first(kept, lost):
    rounds = pooled(*borrowers(kept, labels={"safe": ""}), *borrowers(lost), *replicas("web", 1))
    rounds.budget({"safe": ""})
    deadlines = rounds.round().warned
    assert list(deadlines) == [f"{lost}-0"] and rounds.round(after=10).warned == deadlines
    assert places(rounds.round(after=20).exit().round(after=1))["web0"] == lost


def test_a_warning_is_taken_back_when_another_pool_comes_free():
    rounds = pooled(*borrowers("a"), *borrowers("h"), *replicas("web", 1), **owning("A100")).round()
    assert list(rounds.warned) == ["a-0"]
    assert places(rounds.stop("h-0").exit().round(after=5))["web0"] == "h" and not rounds.warned


def test_a_gang_is_not_split_between_pools_that_suit_it_alike():
    rounds = pooled(*borrowers("a", 1), *borrowers("h", 1), *replicas("web", 2, gang=True), b=0).round()
    assert rounds.gated == {"web0", "web1"}


def test_a_pod_without_gpus_leaves_the_gpu_pools_alone():
    assert places(pooled(labelled("light", gpus=0), nodes=[*POOLS, CPU]).round()) == {"light": "c"}


def launched():
    gang = {"job": "mpi", "annotations": {"giveway/gang": "3"}}
    launcher = labelled("launcher", "team-b", gpus=0, nodeSelector={"pool": "cpu"}, **gang)
    return [launcher, *(labelled(f"worker{index}", "team-b", **gang) for index in (0, 1))]


@pytest.mark.parametrize("others", [0, 2])
def test_a_gang_can_have_its_launcher_in_another_pool(others):
    rounds = pooled(*borrowers("h", others), *launched(), nodes=[POOLS[1], CPU], b=100).give_way()
    assert places(rounds) == {"launcher": "c", "worker0": "h", "worker1": "h"}


@pytest.mark.parametrize("others", [0, 2])
def test_such_a_gang_neither_starts_nor_evicts_while_its_launcher_has_no_room(others):
    hog = labelled("hog", "unmapped", on="c", containers=[hw.asking({"cpu": "32"})])
    rounds = pooled(hog, *borrowers("h", others), *launched(), nodes=[POOLS[1], CPU], b=100).round()
    assert len(rounds.gated) == 3 and not rounds.warned
    assert "another pool" in rounds.events("Waiting")["worker0"]


def test_a_snapshot_puts_a_request_into_a_pool_with_room():
    found = snapshot_of(
        [*POOLS, host("n")],
        [*borrowers("a"), *replicas("web", 1, nodeSelector={})],
        NAMESPACES,
        NOW,
        partition_by="pool",
    )
    cluster = found.snapshot.cluster
    assert {name: node.partition for name, node in cluster.nodes.items()} == {
        "a": "A100",
        "h": "H100",
        "n": "",
    }
    assert only(only(cluster.asking).requests).partition != "A100"


def test_what_a_policy_says_in_vain_about_pools_is_warned_of():
    queues = {"root.a": {"partitions": {"H100": {"guarantee": "5%"}}}, "root.b": {"limit": {GPU: 1}}}
    engine = Engine({"capacity": {}, "leastloss": {}}, queues=queues, dimensions=[GPU])

    def warnings(label):
        return snapshot_of(POOLS, [], NAMESPACES, NOW, engine=engine, partition_by=label).warnings

    assert "partition H100, which no node has" in only(warnings(None))
    assert "limit of root.b" in only(warnings("pool"))
    with pytest.raises(InputError, match="partition-by"):
        warnings("pool=H100")


def declared(how, name, seconds, **more):
    """A pod, and perhaps its Job, that declares how long it runs."""
    if how == "pod":
        return [labelled(name, activeDeadlineSeconds=seconds, **more)]
    if how == "annotation":
        return [labelled(name, annotations={"giveway/duration-seconds": str(seconds)}, **more)]
    metadata = {
        "name": f"job-{name}",
        "namespace": "team-a",
        "uid": f"uid-job-{name}",
        "resourceVersion": "1",
    }
    job = {
        "apiVersion": "batch/v1",
        "kind": "Job",
        "metadata": metadata,
        "spec": {"activeDeadlineSeconds": seconds},
    }
    return [job, labelled(name, job=f"job-{name}", **more)]


@pytest.mark.parametrize("how", ["pod", "annotation", "job"])
@pytest.mark.parametrize("options", [{}, {"partition_by": "pool"}])
def test_room_that_is_held_is_lent_to_a_pod_that_declares_an_early_end(how, options):
    pods = [*declared(how, "runs", 3600, on="h"), labelled("big", gpus=4), labelled("silent", age=9)]
    pods += *declared(how, "long", 7200, age=8), *declared(how, "short", 900, age=7)
    nodes = [host("h", 4, pool="H100"), CPU]
    rounds = Rounds(nodes, *pods, plugins="[plugins.backfill]\nafter = 60", b=0, **options)
    assert rounds.round().round(after=1).running == {"runs", "short"}
    assert "big" in rounds.stop("runs", "short").exit().round(after=900).running
