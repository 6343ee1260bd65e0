"""All that the tests need of a kubelet: bound pods run, and deleted ones exit."""

import threading
from contextlib import suppress

import requests
from control_plane import Refused

NEVER_EXITS = "never-exits"


class Kubelet(threading.Thread):
    def __init__(self, client):
        super().__init__(daemon=True)
        self._client = client
        self._stopped = threading.Event()

    def __enter__(self):
        self.start()

    def __exit__(self, *_):
        self._stopped.set()
        self.join()

    def run(self):
        while not self._stopped.wait(0.2):
            with suppress(Refused, requests.RequestException):
                for pod in self._client.items("/api/v1/pods", fieldSelector="spec.nodeName!="):
                    self._tend(pod["metadata"], pod["status"]["phase"])

    def _tend(self, metadata, phase):
        path = f"/api/v1/namespaces/{metadata['namespace']}/pods/{metadata['name']}"
        if "deletionTimestamp" not in metadata:
            if phase == "Pending":
                self._report(path, "Running")
        elif NEVER_EXITS not in metadata.get("labels", {}):
            if phase != "Failed":
                self._report(path, "Failed")
            self._client("DELETE", path, gracePeriodSeconds=0)

    def _report(self, path, phase):
        pod = self._client("GET", path)
        others = [each for each in pod["status"].get("conditions", []) if each["type"] != "Ready"]
        ready = {"type": "Ready", "status": str(phase == "Running")}
        pod["status"] |= {"phase": phase, "conditions": [*others, ready]}
        self._client("PUT", f"{path}/status", pod)
