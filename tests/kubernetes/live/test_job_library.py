"""examples/train.py as a real process in a Job's pod. The test does the kubelet's part."""

import json
import os
import shutil
import subprocess
import sys
from contextlib import contextmanager
from urllib.parse import urlsplit

from control_plane import DEPLOY, until

TRAIN = DEPLOY.parent / "examples" / "train.py"


class Container:
    def __init__(self, world, pod):
        self._world, self._pod = world, pod
        self._folder = folder = world.folder / pod
        folder.mkdir()
        bound = "--bound-object-kind=Pod", f"--bound-object-name={pod}"
        token = world.plane.kubectl("create", "token", "giveway-report", "--namespace=team-a", *bound)
        (folder / "token").write_text(token)
        shutil.copy(world.plane.folder / "ca.crt", folder)
        server = urlsplit(world.plane.address)
        self._environment = os.environ | {
            "KUBERNETES_SERVICE_HOST": server.hostname,
            "KUBERNETES_SERVICE_PORT": str(server.port),
            "GIVEWAY_WARNING_FILE": str(folder / "evict-at"),
            "GIVEWAY_ACCOUNT_FOLDER": str(folder),
        }

    @contextmanager
    def training(self, checkpoint):
        """Train for the length of the block, and then kill the process without a chance to save."""
        self.keep_the_warning_file()
        with (self._folder / "log").open("w") as log:
            command = [sys.executable, TRAIN, checkpoint, str(10**9)]
            process = subprocess.Popen(command, env=self._environment, stdout=log)
        try:
            yield
        finally:
            process.kill()
            process.wait()

    def steps(self):
        whole_lines = (self._folder / "log").read_text().split("\n")[:-1]
        return [int(line.removeprefix("step ")) for line in whole_lines]

    def keep_the_warning_file(self):
        """Return whether the pod is still to run."""
        metadata = self._world.pods("team-a").get(self._pod, {}).get("metadata")
        if not metadata or "deletionTimestamp" in metadata:
            return False
        (self._folder / "draft").write_text(metadata.get("annotations", {}).get("giveway/evict-at", ""))
        (self._folder / "draft").replace(self._folder / "evict-at")
        return True


def test_a_training_loop_is_warned_saves_goes_early_and_resumes_with_nothing_lost(world):
    world.policy(grace=3600, b=100)
    world.node(gpus=1)
    checkpoint = world.folder / "model.json"
    world.plane.kubectl("apply", "-f", DEPLOY / "reporting.yaml")
    try:
        world.enforce()
        world.job("team-a", "train", serviceAccountName="giveway-report")
        [pod] = until(lambda: world.running("team-a"))
        first = Container(world, pod)
        with first.training(checkpoint):
            until(first.steps)
            world.submit("team-b", "claimant")
            until(lambda: not first.keep_the_warning_file())  # which gives up long before the grace ends
        until(lambda: world.running("team-b"))

        world.admin("DELETE", "/api/v1/namespaces/team-b/pods/claimant")
        [pod] = until(lambda: world.running("team-a"))
        second = Container(world, pod)
        with second.training(checkpoint):
            until(lambda: "giveway/checkpointed-at" in world.pods("team-a")[pod]["metadata"]["annotations"])
    finally:
        world.plane.kubectl("delete", "-f", DEPLOY / "reporting.yaml")

    steps = first.steps() + second.steps()
    assert steps == list(range(1, len(steps) + 1))
    saved, undisturbed = json.loads(checkpoint.read_text())["step"], world.folder / "undisturbed.json"
    outside = {name: value for name, value in os.environ.items() if not name.startswith("KUBERNETES")}
    subprocess.run(
        [sys.executable, TRAIN, undisturbed, str(saved)], env=outside, check=True, capture_output=True
    )
    assert checkpoint.read_text() == undisturbed.read_text()
