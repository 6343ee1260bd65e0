import pytest
from control_plane import DEPLOY, ControlPlane, Refused, until
from fake_kubelet import Kubelet
from helm_release import BarePlane, Release
from kube_world import NAMESPACES, PODS, World, template


@pytest.fixture(scope="session")
def plane(tmp_path_factory):
    with ControlPlane(tmp_path_factory.mktemp("plane")) as plane, Kubelet(plane.client("admin")):
        plane.kubectl("apply", "-f", DEPLOY / "admission.yaml")
        plane.kubectl("create", "namespace", "unmapped")
        for namespace in NAMESPACES:
            plane.kubectl(
                "create", "rolebinding", "tenant", "--clusterrole=edit", "--user=tenant", "-n", namespace
            )
        until(lambda: "needs schedulingGates" in answer_to_an_ungated_pod(plane))
        yield plane


def answer_to_an_ungated_pod(plane):
    pod = template(schedulingGates=[]) | {"metadata": {"name": "probe"}}
    try:
        return str(plane.client("tenant")("POST", PODS.format("team-b"), pod, dryRun="All"))
    except Refused as refusal:
        return str(refusal)


@pytest.fixture
def world(plane, tmp_path):
    world = World(plane, tmp_path)
    yield world
    world.clear()


@pytest.fixture
def release(tmp_path_factory, tmp_path):
    """A control plane of its own, on which nothing of giveway is installed until `release.install()`."""
    with BarePlane(tmp_path_factory.mktemp("plane")) as plane, Kubelet(plane.client("admin")):
        world = World(plane, tmp_path)
        yield Release(world)
        for controller in world.controllers:
            controller.kill()
            print(controller.log)
