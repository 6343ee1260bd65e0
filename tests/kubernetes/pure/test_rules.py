"""Where a snapshot lets a pod run, by its volumes and by the pods around it."""

import pytest

import kube_hardware as hw
from giveway_kubernetes import snapshot_of
from kube_hardware import HOST, ZONE, apart, host, labelled, near, spread
from kube_objects import NAMESPACES, NOW, asking, at, cluster, only, pod

NODES = [host("e1", zone="east"), host("e2", zone="east"), host("w1", zone="west"), host("bare")]
ALL = {"e1", "e2", "w1", "bare"}
DB, WEB = {"app": "db"}, {"app": "web"}


def capture(*pods, nodes=NODES, objects=()):
    return snapshot_of(nodes, pods, NAMESPACES, NOW, objects=objects)


def usable(*pods, **more):
    found = capture(*pods, **more).snapshot.cluster
    request = only(only(found.asking).requests)
    return {name for name in found.nodes if not request.strict or name in request.nodes}


def with_port(name, *, sidecar=False, on=None, **port):
    ported = asking(
        {}, "ported", ports=[{"hostPort": 80, **port}], restartPolicy="Always" if sidecar else None
    )
    return pod(name, on=on, **{"containers" if sidecar is False else "initContainers": [ported]})


@pytest.mark.parametrize(
    ("running", "waiting", "clashes"),
    [
        ({}, {}, True),
        ({}, {"hostPort": 81}, False),
        ({}, {"protocol": "UDP"}, False),
        ({"hostIP": "10.0.0.1"}, {}, True),
        ({"hostIP": "10.0.0.1"}, {"hostIP": "10.0.0.1"}, True),
        ({"hostIP": "10.0.0.1"}, {"hostIP": "10.0.0.2"}, False),
        ({"sidecar": True}, {}, True),
        ({"sidecar": None}, {}, False),  # an init container that has ended
    ],
)
def test_host_ports(running, waiting, clashes):
    assert ("e1" not in usable(with_port("old", on="e1", **running), with_port("new", **waiting))) == clashes


@pytest.mark.parametrize(
    ("rule", "names"),
    [
        (near(DB), {"e1"}),
        (near(DB, ZONE), {"e1", "e2"}),
        (near({"app": "nobody"}), set()),
        (near(WEB, ZONE), {"e1", "e2", "w1"}),  # the first of its kind needs only the label
        (near(DB, namespaces=["team-b"]), set()),
        (apart(DB), ALL - {"e1"}),
        (apart(DB, ZONE), {"w1", "bare"}),
        (apart(DB, namespaces=["team-b"]), ALL),
        ({"podAntiAffinity": {hw.REQUIRED: [{"topologyKey": HOST}]}}, ALL),
    ],
)
def test_a_pods_own_affinities(rule, names):
    assert usable(labelled("db", labels=DB, on="e1"), labelled("new", labels=WEB, affinity=rule)) == names


@pytest.mark.parametrize(
    ("namespace", "more", "names"),
    [
        ("team-a", {}, {"w1", "bare"}),
        ("unmapped", {}, ALL),
        ("unmapped", {"namespaces": ["team-a"]}, {"w1", "bare"}),
        ("unmapped", {"namespaceSelector": {}}, {"w1", "bare"}),
        ("unmapped", {"namespaceSelector": {"matchLabels": {"tier": "batch"}}}, {"w1", "bare"}),
        ("unmapped", {"namespaceSelector": {"matchLabels": {"tier": "other"}}}, ALL),
    ],
)
def test_a_running_pods_anti_affinity(namespace, more, names):
    shy = labelled("shy", namespace, on="e1", affinity=apart(WEB, ZONE, **more))
    objects = [hw.thing("Namespace", "team-a", metadata={"labels": {"tier": "batch"}})]
    assert usable(shy, labelled("new", labels=WEB), objects=objects) == names


def test_a_pod_that_has_ended_is_in_nobodys_way():
    ended = labelled("shy", on="e1", affinity=apart(WEB), port=80, status={"phase": "Succeeded"})
    assert usable(ended, labelled("new", labels=WEB, port=80)) == ALL


def test_unseen_labels_of_namespaces_are_named_in_a_warning():
    shy = labelled("shy", on="e1", affinity=apart(WEB, namespaceSelector={"matchLabels": {"tier": "batch"}}))
    found = capture(shy, labelled("new", labels=WEB), labelled("other", labels=DB), objects=None)
    assert [each for each in found.warnings if "team-a/new" in each and "namespaces" in each] == [
        *found.warnings
    ]
    assert len(found.warnings) == 1


@pytest.mark.parametrize(
    ("constraint", "more", "names"),
    [
        ({}, {}, {"w1"}),
        ({"maxSkew": 2}, {}, {"e1", "e2", "w1"}),
        ({}, {"nodeSelector": {ZONE: "east"}}, {"e1", "e2"}),
        ({"nodeAffinityPolicy": "Ignore"}, {"nodeSelector": {ZONE: "east"}}, set()),
        ({"minDomains": 2}, {"nodeSelector": {ZONE: "east"}}, set()),
        ({"matchLabelKeys": ["version"]}, {}, {"e1", "e2", "w1"}),
        ({"when": "ScheduleAnyway"}, {}, ALL),
    ],
)
def test_spread(constraint, more, names):
    new = labelled(
        "new", labels=WEB | {"version": "2"}, topologySpreadConstraints=spread(WEB, **constraint), **more
    )
    assert usable(labelled("old", labels=WEB, on="e1"), new) == names


def test_spread_does_not_count_a_pod_that_is_stopping():
    old = pod("old", on="e1", metadata={"labels": WEB, "deletionTimestamp": at(-30)})
    assert usable(old, labelled("new", labels=WEB, topologySpreadConstraints=spread(WEB))) == ALL - {"bare"}


def storage_class(mode="WaitForFirstConsumer", provisioner="disk.example.com"):
    zones = [{"matchLabelExpressions": [{"key": ZONE, "values": ["west"]}]}]
    fields = {"provisioner": provisioner, "volumeBindingMode": mode, "allowedTopologies": zones}
    return [hw.thing("StorageClass", "fast", **fields), hw.volume_claim("data", storageClassName="fast")]


LIMITED = hw.thing("CSIDriver", "disk.example.com", spec={"storageCapacity": True})


@pytest.mark.parametrize(
    ("objects", "names", "is_doubted"),
    [
        (hw.bound_volume("data", "east"), {"e1", "e2"}, False),
        (hw.bound_volume("data"), ALL, False),
        (hw.bound_volume("data", labels={ZONE: "west__north"}), {"w1", "bare"}, False),
        (hw.bound_volume("data", "east", "team-a"), set(), False),
        (hw.bound_volume("data")[1:], set(), False),
        (storage_class(), {"w1"}, False),
        (storage_class("Immediate"), set(), False),
        ([*storage_class(), LIMITED], {"w1"}, True),
        (storage_class(provisioner="kubernetes.io/no-provisioner"), ALL, True),
        (None, ALL, True),
    ],
)
def test_volumes(objects, names, is_doubted):
    new = pod("new", "team-b", volumes=hw.mounting("data"))
    assert usable(new, objects=objects) == names
    assert bool(capture(new, objects=objects).warnings) == is_doubted


def test_an_ephemeral_volume_is_followed_by_the_name_of_its_claim():
    new = pod("new", "team-b", volumes=[{"name": "tmp", "ephemeral": {}}])
    assert usable(new, objects=hw.bound_volume("new-tmp", "west")) == {"w1"}


@pytest.mark.parametrize(("mode", "names"), [("ReadWriteOncePod", set()), ("ReadWriteMany", ALL)])
def test_a_volume_for_one_pod_is_not_for_a_second(mode, names):
    pods = [
        pod(name, "team-b", on=on, volumes=hw.mounting("data")) for name, on in [("a", "e1"), ("b", None)]
    ]
    assert usable(*pods, objects=hw.bound_volume("data", mode=mode)) == names


@pytest.mark.parametrize(
    ("operator", "bound", "level", "fits"),
    [
        ("Gt", "900", "950", True),
        ("Gt", "950", "950", False),
        ("Lt", "960", "950", True),
        ("Lt", "900", "950", False),
        ("Gt", "900", "0950", False),
        ("Gt", "900", "high", False),
    ],
)
def test_a_toleration_can_compare_numbers(operator, bound, level, fits):
    nodes = [host("n1", taints=[{"key": "sla", "value": level, "effect": "NoSchedule"}])]
    tolerations = [{"key": "sla", "operator": operator, "value": bound}]
    assert bool(usable(pod(tolerations=tolerations), nodes=nodes)) == fits


@pytest.mark.parametrize(
    ("asked", "held", "reason", "millicores"),
    [("1", "6", None, 6000), ("8", "2", "Deferred", 8000), ("100", "2", "Infeasible", 2000)],
)
def test_a_pod_that_is_resized_as_a_whole(asked, held, reason, millicores):
    conditions = [{"type": "PodResizePending", "reason": reason}] if reason else []
    status = {"resources": {"requests": {"cpu": held}}, "conditions": conditions}
    resized = pod(on="n1", resources={"requests": {"cpu": asked}}, status=status)
    assert only(cluster(resized).containers).size == {"cpu": millicores, hw.GPU: 1, "pods": 1}


def test_a_static_pod_only_makes_its_node_smaller():
    found = cluster(pod(on="n1", metadata={"annotations": {"kubernetes.io/config.mirror": "abc"}}))
    assert not found.containers and found.nodes["n1"].capacity[hw.GPU] == 3
