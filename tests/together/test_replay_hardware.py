"""Replays on unequal nodes, with racks, kinds of node, partitions and declared run times."""

import pytest

from giveway import InputError, Node
from giveway.plugin import hookimpl
from giveway_simulator import Job, Scenario, replay

NODES = [
    Node("small", {"gpu": 2}, labels={"model": "t4"}),
    Node("large", {"gpu": 8}, rack="r1", labels={"model": "a100"}),
    Node("spare", {"gpu": 2}, labels={"model": "t4"}),
]


class Watcher:
    """Notes each node's rack, and each duration that an app has declared."""

    def __init__(self):
        self.racks, self.durations = {}, {}

    @hookimpl
    def giveway_guard(self, round):
        self.racks = {node.id: node.rack for node in round.cluster.nodes.values()}
        for app in round.cluster.apps.values():
            self.durations.setdefault(app.id, {})[app.duration] = None


def run(jobs, watcher=None, **fields):
    policy = {
        "plugins": {"capacity": {}, "newest": {}, "watcher": watcher or Watcher()},
        "queues": {"root.*": {}},
    }
    fields = {"policy": policy, "nodes": 3, "node": {"gpu": 8}, "checkpoint": 100, "restart": 20, **fields}
    return replay(jobs, Scenario(name="", **fields))


def job(name, gpus, submitted=0, duration=1000, **fields):
    return Job(
        id=name, submitted=submitted, duration=duration, size={"gpu": gpus}, queue=f"root.{name[0]}", **fields
    )


def places(replayed):
    return sorted((stay.job, stay.node, stay.units) for stay in replayed.stays)


def test_a_job_is_split_for_the_nodes_of_the_kind_that_it_needs():
    jobs = [
        job("a1", 4, needs={"model": ["t4", "v100"]}),
        job("a2", 4),
        job("a3", 1, needs={"model": ["h100"]}),
    ]
    replayed = run(jobs, cluster=NODES)
    assert places(replayed) == [("a1", "small", 2), ("a1", "spare", 2), ("a2", "large", 4)]
    assert replayed.never_fit == 1


def test_a_job_that_no_large_split_fits_is_split_for_the_small_nodes():
    assert places(run([job("a1", 12)], cluster=NODES)) == [
        *[("a1", "large", 2)] * 4,
        ("a1", "small", 2),
        ("a1", "spare", 2),
    ]


def test_a_victim_is_taken_on_a_node_of_the_right_kind():
    old, new = job("a1", 8, needs={"model": ["a100"]}), job("a2", 4, submitted=5, needs={"model": ["t4"]})
    replayed = run([old, new, job("b1", 2, submitted=50, needs={"model": ["a100"]})], cluster=NODES)
    assert [kill.job for kill in replayed.kills] == ["a1"]


def test_a_need_for_a_label_that_no_node_has_is_ignored():
    assert run([job("a1", 1, needs={"model": ["t4"]})]).finished == 1


def test_a_job_runs_in_its_partition_or_else_in_the_first_that_holds_it():
    nodes = [Node("plain", {"gpu": 2}), Node("big", {"gpu": 8}, partition="big")]
    jobs = [job("a1", 1), job("a2", 1, partition="big"), job("a3", 4), job("a4", 1, partition="gone")]
    replayed = run(jobs, cluster=nodes)
    assert places(replayed) == [("a1", "plain", 1), ("a2", "big", 1), ("a3", "big", 4), ("a4", "plain", 1)]
    assert replayed.guarantees == {"root.a": 10}


@pytest.mark.parametrize(
    ("fields", "racks"),
    [
        ({}, {"n1": "", "n2": "", "n3": ""}),
        ({"rack_size": 2}, {"n1": "r1", "n2": "r1", "n3": "r2"}),
        ({"rack_size": 1, "cluster": NODES}, {"small": "r2", "large": "r1", "spare": "r3"}),
    ],
)
def test_nodes_without_a_rack_are_put_in_racks(fields, racks):
    watcher = Watcher()
    run([job("a1", 1)], watcher, **fields)
    assert watcher.racks == racks


@pytest.mark.parametrize(
    ("estimates", "declared"), [("trace", [3600, 3420]), ("exact", [1000, 820]), ("none", [None])]
)
def test_an_app_declares_its_run_time_and_after_a_kill_what_is_left(estimates, declared):
    watcher = Watcher()
    run([job("a1", 8, estimate=3600), job("b1", 4, submitted=210)], watcher, nodes=1, estimates=estimates)
    assert list(watcher.durations["a1"]) == declared


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"rack_size": -1}, "rack_size"),
        ({"estimates": "guess"}, "estimates"),
        ({"policy": {"plugins": {"capacity": {}, "watcher": Watcher()}, "grce": 1}}, "grce"),
    ],
)
def test_a_wrong_scenario_is_refused(fields, message):
    with pytest.raises(InputError, match=message):
        run([job("a1", 1)], **fields)


def test_a_need_may_be_one_text():
    nodes = [Node(model, {"gpu": 8}, labels={"model": model}) for model in ("V", "V100")]
    job = Job(id="a", submitted=0, duration=10, size={"gpu": 1}, queue="root.a", needs={"model": "V100"})
    policy = {"plugins": {"capacity": {}}, "queues": {"root.a": {}}}
    scenario = Scenario(
        name="ours", policy=policy, nodes=2, node={"gpu": 8}, checkpoint=0, restart=0, cluster=nodes
    )
    assert [stay.node for stay in replay([job], scenario).stays] == ["V100"]
