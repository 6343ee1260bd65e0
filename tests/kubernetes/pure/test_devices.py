"""How a snapshot counts DRA devices."""

import pytest

import kube_hardware as hw
from giveway import Snapshot
from giveway_kubernetes import snapshot_of
from kube_hardware import CLASS, DRIVER, claiming, device_claim, device_class, device_requests, device_slice
from kube_objects import GPU, NAMESPACES, NOW, asking, node, only, pod

NODES = [node(name, gpus=0) for name in ("old", "new", "mixed", "none")]
SLICES = [
    device_slice("old", "a100", "a100"),
    device_slice("new", "h100", "h100"),
    device_slice("mixed", "h100", "a100"),
]
H100 = hw.is_model("h100")


def capture(*pods, objects=(), classes=None, slices=SLICES, nodes=NODES):
    return snapshot_of(
        nodes, pods, NAMESPACES, NOW, objects=[*(classes or [device_class()]), *slices, *objects]
    )


def capacities(found, dimension=CLASS):
    return {name: each.capacity[dimension] for name, each in found.snapshot.cluster.nodes.items()}


def user(claim="c", name="p", **more):
    return pod(name, "team-b", containers=[asking({})], resourceClaims=claiming(claim), **more)


def request_in(found):
    return only(only(found.snapshot.cluster.asking).requests)


def sizes(found, dimension=CLASS):
    return {name: each.size[dimension] for name, each in found.snapshot.cluster.containers.items()}


def test_the_devices_of_a_class_are_a_dimension():
    found = capture(user(), objects=[device_claim("c", devices=device_requests(2))])
    assert capacities(found) == {"old": 2, "new": 2, "mixed": 2, "none": 0}
    assert request_in(found).size == {CLASS: 2, "pods": 1} and not found.warnings


def test_only_the_latest_slices_and_untainted_devices_count():
    taints = [{"key": "broken", "effect": "NoSchedule"}]
    slices = [
        *SLICES[:2],
        device_slice("old", "a100", generation=2),
        device_slice("mixed", "a100", taints=taints),
    ]
    assert capacities(capture(slices=slices)) == {"old": 1, "new": 2, "mixed": 0, "none": 0}


@pytest.mark.parametrize("resource", [GPU, CLASS])
def test_an_extended_resource_and_a_claim_share_one_dimension(resource):
    claims = [device_claim("c", on="old", has=[0]), device_claim("made", on="new", has=[0, 1])]
    status = {"extendedResourceClaimStatus": {"resourceClaimName": "made"}}
    plain = pod("plain", "team-b", on="new", containers=[asking({resource: "2"})], status=status)
    found = capture(user(on="old"), plain, objects=claims, classes=[device_class(extendedResourceName=GPU)])
    assert capacities(found, GPU) == {"old": 2, "new": 2, "mixed": 2, "none": 0}
    assert sizes(found, GPU) == {"team-b/p": 1, "team-b/plain": 2} and not any(sizes(found).values())


def test_a_node_with_a_device_plugin_serves_the_resource_but_no_claim():
    more = {"nodes": [node("old", 2), node("plugin", 4)], "classes": [device_class(extendedResourceName=GPU)]}
    assert capacities(capture(**more), GPU) == {"old": 2, "plugin": 4}
    assert not request_in(capture(pod(), **more)).nodes
    assert request_in(capture(user(), objects=[device_claim("c")], **more)).nodes == ("old",)


def test_a_claim_from_a_template_is_found_by_the_pods_status():
    def made(*statuses):
        claims = [{"name": "gpu", "resourceClaimTemplateName": "t"}]
        waiting = pod("p", "team-b", resourceClaims=claims, status={"resourceClaimStatuses": statuses})
        return request_in(capture(waiting, objects=[device_claim("p-gpu-x")]))

    assert made().nodes == ("(none)",)
    assert made({"name": "gpu", "resourceClaimName": "p-gpu-x"}).size[CLASS] == 1
    assert not made({"name": "gpu"}).nodes


def test_a_shared_claim_is_charged_once_and_one_without_a_pod_shrinks_its_node():
    claims = [device_claim("c", on="old", has=[0, 1]), device_claim("left", on="new", has=[0])]
    found = capture(user(name="elder", on="old", age=900), user(on="old"), objects=claims)
    assert sizes(found) == {"team-b/elder": 2, "team-b/p": 0}
    assert (capacities(found)["old"], capacities(found)["new"]) == (2, 1)


def test_a_pod_whose_claim_is_allocated_goes_to_its_devices():
    request = request_in(capture(user(), objects=[device_claim("c", on="new", has=[0])]))
    assert (request.nodes, request.size[CLASS]) == (("new",), 0)


def test_a_device_counts_in_every_class_that_has_it():
    narrow, classes = "deviceclass.resource.kubernetes.io/h100", [device_class(), device_class("h100", H100)]
    claims = [device_claim("c", devices=device_requests(of="h100")), device_claim("any", on="new", has=[0])]
    found = capture(user(), user("any", "runs", on="new"), objects=claims, classes=classes)
    assert capacities(found, narrow) == {"old": 0, "new": 2, "mixed": 1, "none": 0}
    assert sizes(found, narrow) == sizes(found) == {"team-b/runs": 1}
    assert request_in(found).size == {CLASS: 1, narrow: 1, "pods": 1}


@pytest.mark.parametrize(
    "expression",
    [
        H100,
        f"device.attributes['{DRIVER}'].model.upperAscii().matches('^H')",
        f"device.capacity['{DRIVER}'].memory.compareTo(quantity('50Gi')) >= 0",
        f"device.capacity['{DRIVER}'].memory == quantity('80Gi')",
        f"{H100} && device.attributes['{DRIVER}'].firmware.isLessThan(semver('2.10.0'))",
        f"{H100} || has(device.attributes['other.example.com'].model)",
    ],
)
def test_a_claims_selectors_choose_the_nodes(expression):
    found = capture(user(), objects=[device_claim("c", devices=device_requests(1, expression))])
    assert (request_in(found).nodes, found.warnings) == (("mixed", "new"), ())


def test_a_node_whose_devices_are_not_alike_serves_a_selector_only_from_those_that_are_free():
    claims = [device_claim(on, on=on, has=[0]) for on in ("new", "mixed")]
    claims.append(device_claim("c", devices=device_requests(1, H100)))
    found = capture(user(), *(user(on, on, on=on) for on in ("new", "mixed")), objects=claims)
    assert request_in(found).nodes == ("new",)


@pytest.mark.parametrize(
    "devices",
    [
        device_requests(1, "cel.bind(x, device.driver, x != '')"),
        device_requests(1, "[1, 2].all(x, x > 0)"),
        device_requests(1, "not even (CEL"),
        device_requests(1, allocationMode="All"),
        device_requests(2) | {"constraints": [{"matchAttribute": f"{DRIVER}/model"}]},
        {"requests": [{"name": "gpu", "firstAvailable": [{"deviceClassName": DRIVER}] * 2}]},
    ],
)
def test_a_claim_that_cannot_be_foreseen_is_counted_and_warned_of(devices):
    found = capture(user(), objects=[device_claim("c", devices=devices)])
    assert request_in(found).size[CLASS] and "evict nobody" in only(found.warnings)


def test_devices_that_several_claims_can_share_are_left_to_kube_scheduler():
    slices, classes = (
        [device_slice("old", "a100", allowMultipleAllocations=True)],
        [device_class(extendedResourceName=GPU)],
    )
    found = capture(pod(), slices=slices, classes=classes)
    assert request_in(found).size == {"pods": 1} and "shared" in only(found.warnings)


def test_a_selector_that_tells_too_many_devices_apart_is_not_evaluated():
    slices = [device_slice("old", *map(str, range(100)))]
    found = capture(user(), slices=slices, objects=[device_claim("c", devices=device_requests(1, H100))])
    assert "cannot evaluate" in only(found.warnings)


def test_absurd_amounts_of_devices_fit_nowhere():
    most, classes = str(2**63 - 1), [device_class(extendedResourceName=GPU)]
    greedy = pod("p", "team-b", containers=[asking({GPU: most, CLASS: most})], resourceClaims=claiming("c"))
    found = capture(greedy, classes=classes, objects=[device_claim("c", devices=device_requests(int(most)))])
    assert request_in(found).size[GPU] > 10**9
    assert Snapshot.from_plain(found.snapshot.to_plain()).cluster.asking
