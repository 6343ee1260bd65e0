import csv

import attrs
import pytest

from giveway import InputError, Node, Queue
from giveway_simulator import load_workload


@pytest.fixture
def load(tmp_path):
    def load(header, rows, **options):
        path = tmp_path / "trace.csv"
        with path.open("w", newline="", encoding="utf-8") as file:
            csv.writer(file).writerows([header.split(","), *rows])
        return load_workload(path, **options)

    return load


def flags(workload):
    return [each.flag for each in workload.assumptions]


def test_only_what_is_not_given_is_assumed(load):
    trace = "submitted,duration,gpu,user", [(0, 10, 1, "a")]
    assert flags(load(*trace)) == ["--node", "--queue-by", "--nodes"]
    assert flags(load(*trace, columns="queue=user", nodes=2)) == ["--node"]
    assert flags(load(*trace, queue_by="USER", node={"gpu": 4}, nodes=2)) == []


def test_enough_nodes_for_three_quarters_load(load):
    # 12 jobs of 8 GPUs for 50 s in 100 s keep 6 nodes busy.
    workload = load("submitted,duration,gpu", [(0, 50, 8)] * 11 + [(100, 50, 8)])
    assert (workload.node, workload.nodes) == ({"gpu": 8}, 8)


def test_enough_nodes_for_the_largest_job(load):
    assert load("submitted,duration,gpu", [(0, 1, 33), (1000, 1, 1)]).nodes == 5


def test_without_gpus_a_node_is_the_largest_one_node_job(load):
    workload = load("submitted,duration,cpu,gpu,nodes", [(0, 1, 12, 0, 1), (0, 1, 64, 0, 4), (0, 1, 2, 1, 1)])
    assert workload.node == {"cpu": 12}
    assert [job.size for job in workload.jobs] == [{"cpu": 12}, {"cpu": 64}, {"cpu": 2}]


@pytest.mark.parametrize("name", ["cpu", "cpus", "vcores"])
def test_processors_answer_to_the_nodes_name_for_them(load, name):
    workload = load("submitted,duration,cpu,memory", [(0, 1, 3, 100)], node={name: 80})
    assert workload.jobs[0].size == {name: 3}


@pytest.mark.parametrize(("owned", "queue"), [(8, "root.big"), (9, "root.u0")])
def test_queues_are_by_the_first_grouping_in_which_nobody_owns_nine_tenths(load, owned, queue):
    rows = [(n, 1, 1, f"u{n}", "big" if n < owned else "small", "all") for n in range(10)]
    assert load("submitted,duration,gpu,user,account,tenant", rows).jobs[0].queue == queue


def test_any_owner_gets_a_leaf_of_its_own(load):
    owners = ["a.b", "a_b", "a%2Eb", "*", "**", "", "(none)", "default", "root", "\x1b[2J", "é", "A.b"]
    workload = load("submitted,duration,gpu,queue", [(0, 1, 1, owner) for owner in owners])
    names = {job.queue for job in workload.jobs}
    assert len(names) == len(owners)
    assert all(Queue(name).parent == "root" and name.isprintable() and "*" not in name for name in names)


def test_repeated_ids_are_made_unique(load):
    workload = load("id,submitted,duration,gpu", [(name, 0, 1, 1) for name in ("7", "7", "7#2", "7")])
    assert [job.id for job in workload.jobs] == ["7", "7#3", "7#2", "7#4"]


def test_guarantees(load):
    workload = load("submitted,duration,gpu,queue", [(0, 10, 1, "a"), (0, 5, 2, "b"), (0, 20, 1, "c")])
    assert workload.queues("work") == {
        "root.a": {"guarantee": "25%"},
        "root.b": {"guarantee": "25%"},
        "root.c": {"guarantee": "50%"},
    }
    thirds = [Queue(name, **table) for name, table in workload.queues("equal").items()]
    assert [queue.allotment("").guarantee_of({"gpu": 24}) for queue in thirds] == [{"gpu": 8}] * 3


def test_the_synthetic_trace_is_the_same_every_time():
    workload = load_workload(None)
    assert workload == load_workload(None)
    times = [job.submitted for job in workload.jobs]
    assert times == sorted(times)
    assert times[0] == 0
    assert len({job.id for job in workload.jobs}) == len(times) > 2000
    assert len(load_workload(None, queue_by="user").queues("work")) > len(workload.queues("work")) > 2


def test_a_missing_file(tmp_path):
    with pytest.raises(InputError, match=r"absent\.csv: cannot be read"):
        load_workload(tmp_path / "absent.csv")


MIXED = "submitted,duration,cpus,gpu,memory,queue\n0,60,4,1,100,a\n5,60,2,2,100,a\n9,60,8,0,100,b\n"
NODES = [Node("small", {"vcores": 64}), Node("large", {"vcores": 32, "yarn.io/gpu": 4, "disk": 9})]


@pytest.mark.parametrize(
    ("node", "counted"), [(None, [("yarn.io/gpu", 4), ("vcores", 64)]), ({"cpu": 1}, [("vcores", 64)])]
)
def test_a_cluster_gives_the_nodes_and_the_spelling_of_sizes(tmp_path, node, counted):
    (tmp_path / "t.csv").write_text(MIXED)
    workload = load_workload(tmp_path / "t.csv", cluster=NODES, node=node)
    assert (list(workload.node.items()), workload.nodes, list(workload.cluster)) == (counted, 2, NODES)
    assert [job.size["vcores"] for job in workload.jobs] == [4, 2, 8]
    assert ("--node" in [each.flag for each in workload.assumptions]) == (node is None)


def test_queues_whose_jobs_have_none_of_the_unit_are_guaranteed_nothing(tmp_path):
    (tmp_path / "t.csv").write_text(MIXED)
    workload = load_workload(tmp_path / "t.csv", cluster=NODES)
    assert workload.queues() == {"root.a": {"guarantee": "100%"}, "root.b": {"guarantee": "0%"}}
    assert attrs.evolve(workload, jobs=workload.jobs[2:]).queues() == {"root.b": {"guarantee": "100%"}}


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ({"cluster": NODES, "nodes": 2}, "cannot be given with --cluster"),
        ({"cluster": []}, "has no node"),
        ({"cluster": NODES[:1]}, "nodes have vcores, but the jobs ask for gpu"),
        ({"cluster": NODES[:1], "node": {"gpu": 8}}, "no node of the cluster has 'gpu'"),
        ({"cluster": [*NODES, Node("odd", {"gpu": 1})]}, "both 'yarn.io/gpu' and 'gpu'"),
    ],
)
def test_a_cluster_that_does_not_suit_is_refused(given, cause):
    with pytest.raises(InputError, match=cause):
        load_workload(**given)


STEADY = [(f"j{n}", 10**7 + 600 * n, 72000, 4) for n in range(300)]


@pytest.mark.parametrize(
    "odd",
    [
        [("x", 0, 72000, 4)],
        [("x", 0, 72000, 4), ("y", 10**5, 60, 1), ("z", 10**8, 60, 1)],
        [("x", 10**7, 10**9, 4)],
        [("x", 10**7, 72000, 10**9)],
    ],
    ids=["early", "at both ends", "long", "large"],
)
@pytest.mark.parametrize("size", ["gpu", "cpu"])
def test_a_few_odd_jobs_do_not_decide_the_cluster(load, odd, size):
    plain, workload = (load(f"id,submitted,duration,{size}", rows) for rows in (STEADY, STEADY + odd))
    assert (workload.node, workload.nodes) == (plain.node, plain.nodes)
    assert "does not count job 'x'" in workload.assumptions[-1].sentence
    assert workload.dropped == ({"far larger than any other job": 1} if odd[0][3] > 4 else {})


def test_a_cluster_beyond_the_limit_is_not_assumed(load):
    with pytest.raises(InputError, match="over the limit of 100,000; check the units"):
        load("submitted,duration,gpu", [(0, 1, 10**9)] * 5)


@pytest.mark.parametrize("cluster", [{"nodes": 2}, {"cluster": [Node("n", {"gpu": 8})]}, {}])
@pytest.mark.parametrize(("row", "share"), [("100,4294967294", "50%"), ("2147483647,1", "60%")])
def test_one_absurd_cell_does_not_win_its_queue_the_guarantees(tmp_path, cluster, row, share):
    path = tmp_path / "jobs.csv"
    rows = "".join(f"{queue},{time},100,1\n" for time, queue in enumerate("abab"))
    path.write_text(f"queue,submitted,duration,gpu\n{rows}a,4,{row}\n")
    assert load_workload(path, **cluster).queues()["root.a"] == {"guarantee": share}
