import pytest

from kube_objects import GPU, NOW, asking, at, cluster, node, only, pod


def size(**fields):
    return dict(only(cluster(pod(on="n1", **fields)).containers).size)


def cpu(amount, name="main", **more):
    return asking({"cpu": amount}, name, **more)


def sidecar(amount, name="sidecar"):
    return cpu(amount, name, restartPolicy="Always")


@pytest.mark.parametrize(
    ("spec", "millicores"),
    [
        ({"containers": [cpu("1"), cpu("250m", "other")]}, 1250),
        ({"containers": [cpu("100u"), cpu("100u", "other")]}, 2),
        ({"containers": [cpu("1")], "initContainers": [cpu("3", "first"), cpu("2", "second")]}, 3000),
        ({"containers": [cpu("4")], "initContainers": [cpu("3", "first")]}, 4000),
        ({"containers": [cpu("1")], "initContainers": [sidecar("500m")]}, 1500),
        ({"containers": [cpu("1")], "initContainers": [sidecar("500m"), cpu("3", "after")]}, 3500),
        ({"containers": [cpu("1")], "initContainers": [cpu("3", "before"), sidecar("500m")]}, 3000),
        ({"containers": [cpu("1")], "overhead": {"cpu": "250m"}}, 1250),
        ({"containers": [cpu("1")], "resources": {"requests": {"cpu": "2"}}, "overhead": {"cpu": "1"}}, 3000),
    ],
)
def test_requests_add_up_as_in_kube_scheduler(spec, millicores):
    assert size(**spec) == {"cpu": millicores, "pods": 1}


def test_each_resource_has_its_own_peak():
    spec = {
        "containers": [asking({"cpu": "1", "memory": "4Gi", GPU: "2"})],
        "initContainers": [asking({"cpu": "2", "memory": "1Gi"}, "first")],
    }
    assert size(**spec) == {"cpu": 2000, "memory": 4096, GPU: 2, "pods": 1}


def test_a_pod_that_asks_for_nothing_takes_a_slot():
    assert size(containers=[{"name": "main"}]) == {"pods": 1}


@pytest.mark.parametrize(
    ("wanted", "actual", "reason", "millicores"),
    [("4", "1", "Deferred", 4000), ("1", "4", "Deferred", 4000), ("64", "1", "Infeasible", 1000)],
)
def test_a_resize_counts_at_the_larger_size_unless_it_is_infeasible(wanted, actual, reason, millicores):
    status = {
        "containerStatuses": [cpu(actual)],
        "conditions": [{"type": "PodResizePending", "status": "True", "reason": reason}],
    }
    assert size(containers=[cpu(wanted)], status=status)["cpu"] == millicores


def test_bytes_are_rounded_up_for_a_pod_and_down_for_a_node():
    amounts = {"memory": "1181116006400m", "ephemeral-storage": "1G", "hugepages-2Mi": "4Mi"}
    assert size(containers=[asking(amounts)]) == {
        "memory": 1127,
        "ephemeral-storage": 954,
        "hugepages-2Mi": 4,
        "pods": 1,
    }
    capacity = only(cluster(nodes=[node(allocatable=amounts)]).nodes).capacity
    assert dict(capacity) == {"memory": 1126, "ephemeral-storage": 953, "hugepages-2Mi": 4}


def test_an_absurd_request_is_merely_too_large():
    assert size(containers=[cpu("1e3000")])["cpu"] == 10**15


def test_unmapped_pods_make_their_node_smaller():
    found = cluster(
        pod("runs", "other", on="n1"),
        pod("leaves", "other", on="n1", metadata={"deletionTimestamp": at(-30)}),
        pod("ended", "other", on="n1", status={"phase": "Succeeded"}),
        pod("waits", "other"),
    )
    assert (found.nodes["n1"].capacity[GPU], found.nodes["n1"].capacity["pods"]) == (2, 108)
    assert not found.apps


def test_unmapped_pods_on_a_node_that_lost_its_gpus_leave_none():
    assert GPU not in cluster(pod("runs", "other", on="n1"), nodes=[node(gpus=0)]).nodes["n1"].capacity


def test_an_ended_pod_uses_nothing_and_a_terminating_one_everything():
    found = cluster(
        pod("failed", on="n1", status={"phase": "Failed"}),
        pod("leaves", on="n1", metadata={"deletionTimestamp": at(-30)}),
        pod("never-ran", metadata={"deletionTimestamp": at(0)}),
        pod("orphan", on="gone"),
    )
    assert list(found.apps) == ["team-a/pod/leaves"]
    assert only(found.containers).stopping == NOW + 30
    assert found.free("n1")[GPU] == 3
