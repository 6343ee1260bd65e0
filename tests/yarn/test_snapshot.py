"""What the replies become."""

import json

import pytest

import snapshot_support as rm
from giveway import App, Container, InputError, Node, Request
from giveway_yarn import take_snapshot
from snapshot_support import NOW, START, app_id, container_id

SMALL = {"memory": 1024, "vcores": 1}
FAIR = rm.fair_tree({"queue": [{"queueName": "root.a"}]})


def take(changes=()):
    with rm.serving(rm.busy_cluster() | dict(changes)) as server:
        capture = take_snapshot(server.url)
    return capture.snapshot.cluster, capture.warnings


def waiter(*requests, **fields):
    return {"apps": rm.apps(rm.app(2, "root.b", runningContainers=0, resourceRequests=requests, **fields))}


def by_time(items, field):
    times = {getattr(item, field): item.id for item in items.values()}
    return [times[time] for time in sorted(times)]


def test_a_cluster_keeps_yarns_ids_and_clock():
    with rm.serving(rm.busy_cluster()) as server:
        capture = take_snapshot(server.url)
    cluster = capture.snapshot.cluster
    assert (capture.snapshot.now, capture.address, capture.warnings) == (NOW / 1000, server.url, ())
    assert list(cluster.nodes.values()) == [Node("n1:8041", {"memory": 8192, "vcores": 8}, rack="/r1")]
    assert cluster.apps[app_id(1)] == App(
        app_id(1), "root.a", user="u1", submitted=START / 1000, labels={"name": "job 1"}
    )
    assert cluster.containers[container_id(1, 1)] == Container(
        container_id(1, 1), app_id(1), "n1:8041", SMALL, started=START / 1000 + 1, priority=-20, master=True
    )
    assert not [path for path, _ in server.calls if app_id(2) in path], "it holds nothing to ask about"


def test_the_master_is_the_one_that_the_last_attempt_names():
    attempts = [{"id": 10, "containerId": container_id(1, 2)}, {"id": 9, "containerId": container_id(1, 1)}]
    cluster, _ = take(
        {
            rm.attempts_path(1): {"appAttempts": {"appAttempt": attempts}},
            rm.containers_path(1, 10): {"container": [rm.container(1, 1), rm.container(1, 2)]},
        }
    )
    assert [each.id for each in cluster.containers.values() if each.master] == [container_id(1, 2)]


def test_starts_follow_the_ids_when_times_tie_or_run_backwards():
    ids = [
        "container_e9_17_0001_01_999999",
        "container_e9_17_0001_01_1000000",
        "container_e10_17_0001_01_000001",
        "container_e10_17_0001_02_000001",
    ]
    times = [START + 5, START + 5, START + 4, START + 5]
    listed = [rm.container(1, 0, containerId=i, startedTime=t) for i, t in zip(ids, times, strict=True)]
    cluster, _ = take(rm.holding(1, listed[::-1]))
    assert by_time(cluster.containers, "started") == ids


@pytest.mark.parametrize(
    ("tree", "order"), [(rm.capacity_tree(), [9998, 9999, 10000]), (FAIR, [9999, 10000, 9998])]
)
def test_apps_are_in_their_schedulers_order(tree, order):
    times = {10000: START, 9999: START, 9998: START + 1}
    listed = [rm.app(n, "root.a", startedTime=time, runningContainers=0) for n, time in times.items()]
    cluster, _ = take({"scheduler": tree, "apps": rm.apps(*listed)})
    assert by_time(cluster.apps, "submitted") == list(map(app_id, order))


def test_a_request_counts_once_however_many_places_it_names():
    cluster, _ = take(
        waiter(
            rm.request("n1", 1),
            rm.request("gone", 1),
            rm.request("/r1", 2, relaxLocality=False),
            rm.request("/r2", 1),
            rm.request("*", 3, relaxLocality=False),
            rm.request(priority=5, allocationRequestId=7, nodeLabelExpression="big"),
            rm.request(count=0, priority=6),
            rm.request("n1", priority=6),
            rm.request(priority=7, executionTypeRequest={"executionType": "OPPORTUNISTIC"}),
            priority=3,
        )
    )
    assert cluster.apps[app_id(2)].priority == 3
    assert cluster.apps[app_id(2)].requests == (
        Request(SMALL, 2, id="5/7", priority=-5, partition="big"),
        Request(SMALL, 3, id="20/0", priority=-20, nodes=["gone", "n1:8041"], racks=["/r2"], strict=True),
    )


@pytest.mark.parametrize(
    ("constraint", "partition", "warned"),
    [
        (None, "usual", False),
        ("notin,node,hbase", "usual", True),
        ("in,node,yarn_node_partition/=[big]", "big", False),
        ("in,node,yarn_node_partition/=[]", "", False),
        ("notin,node,hbase:notin,node,yarn_node_partition/=[big]", "big", True),
        ("and(notin,node,hbase:in,node,yarn_node_partition/=[big])", "usual", True),
    ],
)
def test_a_scheduling_request_asks_for_any_node_of_its_partition(constraint, partition, warned):
    entry = rm.request(relaxLocality=False, placementConstraint=constraint)
    del entry["resourceName"]
    tree = rm.capacity_tree({"queueName": "b", "defaultNodeLabelExpression": "usual"})
    cluster, warnings = take(waiter(entry) | {"scheduler": tree})
    assert cluster.apps[app_id(2)].requests == (
        Request(SMALL, 2, id="20/0", priority=-20, partition=partition),
    )
    assert ["placement constraints" in each and app_id(2) in each for each in warnings] == [True] * warned


@pytest.mark.parametrize("unmanaged", [False, True])
def test_an_accepted_app_asks_for_its_master(unmanaged):
    cluster, _ = take(waiter(rm.request(count=1), state="ACCEPTED", unmanagedApplication=unmanaged))
    assert [request.master for request in cluster.apps[app_id(2)].requests] == [not unmanaged]


LABELLED = {
    "nodes": rm.nodes(rm.node("n1", nodeLabels=["big"]), rm.node("n2", nodeLabels=["own"])),
    "get-node-labels": {"nodeLabelInfo": [{"name": "big", "exclusivity": False}, {"name": "own"}]},
}


def test_labels_are_partitions_under_capacity():
    cluster, [warning] = take(LABELLED)
    assert [cluster.nodes[name].partition for name in ("n1:8041", "n2:8041")] == ["big", "own"]
    assert set(cluster.shared_partitions) == {"big"}
    assert "borrow a shared partition" in warning


def test_labels_mean_nothing_under_fair():
    cluster, warnings = take(LABELLED | {"scheduler": FAIR} | waiter(rm.request(nodeLabelExpression="big")))
    assert {each.partition for each in (*cluster.nodes.values(), *cluster.apps[app_id(2)].requests)} == {""}
    assert not cluster.shared_partitions and not warnings


def test_containers_run_on_a_draining_node_but_not_on_a_lost_one():
    listed = rm.nodes(rm.node("n1", state="DECOMMISSIONING"), rm.node("n2", state="LOST"))
    cluster, [warning] = take(
        {"nodes": listed} | rm.holding(1, [rm.container(1, 1), rm.container(1, 2, "n2")])
    )
    assert [(node.id, node.schedulable) for node in cluster.nodes.values()] == [("n1:8041", False)]
    assert list(cluster.containers) == [container_id(1, 1)]
    assert warning.endswith("no longer run are left out: n2:8041")


def test_a_container_granted_after_its_request_was_read_is_not_counted_twice():
    listed = [rm.container(1, 1, startedTime=NOW), rm.container(1, 2, startedTime=NOW + 1)]
    cluster, _ = take(rm.holding(1, listed))
    assert list(cluster.containers) == [container_id(1, 1)]


@pytest.mark.parametrize(
    "changes",
    [
        {rm.attempts_path(1): rm.plain(404)},
        {rm.containers_path(1): rm.plain(404)},
        {rm.containers_path(1): {}, f"apps/{app_id(1)}": {"app": {"state": "FINISHED"}}},
    ],
)
def test_an_app_that_vanishes_is_left_out(changes):
    cluster, [warning] = take(changes)
    assert (list(cluster.apps), len(cluster.containers)) == ([app_id(2)], 0)
    assert warning == f"apps that ended during the snapshot are left out: {app_id(1)}"


def test_a_release_that_lists_no_containers_does_not_pass_for_an_idle_cluster():
    with pytest.raises(InputError, match="does not list its containers"):
        take({rm.containers_path(1): rm.plain(404), f"apps/{app_id(1)}": {"app": {"state": "RUNNING"}}})


def test_apps_hidden_by_acls_are_named():
    hidden = rm.apps(*(rm.app(number, "root.a", startedTime=0) for number in range(1, 6)))
    cluster, [warning] = take({"apps": hidden, rm.containers_path(1): rm.plain(503)})
    assert not cluster.apps
    assert "ACLs" in warning and f"{app_id(3)} and 2 more" in warning and "yarn.admin.acl" in warning


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        (waiter(rm.request(), reservedMB=1024), "where reservations are"),
        (waiter(state="ACCEPTED"), "shows no requests"),
        (
            waiter() | {"scheduler": rm.capacity_tree({"queueName": "b", "pendingContainers": 1})},
            "no requests",
        ),
        (
            {"/conf": {"property": {"key": "yarn.webapp.filter-entity-list-by-user", "value": "true"}}},
            "may not view are missing",
        ),
    ],
)
def test_what_the_api_cannot_show_is_said(changes, words):
    _, [warning] = take(changes)
    assert words in warning


@pytest.mark.parametrize("nothing", [None, {}])
def test_an_empty_cluster(nothing):
    cluster, warnings = take({"apps": {"apps": nothing}, "nodes": {"nodes": nothing}})
    assert (len(cluster.nodes), len(cluster.apps), warnings) == (0, 0, ())


def test_the_shapes_of_older_releases():
    used = {"usedMemoryMB": "1024", "availMemoryMB": 7168, "usedVirtualCores": 9, "availableVirtualCores": -1}
    gpus = {"usedResource": rm.amount(1024, gpu=1), "availableResource": rm.amount(7168, gpu=3)}
    asked = rm.request(
        count="2",
        priority={"priority": 20},
        relaxLocality="true",
        capability={"memory": 1024, "virtualCores": 1},
    )
    held = json.dumps({"container": rm.container(1, 1, nodeId=None, assignedNodeId="n1:8041")})[:-2]
    entries = '"entry": {"key": "yarn.io/gpu", "value": "1"}, "entry": {"key": "vcores", "value": "1"}'
    cluster, warnings = take(
        {
            "info": {"clusterInfo": {}},
            "scheduler": rm.capacity_tree({"queueName": "p", "queues": {"queue": {"queueName": "a"}}}),
            "nodes": {"nodes": {"node": rm.node("n1", totalResource=None, **used, **gpus)}},
            "apps": {"apps": {"app": rm.app(1, "a", resourceRequests=asked)}},
            rm.containers_path(1): rm.plain(
                200, (held + ', "allocatedResources": {' + entries + "}}}").encode()
            ),
        }
    )
    assert not warnings
    assert dict(cluster.nodes["n1:8041"].capacity) == {"memory": 8192, "vcores": 8, "gpu": 4}
    assert cluster.apps[app_id(1)].queue == "root.p.a"
    assert cluster.apps[app_id(1)].requests == (Request(SMALL, 2, id="20/0", priority=-20),)
    assert dict(cluster.containers[container_id(1, 1)].size) == {**SMALL, "gpu": 1}


def test_a_short_queue_name_that_two_leaves_share_is_not_guessed():
    tree = rm.capacity_tree({"queueName": "a"}, {"queueName": "p", "queues": {"queue": {"queueName": "a"}}})
    cluster, [warning] = take({"scheduler": tree, "apps": rm.apps(rm.app(1, "a"))})
    assert not cluster.apps and not cluster.containers and "ambiguous" in warning


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"apps": {"error": "no"}}, "/apps: apps: missing"),
        (
            {"apps": rm.apps(rm.app(1, "root.a", id="../nodes"))},
            "app[0].id: expected the id of an application",
        ),
        ({"nodes": rm.nodes(rm.node("n1", totalResource=rm.amount(-1)))}, "value: expected a whole number"),
        ({"nodes": rm.nodes(7)}, "nodes.node[0]: expected an object"),
        ({"nodes": rm.nodes(rm.node("n1"), rm.node("n1"))}, "do not make a cluster"),
        ({"scheduler": {"scheduler": {"schedulerInfo": {"type": "fifoScheduler"}}}}, "neither the Capacity"),
    ],
)
def test_a_wrong_reply_is_refused_with_its_place(changes, message):
    with pytest.raises(InputError) as refusal:
        take(changes)
    assert message in str(refusal.value)
