"""The chart, installed by real `helm`. With no kubelet, its containers' arguments run as local processes."""

import json
import os
import subprocess
from concurrent.futures import ThreadPoolExecutor
from tempfile import TemporaryDirectory

from control_plane import DEPLOY, TENANTS, ControlPlane, until
from controller_process import COMMAND

CHART = DEPLOY / "chart"
VALUES = DEPLOY.parent / "examples" / "helm-values.yaml"
DEPLOYMENT = "/apis/apps/v1/namespaces/giveway/deployments/giveway"
JOURNAL = {"volume": {"persistentVolumeClaim": {"claimName": "giveway-journal"}}}


def helm(*arguments, values=None):
    """Run helm, with these values on top of the example's. Its complaint is the error's text."""
    files = [] if values is None else [f"--values={VALUES}", "--values=-"]
    environment = {name: value for name, value in os.environ.items() if not name.startswith(("HELM", "KUBE"))}
    with TemporaryDirectory() as home:
        done = subprocess.run(
            ["helm", *map(str, arguments), *files],
            input=json.dumps(values),
            env=environment | {"HOME": home, "KUBECONFIG": os.devnull},
            capture_output=True,
            text=True,
        )
    if done.returncode:
        raise RuntimeError(done.stderr)
    return done.stdout


class BarePlane(ControlPlane):
    """Has the tenants and their namespaces, and nothing of giveway."""

    def install(self):
        for namespace in TENANTS:
            self.kubectl(
                "create", "rolebinding", "tenant", "--clusterrole=edit", "--user=tenant", "-n", namespace
            )


class Release:
    def __init__(self, world):
        self.world, self._plane = world, world.plane
        self.journal = world.folder / "journal"
        self._where = f"--kubeconfig={self._plane.admin_config}", "--namespace=giveway"

    def install(self, **values):
        """Install or upgrade, and return what helm printed. `journal=JOURNAL` writes to `self.journal`."""
        return helm(
            "upgrade", "--install", "giveway", CHART, "--create-namespace", *self._where, values=values
        )

    def start(self):
        """Run a replica as the installed Deployment describes it, with its policy and its account."""
        pod = self._plane.admin("GET", DEPLOYMENT)["spec"]["template"]["spec"]
        policy = self._plane.admin("GET", "/api/v1/namespaces/giveway/configmaps/giveway-policy")
        self.world.write_policy(policy["data"]["policy.toml"])
        self._plane.controller_config = self._plane.kubeconfig_of(pod["serviceAccountName"])
        [container] = pod["containers"]
        arguments = container["args"]
        for mount in container["volumeMounts"]:
            arguments = [each.replace(mount["mountPath"], str(self.world.folder)) for each in arguments]
        return self.world.start(*arguments)

    def uninstall(self):
        """Uninstall an enforcing release, and return what its releasing Job printed."""
        for controller in self.world.controllers:
            controller.kill()
        with ThreadPoolExecutor() as pool:
            removal = pool.submit(helm, "uninstall", "giveway", "--timeout=120s", *self._where)
            until(lambda: self.world.running("giveway") or (removal.done() and removal.result()))
            printed = self._run_the_job()
            removal.result()
        return printed

    def _run_the_job(self):
        [(name, pod)] = self.world.pods("giveway").items()
        [container] = pod["spec"]["containers"]
        kubeconfig = self._plane.kubeconfig_of(pod["spec"]["serviceAccountName"])
        done = subprocess.run(
            [*COMMAND, *container["args"], f"--kubeconfig={kubeconfig}"], capture_output=True, text=True
        )
        status = {"status": {"phase": "Failed" if done.returncode else "Succeeded"}}
        self._plane.admin("PATCH", f"/api/v1/namespaces/giveway/pods/{name}/status", status)
        assert done.returncode == 0, done.stderr
        return done.stdout
