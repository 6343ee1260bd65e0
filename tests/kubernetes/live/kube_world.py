"""One test's cluster: what it puts there, and what it can see."""

import itertools
from datetime import datetime

from control_plane import until
from controller_process import Controller

from kube_objects import GATE, GPU, node

PODS = "/api/v1/namespaces/{}/pods"
STATE = "/api/v1/namespaces/giveway/configmaps/giveway-state"
LEASE = "/apis/coordination.k8s.io/v1/namespaces/giveway/leases/giveway"
NAMESPACES = ["team-a", "team-b", "unmapped"]
MAP = ["--map=team-a=root.a", "--map=team-b=root.b"]
POLICY = """
grace = {grace}
patience = {patience}
{plugins}
[queues."root.a"]
guarantee = "{a}%"
[queues."root.b"]
guarantee = "{b}%"
"""


def seconds(text):
    return datetime.fromisoformat(text).timestamp()


def template(gpus=1, *, cost=None, gang=None, labels=None, annotations=None, **spec):
    """A gated pod. `cost` is its restart time, which outweighs the seconds that it runs in a test."""
    hints = {"giveway/restart-seconds": cost, "giveway/gang": gang}
    annotations = {key: str(value) for key, value in hints.items() if value} | (annotations or {})
    container = {"name": "main", "image": "none", "resources": {"limits": {GPU: gpus} if gpus else {}}}
    return {
        "metadata": {"labels": labels or {}, "annotations": annotations},
        "spec": {"containers": [container], "schedulingGates": [GATE], "restartPolicy": "Never", **spec},
    }


class World:
    def __init__(self, plane, folder):
        self.plane, self.admin, self.tenant = plane, plane.admin, plane.client("tenant")
        self.folder, self.policy_file = folder, folder / "policy.toml"
        self.controllers = []
        self._earlier_writes = len(plane.writes())
        self._stirs = itertools.count()
        self.policy()

    def policy(self, *, grace=2, patience=60, plugins="[plugins.capacity]\n[plugins.leastloss]", b=50):
        self.write_policy(POLICY.format(grace=grace, patience=patience, plugins=plugins, a=100 - b, b=b))

    def write_policy(self, text):
        (draft := self.folder / "draft").write_text(text)
        draft.replace(self.policy_file)

    def start(self, *arguments):
        log_file = self.folder / f"controller-{len(self.controllers)}.log"
        self.controllers.append(Controller(arguments, self.plane.controller_config, log_file))
        return self.controllers[-1]

    def enforce(self, *options):
        return self.start("kube", "run", "--enforce", f"--policy={self.policy_file}", *MAP, *options)

    def settle(self, controller):
        """Let the controller do whatever else it would."""
        name = self.admin.items("/api/v1/nodes")[0]["metadata"]["name"]

        def stir():
            return self.admin(
                "PATCH", f"/api/v1/nodes/{name}", {"metadata": {"labels": {"stir": str(next(self._stirs))}}}
            )

        controller.hold_a_round(stir)

    def node(self, name="n1", gpus=4, labels=None, **more):
        described = node(name, gpus, {"name": name, **(labels or {})}, **more)
        del described["metadata"]["uid"]
        self.admin("POST", "/api/v1/nodes", described)

    def submit(self, namespace, name, gpus=1, **more):
        body = template(gpus, **more)
        body["metadata"]["name"] = name
        return self.tenant("POST", PODS.format(namespace), body)

    def fill(self, namespace, *names, on="n1", **more):
        """Have pods run without the controller, each dearer to lose than the one before."""
        for position, name in enumerate(names, 1):
            self.submit(namespace, name, **{"cost": 1000 * position, "nodeSelector": {"name": on}, **more})
            self.admin("PATCH", f"{PODS.format(namespace)}/{name}", {"spec": {"schedulingGates": None}})
        until(lambda: set(names) <= self.running(namespace))

    def job(self, namespace, name, pods=1, **more):
        ignore = {"action": "Ignore", "onPodConditions": [{"type": "DisruptionTarget"}]}
        spec = {
            "parallelism": pods,
            "completions": pods,
            "podFailurePolicy": {"rules": [ignore]},
            "template": template(**more),
        }
        self.tenant(
            "POST", f"/apis/batch/v1/namespaces/{namespace}/jobs", {"metadata": {"name": name}, "spec": spec}
        )

    def budget(self, name, labels, **spec):
        path = "/apis/policy/v1/namespaces/team-a/poddisruptionbudgets"
        self.tenant(
            "POST", path, {"metadata": {"name": name}, "spec": {"selector": {"matchLabels": labels}, **spec}}
        )
        until(lambda: self.admin("GET", f"{path}/{name}")["status"].get("observedGeneration"))

    def pods(self, namespace):
        return {pod["metadata"]["name"]: pod for pod in self.admin.items(PODS.format(namespace))}

    def running(self, namespace):
        return {
            name
            for name, pod in self.pods(namespace).items()
            if pod["status"]["phase"] == "Running" and "deletionTimestamp" not in pod["metadata"]
        }

    def gated(self, namespace):
        return {
            name
            for name, pod in self.pods(namespace).items()
            if GATE in pod["spec"].get("schedulingGates", [])
        }

    def warned(self, namespace="team-a"):
        annotations = {
            name: pod["metadata"].get("annotations", {}) for name, pod in self.pods(namespace).items()
        }
        return {
            name: seconds(each["giveway/evict-at"])
            for name, each in annotations.items()
            if "giveway/evict-at" in each
        }

    def events(self, namespace, reason, kind="Pod"):
        """The notes of the controller's Events, oldest first, by the name of what they are about."""
        notes = {}
        events = self.admin.items(f"/apis/events.k8s.io/v1/namespaces/{namespace}/events")
        ours = [
            each
            for each in events
            if each.get("reportingController") == "giveway" and each["reason"] == reason
            if each["regarding"]["kind"] == kind
        ]
        for event in sorted(ours, key=lambda event: event["eventTime"]):
            notes.setdefault(event["regarding"]["name"], []).append(event["note"])
        return notes

    def writes(self):
        return self.plane.writes()[self._earlier_writes :]

    def evictions(self, status=201):
        """Each eviction that the API server answered so, with the time at which it was asked for."""
        return [
            (write["objectRef"]["name"], seconds(write["requestReceivedTimestamp"]))
            for write in self.writes()
            if write["objectRef"].get("subresource") == "eviction"
            and write["responseStatus"]["code"] == status
            and "dryRun" not in write["requestURI"]
        ]

    def evicted(self, status=201):
        return sorted(name for name, _ in self.evictions(status))

    def assert_evicted_once_and_on_time(self, deadlines):
        assert self.evicted() == sorted(deadlines)
        assert all(time >= deadlines[name] for name, time in self.evictions())

    def clear(self):
        for controller in self.controllers:
            controller.kill()
            print(controller.log)
        until(self._delete_workloads)
        for namespace in NAMESPACES:
            self.admin("DELETE", f"/api/v1/namespaces/{namespace}/events")
        self.admin("DELETE", "/api/v1/nodes")
        self.admin("PATCH", STATE, {"data": None, "binaryData": None})
        self.admin("PATCH", LEASE, {"spec": None})
        assert not any("Traceback" in controller.log for controller in self.controllers)

    def _delete_workloads(self):
        for namespace in NAMESPACES:
            for kind in (
                "batch/v1/namespaces/{}/jobs",
                "apps/v1/namespaces/{}/replicasets",
                "policy/v1/namespaces/{}/poddisruptionbudgets",
            ):
                self.admin("DELETE", f"/apis/{kind.format(namespace)}", propagationPolicy="Background")
            self.admin("DELETE", PODS.format(namespace), gracePeriodSeconds=0)
        return not self.admin.items("/api/v1/pods")
