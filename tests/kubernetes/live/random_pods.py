"""Seeded nodes and pods with the rules that giveway claims to model."""

import random

import kube_hardware as hw
from kube_hardware import HOST, ZONE
from kube_objects import GPU, node

NAMESPACES = ["unmapped", "elsewhere"]
NODES = [f"n{index}" for index in range(5)]
ZONES, APPS, MODELS = ["east", "west", "north"], ["web", "db", "cache"], ["a100", "h100"]


def probe_of(name):
    """A resource that only one node has. Unlike an affinity, it steers a pod and changes no spread."""
    return f"probe.example.com/{name}"


class Draw(random.Random):
    def maybe(self, chance, **fields):
        return fields if self.random() < chance else {}

    def some(self, chance, make):
        return [make() for odds in (chance, chance / 3) if self.random() < odds]

    def node(self, name):
        labels = {
            HOST: name,
            **self.maybe(0.8, rack=self.choice("rs")),
            "generation": str(self.randint(1, 4)),
        }
        labels |= self.maybe(0.85, **{ZONE: self.choice(ZONES)})
        taint = {
            "key": "team",
            "value": self.choice("ab"),
            "effect": self.choice(["NoSchedule", "PreferNoSchedule"]),
        }
        allocatable = {"cpu": str(self.choice([3, 8])), "pods": "110", GPU: "4", probe_of(name): "1"}
        made = node(name, labels=labels, allocatable=allocatable, **self.maybe(0.25, taints=[taint]))
        del made["metadata"]["uid"]
        return made

    def inventory(self):
        """Volumes of each kind for each namespace, and two devices on each node, of which some are taken."""
        objects = [hw.device_class(), hw.device_class("h100", hw.is_model("h100"))]
        for namespace in NAMESPACES:
            zones = {ZONE: "__".join(self.sample(ZONES, 2))}
            objects += hw.bound_volume(f"zonal-{namespace}", self.choice(ZONES), namespace)
            objects += hw.bound_volume(f"labelled-{namespace}", None, namespace, labels=zones)
            objects += hw.bound_volume(f"single-{namespace}", None, namespace, mode="ReadWriteOncePod")
        for name in NODES:
            objects.append(hw.device_slice(name, *self.choices(MODELS, k=2)))
            objects += self.some(0.4, lambda on=name: hw.device_claim(on, "unmapped", on=on, has=[0]))[:1]
        return objects

    def selector(self):
        operator = self.choice(["In", "In", "NotIn", "Exists", "DoesNotExist"])
        values = self.sample(APPS, self.randint(1, 2)) if "In" in operator else []
        test = {"matchExpressions": [{"key": "app", "operator": operator, "values": values}]}
        return self.choice(
            [test, test, {"matchLabels": {"app": self.choice(APPS)}}, {"matchLabels": {"app": "web"}}, {}]
        )

    def term(self):
        return {
            "labelSelector": self.selector(),
            "topologyKey": self.choice([HOST, HOST, ZONE, "rack"]),
            **self.maybe(0.2, namespaces=[self.choice(NAMESPACES)]),
            **self.maybe(0.3, namespaceSelector=self.choice([{}, {"matchLabels": {"tier": "far"}}])),
            **self.maybe(0.2, **{self.choice(["matchLabelKeys", "mismatchLabelKeys"]): ["version"]}),
        }

    def constraint(self, key):
        return {
            "labelSelector": self.selector(),
            "topologyKey": key,
            "maxSkew": self.choice([1, 1, 2]),
            "whenUnsatisfiable": "DoNotSchedule",
            **self.maybe(0.3, minDomains=self.randint(2, 4)),
            **self.maybe(0.3, nodeAffinityPolicy="Ignore"),
            **self.maybe(0.3, nodeTaintsPolicy="Honor"),
            **self.maybe(0.2, matchLabelKeys=["version"]),
        }

    def port(self):
        address = self.maybe(0.4, hostIP=self.choice(["10.0.0.1", "10.0.0.2"]))
        return {"containerPort": 80, "hostPort": 80, **address, **self.maybe(0.2, protocol="UDP")}

    def pod(self, name, *, on=None):
        namespace = self.choice([*NAMESPACES, NAMESPACES[0]])
        labels = {**self.maybe(0.9, app=self.choice(APPS)), **self.maybe(0.7, version=self.choice("12"))}
        limits = {"cpu": self.choice(["100m", "500m", "1"]), GPU: self.choice("00012")}
        main = {"name": "main", "image": "none", "resources": {"limits": limits}}
        sidecar = {
            "name": "side",
            "image": "none",
            "ports": [self.port() | {"containerPort": 81}],
            **self.maybe(0.6, restartPolicy="Always"),
        }
        kind = self.choice(["zonal", "labelled", "single"])
        spec = {
            "containers": [main],
            "affinity": {"podAntiAffinity": {hw.REQUIRED: self.some(0.12 if on else 0.25, self.term)}},
            **self.maybe(0.15 if on else 0.25, volumes=hw.mounting(f"{kind}-{namespace}")),
        }
        if self.random() < 0.25:
            main["ports"] = [self.port()]
        elif self.random() < 0.1:
            spec["initContainers"] = [sidecar]
        if on:
            spec["nodeName"] = on
        else:
            spec["affinity"]["podAffinity"] = {hw.REQUIRED: self.some(0.25, self.term)}
            spec |= self.rules_for_nodes(spec["affinity"])
        return {"metadata": {"name": name, "namespace": namespace, "labels": labels}, "spec": spec}

    def rules_for_nodes(self, affinity):
        newer = {
            "matchExpressions": [
                {"key": "generation", "operator": self.choice(["Gt", "Lt"]), "values": ["2"]}
            ]
        }
        terms = [hw.among(ZONE, *self.sample(ZONES, 2)), *self.some(0.5, lambda: newer)]
        affinity |= self.maybe(0.2, nodeAffinity={hw.REQUIRED: {"nodeSelectorTerms": terms}})
        keys = self.sample([HOST, ZONE, "rack"], self.choice([0, 0, 0, 1, 1, 2]))
        toleration = self.choice([{"key": "team", "value": "a"}, {"operator": "Exists"}])
        return {
            "topologySpreadConstraints": [self.constraint(key) for key in keys],
            **self.maybe(0.5, tolerations=[toleration]),
            **self.maybe(0.1, nodeSelector={"rack": "r"}),
        }

    def devices(self):
        """What a claim asks for, or None."""
        count, selected = self.choice([1, 1, 2]), self.some(0.4, lambda: hw.is_model(self.choice(MODELS)))
        requests = hw.device_requests(count, *selected, of=self.choice([hw.DRIVER, hw.DRIVER, "h100"]))
        return requests if self.random() < 0.2 else None
