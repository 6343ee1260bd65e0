"""The controller's rounds on a cluster in memory, with a clock that the test moves.

The planning and the executor are the real ones. This is the only test module that knows their private names.
"""

import copy
import json
import tomllib
from collections import defaultdict
from datetime import datetime
from unittest import mock

from giveway_kubernetes import ApiError, Options
from giveway_kubernetes._controller.executor import Executor
from giveway_kubernetes._controller.handover import hand_over
from giveway_kubernetes._controller.rehearsal import Rehearsal
from giveway_kubernetes._mapping.hardware import with_hardware
from giveway_kubernetes._mapping.policy import Policy
from giveway_kubernetes._objects.disruption_budgets import read_budget
from giveway_kubernetes._objects.inventory import Inventory, read_inventory
from giveway_kubernetes._objects.kinds import kind_of
from giveway_kubernetes._objects.nodes import read_node
from giveway_kubernetes._objects.pods import read_pod
from giveway_kubernetes._objects.workloads import Reference
from giveway_kubernetes._planning.plan import KeptClusters, Objects, plan_round
from giveway_kubernetes._planning.record import Record
from kube_objects import GATE, NAMESPACES, NOW, at

GRACE, PATIENCE = 30, 60
POLICY = """
grace = {grace}
patience = {patience}
[plugins.capacity]
[plugins.leastloss]
{plugins}
[queues."root.a"]
guarantee = "{a}%"
{in_a}
[queues."root.b"]
guarantee = "{b}%"
{in_b}
"""


def merge(target, patch):
    """Apply a JSON merge patch."""
    for key, value in patch.items():
        if value is None:
            target.pop(key, None)
        elif isinstance(value, dict):
            merge(target.setdefault(key, {}), value)
        else:
            target[key] = value


def name_of(thing):
    return thing["metadata"]["name"]


class Rounds:
    """Stands in for the API server. Pods and workloads are by name, whatever their namespace.

    `refuse(method, path, is_dry_run)` may give an HTTP status with which a call fails. Each round goes into
    `journal`, if that is set. After `observe`, rounds change nothing and add their lines to `would`.
    If `plans_twice` is set, each round is also planned with nothing kept from the last, as `plan_anew`.
    """

    address = "memory"

    def __init__(self, nodes, *objects, b=50, grace=GRACE, plugins="", in_a="", in_b="", **options):
        self.now = NOW
        self.nodes, self.pods, self.workloads, self.budgets = list(nodes), {}, {}, []
        self.inventory = []  # namespaces, volumes and devices, or None if they may not be listed
        self.add(*objects)
        self.options = Options(namespaces=NAMESPACES, **options)
        self._settings = {"grace": grace, "b": b, "plugins": plugins, "in_a": in_a, "in_b": in_b}
        self.set_policy()
        self.saved = "{}"
        self.refuse = lambda method, path, is_dry_run: None
        self.evicted, self.deleted, self._events = [], [], []
        self.journal, self.would, self._rehearsal = None, [], None
        self.plans_twice, self._kept, self._watched = False, KeptClusters(), {}

    def observe(self):
        self._rehearsal = Rehearsal()
        return self

    def set_policy(self, **settings):
        self._settings |= settings
        self._policy = self._new_policy()

    def _new_policy(self):
        text = POLICY.format(patience=PATIENCE, a=100 - self._settings["b"], **self._settings)
        return Policy(tomllib.loads(text), NAMESPACES)

    def relist(self):
        """Let the next round read every object again."""
        self._watched.clear()

    def _watch(self, kind, objects, read):
        """Read only the objects that have changed, and put those last, as an informer does."""
        known = self._watched.get(kind, {})
        texts = {json.dumps(each): None for each in objects}
        same = {text: value for text, value in known.items() if text in texts}
        self._watched[kind] = same | {text: read(json.loads(text)) for text in texts if text not in known}
        return list(self._watched[kind].values())

    def add(self, *objects):
        for each in copy.deepcopy(objects):
            (self.workloads if "kind" in each else self.pods)[name_of(each)] = each

    def budget(self, labels, allowed=0, name="budget"):
        metadata, spec = {"name": name, "namespace": "team-a"}, {"selector": {"matchLabels": labels}}
        self.budgets.append({"metadata": metadata, "spec": spec, "status": {"disruptionsAllowed": allowed}})

    def annotate(self, name, annotations):
        merge(self.pods[name], {"metadata": {"annotations": annotations}})

    # Time

    def round(self, after=0):
        """Run one round from the saved record. Admitted pods are then bound."""
        self.now += after
        inventory = Inventory() if self.inventory is None else read_inventory(self.inventory)
        objects = Objects(
            *with_hardware(
                self._watch("nodes", self.nodes, read_node),
                self._watch("pods", self.pods.values(), read_pod),
                inventory,
                self.options.partition_by,
            ),
            [read_budget(budget) for budget in self.budgets],
            self._watch("workloads", self.workloads.values(), self._read),
            inventory.namespaces,
        )
        plan_from = self._rehearsal.plan_round if self._rehearsal else plan_round
        last = Record.from_json(self.saved)
        self.plan = plan_from(objects, self._policy, self.options, last, self.now, self._kept)
        if self.plans_twice:
            self.plan_anew = plan_from(
                objects, self._new_policy(), self.options, last, self.now, KeptClusters()
            )
        if self.journal:
            self._write_journal(hand_over(self.plan))
        if self._rehearsal:
            for action in self.plan.actions:
                self.would += self._rehearsal.pretend(action, self.plan.record, self.now)
        else:
            self._carry_out(self.plan)
        self.saved = self.plan.record.to_json()
        self._bind()
        return self

    def _carry_out(self, plan):
        def confirm(name, killed):
            if self.journal:
                self.journal.confirm(name, killed=killed)

        executor = Executor(
            self, mock.Mock(), self.options, plan.record, plan.pass_over_seconds, plan.workloads, confirm
        )
        with mock.patch("time.time", return_value=self.now):
            for action in plan.actions:
                try:
                    executor.carry_out(action)
                except ApiError as error:
                    print(error)

    def _write_journal(self, plan):
        self.journal.write(
            self.now,
            plan.cluster,
            plan.engine,
            plan.state,
            plan.decision,
            enforcing=not self._rehearsal,
            killing=[victim for action in plan.actions for victim in action.kills],
            call=plan.call,
            refusals=plan.refusals,
            shown=plan.shown,
        )
        assert self.journal.fault is None

    def exit(self):
        """Let the pods that are being deleted exit."""
        self.pods = {name: pod for name, pod in self.pods.items() if name not in self.stopping}
        return self

    def give_way(self):
        """Run the rounds of a warning, an eviction and an admission."""
        return self.round().round(after=self._settings["grace"]).exit().round(after=1)

    def stop(self, *names, seconds=30):
        for name in names:
            self.pods[name]["metadata"]["deletionTimestamp"] = at(-seconds, self.now)
        return self

    def _bind(self):
        for pod in self.pods.values():
            node = pod["metadata"].get("annotations", {}).get("giveway/node")
            is_free = not pod["spec"].get("schedulingGates") and "nodeName" not in pod["spec"]
            if node and is_free and "Unschedulable" not in str(pod["status"]):
                bound = {"type": "PodScheduled", "status": "True", "lastTransitionTime": at(0, self.now)}
                pod["spec"]["nodeName"], pod["status"] = node, {"phase": "Running", "conditions": [bound]}

    # What can be seen

    @property
    def mapped_apps(self):
        """By app, what is kept of it. That is another object whenever the app has been mapped again."""
        return self._kept.decided.apps

    @property
    def running(self):
        bound = {name for name, pod in self.pods.items() if pod["status"]["phase"] == "Running"}
        return bound - self.stopping

    @property
    def stopping(self):
        return {name for name, pod in self.pods.items() if "deletionTimestamp" in pod["metadata"]}

    @property
    def gated(self):
        return {name for name, pod in self.pods.items() if GATE in pod["spec"].get("schedulingGates", ())}

    @property
    def suspended(self):
        return {name for name, workload in self.workloads.items() if workload["spec"].get("suspend")}

    @property
    def nominated(self):
        nodes = {name: pod["status"].get("nominatedNodeName") for name, pod in self.pods.items()}
        return {name: node for name, node in nodes.items() if node}

    @property
    def warned(self):
        """The deadline of each warned pod, in seconds since the test began."""
        told = {name: pod["metadata"].get("annotations", {}) for name, pod in self.pods.items()}
        return {
            name: datetime.fromisoformat(each["giveway/evict-at"]).timestamp() - NOW
            for name, each in told.items()
            if "giveway/evict-at" in each
        }

    def events(self, reason, kind="Pod"):
        """The latest note of the Events with a reason, by the name of what they are about."""
        notes = defaultdict(dict)
        for event in self._events:
            notes[event["reason"], event["regarding"]["kind"]][event["regarding"]["name"]] = event["note"]
        return notes[reason, kind]

    def forget_events(self):
        self._events.clear()

    # The API server

    def call(self, method, path, body=None, **query):
        is_dry_run = "dryRun" in query or "dryRun" in (body or {})
        if status := self.refuse(method, path, is_dry_run):
            raise ApiError(f"{method} {path}: {status}", status)
        collection, _, rest = path.partition("/namespaces/")[2].partition("/")[2].partition("/")
        name = rest.partition("/")[0]
        if collection == "events":
            return self._events.append(body)
        if "fieldSelector" in query:
            name = query["fieldSelector"].removeprefix("metadata.name=")
            return {"items": [self.pods[name]] if name in self.pods else []}
        found = (self.pods if collection == "pods" else self.workloads)[name]
        if method == "POST" and self._is_under_a_spent_budget(found):
            raise ApiError(f"{method} {path}: 429", 429)
        if is_dry_run or method == "GET":
            return copy.deepcopy(found)
        if method == "PATCH":
            if "suspend" in body.get("spec", {}):
                self.set_suspend(name, body["spec"]["suspend"], by=query["fieldManager"])
            merge(found, body)
        else:
            (self.evicted if method == "POST" else self.deleted).append(name)
            self.stop(name, seconds=body.get("deleteOptions", body)["gracePeriodSeconds"])
        return copy.deepcopy(found)

    def set_suspend(self, name, value, *, by):
        entry = {"manager": by, "fieldsV1": {"f:spec": {"f:suspend": {}}}}
        merge(self.workloads[name], {"metadata": {"managedFields": [entry]}, "spec": {"suspend": value}})

    def _is_under_a_spent_budget(self, pod):
        labels = pod["metadata"].get("labels", {}).items()
        return any(
            budget["spec"]["selector"]["matchLabels"].items() <= labels
            for budget in self.budgets
            if not budget["status"]["disruptionsAllowed"]
        )

    def _read(self, workload):
        return kind_of(Reference(workload["apiVersion"], workload["kind"], "", "")).read(workload)
