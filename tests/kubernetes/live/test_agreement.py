"""giveway's fit against the verdict of the real kube-scheduler, for seeded pods on each node.

Set GIVEWAY_FIT_SEEDS to try more than a few clusters.
"""

import copy
import os
import time
from contextlib import suppress

import pytest
from control_plane import Refused
from fake_kubelet import NEVER_EXITS
from kube_world import PODS
from live_inventory import Inventory
from random_pods import NAMESPACES, NODES, Draw, probe_of

import kube_hardware as hw
from giveway_kubernetes import snapshot_of

SEEDS, RUNNING, WAITING = int(os.environ.get("GIVEWAY_FIT_SEEDS", "2")), 9, 20


@pytest.fixture
def inventory(world):
    with suppress(Refused):
        world.admin(
            "POST", "/api/v1/namespaces", {"metadata": {"name": "elsewhere", "labels": {"tier": "far"}}}
        )
    yield (inventory := Inventory(world.admin))
    for namespace in NAMESPACES:
        world.admin("DELETE", PODS.format(namespace), gracePeriodSeconds=0)
    inventory.clear()


def create(admin, pod, **query):
    return admin("POST", PODS.format(pod["metadata"]["namespace"]), pod, **query)


def path_of(pod):
    return f"{PODS.format(pod['metadata']['namespace'])}/{pod['metadata']['name']}"


def is_bound(admin, pod, node, *, expected):
    """Offer a pod one node, and return whether kube-scheduler binds it there.

    kube-scheduler may hear of the pod before it hears of a volume or a claim. It then tries again by itself,
    so a refusal that was not expected is given some time to be taken back.
    """
    probe = copy.deepcopy(pod)
    probe["metadata"]["name"] += f"-{node}"
    probe["spec"]["containers"][0]["resources"]["limits"][probe_of(node)] = "1"
    create(admin, probe)
    began = time.monotonic()
    try:
        while True:
            seen, waited = admin("GET", path_of(probe)), time.monotonic() - began
            if "nodeName" in seen["spec"]:
                return True
            is_refused = any(
                each.get("reason") == "Unschedulable" for each in seen["status"].get("conditions", ())
            )
            if is_refused and (not expected or waited > 15):
                return False
            assert waited < 120, seen["status"]
            time.sleep(0.005)
    finally:
        admin("DELETE", path_of(probe), gracePeriodSeconds=0)


def our_nodes(nodes, pods, objects):
    """Return the nodes on which the last of some pods could start now."""
    found = snapshot_of(
        nodes, pods, {name: f"root.{name}" for name in NAMESPACES}, time.time(), objects=objects
    )
    assert not found.warnings
    cluster = found.snapshot.cluster
    [[request]] = [app.requests for app in cluster.asking.values()]
    return {
        name
        for name in request.nodes or cluster.nodes
        if name in NODES and request.size.fits(cluster.free(name))
    }


@pytest.mark.parametrize("seed", range(SEEDS))
def test_a_pod_fits_exactly_where_kube_scheduler_binds_it(world, inventory, seed):
    admin, draw = world.admin, Draw(seed)
    objects = [*inventory.add(*draw.inventory())]
    objects += [each | {"kind": "Namespace"} for each in admin.items("/api/v1/namespaces")]
    nodes = [admin("POST", "/api/v1/nodes", draw.node(name)) for name in NODES]
    running = [draw.pod(f"runs{index}", on=draw.choice(NODES)) for index in range(RUNNING)]
    running[0]["metadata"]["labels"][NEVER_EXITS] = ""
    running = [create(admin, pod) for pod in running]
    running[0] = admin("DELETE", path_of(running[0]))
    time.sleep(1)  # for kube-scheduler to hear of all this

    verdicts = []
    for index in range(WAITING):
        pod, devices = draw.pod(f"waits{index}"), draw.devices()
        ours = None
        for node in NODES:
            claims = []
            if devices:
                name = f"{index}-{node}"
                claims = inventory.add(hw.device_claim(name, pod["metadata"]["namespace"], devices))
                pod["spec"]["resourceClaims"] = hw.claiming(name)
            if ours is None:
                served = create(admin, pod, dryRun="All")
                served["metadata"]["resourceVersion"] = "1"
                ours = our_nodes(nodes, [*running, served], [*objects, *claims])
            verdicts.append(is_bound(admin, pod, node, expected=node in ours))
            assert verdicts[-1] == (node in ours), (node, pod, devices)
            for claim in claims:
                inventory.remove(claim)
    print(f"{sum(verdicts)} of {len(verdicts)} were bound")
    assert any(verdicts) and not all(verdicts)
