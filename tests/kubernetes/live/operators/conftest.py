"""The real controllers of JobSet and KubeRay, built from the modules that go.mod names."""

import base64
import json
import os
import socket
import subprocess
from contextlib import contextmanager
from pathlib import Path

import pytest
import yaml
from control_plane import free_ports, until
from custom_kinds import DEFINITIONS

HERE = Path(__file__).parent
# Optimised code and debugging information would only make the build longer.
BUILD = ["go", "build", "-gcflags=all=-N -l -dwarf=false", "-ldflags=-s -w"]


def go(*command):
    environment = os.environ | {"CGO_ENABLED": "0"}
    return subprocess.run(
        command, cwd=HERE, env=environment, check=True, stdout=subprocess.PIPE, text=True
    ).stdout


def source_of(module):
    return Path(go("go", "list", "-m", "-f", "{{.Dir}}", module).strip())


def define(plane, folder):
    """Install the kinds that a folder defines, and wait until they are served."""
    for path in sorted(folder.glob("*.yaml")):
        plane.admin("POST", DEFINITIONS, yaml.load(path.read_text("utf-8"), yaml.CSafeLoader))
    until(lambda: all(each["status"]["acceptedNames"]["kind"] for each in plane.admin.items(DEFINITIONS)))


@pytest.fixture(scope="session")
def programs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("operators")
    go("nice", "-n19", *BUILD, "-o", f"{folder}/", "tool")
    return folder


@contextmanager
def running(plane, program, *options):
    with (plane.folder / f"{program.name}.log").open("w") as log:
        command = [program, f"--kubeconfig={plane.admin_config}", "--health-probe-bind-address=0", *options]
        process = subprocess.Popen(command, stdout=log, stderr=log)
    try:
        yield
    finally:
        process.kill()
        process.wait()


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@pytest.fixture(scope="session")
def kuberay(programs, plane):
    define(plane, source_of("github.com/ray-project/kuberay/ray-operator") / "config/crd/bases")
    with running(plane, programs / "ray-operator", "--metrics-addr=0", "--enable-leader-election=false"):
        yield


@pytest.fixture(scope="session")
def jobset(programs, plane):
    """JobSet's controller and its webhooks, which serve on loopback with the API server's certificate."""
    [port] = free_ports(1)
    config = {
        "apiVersion": "config.jobset.x-k8s.io/v1alpha1",
        "kind": "Configuration",
        "webhook": {"host": "127.0.0.1", "port": port, "certDir": str(plane.folder)},
        "internalCertManagement": {"enable": False},
    }
    (config_file := plane.folder / "jobset.json").write_text(json.dumps(config))
    components = source_of("sigs.k8s.io/jobset") / "config/components"
    define(plane, components / "crd/bases")
    options = f"--config={config_file}", "--metrics-bind-address=0", "--leader-elect=false"
    with running(plane, programs / "jobset", *options):
        until(lambda: is_listening(port))
        authority = base64.b64encode((plane.folder / "ca.crt").read_bytes()).decode()
        paths = []
        for hooks in yaml.safe_load_all((components / "webhook/manifests.yaml").read_text("utf-8")):
            for hook in hooks["webhooks"]:
                url = f"https://127.0.0.1:{port}{hook['clientConfig']['service']['path']}"
                hook["clientConfig"] = {"url": url, "caBundle": authority}
            paths.append(f"/apis/{hooks['apiVersion']}/{hooks['kind'].lower()}s")
            plane.admin("POST", paths[-1], hooks)
        yield
        for path in paths:
            plane.admin("DELETE", path)
