import socket
import subprocess
from contextlib import suppress

import pytest
import requests
from control_plane import DEPLOY, TENANTS, Refused, free_ports, until
from controller_process import COMMAND
from helm_release import DEPLOYMENT, JOURNAL
from kube_world import MAP, PODS, STATE, template

from manual_support import ROOT, run_page

KINDS = (
    "clusterroles,clusterrolebindings,roles,rolebindings,serviceaccounts,deployments,configmaps,leases,"
    "validatingadmissionpolicies,validatingadmissionpolicybindings,"
    "mutatingadmissionpolicies,mutatingadmissionpolicybindings"
)


def gates_given(world, namespace):
    """The gates with which a pod that has none would be created, or None if it would be refused."""
    pod = template(schedulingGates=[]) | {"metadata": {"name": "probe"}}
    with suppress(Refused):
        made = world.admin("POST", PODS.format(namespace), pod, dryRun="All")
        return made["spec"].get("schedulingGates", [])


def assert_the_tenants_remain(world):
    for name in TENANTS:
        assert world.admin("GET", f"/api/v1/namespaces/{name}")["status"]["phase"] == "Active"


def test_helm_installs_upgrades_and_leaves_only_released_pods_behind(release, monkeypatch):
    world = release.world
    monkeypatch.chdir(ROOT)
    monkeypatch.setenv("HOME", str(world.folder))
    monkeypatch.setenv("KUBECONFIG", str(world.plane.admin_config))
    run_page(ROOT / "docs" / "kubernetes-helm.md")
    until(lambda: gates_given(world, "team-a") is None)
    assert gates_given(world, "default") == []

    world.node(gpus=2)
    world.policy(grace=1)
    values = {"policy": world.policy_file.read_text(), "enforce": True, "journal": JOURNAL}
    assert "giveway kube release" in release.install(**values)
    controller = release.start()
    controller.says("in step with")
    world.job("team-a", "cheap", cost=1000)
    world.job("team-a", "dear", cost=2000)
    until(lambda: len(world.running("team-a")) == 2)
    world.submit("team-b", "claimant")
    until(lambda: world.running("team-b"))
    waiting = until(lambda: world.gated("team-a"))
    assert controller.metric("giveway_journal_sound") == 1 and list(release.journal.glob("*.jsonl"))

    controller.kill()
    state = world.admin("GET", STATE)["data"]
    release.install(**values, reporting=True, budgetSeconds=60, admission={"autoGate": True})
    assert world.admin("GET", STATE)["data"] == state
    until(lambda: gates_given(world, "team-a"))

    assert "Released 1 pod" in release.uninstall()
    assert not world.gated("team-a") and waiting <= world.pods("team-a").keys()
    until(lambda: gates_given(world, "team-a") == [])
    assert world.running("team-b") == {"claimant"}
    assert "giveway" not in world.plane.kubectl("get", KINDS, "--all-namespaces", "--output=name")
    assert_the_tenants_remain(world)


def test_deleting_the_tenants_manifest_keeps_their_namespaces(world):
    try:
        world.plane.kubectl("delete", "--wait=false", "-f", DEPLOY / "tenants.yaml")
        assert_the_tenants_remain(world)
    finally:
        world.plane.kubectl("apply", "-f", DEPLOY / "tenants.yaml")


@pytest.mark.parametrize(("address", "in_url"), [("127.0.0.1", "127.0.0.1"), ("::1", "[::1]")])
def test_the_probe_is_answered_on_a_pods_address_of_either_family(world, address, in_url):
    try:
        socket.create_server((address, 0), family=socket.getaddrinfo(address, 0)[0][0]).close()
    except OSError:
        pytest.skip(f"this machine has no {address}")
    [container] = world.admin("GET", DEPLOYMENT)["spec"]["template"]["spec"]["containers"]
    [listen] = [each for each in container["args"] if each.startswith("--listen")]
    [port] = free_ports(1)
    listen = listen.replace(":8642", f":{port}")
    options = f"--policy={world.policy_file}", f"--kubeconfig={world.plane.controller_config}"

    def is_healthy():
        assert process.poll() is None
        with requests.Session() as session, suppress(requests.ConnectionError):
            session.trust_env = False
            return session.get(f"http://{in_url}:{port}/healthz", timeout=60).ok

    with subprocess.Popen([*COMMAND, "kube", "run", *MAP, *options, listen]) as process:
        try:
            until(is_healthy)
        finally:
            process.kill()
